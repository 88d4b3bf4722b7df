"""Times the stand-in's generation, `prepare`, loading, probes, circuit export and the Python API."""

import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from pyarrow import feather

from flygo.api import SavedFly
from flygo.benchmarks.timing import BenchmarkContext, Measurement, measure_seconds
from flygo.connectome import registry, store
from flygo.connectome.export import write_tables
from flygo.connectome.graph import Connectome
from flygo.connectome.synthetic.generator import generate_connectome
from flygo.connectome.tables import read_tables
from flygo.players.fly_player import FlyPlayer

_POSITION = "h8 i9 h9 h10 g9 f10 i7 j6"
_GENERATOR_SEED = 1


def run_benchmarks(context: BenchmarkContext) -> Iterator[Measurement]:
    load_s = measure_seconds(partial(registry.load_connectome, context.connectome.name), 5)
    yield Measurement("load_connectome_ms", 1000 * load_s, "open the connectome and verify its checksum")
    small = generate_connectome("bench", _GENERATOR_SEED, small=True)
    yield from _measure_preparation(small, 15, context.scratch_directory)
    if not context.quick:
        generated: list[Connectome] = []
        generation_s = measure_seconds(lambda: generated.append(generate_connectome("bench", _GENERATOR_SEED)))
        yield Measurement("stand_in_s", generation_s, "generate the stand-in")
        yield from _measure_preparation(generated.pop(), 152, context.scratch_directory)
    yield from _measure_commands(context)
    yield _measure_api_overhead(context)


def _measure_preparation(connectome: Connectome, million_rows: int, scratch_directory: Path) -> Iterator[Measurement]:
    directory = scratch_directory / "tables"
    files = write_tables(connectome, directory, million_rows * 10**6 - connectome.edge_count)
    read_s = measure_seconds(lambda: feather.read_table(files.weights, memory_map=False))
    prepare_s = measure_seconds(lambda: store.write_connectome(read_tables(files, "bench"), directory / "prepared"))
    shutil.rmtree(directory)
    yield Measurement(f"prepare_{million_rows}m_s", prepare_s, f"prepare {million_rows} M rows")
    yield Measurement(f"pyarrow_{million_rows}m_s", read_s, "PyArrow's plain read of the same weights")


def _measure_commands(context: BenchmarkContext) -> Iterator[Measurement]:
    def measure_command(*arguments: object) -> float:
        return measure_seconds(partial(context.run_command, *arguments, "--connectome", context.connectome.name))

    for size, population in (("small", "apl"), ("large", "visual_projection")):
        probe_s = measure_command("probe", "--drive", population, "--watch", "descending")
        yield Measurement(f"probe_{size}_s", probe_s, f"flygo probe --drive {population}")
    circuit_s = measure_command("circuit", "--to", context.scratch_directory / "circuit")
    yield Measurement("circuit_s", circuit_s, "flygo circuit")


def _measure_api_overhead(context: BenchmarkContext) -> Measurement:
    player = FlyPlayer(context.fly)
    saved_fly, state = SavedFly(player), player.game.parse_position(_POSITION)
    direct_s = measure_seconds(partial(player.select_action, state), 15)
    api_s = measure_seconds(partial(saved_fly.move, _POSITION), 15)
    return Measurement("api_move_ratio", api_s / direct_s, "an API move over the bare move")
