"""The games that visitors can play, each with a fly of the visitor's own."""

from typing import NamedTuple

from flygo.protocol.board import BoardRules, GameName


class VisitorGame(NamedTuple):
    fly_name: str
    game: GameName
    rules: BoardRules | None
    training_burst: int
    """The number of games that one click trains."""


VISITOR_GAMES = (
    VisitorGame("my-gomoku", "gomoku", BoardRules(), 20),
    VisitorGame("my-tictactoe", "gomoku", BoardRules(3, 3), 100),
    VisitorGame("my-chess", "chess", None, 4),
)


def find_visitor_game(game: GameName, rules: BoardRules | None) -> VisitorGame | None:
    return next((each for each in VISITOR_GAMES if each.game == game and rules in (None, each.rules)), None)
