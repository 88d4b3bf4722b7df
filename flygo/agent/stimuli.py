"""Operations on stimuli, which are boolean arrays shaped [stimulus_count, channel_count]."""

import numpy as np

from flygo import randomness
from flygo.agent.settings import TrialSettings
from flygo.arrays import Array, BoolArray, FloatArray, IntArray


def pack_stimuli(stimuli: BoolArray) -> Array:
    """Return one byte string for each stimulus. They sort like binary numbers whose lowest bit is channel 0."""
    packed = np.ascontiguousarray(np.packbits(stimuli[:, ::-1], axis=1))
    return packed.view(f"S{packed.shape[1]}")[:, 0]


def unpack_stimuli(keys: Array, channel_count: int) -> BoolArray:
    packed = np.ascontiguousarray(keys).view(np.uint8).reshape(len(keys), keys.itemsize)
    return np.unpackbits(packed, axis=1, count=channel_count)[:, ::-1].astype(bool)


def deduplicate_stimuli(stimuli: BoolArray) -> tuple[BoolArray, IntArray]:
    """Return the distinct stimuli in key order, and the index among them of each input row."""
    _, first_rows, indices = np.unique(pack_stimuli(stimuli), return_index=True, return_inverse=True)
    return stimuli[first_rows], indices


def draw_random_stimuli(seed: int, count: int, channel_count: int, active_count: int) -> BoolArray:
    """Return `count` stimuli, each with `active_count` channels drawn uniformly."""
    draws = randomness.draw_uniform(seed, np.arange(count * channel_count)).reshape(count, channel_count)
    return draws.argsort(axis=1) < active_count


def compute_projection_rates(stimuli: BoolArray, projection_channels: IntArray, settings: TrialSettings) -> FloatArray:
    """Return the drive of each projection neuron, float32[stimulus_count, projection_count].

    The total drive depends little on the number of active channels, as after the antennal lobe's gain control.
    """
    if settings.hashed_projection_count:
        return _compute_hashed_rates(stimuli, len(projection_channels), settings)
    relative_count = np.maximum(stimuli.sum(axis=1, keepdims=True), 1) / settings.typical_active_count
    rates: FloatArray = stimuli * (settings.projection_rate / relative_count**settings.gain_control).astype(np.float32)
    return rates[:, projection_channels]


def _compute_hashed_rates(stimuli: BoolArray, projection_count: int, settings: TrialSettings) -> FloatArray:
    """Each channel has a hashed affinity to each projection neuron, and the highest affinities are driven."""
    rates, cells = np.zeros((len(stimuli), projection_count), np.float32), np.arange(projection_count)
    for row, stimulus in zip(rates, stimuli, strict=True):
        if stimulus.any():
            affinities = randomness.hash_keys(0, np.flatnonzero(stimulus)[:, None] * projection_count + cells + 1)
            row[np.argsort(affinities.max(axis=0))[-settings.hashed_projection_count :]] = settings.projection_rate
    return rates
