import dataclasses

import numpy as np
import pytest

from flygo import randomness
from flygo.agent.agent import Agent
from flygo.agent.fly import Fly
from flygo.embodiment.vision.board_estimate import Vision
from flygo.errors import FlygoError
from flygo.experiments.capabilities import check_capabilities, check_sight, screen_sight
from flygo.players.flies import create_fly

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def fly(small):
    return create_fly(small, "iris", 0, encoder_name="lines")


def alter_eye_columns(fly, fault, fraction):
    """Return the same individual on a connectome in which `fraction` of the columns have the `fault`."""
    connectome = fly.connectome
    coordinates, is_right = connectome.hex.copy(), connectome.sides.matching("R")
    has_column = coordinates[:, 0] >= 0
    column_keys = np.abs(coordinates.astype(int) @ (2, 200) + is_right)
    is_affected = has_column & (randomness.draw_uniform(1, column_keys) < fraction)
    if fault == "missing":
        coordinates[is_affected] = -1
    elif fault == "left null":
        coordinates[is_affected & ~is_right] = -1
    elif fault == "duplicated":
        coordinates[is_affected, 0] += 1
    elif fault == "all equal":
        coordinates[is_affected] = 1
    elif fault == "shuffled":
        coordinates[is_affected] = np.random.default_rng(0).permutation(coordinates[is_affected])
    return Fly(fly.name, Agent(dataclasses.replace(connectome, hex=coordinates), fly.config, fly.agent.circuit))


def test_generated_connectome_has_every_capability(small):
    report = check_capabilities(small)
    assert [capability.available for capability in report.capabilities.to_dict().values()] == [True] * 3
    verdicts = {check.check: check.verdict for check in report.checks}
    assert [verdicts[name] for name in ("schooling", "motor calibration", "flight", "sight")] == ["pass"] * 4


@pytest.mark.parametrize(
    ("fault", "fraction"), [("missing", 0.4), ("left null", 1), ("left null", 0.99), ("duplicated", 0.1)]
)
def test_sight_works_with_some_columns_missing_null_or_duplicated(fly, fault, fraction):
    checks = check_sight(alter_eye_columns(fly, fault, fraction))
    assert [check.verdict for check in checks] == ["pass"] * 3


@pytest.mark.parametrize(
    ("fault", "fraction", "reason"),
    [
        ("missing", 1, "no eye"),
        ("missing", 0.85, "sight needs 500"),
        ("all equal", 1, "2 of 2 eye columns"),
        ("shuffled", 1, "no retinotopy"),
    ],
)
def test_sight_is_unavailable_with_a_reason_when_the_columns_are_unusable(fly, fault, fraction, reason):
    altered = alter_eye_columns(fly, fault, fraction)
    capability = screen_sight(altered.connectome)
    assert not capability.available
    assert reason in capability.reason
    assert [check.detail for check in check_sight(altered)] == [capability.reason]


def test_fly_with_a_failed_vision_calibration_refuses_to_play_by_sight(fly):
    with pytest.raises(FlygoError, match=r"500 must be.*--senses direct"):
        Vision(alter_eye_columns(fly, "missing", 0.85))
