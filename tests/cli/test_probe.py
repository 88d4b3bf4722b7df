import pandas as pd
import pytest
from PIL import Image

from flygo.api import make_brain
from flygo.cli.cell_names import split_names

LOOMING = ("probe", "--connectome", "small", "--drive", "LC4,LPLC2", "--seconds", 0.3)


@pytest.mark.slow
def test_probe_reports_and_plots_rates(small, flygo, tmp_path):
    rates = flygo(*LOOMING, "--watch", "DNp01,DLMn a, b", "--plot", tmp_path / "光栅.png")["rates_hz"]
    assert list(rates) == ["DNp01", "DLMn a, b"]
    assert rates["DNp01"] > 50 > rates["DLMn a, b"]
    with Image.open(tmp_path / "光栅.png") as image:
        assert image.width > 1000
    assert 0 < flygo(*LOOMING, "--watch", "DNp01", "--silence", "LC4")["rates_hz"]["DNp01"] < rates["DNp01"]


@pytest.mark.parametrize(("process", "preset"), [("regular", "flygo"), ("poisson", "shiu2024")])
def test_probe_gives_the_spikes_of_make_brain_with_the_same_seed(small, flygo, tmp_path, process, preset):
    options = ("--seed", 5, "--process", process, "--preset", preset, "--seconds", 0.1)
    flygo(*LOOMING, "--watch", "DNp01", *options, "--output", tmp_path / "rates.parquet")
    brain = make_brain(small, seed=5, parameters=preset)
    brain.drive(["LC4", "LPLC2"], process=process)
    table = pd.read_parquet(tmp_path / "rates.parquet")
    assert table.rate_hz.tolist() == brain.run(0.1).rates_hz(table.id).tolist()


def test_trials_match_the_api_and_give_each_neuron_a_mean_and_deviation(small, flygo, tmp_path):
    result = flygo(*LOOMING, "--watch", "DNp01", "--process", "poisson", "--trials", 3, "--output", tmp_path / "a.csv")
    brain = make_brain(small)
    brain.drive(["LC4", "LPLC2"], process="poisson")
    expected = brain.run_trials(0.3, "DNp01", trials=3)
    assert result["trial_rates_hz"]["DNp01"] == pytest.approx(expected.groupby("trial").rate_hz.mean().tolist())
    rows = pd.read_csv(tmp_path / "a.csv").query("type == 'DNp01'")
    statistics = expected.groupby("id").rate_hz.agg(["mean", "std"]).to_numpy()
    assert rows[["rate_hz", "rate_sd_hz"]].to_numpy() == pytest.approx(statistics, rel=1e-5)


@pytest.mark.slow
@pytest.mark.parametrize(("option", "name"), [("--plot", "a.svg"), ("--plot", "a.pdf"), ("--output", "a.csv")])
def test_file_with_other_content_is_replaced_only_with_force(small, flygo, expect_error, tmp_path, option, name):
    arguments = (*LOOMING, "--watch", "DNp01", option, tmp_path / name)
    (tmp_path / name).write_text("mine")
    assert "--force" in expect_error(*arguments)
    assert (tmp_path / name).read_text() == "mine"
    flygo(*arguments, "--force")
    flygo(*arguments)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["--watch", "DNp1"], "DNp01"),
        (["--watch", " ,"], "names no cells"),
        (["--watch", "MN9", "--rate", "nan"], "0 and 500"),
        (["--watch", "MN9", "--seconds", "1e9"], "and 3600"),
        (["--watch", "MN9", "--plot", "raster.txt"], ".png"),
        (["--watch", "MN9", "--output", "rates.xls"], ".csv"),
    ],
)
def test_invalid_option_is_rejected_with_the_fix(small, expect_error, arguments, expected):
    assert expected in expect_error(*LOOMING, *arguments)


def test_commas_split_names_except_within_a_type():
    assert split_names(["LC4, DLMn a, b_L,MN9,", "LC4,7"], ["DLMn a, b"]) == ["LC4", "DLMn a, b_L", "MN9", "7"]
