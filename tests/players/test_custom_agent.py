import doctest
from pathlib import Path

import numpy as np
import pytest

import flygo

PREFERRED, AVOIDED = [{"a", "c"}, {"b", "d"}], [{"a", "d"}, {"b", "c"}]


@pytest.fixture(scope="module")
def agent(small):
    return flygo.create_agent(list("abcdef"), small)


def teach_preference(agent, preferred, avoided):
    for _ in range(15):
        for stimulus, target in [*((each, 0.3) for each in preferred), *((each, -0.3) for each in avoided)]:
            agent.apply_dopamine(stimulus, float(np.clip(target - agent.evaluate_stimuli([stimulus])[0], -1, 1)))


@pytest.mark.slow
@pytest.mark.parametrize("channel_count", [6, 200, 5000])
def test_agent_learns_a_preference_that_no_weighted_sum_has(small, channel_count):
    agent = flygo.create_agent([*"abcd", *map(str, range(channel_count - 4))], small)
    teach_preference(agent, PREFERRED, AVOIDED)
    assert agent.evaluate_stimuli(PREFERRED).min() > agent.evaluate_stimuli(AVOIDED).max() + 0.05
    assert [agent.select_action([*AVOIDED, stimulus]) for stimulus in PREFERRED] == [2, 2]


@pytest.mark.slow
def test_agent_separates_large_overlapping_stimuli(small):
    channels, generator = list(map(str, range(200))), np.random.default_rng(0)
    stimuli = [set(generator.choice(channels[:60], 15, replace=False)) for _ in range(10)]
    agent = flygo.create_agent(channels, small)
    teach_preference(agent, stimuli[:5], stimuli[5:])
    assert agent.evaluate_stimuli(stimuli[:5]).min() > agent.evaluate_stimuli(stimuli[5:]).max() + 0.2


@pytest.mark.slow
def test_loaded_agent_continues_exactly(agent, tmp_path):
    agent.apply_dopamine({"a"}, 0.5)
    agent.save(tmp_path / "agent.npz")
    loaded = flygo.load_agent(tmp_path / "agent.npz")
    assert loaded.channels == tuple("abcdef")
    assert np.array_equal(loaded.evaluate_stimuli(PREFERRED), agent.evaluate_stimuli(PREFERRED))
    assert loaded.apply_dopamine({"b"}, -0.4) == agent.apply_dopamine({"b"}, -0.4)
    assert np.array_equal(loaded.evaluate_stimuli([{"b"}]), agent.evaluate_stimuli([{"b"}]))


def test_save_replaces_only_its_own_file(agent, tmp_path):
    path = tmp_path / "notes.txt"
    path.write_text("results")
    with pytest.raises(flygo.FlygoError, match="force=True"):
        agent.save(path)
    assert path.read_text() == "results"
    agent.save(path, force=True)
    agent.save(path)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda agent: agent.evaluate_stimuli([{"z"}]), "'z', which is not one of channels"),
        (lambda agent: agent.evaluate_stimuli({"a"}), "must be a set of channel names"),
        (lambda agent: agent.select_action([]), "at least one stimulus"),
        (lambda agent: agent.apply_dopamine({"a"}, 1.5), "prediction_error must be a number between -1 and 1"),
        (lambda agent: agent.apply_dopamine({"a"}, float("nan")), "prediction_error"),
        (lambda agent: flygo.create_agent(["a", "a"], "small"), "channels must be"),
        (lambda agent: flygo.load_agent("missing.npz"), "path must name a file"),
    ],
)
def test_invalid_argument_is_named(agent, call, message):
    with pytest.raises(flygo.FlygoError, match=message):
        call(agent)


@pytest.mark.slow
def test_manual_examples_run(stand_in, tmp_path, monkeypatch):
    text = (Path(__file__).parents[2] / "docs" / "agent.md").read_text("utf-8").replace("```", "")
    monkeypatch.chdir(tmp_path)
    failed, attempted = doctest.DocTestRunner().run(doctest.DocTestParser().get_doctest(text, {}, "agent.md", "", 0))
    assert (failed, attempted > 10) == (0, True)
