import dataclasses

import numpy as np
import pytest

from flygo.agent.action_selection import count_selective_pools
from flygo.agent.agent import Agent
from flygo.agent.calibration import MAX_GAIN, check_calibration, find_persistent_cells, fit_gains
from flygo.agent.config import AgentConfig
from flygo.agent.stimuli import draw_random_stimuli


def test_fit_gains_converges_to_the_target_and_stops_at_the_limit():
    gains, sensitivities, applied = np.ones(3), np.array([4.0, 0.1, 1e-6]), []
    fit_gains(gains, lambda values: applied.append(values.copy()), lambda _: 1 / (sensitivities * gains), (0.7,) * 12)
    assert gains == pytest.approx([0.25, 10, MAX_GAIN], rel=0.01)
    assert np.array_equal(applied[-1], gains)


@pytest.mark.slow
@pytest.mark.parametrize("graph", ["small", "patchwork"])
def test_calibration_gives_sparse_individual_codes_selective_pools_and_silence(graph, calibrated_agent, request):
    config = calibrated_agent.config
    first, second = (
        Agent(request.getfixturevalue(graph), AgentConfig(seed, config.channel_names, trial=config.trial))
        for seed in (1, 2)
    )
    stimuli = draw_random_stimuli(99, 40, 80, 8)
    codes = [agent.runner.present_stimuli(stimuli, agent.circuit.kenyon) > 0 for agent in (first, second)]
    assert 0.08 < codes[0].mean() < 0.16
    assert (codes[0] & codes[1]).sum() < 0.3 * codes[0].sum()
    assert count_selective_pools(first.runner) == 64
    assert len(find_persistent_cells(first.runner)) == 0
    assert [result.verdict for result in check_calibration(first.runner)] == ["pass"] * 4


def test_population_outside_the_tolerance_is_reported_with_its_cause(agent):
    circuit = agent.circuit
    agent.network.silence_cells(circuit.mbon[::2])
    (result,) = (each for each in check_calibration(agent.runner) if each.check == "mbon calibration")
    assert result.verdict == "fail"
    assert f"{len(circuit.mbon[::2])} of {len(circuit.mbon)} units never fire" in result.detail
    agent.runner.circuit = dataclasses.replace(circuit, mbon_gain=np.full(len(circuit.mbon), MAX_GAIN))
    assert any("gains are at the limit" in each.detail for each in check_calibration(agent.runner))
