import pytest

from flygo.players.flies import create_fly
from flygo.storage.checkpoint_store import CheckpointStore

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def store(small, tmp_path_factory):
    store = CheckpointStore(tmp_path_factory.mktemp("pair"), small)
    for seed, name in enumerate(("ada", "bo")):
        store.save_fly(create_fly(small, name, seed, encoder_name="lines"))
    return store


@pytest.fixture
def run_correlate(flygo, store):
    options = "--games", 1, "--size", 6, "--connectome", "small", "--saves", store.root
    return lambda *arguments: flygo("correlate", *arguments, *options)


def test_two_copies_of_a_fly_with_the_same_noise_correlate_fully(run_correlate):
    result = run_correlate("fly:ada", "fly:ada")
    assert (result["structural_r"], result["fluctuation_r"]) == pytest.approx((1, 1))
    assert (result["largest_shifted_r"], result["shift_s"]) == pytest.approx((1, 0))
    for population in ("kenyon", "mbon", "descending"):
        assert result["populations"][population] == pytest.approx({"structural_r": 1, "fluctuation_r": 1})


def test_two_individuals_correlate_beyond_chance_with_direct_senses_but_not_with_eyes(run_correlate):
    direct, eyes = (run_correlate("fly:ada", "fly:bo", "--senses", senses) for senses in ("direct", "eyes"))
    assert direct["fluctuation_band"][1] < direct["fluctuation_r"] < 0.9
    assert (direct["largest_shifted_r"], direct["shift_s"]) == (pytest.approx(direct["fluctuation_r"]), 0)
    assert eyes["fluctuation_band"][0] < eyes["fluctuation_r"] < eyes["fluctuation_band"][1] < 0.1
    assert 0 < direct["active_share"] < eyes["active_share"] < 1


def test_correlate_refuses_a_player_that_is_no_fly(expect_error):
    assert "Only two flies" in expect_error("correlate", "classic", "naive:ada")
