"""flygo serve: the shared table, or a session for each visitor."""

import argparse
import ipaddress
import math
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from flygo.cli import options
from flygo.cli.output import CommandResult
from flygo.errors import FlygoError

if TYPE_CHECKING:
    from flygo.protocol.ipc import SessionConfig
    from flygo.server.access import AccessPolicy, IpNetwork
    from flygo.server.shared_table import SharedTable
    from flygo.server.visitors.provider import VisitorSessions

_SECONDS_BY_UNIT = {"s": 1, "m": 60, "h": 3600, "d": 86_400}
_TABLE_ONLY_OPTIONS = ("players", "autonomy", "senses")


def _parse_duration(text: str) -> float:
    try:
        seconds = float(text[:-1]) * _SECONDS_BY_UNIT[text[-1]] if text[-1:] in _SECONDS_BY_UNIT else float(text)
    except ValueError:
        seconds = math.nan
    if not 1 <= seconds < math.inf:
        raise argparse.ArgumentTypeError(f"expected at least 1 s, such as 90s, 45m, 12h or 30d, got {text!r}")
    return seconds


def _parse_url(text: str) -> str:
    parts = urlsplit(text)
    is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    if not is_valid or parts.username or set(text) & set(" ;,?#{}"):
        raise argparse.ArgumentTypeError(f"expected a URL such as https://example.org/flygo/, got {text!r}")
    return text


def _parse_origins(text: str) -> list[str]:
    return ["://".join(urlsplit(_parse_url(url))[:2]) for url in text.replace(",", " ").split()]


def _parse_networks(text: str) -> list["IpNetwork"]:
    try:
        return [ipaddress.ip_network(network, strict=False) for network in text.replace(",", " ").split()]
    except ValueError as error:
        raise argparse.ArgumentTypeError(f"expected addresses such as 127.0.0.1,10.0.0.0/8, got {text!r}") from error


def _add_hosting_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("hosting", "Each option can also be set as FLYGO_NAME, such as FLYGO_PUBLIC_URL.")

    def add_option(flag: str, parse_value: Callable[[str], Any], metavar: str, help_text: str) -> None:
        variable = "FLYGO_" + flag.removeprefix("--").replace("-", "_").upper()
        default = os.environ.get(variable) or None  # argparse applies `parse_value` to a default that is a string.
        group.add_argument(flag, type=parse_value, default=default, metavar=metavar, help=help_text)

    is_enabled = os.environ.get("FLYGO_VISITORS", "").lower() in ("1", "true", "yes", "on")
    parse_count = options.create_integer_parser(1)
    group.add_argument(
        "--visitors", action="store_true", default=is_enabled, help="a session and flies for each browser"
    )
    add_option("--data-directory", Path, "DIR", "where visitors' sessions are stored (default: that of --saves)")
    add_option("--max-stored-sessions", parse_count, "N", "default: 10000")
    add_option("--session-ttl", _parse_duration, "TIME", "how long an unused session is stored (default: 30d)")
    add_option("--max-active-sessions", parse_count, "N", "in this process's memory (default: 100)")
    add_option("--training-quota", options.create_integer_parser(0), "N", "games an hour a visitor (default: 3000)")
    add_option("--public-url", _parse_url, "URL", "the address that browsers use, with its sub-path")
    add_option("--trusted-proxy", _parse_networks, "ADDRESSES", "proxies whose X-Forwarded headers are believed")
    add_option("--embedding-origins", _parse_origins, "ORIGINS", "sites that may show the page in a frame")


def configure_parser(parser: argparse.ArgumentParser) -> None:
    parse_port = options.create_integer_parser(0, 65535)
    parser.add_argument("--port", type=parse_port, default=8765, metavar="N", help="default: 8765; 0 for any")
    parser.add_argument("--host", default="127.0.0.1", help="off loopback, control needs the token that is printed")
    parser.add_argument("--no-open", action="store_true", help="do not open the browser")
    parser.add_argument(
        "--players",
        nargs=2,
        default=(),
        metavar="PLAYER",
        help="who sits on each side, including human, engine:COMMAND or uci:COMMAND (default: as last time)",
    )
    parser.add_argument("--autonomy", type=int, choices=(1, 2, 3), help="default: as last time, at first 3")
    parser.add_argument("--senses", choices=("eyes", "direct"), help="default: as last time, at first eyes")
    options.add_connectome_option(parser)
    options.add_body_option(parser)
    options.add_game_options(parser)
    options.add_saves_option(parser)
    options.add_seed_option(parser)
    _add_hosting_options(parser)


