"""Trains many individuals under each condition, to show what the parts of the circuit contribute."""

import math
import statistics
import time
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import joblib
import msgspec
from scipy.special import stdtrit

from flygo import randomness
from flygo.agent.config import CurvePoint
from flygo.agent.fly import Fly
from flygo.atomic_io import open_atomic
from flygo.connectome import registry
from flygo.errors import FlygoError
from flygo.games.protocols import Game
from flygo.players.builtin import create_builtin_player
from flygo.players.flies import create_fly, create_fly_config
from flygo.players.fly_player import FlyPlayer
from flygo.progress import ProgressCallback, ignore_progress
from flygo.storage.checkpoint_store import CheckpointStore, derive_fly_seed
from flygo.storage.migrations import FORMAT_1_ENCODER
from flygo.training.conditions import CONDITIONS, LINEAR, UNTRAINED
from flygo.training.evaluation import evaluate_move_match
from flygo.training.fly_setup import FlyOptions, load_or_create_fly
from flygo.training.imitation import ImitationOptions, imitate_records
from flygo.training.linear_control import LinearAgent
from flygo.training.match import compute_wilson_interval, play_match
from flygo.training.opponents import get_reference_opponent
from flygo.training.recorded_positions import RecordSource
from flygo.training.trainer import TrainingOptions, add_curve_point, is_evaluation_due, play_training_game, train_fly

_CURVE_POINT_COUNT = 4
_MAX_CURVE_GAMES = 10
_TYPICAL_PLIES = 44


@dataclass(frozen=True)
class StudyPlan:
    connectome: str
    fingerprint: str
    game: Game
    encoder: str
    games: int
    """Of training."""
    exam_games: int
    seed: int
    imitation_paths: tuple[Path, ...] = ()
    imitation_positions: int = 0
    """Taught before the training games."""
    test_paths: tuple[Path, ...] = ()
    test_positions: int = 0
    """The sample on which move match is measured."""
    backend: str = "cpu"

    @property
    def curve_games(self) -> int:
        return min(_MAX_CURVE_GAMES, self.exam_games)

    @property
    def opponent(self) -> str:
        return get_reference_opponent(self.game)

    @property
    def label(self) -> str:
        """Studies with the same label share their finished flies."""
        options = self.game.options
        rules = f"{options['size']}x{options['connect']}{'e' * options['exact']}" if options else self.game.name
        label = f"{self.games}-games-{self.exam_games}-exam-{rules}-seed-{self.seed}-{self.fingerprint[:8]}"
        if self.encoder != FORMAT_1_ENCODER:
            label += f"-{self.encoder}{self.game.get_encoder(self.encoder).version}"
        if paths := (*self.imitation_paths, *self.test_paths):
            files = (f"{path} {path.stat().st_size}" for path in paths)
            digest = randomness.derive_seed(self.imitation_positions, self.test_positions, *files)
            label += f"-records-{digest:016x}"[:17]
        return label


class SubjectResult(msgspec.Struct, frozen=True):
    """One finished fly. Field names are the keys of a study's result files."""

    condition: str
    individual: int
    score: float
    curve: list[CurvePoint]
    agreement: float | None = None


@dataclass(frozen=True)
class Estimate:
    score: float
    interval: tuple[float, float]


def estimate_mean_score(scores: Sequence[float], games_per_fly: int) -> Estimate:
    """The 95% interval covers the variation both between games and between flies."""
    mean = statistics.fmean(scores)
    low, high = compute_wilson_interval(mean, games_per_fly * len(scores))
    if len(scores) > 1:
        radius = float(stdtrit(len(scores) - 1, 0.975)) * statistics.stdev(scores) / math.sqrt(len(scores))
        low, high = max(0.0, min(low, mean - radius)), min(1.0, max(high, mean + radius))
    return Estimate(mean, (low, high))


def _prepare_subject(plan: StudyPlan, fly: Fly, options: TrainingOptions, is_trained: bool) -> None:
    """Run what precedes the training games. The first curve point marks it as done."""
    if not fly.stats.curve:
        if plan.imitation_paths and is_trained:
            source = RecordSource(plan.game, plan.imitation_paths)
            imitate_records(fly, source, ImitationOptions(1_000_000, plan.imitation_positions))
        add_curve_point(fly, options)


def _train_linear_control(plan: StudyPlan, store: CheckpointStore, name: str, options: TrainingOptions) -> Fly:
    config = create_fly_config(derive_fly_seed(name, plan.seed), plan.game, plan.encoder)
    fly = Fly(name, LinearAgent(store.connectome, config))
    _prepare_subject(plan, fly, options, is_trained=True)
    for _ in range(plan.games):
        play_training_game(fly, options)
        if is_evaluation_due(fly, options.exam_every):
            add_curve_point(fly, options)
    return fly


