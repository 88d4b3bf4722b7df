"""The players that need no fly and no external program."""

from typing import Self

from flygo import randomness
from flygo.errors import FlygoError
from flygo.games.player import Player
from flygo.games.protocols import Game, GameState

RANDOM = "random"
ANCHOR_RATINGS = {"classic": 1000.0}
"""Defines the Elo scale of Gomoku."""


class RandomPlayer(Player):
    """Plays a uniformly drawn legal action."""

    name = RANDOM

    def select_action(self, state: GameState, seed: int = 0) -> int:
        actions = state.get_legal_actions()
        return int(actions[randomness.draw_integer(len(actions), seed)])


class EvaluatorPlayer(Player):
    """Plays the action that one of the game's evaluators scores highest, breaking ties at random."""

    def __init__(self, name: str, game: Game) -> None:
        if name not in game.evaluators:
            advice = " Pass --size 3 --connect 3." if name == "minimax" else ""
            raise FlygoError(
                f"{name[:80]!r} is not a player of {game}.{advice} Use {', '.join(list_builtin_players(game))}, "
                "fly:NAME, naive:NAME, pretrained:NAME, engine:COMMAND or uci:COMMAND."
            )
        self.name, self.evaluator, self.rating = name, game.evaluators[name], ANCHOR_RATINGS.get(name)

    def select_action(self, state: GameState, seed: int = 0) -> int:
        actions, scores = self.evaluator(state)
        best = actions[scores == scores.max()]
        return int(best[randomness.draw_integer(len(best), seed)])

    def get_action_values(self, state: GameState) -> dict[int, float]:
        actions, scores = self.evaluator(state)
        return dict(zip(actions.tolist(), scores.tolist(), strict=True))

    def bind_game(self, game: Game) -> Self:
        return type(self)(self.name, game)


def list_builtin_players(game: Game) -> list[str]:
    return [RANDOM, *game.evaluators]


def create_builtin_player(name: str, game: Game) -> Player:
    return RandomPlayer() if name == RANDOM else EvaluatorPlayer(name, game)
