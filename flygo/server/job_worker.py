"""The entry point of a job in a worker process, which runs at low priority."""

import asyncio
import sys
import threading
import time
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, assert_never

import msgspec
import psutil
from threadpoolctl import threadpool_limits

from flygo.agent.config import RunOptions
from flygo.agent.fly import Fly
from flygo.errors import FlygoError
from flygo.experiments.image_choice import run_image_choice
from flygo.experiments.preparation import prepare_malecns
from flygo.physics import registry as bodies
from flygo.players.flies import get_fly_game
from flygo.players.fly_player import FlyPlayer
from flygo.players.specs import ENGINE_KINDS, find_player_game, parse_player_spec
from flygo.progress import ProgressCallback
from flygo.protocol import commands
from flygo.protocol.errors import ApiError, ErrorReason, describe_error
from flygo.protocol.ipc import Channel, JobSpec, JobUpdate, Response
from flygo.protocol.jobs import (
    ChoiceResult,
    DownloadResult,
    ExamResult,
    JobPhase,
    JobResult,
    TrainingPoint,
    TrainingResult,
)
from flygo.session.fly_errors import translate_fly_errors
from flygo.session.fly_profile import convert_exam
from flygo.session.game_views import create_game_view
from flygo.session.player_validation import parse_spec
from flygo.session.resources import get_resources_type
from flygo.training.evaluation import evaluate_player
from flygo.training.fly_setup import FlyOptions, load_or_create_fly
from flygo.training.parallel import train_in_parallel
from flygo.training.trainer import add_curve_point, is_evaluation_due

REPORT_INTERVAL_S = 0.2
CURVE_WINDOW_GAMES = 20
MAX_CURVE_LENGTH = 100
LOW_PRIORITY = psutil.BELOW_NORMAL_PRIORITY_CLASS if sys.platform == "win32" else 10
"""Not the lowest, at which a job almost stops while the table and a browser are busy."""
_DOWNLOAD_REASONS: dict[str, ErrorReason] = {
    "status": "download_status",
    "disconnected": "download_disconnected",
    "checksum": "download_checksum",
}


class JobCancelledError(Exception):
    pass


class LiveCurve:
    """The moving average of a fly's score in its training games, thinned to at most `MAX_CURVE_LENGTH` points."""

    def __init__(self, fly: Fly) -> None:
        self.points: list[TrainingPoint] = []
        self._fly, self._initial_games = fly, fly.stats.games
        self._interval = 1
        self._totals: deque[tuple[int, float]] = deque(maxlen=CURVE_WINDOW_GAMES + 1)
        self.update_points()

    def update_points(self) -> None:
        stats = self._fly.stats
        if self._totals and self._totals[-1][0] == stats.games:
            return
        self._totals.append((stats.games, stats.wins + stats.draws / 2))
        (first_games, first_total), (games, total) = self._totals[0], self._totals[-1]
        if games > first_games and (games - self._initial_games) % self._interval == 0:
            point = TrainingPoint(games - self._initial_games, round((total - first_total) / (games - first_games), 3))
            self.points = [*self.points, point]
        if len(self.points) > MAX_CURVE_LENGTH:
            self.points, self._interval = self.points[1::2], 2 * self._interval


