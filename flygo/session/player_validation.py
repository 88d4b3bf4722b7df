"""Validates the player specs that arrive over the network. Above all, none of them may start a program."""

from flygo.games.protocols import Game
from flygo.players.builtin import list_builtin_players
from flygo.players.flies import get_fly_encoder
from flygo.players.pretrained import list_pretrained_flies, read_pretrained_config
from flygo.players.specs import ENGINE_KINDS, PlayerSpec, parse_player_spec
from flygo.protocol.errors import ApiError, label_errors
from flygo.session.fly_errors import translate_fly_errors
from flygo.session.resources import SessionResources

_RULE_SPECIFIC_PLAYERS = ("minimax", "greedy", "clever", "classic", "teacher", "expert")


def parse_spec(text: str, resources: SessionResources) -> PlayerSpec:
    names = resources.store.list_flies() if "+" in text else []
    with label_errors("invalid_player", player=text):
        return parse_player_spec(text, names.__contains__)


def validate_player(text: str, resources: SessionResources, game: Game | None, is_seat: bool = False) -> PlayerSpec:
    """Return the canonical spec. With `game` None, a fly may be of any game. Only a seat takes people and engines."""
    spec, config = parse_spec(text, resources), resources.config
    if is_seat and (spec.kind == "human" or text in config.engines):
        return spec
    if spec.kind in ("human", *ENGINE_KINDS):
        message = f"{text!r} cannot play here. Engines are seated with `flygo serve --players`."
        raise ApiError("refused", message, "invalid_player", player=text)
    if spec.max_positions > config.max_search_positions:
        message = f"N in PLAYER+N must be at most {config.max_search_positions}, got {spec.max_positions}."
        raise ApiError("refused", message, "search_limit", limit=config.max_search_positions)
    if spec.kind == "built_in":
        if game and spec.name not in list_builtin_players(game):
            message = f"{text!r} cannot play {game}. Use a fly or {', '.join(list_builtin_players(game))}."
            if spec.name in _RULE_SPECIFIC_PLAYERS:
                raise ApiError("wrong_rules", message, player=text)
            raise ApiError("refused", message, "invalid_player", player=text)
        return spec
    if spec.kind == "pretrained" and spec.name not in list_pretrained_flies():
        raise ApiError("not_found", f"No pretrained fly is named {spec.name!r}.", "fly_missing", fly=spec.name)
    with translate_fly_errors(spec.name):
        if spec.kind == "pretrained":
            fly_config = read_pretrained_config(spec.name)
        else:
            spec = spec._replace(name=require_fly(spec.name, resources))
            fly_config = resources.store.read_header(spec.name).config
        if game:
            get_fly_encoder(spec.name, fly_config, game)
    return spec


def require_fly(name: str, resources: SessionResources) -> str:
    """Return the canonical name of a saved fly. The error names no path, since a visitor may read it."""
    with translate_fly_errors(name):
        if not resources.store.has_fly(name):
            raise ApiError("not_found", f"There is no fly named {name!r}. Create it first.", "fly_missing", fly=name)
        return resources.store.get_fly_directory(name).name
