from dataclasses import replace

import numpy as np
import pytest

from flygo.agent.config import TrainingStats
from flygo.agent.fly import Fly
from flygo.agent.learning_rules.comparison import Targets
from flygo.agent.learning_rules.reward_shaping import RewardShapingModel
from flygo.agent.stimuli import draw_random_stimuli


@pytest.mark.parametrize(("advantage", "is_forced", "sign"), [(0.5, False, 1), (-0.5, False, -1), (0.5, True, 0)])
def test_advantage_reinforces_a_free_choice_against_its_alternative(agent, advantage, is_forced, sign):
    fly, decision = Fly("test", agent), agent.select_action(draw_random_stimuli(0, 6, 80, 8))
    selected = decision.get_stimulus_index(decision.action)
    pair = [selected, (selected + 1) % 6]
    model = RewardShapingModel(fly)
    model.update_trace(replace(decision, stimulus_values=np.isin(np.arange(6), pair) * 1.0), is_forced)
    model.update_bonus(advantage)
    selected_bonus, alternative_bonus = RewardShapingModel(fly).compute_bonus(decision.stimuli[pair])
    assert np.sign(selected_bonus - alternative_bonus) == sign


def test_constant_result_has_a_vanishing_advantage():
    stats = TrainingStats()
    advantages = [stats.update_baseline("black against classic", 1) for _ in range(60)]
    assert advantages[0] == stats.update_baseline("white against classic", 1) == 0.5
    assert 0 < advantages[-1] < 0.02


def test_bonus_never_outranks_a_forcing_move():
    targets = Targets(scores=np.array([0.7, 1.5, 0.3]), forcing_scores=np.array([0.7, 0, 0]))
    assert targets.compute_margins(np.array([0, 1, 1]), np.array([1, 0, 2])) == pytest.approx([0.1, 0, 0.1])