def run_subject(plan: StudyPlan, directory: Path, condition: str, individual: int) -> SubjectResult:
    """Train and evaluate one fly. Individual n has the same seed under every condition."""
    store = CheckpointStore(directory / "flies" / condition, registry.load_connectome(plan.connectome))
    if not store.connectome.matches_fingerprint(plan.fingerprint):
        raise FlygoError(f'A worker has another connectome named "{plan.connectome}". Prepare the same one everywhere.')
    name, is_trained = f"fly-{individual}", condition != UNTRAINED
    options = TrainingOptions(max(1, plan.games // _CURVE_POINT_COUNT), plan.curve_games, exam_opponent=plan.opponent)
    if condition == LINEAR:
        fly = _train_linear_control(plan, store, name, options)
    else:
        with store.lock_fly(name):
            fly_options = FlyOptions(plan.seed, plan.game, CONDITIONS[condition].control, encoder=plan.encoder)
            fly = load_or_create_fly(store, name, fly_options)
            fly.agent.set_backend(plan.backend)
            _prepare_subject(plan, fly, options, is_trained)
            if is_evaluation_due(fly, options.exam_every):
                add_curve_point(fly, options)
            train_fly(store, fly, plan.games * is_trained, options)
    player, opponent = FlyPlayer(fly), create_builtin_player(plan.opponent, plan.game)
    score, agreement = play_match(player, opponent, plan.game, plan.exam_games, plan.seed, jobs=1).score, None
    if plan.test_paths:
        source = RecordSource(plan.game, plan.test_paths)
        agreement = evaluate_move_match(player, source, plan.test_positions, plan.seed, jobs=1)["agreement"]
    return SubjectResult(condition, individual, score, fly.stats.curve, agreement)


class Study:
    """Each finished fly's result is a file in `directory`, so an interrupted study resumes where it stopped."""

    def __init__(
        self, plan: StudyPlan, directory: Path, fly_count: int, conditions: Iterable[str] = CONDITIONS
    ) -> None:
        self.plan, self.directory, self.conditions = plan, directory, list(dict.fromkeys(conditions))
        self._subjects = [(condition, number) for number in range(1, fly_count + 1) for condition in self.conditions]

    def _get_result_path(self, condition: str, individual: int) -> Path:
        return self.directory / "results" / f"{condition}-{individual}.json"

    def read_all_results(self) -> list[SubjectResult]:
        """Return every intact result in the directory, including those of runs with other conditions."""
        results = []
        for path in self.directory.glob("results/*.json"):
            with suppress(msgspec.DecodeError):
                result = msgspec.json.decode(path.read_bytes(), type=SubjectResult)
                if result.condition in CONDITIONS and path == self._get_result_path(
                    result.condition, result.individual
                ):
                    results.append(result)
        return sorted(results, key=lambda result: (result.individual, list(CONDITIONS).index(result.condition)))

    def list_unfinished(self) -> list[tuple[str, int]]:
        finished = {(result.condition, result.individual) for result in self.read_all_results()}
        return [subject for subject in self._subjects if subject not in finished]

    def estimate_seconds(self, worker_count: int) -> float:
        """Extrapolate from the calibration and the first games of a new fly."""
        if not (unfinished := self.list_unfinished()):
            return 0.0
        plan, start_time = self.plan, time.perf_counter()
        fly = create_fly(registry.load_connectome(plan.connectome), "sample", 0, plan.game, plan.encoder)
        fly.agent.set_backend(plan.backend)
        creation_time = time.perf_counter()
        loops = [play_training_game(fly) for _ in range(2 if plan.games else 1)]
        ply_s = (time.perf_counter() - creation_time) / sum(len(loop.state.actions) for loop in loops)
        games = plan.games + plan.exam_games + (_CURVE_POINT_COUNT + 1) * plan.curve_games
        plies = games * min(_TYPICAL_PLIES, plan.game.options.get("size", _TYPICAL_PLIES) ** 2)
        subject_s = creation_time - start_time + (plies + plan.imitation_positions + plan.test_positions) * ply_s
        return float(math.ceil(len(unfinished) / worker_count) * subject_s)

    def run(self, worker_count: int, progress: ProgressCallback = ignore_progress) -> list[SubjectResult]:
        """Return the results of the requested flies and conditions."""
        unfinished = self.list_unfinished()
        done = len(self._subjects) - len(unfinished)
        progress("Flies", done, len(self._subjects))
        tasks = (joblib.delayed(run_subject)(self.plan, self.directory, *subject) for subject in unfinished)
        try:
            for result in joblib.Parallel(worker_count, return_as="generator_unordered", batch_size=1)(tasks):
                with open_atomic(self._get_result_path(result.condition, result.individual)) as file:
                    file.write(msgspec.json.encode(result))
                done += 1
                progress("Flies", done, len(self._subjects))
        except BrokenExecutor as error:
            raise FlygoError(
                "A worker process died, perhaps for lack of memory. Finished flies are kept: run the same command "
                "again to continue, with fewer --jobs if necessary."
            ) from error
        subjects = set(self._subjects)
        return [result for result in self.read_all_results() if (result.condition, result.individual) in subjects]


@contextmanager
def connect_to_cluster(address: str) -> Iterator[int]:
    """Send joblib's tasks to a Dask scheduler. Yields the number of tasks that its workers run at once."""
    try:
        from distributed import Client
    except ImportError:
        raise FlygoError('--scheduler needs Dask. Install it with `pip install ".[cluster]"`.') from None
    try:
        client = Client(address, timeout=10)
    except (OSError, ValueError) as error:
        raise FlygoError(f"No Dask scheduler answers at {address}: {error}") from error
    with client, joblib.parallel_config(backend="dask"):
        yield max(2, sum(client.nthreads().values()))
