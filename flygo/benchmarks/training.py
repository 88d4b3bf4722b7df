"""Creating, saving, training and evaluating flies, imitation, search and studies."""

import time
from collections.abc import Iterator
from functools import partial

from flygo.agent.config import CurvePoint
from flygo.agent.fly import Fly
from flygo.benchmarks.timing import BenchmarkContext, Measurement, generate_positions, measure_seconds
from flygo.games.gomoku.board import Board
from flygo.games.record_directory import RecordDirectory
from flygo.games.registry import create_game
from flygo.players.builtin import create_builtin_player
from flygo.players.flies import create_fly
from flygo.players.fly_player import FlyPlayer
from flygo.players.pretrained import load_pretrained_fly
from flygo.training.conditions import CONDITIONS
from flygo.training.evaluation import evaluate_player
from flygo.training.imitation import ImitationOptions, imitate_records
from flygo.training.match import play_match
from flygo.training.recorded_positions import RecordSource
from flygo.training.study import StudyPlan, SubjectResult
from flygo.training.study_report import write_report
from flygo.training.trainer import play_training_game


def run_benchmarks(context: BenchmarkContext) -> Iterator[Measurement]:
    fly, store = context.default_fly, context.store
    yield Measurement("new_fly_s", measure_seconds(partial(create_fly, context.connectome, "new", 1)), "a new fly")
    yield Measurement("load_fly_s", measure_seconds(partial(store.load_fly, fly.name), 3), "loading a fly")
    yield Measurement("save_fly_ms", 1000 * measure_seconds(partial(store.save_fly, fly), 5), "saving a fly")
    yield from _measure_training(context, context.fly.name, "", "the lines encoder")
    yield from _measure_training(context, fly.name, "default_", "the default encoder")
    yield from _measure_imitation(context)
    yield from _measure_search(context)
    yield from _measure_evaluation(context)
    yield from _measure_studies(context)


def _measure_training_move(fly: Fly, boards: list[Board]) -> tuple[float, float]:
    """Return the seconds of a move with its learning, and their ratio to those of the move alone."""
    player, playing_s, total_s = FlyPlayer(fly, learning=True), 0.0, 0.0
    for board in boards:
        previous = board.copy()
        previous.undo_action()
        start_time = time.perf_counter()
        player.observe_action(previous, board.moves[-1])
        decision_start_time = time.perf_counter()
        action = player.select_action(board)
        playing_s += time.perf_counter() - decision_start_time
        player.observe_action(board, action)
        total_s += time.perf_counter() - start_time
    return total_s / len(boards), total_s / playing_s


def _measure_training(context: BenchmarkContext, name: str, prefix: str, description: str) -> Iterator[Measurement]:
    fly = context.store.load_fly(name)
    fly.agent.set_backend(context.backend)
    move_s, ratio = _measure_training_move(fly, generate_positions(2 if context.quick else 10))
    yield Measurement(f"{prefix}training_move_ms", 1000 * move_s, f"a move with its learning, with {description}")
    yield Measurement(f"{prefix}training_move_ratio", ratio, "that over the same move without learning")
    # The schedule of opponents repeats every 20 games.
    for count in (2,) if context.quick else (20, 200):
        seconds = sum(measure_seconds(partial(play_training_game, fly)) for _ in range(count))
        yield Measurement(f"{prefix}train_{count}_games_s", seconds, f"{count} training games, with {description}")


def _measure_imitation(context: BenchmarkContext) -> Iterator[Measurement]:
    game, path = create_game(), context.scratch_directory / "records"
    directory, teacher = RecordDirectory(path, "psq"), create_builtin_player("teacher", game)
    play_match(teacher, teacher, game, 100, on_game=lambda loop: directory.add_record(loop.create_record()))
    fly = context.store.load_fly(context.default_fly.name)
    fly.agent.set_backend(context.backend)
    for count in (100,) if context.quick else (100, 2000):
        options = ImitationOptions(epoch_count=10, max_positions=count)
        seconds = measure_seconds(partial(imitate_records, fly, RecordSource(game, [path]), options))
        yield Measurement(f"imitate_{count}_positions_s", seconds, f"imitating {count} recorded Gomoku positions")


def _measure_search(context: BenchmarkContext) -> Iterator[Measurement]:
    fly = context.default_fly if context.quick else load_pretrained_fly("ada", context.connectome)
    boards = generate_positions(1)[: 3 if context.quick else None]
    for size in (1, 64):
        player = FlyPlayer(fly, max_positions=size)
        seconds = sum(measure_seconds(partial(player.select_action, board)) for board in boards) / len(boards)
        yield Measurement(f"search_{size}_move_ms", 1000 * seconds, f"a move of {fly.name}+{size}")


def _measure_evaluation(context: BenchmarkContext) -> Iterator[Measurement]:
    game, player, count = create_game(), FlyPlayer(context.default_fly), 6 if context.quick else 60
    run_match = partial(play_match, player, create_builtin_player("classic", game), game, count)
    one_core_s, two_cores_s = (measure_seconds(partial(run_match, jobs=jobs)) for jobs in (1, 2))
    yield Measurement("match_s", two_cores_s, f"a match of {count} games on two cores")
    yield Measurement("match_two_cores_ratio", one_core_s / two_cores_s, "the same on one core, over that")
    count = 2 if context.quick else 100
    seconds = measure_seconds(partial(evaluate_player, player, game, count))
    yield Measurement("exam_s", seconds, f"an exam of {count} games against each opponent")


def _measure_studies(context: BenchmarkContext) -> Iterator[Measurement]:
    game, connectome = create_game(), context.connectome
    plan = StudyPlan(connectome.name, connectome.fingerprint, game, game.get_encoder().name, 100, 100, 0)
    curve = [CurvePoint(games, "classic", games / 100, (0, 1)) for games in range(0, 101, 25)]
    for count in (5, 500):
        results = [SubjectResult(name, number, number / count, curve) for name in CONDITIONS for number in range(count)]
        seconds = measure_seconds(partial(write_report, plan, results, context.scratch_directory / "report"))
        yield Measurement(
            f"report_{count}_flies_s", seconds, f"a study's report of {count} synthetic flies a condition"
        )
    if context.quick:
        return
    arguments = ("study", "--connectome", plan.connectome, "--flies", 6, "--exam-games", 20, "--conditions", "normal")
    one_core_s, two_cores_s = (
        measure_seconds(
            partial(context.run_command, *arguments, "--jobs", jobs, "--out", context.scratch_directory / jobs)
        )
        for jobs in ("1", "2")
    )
    yield Measurement("study_s", two_cores_s, "flygo study of 6 flies, 40 games each, on two cores")
    yield Measurement("study_two_cores_ratio", one_core_s / two_cores_s, "the same on one core, over that")
