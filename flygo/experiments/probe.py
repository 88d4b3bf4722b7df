"""Repeated trials of one stimulation, summarized for `flygo probe`."""

import functools
import io
from dataclasses import dataclass

import numpy as np

from flygo.arrays import FloatArray, IntArray
from flygo.atomic_io import escape_spreadsheet_cell
from flygo.experiments.arguments import describe_cells
from flygo.experiments.recording import Recording
from flygo.experiments.simulation import Simulation
from flygo.experiments.sweeps import run_in_threads
from flygo.progress import ProgressCallback, ignore_progress

TABLE_FORMATS = (".csv", ".parquet")
_SHADES = " .:-=+*#"
_TEXT_COLUMN_COUNT = 50


@dataclass(frozen=True, eq=False)
class ProbeResult:
    first_trial: Recording
    groups: dict[str, IntArray]
    group_rates_hz: dict[str, list[float]]
    """Each group's mean rate in each trial."""
    mean_rates_hz: FloatArray
    """float[neuron_count], over trials, like `rate_sds_hz`."""
    rate_sds_hz: FloatArray

    def format_summary(self) -> str:
        """Return one line for each group, which ends with the first trial's activity relative to its own peak."""
        recording, width = self.first_trial, max(map(len, (*self.groups, "type")))
        column_count = min(_TEXT_COLUMN_COUNT, recording.tick_count)
        column_of_tick = np.arange(recording.tick_count) * column_count // recording.tick_count
        has_trials = len(next(iter(self.group_rates_hz.values()))) > 1
        lines = [f"{'type':<{width}}   cells  fired  rate_hz{'   sd_hz' * has_trials}  0 to {recording.seconds:g} s"]
        for name, indices in self.groups.items():
            spike_columns = column_of_tick[recording.find_spikes(indices)[0]]
            activity = np.bincount(spike_columns, minlength=column_count) / np.bincount(column_of_tick)
            shades = np.ceil(activity / (activity.max() or 1) * (len(_SHADES) - 1)).astype(int)
            rates = self.group_rates_hz[name]
            deviation = f" {np.std(rates, ddof=1):>7.1f}" if has_trials else ""
            lines.append(
                f"{name:<{width}} {len(indices):>7} {np.count_nonzero(self.mean_rates_hz[indices]):>6} "
                f"{np.mean(rates):>8.1f}{deviation}  |{''.join(_SHADES[shade] for shade in shades)}|"
            )
        return "\n".join(lines)

    def render_table(self, suffix: str) -> bytes:
        """Return a file in one of `TABLE_FORMATS` with one row for each neuron, in order of id."""
        import pandas as pd

        connectome = self.first_trial.connectome
        order = np.argsort(connectome.ids)
        table = pd.DataFrame(describe_cells(connectome, order))
        table = table.assign(rate_hz=self.mean_rates_hz[order], rate_sd_hz=self.rate_sds_hz[order])
        buffer = io.BytesIO()
        if suffix == ".parquet":
            table.to_parquet(buffer, index=False)
        else:
            for column in ("type", "superclass", "side"):
                table[column] = table[column].map(escape_spreadsheet_cell)
            table.to_csv(buffer, index=False, float_format="%.6g", lineterminator="\n")
        return buffer.getvalue()


def run_probe(
    brain: Simulation, group_names: list[str], seconds: float, noise_seeds: range, jobs: int | None,
    progress: ProgressCallback,
) -> ProbeResult:  # fmt: skip
    """Run one copy of `brain` for each noise seed."""
    groups = {name: np.asarray(brain.connectome.select(name)) for name in group_names}
    trial_count = len(noise_seeds)
    tick_progress, trial_progress = (progress, ignore_progress) if trial_count == 1 else (ignore_progress, progress)

    def run_trial(noise_seed: int) -> Recording:
        return brain.copy(noise_seed % 2**63).run(
            seconds, group_names if noise_seed == noise_seeds[0] else [], tick_progress
        )

    tasks = (functools.partial(run_trial, noise_seed) for noise_seed in noise_seeds)
    sums, squared_sums = np.zeros((2, brain.connectome.neuron_count))
    group_rates_hz: dict[str, list[float]] = {name: [] for name in groups}
    for index, recording in enumerate(run_in_threads(tasks, trial_count, jobs, trial_progress)):
        if index == 0:
            first_trial = recording
        counts = recording.counts.astype(float)
        sums += counts
        squared_sums += counts**2
        for name, indices in groups.items():
            group_rates_hz[name].append(float((counts[indices] / recording.seconds).mean()))
    with np.errstate(invalid="ignore", divide="ignore"):  # One trial has no standard deviation.
        deviations = np.sqrt((squared_sums - sums**2 / trial_count).clip(min=0) / (trial_count - 1))
    duration_s = first_trial.seconds
    return ProbeResult(first_trial, groups, group_rates_hz, sums / trial_count / duration_s, deviations / duration_s)
