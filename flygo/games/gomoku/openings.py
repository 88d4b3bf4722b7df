"""Random openings, so that deterministic players play distinct games."""

import numpy as np

from flygo import randomness
from flygo.games.gomoku.board import Rules

STONES = 4
_AREA_SIZE = 7


def generate_opening(rules: Rules, seed: int) -> list[int]:
    """Return four points in the central 7x7 area; none on a smaller board, or if three in a row wins."""
    if rules.size < _AREA_SIZE or rules.connect <= STONES - 1:
        return []
    rows, columns = np.divmod(randomness.draw_permutation(seed, np.arange(_AREA_SIZE**2))[:STONES], _AREA_SIZE)
    margin = (rules.size - _AREA_SIZE) // 2
    return [int(point) for point in (rows + margin) * rules.size + columns + margin]
