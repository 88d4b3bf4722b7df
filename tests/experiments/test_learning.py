import numpy as np
import pytest

import flygo


class HebbianRule:
    def update_weights(self, weights, activity):
        return weights + 1e-6 * activity.pre_spikes * activity.post_spikes


class ConstantRule:
    def __init__(self, result):
        self.result = result

    def update_weights(self, weights, activity):
        return self.result(weights)


@pytest.fixture
def isolated_brain(brain):
    """Only the cells that a test drives can fire in the mushroom body."""
    for population in ("kenyon", "pam", "ppl1"):
        brain.drive(population, 1e-9)
    brain.set_learning_rule(flygo.CompartmentRule(learning_rate=0.01, trace_time_constant_s=0.2))
    return brain


def pair_with_dopamine(brain, dopamine_type, delay_s):
    brain.drive(brain.connectome.populations.kenyon[:300], 500, start_s=0.5, stop_s=0.51)
    brain.drive(dopamine_type, 500, start_s=0.5 + delay_s, stop_s=0.51 + delay_s)
    brain.run(1, keep=[])
    return brain.get_weights().query("weight != innate_weight").eval("ratio = weight / innate_weight")


@pytest.mark.parametrize("delay_s", [0, 0.2, 0.4])
@pytest.mark.slow
def test_depression_follows_the_eligibility_trace_in_one_compartment(isolated_brain, small, delay_s):
    changed = pair_with_dopamine(isolated_brain, "PAM11", delay_s)
    assert set(changed.sender_id) <= set(small.ids[small.populations.kenyon[:300]])
    assert "MBON07" in set(changed.receiver_type)
    assert not {"MBON01", "MBON11"} & set(changed.receiver_type)
    ratios = changed.query("receiver_type == 'MBON07'").ratio.to_numpy()
    assert np.log(ratios) == pytest.approx(-0.01 * 5 * np.exp(-delay_s / 0.2), rel=1e-3)


def test_dopamine_before_the_stimulus_changes_nothing(isolated_brain):
    assert pair_with_dopamine(isolated_brain, "PAM11", -0.02).empty


def test_silenced_dopamine_cells_change_nothing(isolated_brain):
    isolated_brain.silence("PAM11")
    assert pair_with_dopamine(isolated_brain, "PAM11", 0).empty


def test_reset_clears_eligibility_traces(isolated_brain):
    isolated_brain.drive("kenyon", 100)
    isolated_brain.run(0.05, keep=[])
    isolated_brain.reset()
    isolated_brain.silence("kenyon")
    isolated_brain.drive("pam", 100)
    isolated_brain.run(0.05, keep=[])
    assert isolated_brain.get_weights().query("weight != innate_weight").empty


def test_custom_rule_is_independent_of_how_runs_are_split(looming_brain):
    looming_brain.set_learning_rule(HebbianRule(), "LC4", "DNp01", interval_s=0.02)
    split = looming_brain.copy()
    looming_brain.run(0.2)
    for seconds in (0.006, 0.1, 0.094):
        split.run(seconds)
    weights = looming_brain.get_weights("LC4", "DNp01")
    assert (weights.weight > weights.innate_weight).all()
    assert weights.equals(split.get_weights("LC4", "DNp01"))
    looming_brain.set_learning_rule(None)
    looming_brain.run(0.1)
    assert weights.equals(looming_brain.get_weights("LC4", "DNp01"))


@pytest.mark.parametrize(
    "rule",
    [
        "hebb",
        HebbianRule,
        ConstantRule(lambda weights: None),
        ConstantRule(lambda weights: weights[1:]),
        ConstantRule(lambda weights: weights * np.nan),
    ],
)
def test_invalid_rule_raises_flygo_error(brain, rule):
    with pytest.raises(flygo.FlygoError, match="rule"):
        brain.set_learning_rule(rule, "LC4", "DNp01")
        brain.run(0.02)