def _create_access_policy(arguments: argparse.Namespace) -> "AccessPolicy":
    from dataclasses import replace

    from yarl import URL

    from flygo.server.access import AccessPolicy, generate_token

    public_url = URL(arguments.public_url.rstrip("/") + "/") if arguments.public_url else None
    access = AccessPolicy(
        arguments.host, None, public_url, arguments.trusted_proxy or (), arguments.embedding_origins or ()
    )
    if access.is_exposed and not arguments.visitors:
        return replace(access, token=os.environ.get("FLYGO_TOKEN") or generate_token())
    return access


def _create_shared_table(arguments: argparse.Namespace, config: "SessionConfig") -> "SharedTable":
    from msgspec.structs import replace

    from flygo.protocol.limits import Limits
    from flygo.server.session_recorder import load_snapshot
    from flygo.server.shared_table import SharedTable, resume_config
    from flygo.session.game_views import get_game_view
    from flygo.session.seat_specs import describe_seat
    from flygo.storage.game_archive import GameArchive

    game, players = options.parse_game(arguments), tuple(arguments.players)
    view = get_game_view(game) if game else None
    config = replace(config, engines=tuple(player for player in players if describe_seat(player).kind == "engine"))
    archive = GameArchive(config.saves_directory)
    config = resume_config(
        config,
        load_snapshot(archive),
        (view.name, view.rules) if view else None,
        players,
        arguments.senses,
        arguments.autonomy,
    )
    return SharedTable(config, archive, Limits())


def _create_visitor_sessions(arguments: argparse.Namespace, config: "SessionConfig") -> "VisitorSessions":
    from msgspec.structs import replace

    from flygo.protocol.ipc import SessionSnapshot
    from flygo.server.visitors.options import VisitorOptions
    from flygo.server.visitors.provider import VisitorSessions
    from flygo.session.game_views import get_game_view
    from flygo.session.visitor_games import find_visitor_game

    for name in _TABLE_ONLY_OPTIONS:
        if getattr(arguments, name) not in (None, (), "direct"):
            raise FlygoError(f"--{name} applies to the shared table, not to --visitors. Leave it out.")
    if game := options.parse_game(arguments):
        view = get_game_view(game)
        if not find_visitor_game(view.name, view.rules):
            raise FlygoError(f"Visitors can start with Gomoku on 15x15, tic-tac-toe (--size 3) or chess, not {game}.")
        config = replace(config, snapshot=SessionSnapshot(view.name, view.rules))
    values = {
        "max_stored_sessions": arguments.max_stored_sessions,
        "time_to_live_s": arguments.session_ttl,
        "max_active_sessions": arguments.max_active_sessions,
        "training_quota": arguments.training_quota,
    }
    return VisitorSessions(config, VisitorOptions(**{key: value for key, value in values.items() if value is not None}))


def run(arguments: argparse.Namespace) -> CommandResult:
    import asyncio
    import webbrowser

    import msgspec
    from yarl import URL

    from flygo.protocol.ipc import SessionConfig
    from flygo.protocol.limits import Limits
    from flygo.server.application import serve_until_signal
    from flygo.server.visitors.options import VISITOR_LIMITS

    directory = (arguments.data_directory or arguments.saves).expanduser().resolve()
    config = SessionConfig(directory, arguments.connectome, arguments.body, arguments.seed)
    access = _create_access_policy(arguments)

    def announce_url(url: URL) -> None:
        print(f"The table is at {url} (Ctrl-C ends it). Flies are saved in {directory}.", file=sys.stderr)
        if access.public_url:
            print(f"Its public address is {access.public_url.with_query(url.query)}", file=sys.stderr)
        elif not arguments.no_open:
            webbrowser.open(str(url))

    if arguments.visitors:
        sessions = _create_visitor_sessions(arguments, config)
        asyncio.run(serve_until_signal(sessions, access, arguments.port, VISITOR_LIMITS, announce_url))
        return CommandResult({"data_directory": str(directory)}, "The server is closed.")
    table = _create_shared_table(arguments, config)
    asyncio.run(serve_until_signal(table, access, arguments.port, Limits(), announce_url))
    state = table.dispatcher.broadcaster.state
    data = {key: getattr(state, key) for key in ("connectome", "moves", "games", "autonomy", "correlation")}
    return CommandResult(msgspec.to_builtins(data), f"The table is closed; {state.games} games have been played at it.")
