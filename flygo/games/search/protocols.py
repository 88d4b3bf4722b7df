"""The interfaces of lookahead. The rules give legal actions and outcomes; every value comes from the evaluator."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

from flygo.games.protocols import ActionScores, GameState


class SearchEvaluator(Protocol):
    """A fly's values. A difference of 0.1 is large, and the noise has a standard deviation of about 0.02."""

    def evaluate_actions(self, state: GameState) -> ActionScores:
        """Return the values of the candidate actions of a non-terminal state. They rank that state's actions only."""

    def evaluate_position(self, state: GameState) -> float:
        """Return the value of a non-terminal state for `state.current_player`. Needs a `PositionEncoder`."""


class SearchResult(NamedTuple):
    action: int
    line: tuple[int, ...]
    """The expected continuation, starting with `action`."""
    position_count: int
    """The number of positions that the evaluator was asked about."""


class Search(Protocol):
    def __call__(
        self,
        state: GameState,
        evaluator: SearchEvaluator,
        max_positions: int,
        seed: int,
        should_stop: Callable[[], bool],
    ) -> SearchResult:
        """Select an action in a non-terminal `state`, which is left unchanged.

        The root is always evaluated, first. The search then ends after `max_positions` positions in all, or as soon as
        `should_stop()` is true.
        """
