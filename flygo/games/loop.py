"""The one game loop, for the table, training, evaluation and engines."""

from collections.abc import Sequence
from typing import Self

from flygo import randomness
from flygo.games.player import ForfeitError, Player
from flygo.games.protocols import Game, GameRecord, GameState, IllegalMoveError, Outcome

FORFEIT = "forfeit"


def require_non_terminal(state: GameState) -> None:
    if state.get_outcome() is not None:
        raise IllegalMoveError("The game is over, so there is no move to choose. Give an earlier position.")


class GameLoop:
    """`run` plays to the end. The table calls `request_action` and `apply_action` itself, with a flight in between."""

    def __init__(self, game: Game, players: Sequence[Player], state: GameState | None = None, seed: int = 0) -> None:
        self.game, self.seed = game, seed
        self.players = list(players)
        """By player index. May be changed between moves."""
        self.state = game.create_state() if state is None else state.copy()
        """Replaced, never mutated, by each action, so that a reader's reference stays consistent."""
        self.outcome = self.state.get_outcome()
        self.forfeit_reason = ""

    @property
    def current_player(self) -> Player:
        return self.players[self.state.current_player]

    @property
    def action_seed(self) -> int:
        return randomness.derive_seed(self.seed, "move", len(self.state.actions))

    def get_score(self, player: int) -> float:
        assert self.outcome is not None
        return self.outcome.get_score(player)

    def request_action(self) -> int | None:
        """Ask the player to move. None means that it forfeited, and the game is over."""
        try:
            return self.current_player.select_action(self.state, self.action_seed)
        except ForfeitError as error:
            self.forfeit(str(error))
            return None

    def apply_action(self, action: int) -> None:
        """Apply `action` and let both players learn from it. An illegal action changes nothing."""
        next_state = self.state.copy()
        next_state.apply_action(action)
        for player in self.players:
            player.observe_action(self.state, action)
        self.state = next_state
        if outcome := next_state.get_outcome():
            self.finish(outcome)

    def finish(self, outcome: Outcome) -> None:
        """End the game with a result that both players count, such as a win or a resignation."""
        self.outcome = outcome
        for index, player in enumerate(self.players):
            player.finish_game(self.state, index, outcome.get_score(index), self.players[1 - index].name)

    def forfeit(self, reason: str) -> None:
        """End the game because the player to move failed. Neither player counts it or learns from it."""
        self.outcome, self.forfeit_reason = Outcome(1 - self.state.current_player, FORFEIT), reason
        for player in self.players:
            player.discard_game()

    def run(self) -> Self:
        while self.outcome is None:
            if (action := self.request_action()) is not None:
                try:
                    self.apply_action(action)
                except IllegalMoveError as error:
                    self.forfeit(f"{self.current_player.name} played an illegal move: {error}")
        return self

    def create_record(self) -> GameRecord:
        names = (self.players[0].name, self.players[1].name)
        return GameRecord(self.game, tuple(self.state.actions), self.state.start, names, self.outcome)
