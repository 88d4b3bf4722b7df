"""Validates a checkpoint from an untrusted source. Every check raises `ValueError` with the name of the bad entry."""

import io
import math
import zipfile
from collections.abc import Mapping

import msgspec
import numpy as np

from flygo.agent.circuit import Circuit
from flygo.agent.fly import Fly
from flygo.agent.learning_rules.replay_buffer import CAPACITY, create_rows
from flygo.agent.settings import SELECTION
from flygo.agent.stimuli import pack_stimuli
from flygo.arrays import Array
from flygo.connectome.graph import Connectome
from flygo.games.registry import create_game
from flygo.simulation.plasticity import GAIN_RANGE
from flygo.storage.checkpoint_file import CIRCUIT_KEYS, Header

MAX_CHECKPOINT_BYTES = 32 << 20
_MAX_ENTRY_COUNT = 256
_MAX_COUNTER = 2**31 - 1
_MAX_MAGNITUDE = 1e12
_MAX_CHANNEL_COUNT = 10_000
_TRIAL_RANGES = {
    "tick_count": (1, 1000),
    "typical_active_count": (1, _MAX_CHANNEL_COUNT),
    "gain_control": (0, 2),
    "kenyon_fraction": (1e-4, 1),
    "mbon_rate": (1e-4, 1),
    "spikes_per_value": (1e-3, 1e6),
    "repeat_rounds": (0, 20),
    "max_repeated": (1, 1000),
}
_DEFAULT_TRIAL_RANGE = (0, 1e6)
_PER_CELL_FIELDS = {
    "projection_channels": "projection",
    "kenyon_gain": "kenyon",
    "apl_gain": "apl",
    "valence": "mbon",
    "mbon_gain": "mbon",
    "pool_gain": "pool_inputs",
    "recurrent_gain": "recurrent",
}
_POPULATION_FIELDS = {
    "projection": "projection",
    "kenyon": "kenyon",
    "apl": "apl",
    "mbon": "mbon",
    "pool_descending": "descending",
}


def require(condition: object, message: str) -> None:
    if not condition:
        raise ValueError(message)


