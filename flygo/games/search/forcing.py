"""Proof-number search for forced wins, for an evaluator that ranks actions but cannot value a position.

The rules give only the legal actions and the end of the game. The evaluator decides which attacks are tried first and
which replies are plausible, so a proof holds against those replies only, and is as good as the evaluator.
"""

import math
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from flygo import randomness
from flygo.games.protocols import GameState
from flygo.games.search.protocols import SearchEvaluator, SearchResult

VALUE_UNIT = 0.06
"""Deficits are in this unit of value: one unit makes an action about e times less likely to be the best."""
MAX_ATTACKS = 8
MAX_REPLIES = 3
REPLY_MARGIN = 0.7
"""A proof must refute the replies whose deficit is below this."""
DEFICIT_COST = 0.5
"""Proof numbers count the unproven replies. This is added for each unit of an attack's deficit."""
FORCING_MARGIN, MAX_FORCED_REPLIES, WIDTH_COST = 8.0, 8, 0.3
"""A move with more replies than this within this margin is not forcing, and each further reply adds this cost."""
ATTACK_FRACTION = 0.35
"""Of the positions, the fraction spent on an own win before the defence is checked."""
DEFENCE_MARGIN = 6.0
"""The largest deficit of an action that may replace a refuted one."""
MAX_DEPTH = 60


class _Choice(NamedTuple):
    action: int
    deficit: float
    """The distance from the position's best value, in VALUE_UNIT."""


@dataclass
class _Node:
    choice: _Choice
    proof_number: float = 1.0
    """The estimated cost of a proof: 0 once proven, and infinite once disproven."""
    is_attacking: bool = False
    width_cost: float = 0.0
    children: list["_Node"] = field(default_factory=list)

    @property
    def attack_cost(self) -> float:
        return self.proof_number and self.proof_number + DEFICIT_COST * self.choice.deficit

    def select_child(self) -> "_Node":
        """Return the cheapest attack, or the reply that is hardest to refute."""
        if self.is_attacking:
            return min(self.children, key=lambda child: child.attack_cost)
        return max(self.children, key=lambda child: child.proof_number)

    def update_proof_number(self) -> None:
        if self.is_attacking:
            cost = self.select_child().attack_cost
        else:
            cost = sum(child.proof_number for child in self.children)
        self.proof_number = cost and cost + self.width_cost

    def get_line(self) -> tuple[int, ...]:
        if not self.children:
            return ()
        child = self.select_child()
        return (child.choice.action, *child.get_line())


class _ProofSearch:
    def __init__(
        self, state: GameState, evaluator: SearchEvaluator, seed: int, should_stop: Callable[[], bool]
    ) -> None:
        self._state, self._evaluator, self._seed, self._should_stop = state, evaluator, seed, should_stop
        self._choices: dict[Hashable, list[_Choice]] = {}

    @property
    def position_count(self) -> int:
        return len(self._choices)

    def get_choices(self) -> list[_Choice]:
        """Return the actions by descending value, with one of each group that the evaluator cannot tell apart."""
        key = self._state.get_position_key()
        if key not in self._choices:
            actions, values = self._evaluator.evaluate_actions(self._state)
            order = randomness.draw_permutation(self._seed, actions)
            deficits, first_indices = np.unique((values.max() - values[order]) / VALUE_UNIT, return_index=True)
            self._choices[key] = list(map(_Choice, actions[order][first_indices].tolist(), deficits.tolist()))
        return self._choices[key]

    def _create_node(self, choice: _Choice, attacker: int) -> _Node:
        self._state.apply_action(choice.action)
        outcome = self._state.get_outcome()
        self._state.undo_action()
        return _Node(choice, 1.0 if outcome is None else 0.0 if outcome.winner == attacker else math.inf)

    def _expand_leaf(self, node: _Node, attacker: int, depth: int) -> None:
        """Expand the most-proving leaf under `node`, which stands for the current state."""
        if depth >= MAX_DEPTH:
            node.proof_number = math.inf
            return
        if node.children:
            child = node.select_child()
            self._state.apply_action(child.choice.action)
            self._expand_leaf(child, attacker, depth + 1)
            self._state.undo_action()
        else:
            choices, node.is_attacking = self.get_choices(), self._state.current_player == attacker
            if not node.is_attacking:
                reply_count = sum(choice.deficit < FORCING_MARGIN for choice in choices)
                node.width_cost = WIDTH_COST * max(reply_count - MAX_FORCED_REPLIES, 0)
                choices = [choice for choice in choices[:MAX_REPLIES] if choice.deficit < REPLY_MARGIN]
            node.children = [self._create_node(choice, attacker) for choice in choices[:MAX_ATTACKS]]
        node.update_proof_number()

    def prove_win(self, node: _Node, attacker: int, max_positions: float) -> bool:
        """Grow the tree of the current state until it is solved or `max_positions` have been evaluated in all."""
        while 0 < node.proof_number < math.inf and self.position_count < max_positions and not self._should_stop():
            self._expand_leaf(node, attacker, 0)
        return node.proof_number == 0

    def _get_expected_line(self, action: int) -> tuple[int, ...]:
        """Return `action` and the best-valued actions after it, through the positions that were evaluated."""
        state, line = self._state.copy(), [action]
        state.apply_action(action)
        while len(line) < MAX_DEPTH and not state.get_outcome() and state.get_position_key() in self._choices:
            line.append(self._choices[state.get_position_key()][0].action)
            state.apply_action(line[-1])
        return tuple(line)

    def find_defence(self, max_positions: int) -> tuple[int, ...]:
        """Return the line of the best-valued action that is not refuted, or else the longest refutation."""
        opponent, refutations = 1 - self._state.current_player, []
        for choice in self.get_choices()[:MAX_ATTACKS]:
            if choice.deficit > DEFENCE_MARGIN:
                break
            node = self._create_node(choice, opponent)
            self._state.apply_action(choice.action)
            is_refuted = self.prove_win(node, opponent, max_positions)
            self._state.undo_action()
            if not is_refuted:
                return self._get_expected_line(choice.action)
            refutations.append((choice.action, *node.get_line()))
        return max(refutations, key=len)


def search_forcing_lines(
    state: GameState, evaluator: SearchEvaluator, max_positions: int, seed: int, should_stop: Callable[[], bool]
) -> SearchResult:
    """A `Search`: play a forced win if one is found, and else the best-valued action that is not refuted."""
    search = _ProofSearch(state.copy(), evaluator, seed, should_stop)
    root, player = _Node(_Choice(-1, 0)), state.current_player
    search.get_choices()
    line: tuple[int, ...] = ()
    if not search.prove_win(root, player, ATTACK_FRACTION * max_positions):
        line = search.find_defence(max_positions)
    if search.prove_win(root, player, max_positions):
        line = root.get_line()
    return SearchResult(line[0], line, search.position_count)
