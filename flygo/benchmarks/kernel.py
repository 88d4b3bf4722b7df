"""The kernel against SciPy, against other simulators, and against the machine's limits."""

import time
from collections.abc import Iterator
from functools import partial

import numpy as np

from flygo import randomness
from flygo.agent.individual import create_network
from flygo.agent.settings import SELECTION
from flygo.arrays import FloatArray, IntArray
from flygo.benchmarks import backends, peers
from flygo.benchmarks.timing import BenchmarkContext, Measurement, generate_positions, measure_seconds
from flygo.games.registry import create_game
from flygo.jit import compile_kernel
from flygo.players.flies import get_fly_encoder
from flygo.simulation.network import NO_CELLS, Network
from flygo.simulation.parameters import TICK_S

_FIRING_FRACTIONS = {"rest": 0.0, "0.1_percent": 0.001, "1_percent": 0.01, "5_percent": 0.05}
_DRIVEN_CELLS_PER_SPIKE = 10


def run_benchmarks(bench: BenchmarkContext) -> Iterator[Measurement]:
    fly, boards = bench.fly.fork(), generate_positions(2 if bench.quick else 10)
    matrix = peers.create_weight_matrix(fly.agent.network)
    scipy_s = measure_seconds(partial(matrix.dot, np.zeros(matrix.shape[1], np.float32)), 15)
    del matrix
    yield Measurement("scipy_tick_ms", 1000 * scipy_s, "a SciPy CSR step of the same graph")
    yield from backends.measure_trials(bench, boards, scipy_s)

    encoder, tick_count = get_fly_encoder(fly.name, fly.config, create_game()), 0
    fly.agent.network.reset_state()
    start_time = time.perf_counter()
    for seed, board in enumerate(boards):
        actions, stimuli = encoder.encode_actions(board)
        decision = fly.agent.select_action(stimuli, seed, actions)
        tick_count += len(decision.trial_indices) * fly.config.trial.tick_count + SELECTION.tick_count
    play_s = time.perf_counter() - start_time
    tick_s, move_s = play_s / tick_count, play_s / len(boards)
    yield Measurement("tick_ms", 1000 * tick_s, "a tick during play, on one core, with all of a move's overhead")
    yield Measurement("tick_speedup_ratio", scipy_s / tick_s, "the SciPy step over the tick")
    yield Measurement("move_ms", 1000 * move_s, "a whole move")
    yield Measurement("move_scipy_steps_ratio", move_s / scipy_s, "the move over the SciPy step")

    counts, network = fly.agent.network.counts, create_network(bench.connectome, 0)
    spikes_per_tick = counts.sum() / tick_count
    most_active = np.sort(np.argsort(-counts, kind="stable")[: round(spikes_per_tick * _DRIVEN_CELLS_PER_SPIKE)])
    simulators = peers.create_installed_peers(network, bench.scratch_directory)
    duration_s, play = 0.04 if bench.quick else 0.1, peers.SimulatorTiming(tick_s / TICK_S, spikes_per_tick / TICK_S)
    yield from _compare_with_peers("play", play, most_active, simulators, duration_s)
    order = randomness.draw_permutation(0, bench.connectome.ids)
    for level, fraction in _FIRING_FRACTIONS.items():
        spikes_per_tick, level_duration_s = fraction * network.neuron_count, duration_s if fraction else 1.0
        cells = np.sort(order[: round(spikes_per_tick * _DRIVEN_CELLS_PER_SPIKE)])
        simulator = peers.create_flygo_simulator(network)
        timing = peers.measure_at_spike_rate(simulator, cells, spikes_per_tick / TICK_S, level_duration_s)
        yield from _compare_with_peers(level, timing, cells, simulators, level_duration_s)
    yield from _measure_machine_limits(network, np.sort(order[: network.neuron_count // 20]))
    yield from backends.measure_fine_step(bench)


def _compare_with_peers(
    level: str, own: peers.SimulatorTiming, cells: IntArray, simulators: dict[str, peers.Simulator], duration_s: float
) -> Iterator[Measurement]:
    timings = {
        name: peers.measure_at_spike_rate(simulator, cells, own.spike_count, duration_s)
        for name, simulator in simulators.items()
    }
    for name, (wall_s, spike_count) in ({"flygo": own} | timings).items():
        description = f"wall time of a simulated second, at {spike_count * TICK_S:.0f} spikes a tick"
        yield Measurement(f"{level}_{name}_s", wall_s, f"{name}, {level.replace('_', ' ')}: {description}")
    if timings:
        ratio = min(timing.wall_s for timing in timings.values()) / own.wall_s
        yield Measurement(f"{level}_peer_ratio", ratio, f"the fastest of {', '.join(timings)} over flygo")


@compile_kernel
def _stream_arrays(first: FloatArray, second: FloatArray, pass_count: int) -> None:
    for _ in range(pass_count):
        for index in range(len(first)):
            first[index] += second[index]
            second[index] = -second[index]


@compile_kernel
def _scatter_rows(
    offsets: IntArray, targets: IntArray, weights: FloatArray, senders: IntArray, sums: FloatArray
) -> None:
    for sender in senders:
        for edge in range(np.uint64(offsets[sender]), np.uint64(offsets[sender + 1])):
            sums[targets[edge]] += weights[edge]


def _measure_machine_limits(network: Network, senders: IntArray) -> Iterator[Measurement]:
    """With every undriven cell silenced, a tick is one pass over the neurons and one scatter of known size."""
    synapses, tick_count, neuron_count = network.synapses, 20, network.neuron_count
    senders = senders[synapses.fast[senders]]
    event_count = int(np.diff(synapses.offsets)[senders].sum())
    network.reset_state()
    network.silence_cells(np.setdiff1d(np.arange(neuron_count), senders))
    network.set_drive(senders, 1)
    network.run(2)
    firing_s = measure_seconds(partial(network.run, tick_count), 3) / tick_count
    network.set_drive(NO_CELLS, 0)
    network.silence_cells(senders)
    awake_s = measure_seconds(partial(network.run, tick_count), 3) / tick_count

    first, second = np.ones((2, neuron_count), np.float32)
    stream_s = measure_seconds(partial(_stream_arrays, first, second, tick_count), 5) / tick_count
    scatter_s = measure_seconds(
        partial(_scatter_rows, synapses.offsets, synapses.targets, synapses.weights, senders, first), 9
    )
    yield Measurement("neuron_ns", 1e9 * awake_s / neuron_count, "a neuron's tick, with every block awake")
    yield Measurement("bare_neuron_ns", 1e9 * stream_s / neuron_count, "a plain pass over two arrays")
    yield Measurement("event_ns", 1e9 * (firing_s - awake_s) / event_count, "a synaptic event, with 5% firing")
    yield Measurement("bare_event_ns", 1e9 * scatter_s / event_count, "a plain scatter of the same events")
