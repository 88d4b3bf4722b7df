"""Runs the training of one or more flies, one on each core, with each other among their opponents.

A fly plays a snapshot of its partner, which is renewed every `ROUND_GAMES` games and saved with it. The flies
synchronize at those points, so neither thread timing nor an interruption changes any game.
"""

import dataclasses
import math
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import numpy as np

from flygo.agent.config import RunOptions
from flygo.agent.fly import Fly
from flygo.players.flies import get_fly_game
from flygo.players.specs import create_player
from flygo.progress import ProgressCallback, ignore_progress
from flygo.storage.checkpoint_store import CheckpointStore
from flygo.training.imitation import ImitationOptions, imitate_records
from flygo.training.recorded_positions import RecordSource
from flygo.training.trainer import TrainingOptions, is_evaluation_due, train_fly
from flygo.training.worker_pool import resolve_job_count

ROUND_GAMES = 50


class _StoppedError(Exception):
    pass


def _get_partner_snapshot(fly: Fly, partner: Fly) -> Fly:
    """Return `partner` as it was when `fly` began its current round."""
    stamp = np.array([fly.stats.games // ROUND_GAMES, partner.seed])
    if not np.array_equal(fly.extras.get("partner", {}).get("stamp", ()), stamp):
        fly.extras["partner"] = {"stamp": stamp, "gains": partner.agent.learned_gains}
    snapshot = partner.copy_untrained()
    snapshot.agent.learned_gains = fly.extras["partner"]["gains"]
    return snapshot


def load_training_options(store: CheckpointStore, fly: Fly, resources: ExitStack) -> TrainingOptions:
    """Load the players of `fly.stats.run`. Closing `resources` closes them."""
    run, game = fly.stats.run or RunOptions(), get_fly_game(fly.name, fly.config)
    specs = (*run.opponents, *filter(None, [run.teacher]))
    players = [resources.enter_context(closing(create_player(spec, store, game))) for spec in specs]
    opponents, teacher = players[: len(run.opponents)], players[-1] if run.teacher else None
    return TrainingOptions(run.exam_every, run.exam_games, opponents=opponents, teacher=teacher, senses=run.senses)


def train_in_parallel(
    store: CheckpointStore,
    flies: Sequence[Fly],
    jobs: int | None = None,
    progress: ProgressCallback = ignore_progress,
    deadline: float = math.inf,
    is_open_ended: bool = False,
) -> None:
    """Train each fly to its `stats.goal` with its `stats.run`. The caller holds their locks.

    `deadline` is a `time.monotonic`; with `is_open_ended`, it alone ends the run. `progress` may raise to stop the
    run, which can then be resumed.
    """
    is_stopped, progress_lock, worker_count = threading.Event(), threading.Lock(), resolve_job_count(jobs)
    step = f"Training {', '.join(fly.name for fly in flies)}"
    goals = {fly: math.inf if is_open_ended else fly.stats.goal for fly in flies}
    total = 0 if is_open_ended else sum(fly.stats.goal for fly in flies)

    def report_progress(*_: object) -> None:
        if is_stopped.is_set():
            raise _StoppedError
        with progress_lock:
            progress(step, sum(fly.stats.games for fly in flies), total)

    def select_partner(fly: Fly) -> Fly | None:
        others = [other for other in flies if other is not fly and other.config.task == fly.config.task]
        return _get_partner_snapshot(fly, others[fly.stats.games // ROUND_GAMES % len(others)]) if others else None

    def play_round(fly: Fly, partner: Fly | None, until: int) -> None:
        exam_jobs = max(1, worker_count // len(flies))
        round_options = dataclasses.replace(options[fly], partner=partner, exam_jobs=exam_jobs, deadline=deadline)
        try:
            train_fly(store, fly, int(min(until, goals[fly])), round_options, report_progress)
        except _StoppedError:
            return
        except BaseException:
            is_stopped.set()
            raise

    def is_unfinished(fly: Fly) -> bool:
        has_pending_evaluation = fly.stats.run is not None and is_evaluation_due(fly, fly.stats.run.exam_every)
        return has_pending_evaluation or (fly.stats.games < goals[fly] and time.monotonic() < deadline)

    with ExitStack() as resources:
        options = {fly: load_training_options(store, fly, resources) for fly in flies}
        executor = resources.enter_context(ThreadPoolExecutor(worker_count))
        resources.callback(is_stopped.set)
        while unfinished := list(filter(is_unfinished, flies)):
            until = (min(fly.stats.games for fly in unfinished) // ROUND_GAMES + 1) * ROUND_GAMES
            pairs = [(fly, select_partner(fly)) for fly in unfinished if fly.stats.games < until]
            for fly, _ in pairs:
                store.save_fly(fly)
            for future in [executor.submit(play_round, fly, partner, until) for fly, partner in pairs]:
                future.result()
    for fly in flies:
        fly.stats.goal, fly.stats.run = fly.stats.games, None
        store.save_checkpoint(fly)


def imitate_in_parallel(
    store: CheckpointStore,
    flies: Sequence[Fly],
    sources: Sequence[RecordSource],
    options: ImitationOptions,
    jobs: int | None = None,
    progress: ProgressCallback = ignore_progress,
) -> list[int]:
    """Let each fly imitate its source, with the teacher of its `stats.run` if any. Return their position counts."""
    is_stopped, progress_lock = threading.Event(), threading.Lock()

    def report_progress(step: str, done: int, total: int) -> None:
        if is_stopped.is_set():
            raise _StoppedError
        with progress_lock:
            progress(step, done, total)

    def imitate_source(fly: Fly, source: RecordSource) -> int:
        with ExitStack() as players:
            own_options = dataclasses.replace(options, teacher=load_training_options(store, fly, players).teacher)
            return imitate_records(fly, source, own_options, store.save_fly, report_progress)

    with ThreadPoolExecutor(resolve_job_count(jobs)) as executor:
        try:
            return list(executor.map(imitate_source, flies, sources))
        finally:
            is_stopped.set()
