"""These tests import no game."""

import pytest

from flygo.agent.agent import Agent
from flygo.agent.config import AgentConfig
from flygo.agent.settings import TrialSettings

CHANNELS = tuple(f"channel {index}" for index in range(80))


@pytest.fixture(scope="session")
def calibrated_agent(small):
    trial = TrialSettings(typical_active_count=8, apl_gain_scales_projection=True)
    return Agent(small, AgentConfig(5, CHANNELS, plasticity="compartment", trial=trial))


@pytest.fixture
def create_variant(calibrated_agent):
    """Return a factory of untrained agents that share the calibration and differ in their configuration."""
    from msgspec.structs import replace

    agent = calibrated_agent
    return lambda **changes: Agent(agent.connectome, replace(agent.config, **changes), agent.circuit)


@pytest.fixture
def agent(calibrated_agent):
    return calibrated_agent.copy_untrained()
