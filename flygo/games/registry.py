"""Creates a game from its name. A game's package is imported only when it is used."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any

from flygo.errors import FlygoError
from flygo.games.protocols import Game

GAME_NAMES = ("gomoku", "chess")
"""Each is a package under `flygo.games` whose `game` module defines `create_game(**options)`."""


def create_game(name: str = GAME_NAMES[0], options: Mapping[str, Any] | None = None) -> Game:
    if name not in GAME_NAMES:
        raise FlygoError(f"game must be one of {', '.join(GAME_NAMES)}, got {name[:40]!r}.")
    game: Game = import_module(f"flygo.games.{name}.game").create_game(**(options or {}))
    return game
