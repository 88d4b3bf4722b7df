"""The encoder of format-1 flies: for both colours, the number of lines of each class through the candidate."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from flygo.arrays import IntArray
from flygo.games.gomoku.board import Board, Rules
from flygo.games.gomoku.lines import CLASS_COUNT, CLASS_NAMES, FIVE, OPEN_TWO, count_lines
from flygo.games.protocols import CandidateFeatures

_SIDE_NAMES = ("own", "opponent")


@cache
def _get_channel_table(rules: Rules) -> IntArray:
    """Return int[3, channel_count - 1]: the side, the line class and the minimum line count of each channel."""
    # Closed twos are omitted: they lie on most lines, and would double the number of distinct stimuli.
    min_class = max(OPEN_TWO, FIVE - 2 * (rules.connect - 1))
    classes = range(min_class, CLASS_COUNT, 2 if rules.size == rules.connect else 1)
    min_counts = (1, 2, 3) if rules.connect == 3 else (1, 2)
    return np.array([(side, line, count) for side in (0, 1) for line in classes for count in min_counts]).T


@dataclass(frozen=True)
class LineEncoder:
    rules: Rules
    name: str = "lines"
    version: int = 1

    @property
    def channel_names(self) -> tuple[str, ...]:
        """Such as "own open_three 2", for at least two such lines. The last is on when no other is."""
        channels = _get_channel_table(self.rules).T
        return (*(f"{_SIDE_NAMES[side]} {CLASS_NAMES[line]} {count}" for side, line, count in channels), "nothing")

    def encode_actions(self, state: Board) -> CandidateFeatures:
        return self.encode_cells(state, state.cells)

    def encode_cells(self, state: Board, cells: IntArray) -> CandidateFeatures:
        lines = count_lines(state, cells)
        sides, classes, min_counts = _get_channel_table(self.rules)
        stimuli = lines.counts[:, sides, classes] >= min_counts
        return CandidateFeatures(lines.points, np.column_stack([stimuli, ~stimuli.any(axis=1)]))
