"""Stimulus trials and a whole network at a 0.1 ms step, on the selected back end and against the CPU."""

import time
from collections.abc import Iterator
from functools import partial

import numpy as np

from flygo import randomness
from flygo.agent.fly import Fly
from flygo.agent.stimuli import compute_projection_rates, deduplicate_stimuli
from flygo.arrays import BoolArray
from flygo.benchmarks import peers
from flygo.benchmarks.timing import BenchmarkContext, Measurement, measure_seconds
from flygo.errors import FlygoError
from flygo.experiments.networks import build_network
from flygo.games.gomoku.board import Board
from flygo.games.registry import create_game
from flygo.players.flies import get_fly_encoder
from flygo.simulation.backends import TrialBatch, create_backend, get_tick_kernel
from flygo.simulation.parameters import SHIU_2024

_LARGE_BATCH_SIZE = 16_384
_COMPARED_TRIAL_COUNT = 1024
_WARM_UP_BATCH_COUNT = 6
_FINE_STEP_SPIKES_PER_S = 1.2e6
_FINE_STEP_DRIVEN_FRACTION = 0.07


def _encode_positions(fly: Fly, boards: list[Board]) -> list[BoolArray]:
    """Return the distinct stimuli of each position: the batches that a game or a training game presents."""
    encoder = get_fly_encoder(fly.name, fly.config, create_game())
    return [deduplicate_stimuli(encoder.encode_actions(board).stimuli)[0] for board in boards]


def _measure_trial_seconds(fly: Fly, batches: list[BoolArray], backend_name: str) -> float:
    """Return the mean time of a trial. Each stimulus is timed the first time that it is presented."""
    agent = fly.agent.fork()
    agent.set_backend(backend_name)
    agent.evaluate_stimuli(batches[0])
    start_time = time.perf_counter()
    for stimuli in batches[1:]:
        agent.evaluate_stimuli(stimuli)
    return (time.perf_counter() - start_time) / sum(map(len, batches[1:]))


def measure_trials(bench: BenchmarkContext, boards: list[Board], scipy_s: float) -> Iterator[Measurement]:
    for prefix, fly, label in (("", bench.default_fly, "default"), ("lines_", bench.fly, "`lines`")):
        batches = _encode_positions(fly, boards)
        trial_s = _measure_trial_seconds(fly, batches, bench.backend)
        description = f"a stimulus trial with the {label} encoder, in batches of {np.mean(list(map(len, batches))):.0f}"
        yield Measurement(f"{prefix}trial_ms", 1000 * trial_s, f"{description}, on {bench.backend}")
        yield Measurement(f"{prefix}trials_per_scipy_step_ratio", scipy_s / trial_s, "the SciPy step over that trial")
    if bench.backend != "cpu":
        yield from _measure_large_batches(bench, np.concatenate(_encode_positions(bench.default_fly, boards)))


def _measure_large_batches(bench: BenchmarkContext, stimuli: BoolArray) -> Iterator[Measurement]:
    """Repeat `stimuli` under new noise. The times include the transfers and every trial that falls back to the CPU."""
    agent = bench.default_fly.agent.fork()
    circuit, settings = agent.circuit, agent.config.trial
    rates = compute_projection_rates(stimuli, circuit.projection_channels, settings)
    trials = TrialBatch(circuit.projection, np.resize(rates, (_LARGE_BATCH_SIZE, rates.shape[1])), settings.tick_count)
    sample = TrialBatch(circuit.projection, trials.rates[:_COMPARED_TRIAL_COUNT], settings.tick_count)
    cpu, other = create_backend("cpu", agent.network.fork()), create_backend(bench.backend, agent.network.fork())
    expected = cpu.run_trials(sample, circuit.mbon)
    cpu_s = measure_seconds(partial(cpu.run_trials, sample, circuit.mbon), 3) / _COMPARED_TRIAL_COUNT
    if not np.array_equal(other.run_trials(trials, circuit.mbon)[:_COMPARED_TRIAL_COUNT], expected):
        raise FlygoError(f'backend "{bench.backend}" gave other spikes than backend "cpu".')
    run_batch = partial(other.run_trials, trials, circuit.mbon)
    measure_seconds(run_batch, _WARM_UP_BATCH_COUNT)
    trial_s = measure_seconds(run_batch, 9) / _LARGE_BATCH_SIZE
    yield Measurement("cpu_batch_trial_ms", 1000 * cpu_s, "a trial in a large batch, on one core")
    yield Measurement(
        "batch_trial_ms", 1000 * trial_s, f"a trial in a batch of {_LARGE_BATCH_SIZE:,}, on {bench.backend}"
    )
    yield Measurement("backend_trial_ratio", cpu_s / trial_s, f"trials a second on {bench.backend} over one core's")


def measure_fine_step(bench: BenchmarkContext) -> Iterator[Measurement]:
    network = build_network(bench.connectome, 0, SHIU_2024)
    network.tick_kernel = get_tick_kernel(bench.backend)
    order = randomness.draw_permutation(0, bench.connectome.ids)
    cells = np.sort(order[: round(_FINE_STEP_DRIVEN_FRACTION * network.neuron_count)])
    duration_s = 0.05 if bench.backend == "cpu" else 1.0
    simulator = peers.create_flygo_simulator(network)
    wall_s, spike_count = peers.measure_at_spike_rate(simulator, cells, _FINE_STEP_SPIKES_PER_S, duration_s)
    description = f"wall time of a simulated second at a 0.1 ms step and {spike_count:,.0f} spikes, on {bench.backend}"
    yield Measurement("fine_step_s", wall_s, description)
