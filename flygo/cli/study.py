"""`flygo study`."""

import argparse
import sys
from contextlib import nullcontext
from dataclasses import asdict, replace
from pathlib import Path

from flygo.cli import options
from flygo.cli.output import CommandResult, open_progress_bar
from flygo.training.conditions import CONDITIONS


def configure_parser(parser: argparse.ArgumentParser) -> None:
    count, fly_count = options.create_integer_parser(1), options.create_integer_parser(1, 10_000)
    parser.add_argument("--flies", type=fly_count, default=3, metavar="N", help="for each condition (default: 3)")
    parser.add_argument(
        "--games",
        type=options.create_integer_parser(0),
        metavar="N",
        help="of training (default: 40; 0 with --imitate)",
    )
    parser.add_argument(
        "--exam-games", type=count, default=40, metavar="N", help="against classic or greedy (default: 40)"
    )
    parser.add_argument("--conditions", nargs="+", choices=CONDITIONS, default=CONDITIONS, help="default: all")
    parser.add_argument("--encoder", metavar="NAME", help="default: the game's newest")
    parser.add_argument(
        "--imitate", type=Path, nargs="+", default=[], metavar="PATH", help="records to learn from first"
    )
    parser.add_argument("--positions", type=count, default=10_000, metavar="N", help="of --imitate (default: 10000)")
    parser.add_argument("--records", type=Path, nargs="+", default=[], metavar="PATH", help="records for move match")
    parser.add_argument(
        "--sample", type=count, default=2000, metavar="N", help="positions of --records (default: 2000)"
    )
    parser.add_argument("--scheduler", metavar="ADDRESS", help="a Dask scheduler, such as tcp://127.0.0.1:8786")
    parser.add_argument("--out", type=Path, metavar="DIR", help="where studies are kept (default: among the saves)")
    for add_option in (options.add_connectome_option, options.add_saves_option, options.add_game_options):
        add_option(parser)
    options.add_seed_option(parser)
    options.add_jobs_option(parser)
    options.add_backend_option(parser)


def run(arguments: argparse.Namespace) -> CommandResult:
    from flygo.cli.player_loading import open_store
    from flygo.games.registry import create_game
    from flygo.storage.migrations import FORMAT_1_ENCODER
    from flygo.training.study import Study, StudyPlan, connect_to_cluster
    from flygo.training.worker_pool import resolve_job_count

    store, game = open_store(arguments), options.parse_game(arguments) or create_game()
    name, default_games = store.connectome.name, 0 if arguments.imitate else 40
    plan = StudyPlan(
        name,
        store.connectome.fingerprint,
        game,
        game.get_encoder(arguments.encoder).name,
        default_games if arguments.games is None else arguments.games,
        arguments.exam_games,
        arguments.seed,
        tuple(path.resolve() for path in arguments.imitate),
        arguments.positions * bool(arguments.imitate),
        tuple(path.resolve() for path in arguments.records),
        arguments.sample * bool(arguments.records),
        arguments.backend,
    )
    root = (arguments.out or store.root / ".studies").resolve() / name
    # A study that was begun with the encoder of format 1 continues with it.
    format_1_plan = replace(plan, encoder=FORMAT_1_ENCODER)
    if not arguments.encoder and not (root / plan.label).exists() and (root / format_1_plan.label).exists():
        plan = format_1_plan
    study = Study(plan, root / plan.label, arguments.flies, arguments.conditions)
    local_workers = nullcontext(resolve_job_count(arguments.jobs))
    with connect_to_cluster(arguments.scheduler) if arguments.scheduler else local_workers as worker_count:
        minutes, count = study.estimate_seconds(worker_count) / 60, len(study.list_unfinished())
        print(f"{count} flies to train on {worker_count} workers: about {minutes:.0f} min.", file=sys.stderr)
        with open_progress_bar() as progress:
            results = study.run(worker_count, progress)

    from flygo.training.study_report import summarize_agreement, summarize_scores, write_report

    report = write_report(plan, study.read_all_results(), study.directory)
    scores, agreement = summarize_scores(plan, results), summarize_agreement(results)
    lines = [
        f"  {condition:16} {each.score:.3f} (95%: {each.interval[0]:.2f} to {each.interval[1]:.2f})"
        + (f", move match {agreement[condition]:.3f}" if agreement else "")
        for condition, each in scores.items()
    ]
    conditions = {key: {**asdict(each), "agreement": agreement.get(key)} for key, each in scores.items()}
    return CommandResult(
        {"connectome": name, "encoder": plan.encoder, "conditions": conditions, "report": str(report)},
        "\n".join([f"Scores against {plan.opponent} on {name}:", *lines, f"Report: {report}"]),
    )
