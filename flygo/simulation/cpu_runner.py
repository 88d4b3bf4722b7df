"""Runs a network's ticks on the CPU: on one thread, or in partitions on spare cores during high activity."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from flygo.arrays import IntArray
from flygo.simulation import kernel
from flygo.simulation.partitions import IS_DISMISSED, allocate_partitions, get_partitioned_edges, run_helper
from flygo.simulation.state import AGE, CLOCK, TICK_COST, Dynamics, PrivateEdges, RunRequest, State, Wiring
from flygo.simulation.synapses import Synapses
from flygo.simulation.tick_steps import SLEEP_INTERVAL_TICKS

MIN_PARTITIONED_TICK_COST = 8_000
"""Partitions pay off from this TICK_COST, if the remaining ticks together cost at least MIN_PARTITIONED_RUN_COST."""
MIN_PARTITIONED_RUN_COST = 4_000_000

_PARTITIONED_TICK_COUNT = 16 * SLEEP_INTERVAL_TICKS
"""How often blocks may sleep, and spare cores are counted again."""
_NO_LIMIT = 1 << 62

_busy_thread_count = 0
_lock = threading.Lock()


@cache
def count_cores() -> int:
    import joblib

    return int(joblib.cpu_count(only_physical_cores=True))


@contextmanager
def _reserve_threads(max_count: int) -> Iterator[int]:
    """Yield the number of threads, this one included, that this process's other partitioned runs leave cores for."""
    global _busy_thread_count
    with _lock:
        count = max(min(max_count, count_cores() - _busy_thread_count), 1)
        _busy_thread_count += count
    try:
        yield count
    finally:
        with _lock:
            _busy_thread_count -= count


def run_on_cpu(
    synapses: Synapses, wiring: Wiring, dynamics: Dynamics, private_edges: PrivateEdges, state: State,
    request: RunRequest, spike_buffer: IntArray,
) -> IntArray:  # fmt: skip
    """Carry out `request`. Appends spikes to `spike_buffer` unless it is empty, and returns it or a larger one."""
    external, arrays = request.external, (wiring, dynamics, private_edges, state)
    # Without input, high activity is brief, and would not repay the compilation and the partitioned edges.
    has_input = len(request.driven_cells) or len(external.poisson_cells) or len(external.injected_cells)
    allows_partitions = has_input and not request.reset_each_row
    while allows_partitions and request.tick_count:
        min_tick_cost = max(MIN_PARTITIONED_TICK_COST, MIN_PARTITIONED_RUN_COST // request.tick_count)
        start_clock = int(state.registers[CLOCK])
        if state.registers[TICK_COST] <= min_tick_cost:
            spike_buffer = kernel.run_ticks(*arrays, request, spike_buffer, min_tick_cost, None, 1)
        elif edges := get_partitioned_edges(synapses):
            tick_count = _PARTITIONED_TICK_COUNT - int(state.registers[AGE]) % SLEEP_INTERVAL_TICKS
            part, partitions = (
                request._replace(tick_count=min(tick_count, request.tick_count)),
                allocate_partitions(edges),
            )
            state.awake.fill(True)
            with _reserve_threads(len(partitions.status)) as thread_count:
                shared = wiring, dynamics, external, state, partitions
                helpers = [
                    threading.Thread(target=run_helper, args=(*shared, thread, thread_count))
                    for thread in range(1, thread_count)
                ]
                try:
                    for helper in helpers:
                        helper.start()
                    spike_buffer = kernel.run_ticks(*arrays, part, spike_buffer, _NO_LIMIT, partitions, thread_count)
                finally:
                    partitions.control[IS_DISMISSED] = 1
                for helper in helpers:
                    helper.join()
        else:
            break
        done_count = int(state.registers[CLOCK]) - start_clock
        if done_count == request.tick_count:
            return spike_buffer
        request = request._replace(tick_count=request.tick_count - done_count, voltages=request.voltages[done_count:])
    return kernel.run_ticks(*arrays, request, spike_buffer, _NO_LIMIT, None, 1)
