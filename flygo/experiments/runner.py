"""Advances a network through scheduled inputs and learning updates, and collects a recording."""

import numpy as np

from flygo.arrays import FloatArray, IntArray
from flygo.connectome.graph import Connectome
from flygo.errors import FlygoError
from flygo.experiments.inputs import Schedule
from flygo.experiments.learning import PlasticPathway
from flygo.experiments.recording import MAX_ARRAY_SIZE, Recording
from flygo.progress import ProgressCallback
from flygo.simulation.network import Network

MAX_KEPT_SPIKES = 50_000_000
_MIN_SEGMENT_TICKS, _MAX_SEGMENT_TICKS, _SEGMENT_SPIKES = 100, 5000, 1_000_000
"""Long segments amortize the start of threads or of a GPU launch; short ones bound the spike buffer."""


def _require_spike_capacity(spike_count: float) -> None:
    if spike_count > MAX_KEPT_SPIKES:
        raise FlygoError(
            f"The run would keep over {MAX_KEPT_SPIKES:,} spike times. Name fewer cells in keep, or reduce seconds."
        )


class ScheduleRunner:
    """Owns the clock. The cells that `network` has silenced at the start stay silenced."""

    def __init__(self, connectome: Connectome, network: Network) -> None:
        self.connectome, self.network, self.lesion = connectome, network, network.silenced
        self.tick = 0
        self.drives = self.currents = self.silences = Schedule()
        self.plastic_pathway: PlasticPathway | None = None
        self._silenced_cells: IntArray = self.lesion

    def apply_inputs(self, restart_regular_drive: bool = False) -> int:
        """Give the network the inputs of the present tick, and return the tick on which they next change."""
        network, tick_s = self.network, self.network.parameters.tick_s
        drives, currents, silences = (
            schedule.resolve_tick(self.tick, tick_s) for schedule in (self.drives, self.currents, self.silences)
        )
        rates = drives.values.astype(np.float32) * tick_s
        is_regular = ~drives.is_poisson
        network.set_drive(drives.cells[is_regular], rates[is_regular], keep_phases=not restart_regular_drive)
        network.set_poisson_drive(drives.cells[drives.is_poisson], rates[drives.is_poisson])
        network.set_injected_current(currents.cells, currents.values)
        silenced_cells = np.union1d(silences.cells, self.lesion)
        if not np.array_equal(silenced_cells, self._silenced_cells):
            network.clear_silencing(np.setdiff1d(self._silenced_cells, silenced_cells))
            network.silence_cells(silenced_cells)
            self._silenced_cells = silenced_cells
        return min(drives.stop_tick, currents.stop_tick, silences.stop_tick)

    def _estimate_driven_spikes(self, tick_count: int, kept_cells: IntArray | None) -> float:
        """Return the kept spikes that the present drive causes until the inputs next change."""
        tick_s = self.network.parameters.tick_s
        drives, silences = (schedule.resolve_tick(self.tick, tick_s) for schedule in (self.drives, self.silences))
        is_counted = ~np.isin(drives.cells, np.union1d(silences.cells, self.lesion))
        if kept_cells is not None:
            is_counted &= np.isin(drives.cells, kept_cells)
        stop_tick = min(drives.stop_tick, silences.stop_tick, self.tick + tick_count)
        return float(drives.values[is_counted].sum()) * (stop_tick - self.tick) * tick_s

    def _run_segment(self, tick_count: int, voltage_cells: IntArray, voltages: FloatArray) -> None:
        if len(voltage_cells):
            voltages[:tick_count] = self.network.record_voltages(tick_count, voltage_cells)
        else:
            self.network.run(tick_count)
        self.tick += tick_count

    def run_ticks(
        self, tick_count: int, kept_cells: IntArray | None, voltage_cells: IntArray, progress: ProgressCallback
    ) -> Recording:
        if tick_count * len(voltage_cells) > MAX_ARRAY_SIZE:
            raise FlygoError(
                f"The run would record over {MAX_ARRAY_SIZE:,} voltages. "
                "Name fewer cells in record_voltage, or reduce seconds."
            )
        _require_spike_capacity(self._estimate_driven_spikes(tick_count, kept_cells))
        network, pathway, tick_s = self.network, self.plastic_pathway, self.network.parameters.tick_s
        start_tick, stop_tick, input_change_tick = self.tick, self.tick + tick_count, self.tick
        update_ticks = max(round(pathway.interval_s / tick_s), 1) if pathway else 0
        is_kept = np.zeros(network.neuron_count, bool)
        is_kept[slice(None) if kept_cells is None else kept_cells] = True
        voltages = np.empty((tick_count, len(voltage_cells)), np.float32)
        spike_ticks, spike_cells, kept_count = [], [], 0
        network.clear_counts()
        network.start_recording()
        while (segment_start := self.tick) < stop_tick:
            if segment_start == input_change_tick:
                input_change_tick, segment_ticks = self.apply_inputs(), _MIN_SEGMENT_TICKS
            update_tick = (segment_start // update_ticks + 1) * update_ticks if pathway else stop_tick
            segment_stop = min(stop_tick, input_change_tick, update_tick, segment_start + segment_ticks)
            self._run_segment(segment_stop - segment_start, voltage_cells, voltages[segment_start - start_tick :])
            spikes = network.take_recording()
            affordable_ticks = _SEGMENT_SPIKES * spikes.tick_count // max(len(spikes.neurons), 1)
            segment_ticks = min(max(affordable_ticks, _MIN_SEGMENT_TICKS), _MAX_SEGMENT_TICKS)
            if pathway:
                np.add.at(pathway.pending_counts, spikes.neurons, np.int32(1))
                if self.tick == update_tick:
                    pathway.apply_rule(network.synapses, self.tick * tick_s)
            is_selected = is_kept[spikes.neurons]
            ticks = np.arange(segment_start - start_tick, segment_stop - start_tick, dtype=np.int32)
            spike_ticks.append(ticks.repeat(np.diff(spikes.offsets))[is_selected])
            spike_cells.append(spikes.neurons[is_selected])
            kept_count += len(spike_cells[-1])
            _require_spike_capacity(kept_count)
            progress("Simulating", self.tick - start_tick, tick_count)
        active_cells = np.flatnonzero(network.counts).astype(np.int32)
        return Recording(
            self.connectome, tick_s, start_tick, tick_count, active_cells, network.counts[active_cells], kept_cells,
            np.concatenate(spike_ticks), np.concatenate(spike_cells), voltage_cells, voltages,
        )  # fmt: skip
