"""One whole network on the GPU, with the arithmetic of `kernel.run_ticks` in the same order.

No spike has an effect within `delay_ticks + 1` ticks, so that many form a window with three grid-wide steps:

1. Each synaptic event of the last window's spikes is pushed onto the list of its tick and target.
2. Each event finds its successor in the order in which the CPU adds them.
3. Each neuron runs through the window's ticks, and adds its lists in that order.
"""

from typing import Any, NamedTuple

from numba import cuda
from numpy import float32, int64, uint32, uint64

from flygo import randomness
from flygo.simulation.backends.cuda.device import (
    DeviceArray,
    compile_device_function,
    compile_device_kernel,
    multiply_rounded,
)
from flygo.simulation.parameters import NOISE_PERIOD
from flygo.simulation.tick_steps import FLUSH_THRESHOLD, SLEEP_INTERVAL_TICKS

EVENT_BITS = 36
"""One atomic counter holds the number of spikes above this many bits, and that of their events in them."""

MAX_SPIKE_COUNT = 1 << 26
COUNTER, HAS_OVERFLOWED = range(2)
SPIKE_TICK, SPIKE_RANK, SPIKE_NEURON = range(3)

_EVENT_MASK = (1 << EVENT_BITS) - 1
_REFRACTORY_VOLTAGE = float32("-inf")
_LAST_KEY = (1 << 63) - 1
_mix_bits = compile_device_function(randomness.mix_bits.py_func)  # type: ignore[attr-defined]


class DeviceEdges(NamedTuple):
    """CSR arrays by sender."""

    offsets: DeviceArray
    targets: DeviceArray
    weights: DeviceArray


class DeviceNetwork(NamedTuple):
    """What one launch does not change. Arrays have a value for each neuron unless they say otherwise."""

    fast: DeviceArray
    threshold: DeviceArray
    threshold_lower_bound: DeviceArray
    noise_offsets: DeviceArray
    resting_voltages: DeviceArray
    """float32[NOISE_PERIOD]."""
    injected_voltages: DeviceArray
    drive_indices: DeviceArray
    """The index into `drive_rates`, in which the regularly driven cells precede the Poisson cells; or -1."""
    drive_rates: DeviceArray
    poisson_keys: DeviceArray
    """uint64[poisson_count]."""
    voltage_columns: DeviceArray
    coefficients: tuple[Any, Any, Any]
    refractory_ticks: int
    poisson_seed: int
    clock: int
    age: int
    tick_count: int


class DeviceState(NamedTuple):
    voltage_offset: DeviceArray
    current: DeviceArray
    release_age: DeviceArray
    phases: DeviceArray
    """float32[regular_count]."""
    voltages: DeviceArray
    """float32[tick_count, column_count]."""
    status: DeviceArray
    """int64[2], indexed by COUNTER and HAS_OVERFLOWED."""


class EventBuffers(NamedTuple):
    """The spikes of one launch and the events of one window. A link is an event's index plus 1, and 0 ends a list."""

    spikes: DeviceArray
    """int32[spike_capacity, 3]. Spikes of one tick are delivered by ascending rank."""
    first_events: DeviceArray
    unordered_heads: DeviceArray
    """uint32[window_ticks * neuron_count], like `ordered_heads`."""
    ordered_heads: DeviceArray
    keys: DeviceArray
    weights: DeviceArray
    list_indices: DeviceArray
    unordered_links: DeviceArray
    ordered_links: DeviceArray


@compile_device_function
def _count_edges(edges: DeviceEdges, sender: int) -> Any:
    return edges.offsets[sender + 1] - edges.offsets[sender] if len(edges.targets) else 0


