"""The built-in searcher `expert`. It teaches flies and plays as an opponent; it never moves for a fly."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from flygo.arrays import FloatArray
from flygo.games.gomoku import expert_search
from flygo.games.gomoku.board import Board
from flygo.games.gomoku.expert_search import MAX_PLY, NO_CELL, WIN_VALUE
from flygo.games.gomoku.lines import find_candidate_points
from flygo.games.gomoku.pattern_board import (
    PLACE,
    REMOVE,
    create_pattern_board,
    get_point_cells,
    get_tables,
    update_stone,
)
from flygo.games.gomoku.patterns import Threat
from flygo.games.protocols import ActionScores

WIN_SCORE = 0.9
"""Proven wins score at least this."""
BEST_SCORE = 0.8
"""The score of the best move if no win is proven."""
LOSS_SCORE = 0.2
"""Refuted moves, and moves that were too low in the static order to be searched, score less than this."""

_ROOT_WIDTH = 10
_MAX_ROOT_WIDTH = 24
_DEPTHS = (2, 4)
_MAX_NODES_BEFORE_DEEPENING = 1500
_THREE_COUNTS = (0, 1, 2, 4)
_ATTACK_NODES, _DEFENCE_NODES = 300, 400
_VERIFICATION_THREES, _VERIFICATION_NODES, _MAX_VERIFICATIONS = 6, 2500, 4
_DELAY_PENALTY = 600
"""For a three or four that may only postpone the opponent's forced win past the horizon of the search."""
_VALUE_WINDOW = 300
"""Moves within this of the best get exact values."""
_PRIORITY_WEIGHT = 0.75
_VALUE_SCALE = 200
_DECIDED_VALUE = WIN_VALUE - 2 * MAX_PLY


class _RootSearch:
    def __init__(self, board: Board) -> None:
        rules = board.rules
        self.points = find_candidate_points(rules.size, board.cells)
        self._cells: list[int] = get_point_cells(rules.size)[self.points].tolist()
        self._board = create_pattern_board(rules, board.cells, board.colour_to_move)
        self._tables = get_tables(rules.connect, rules.exact)
        self._state = expert_search.create_search_state()
        self._threats = self._board["threats"][0, self._cells]
        self.priorities = np.array([expert_search.compute_priority(self._board, 0, cell) for cell in self._cells])
        self._order: list[int] = np.argsort(-self.priorities, kind="stable").tolist()
        self.values = np.full(len(self.points), -np.inf)
        """For each candidate; -inf if it was not searched."""

    @contextmanager
    def _place_stone(self, index: int) -> Iterator[None]:
        update_stone(self._board, self._tables, self._cells[index], 0, PLACE)
        yield
        update_stone(self._board, self._tables, self._cells[index], 0, REMOVE)

    def _prove_win(self, index: int, attacker: int, three_count: int, max_nodes: int) -> int:
        """Return the ply at which `attacker` wins after candidate `index`, or 0 if unproven."""
        self._state["node_limit"] = self._state["node_count"] + max_nodes
        last_attack = NO_CELL if attacker else self._cells[index]
        with self._place_stone(index):
            return expert_search.prove_win(
                self._board, self._tables, self._state, attacker, 1, three_count, last_attack, 1
            )

    def find_wins(self) -> bool:
        """Set the values of the wins that need the fewest threes, and return whether there is one."""
        self.values[self._threats == Threat.FIVE] = WIN_VALUE - 1
        attacks = [index for index in self._order if self._threats[index] >= Threat.THREE][:_ROOT_WIDTH]
        for three_count in _THREE_COUNTS:
            if self.values.max() > 0:
                break
            for index in attacks:
                if win_ply := self._prove_win(index, 0, three_count, _ATTACK_NODES):
                    self.values[index] = WIN_VALUE - win_ply
        return bool(self.values.max() > 0)

    def _is_threatened(self) -> bool:
        """Return whether the opponent would win by force after a null move."""
        self._state["node_limit"] = self._state["node_count"] + _DEFENCE_NODES
        return bool(
            expert_search.prove_win(self._board, self._tables, self._state, 1, 1, _THREE_COUNTS[-1], NO_CELL, 1)
        )

    def _verify_best_move(self) -> None:
        """Search longer for a refutation of the best move, and of the next if there is one."""
        for index in np.argsort(-self.values, kind="stable")[:_MAX_VERIFICATIONS]:
            if abs(self.values[index]) > _DECIDED_VALUE:
                return
            if not (win_ply := self._prove_win(index, 1, _VERIFICATION_THREES, _VERIFICATION_NODES)):
                return
            self.values[index] = win_ply - WIN_VALUE

    def _search_moves(self, indices: list[int], depth: int, bonuses: FloatArray) -> None:
        best = -WIN_VALUE
        for index in indices:
            bonus = int(bonuses[index])
            alpha = best - _VALUE_WINDOW - bonus
            with self._place_stone(index):
                value = -expert_search.search_alpha_beta(
                    self._board, self._tables, self._state, 1, depth, -WIN_VALUE, -alpha, 1
                )
            self.values[index] = value = value + bonus * (abs(value) < _DECIDED_VALUE)
            best = max(best, value)

    def search(self) -> None:
        """Set the values of the first moves in the static order that the opponent cannot refute by threats."""
        indices: list[int] = []
        for index in self._order[:_MAX_ROOT_WIDTH]:
            for three_count in _THREE_COUNTS[1::2]:
                if win_ply := self._prove_win(index, 1, three_count, _DEFENCE_NODES):
                    self.values[index] = win_ply - WIN_VALUE
                    break
            else:
                indices.append(index)
            if len(indices) == _ROOT_WIDTH:
                break
        is_delay = (self._threats >= Threat.THREE) & self._is_threatened()
        bonuses = _PRIORITY_WEIGHT * self.priorities - _DELAY_PENALTY * is_delay
        self._state["node_count"] = 0
        for depth in _DEPTHS:
            self._search_moves(indices, depth, bonuses)
            indices = sorted((i for i in indices if self.values[i] > -_DECIDED_VALUE), key=lambda i: -self.values[i])
            if len(indices) < 2 or self._state["node_count"] > _MAX_NODES_BEFORE_DEEPENING:
                break
        self._verify_best_move()


def _convert_to_scores(values: FloatArray, priorities: FloatArray) -> FloatArray:
    """Map search values to [0, 1], keeping their order. Static priorities order the moves that have no finite value."""
    prior = 1 / (1 + (priorities.max() - priorities) / _VALUE_SCALE)
    scores: FloatArray = LOSS_SCORE / 2 * prior
    is_won, is_open = values > _DECIDED_VALUE, np.abs(values) <= _DECIDED_VALUE
    is_lost = np.isfinite(values) & (values < -_DECIDED_VALUE)
    scores[is_won] = WIN_SCORE + (1 - WIN_SCORE) / (WIN_VALUE - values[is_won] + 1 - prior[is_won])
    if is_open.any():
        deficits = values[is_open].max() - values[is_open]
        scores[is_open] = LOSS_SCORE + (BEST_SCORE - LOSS_SCORE) * np.exp(-deficits / _VALUE_SCALE)
    elif not is_won.any():
        scores[is_lost] += LOSS_SCORE / 2 * (1 - 2 / (WIN_VALUE + values[is_lost]))
    return scores


def evaluate_expert(state: Board, /) -> ActionScores:
    """Score every candidate by threat-space search and alpha-beta. The result depends on the position alone."""
    root = _RootSearch(state)
    if not root.find_wins():
        root.search()
    return ActionScores(root.points, _convert_to_scores(root.values, root.priorities))
