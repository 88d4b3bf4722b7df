"""Turns the shared options into a store and players. It imports the simulator, so commands import it in `run`."""

import argparse
from collections.abc import Sequence
from typing import NamedTuple

from flygo.cli.options import parse_game
from flygo.cli.output import open_progress_bar
from flygo.connectome import registry
from flygo.errors import FlygoError
from flygo.games.player import Player
from flygo.games.protocols import Game
from flygo.games.registry import create_game
from flygo.players.fly_player import FlyPlayer
from flygo.players.specs import FLY_KINDS, PlayerSpec, create_player, find_player_game, parse_player_spec
from flygo.storage.checkpoint_store import CheckpointStore


class LoadedPlayers(NamedTuple):
    players: list[Player]
    game: Game
    connectome: str


def open_store(arguments: argparse.Namespace) -> CheckpointStore:
    with open_progress_bar() as progress:
        return CheckpointStore(arguments.saves, registry.load_connectome(arguments.connectome, progress))


def _infer_game(specs: Sequence[PlayerSpec], store: CheckpointStore | None, is_chess_implied: bool) -> Game:
    """Return the first fly's own game, else chess if only chess fits the request, else Gomoku."""
    for spec in specs:
        if store and (game := find_player_game(spec, store)):
            return game
    is_chess = is_chess_implied or any(spec.kind == "uci" or spec == ("built_in", "greedy", 1) for spec in specs)
    return create_game("chess" if is_chess else "gomoku")


def load_players(arguments: argparse.Namespace, texts: Sequence[str]) -> LoadedPlayers:
    """The game is the requested one, else the first fly's own, else freestyle Gomoku."""
    needs_store = arguments.connectome or any(
        parse_player_spec(text, lambda _: True).kind in FLY_KINDS for text in texts
    )
    store = open_store(arguments) if needs_store else None
    specs = [parse_player_spec(text, store.has_fly) if store else parse_player_spec(text) for text in texts]
    default_game = _infer_game(specs, store, bool(getattr(arguments, "fen", None)))
    game = parse_game(arguments, default_game) or default_game
    with open_progress_bar() as progress:
        players = [
            create_player(
                text, store, game,
                safety_filter=arguments.safety_filter, senses=arguments.senses, side=index % 2, progress=progress,
            )
            for index, text in enumerate(texts)
        ]  # fmt: skip
    return LoadedPlayers(players, game, store.connectome.name if store else registry.get_default_name())


def load_fly_player(arguments: argparse.Namespace, text: str) -> FlyPlayer:
    """For the commands that need a nervous system."""
    if text.partition(":")[0] not in FLY_KINDS or ":" not in text:
        raise FlygoError(f"{text[:80]!r} is not a fly. Use fly:NAME, naive:NAME or pretrained:NAME.")
    with open_progress_bar() as progress:
        player = create_player(text, open_store(arguments), progress=progress)
    assert isinstance(player, FlyPlayer)
    return player