@compile_device_function
def _push_event(
    shared: DeviceEdges, private: DeviceEdges, network: DeviceNetwork, buffers: EventBuffers, spike_range: Any,
    first_event: int, event: int, first_tick: int,
) -> None:  # fmt: skip
    """Find the spike in `spike_range` that causes event `first_event + event`, and push that onto its list."""
    spike, stop = spike_range
    while spike + 1 < stop:
        middle = (spike + stop) >> 1
        if buffers.first_events[middle] <= first_event + event:
            spike = middle
        else:
            stop = middle
    sender, rank = int64(buffers.spikes[spike, SPIKE_NEURON]), int64(buffers.spikes[spike, SPIKE_RANK])
    position, neuron_count = first_event + event - buffers.first_events[spike], len(network.fast)
    shared_count = _count_edges(shared, sender) * network.fast[sender]
    if position < shared_count:
        target, weight = (
            shared.targets[shared.offsets[sender] + position],
            shared.weights[shared.offsets[sender] + position],
        )
    else:
        edge, rank = private.offsets[sender] + position - shared_count, rank + 2 * neuron_count
        target, weight = private.targets[edge], private.weights[edge]
    list_index = (buffers.spikes[spike, SPIKE_TICK] - first_tick) * neuron_count + int64(target)
    buffers.keys[event], buffers.weights[event], buffers.list_indices[event] = rank << 32 | event, weight, list_index
    buffers.unordered_links[event] = cuda.atomic.exch(buffers.unordered_heads, list_index, uint32(event + 1))


@compile_device_function
def _link_event(buffers: EventBuffers, event: int) -> None:
    key, next_key, is_first = buffers.keys[event], _LAST_KEY, True
    link = buffers.unordered_heads[buffers.list_indices[event]]
    while link:
        other_key, link = buffers.keys[uint32(link - 1)], buffers.unordered_links[uint32(link - 1)]
        is_first &= other_key >= key
        if key < other_key < next_key:
            next_key = other_key
    buffers.ordered_links[event] = (next_key + 1) & 0xFFFFFFFF if next_key < _LAST_KEY else 0
    if is_first:
        buffers.ordered_heads[buffers.list_indices[event]] = event + 1


@compile_device_function
def _advance_drive(network: DeviceNetwork, state: DeviceState, drive_index: int, clock: int) -> Any:
    """Return whether the driven cell fires on this tick."""
    rate, regular_count = network.drive_rates[drive_index], len(state.phases)
    if drive_index >= regular_count:
        tick_key = _mix_bits(uint64(network.poisson_seed) + uint64(clock))
        bits = _mix_bits(network.poisson_keys[drive_index - regular_count] ^ tick_key)
        return float32(bits >> uint64(40)) * float32(2.0**-24) < rate
    if not rate > 0:
        return False
    phase = state.phases[drive_index] + rate
    state.phases[drive_index] = phase - float32(phase >= 1)
    return phase >= 1


@compile_device_function
def _get_resting_voltage(network: DeviceNetwork, neuron: int, clock: int) -> Any:
    return network.resting_voltages[(clock + int64(network.noise_offsets[neuron])) & (NOISE_PERIOD - 1)]


