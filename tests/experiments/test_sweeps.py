import pytest

import flygo


def drive_detectors(brain, drive_hz, silenced):
    brain.drive(["LC4", "LPLC2"], drive_hz, "poisson")
    brain.silence(silenced)


def test_each_row_equals_a_separate_run_whatever_the_job_count(brain, small):
    grid = {"drive_hz": [80, 150], "seed": [0, 5], "silenced": [[], ["LC4_L"]], "synaptic_gain": [2.5]}
    table = brain.run_sweep(grid, drive_detectors, seconds=0.2, watch="DNp01", trials=2, jobs=3)
    assert list(table.columns[:6]) == [*grid, "trial", "id"]
    assert len(table) == 2 * 2 * 2 * 2 * 2
    assert table.equals(brain.run_sweep(grid, drive_detectors, seconds=0.2, watch="DNp01", trials=2, jobs=1))
    separate = flygo.make_brain(small, 5, flygo.NeuronParameters(synaptic_gain=2.5))
    separate.reset(1)
    drive_detectors(separate, 150, "LC4_L")
    rows = table.query("drive_hz == 150 and seed == 5 and silenced == 'LC4_L' and trial == 1")
    assert rows.rate_hz.tolist() == separate.run(0.2).rates_hz("DNp01").tolist()
    assert table.groupby("silenced").rate_hz.mean().idxmax() == "none"


def test_trials_differ_in_noise_and_leave_the_brain_unchanged(brain):
    brain.drive(["LC4", "LPLC2"], 100, "poisson")
    table = brain.run_trials(0.2, watch="DNp01", trials=4)
    assert table.groupby("trial").spikes.agg(tuple).nunique() > 1
    assert table.query("trial == 0").rate_hz.tolist() == brain.run(0.2).rates_hz("DNp01").tolist()


def test_weights_changed_by_setup_do_not_reach_other_runs(looming_brain):
    def scale_input(brain, factor):
        brain.scale_pathway(["LC4", "LPLC2"], "DNp01", factor)

    grid = {"factor": {"cut": 0, "intact": 1}}
    rates = looming_brain.run_sweep(grid, scale_input, seconds=0.2, watch="DNp01", jobs=1).groupby("factor").rate_hz
    assert rates.mean().to_dict() == {"cut": 0, "intact": looming_brain.run(0.2).rates_hz("DNp01").mean()}


def test_schedule_keeps_its_times_under_a_preset_with_another_tick(brain):
    brain.drive("MN9", 100, start_s=0.05)
    table = brain.run_sweep({"parameters": ["flygo", "shiu2024"]}, seconds=0.1, watch="MN9")
    assert table.spikes.tolist() == [5] * 4


def test_model_sweep_does_not_discard_scaled_weights(brain):
    brain.scale_pathway("LC4", "DNp01", 0)
    with pytest.raises(flygo.FlygoError, match="in setup"):
        brain.run_sweep({"seed": [1]}, seconds=0.1, watch="DNp01")


@pytest.mark.parametrize(
    ("message", "arguments"),
    [
        ("grid", {"grid": [1, 2]}),
        ("grid", {"grid": {"seed": 3}}),
        ("drive_hz", {"grid": {"rate_hz": [3]}}),
        ("setup", {"grid": {"drive_hz": [3]}}),
        ("silenced", {"grid": {"drive_hz": [3]}, "setup": drive_detectors}),
        ("rate_hz", {"grid": {"drive_hz": [900], "silenced": [[]]}, "setup": drive_detectors}),
        ("delay_s", {"grid": {"delay_s": [0.1]}, "setup": lambda brain, delay_s=0: None}),
        ("noise_sd", {"grid": {"noise_sd": [0, -1]}}),
        ("trials", {"trials": 0}),
        ("rows", {"trials": 100_000, "watch": "kenyon"}),
        ("backend", {"backend": "tpu"}),
        ("jobs", {"jobs": -1}),
        ("watch", {"watch": None}),
    ],
)
def test_invalid_argument_raises_flygo_error_that_names_it(brain, message, arguments):
    with pytest.raises(flygo.FlygoError, match=message):
        brain.run_sweep(**{"grid": {}, "seconds": 0.1, "watch": "DNp01", **arguments})
