"""The default opponents of training and of the learning curve."""

from flygo.agent.fly import Fly
from flygo.games.protocols import Game
from flygo.players.teaching import uses_reward_shaping

SELF, PARTNER = "self", "partner"


def get_opponent_schedule(fly: Fly, game: Game) -> tuple[str, ...]:
    """Return the opponents in the order in which they are played, each for two games."""
    if game.name != "gomoku":
        return (*game.ladder, SELF, PARTNER)
    if fly.config.reward == "outcome":
        return ("classic", "teacher", "classic", "clever", "classic", "teacher", "classic", SELF, "classic", PARTNER)
    if "minimax" in game.evaluators:
        return ("random", "clever", "random", "minimax", SELF)
    if uses_reward_shaping(fly, game):
        # Results are most informative between equally strong players.
        return ("teacher",) * 4 + ("classic", "teacher", "teacher", SELF, "teacher", PARTNER)
    if fly.config.error_rule == "comparison":
        return ("classic", "teacher", "classic", "teacher", "clever", "classic", "teacher", SELF, "classic", PARTNER)
    strongest = game.ladder[-1]
    return ("teacher", "classic", SELF, "teacher", "clever", "teacher", strongest, SELF, "teacher", PARTNER)


def get_reference_opponent(game: Game) -> str:
    """Return the opponent of studies."""
    return "classic" if "classic" in game.evaluators else game.ladder[-1]


def get_curve_opponent(fly: Fly, game: Game) -> str:
    """Return the opponent of the learning curve. The ranking rule soon wins nearly every game against `classic`."""
    is_ranking = fly.config.error_rule == "ranking" and fly.config.reward == "error"
    return "teacher" if is_ranking and "teacher" in game.ladder else get_reference_opponent(game)
