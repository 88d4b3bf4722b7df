"""The arrays that `Network` owns and passes to the kernel."""

from typing import NamedTuple

import numpy as np

from flygo.arrays import BoolArray, FloatArray, IntArray
from flygo.simulation.simd import BLOCK_SIZE

CLOCK, AGE, EPOCH, RECORDED_COUNT, POISSON_SEED, ACTIVE_COUNT, TICK_COST = range(7)
"""Indices into `State.registers`: the noise clock, ticks since the last reset, a counter that increases whenever a
block sleeps, the used length of the spike buffer, the seed of Poisson input, the used length of `active_cells`, and the
last tick's work in synaptic events."""

NO_CELLS = np.zeros(0, np.uint32)
_NO_VALUES = np.zeros(0, np.float32)
_CACHE_LINE_BYTES = 64


class Wiring(NamedTuple):
    """Edges in CSR order by sender, and the constants of each neuron."""

    offsets: IntArray
    targets: IntArray
    weights: FloatArray
    fast: BoolArray
    """Senders with a fast effect; all the weights of the others are zero."""
    threshold: FloatArray
    noise_offsets: IntArray
    initial_phases: FloatArray
    resting_voltages: FloatArray


class Dynamics(NamedTuple):
    """`NeuronParameters` in units of one tick."""

    membrane_decay: float
    current_coupling: float
    current_decay: float
    delay_ticks: int
    refractory_ticks: int


def get_coefficients(dynamics: Dynamics) -> tuple[np.float32, np.float32, np.float32]:
    """Return the membrane decay, the current coupling and the current decay, as the kernels round them."""
    return (
        np.float32(dynamics.membrane_decay),
        np.float32(dynamics.current_coupling),
        np.float32(dynamics.current_decay),
    )


class PrivateEdges(NamedTuple):
    """One network's additions to shared weights, in CSR order by sender."""

    offsets: IntArray = np.zeros(0, np.int64)
    targets: IntArray = NO_CELLS
    weights: FloatArray = _NO_VALUES


class ExternalInput(NamedTuple):
    """Input other than regular drive."""

    poisson_cells: IntArray = NO_CELLS
    poisson_keys: IntArray = np.zeros(0, np.uint64)
    poisson_probabilities: FloatArray = _NO_VALUES
    injected_cells: IntArray = NO_CELLS
    injected_voltages: FloatArray = _NO_VALUES
    """What the injected current adds to each cell's voltage before each tick's decay."""


class RunRequest(NamedTuple):
    """`tick_count` ticks for each row of `rates`, and the arrays for their results."""

    external: ExternalInput
    driven_cells: IntArray
    rates: FloatArray
    """Spikes a tick, float32[row_count, driven_count]."""
    tick_count: int
    reset_each_row: bool
    monitored_cells: IntArray
    spike_counts: IntArray
    """int32[row_count, monitored_count]."""
    voltage_cells: IntArray
    voltages: FloatArray
    """float32[tick_count, voltage_count]."""


class State(NamedTuple):
    """Everything that changes during a run. The first three arrays are padded to whole blocks."""

    voltage_offset: FloatArray
    """The voltage minus its resting trajectory; -inf during the refractory period."""
    current: FloatArray
    threshold_lower_bound: FloatArray
    """The voltage offset below which no noise can fire a neuron; inf while it is driven or silenced."""
    phase: FloatArray
    """A regularly driven neuron fires each time that this reaches 1."""
    counts: IntArray
    awake: BoolArray
    """For each block, whether it is integrated."""
    always_awake: BoolArray
    """Blocks with injected current, or with a neuron that noise alone can fire."""
    wake_epoch: IntArray
    """The epoch in which each sender last woke its targets' blocks. They stay awake until the epoch ends."""
    block_starts: IntArray
    masks: IntArray
    spike_queue: IntArray
    """uint32[slot_count, neuron_count + 1]: a ring of recent ticks' spikes, for the delay and the refractory period."""
    queue_lengths: IntArray
    edge_ranges: IntArray
    """The start and stop of the edges of each fast sender that is delivered on this tick."""
    release_age: IntArray
    """The value of AGE at which each neuron's refractory period ends."""
    active_cells: IntArray
    """The regularly driven cells with a positive rate, during a run. Their rates and phases end in a block of zeros."""
    active_rates: FloatArray
    active_phases: FloatArray
    registers: IntArray


def allocate_aligned_zeros(count: int) -> FloatArray:
    padded = np.zeros(count + _CACHE_LINE_BYTES, np.float32)
    return padded[-padded.ctypes.data % _CACHE_LINE_BYTES // padded.itemsize :][:count]


def allocate_state(initial_phases: FloatArray, dynamics: Dynamics) -> State:
    """Return a resting state for `len(initial_phases)` neurons, none of which can fire until its bound is set."""
    neuron_count = len(initial_phases)
    block_count = -(-neuron_count // BLOCK_SIZE)
    slot_count = max(dynamics.delay_ticks + 1, dynamics.refractory_ticks)
    state = State(
        voltage_offset=allocate_aligned_zeros(block_count * BLOCK_SIZE),
        current=allocate_aligned_zeros(block_count * BLOCK_SIZE),
        threshold_lower_bound=allocate_aligned_zeros(block_count * BLOCK_SIZE),
        phase=initial_phases.copy(),
        counts=np.zeros(neuron_count, np.int32),
        awake=np.zeros(block_count, bool),
        always_awake=np.zeros(block_count, bool),
        wake_epoch=np.full(neuron_count, -1, np.int64),
        block_starts=np.zeros(block_count + 1, np.uint64),
        masks=np.zeros((block_count + 1, 2), np.uint64),
        spike_queue=np.zeros((slot_count, neuron_count + 1), np.uint32),
        queue_lengths=np.zeros(slot_count, np.int64),
        edge_ranges=np.zeros((neuron_count + 1, 2), np.uint64),
        release_age=np.zeros(neuron_count, np.int64),
        active_cells=np.empty(neuron_count, np.uint32),
        active_rates=np.empty(neuron_count + BLOCK_SIZE, np.float32),
        active_phases=np.empty(neuron_count + BLOCK_SIZE, np.float32),
        registers=np.zeros(TICK_COST + 1, np.int64),
    )
    state.threshold_lower_bound.fill(np.inf)
    return state
