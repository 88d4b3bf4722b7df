import numpy as np
import pytest

import flygo
from flygo.experiments import runner


def test_two_runs_equal_one_run_on_the_same_clock(brain):
    brain.drive("LC4", 100, "poisson")
    brain.drive("LPLC2", 70)
    expected = brain.copy().run(0.5, record_voltage="DNp01")
    parts = [brain.run(seconds, record_voltage="DNp01") for seconds in (0.13, 0.37)]
    assert parts[1].spikes().times_s[0] == pytest.approx(0.13)
    assert brain.time_s == pytest.approx(0.5)
    actual = flygo.Recording.concatenate(parts)
    assert np.array_equal(actual.counts, expected.counts)
    assert np.array_equal(actual.spikes(), expected.spikes())
    assert np.array_equal(actual.get_voltages().values, expected.get_voltages().values)


def test_silencing_can_be_undone_for_some_cells(looming_brain):
    looming_brain.silence(["LC4", "LPLC2"])
    assert not looming_brain.run(0.1).counts.any()
    looming_brain.unsilence(["LC4_R", "LPLC2_R"])
    left, right = looming_brain.run(0.2).rates_hz(["DNp01_L", "DNp01_R"])
    assert left == 0 < right
    looming_brain.reset()
    assert not looming_brain.run(0.2).counts.any()
    looming_brain.drive(["LC4", "LPLC2"])
    assert looming_brain.run(0.2).rates_hz("DNp01").all()


def test_selected_indices_address_the_same_cells_everywhere(brain, small):
    cells = small.select(type="LC4", side="R")[::-1]
    brain.drive(cells, 100)
    brain.silence(cells[:3])
    recording = brain.run(0.1, keep=cells)
    assert recording.ids(cells).tolist() == small.ids[cells].tolist()
    assert recording.rates_hz(cells).tolist() == [0] * 3 + [100] * (len(cells) - 3)
    assert set(recording.spikes().ids) == set(small.ids[cells[3:]])


def test_rates_for_each_cell_follow_the_requested_order(brain, small):
    first, second = small.ids[small.select("DNp01")].tolist()
    brain.drive([second, first], rate_hz=[10, 20])
    recording = brain.run(1)
    assert recording.rates_hz([second, first]).tolist() == [10, 20]
    assert recording.rates_hz([first, second]).tolist() == [20, 10]
    assert recording.table([second, first])["id"].to_pylist() == [second, first]


def test_poisson_drive_has_poisson_statistics_and_follows_the_seed(brain):
    brain.drive("kenyon", 10, "poisson")
    brain.scale_pathway("kenyon", None, 0)
    counts = brain.copy().run(1).rates_hz("kenyon")
    assert counts.mean() == pytest.approx(10, rel=0.02)
    assert counts.var() == pytest.approx(9.8, rel=0.1)
    assert np.array_equal(counts, brain.copy(0).run(1).rates_hz("kenyon"))
    assert abs(np.corrcoef(counts, brain.copy(1).run(1).rates_hz("kenyon"))[0, 1]) < 0.06


def test_later_scheduled_drive_overrides_earlier_one_only_while_it_lasts(brain):
    brain.drive("DNp01", 50)
    brain.drive("DNp01", flygo.TimedArray([[100, 200], [0, 500]], step_s=0.1), start_s=0.1, stop_s=0.4)
    brain.silence("DNp01_L", start_s=0.5, stop_s=0.6)
    rates = brain.run(0.7).get_binned_rates("DNp01", bin_s=0.1).values
    assert pytest.approx(np.array([[50, 100, 0, 0, 50, 0, 50], [50, 200, 500, 500, 50, 50, 50]])) == rates.T


def test_schedule_of_other_cells_does_not_disturb_a_regular_spike_train(brain):
    brain.drive("LC4", 5)
    expected = brain.copy().run(1).spikes("LC4")
    brain.drive("MN9", flygo.TimedArray([0, 100] * 25, step_s=0.02), start_s=0)
    assert np.array_equal(brain.run(1).spikes("LC4"), expected)


def test_stop_drive_cancels_only_the_named_cells(looming_brain):
    looming_brain.drive("LC4", 50, start_s=0.3)
    looming_brain.run(0.1)
    looming_brain.stop_drive("LC4")
    recording = looming_brain.run(0.4)
    assert recording.rates_hz("LC4").mean() < 1
    assert recording.rates_hz("LPLC2") == pytest.approx(150, abs=3)


def test_injected_current_gives_the_analytic_voltage_and_rate(small):
    brain = flygo.make_brain(small, parameters="shiu2024")
    brain.inject_current("MN9", [5, 14], start_s=0.01)
    recording = brain.run(0.2, record_voltage="MN9")
    times_s, voltages = recording.get_voltages("MN9")
    expected = -52 + 5 * (1 - np.exp(-(times_s + 0.0001 - 0.01).clip(min=0) / 0.02))
    assert voltages[:, 0] == pytest.approx(expected, abs=1e-3)
    assert np.diff(recording.spikes("MN9").times_s) == pytest.approx(0.02 * np.log(2) + 0.0022, abs=2e-4)


