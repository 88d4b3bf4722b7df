"""Both presets against Brian2, an independent simulator, on a generated graph."""

import brian2
import numpy as np
import pytest
from brian2 import ms

from flygo.simulation.parameters import DEFAULT_PARAMETERS, SHIU_2024, generate_noise
from tests.simulation.networks import create_random_network, list_spikes_by_tick

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:.* deprecated.* use '")]

DRIVEN_CELLS = np.arange(150)
INJECTED_CELLS = np.arange(150, 160)
MONITORED_CELLS = np.arange(155, 200)


def run_flygo(network, tick_count, rate_hz, injected_current):
    network.start_recording()
    network.set_poisson_drive(DRIVEN_CELLS, rate_hz * network.parameters.tick_s)
    network.set_injected_current(INJECTED_CELLS, injected_current)
    voltages = network.record_voltages(tick_count, MONITORED_CELLS)
    spikes_by_tick = list_spikes_by_tick(network.take_recording())
    return {(tick, cell) for tick, cells in enumerate(spikes_by_tick) for cell in cells}, voltages


def run_brian2(network, cells, spikes, tick_count, delay, namespace):
    """Replay the driven cells' `spikes`, and return the other cells' spikes and the monitored voltages."""
    brian2.prefs.codegen.target = "numpy"
    step = cells.clock.dt
    ticks, indices = np.array([spike for spike in spikes if spike[1] < len(DRIVEN_CELLS)]).T
    inputs = brian2.SpikeGeneratorGroup(len(DRIVEN_CELLS), indices, ticks * step, dt=step)
    senders = np.repeat(np.arange(network.neuron_count), np.diff(network.synapses.offsets))
    pathways = []
    for source, selected in ((inputs, senders < len(DRIVEN_CELLS)), (cells, senders >= len(DRIVEN_CELLS))):
        pathway = brian2.Synapses(source, cells, "w : 1", on_pre="g_post += w", delay=delay, dt=step)
        pathway.connect(i=senders[selected], j=network.synapses.targets[selected].astype(int))
        pathway.w = network.synapses.weights[selected]
        pathways.append(pathway)
    spike_monitor = brian2.SpikeMonitor(cells)
    state_monitor = brian2.StateMonitor(cells, "v", MONITORED_CELLS, when="end")
    brian2.Network(cells, inputs, *pathways, spike_monitor, state_monitor).run(tick_count * step, namespace=namespace)
    spike_ticks = np.rint(spike_monitor.t / step).astype(int)
    fired = zip(spike_ticks.tolist(), spike_monitor.i[:].tolist(), strict=True)
    return {spike for spike in fired if spike[1] >= len(DRIVEN_CELLS)}, state_monitor.v.T


def assert_same_spikes(actual, expected):
    assert len(expected) > 3000
    assert {spike for spike in actual if spike[1] >= len(DRIVEN_CELLS)} == expected


def test_default_preset_matches_brian2_spike_for_spike():
    network, tick_count = create_random_network(parameters=DEFAULT_PARAMETERS), 400
    actual, actual_voltages = run_flygo(network, tick_count, 120, 0.4)
    equations = """
    dv/dt = (noise(((t_in_timesteps + 1 + noise_offset) % 65536) * dt) + injected + g - v) / (2 * ms / 0.095) : 1
    dg/dt = -g / (8 * ms) : 1
    v_threshold : 1
    injected : 1
    noise_offset : integer
    """
    cells = brian2.NeuronGroup(
        network.neuron_count, equations, threshold="v >= v_threshold", reset="v = 0", method="euler", dt=2 * ms
    )
    cells.v_threshold, cells.noise_offset = network.threshold, network.noise_offsets
    cells.v = network.resting_voltages[network.noise_offsets]
    cells.injected[INJECTED_CELLS] = 0.4
    namespace = {"noise": brian2.TimedArray(generate_noise(), dt=2 * ms)}
    expected, expected_voltages = run_brian2(network, cells, actual, tick_count, 0 * ms, namespace)
    assert_same_spikes(actual, expected)
    assert actual_voltages == pytest.approx(expected_voltages, abs=1e-5)


def test_shiu_preset_matches_brian2_spike_for_spike():
    network, tick_count = create_random_network(parameters=SHIU_2024, degree=40), 2000
    actual, actual_voltages = run_flygo(network, tick_count, 150, 12)
    equations = """
    dv/dt = (-52 - v + g + injected) / (20 * ms) : 1 (unless refractory)
    dg/dt = -g / (5 * ms) : 1 (unless refractory)
    injected : 1 (constant)
    """
    cells = brian2.NeuronGroup(
        network.neuron_count, equations, threshold="v > -45", reset="v = -52; g = 0", refractory=2.2 * ms,
        method="exact", dt=0.1 * ms,
    )  # fmt: skip
    cells.v = -52
    cells.injected[INJECTED_CELLS] = 12
    expected, expected_voltages = run_brian2(network, cells, actual, tick_count, 1.8 * ms, {})
    assert_same_spikes(actual, expected)
    assert actual_voltages == pytest.approx(expected_voltages, abs=2e-3)
