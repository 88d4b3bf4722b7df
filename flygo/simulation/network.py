"""A leaky integrate-and-fire network: the owner of the kernel's arrays."""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self, TypeAlias

import numpy as np

from flygo import randomness
from flygo.arrays import FloatArray, IntArray
from flygo.simulation import kernel
from flygo.simulation.cpu_runner import run_on_cpu
from flygo.simulation.parameters import DEFAULT_PARAMETERS, NOISE_PERIOD, NeuronParameters, compute_resting_voltages
from flygo.simulation.simd import BLOCK_SIZE
from flygo.simulation.state import (
    CLOCK,
    NO_CELLS,
    POISSON_SEED,
    RECORDED_COUNT,
    Dynamics,
    ExternalInput,
    PrivateEdges,
    RunRequest,
    State,
    Wiring,
    allocate_state,
)
from flygo.simulation.synapses import Synapses

__all__ = ["NO_CELLS", "Network", "SpikeRecording"]

_NO_VOLTAGES = np.zeros((0, 0), np.float32)

TickKernel: TypeAlias = Callable[["Network", State, RunRequest], None]


@dataclass(frozen=True)
class SpikeRecording:
    """Spikes in CSR order by tick: tick `t` holds `neurons[offsets[t] : offsets[t + 1]]`."""

    offsets: IntArray
    neurons: IntArray

    @property
    def tick_count(self) -> int:
        return len(self.offsets) - 1

    def get_spikes_between(self, start: int, stop: int) -> IntArray:
        """Return the neuron index of each spike of ticks `start` to `stop - 1`."""
        return self.neurons[self.offsets[min(start, self.tick_count)] : self.offsets[min(stop, self.tick_count)]]


