"""flygo's kernel and other simulators behind one interface, so that they can be timed at the same firing rate."""

import importlib.util
import math
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy import sparse

from flygo.arrays import FloatArray, IntArray
from flygo.benchmarks.timing import measure_seconds
from flygo.simulation.network import Network

RunFunction: TypeAlias = Callable[[float], int]
"""Simulates this many seconds, and returns the number of spikes."""
Simulator: TypeAlias = Callable[[IntArray, float], RunFunction]
"""Starts from rest with these cells driven at about this rate in Hz."""

_INITIAL_DRIVE_HZ = 50.0
_RATE_TOLERANCE = 0.05
_WARM_UP_S = 0.06
_MAX_SEARCH_STEPS = 10


class SimulatorTiming(NamedTuple):
    """Both values are for one simulated second."""

    wall_s: float
    spike_count: float


def measure_at_spike_rate(
    simulator: Simulator, cells: IntArray, spikes_per_s: float, duration_s: float
) -> SimulatorTiming:
    """Search for the drive of `cells` that gives `spikes_per_s` in the whole network, and time runs of `duration_s`."""
    drive_hz, low_hz, high_hz = _INITIAL_DRIVE_HZ if spikes_per_s else 0.0, 0.0, math.inf
    for _ in range(_MAX_SEARCH_STEPS):
        run_seconds = simulator(cells, drive_hz)
        run_seconds(_WARM_UP_S)
        measured = run_seconds(duration_s) / duration_s
        if not spikes_per_s or abs(measured - spikes_per_s) <= _RATE_TOLERANCE * spikes_per_s:
            break
        low_hz, high_hz = (drive_hz, high_hz) if measured < spikes_per_s else (low_hz, drive_hz)
        estimate_hz = drive_hz * min(spikes_per_s / max(measured, 1e-9), 4)
        drive_hz = estimate_hz if low_hz < estimate_hz < high_hz else (low_hz + high_hz) / 2
    return SimulatorTiming(measure_seconds(partial(run_seconds, duration_s), 3) / duration_s, measured)


def create_weight_matrix(network: Network) -> sparse.csr_array:
    """Return the weights with a row for each receiver, for `weights @ spikes`."""
    synapses = network.synapses
    arrays = synapses.weights, synapses.targets.view(np.int32), synapses.offsets.astype(np.int32)
    return sparse.csc_array(arrays, shape=(network.neuron_count, network.neuron_count)).tocsr()


def create_flygo_simulator(network: Network) -> Simulator:
    tick_s = network.parameters.tick_s

    def run_seconds(duration_s: float) -> int:
        network.clear_counts()
        network.run(round(duration_s / tick_s))
        return int(network.counts.sum(dtype=np.int32))

    def start_drive(cells: IntArray, drive_hz: float) -> RunFunction:
        network.reset_state()
        network.set_drive(cells, drive_hz * tick_s)
        return run_seconds

    return start_drive


def _create_flybrain_simulator(network: Network, scratch_directory: Path) -> Simulator:
    from flybrain.brain import FlyBrain

    directory, empty, tick_s = scratch_directory / "flybrain", np.zeros(0, np.int64), network.parameters.tick_s
    directory.mkdir(exist_ok=True)
    # With both files present it downloads nothing. Weaker weights prevent runaway activity, so its rate can be set.
    divisor = 10 if network.parameters.normalize_weights else 30 * network.threshold.mean()
    sparse.save_npz(directory / "weights.npz", create_weight_matrix(network) / np.float32(divisor), compressed=False)
    np.savez(directory / "brain.npz", visual=empty, azimuth=empty, cell_type=empty, side=empty)
    peer = FlyBrain(directory, device="cpu", dt=tick_s)

    def start_drive(cells: IntArray, drive_hz: float) -> RunFunction:
        peer.reset(0)
        peer.v[cells, 0] = np.linspace(0, 1, len(cells), endpoint=False)
        injections = [(cells, drive_hz * tick_s)] if len(cells) else []
        return lambda duration_s: sum(len(peer.step(inject=injections)) for _ in range(round(duration_s / tick_s)))

    return start_drive


def _convert_weights(network: Network, threshold_mv: float) -> FloatArray:
    """Return millivolts in which a neuron's inputs sum to `threshold_mv`. Unnormalized weights are in millivolts."""
    parameters = network.parameters
    scale = threshold_mv / parameters.synaptic_gain if parameters.normalize_weights else 1
    return network.synapses.weights * np.float32(scale)


def _create_flybrainer_simulator(network: Network, scratch_directory: Path) -> Simulator:
    from flybrainer import kernel

    synapses = network.synapses
    threshold_mv = kernel.V_THRESH_MV - kernel.V_REST_MV
    weights_mv = _convert_weights(network, threshold_mv)
    peer = kernel.Kernel(synapses.offsets, synapses.targets, weights_mv, ~synapses.fast, np.zeros(network.neuron_count))

    def run_seconds(duration_s: float) -> int:
        counts = np.zeros(network.neuron_count, np.int32)
        peer.run(round(duration_s * 1000 / kernel.DT_MS), counts)
        return int(counts.sum(dtype=np.int32))

    def start_drive(cells: IntArray, drive_hz: float) -> RunFunction:
        peer.reset()
        peer.state.v[cells] += np.linspace(0, threshold_mv, len(cells), endpoint=False)
        drive_mv = np.zeros(network.neuron_count)
        drive_mv[cells] = threshold_mv / (1 - math.exp(-1000 / (drive_hz * kernel.TAU_M_MS))) if drive_hz else 0
        peer.set_drive(drive_mv)
        return run_seconds

    return start_drive


def _create_flycns_simulator(network: Network, scratch_directory: Path) -> Simulator:
    from flycns.dynamics.lif import Drive, LIFParams, LIFReference  # type: ignore[import-not-found, unused-ignore]

    tick_s, synapses = network.parameters.tick_s, network.synapses
    parameters = LIFParams(dt_ms=1000 * tick_s)
    weights_mv = _convert_weights(network, parameters.v_th_mv - parameters.v0_mv)
    peer = LIFReference(synapses.offsets, synapses.targets, weights_mv, parameters)

    def start_drive(cells: IntArray, drive_hz: float) -> RunFunction:
        state = peer.start(Drive(activate=dict.fromkeys(cells.tolist(), drive_hz)))
        return lambda duration_s: sum(len(peer.advance(state)) for _ in range(round(duration_s / tick_s)))

    return start_drive


def create_installed_peers(network: Network, scratch_directory: Path) -> dict[str, Simulator]:
    """Return the installed simulators of the `bench` extra, each on the graph of `network`."""
    factories = {
        "flybrain": _create_flybrain_simulator,
        "flybrainer": _create_flybrainer_simulator,
        "flycns": _create_flycns_simulator,
    }
    return {
        name: create_simulator(network, scratch_directory)
        for name, create_simulator in factories.items()
        if importlib.util.find_spec(name)
    }
