import numpy as np
import pytest

from flygo.embodiment.vision.tether import Tether
from flygo.experiments.image_choice import run_trials
from flygo.players.flies import create_fly

pytestmark = pytest.mark.slow

ROWS = np.broadcast_to((np.arange(64) // 8 % 2)[:, None, None], (64, 64, 3)).astype(np.float32)
IMAGES = ROWS, ROWS.transpose(1, 0, 2)


@pytest.fixture(scope="module")
def new_fly(small):
    return create_fly(small, "iris", 7, encoder_name="lines")


@pytest.fixture(scope="module")
def calibrated_tether(new_fly):
    return Tether(new_fly)


@pytest.fixture
def tether(calibrated_tether):
    yield calibrated_tether
    calibrated_tether.fly.agent.apply_control()
    calibrated_tether.motor.network.clear_silencing()


def measure_rewarded_fraction(tether):
    return np.mean([run_trials(tether, IMAGES, rewarded, 16).get_choice_fraction(rewarded) for rewarded in (0, 1)])


def test_a_conditioned_fly_turns_its_head_to_the_rewarded_picture_on_either_side(tether):
    assert measure_rewarded_fraction(tether) >= 0.8
    choice = run_trials(tether, IMAGES, 1, 5)
    assert choice.measure == "head_turn"
    assert [trial.left for trial in choice.trials] == [0, 1] * 3
    assert all((trial.turn > 0) == (trial.chosen == trial.left) for trial in choice.trials)


@pytest.mark.parametrize("cells", ["dopamine", "visual_projection", "kenyon", "neck"])
def test_conditioning_shows_only_through_every_link_of_the_path(tether, small, cells):
    network = tether.motor.network if cells == "neck" else tether.fly.agent.network
    network.silence_cells(small.select(["pam", "ppl1"] if cells == "dopamine" else cells))
    assert measure_rewarded_fraction(tether) == 0.5


def test_untrained_trials_keep_nothing_of_earlier_conditioning(tether):
    before = run_trials(tether, IMAGES, None, 4)
    run_trials(tether, IMAGES, 0, 2)
    assert run_trials(tether, IMAGES, None, 4) == before


def test_the_tethered_fly_is_a_copy(new_fly, tether, small):
    run_trials(tether, IMAGES, 0, 2)
    assert np.array_equal(
        new_fly.agent.network.synapses.weights,
        create_fly(small, "iris", 7, encoder_name="lines").agent.network.synapses.weights,
    )
    assert (new_fly.extras, new_fly.stats.dopamine_events) == ({}, 0)


def test_a_one_eyed_fly_on_real_wiring_is_judged_by_its_values(patchwork):
    tether = Tether(create_fly(patchwork, "iris", 7, encoder_name="lines"))
    assert run_trials(tether, IMAGES, None, 2).measure == "value"
    assert measure_rewarded_fraction(tether) >= 0.8


def test_visual_stage_that_misses_its_target_is_reported_with_the_cause(new_fly, calibrated_tether, small):
    assert [check.verdict for check in calibrated_tether.checks] == ["pass"] * 3
    blind = new_fly.fork()
    blind.agent.network.silence_cells(small.populations.visual_projection)
    check = Tether(blind).checks[0]
    assert (check.check, check.verdict) == ("visual projection calibration", "fail")
    assert "at the gain limit of 30: their visual input is too weak" in check.detail
