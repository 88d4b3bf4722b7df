from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from flygo.agent.fly import Fly
from flygo.session.shared_weights import SharedIndividual
from flygo.training.trainer import play_training_game


@pytest.mark.slow
def test_flies_that_share_weights_learn_exactly_as_they_would_alone(trained_fly):
    alone = [trained_fly, trained_fly.copy_untrained()]
    individual = SharedIndividual(trained_fly.agent.copy_untrained())
    shared = [Fly(fly.name, individual.create_untrained_agent()) for fly in alone]
    for fly, original in zip(shared, alone, strict=True):
        fly.restore_learned_state(original.copy_learned_state())
    with ThreadPoolExecutor(2) as executor:
        games = [loop.state.actions for loop in executor.map(play_training_game, shared)]
    assert games == [play_training_game(fly).state.actions for fly in alone]
    assert games[0] != games[1]
    for fly, original in zip(shared, alone, strict=True):
        assert np.array_equal(fly.agent.learned_gains, original.agent.learned_gains)


@pytest.mark.slow
def test_a_manipulation_and_a_recording_stay_with_their_own_fly(trained_fly):
    individual, populations = SharedIndividual(trained_fly.agent.copy_untrained()), trained_fly.connectome.populations
    stimuli = np.eye(3, len(trained_fly.config.channel_names), dtype=bool)

    def record_decision(agent, is_manipulated):
        if is_manipulated:
            agent.network.silence_cells(populations.kenyon)
            agent.network.set_background_drive(populations.pam, 0.1)
        agent.network.start_recording()
        agent.select_action(stimuli, seed=4)
        recording = agent.network.take_recording()
        return [sorted(recording.get_spikes_between(tick, tick + 1)) for tick in range(recording.tick_count)]

    shared = [record_decision(individual.create_untrained_agent(), flag) for flag in (True, False)]
    assert shared == [record_decision(trained_fly.agent.copy_untrained(), flag) for flag in (True, False)]
    assert shared[0] != shared[1]
