"""A fly that plays Gomoku from what its eyes read of the board."""

from collections.abc import Iterator
from typing import cast

import numpy as np

from flygo import randomness
from flygo.agent.action_selection import Decision
from flygo.arrays import IntArray
from flygo.embodiment.vision.board_estimate import BoardEstimate, Misread
from flygo.errors import FlygoError
from flygo.games.gomoku.board import Board
from flygo.games.gomoku.game import CellEncoder
from flygo.games.protocols import CandidateFeatures, GameState
from flygo.physics.optics import Viewpoint
from flygo.players.fly_player import FlyPlayer


def iterate_visual_steps(player: FlyPlayer, board: GameState, seed: int) -> Iterator[Viewpoint | Decision | Misread]:
    """Scan the board and decide. After selecting an occupied point, sample that point again and decide again."""
    if not isinstance(board, Board):
        raise FlygoError(f"The eyes read only Gomoku stones, not {player.game}. Pass --senses direct.")
    estimate = player.board_estimate = BoardEstimate(player.vision, board.rules.size, player.side, seed)
    rejected: list[int] = []
    while True:
        while viewpoint := estimate.get_next_viewpoint():
            sample_count = estimate.sample_count
            yield viewpoint
            if estimate.sample_count == sample_count:
                estimate.take_sample(player.vision.get_scene(board.cells), viewpoint.get_head_pose())
        candidates = _encode_estimate(cast(CellEncoder, player.encoder), board, estimate.cells, rejected)
        decision = player.select_candidate(board, candidates, seed)
        yield decision
        if not board.cells[decision.action]:
            return
        player.misread_count += 1
        rejected.append(decision.action)
        estimate.resample_point(decision.action)
        seed = randomness.derive_seed(seed, "again")
        yield Misread(decision.action)


def _encode_estimate(encoder: CellEncoder, board: Board, cells: IntArray, rejected: list[int]) -> CandidateFeatures:
    """Leave out the `rejected` points. With no candidate left, every other point gets the same empty stimulus."""
    actions, stimuli = encoder.encode_cells(board, cells)
    if (is_kept := ~np.isin(actions, rejected)).any():
        return CandidateFeatures(actions[is_kept], stimuli[is_kept])
    untried = np.setdiff1d(np.arange(len(cells)), rejected)
    return CandidateFeatures(untried, np.zeros((len(untried), len(encoder.channel_names)), bool))