class Network:
    """Leaky integrate-and-fire neurons on `synapses`. Cells are array indices; runs release the GIL.

    Thresholds and noise are functions of `seed` and the neurons' `ids`. Driven cells ignore their synaptic input.
    """

    def __init__(
        self, synapses: Synapses, ids: IntArray, seed: int, parameters: NeuronParameters = DEFAULT_PARAMETERS
    ) -> None:
        minimum, maximum = (threshold - parameters.reset_voltage for threshold in parameters.threshold_range)
        draws = randomness.draw_uniform(randomness.derive_seed(seed, "threshold"), ids)
        self.synapses, self.ids, self.parameters = synapses, ids, parameters
        self.neuron_count = len(ids)
        self.threshold = (minimum + (maximum - minimum) * draws).astype(np.float32)
        self.noise_offsets = randomness.hash_keys(randomness.derive_seed(seed, "noise"), ids).astype(np.uint16)
        self.initial_phases = randomness.draw_uniform(randomness.derive_seed(seed, "phase"), ids).astype(np.float32)
        self.resting_voltages = compute_resting_voltages(parameters)
        self.dynamics = Dynamics(
            parameters.membrane_decay, parameters.current_coupling, parameters.current_decay,
            parameters.delay_ticks, parameters.refractory_ticks,
        )  # fmt: skip
        self.private_edges = PrivateEdges()
        self.tick_kernel: TickKernel | None = None
        """What runs in place of the CPU kernel, in this network and its later forks."""
        self.background_cells: IntArray = NO_CELLS
        self.background_rate = 0.0
        self._poisson_seed = randomness.derive_seed(seed, "poisson")
        rounding_margin = np.float32(1e-6 * max(1, maximum, np.abs(self.resting_voltages).max()))
        self.firing_lower_bounds = self.threshold - (self.resting_voltages.max() + rounding_margin)
        self.spontaneous_cells = np.flatnonzero(self.firing_lower_bounds <= 0)
        self._is_silenced = np.zeros(self.neuron_count, bool)
        self._initialize_state()

    def _initialize_state(self) -> None:
        self._state = allocate_state(self.initial_phases, self.dynamics)
        self._driven_cells: IntArray = NO_CELLS
        self._rates: FloatArray = np.zeros((1, 0), np.float32)
        self._spike_buffer: IntArray = np.zeros(0, np.int32)
        self.external_input = ExternalInput()
        self.set_injected_current(NO_CELLS, 0)
        self._update_lower_bounds()

    def fork(self, synapses: Synapses | None = None) -> Self:
        """Return the same individual at rest, for another thread. It shares these weights unless given `synapses`."""
        clone = copy.copy(self)
        clone.synapses = synapses or self.synapses
        clone._is_silenced = self._is_silenced.copy()
        clone._initialize_state()
        return clone

    @property
    def wiring(self) -> Wiring:
        synapses = self.synapses
        return Wiring(
            synapses.offsets, synapses.targets, synapses.weights, synapses.fast,
            self.threshold, self.noise_offsets, self.initial_phases, self.resting_voltages,
        )  # fmt: skip

    @property
    def counts(self) -> IntArray:
        """Spikes since `reset_state` or `clear_counts`, int32[neuron_count]. A view that later runs modify."""
        return self._state.counts

    @property
    def clock(self) -> int:
        """The position in the noise sequence, in ticks."""
        return int(self._state.registers[CLOCK])

    @clock.setter
    def clock(self, tick: int) -> None:
        self._state.registers[CLOCK] = tick

    @property
    def is_recording(self) -> bool:
        return len(self._spike_buffer) > 0

    @property
    def silenced(self) -> IntArray:
        return np.flatnonzero(self._is_silenced)

    def clear_counts(self) -> None:
        self._state.counts.fill(0)

    def seed_noise(self, seed: int) -> None:
        """Select the membrane noise and the Poisson input of later runs."""
        self._state.registers[CLOCK] = randomness.draw_integer(NOISE_PERIOD, seed, "clock")
        self._state.registers[POISSON_SEED] = randomness.derive_seed(seed, "poisson")

    def reset_state(self, clear_counts: bool = True) -> None:
        """Stop regular drive and return every neuron to rest. Silenced cells stay silenced."""
        self.set_drive(NO_CELLS, 0)
        kernel.reset_state(self._state)
        if clear_counts:
            self.clear_counts()

    def set_drive(self, cells: IntArray, spikes_per_tick: float | FloatArray, keep_phases: bool = False) -> None:
        """Make distinct `cells` fire regularly, replacing the previous drive. A rate of 0 suppresses their spikes.

        A change of `cells` restarts every spike train; with `keep_phases`, each resumes where it stopped.
        """
        cells = self.validate_cells(cells)
        if not np.array_equal(cells, self._driven_cells):
            self._replace_driven_cells(cells, keep_phases)
        self._rates = np.empty((1, len(cells)), np.float32)
        self._rates[0] = spikes_per_tick

    def set_background_drive(self, cells: IntArray, spikes_per_tick: float) -> None:
        """Set a minimum regular drive that persists through `set_drive`, `run_trials` and `reset_state`."""
        self._reset_cells(self.background_cells)
        self.background_cells, self.background_rate = np.unique(self.validate_cells(cells)), spikes_per_tick
        self._update_lower_bounds()

    def set_poisson_drive(self, cells: IntArray, spikes_per_tick: float | FloatArray) -> None:
        """Make distinct `cells`, none of them regularly driven, fire with this probability on each tick."""
        cells = self.validate_cells(cells)
        released = self.external_input.poisson_cells
        self._reset_cells(released)
        self.external_input = self.external_input._replace(
            poisson_cells=cells,
            poisson_keys=randomness.hash_keys(self._poisson_seed, self.ids[cells]),
            poisson_probabilities=np.full(len(cells), spikes_per_tick, np.float32),
        )
        self._update_lower_bounds(released)

    def set_injected_current(self, cells: IntArray, currents: float | FloatArray) -> None:
        """Inject constant `currents`, each given as the steady voltage that it adds, replacing the previous ones."""
        cells, decay = self.validate_cells(cells), self.dynamics.membrane_decay
        voltages = np.full(len(cells), np.multiply(currents, (1 - decay) / decay), np.float32)
        self.external_input = self.external_input._replace(injected_cells=cells, injected_voltages=voltages)
        always_awake = self._state.always_awake
        always_awake.fill(False)
        always_awake[cells // BLOCK_SIZE] = always_awake[self.spontaneous_cells // BLOCK_SIZE] = True
        self._state.awake[always_awake] = True

    def set_private_gains(self, edge_indices: IntArray, gains: FloatArray) -> None:
        """Multiply the present weights of distinct edges by `gains` in this network and its later forks only.

        The shared weights are neither copied nor modified. This replaces earlier gains; empty arrays clear them.
        """
        order = np.argsort(edge_indices)
        edges = np.asarray(edge_indices, np.int64)[order]
        additions = ((np.asarray(gains)[order] - 1) * self.synapses.weights[edges]).astype(np.float32)
        offsets = np.searchsorted(edges, self.synapses.offsets)
        self.private_edges = PrivateEdges(offsets, self.synapses.targets[edges], additions)

    def silence_cells(self, cells: IntArray) -> None:
        """Prevent `cells` from firing, even when driven, in addition to those already silenced."""
        self._is_silenced[cells] = True
        self._update_lower_bounds()

    def clear_silencing(self, cells: IntArray | None = None) -> None:
        """Let the silenced cells among `cells`, by default all, fire again. They restart from rest."""
        released = self.silenced if cells is None else cells[self._is_silenced[cells]]
        self._reset_cells(released)
        self._is_silenced[released] = False
        self._update_lower_bounds()

    def run(self, ticks: int) -> None:
        self._run_kernel(self._rates, ticks, False, NO_CELLS)

    def record_voltages(self, ticks: int, cells: IntArray) -> FloatArray:
        """Run, and return the voltages of `cells` after each tick, float32[ticks, len(cells)]; NaN while driven."""
        cells = self.validate_cells(cells)
        voltages = np.empty((ticks, len(cells)), np.float32)
        self._run_kernel(self._rates, ticks, False, NO_CELLS, cells, voltages)
        voltages[voltages == -np.inf] = 0
        driven = np.concatenate((self._driven_cells, self.background_cells, self.external_input.poisson_cells))
        voltages[:, np.isin(cells, driven)] = np.nan
        return voltages + np.float32(self.parameters.reset_voltage)

    def run_trials(self, cells: IntArray, spikes_per_tick: FloatArray, ticks: int, watch: IntArray) -> IntArray:
        """Drive distinct `cells` for `ticks` from rest, once for each row of `spikes_per_tick`.

        Returns the spike counts of the cells in `watch`, int32[row_count, len(watch)]. The network is left undriven,
        in the final state of the last trial; `counts` keep accumulating.
        """
        self._replace_driven_cells(self.validate_cells(cells))
        spike_counts = self._run_kernel(spikes_per_tick, ticks, True, self.validate_cells(watch))
        self.set_drive(NO_CELLS, 0)
        return spike_counts

    def start_recording(self) -> None:
        """Buffer every spike from now on."""
        self._spike_buffer = np.empty(1 << 16, np.int32)
        self._state.registers[RECORDED_COUNT] = 0

    def take_recording(self) -> SpikeRecording:
        """Return the spikes since `start_recording` or the last `take_recording`. Recording continues."""
        entries = self._spike_buffer[: self._state.registers[RECORDED_COUNT]]
        tick_ends = np.flatnonzero(entries == kernel.END_OF_TICK)
        self._state.registers[RECORDED_COUNT] = 0
        offsets = np.concatenate(([0], tick_ends - np.arange(len(tick_ends))))
        return SpikeRecording(offsets, np.delete(entries, tick_ends))

    def append_recording(self, recording: SpikeRecording) -> None:
        """Add ticks that a back end simulated to the buffered spikes."""
        entries = np.insert(recording.neurons.astype(np.int32), recording.offsets[1:], kernel.END_OF_TICK)
        start = int(self._state.registers[RECORDED_COUNT])
        stop = start + len(entries)
        if stop >= len(self._spike_buffer):
            self._spike_buffer = np.resize(self._spike_buffer, 2 * stop)
        self._spike_buffer[start:stop] = entries
        self._state.registers[RECORDED_COUNT] = stop

    def resolve_drive(self, cells: IntArray, rates: FloatArray) -> tuple[IntArray, FloatArray]:
        """Apply background drive and silencing to `rates`, float[row_count, len(cells)] in spikes a tick.

        Returns the driven cells, uint32[driven_count], and their rates, float32[row_count, driven_count] in [0, 1].
        """
        return self._resolve_rates(self.validate_cells(cells), rates)

    def _resolve_rates(self, cells: IntArray, rates: FloatArray) -> tuple[IntArray, FloatArray]:
        if len(self.background_cells):
            added_cells = np.setdiff1d(self.background_cells, cells)
            cells = np.concatenate((cells, added_cells))
            rates = np.pad(rates, ((0, 0), (0, len(added_cells))))
            rates = np.maximum(rates, self.background_rate * np.isin(cells, self.background_cells))
        return cells, np.ascontiguousarray(np.minimum(rates, 1) * ~self._is_silenced[cells], np.float32)

    def validate_cells(self, cells: IntArray) -> IntArray:
        """Return `cells` as a new uint32 array, if each is the index of a neuron."""
        cells = np.array(cells, np.uint32)
        if len(cells) and cells.max() >= self.neuron_count:
            raise IndexError(f"Cell index must be below {self.neuron_count}, got {cells.max()}.")
        return cells

    def _reset_cells(self, cells: IntArray) -> None:
        self._state.voltage_offset[cells] = self._state.current[cells] = 0

    def _update_lower_bounds(self, cells: IntArray | None = None) -> None:
        """Recompute the bounds of `cells`, by default all, and disable threshold crossing in every driven cell."""
        index = slice(self.neuron_count) if cells is None else cells
        bounds = self._state.threshold_lower_bound
        bounds[index] = np.where(self._is_silenced[index], np.inf, self.firing_lower_bounds[index])
        bounds[self._driven_cells] = bounds[self.background_cells] = bounds[self.external_input.poisson_cells] = np.inf

    def _replace_driven_cells(self, cells: IntArray, keep_phases: bool = False) -> None:
        if len(cells) > 1 and not np.diff(np.sort(cells)).all():
            raise ValueError("cells must not contain duplicates.")
        released, self._driven_cells = self._driven_cells, cells
        self._reset_cells(released)
        self._update_lower_bounds(released)
        if not keep_phases:
            self._state.phase[cells] = self.initial_phases[cells]

    def _run_kernel(
        self, rates: FloatArray, tick_count: int, reset_each_row: bool, monitored_cells: IntArray,
        voltage_cells: IntArray = NO_CELLS, voltages: FloatArray = _NO_VOLTAGES,
    ) -> IntArray:  # fmt: skip
        external = self.external_input
        cells, rates = self._resolve_rates(self._driven_cells, rates)
        if len(external.poisson_cells):
            if np.isin(external.poisson_cells, cells, kind="table").any():
                raise ValueError("A cell must not have both regular and Poisson drive.")
            probabilities = external.poisson_probabilities * ~self._is_silenced[external.poisson_cells]
            external = external._replace(poisson_probabilities=probabilities)
        spike_counts = np.empty((len(rates), len(monitored_cells)), np.int32)
        request = RunRequest(
            external, cells, rates, int(tick_count), reset_each_row, monitored_cells, spike_counts, voltage_cells,
            voltages,
        )  # fmt: skip
        if self.tick_kernel:
            self.tick_kernel(self, self._state, request)
        else:
            self._spike_buffer = run_on_cpu(
                self.synapses, self.wiring, self.dynamics, self.private_edges, self._state, request, self._spike_buffer
            )
        return spike_counts
