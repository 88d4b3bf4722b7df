"""`flygo match`."""

import argparse
from pathlib import Path

from flygo.cli import options
from flygo.cli.output import CommandResult, open_progress_bar
from flygo.errors import FlygoError
from flygo.games.protocols import Game, GameState


def configure_parser(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("players", nargs=2, metavar="PLAYER", help=options.PLAYER_HELP)
    parser.add_argument("--games", type=options.create_integer_parser(1), default=100, metavar="N", help="default: 100")
    parser.add_argument("--records", type=Path, metavar="DIR", help="write each game there, as psq or PGN")
    parser.add_argument("--openings", type=Path, metavar="FILE", help="an opening list, in place of random openings")
    options.add_player_options(parser)
    options.add_jobs_option(parser)


def _read_openings(path: Path, game: Game) -> list[GameState]:
    openings = []
    for number, record in enumerate(game.read_records(path), 1):
        if (size := record.game.options.get("size")) != game.options.get("size"):
            raise FlygoError(f"{path} is for a board of size {size}. Pass --size {size}.")
        if record.fault or (state := game.create_state(record.start, record.actions)).get_outcome():
            raise FlygoError(f"Opening {number} of {path} cannot be continued. {record.fault or 'Its game is over.'}")
        openings.append(state)
    if not openings:
        raise FlygoError(f"{path} holds no opening.")
    return openings


def run(arguments: argparse.Namespace) -> CommandResult:
    from flygo.cli.player_loading import load_players
    from flygo.games.loop import GameLoop
    from flygo.games.record_directory import RecordDirectory
    from flygo.training.match import play_match

    (first, second), game, connectome = load_players(arguments, arguments.players)
    openings = _read_openings(arguments.openings, game) if arguments.openings else []
    directory = RecordDirectory(arguments.records, game.record_formats[0]) if arguments.records else None

    def write_record(loop: GameLoop) -> None:
        if directory:
            directory.add_record(loop.create_record())

    with open_progress_bar() as progress:
        result = play_match(
            first, second, game, arguments.games, arguments.seed,
            jobs=arguments.jobs, openings=openings, on_game=write_record, progress=progress,
        )  # fmt: skip
    summary = f"{first.name} against {second.name} on {connectome}: {result}, {result.ms_per_move:.1f} ms a move"
    return CommandResult(
        {"connectome": connectome, "players": [first.name, second.name], **result.to_dict()},
        "\n".join([*result.forfeits, summary]),
    )
