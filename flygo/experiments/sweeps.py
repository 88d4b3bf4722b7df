"""Trials and parameter sweeps. They run in threads, which share the weights, because the kernel releases the GIL."""

import functools
import inspect
import itertools
import math
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from numbers import Number
from typing import TYPE_CHECKING, Any, TypeVar

import joblib
import numpy as np

from flygo.arrays import IntArray
from flygo.connectome.selection import CellSelector
from flygo.errors import FlygoError
from flygo.experiments.arguments import describe_cells, select_cells
from flygo.progress import ProgressCallback
from flygo.simulation.parameters import PARAMETER_NAMES, NeuronParameters, resolve_parameters
from flygo.simulation.validation import require_integer

if TYPE_CHECKING:
    from flygo.experiments.simulation import Simulation

MAX_RUN_COUNT = 1_000_000
MAX_ROW_COUNT = 20_000_000
MODEL_KEYS = ("seed", "parameters", *PARAMETER_NAMES)
_RESULT_COLUMNS = ("trial", "id", "type", "superclass", "side", "spikes", "rate_hz")

Result = TypeVar("Result")


def run_in_threads(
    tasks: Iterable[Callable[[], Result]], task_count: int, jobs: int | None, progress: ProgressCallback
) -> Iterator[Result]:
    """Yield the results of `tasks` in order, computed on `jobs` cores; by default, on all."""
    jobs = joblib.cpu_count() if jobs is None else require_integer("jobs", jobs, 1, 1024)
    parallel = joblib.Parallel(min(jobs, task_count), backend="threading", return_as="generator", batch_size=1)
    progress("Running trials", 0, task_count)
    for index, result in enumerate(parallel(joblib.delayed(task)() for task in tasks)):
        progress("Running trials", index + 1, task_count)
        yield result


def _format_label(value: Any) -> Any:
    """Return a hashable table cell for a grid value. None becomes "none", because `groupby` drops missing keys."""
    if isinstance(value, str | Number | np.generic):
        return value
    if value is None or isinstance(value, list | tuple | np.ndarray):
        return ",".join(map(str, () if value is None else value)) or "none"
    return repr(value)


def _label_grid(grid: Any) -> dict[str, list[tuple[Any, Any]]]:
    """Return the (label, value) pairs of each key. A dict of values supplies its own labels."""
    if not isinstance(grid, Mapping):
        raise FlygoError(f'grid must be a dict such as {{"drive_hz": [50, 100]}}, got {grid!r:.80}.')
    labelled = {}
    for key, values in grid.items():
        if not isinstance(key, str) or key in _RESULT_COLUMNS:
            raise FlygoError(
                f"grid keys must be strings other than the result columns {_RESULT_COLUMNS}, got {key!r}. "
                'Name a drive rate "drive_hz".'
            )
        if isinstance(values, Mapping):
            labelled[key] = list(values.items())
        elif np.iterable(values) and not isinstance(values, str):
            labelled[key] = [(_format_label(value), value) for value in itertools.islice(values, MAX_RUN_COUNT + 1)]
        if not labelled.get(key):
            raise FlygoError(f"grid[{key!r}] must be a non-empty list of values, got {values!r:.80}.")
    return labelled


def _require_setup_signature(setup: Any, keys: list[str], model_keys: list[str]) -> None:
    if setup is None and not keys:
        return
    try:
        signature = inspect.signature(setup)
        if ambiguous := [key for key in model_keys if key in signature.parameters]:
            raise FlygoError(f"grid[{ambiguous[0]!r}] changes the model and is not passed to setup. Use another name.")
        signature.bind(None, **dict.fromkeys(keys))
    except (TypeError, ValueError) as error:
        raise FlygoError(f"setup must be a function of ({', '.join(['brain', *keys])}): {error}.") from None


def _resolve_model(brain: "Simulation", values: dict[str, Any]) -> tuple[int, NeuronParameters] | None:
    """Return the seed and parameters of one combination, or None if it leaves `brain` unchanged."""
    if not values:
        return None
    seed = require_integer("seed", values.pop("seed", brain.require_rebuildable().seed))
    return seed, resolve_parameters(values.pop("parameters", brain.parameters)).replace(**values)


class _LazyBrain:
    """A model that the first of its trials builds, so that several are built at once and few are in memory."""

    def __init__(self, source: "Simulation", model: tuple[int, NeuronParameters] | None) -> None:
        self._brain, self._model, self._lock = source, model, threading.Lock()

    def copy(self, noise_seed: int) -> "Simulation":
        with self._lock:
            if self._model:
                self._brain, self._model = self._brain.rebuild(*self._model), None
            return self._brain.copy(noise_seed)


def run_sweep(
    brain: "Simulation", grid: Mapping[str, Iterable[Any]], setup: Callable[..., object] | None, seconds: float,
    watch: CellSelector, trial_count: int, jobs: int | None, progress: ProgressCallback,
) -> Any:  # fmt: skip
    """Return a data frame with one row for each combination, trial and watched cell. Trial k has the noise seed k."""
    import pandas as pd

    labelled, watched = _label_grid(grid), select_cells(brain.connectome, "watch", watch)
    model_keys = [key for key in labelled if key in MODEL_KEYS]
    setup_keys = [key for key in labelled if key not in MODEL_KEYS]
    _require_setup_signature(setup, setup_keys, model_keys)
    run_count = math.prod(map(len, labelled.values())) * require_integer("trials", trial_count, 1, MAX_RUN_COUNT)
    if run_count > MAX_RUN_COUNT or run_count * len(watched) > MAX_ROW_COUNT:
        raise FlygoError(
            f"grid, trials and watch give {run_count:,} runs of {len(watched):,} rows. "
            f"The limits are {MAX_RUN_COUNT:,} runs and {MAX_ROW_COUNT:,} rows in total."
        )

    def list_combinations(keys: list[str]) -> list[dict[str, Any]]:
        rows = itertools.product(*([value for _, value in labelled[key]] for key in keys))
        return [dict(zip(keys, row, strict=True)) for row in rows]

    def run_trial(source: _LazyBrain, values: dict[str, Any], trial: int) -> tuple[IntArray, float]:
        clone = source.copy(trial)
        if setup:
            setup(clone, **values)
        recording = clone.run(seconds, keep=[])
        return recording.counts[watched], recording.seconds

    models = [_resolve_model(brain, values) for values in list_combinations(model_keys)]
    sources = (_LazyBrain(brain, model) for model in models)
    conditions = list(itertools.product(list_combinations(setup_keys), range(trial_count)))
    tasks = (functools.partial(run_trial, source, *condition) for source in sources for condition in conditions)
    counts, durations_s = zip(*run_in_threads(tasks, run_count, jobs, progress), strict=True)

    keys = model_keys + setup_keys
    labels = itertools.product(*([label for label, _ in labelled[key]] for key in keys), range(trial_count))
    runs = pd.DataFrame(labels, columns=[*keys, "trial"])[[*labelled, "trial"]]
    table = runs.merge(pd.DataFrame(describe_cells(brain.connectome, watched)), how="cross")
    spikes = np.concatenate(counts)
    return table.assign(spikes=spikes, rate_hz=spikes / np.repeat(durations_s, len(watched)))
