"""Best-first minimax for games in which the evaluator values whole positions as well as actions.

The tree grows by one position at a time. Action values decide where it grows, and position values are backed up.
"""

import math
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field

import numpy as np

from flygo.games.protocols import GameState
from flygo.games.search.protocols import SearchEvaluator, SearchResult

WIN_VALUE = 0.5
"""Above every position value, which lies within about 0.25 of 0."""
_PLY_DISCOUNT = 0.001
_MAX_ITERATIONS_PER_POSITION = 4


@dataclass(frozen=True)
class MinimaxSettings:
    temperature: float = 0.06
    """Of the softmax that converts action values to priors."""
    exploration: float = 0.12
    """The weight of an action's prior against its backed-up value, in the PUCT rule."""
    first_play_penalty: float = 0.02
    """An unvisited action is assumed to be worth this much less than its parent."""
    minimax_weight: float = 0.2
    """The fraction of a node's value that comes from its best child; the rest is the mean over its subtree."""
    prior_weight: float = 0.01
    """The value of one unit of log prior in the final selection."""


@dataclass
class _Node:
    """Values are for the player who moves in this node."""

    value: float
    is_solved: bool = False
    visit_count: int = 1
    value_sum: float = 0.0
    actions: list[int] = field(default_factory=list)
    """By descending prior; empty until the node is expanded."""
    priors: list[float] = field(default_factory=list)
    children: list["_Node"] = field(default_factory=list)
    """The nodes after a prefix of `actions`."""

    @property
    def is_won(self) -> bool:
        return self.is_solved and self.value > 0


class _Tree:
    def __init__(self, state: GameState, evaluator: SearchEvaluator, settings: MinimaxSettings) -> None:
        self.state, self.evaluator, self.settings = state, evaluator, settings
        self.position_values: dict[Hashable, float] = {}
        self.root = self._create_node()
        self._expand_node(self.root)

    def _create_node(self) -> _Node:
        if outcome := self.state.get_outcome():
            value = WIN_VALUE * (2 * outcome.get_score(self.state.current_player) - 1)
            return _Node(value, is_solved=True, value_sum=value)
        key = self.state.get_position_key()
        if key not in self.position_values:
            self.position_values[key] = self.evaluator.evaluate_position(self.state)
        return _Node(self.position_values[key], value_sum=self.position_values[key])

    def _expand_node(self, node: _Node) -> None:
        actions, values = self.evaluator.evaluate_actions(self.state)
        order = np.argsort(-values, kind="stable")
        weights = np.exp((values[order] - values.max()) / self.settings.temperature) + 1e-9
        node.actions, node.priors = actions[order].tolist(), (weights / weights.sum()).tolist()

    def grow_subtree(self, node: _Node) -> float:
        """Add one leaf under an unsolved `node`, which `state` is at. Return the leaf's value for the node's player."""
        if not node.actions:
            self._expand_node(node)
        index = self._select_child(node)
        self.state.apply_action(node.actions[index])
        if index == len(node.children):
            node.children.append(self._create_node())
            leaf_value = -node.children[index].value
        elif node.children[index].is_solved:
            leaf_value = -node.children[index].value
        else:
            leaf_value = -self.grow_subtree(node.children[index])
        self.state.undo_action()
        return self._update_node(node, node.children[index], leaf_value)

    def _select_child(self, node: _Node) -> int:
        bonus = self.settings.exploration * math.sqrt(node.visit_count)
        scores = [
            -math.inf if child.is_won else bonus * prior / (1 + child.visit_count) - child.value
            for child, prior in zip(node.children, node.priors, strict=False)
        ]
        if len(scores) < len(node.actions):
            scores.append(node.value - self.settings.first_play_penalty + bonus * node.priors[len(scores)])
        return scores.index(max(scores))

    def _update_node(self, node: _Node, visited: _Node, leaf_value: float) -> float:
        """Back up `leaf_value` from the child `visited`, and return the value to pass on to the parent."""
        best = min(node.children, key=lambda child: child.value)
        is_exhausted = len(node.children) == len(node.actions) and all(child.is_solved for child in node.children)
        node.visit_count += 1
        if is_exhausted or (best.is_solved and best.value < 0):
            node.is_solved, node.value = True, -best.value * (1 - _PLY_DISCOUNT)
            return node.value
        mean_value = node.value_sum / (node.visit_count - 1)
        if visited.is_won:
            # An action that is proven to lose will not be played, so it says nothing about this position.
            leaf_value = mean_value
        node.value_sum += leaf_value
        best_value = mean_value if best.is_won else -best.value
        weight = self.settings.minimax_weight
        node.value = weight * best_value + (1 - weight) * node.value_sum / node.visit_count
        return leaf_value

    def find_best_index(self, node: _Node) -> int:
        weight = 0 if node.is_solved else self.settings.prior_weight
        scores = [
            weight * math.log(prior) - child.value for child, prior in zip(node.children, node.priors, strict=False)
        ]
        index = scores.index(max(scores)) if scores else 0
        is_lost = bool(scores) and node.children[index].is_won
        # An action that was never tried is better than one that is proven to lose.
        return len(scores) if is_lost and len(scores) < len(node.actions) else index

    def get_principal_line(self) -> tuple[int, ...]:
        line, node = [], self.root
        while node.actions:
            index = self.find_best_index(node)
            line.append(node.actions[index])
            if index == len(node.children):
                break
            node = node.children[index]
        return tuple(line)


def search_minimax(
    state: GameState,
    evaluator: SearchEvaluator,
    max_positions: int,
    seed: int,
    should_stop: Callable[[], bool],
    settings: MinimaxSettings = MinimaxSettings(),
) -> SearchResult:
    """Implements `Search`. A position counts once, although its actions may be evaluated later than itself."""
    tree = _Tree(state.copy(), evaluator, settings)
    for _ in range(max_positions * _MAX_ITERATIONS_PER_POSITION):
        is_decided = tree.root.is_solved or len(tree.root.actions) == 1
        if is_decided or len(tree.position_values) >= max_positions or should_stop():
            break
        tree.grow_subtree(tree.root)
    line = tree.get_principal_line()
    return SearchResult(line[0], line, len(tree.position_values))
