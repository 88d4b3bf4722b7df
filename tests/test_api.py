import doctest
import subprocess
import sys
from pathlib import Path

import pytest

import flygo
from flygo import api, paths
from flygo.connectome import registry

MANUAL_PATH = Path(__file__).parents[1] / "docs" / "python-api.md"


def test_importing_flygo_starts_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("FLYGO_HOME", str(tmp_path / "home"))
    script = "import sys, flygo; print({'numpy', 'numba', 'socket'} & set(sys.modules)); flygo.load_fly"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
    assert not (tmp_path / "home" / "connectomes").exists()


def test_package_exports_every_name_of_the_api():
    assert flygo.__all__ == api.__all__


@pytest.mark.slow
def test_manual_examples_give_the_printed_results(stand_in, pretrained_store, monkeypatch, tmp_path):
    # Examples that name no connectome get the small one, on which "ada" is already trained.
    monkeypatch.setattr(registry, "get_default_name", lambda: pretrained_store.connectome.name)
    monkeypatch.setattr(paths, "get_default_saves_directory", lambda: pretrained_store.root)
    monkeypatch.chdir(tmp_path)
    text = MANUAL_PATH.read_text("utf-8").replace("```", "")
    examples = doctest.DocTestParser().get_doctest(text, {}, "manual", "", 0)
    failure_count, example_count = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(examples)
    assert not failure_count
    assert example_count > 50


@pytest.mark.slow
def test_api_and_command_line_select_the_same_move(pretrained_store, request):
    fly, position = flygo.load_fly("ada", "small", pretrained_store.root), "h8 i9 h9 h10"
    arguments = ("move", "fly:ada", position, "--connectome", "small", "--saves", pretrained_store.root)
    printed = request.getfixturevalue("flygo")(*arguments)
    assert fly.move(position) == printed["move"]
    assert set(fly.values(position)) == set(printed["values"])


@pytest.mark.slow
def test_experiments_on_a_saved_brain_do_not_change_the_fly(pretrained_store):
    fly = flygo.load_fly("ada", "small", pretrained_store.root)
    expected, brain = fly.values("h8 i9"), fly.brain()
    brain.silence("kenyon")
    brain.scale_pathway("kenyon", "mbon", 0)
    brain.run(0.01)
    assert fly.values("h8 i9") == expected
    assert any(expected.values())


@pytest.mark.slow
def test_weights_of_a_saved_brain_show_its_learned_gains(pretrained_store, trained_fly):
    weights = flygo.load_fly("ada", "small", pretrained_store.root).brain().get_weights()
    read_out = weights[weights.receiver_id.isin(trained_fly.connectome.ids[trained_fly.agent.circuit.mbon])]
    gains = read_out.sort_values(["sender_id", "receiver_id"]).eval("weight / innate_weight - 1")
    assert gains.to_numpy() == pytest.approx(trained_fly.agent.learned_gains, abs=1e-5)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("parameter", "call"),
    [
        ("name", lambda saves: flygo.load_fly(5, "small", saves)),
        ("saves", lambda saves: flygo.load_fly("ada", "small", 5)),
        ("connectome", lambda saves: flygo.load_fly("ada", 0, saves)),
        ("position", lambda saves: flygo.load_fly("ada", "small", saves).move(5)),
        ("seed", lambda saves: flygo.load_fly("ada", "small", saves).values("h8", seed="a")),
        ("fen", lambda saves: flygo.load_fly("ada", "small", saves).move(fen=5)),
        ("path", lambda saves: flygo.load_agent(None)),
        ("calibrate", lambda saves: flygo.make_brain("small", calibrate="yes")),
        ("calibrate", lambda saves: flygo.make_brain("small", parameters="shiu2024", calibrate=True)),
    ],
)
def test_invalid_argument_raises_flygo_error_that_names_it(pretrained_store, parameter, call):
    with pytest.raises(flygo.FlygoError, match=parameter):
        call(pretrained_store.root)