def test_driven_cells_have_no_voltage(looming_brain):
    voltages = looming_brain.run(0.05, record_voltage=["DNp01", "LC4"]).get_voltages().values
    assert np.isfinite(voltages[:, :2]).all()
    assert np.isnan(voltages[:, 2:]).all()


def test_scaled_pathway_changes_only_this_brain_until_weights_are_reset(looming_brain):
    clone = looming_brain.copy()
    looming_brain.scale_pathway(["LC4", "LPLC2"], "DNp01_L", 0)
    weights = looming_brain.get_weights("LC4", "DNp01_L")
    assert (weights.weight == 0).all() and (weights.innate_weight > 0).all()
    expected = clone.run(0.2).rates_hz("DNp01")
    assert looming_brain.copy().run(0.2).rates_hz("DNp01").tolist() == [0, expected[1]]
    looming_brain.reset_weights()
    assert np.array_equal(looming_brain.run(0.2).rates_hz("DNp01"), expected)


def test_parameters_set_gain_and_transmitter_signs(small, brain):
    parameters = flygo.NeuronParameters(synaptic_gain=3, transmitter_signs={"acetylcholine": -1})
    weights = flygo.make_brain(small, parameters=parameters).get_weights("LC4", "DNp01").weight
    assert weights.to_numpy() == pytest.approx(-1.5 * brain.get_weights("LC4", "DNp01").weight.to_numpy(), rel=1e-5)


@pytest.mark.parametrize("keep", ["LC4", "DNp01"])
def test_run_stops_before_kept_spikes_exhaust_memory(looming_brain, monkeypatch, keep):
    monkeypatch.setattr(runner, "MAX_KEPT_SPIKES", 1000)
    with pytest.raises(flygo.FlygoError, match="fewer cells in keep"):
        looming_brain.run(3600, keep)


@pytest.mark.parametrize(
    ("parameter", "call"),
    [
        ("cells", lambda brain: brain.drive(None)),
        ("cells", lambda brain: brain.silence(1.5)),
        ("cells", lambda brain: brain.unsilence("DNp1")),
        ("rate_hz", lambda brain: brain.drive("DNp01", [1, 2, 3])),
        ("rate_hz", lambda brain: brain.drive("DNp01", "fast")),
        ("rate_hz", lambda brain: brain.drive("DNp01", [10, float("nan")])),
        ("rate_hz", lambda brain: brain.drive("DNp01", flygo.TimedArray([10, 900], 0.1))),
        ("rate_hz", lambda brain: brain.drive("DNp01", flygo.TimedArray([[1, 2, 3]], 0.1))),
        ("values", lambda brain: flygo.TimedArray([], 0.1)),
        ("step_s", lambda brain: flygo.TimedArray([1], 0)),
        ("process", lambda brain: brain.drive("DNp01", 10, "gamma")),
        ("stop_s", lambda brain: brain.drive("DNp01", start_s=2, stop_s=1)),
        ("start_s", lambda brain: (brain.run(0.1), brain.silence("DNp01", start_s=0.05))),
        ("current", lambda brain: brain.inject_current("DNp01", None)),
        ("seconds", lambda brain: brain.run("1")),
        ("keep", lambda brain: brain.run(1, keep="nothing")),
        ("progress", lambda brain: brain.run(1, progress=True)),
        ("record_voltage", lambda brain: brain.run(3600, record_voltage="kenyon")),
        ("seed", lambda brain: brain.reset(0.5)),
        ("factor", lambda brain: brain.scale_pathway("LC4", "DNp01", float("inf"))),
        ("receivers", lambda brain: brain.scale_pathway("MN9", "apl", 2)),
        ("senders", lambda brain: brain.get_weights(object())),
        ("seed", lambda brain: flygo.make_brain(brain.connectome, seed="1")),
        ("connectome", lambda brain: flygo.make_brain(5)),
        ("parameters", lambda brain: flygo.make_brain(brain.connectome, parameters={"noise_sd": 0})),
        (
            "transmitter_signs",
            lambda brain: flygo.make_brain(
                brain.connectome, 0, brain.parameters.replace(transmitter_signs={"GABA": 1})
            ),
        ),
        ("transmitter_signs", lambda brain: flygo.NeuronParameters(transmitter_signs=[1])),
        ("threshold_range", lambda brain: flygo.NeuronParameters(threshold_range=(0.4, 0.3))),
        ("membrane_time_constant_s", lambda brain: flygo.NeuronParameters(membrane_time_constant_s=0.001)),
        ("noise_sd", lambda brain: flygo.NeuronParameters(noise_sd=-1)),
        ("'tau'", lambda brain: brain.parameters.replace(tau=1)),
    ],
)
def test_invalid_argument_raises_flygo_error_that_names_it(brain, parameter, call):
    with pytest.raises(flygo.FlygoError, match=parameter):
        call(brain)
