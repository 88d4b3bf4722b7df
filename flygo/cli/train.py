"""`flygo train`."""

import argparse
import math
import time
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from flygo.agent.config import CONTROLS, REWARDS, RunOptions
from flygo.cli import options
from flygo.cli.output import CommandResult, open_progress_bar
from flygo.errors import FlygoError
from flygo.progress import ProgressCallback

if TYPE_CHECKING:
    from flygo.agent.fly import Fly
    from flygo.storage.checkpoint_store import CheckpointStore

DEFAULT_GAMES = 100
MAX_MINUTES = 1_000_000


def _parse_minutes(text: str) -> float:
    if not 0 < float(text) <= MAX_MINUTES:
        raise argparse.ArgumentTypeError(f"must be above 0 and at most {MAX_MINUTES}, got {text}")
    return float(text)


def configure_parser(parser: argparse.ArgumentParser) -> None:
    count, positive_count = options.create_integer_parser(0), options.create_integer_parser(1)
    parser.add_argument("names", nargs="*", metavar="NAME", help="default: the live table's pair")
    length = parser.add_mutually_exclusive_group()
    length.add_argument("--games", type=count, metavar="N", help=f"play N more games (default: {DEFAULT_GAMES})")
    length.add_argument("--until", type=count, metavar="N", help="play until the total is N; resumes a stopped run")
    parser.add_argument("--minutes", type=_parse_minutes, metavar="M", help="stop after M minutes")
    parser.add_argument("--control", choices=CONTROLS, help="for a new fly")
    parser.add_argument("--reward", choices=REWARDS, help="for a new fly (default: error)")
    parser.add_argument("--encoder", metavar="NAME", help="for a new fly (default: the game's newest)")
    parser.add_argument("--from-fly", metavar="NAME", help="start as a copy of this fly, or of pretrained:NAME")
    parser.add_argument("--teacher", metavar="PLAYER", help="in place of the default teacher")
    parser.add_argument("--opponent", action="append", metavar="PLAYER", help="in place of the default opponents")
    parser.add_argument("--exam-every", type=count, metavar="N", help="default: 100; 0 for no exams")
    parser.add_argument("--senses", choices=("eyes", "direct"), help="default: direct")
    parser.add_argument(
        "--imitate", type=Path, nargs="+", action="extend", metavar="PATH",
        help="learn from the games in these files or directories, before any --games",
    )  # fmt: skip
    parser.add_argument(
        "--epochs", type=positive_count, default=1, metavar="N", help="passes of --imitate (default: 1)"
    )
    parser.add_argument("--positions", type=positive_count, metavar="N", help="stop --imitate after N positions")
    options.add_record_filter_options(parser)
    for add_option in (options.add_connectome_option, options.add_saves_option, options.add_game_options):
        add_option(parser)
    options.add_seed_option(parser)
    options.add_jobs_option(parser)
    options.add_backend_option(parser)


def _plan_run(fly: "Fly", arguments: argparse.Namespace) -> None:
    """Set the fly's goal and run options. With --until, an unfinished run keeps the options that are not given."""
    stats = fly.stats
    given = {
        "opponents": arguments.opponent and tuple(arguments.opponent),
        "teacher": arguments.teacher,
        "senses": arguments.senses,
        "exam_every": arguments.exam_every,
    }
    base = (stats.run if arguments.until is not None else None) or RunOptions()
    stats.run = msgspec.structs.replace(base, **{key: value for key, value in given.items() if value is not None})
    if stats.run.teacher and fly.config.reward == "outcome":
        raise FlygoError(f'Fly "{fly.name}" learns from results alone (--reward outcome), so it takes no --teacher.')
    if arguments.until is not None:
        stats.goal = max(arguments.until, stats.games)
    else:
        default_games = 0 if arguments.minutes or arguments.imitate else DEFAULT_GAMES
        stats.goal = stats.games + (default_games if arguments.games is None else arguments.games)


def _run_imitation(
    store: "CheckpointStore", flies: list["Fly"], arguments: argparse.Namespace, deadline: float,
    progress: ProgressCallback,
) -> tuple[dict[str, Any], list[str]]:  # fmt: skip
    """Return the JSON keys and the text lines of the first fly's imitation."""
    from flygo.players.flies import get_fly_game
    from flygo.training.imitation import ImitationOptions
    from flygo.training.parallel import imitate_in_parallel
    from flygo.training.recorded_positions import RecordSource

    filters = (arguments.min_rating, arguments.max_rating, arguments.skip_plies)
    sources = [RecordSource(get_fly_game(fly.name, fly.config), arguments.imitate, *filters) for fly in flies]
    settings = ImitationOptions(arguments.epochs, arguments.positions or math.inf, deadline)
    counts = imitate_in_parallel(store, flies, sources, settings, arguments.jobs, progress)
    lines = [f"{fly.name} imitated {count:,} positions." for fly, count in zip(flies, counts, strict=True)]
    return {"positions": counts[0], **sources[0].to_dict()}, [*lines, *sources[0].describe_skipped_games()]


def _describe_fly(row: dict[str, Any], connectome_name: str) -> str:
    score = "" if row["score"] is None else f" and last scored {row['score']:.2f} in a short exam"
    return f"{row['name']} has played {row['games']} games on {connectome_name}{score}. Saved in {row['path']}"


def run(arguments: argparse.Namespace) -> CommandResult:
    from flygo.agent.calibration import check_calibration
    from flygo.cli.player_loading import open_store
    from flygo.games.registry import create_game
    from flygo.players.flies import get_calibration_samples, get_default_fly_names
    from flygo.training.fly_setup import FlyOptions, load_or_create_fly
    from flygo.training.parallel import train_in_parallel
    from flygo.training.worker_pool import resolve_job_count

    start_time = time.monotonic()
    deadline = start_time + 60 * (arguments.minutes or math.inf)
    game, store = options.parse_game(arguments), open_store(arguments)
    fly_options = FlyOptions(
        arguments.seed, game, arguments.control, arguments.reward, arguments.from_fly, arguments.encoder
    )
    names = list(dict.fromkeys(arguments.names or get_default_fly_names(game or create_game())))
    data: dict[str, Any] = {"connectome": store.connectome.name, "positions": 0, "calibration": []}
    lines: list[str] = []
    with ExitStack() as locks, open_progress_bar() as progress:
        for name in names:
            locks.enter_context(store.lock_fly(name))
        flies = [load_or_create_fly(store, name, fly_options, progress) for name in names]
        for fly in flies:
            if not (store.has_fly(fly.name) or arguments.from_fly or fly.config.control != "none"):
                samples = get_calibration_samples(fly.name, fly.config)
                failed = (each for each in check_calibration(fly.agent.runner, samples) if each.verdict == "fail")
                data["calibration"] += [f"{fly.name}, {each.check}: {each.detail}" for each in failed]
            fly.agent.set_backend(arguments.backend, max(1, resolve_job_count(arguments.jobs) // len(flies)))
            _plan_run(fly, arguments)
        if arguments.imitate:
            imitation_data, lines = _run_imitation(store, flies, arguments, deadline, progress)
            data |= imitation_data
        is_open_ended = arguments.minutes and (arguments.games, arguments.until, arguments.imitate) == (None,) * 3
        train_in_parallel(store, flies, arguments.jobs, progress, deadline, bool(is_open_ended))

    rows = [store.summarize_fly(name) for name in names]
    data |= {"games": rows[0]["games"], "seconds": round(time.monotonic() - start_time, 2), "flies": rows}
    lines += [_describe_fly(row, store.connectome.name) for row in rows]
    return CommandResult(data, "\n".join([*data["calibration"], *lines]))
