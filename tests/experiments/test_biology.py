"""Each check passes on wiring that has the biology, and fails once that is removed."""

from dataclasses import replace

import numpy as np
import pytest

from flygo.api import make_brain
from flygo.connectome.labels import Labels
from flygo.experiments import biology, capabilities, conditioning, reflexes
from flygo.experiments.learning import CompartmentRule
from flygo.experiments.simulation import Simulation
from flygo.players.flies import create_fly

pytestmark = pytest.mark.slow
LOOMING, SUGAR = reflexes.REFLEXES


@pytest.fixture(scope="module")
def calibrated_fly(small):
    return create_fly(small, "trial", 0, encoder_name="lines")


@pytest.fixture
def fly(calibrated_fly):
    return calibrated_fly.copy_untrained()


@pytest.fixture(scope="module")
def odour_brain(malecns_types):
    return make_brain(malecns_types, calibrate=True)


def scale_pathway(fly, senders, receivers, factor):
    edge_indices, synapses = fly.connectome.edges_between(senders, receivers).edge_indices, fly.agent.network.synapses
    synapses.set_weights(edge_indices, synapses.weights[edge_indices] * factor)


def get_verdicts(results):
    return {result.check: result.verdict for result in results}


def test_check_lists_every_result_with_the_stand_in_caveat(small, flygo, monkeypatch):
    monkeypatch.setattr(conditioning, "ODOUR_PAIR_COUNT", 1)
    monkeypatch.setattr(conditioning, "TEST_TRIAL_COUNT", 1)
    monkeypatch.setattr(reflexes, "CONTROL_SET_COUNT", 2)
    monkeypatch.setattr(reflexes, "DRIVE_S", 0.2)
    monkeypatch.setattr(reflexes, "REFLEXES", (LOOMING, replace(SUGAR, shuffle_count=1)))
    result = flygo("check", "--connectome", "small")
    assert list(result["checks"]) == [
        "rest", "looming", "sugar", "looming-shiu2024", "sugar-shiu2024", "sparse", "conditioning", "compartments",
        "timing",
    ]  # fmt: skip
    assert all(result["checks"][check]["verdict"] == "pass" for check in ("rest", "looming", "sugar", "conditioning"))
    assert "prove nothing" in result["caveat"]


def test_real_looming_detectors_drive_the_giant_fibre(patchwork):
    brain = make_brain(patchwork)
    assert reflexes.check_reflex("", brain, LOOMING, 0).verdict == "pass"
    assert reflexes.check_reflex("", brain, SUGAR, 0).verdict == "not applicable"


def test_sugar_fires_mn9_on_real_wiring_only_under_the_shiu_preset(malecns_types):
    assert reflexes.measure_response(make_brain(malecns_types), SUGAR)[0] == 0
    assert reflexes.measure_response(make_brain(malecns_types, parameters="shiu2024"), SUGAR)[0] > 40


def test_reflexes_fail_when_their_pathways_are_cut(brain):
    brain.scale_pathway(["LC4", "LPLC2"], "DNp01", 0)
    brain.scale_pathway("GNGx2", "MN9", 0)
    assert [reflexes.check_reflex("", brain, reflex, 0).verdict for reflex in (LOOMING, SUGAR)] == ["fail", "fail"]


def test_looming_fails_when_random_visual_cells_also_fire_the_output(brain):
    brain.scale_pathway(["LCr*", "LCx*", "MeVPx*"], "DNp01", 100)
    assert reflexes.check_reflex("", brain, LOOMING, 0).verdict == "fail"


def test_sugar_fails_when_shuffles_preserve_the_reflex(brain, small, monkeypatch):
    monkeypatch.setattr(reflexes, "generate_matched_shuffles", lambda *_: [small])
    assert reflexes.check_reflex("", brain, SUGAR, 0).verdict == "fail"


def test_matched_shuffle_changes_partners_and_preserves_signed_input(small):
    (shuffled,) = reflexes.generate_matched_shuffles(small, 0, 1)
    assert np.mean(shuffled.targets != small.targets) > 0.9
    is_inhibitory = np.repeat(small.signs < 0, np.diff(small.offsets))
    for selected in (is_inhibitory, ~is_inhibitory):
        assert np.array_equal(np.bincount(shuffled.targets[selected]), np.bincount(small.targets[selected]))
        totals = [np.bincount(wiring.targets[selected], small.synapses[selected]) for wiring in (small, shuffled)]
        assert (totals[1] <= 2 * totals[0]).all()


def test_sparseness_passes_only_if_apl_inhibits(fly):
    scale_pathway(fly, "kenyon", "apl", 40)
    scale_pathway(fly, "apl", "kenyon", 3)
    assert biology.check_sparseness(fly.agent).verdict == "pass"
    scale_pathway(fly, "apl", "kenyon", 0)
    assert biology.check_sparseness(fly.agent).verdict == "fail"


def test_conditioning_and_learning_fail_without_dopamine(small, fly, monkeypatch):
    fly.agent.network.silence_cells(small.select(["pam", "ppl1"]))
    assert biology.check_conditioning(fly.agent).verdict == "fail"
    criteria = replace(capabilities.CRITERIA, max_round_count=1, evaluation_game_count=10)
    monkeypatch.setattr(capabilities, "CRITERIA", criteria)
    assert capabilities.check_learning(fly).verdict == "fail"


def test_calibrated_brain_has_the_weights_of_a_new_fly(small, calibrated_fly):
    expected = Simulation(small, calibrated_fly.agent.network).get_weights()
    assert make_brain(small, calibrate=True).get_weights().equals(expected)


class GlobalDopamineRule:
    """Ignores compartments."""

    def update_weights(self, weights, activity):
        activity.dopamine_spikes = activity.dopamine_spikes.max()
        return CompartmentRule().update_weights(weights, activity)


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        (CompartmentRule(), {"compartments": "pass", "timing": "pass"}),
        (GlobalDopamineRule(), {"compartments": "fail", "timing": "pass"}),
        (CompartmentRule(trace_time_constant_s=100), {"compartments": "pass", "timing": "fail"}),
    ],
)
def test_odour_conditioning_needs_compartments_and_a_decaying_trace(odour_brain, monkeypatch, rule, expected):
    monkeypatch.setattr(conditioning, "ODOUR_PAIR_COUNT", 1)
    assert get_verdicts(conditioning.check_odour_conditioning(odour_brain, 0, rule)) == expected


def test_rest_fails_when_kenyon_cells_sustain_their_own_activity(fly):
    scale_pathway(fly, "kenyon", "kenyon", 20)
    assert capabilities.check_rest(fly).verdict == "fail"


def test_action_pools_fail_without_descending_spikes(small, fly):
    fly.agent.network.silence_cells(small.populations.descending)
    assert capabilities.check_action_pools(fly).verdict == "fail"


def test_reflexes_are_checked_on_a_graph_without_a_mushroom_body(small, monkeypatch):
    monkeypatch.setattr(reflexes, "REFLEXES", (LOOMING,))
    monkeypatch.setattr(reflexes, "DRIVE_S", 0.1)
    unlabelled = replace(small, classes=Labels(np.zeros(small.neuron_count, np.int32), ("",)))
    verdicts = get_verdicts(biology.check_biology(unlabelled))
    assert (verdicts["looming"], verdicts["compartments"]) == ("pass", "not applicable")
