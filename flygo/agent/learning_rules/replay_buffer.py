"""The stimuli that the comparison rule replays. No decision reads them."""

import numpy as np

from flygo import randomness
from flygo.agent.stimuli import pack_stimuli
from flygo.arrays import Array, BoolArray, FloatArray, IntArray

CAPACITY = 4000
_SCORE_STEP = 0.1
"""The teacher distinguishes more positions than the encoder, so the score of a stimulus is a moving average."""


def create_rows(keys: Array) -> Array:
    """Return a row for each packed stimulus: its teacher's score, its last value and the last game that held it."""
    rows = np.zeros(len(keys), [("stimulus", keys.dtype), ("score", "<f4"), ("value", "<f4"), ("game", "<i4")])
    rows["stimulus"] = keys
    return rows


class ReplayBuffer:
    """`rows` is sorted by stimulus."""

    def __init__(self, rows: Array | None = None) -> None:
        self.rows = create_rows(np.zeros(0, "S1")) if rows is None else rows

    def add_stimuli(self, stimuli: BoolArray, scores: FloatArray, game: int) -> IntArray:
        """Insert the new stimuli with a value of 0, and update the others. Return the row index of each."""
        keys = pack_stimuli(stimuli)
        if not len(self.rows):
            self.rows = create_rows(keys[:0])
        distinct, first_indices = np.unique(keys, return_index=True)
        insertion_indices = np.searchsorted(self.rows["stimulus"], distinct)
        is_new = insertion_indices == np.searchsorted(self.rows["stimulus"], distinct, side="right")
        if is_new.any():
            new_rows = create_rows(distinct[is_new])
            new_rows["score"] = scores[first_indices][is_new]
            self.rows = np.insert(self.rows, insertion_indices[is_new], new_rows)
        indices: IntArray = np.searchsorted(self.rows["stimulus"], keys)
        self.rows["game"][indices] = game
        self.rows["score"][indices] += _SCORE_STEP * (scores - self.rows["score"][indices])
        return indices

    def evict_oldest(self) -> None:
        """Drop the least recently added stimuli beyond `CAPACITY`."""
        if len(self.rows) > CAPACITY:
            self.rows = self.rows[np.sort(np.argsort(self.rows["game"], kind="stable")[-CAPACITY:])]

    def sample_indices(self, seed: int, count: int) -> IntArray:
        """Draw rows uniformly, so that a rare stimulus is replayed as often as a common one."""
        return (randomness.hash_keys(seed, np.arange(count)) % np.uint64(len(self.rows))).astype(np.int64)