@compile_device_function
def _run_window(
    shared: DeviceEdges, private: DeviceEdges, network: DeviceNetwork, state: DeviceState, buffers: EventBuffers,
    neuron: int, first_tick: int, stop_tick: int,
) -> None:  # fmt: skip
    """Each tick starts with the deliveries and the flush that end the tick before. Tick `tick_count` has only those."""
    voltage, current, release_age = state.voltage_offset[neuron], state.current[neuron], state.release_age[neuron]
    lower_bound, injected_voltage = network.threshold_lower_bound[neuron], network.injected_voltages[neuron]
    drive_index, column, neuron_count = (
        network.drive_indices[neuron],
        network.voltage_columns[neuron],
        len(network.fast),
    )
    membrane_decay, current_coupling, current_decay = network.coefficients
    next_link = buffers.ordered_heads[neuron]
    for tick in range(first_tick, stop_tick):
        list_index, link = uint32((tick - first_tick) * neuron_count + neuron), next_link
        if tick + 1 < stop_tick:
            next_link = buffers.ordered_heads[uint32(list_index + neuron_count)]
        if link:
            buffers.ordered_heads[list_index] = buffers.unordered_heads[list_index] = 0
        while link:
            current += buffers.weights[uint32(link - 1)]
            link = buffers.ordered_links[uint32(link - 1)]
        age, clock = network.age + tick, network.clock + tick + 1
        if tick and age & (SLEEP_INTERVAL_TICKS - 1) == 0:
            voltage *= float32(abs(voltage) > FLUSH_THRESHOLD)
            current *= float32(abs(current) > FLUSH_THRESHOLD)
        if tick == network.tick_count:
            break

        if age == release_age and voltage == _REFRACTORY_VOLTAGE:
            voltage, current = -_get_resting_voltage(network, neuron, clock - 1), float32(0)
        voltage = multiply_rounded(voltage + injected_voltage, membrane_decay)
        voltage += multiply_rounded(current, current_coupling)
        current = multiply_rounded(current, current_decay)
        fires, rank = False, neuron
        if voltage >= lower_bound:
            resting_voltage = _get_resting_voltage(network, neuron, clock)
            fires = voltage + resting_voltage >= network.threshold[neuron]
            if fires:
                voltage = _REFRACTORY_VOLTAGE if network.refractory_ticks else -resting_voltage
                release_age = age + network.refractory_ticks
        elif drive_index >= 0:
            fires, rank = _advance_drive(network, state, drive_index, clock), neuron_count + drive_index
        if fires:
            event_count = _count_edges(shared, neuron) * network.fast[neuron] + _count_edges(private, neuron)
            counter = cuda.atomic.add(state.status, COUNTER, (1 << EVENT_BITS) + event_count)
            spike = counter >> EVENT_BITS
            if spike < len(buffers.first_events):
                buffers.first_events[spike], buffers.spikes[spike, SPIKE_TICK] = counter & _EVENT_MASK, tick
                buffers.spikes[spike, SPIKE_RANK], buffers.spikes[spike, SPIKE_NEURON] = rank, neuron
        if column >= 0:
            state.voltages[tick, column] = voltage + _get_resting_voltage(network, neuron, clock)
    state.voltage_offset[neuron], state.current[neuron], state.release_age[neuron] = voltage, current, release_age


@compile_device_kernel
def simulate_network(
    shared: DeviceEdges, private: DeviceEdges, network: DeviceNetwork, state: DeviceState, buffers: EventBuffers
) -> None:
    """Run `network.tick_count` ticks. `buffers.spikes` starts with those still in transit, at negative ticks."""
    grid, thread, stride = cuda.cg.this_grid(), cuda.grid(1), cuda.gridsize(1)
    window_ticks = len(buffers.ordered_heads) // len(network.fast)
    for list_index in range(thread, len(buffers.ordered_heads), stride):
        buffers.ordered_heads[list_index] = buffers.unordered_heads[list_index] = 0
    first_spike = first_event = 0
    for first_tick in range(0, network.tick_count + 1, window_ticks):
        grid.sync()
        stop_spike, stop_event = state.status[COUNTER] >> EVENT_BITS, state.status[COUNTER] & _EVENT_MASK
        event_count, spike_range = stop_event - first_event, (first_spike, stop_spike)
        if stop_spike > len(buffers.first_events) or event_count > len(buffers.keys) or stop_event > _EVENT_MASK // 2:
            state.status[HAS_OVERFLOWED] = 1
            return
        for event in range(thread, event_count, stride):
            _push_event(shared, private, network, buffers, spike_range, first_event, event, first_tick - window_ticks)
        grid.sync()
        for event in range(thread, event_count, stride):
            _link_event(buffers, event)
        grid.sync()
        stop_tick = min(first_tick + window_ticks, network.tick_count + 1)
        for neuron in range(thread, len(network.fast), stride):
            _run_window(shared, private, network, state, buffers, neuron, first_tick, stop_tick)
        first_spike, first_event = stop_spike, stop_event
