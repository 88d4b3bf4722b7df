"""`flygo move`."""

import argparse
from contextlib import closing
from typing import Any

from flygo.cli import options
from flygo.cli.output import CommandResult


def configure_parser(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("player", help=options.PLAYER_HELP)
    parser.add_argument("position", nargs="*", help='the moves so far, such as "h8 i9 h9" or "e4 e5"')
    parser.add_argument("--fen", default="", help="the chess position before those moves")
    options.add_player_options(parser)


def run(arguments: argparse.Namespace) -> CommandResult:
    from flygo.cli.player_loading import load_players
    from flygo.games.loop import require_non_terminal
    from flygo.players.fly_player import FlyPlayer

    (player,), game, connectome = load_players(arguments, [arguments.player])
    state = game.parse_position(" ".join(arguments.position), arguments.fen)
    require_non_terminal(state)
    with closing(player):
        action = player.select_action(state, arguments.seed)
    move = game.format_action(action)
    values = {
        game.format_action(each): round(value, 4) for each, value in player.rank_action_values(state, action).items()
    }
    data: dict[str, Any] = {"connectome": connectome, "player": player.name, "move": move, "values": values}
    best = ", ".join(f"{name} {value:.2f}" for name, value in list(values.items())[:5])
    lines = [move, f"{player.name} on {connectome}" + (f" values {best}" if best else "")]
    if isinstance(player, FlyPlayer) and (search := player.search_result):
        data |= {"line": list(map(game.format_action, search.line)), "positions": search.position_count}
        lines.append(f"After {search.position_count} positions it expects {' '.join(data['line'])}")
    return CommandResult(data, "\n".join(lines))
