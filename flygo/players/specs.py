"""The one parser of player specs, such as "classic", "fly:ada+64" or "uci:stockfish"."""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeAlias, cast

from flygo.agent.config import Senses
from flygo.errors import FlygoError
from flygo.progress import ProgressCallback, ignore_progress

if TYPE_CHECKING:
    from flygo.agent.fly import Fly
    from flygo.games.player import Player
    from flygo.games.protocols import Game
    from flygo.storage.checkpoint_store import CheckpointStore

PlayerKind: TypeAlias = Literal["built_in", "human", "fly", "naive", "pretrained", "engine", "uci"]
FLY_KINDS = ("fly", "naive", "pretrained")
ENGINE_KINDS = ("engine", "uci")
"""These run a program, so a spec from the network must never have one of them."""
MAX_SEARCH_POSITIONS = 1_000_000
_SEARCH_SUFFIX = re.compile(r"(.+)\+([0-9]+)")


class PlayerSpec(NamedTuple):
    kind: PlayerKind
    name: str
    """A built-in player's name, a fly's name or an engine's command."""
    max_positions: int = 1

    def __str__(self) -> str:
        if self.kind in ("built_in", "human"):
            return self.name
        return f"{self.kind}:{self.name}" + (f"+{self.max_positions}" if self.max_positions > 1 else "")


def parse_player_spec(text: str, has_fly: Callable[[str], bool] = lambda name: False) -> PlayerSpec:
    """A fly's name may itself end in "+N", so a name for which `has_fly` is true is taken whole."""
    kind, colon, name = text.partition(":")
    if not colon:
        return PlayerSpec("human" if text == "human" else "built_in", text)
    if kind not in (*FLY_KINDS, *ENGINE_KINDS) or not name:
        raise FlygoError(
            f"{text[:80]!r} is not a player. Use a built-in name such as random, or fly:NAME, naive:NAME, "
            "pretrained:NAME, engine:COMMAND or uci:COMMAND."
        )
    suffix = _SEARCH_SUFFIX.fullmatch(name)
    if kind in ENGINE_KINDS or suffix is None or (kind != "pretrained" and has_fly(name)):
        return PlayerSpec(cast(PlayerKind, kind), name)
    if len(suffix[2]) > 9 or not 1 <= int(suffix[2]) <= MAX_SEARCH_POSITIONS:
        raise FlygoError(f"N in {kind}:NAME+N must be between 1 and {MAX_SEARCH_POSITIONS:,}, got {suffix[2][:20]}.")
    return PlayerSpec(cast(PlayerKind, kind), suffix[1], int(suffix[2]))


def find_player_game(spec: PlayerSpec, store: "CheckpointStore") -> "Game | None":
    """Return the game that a saved or shipped fly was created for, without loading its network."""
    from flygo.players.flies import get_fly_game
    from flygo.players.pretrained import read_pretrained_config

    if spec.kind == "pretrained":
        return get_fly_game(spec.name, read_pretrained_config(spec.name))
    if spec.kind == "fly" or (spec.kind == "naive" and store.has_fly(spec.name)):
        return get_fly_game(spec.name, store.read_header(spec.name).config)
    return None


def _load_fly(spec: PlayerSpec, store: "CheckpointStore", game: "Game", progress: ProgressCallback) -> "Fly":
    """`naive:NAME` needs no save: it is then the individual that `flygo train NAME` would create."""
    from flygo.players.flies import create_fly
    from flygo.players.pretrained import load_pretrained_fly
    from flygo.storage.checkpoint_store import derive_fly_seed

    if spec.kind == "pretrained":
        return load_pretrained_fly(spec.name, store.connectome, progress)
    if spec.kind == "fly":
        return store.load_fly(spec.name)
    if store.has_fly(spec.name):
        return store.load_fly(spec.name).copy_untrained()
    return create_fly(store.connectome, spec.name, derive_fly_seed(spec.name), game)


def create_player(
    text: str,
    store: "CheckpointStore | None",
    game: "Game | None" = None,
    *,
    safety_filter: bool = False,
    senses: Senses = "direct",
    side: int = 0,
    progress: ProgressCallback = ignore_progress,
) -> "Player":
    """Return a player that does not learn. `game` defaults to a fly's own, else Gomoku. Only flies need `store`."""
    from flygo.games.registry import create_game
    from flygo.players.builtin import create_builtin_player

    spec = parse_player_spec(text, store.has_fly) if store else parse_player_spec(text)
    if spec.kind in FLY_KINDS:
        from flygo.players.fly_player import FlyPlayer

        assert store is not None
        game = game or find_player_game(spec, store) or create_game()
        fly = _load_fly(spec, store, game, progress)
        return FlyPlayer(
            fly, game, text, safety_filter=safety_filter, senses=senses, side=side, max_positions=spec.max_positions
        )
    game = game or create_game("chess" if spec.kind == "uci" else "gomoku")
    if spec.kind in ENGINE_KINDS:
        return _create_engine_player(spec, game)
    return create_builtin_player(spec.name, game)


def _create_engine_player(spec: PlayerSpec, game: "Game") -> "Player":
    if (spec.kind == "uci") != (game.name == "chess"):
        raise FlygoError(f"{spec.kind}:COMMAND cannot play {game}. Use engine: for Gomoku and uci: for chess.")
    if spec.kind == "uci":
        from flygo.players.engines.uci_client import UciPlayer

        return UciPlayer(spec.name)
    from flygo.players.engines.gomocup_client import EnginePlayer

    return EnginePlayer(spec.name)
