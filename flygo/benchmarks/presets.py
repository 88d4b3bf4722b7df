"""The Shiu preset against other simulators of the same model, and the lab bench's sweeps and learning."""

import importlib.util
import math
import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from flygo import api, randomness
from flygo.arrays import IntArray
from flygo.benchmarks import peers
from flygo.benchmarks.timing import BenchmarkContext, Measurement, measure_seconds
from flygo.connectome.cell_indices import mark_indices
from flygo.experiments.networks import build_network
from flygo.simulation.network import Network
from flygo.simulation.parameters import SHIU_2024

_GAINS_MV = {"shiu": SHIU_2024.synaptic_gain, "shiu_weak": 0.1}
"""The published weight causes runaway activity on MaleCNS, so a weaker one covers sparse activity."""
_DRIVEN_CELL_COUNT = 300
_DRIVE_HZ = 100.0
_WARM_UP_S = 0.2
_DURATION_S = 0.2


def run_benchmarks(bench: BenchmarkContext) -> Iterator[Measurement]:
    cells = np.sort(randomness.draw_permutation(0, bench.connectome.ids)[:_DRIVEN_CELL_COUNT])
    has_brian2 = importlib.util.find_spec("brian2") and (shutil.which("g++") or shutil.which("clang++"))
    brian2_timings = {}
    if has_brian2 and not bench.quick:
        network = build_network(bench.connectome, 0, SHIU_2024.replace(synaptic_gain=1))
        brian2_timings = measure_brian2(network, cells, bench.scratch_directory / "brian2")
    for level, gain_mv in _GAINS_MV.items():
        network = build_network(bench.connectome, 0, SHIU_2024.replace(synaptic_gain=gain_mv))
        simulators = {"flygo": peers.create_flygo_simulator(network)}
        simulators |= peers.create_installed_peers(network, bench.scratch_directory)
        timings = {name: _measure_simulator(simulator, cells) for name, simulator in simulators.items()}
        flygo_s, peer_times_s = timings["flygo"].wall_s, [timing.wall_s for timing in timings.values()][1:]
        if brian2_timings:
            timings["brian2"] = brian2_timings[level]
        for name, (wall_s, spike_count) in timings.items():
            description = (
                f"{name}, {gain_mv} mV a synapse: wall time of a simulated second, at {spike_count:,.0f} spikes"
            )
            yield Measurement(f"{level}_{name}_s", wall_s, description)
        if peer_times_s:
            yield Measurement(f"{level}_peer_ratio", min(peer_times_s) / flygo_s, "the fastest peer over flygo")
        if brian2_timings:
            yield Measurement(f"{level}_brian2_ratio", timings["brian2"].wall_s / flygo_s, "Brian2 in C++ over flygo")
    yield from _measure_lab_bench(bench, mark_indices(cells))


def _measure_simulator(simulator: peers.Simulator, cells: IntArray) -> peers.SimulatorTiming:
    run_seconds = simulator(cells, _DRIVE_HZ)
    run_seconds(_WARM_UP_S)
    spike_count = run_seconds(_DURATION_S)
    wall_s = measure_seconds(partial(run_seconds, _DURATION_S), 3)
    return peers.SimulatorTiming(wall_s / _DURATION_S, spike_count / _DURATION_S)


@np.errstate(over="ignore")  # Brian2 compares float32 state with 1e50.
def measure_brian2(network: Network, cells: IntArray, directory: Path) -> dict[str, peers.SimulatorTiming]:
    """Time each gain in Brian2's C++ standalone mode, without compilation or loading. `network` has a gain of 1."""
    import brian2
    from brian2 import ms, second

    brian2.set_device("cpp_standalone", build_on_run=False)
    try:
        equations = """
        dv/dt = (g + injected - v) / (20 * ms) : 1 (unless refractory)
        dg/dt = -g / (5 * ms) : 1 (unless refractory)
        injected : 1 (constant)
        """
        neurons = brian2.NeuronGroup(
            network.neuron_count, equations, threshold="v > 7", reset="v = 0; g = 0", refractory=2.2 * ms,
            method="exact", dt=0.1 * ms, dtype=np.float32,
        )  # fmt: skip
        injected = np.zeros(network.neuron_count)
        injected[cells] = 7 / (1 - math.exp(-(1 / _DRIVE_HZ - SHIU_2024.refractory_s) / 0.020))
        neurons.injected = injected
        synapses = brian2.Synapses(
            neurons, neurons, "w : 1 (constant)\ngain : 1 (shared, constant)", on_pre="g_post += gain * w",
            delay=1.8 * ms, dt=0.1 * ms, dtype=np.float32,
        )  # fmt: skip
        senders = np.arange(network.neuron_count, dtype=np.int32).repeat(np.diff(network.synapses.offsets))
        synapses.connect(i=senders, j=network.synapses.targets.view(np.int32))
        synapses.w = network.synapses.weights
        monitor = brian2.SpikeMonitor(neurons, record=False)
        model = brian2.Network(neurons, synapses, monitor)
        monitor.active = False
        model.run(_WARM_UP_S * second, namespace={})
        monitor.active = True
        model.run(_DURATION_S * second, namespace={})
        brian2.device.build(str(directory), run=False)
        timings = {}
        for level, gain_mv in _GAINS_MV.items():
            brian2.device.run(run_args={synapses.gain: gain_mv}, with_output=False)
            wall_s, spike_count = brian2.device._last_run_time, int(monitor.count[:].sum())
            timings[level] = peers.SimulatorTiming(wall_s / _DURATION_S, spike_count / _DURATION_S)
        return timings
    finally:
        brian2.device.reinit()
        brian2.set_device("runtime")


def _measure_lab_bench(bench: BenchmarkContext, cells: IntArray) -> Iterator[Measurement]:
    brain, trial_count = api.make_brain(bench.connectome, calibrate=True), 8 if bench.quick else 64
    brain.set_backend(bench.backend)
    brain.drive(cells, _DRIVE_HZ, "poisson")
    run_trials = partial(brain.run_trials, 1.0, "descending", trial_count)
    brain.copy().run(0.01)
    serial_s, parallel_s = (measure_seconds(partial(run_trials, jobs)) for jobs in (1, None))
    yield Measurement("sweep_trial_ms", 1000 * parallel_s / trial_count, "a trial of 1 s in a sweep on all cores")
    yield Measurement("sweep_core_ratio", serial_s / parallel_s, "the sweep on one core over that on all")
    brain.drive(bench.connectome.populations.projection[::8], _DRIVE_HZ, "poisson")
    brain.set_learning_rule(api.CompartmentRule())
    brain.run(0.1)
    yield Measurement("learning_s", measure_seconds(partial(brain.run, 1.0), 3), "a simulated second with learning")
