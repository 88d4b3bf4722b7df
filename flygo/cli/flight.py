"""`flygo flight`: two flies carry stones across a crowded board, or the pieces of a chess game."""

import argparse
import math
from typing import TYPE_CHECKING, Any

from flygo.cli import options
from flygo.cli.output import CommandResult, open_progress_bar

if TYPE_CHECKING:
    from flygo.connectome.findings import CheckResult
    from flygo.experiments.flight import FlightLog


def configure_parser(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--autonomy", type=int, choices=(1, 2, 3), default=3, help="default: 3, fully physical")
    parser.add_argument(
        "--moves", type=options.create_integer_parser(1, 10**6), default=10, metavar="N", help="default: 10"
    )
    parser.add_argument("--game", choices=("gomoku", "chess"), default="gomoku", help="what to carry (default: gomoku)")
    parser.add_argument("--size", type=int, metavar="N", help="points along a Gomoku board's side (default: 15)")
    parser.add_argument("--fly", metavar="NAME", help="use this saved fly on both sides (default: two new flies)")
    parser.add_argument("--silence", metavar="TYPES", help="cell types, populations or ids, separated by commas")
    for add_option in (
        options.add_body_option,
        options.add_connectome_option,
        options.add_saves_option,
        options.add_seed_option,
    ):
        add_option(parser)


def run(arguments: argparse.Namespace) -> CommandResult:
    from flygo.connectome.findings import serialize_check_results
    from flygo.connectome.registry import load_connectome
    from flygo.embodiment.motor.calibration import check_motor_calibration, create_motor_controller
    from flygo.errors import FlygoError
    from flygo.experiments.flight import carry_stones, create_motor_controllers
    from flygo.games.gomoku.board import FREESTYLE, Rules
    from flygo.physics.registry import load_body
    from flygo.storage.checkpoint_store import CheckpointStore

    if arguments.game == "chess" and arguments.size is not None:
        raise FlygoError(f"--size {arguments.size} applies to Gomoku only. Leave it out with --game chess.")
    size = FREESTYLE.size if arguments.size is None else Rules(arguments.size, connect=3).size
    level, move_count, seed = arguments.autonomy, arguments.moves, arguments.seed
    with open_progress_bar() as progress:
        body = load_body(arguments.body, progress)
        connectome = load_connectome(arguments.connectome, progress)
        connectome.require_populations("descending", "wings", "front_legs", "middle_legs", "hind_legs")
        silenced = connectome.select(
            [name.strip() for name in arguments.silence.split(",")] if arguments.silence else []
        )
        if arguments.fly:
            fly = CheckpointStore(arguments.saves, connectome).load_fly(arguments.fly)
            motors = [create_motor_controller(fly), create_motor_controller(fly)]
        else:
            motors = create_motor_controllers(connectome, seed)
        for motor in motors:
            motor.network.silence_cells(silenced)
        if arguments.game == "chess":
            from flygo.experiments.chess_flight import carry_pieces

            log = carry_pieces(body, motors, level, move_count, seed, progress)
        else:
            log = carry_stones(body, motors, level, move_count, size, seed, progress)

    checks = [
        check_motor_calibration(connectome, motor.calibration)._replace(check=f"motor calibration, side {side}")
        for side, motor in enumerate(motors)
    ]
    data = {
        "connectome": connectome.name,
        "body": body.kind,
        "game": arguments.game,
        "autonomy": level,
        "moves": move_count,
        **_summarize_log(log, move_count),
        "checks": serialize_check_results(checks),
    }
    return CommandResult(data, _format_report(data, checks))


def _summarize_log(log: "FlightLog", move_count: int) -> dict[str, Any]:
    placed_count, counts = len(log.errors_mm), log.counts
    return {
        "transports": counts["placed"],
        "placed": placed_count,
        "placed_without_fallback": log.placed_at_level_count,
        "fallbacks": counts["fallback"],
        "missed": counts["missed"],
        "drops": counts["dropped"],
        "blow_ups": counts["blow_up"],
        "crashes": counts["crash"],
        "watchdogs": counts["watchdog"],
        "max_error_mm": max(log.errors_mm, default=None),
        "mean_error_mm": sum(log.errors_mm) / placed_count if placed_count else None,
        "min_separation_mm": 10 * log.min_separation_cm if math.isfinite(log.min_separation_cm) else None,
        "seconds_a_move": log.flying_s / move_count,
        "realtime_factor": log.simulated_s / log.wall_s,
        "realtime_factor_one_core": log.simulated_s / log.processor_s if log.processor_s else None,
    }


def _format_report(data: dict[str, Any], checks: "list[CheckResult]") -> str:
    payloads = "pieces" if data["game"] == "chess" else "stones"
    result = f"placed {data['placed_without_fallback']} of {data['transports']} {payloads}"
    accuracy = f", at most {data['max_error_mm']:.2f} mm off" if data["placed"] else ""
    heading = f"{data['body']} on {data['connectome']}, level {data['autonomy']}"
    if data["fallbacks"]:
        lines = [
            f"{data['fallbacks']} of {data['moves']} moves fell back to level 1.",
            f"{heading}: {result} at that level, and {data['placed']} in all{accuracy}.",
        ]
    else:
        lines = [f"{heading}: {result}{accuracy}."]
    failure_keys = ("fallbacks", "missed", "drops", "blow_ups", "crashes", "watchdogs")
    lines.append(", ".join(f"{key.replace('_', '-')} {data[key]}" for key in failure_keys).capitalize() + ".")
    lines.append(f"A move takes {data['seconds_a_move']:.1f} s, at {data['realtime_factor']:.1f} times real time.")
    lines += [f"Failed {check.check}: {check.detail}" for check in checks if check.verdict == "fail"]
    return "\n".join(lines)
