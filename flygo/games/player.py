"""What the game loop requires of a player."""

from abc import ABC, abstractmethod
from typing import Self

from flygo.errors import FlygoError
from flygo.games.protocols import Game, GameState


class ForfeitError(FlygoError):
    """A player cannot continue the game. The message gives the cause."""


class Player(ABC):
    name: str
    rating: float | None = None
    """A known Elo rating, which anchors the estimate of an evaluation."""
    silent_selection_count = 0
    """The number of a fly's moves that were drawn at random because no action pool fired."""

    @abstractmethod
    def select_action(self, state: GameState, seed: int = 0) -> int:
        """Return an action for a non-terminal `state`, which is left unchanged. `seed` determines all randomness."""

    def get_action_values(self, state: GameState) -> dict[int, float]:
        """Return the values behind the last `select_action` in `state`, if this player has any."""
        return {}

    def rank_action_values(self, state: GameState, action: int) -> dict[int, float]:
        """Return `get_action_values` with the selected `action` first, and the others by descending value."""
        values = self.get_action_values(state)
        return dict(sorted(values.items(), key=lambda item: (item[0] != action, -item[1])))

    def observe_action(self, state: GameState, action: int) -> None:  # noqa: B027
        """Called with either player's action, just before it is applied to `state`."""

    def finish_game(self, state: GameState, player: int, score: float, opponent_name: str) -> None:  # noqa: B027
        """Called with the terminal state, this player's index and its score: 1, 0.5 or 0."""

    def discard_game(self) -> None:  # noqa: B027
        """Called after a forfeit, from which nothing may be learned."""

    def bind_game(self, game: Game) -> Self:
        """Return this player for other rules, or raise `FlygoError` if it cannot play them."""
        return self

    def fork(self) -> Self:
        """Return a player that plays the same, does not learn, and may be used in another thread."""
        return self

    def close(self) -> None:  # noqa: B027
        """Release any process or file that this player holds."""
