import numpy as np
import pytest

from flygo.agent.learning_rules.protocol import Example
from flygo.agent.learning_rules.ranking import compute_errors, teach_examples
from flygo.agent.stimuli import draw_random_stimuli


def test_errors_reward_the_target_and_punish_the_highest_alternatives():
    errors = compute_errors(np.array([0.2, 0.1, 0.0, -0.05, -0.1, -0.15]), np.array([0, 0, 0, 0, 0, 1.0]))
    assert errors[5] > 0 > errors[2] > errors[1] > errors[0]
    assert errors[3] == errors[4] == 0
    assert errors.sum() == pytest.approx(0, abs=1e-6)


def test_correct_and_confident_choice_releases_no_dopamine():
    assert not compute_errors(np.array([0.5, 0.0]), np.array([1.0, 0])).any()


@pytest.mark.parametrize(("control", "learns"), [("none", True), ("random-dopamine", False)])
@pytest.mark.slow
def test_ranking_teaches_the_preferred_stimulus(create_variant, control, learns):
    agent = create_variant(control=control)
    examples = [Example(np.arange(6), draw_random_stimuli(seed, 6, 80, 8), np.eye(6)[seed]) for seed in range(6)]
    for _ in range(8):
        teach_examples(agent, examples)
    correct_count = sum(agent.select_action(each.stimuli).action == each.scores.argmax() for each in examples)
    assert (correct_count == 6) if learns else (correct_count < 4)
    assert agent.stats.positions == 48
