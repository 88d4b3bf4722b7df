"""The spikes and voltages of a run, on the simulation's clock."""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from flygo.arrays import FloatArray, IntArray
from flygo.connectome.graph import Connectome
from flygo.errors import FlygoError
from flygo.experiments import plots, recording_file
from flygo.experiments.arguments import CellGroups, OptionalCells, describe_cells, require_path, select_cells
from flygo.simulation.validation import require_choice, require_number

MAX_ARRAY_SIZE = 100_000_000
"""The most voltages in a recording, and the most binned rates in a result."""


class Spikes(NamedTuple):
    """One entry for each spike, in order of time."""

    times_s: FloatArray
    ids: IntArray


class TimeSeries(NamedTuple):
    times_s: FloatArray
    values: FloatArray
    """float[len(times_s), cell_count]."""


@dataclass(frozen=True, eq=False, repr=False)
class Recording:
    """The result of one run. Arrays for `cells` are in the order requested, which `ids(cells)` gives."""

    connectome: Connectome
    tick_s: float
    start_tick: int
    tick_count: int
    active_cells: IntArray
    """The indices of the cells that fired."""
    active_counts: IntArray
    kept_cells: IntArray | None
    """The cells whose spike times were kept; None for all."""
    spike_ticks: IntArray
    """Counted from `start_tick`."""
    spike_cells: IntArray
    voltage_cells: IntArray
    voltages: FloatArray
    """float32[tick_count, len(voltage_cells)]."""

    def __repr__(self) -> str:
        return f"<Recording of {self.seconds:g} s on {self.connectome.name}: {self.active_counts.sum():,} spikes>"

    @property
    def seconds(self) -> float:
        return self.tick_count * self.tick_s

    @property
    def start_s(self) -> float:
        return self.start_tick * self.tick_s

    @property
    def stop_s(self) -> float:
        return (self.start_tick + self.tick_count) * self.tick_s

    @property
    def counts(self) -> IntArray:
        """The spike count of every neuron, int32[neuron_count], in the order of `connectome.ids`."""
        counts = np.zeros(self.connectome.neuron_count, np.int32)
        counts[self.active_cells] = self.active_counts
        return counts

    def _select_cells(self, cells: OptionalCells, default: IntArray | None = None) -> IntArray:
        if cells is not None:
            return select_cells(self.connectome, "cells", cells)
        return np.arange(self.connectome.neuron_count) if default is None else default

    def _map_to_columns(self, indices: IntArray) -> IntArray:
        """Return each neuron's position in `indices`, or -1, int32[neuron_count]."""
        columns = np.full(self.connectome.neuron_count, -1, np.int32)
        columns[indices] = np.arange(len(indices))
        return columns

    def find_spikes(self, indices: IntArray) -> tuple[IntArray, IntArray]:
        """Return, for each spike of the cells at `indices`, its tick from the start and its position in `indices`."""
        if self.kept_cells is not None and not np.isin(indices, self.kept_cells).all():
            raise FlygoError("cells includes some whose spike times were not kept. Name them in run(keep=...).")
        columns = self._map_to_columns(indices)[self.spike_cells]
        return self.spike_ticks[columns >= 0], columns[columns >= 0]

    def _convert_to_seconds(self, ticks: IntArray) -> FloatArray:
        return (ticks.astype(np.int64) + self.start_tick) * self.tick_s

    def ids(self, cells: OptionalCells = None) -> IntArray:
        return self.connectome.ids[self._select_cells(cells)]

    def rates_hz(
        self, cells: OptionalCells = None, start_s: float | None = None, stop_s: float | None = None
    ) -> FloatArray:
        """Return each cell's mean rate over the run, or between `start_s` and `stop_s` on the simulation's clock."""
        indices = self._select_cells(cells)
        if start_s is None and stop_s is None:
            return self.counts[indices] / self.seconds
        limits = self.start_s - self.tick_s / 4, self.stop_s + self.tick_s / 4
        start, stop = (
            default if time_s is None else round(require_number(name, time_s, *limits) / self.tick_s) - self.start_tick
            for name, time_s, default in (("start_s", start_s, 0), ("stop_s", stop_s, self.tick_count))
        )
        if stop <= start:
            raise FlygoError(f"stop_s must be at least one tick after start_s, got {start_s} and {stop_s}.")
        ticks, columns = self.find_spikes(indices)
        counts = np.bincount(columns[(start <= ticks) & (ticks < stop)], minlength=len(indices))
        return counts / ((stop - start) * self.tick_s)

    def spikes(self, cells: OptionalCells = None) -> Spikes:
        """Return the spikes of `cells`; by default, all that were kept."""
        indices = self._select_cells(cells, self.kept_cells)
        ticks, columns = self.find_spikes(indices)
        return Spikes(self._convert_to_seconds(ticks), self.connectome.ids[indices[columns]])

    def get_voltages(self, cells: OptionalCells = None) -> TimeSeries:
        """Return the voltages after each tick, of all recorded cells by default. A driven cell's voltage is NaN."""
        columns = self._map_to_columns(self.voltage_cells)[self._select_cells(cells, self.voltage_cells)]
        if not len(self.voltage_cells) or (columns < 0).any():
            raise FlygoError("cells includes some without recorded voltages. Name them in run(record_voltage=...).")
        return TimeSeries(self._convert_to_seconds(np.arange(self.tick_count)), self.voltages[:, columns])

    def compute_bin_edges(self, bin_s: float) -> IntArray:
        """Return the ticks, from the start, that bound bins of `bin_s`. The last bin may be shorter."""
        bin_ticks = round(require_number("bin_s", bin_s, self.tick_s, 1e6) / self.tick_s)
        return np.append(np.arange(0, self.tick_count, bin_ticks), self.tick_count)

    def get_binned_rates(self, cells: OptionalCells = None, bin_s: float = 0.05) -> TimeSeries:
        """Return the start of each bin, and each cell's rate in hertz within it."""
        indices, edges = self._select_cells(cells, self.kept_cells), self.compute_bin_edges(bin_s)
        shape = len(edges) - 1, len(indices)
        if shape[0] * shape[1] > MAX_ARRAY_SIZE:
            raise FlygoError(f"cells and bin_s give over {MAX_ARRAY_SIZE:,} rates. Use fewer cells or a larger bin_s.")
        ticks, columns = self.find_spikes(indices)
        counts = np.bincount(ticks // edges[1] * shape[1] + columns, minlength=shape[0] * shape[1]).reshape(shape)
        return TimeSeries(self._convert_to_seconds(edges[:-1]), counts / (np.diff(edges)[:, None] * self.tick_s))

    def _list_neuron_columns(self, cells: OptionalCells) -> dict[str, Any]:
        indices = self._select_cells(cells)
        counts = self.counts[indices]
        return {**describe_cells(self.connectome, indices), "spikes": counts, "rate_hz": counts / self.seconds}

    def table(self, cells: OptionalCells = None) -> Any:
        """Return a PyArrow table with one row for each cell."""
        import pyarrow as pa

        return pa.table(self._list_neuron_columns(cells))

    def to_pandas(self, cells: OptionalCells = None, kind: str = "neurons", bin_s: float = 0.05) -> Any:
        """Return a tidy data frame of "neurons", "spikes", "voltages" or binned "rates"."""
        import pandas as pd

        if require_choice("kind", kind, ("neurons", "spikes", "voltages", "rates")) == "neurons":
            return pd.DataFrame(self._list_neuron_columns(cells))
        indices = self._select_cells(cells, self.voltage_cells if kind == "voltages" else self.kept_cells)
        neurons = pd.DataFrame(describe_cells(self.connectome, indices))
        if kind == "spikes":
            ticks, rows = self.find_spikes(indices)
            times_s, value_columns = self._convert_to_seconds(ticks), {}
        else:
            ids = self.connectome.ids[indices]
            series = self.get_voltages(ids) if kind == "voltages" else self.get_binned_rates(ids, bin_s)
            times_s, rows = series.times_s.repeat(len(ids)), np.tile(np.arange(len(ids)), len(series.times_s))
            value_columns = {"voltage" if kind == "voltages" else "rate_hz": series.values.ravel()}
        frame = neurons.take(rows).reset_index(drop=True).assign(**value_columns)
        frame.insert(0, "time_s", times_s)
        return frame

    def plot_raster(self, cells: CellGroups, ax: Any = None) -> Any:
        """Plot the spikes of each group of `cells`. Like the other plots, this returns the Matplotlib axes."""
        return plots.plot_raster(self, cells, ax)

    def plot_rates(self, cells: CellGroups, bin_s: float = 0.02, ax: Any = None) -> Any:
        """Plot each group's mean rate over time."""
        return plots.plot_rates(self, cells, bin_s, ax)

    def plot_voltages(self, cells: OptionalCells = None, ax: Any = None) -> Any:
        return plots.plot_voltages(self, self._select_cells(cells, self.voltage_cells), ax)

    def plot_anatomy(self, cells: OptionalCells = None, view: str = "top", ax: Any = None) -> Any:
        """Plot the cell bodies from the "front", "top" or "side", with the active `cells` coloured by rate."""
        return plots.plot_anatomy(self, self._select_cells(cells), view, ax)

    def save(self, path: Path | str, force: bool = False) -> None:
        """Write a compressed .npz file. A file with other content is replaced only with `force`."""
        recording_file.write_recording(self, require_path("path", path), force)

    @classmethod
    def load(cls, path: Path | str, connectome: Connectome | str | None = None) -> "Recording":
        """Read a saved recording. By default, its connectome is the prepared one of the name that it stores."""
        return cls(**recording_file.read_recording_fields(require_path("path", path), connectome))

    @classmethod
    def concatenate(cls, recordings: Iterable["Recording"]) -> "Recording":
        """Join consecutive runs that recorded the same cells."""
        parts = list(recordings) if isinstance(recordings, Iterable) else []
        if not parts or not all(isinstance(part, Recording) for part in parts):
            raise FlygoError(f"recordings must be a non-empty list of recordings, got {recordings!r:.200}.")
        for previous, part in itertools.pairwise(parts):
            if part.start_tick != previous.start_tick + previous.tick_count:
                raise FlygoError(
                    f"recordings must be consecutive: one stops at {previous.stop_s:g} s "
                    f"and the next starts at {part.start_s:g} s."
                )
            if part._get_layout() != previous._get_layout():
                raise FlygoError("recordings must have the same connectome, tick_s, keep and record_voltage.")
        first, counts = parts[0], np.zeros(parts[0].connectome.neuron_count, np.int32)
        for part in parts:
            counts[part.active_cells] += part.active_counts
        return cls(
            first.connectome, first.tick_s, first.start_tick, sum(part.tick_count for part in parts),
            np.flatnonzero(counts), counts[counts > 0], first.kept_cells,
            np.concatenate([part.spike_ticks + (part.start_tick - first.start_tick) for part in parts]),
            np.concatenate([part.spike_cells for part in parts]),
            first.voltage_cells, np.concatenate([part.voltages for part in parts]),
        )  # fmt: skip

    def _get_layout(self) -> tuple[object, ...]:
        kept_cells = None if self.kept_cells is None else self.kept_cells.tolist()
        return self.connectome.fingerprint, self.tick_s, kept_cells, self.voltage_cells.tolist()