def read_zip_entries(content: bytes, max_byte_count: int) -> dict[str, bytes]:
    """Decompress a ZIP archive in memory, unless its entries would total more than `max_byte_count`."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        entries = archive.infolist()
        require(len(entries) <= _MAX_ENTRY_COUNT, f"it has more than {_MAX_ENTRY_COUNT} entries")
        require(len(set(archive.namelist())) == len(entries), "an entry name is repeated")
        byte_count = sum(entry.file_size for entry in entries)
        require(
            byte_count <= max_byte_count, f"it expands to {byte_count:,} bytes, past the limit of {max_byte_count:,}"
        )
        contents = {}
        for entry in entries:
            # Only for these methods does `zipfile` bound the output by the requested size.
            is_supported = entry.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) and not entry.flag_bits & 1
            require(is_supported, f"{entry.filename[:60]!r} is encrypted or has an unsupported compression method")
            with archive.open(entry) as file:
                contents[entry.filename] = file.read(entry.file_size + 1)
        return contents


def read_arrays(checkpoint: bytes) -> dict[str, Array]:
    """Return the arrays of an `.npz` archive, each with numeric or byte content and with finite values only."""
    arrays = {}
    for file_name, content in read_zip_entries(checkpoint, MAX_CHECKPOINT_BYTES).items():
        name, stream = file_name.removesuffix(".npy")[:80], io.BytesIO(content)
        require(np.lib.format.read_magic(stream) == (1, 0), f"{name} is not a NumPy array of version 1")  # type: ignore[no-untyped-call]
        shape, _, dtype = np.lib.format.read_array_header_1_0(stream)  # type: ignore[no-untyped-call]
        require(not dtype.hasobject, f"{name} holds pickled objects")
        # NumPy would allocate the declared shape before it reads the data.
        has_data = dtype.itemsize and math.prod(shape) * dtype.itemsize == len(content) - stream.tell()
        require(has_data, f"{name} does not have the size of its shape {shape}")
        arrays[name] = array = np.load(io.BytesIO(content), allow_pickle=False)
        for values in [array[field] for field in dtype.names] if dtype.names else [array]:
            require(values.dtype.kind in "biufSU" and values.dtype.isnative, f"{name} has type {values.dtype}")
            is_bounded = values.dtype.kind != "f" or (np.abs(values) <= _MAX_MAGNITUDE).all()
            require(is_bounded, f"{name} has a value that is not finite or exceeds {_MAX_MAGNITUDE:g}")
    return arrays


def validate_header(header: Header) -> None:
    config, stats = header.config, header.stats
    require(0 <= config.seed < 2**63, f"seed must be between 0 and 2**63 - 1, got {config.seed}")
    require(0 < len(config.channel_names) <= _MAX_CHANNEL_COUNT, f"it has {len(config.channel_names)} channels")
    for name, value in msgspec.structs.asdict(config.trial).items():
        low, high = _TRIAL_RANGES.get(name, _DEFAULT_TRIAL_RANGE)
        require(low <= value <= high, f"trial.{name} must be between {low} and {high}, got {value}")
    for name, value in msgspec.structs.asdict(stats).items():
        is_valid = not isinstance(value, int) or 0 <= value <= _MAX_COUNTER
        require(is_valid, f"{name} must be between 0 and {_MAX_COUNTER}")
    scores = [*stats.baselines.values(), *(point.score for point in stats.curve)]
    require(all(0 <= score <= 1 for score in scores), "a score is not between 0 and 1")
    if task := config.task:
        encoder = create_game(task.game, task.options).get_encoder(task.encoder, task.encoder_version)
        require(encoder.channel_names == config.channel_names, f"its channels are not those of encoder {encoder.name}")


def validate_circuit(arrays: Mapping[str, Array], header: Header, connectome: Connectome) -> None:
    """The compiled kernels check no bounds, so this must pass before a network is built."""
    fields = {field: arrays[key] for field, key in CIRCUIT_KEYS.items()}
    for field in Circuit.CELL_FIELDS:
        ids, key = fields[field], CIRCUIT_KEYS[field]
        require(
            ids.dtype == np.int64 and ids.ndim == (2 if field.startswith("pool") else 1), f"{key} has the wrong shape"
        )
        require(ids.size or field in ("apl", "recurrent"), f"{key} is empty")
        require(len(np.unique(ids)) == ids.size, f"{key} repeats a cell")
        cells = connectome.index_of(ids)
        if population := _POPULATION_FIELDS.get(field):
            require(np.isin(cells, getattr(connectome.populations, population)).all(), f"{key} has other cells")
    pool_count = len(fields["pool_inputs"])
    require(pool_count == len(fields["pool_descending"]) <= SELECTION.pool_count, "the action pools do not match")
    for field, cell_field in _PER_CELL_FIELDS.items():
        values, key, is_gain = fields[field], CIRCUIT_KEYS[field], field.endswith("gain")
        require(values.shape == (len(fields[cell_field]),), f"{key} has the wrong shape")
        require(values.dtype.kind in ("f" if is_gain else "iu"), f"{key} has type {values.dtype}")
        require(not is_gain or (values >= 0).all(), f"{key} has a negative value")
    require(set(fields["valence"].tolist()) == {-1, 1}, f"{CIRCUIT_KEYS['valence']} must hold -1 and 1")
    channels = fields["projection_channels"]
    is_in_range = channels.min() >= 0 and channels.max() < len(header.config.channel_names)
    require(is_in_range, f"{CIRCUIT_KEYS['projection_channels']} has a channel out of range")


def validate_learned_state(arrays: Mapping[str, Array], fly: Fly) -> None:
    gains, channel_count = arrays["gains"], len(fly.config.channel_names)
    require(gains.shape == fly.agent.plastic.gains.shape and gains.dtype.kind == "f", "gains has the wrong shape")
    low, high = np.array(GAIN_RANGE, gains.dtype)
    require(((gains >= low) & (gains <= high)).all(), f"gains has a value outside {GAIN_RANGE}")
    rows, expected_rows = fly.replay_buffer.rows, create_rows(pack_stimuli(np.zeros((1, channel_count), bool)))
    has_row_type = not rows.size or rows.dtype == expected_rows.dtype
    require(rows.ndim == 1 and len(rows) <= 2 * CAPACITY and has_row_type, "memory has the wrong shape")
    expected_shapes: dict[str, dict[str, tuple[int, ...]]] = {
        "experience": {"bonus": (channel_count,), "evidence": (channel_count,)},
        "agent": {"call_count": (1,)},
    }
    for group, entries in fly.extras.items():
        shapes = {name: values.shape for name, values in entries.items()}
        require(shapes == expected_shapes.get(group, shapes), f"lessons/{group} has the wrong shape")