class JobRunner:
    def __init__(self, channel: Channel, spec: JobSpec) -> None:
        self._channel, self._spec, self._config = channel, spec, spec.config
        self.cancelled = threading.Event()
        self._phase: JobPhase = "loading"
        self._report_time = 0.0

    def run_job(self) -> Response:
        try:
            with translate_fly_errors(self._spec.fly):
                return Response(0, self._run_command())
        except ApiError as error:
            return Response(0, error=error.info)
        except JobCancelledError:
            return Response(0)

    def _report_changes(self, phase: JobPhase, is_urgent: bool = False, **changes: Any) -> None:
        if is_urgent or phase != self._phase or time.monotonic() - self._report_time > REPORT_INTERVAL_S:
            self._phase, self._report_time = phase, time.monotonic()
            self._channel.send(JobUpdate({"phase": phase, "phase_fraction": None, **changes}))

    def _create_callback(self, phase: JobPhase, counts_games: bool = False) -> ProgressCallback:
        """With `counts_games`, the job's `done` and `total` stay those of its training games."""

        def report_progress(step: str, done: int, total: int) -> None:
            if self.cancelled.is_set():
                raise JobCancelledError
            counts = {} if counts_games else {"done": done, "total": total}
            self._report_changes(
                phase, done == total, step=step, phase_fraction=done / total if total else None, **counts
            )

        return report_progress

    def _run_command(self) -> JobResult:
        command, name = self._spec.command, self._spec.fly or ""
        if isinstance(command, commands.DownloadCommand):
            return self._run_download(command.what)
        self._resources = get_resources_type(self._config)(self._config, self._create_callback("loading"))
        self._store = self._resources.store
        self._game = create_game_view(self._config.snapshot.game, self._config.snapshot.rules).game
        match command:
            case commands.CreateCommand():
                with self._store.lock_fly(name):
                    self._store.require_unused_name(name)
                    self._store.save_checkpoint(
                        load_or_create_fly(self._store, name, FlyOptions(self._config.seed, self._game))
                    )
                return TrainingResult(0)
            case commands.TrainCommand() | commands.ContinueTrainingCommand():
                with self._store.lock_fly(name):
                    return self._train_fly(self._store.load_fly(name), command)
            case commands.ExamCommand():
                return self._examine_player(command)
            case commands.ChooseCommand():
                pictures, images = zip(*self._spec.pictures, strict=True)
                progress = self._create_callback("choosing")
                fly = self._store.load_fly(name)
                result = run_image_choice(fly, images, command.rewarded, command.trials, self._config.seed, progress)
                return msgspec.convert(result.to_dict() | {"fly": name, "pictures": pictures}, ChoiceResult)
            case _:
                assert_never(command)

    def _run_download(self, what: str) -> DownloadResult:
        def report_progress(step: str, done: int, total: int) -> None:
            self._create_callback("downloading" if step.startswith(("Downloading", "Waiting")) else "preparing")(
                step, done, total
            )

        try:
            if what == "connectome":
                return DownloadResult(connectome=prepare_malecns(report_progress).connectome.name)
            if not bodies.is_built():
                bodies.build_flybody(None, report_progress)
            return DownloadResult(body=bodies.FLYBODY)
        except (FlygoError, OSError) as error:
            reason = _DOWNLOAD_REASONS.get(getattr(error, "kind", ""), "download_failed")
            details = {"cause": cause} if (cause := getattr(error, "cause", None)) else {}
            raise ApiError.from_info(describe_error(error, reason, **details)) from error

    def _train_fly(self, fly: Fly, command: commands.TrainCommand | commands.ContinueTrainingCommand) -> TrainingResult:
        """A cancelled run has saved every game that it counted, and keeps its goal so that it can be continued."""
        stats, before, after = fly.stats, None, None
        has_exams = isinstance(command, commands.TrainCommand) and command.exams
        if isinstance(command, commands.TrainCommand):
            stats.goal = stats.games + command.games
            stats.run = RunOptions(exam_every=0) if self._config.is_visitor else RunOptions()
        run = stats.run or RunOptions()
        if any(parse_player_spec(spec).kind in ENGINE_KINDS for spec in (*run.opponents, run.teacher or "")):
            message = f"This run uses an engine. Continue it with `flygo train {fly.name} --until {stats.goal}`."
            raise ApiError("refused", message, "invalid_player", fly=fly.name)
        initial_games, game_count = stats.games, max(stats.goal - stats.games, 1)
        curve = LiveCurve(fly)

        def report_games(step: str, *_: int, is_urgent: bool = False) -> None:
            curve.update_points()
            done, is_cancelled = fly.stats.games - initial_games, self.cancelled.is_set()
            phase: JobPhase = "exam" if done and is_evaluation_due(fly, run.exam_every) else "training"
            is_urgent = is_urgent or is_cancelled or done == game_count
            self._report_changes(phase, is_urgent, step=step, done=done, total=game_count, curve=curve.points)
            if is_cancelled:
                raise JobCancelledError

        self._channel.send(JobUpdate({"done": 0, "total": game_count}))
        try:
            if has_exams:
                before = self._examine_fly(fly, "exam_before")
            train_in_parallel(self._store, [fly], 1, report_games)
            if has_exams:
                after = self._examine_fly(fly, "exam_after")
            if run.exam_every and not (fly.stats.curve and fly.stats.curve[-1].games == fly.stats.games):
                is_best = add_curve_point(fly, progress=self._create_callback("exam", counts_games=True))
                self._store.save_checkpoint(fly, best=is_best)
        except JobCancelledError:
            self._store.save_checkpoint(fly)
        return TrainingResult(fly.stats.games, before, after)

    def _examine_fly(
        self, fly: Fly, phase: JobPhase, game_count: int = commands.DEFAULT_EXAM_GAMES, counts_games: bool = True
    ) -> ExamResult:
        """The result is stored with this state of the fly, whatever happens to the fly meanwhile."""
        state_id, game = self._store.identify_state(fly), get_fly_game(fly.name, fly.config)
        progress = self._create_callback(phase, counts_games)
        result = evaluate_player(FlyPlayer(fly), game, game_count, self._config.seed, jobs=1, progress=progress)
        self._store.save_evaluation(state_id, result)
        return convert_exam({"games": fly.stats.games, **result})

    def _examine_player(self, command: commands.ExamCommand) -> ExamResult:
        spec, progress = parse_spec(command.player, self._resources), self._create_callback("exam")
        if spec.kind == "fly" and spec.max_positions == 1:
            return self._examine_fly(self._store.load_fly(spec.name), "exam", command.games, counts_games=False)
        game = find_player_game(spec, self._store) or self._game
        player = self._resources.load_player(spec, game, self._create_callback("loading"))
        result = evaluate_player(player, game, command.games, self._config.seed, jobs=1, progress=progress)
        return convert_exam({"games": player.fly.stats.games if isinstance(player, FlyPlayer) else 0, **result})


async def run_task(channel: Channel, spec: JobSpec) -> None:
    with suppress(psutil.AccessDenied):  # The server was started at a lower priority still.
        psutil.Process().nice(LOW_PRIORITY)
    threadpool_limits(1)
    runner = JobRunner(channel, spec)
    stop_request = asyncio.create_task(channel.receive())  # The only message that a job receives closes its channel.
    stop_request.add_done_callback(lambda _: runner.cancelled.set())
    with ThreadPoolExecutor(1, "job") as executor:
        try:
            channel.send(await asyncio.wrap_future(executor.submit(runner.run_job)))
        finally:
            stop_request.cancel()
