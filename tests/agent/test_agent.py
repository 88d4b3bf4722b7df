"""Spikes select the action, and only dopamine spikes change the synapses."""

import subprocess
import sys

import numpy as np
import pytest

from flygo.agent.individual import shuffle_wiring
from flygo.agent.settings import SELECTION
from flygo.agent.stimuli import draw_random_stimuli
from flygo.connectome.compartments import compute_innervation

STIMULI = draw_random_stimuli(1, 12, 80, 8)


@pytest.mark.slow
def test_selected_action_drives_the_pool_with_most_recorded_spikes(agent):
    agent.network.start_recording()
    decision = agent.select_action(STIMULI, actions=np.arange(100, 112))
    recording = agent.network.take_recording()
    neurons = recording.get_spikes_between(recording.tick_count - SELECTION.tick_count, recording.tick_count)
    spikes = np.bincount(neurons, minlength=agent.network.neuron_count)[agent.circuit.pool_descending].sum(axis=1)
    assert spikes.max() > 0
    assert np.array_equal(decision.pool_spikes, spikes * (decision.pool_actions >= 0))
    assert spikes[decision.pool_actions == decision.action] == spikes.max()


def test_values_are_the_mean_recorded_mbon_spikes_of_repeated_trials(agent):
    agent.network.start_recording()
    decision, tick_count = agent.select_action(STIMULI), agent.config.trial.tick_count
    recording, trials = agent.network.take_recording(), decision.trial_indices
    assert len(trials) > len(STIMULI)
    assert recording.tick_count == tick_count * len(trials) + SELECTION.tick_count
    means = []
    for valence in (1, -1):
        cells = agent.circuit.mbon[agent.circuit.valence == valence]
        starts = range(0, tick_count * len(trials), tick_count)
        counts = [np.isin(recording.get_spikes_between(start, start + tick_count), cells).sum() for start in starts]
        means.append(np.bincount(trials, counts) / np.bincount(trials) / len(cells))
    assert decision.stimulus_values == pytest.approx((means[0] - means[1]) / 10)


def test_silent_descending_neurons_give_a_random_action(agent):
    agent.apply_dopamine(STIMULI[:1], np.array([0.5]), 1.0)
    assert {agent.select_action(STIMULI, seed).action for seed in range(5)} == {0}
    agent.network.silence_cells(agent.connectome.populations.descending)
    assert len({agent.select_action(STIMULI, seed).action for seed in range(5)}) > 1


@pytest.mark.parametrize("plasticity", ["global", "compartment"])
@pytest.mark.parametrize("error", [0.3, -0.3])
def test_prediction_error_moves_the_value_of_its_stimulus_most(create_variant, plasticity, error):
    agent = create_variant(plasticity=plasticity)
    initial_values = agent.evaluate_stimuli(STIMULI)
    (spikes,) = agent.apply_dopamine(STIMULI[:1], np.array([error]), 1.0)
    changes = (agent.evaluate_stimuli(STIMULI) - initial_values) / error
    assert changes[0] > max(0.2, 1.5 * changes[1:].mean())
    if plasticity == "global":
        assert (spikes.pam > 0, spikes.ppl1 > 0) == (error > 0, error < 0)


@pytest.mark.parametrize("plasticity", ["global", "compartment"])
def test_weights_unchanged_without_dopamine(create_variant, plasticity):
    agent = create_variant(plasticity=plasticity, control="no-dopamine")
    agent.apply_dopamine(STIMULI[:2], np.array([0.5, -0.5]), 1.0)
    assert not agent.learned_gains.any()


def test_dopamine_cells_change_only_the_compartments_that_they_innervate(create_variant):
    agent = create_variant(control="no-pam")
    populations = agent.connectome.populations
    agent.apply_dopamine(STIMULI[:1], np.array([-0.5]), 1.0)
    innervation = compute_innervation(
        agent.connectome, np.append(populations.ppl1, populations.pam), agent.circuit.mbon
    )
    is_innervated = innervation[: len(populations.ppl1)].any(axis=0)[agent.plastic.receivers]
    assert 0 < is_innervated.mean() < 1
    assert agent.plastic.gains.max() == 0 > agent.plastic.gains[is_innervated].min()
    assert not agent.plastic.gains[~is_innervated].any()


def test_untrained_copy_has_its_own_synapses(agent):
    agent.apply_dopamine(STIMULI[:1], np.array([0.5]), 1.0)
    weights, copy = agent.network.synapses.weights.copy(), agent.copy_untrained()
    assert not copy.learned_gains.any()
    copy.apply_dopamine(STIMULI[:1], np.array([-0.5]), 1.0)
    assert np.array_equal(weights, agent.network.synapses.weights)


def test_shuffling_keeps_every_degree_and_moves_most_edges(small):
    shuffled, cells = shuffle_wiring(small, 1), small.populations
    assert np.array_equal(np.bincount(shuffled.targets), np.bincount(small.targets))
    assert (shuffled.targets != small.targets).mean() > 0.9
    assert len({len(graph.edges_between(cells.kenyon, cells.mbon).targets) for graph in (small, shuffled)}) == 1


@pytest.mark.slow
def test_agent_package_imports_with_games_absent():
    script = """
import importlib, pkgutil, sys
sys.modules["flygo.games"] = None
import flygo.agent
print(len([importlib.import_module(each.name) for each in pkgutil.walk_packages(flygo.agent.__path__, "flygo.agent.")]))
"""
    assert int(subprocess.check_output([sys.executable, "-c", script])) > 15
