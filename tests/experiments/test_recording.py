import numpy as np
import pytest
from matplotlib.figure import Figure

import flygo


@pytest.fixture(scope="module")
def recording(resting_brain):
    brain = resting_brain.copy()
    brain.drive(["LC4", "LPLC2"])
    brain.run(0.1)
    return brain.run(0.25, keep=["DNp01", "LC4"], record_voltage="DNp01")


def test_spikes_rates_and_tables_agree(recording):
    times_s, ids = recording.spikes("DNp01")
    counts = [np.count_nonzero(ids == neuron_id) for neuron_id in recording.ids("DNp01")]
    assert recording.table("DNp01")["spikes"].to_pylist() == counts == (recording.rates_hz("DNp01") / 4).tolist()
    assert recording.to_pandas("DNp01").spikes.tolist() == counts
    spikes = recording.to_pandas("DNp01", "spikes")
    assert (spikes.time_s.tolist(), spikes.id.tolist()) == (times_s.tolist(), ids.tolist())
    assert 0.1 <= times_s[0] < times_s[-1] < 0.35


def test_binned_rates_match_windowed_rates_including_the_short_last_bin(recording):
    times_s, rates = recording.get_binned_rates("DNp01", bin_s=0.1)
    assert times_s == pytest.approx([0.1, 0.2, 0.3])
    expected = [recording.rates_hz("DNp01", start_s, min(start_s + 0.1, 0.35)) for start_s in (0.1, 0.2, 0.3)]
    assert rates.all()
    assert rates == pytest.approx(np.array(expected))
    frame = recording.to_pandas("DNp01", "rates", bin_s=0.1)
    assert frame.pivot(index="time_s", columns="side", values="rate_hz").to_numpy() == pytest.approx(rates)


def test_voltage_is_reset_at_the_time_of_each_spike(recording):
    voltages = recording.to_pandas("DNp01_R", "voltages")
    assert voltages.time_s[voltages.voltage == 0].tolist() == recording.spikes("DNp01_R").times_s.tolist()


def test_spikes_that_were_not_kept_are_still_counted(recording):
    assert set(recording.spikes().ids) == set(recording.ids(["DNp01", "LC4"]))
    assert recording.rates_hz("LPLC2").all()


def test_saved_recording_is_small_and_loads_unchanged(recording, tmp_path):
    path = tmp_path / "光 1.npz"
    recording.save(path)
    recording.save(str(path))
    loaded = flygo.Recording.load(path)
    assert path.stat().st_size < 4 * len(recording.spike_cells) + 5000
    assert np.array_equal(loaded.counts, recording.counts)
    for kind in ("spikes", "voltages"):
        assert loaded.to_pandas(kind=kind).equals(recording.to_pandas(kind=kind))
    with pytest.raises(flygo.FlygoError, match="not kept"):
        loaded.spikes("LPLC2")


def test_save_replaces_other_content_only_with_force(recording, tmp_path):
    path = tmp_path / "notes.npz"
    path.write_text("mine")
    with pytest.raises(flygo.FlygoError, match="force"):
        recording.save(path)
    assert path.read_text() == "mine"
    recording.save(path, force=True)
    assert flygo.Recording.load(path).seconds == recording.seconds


def test_truncated_file_and_other_connectome_are_rejected(recording, stand_in, tmp_path):
    path = tmp_path / "run.npz"
    recording.save(path)
    with pytest.raises(flygo.FlygoError, match="recorded on"):
        flygo.Recording.load(path, stand_in)
    path.write_bytes(path.read_bytes()[:2000])
    with pytest.raises(flygo.FlygoError, match="not a readable recording"):
        flygo.Recording.load(path)


def test_plots_draw_the_recorded_values(recording):
    raster, rates, voltages, anatomy = Figure().subplots(4)
    assert recording.plot_raster("DNp01", ax=raster).lines[0].get_xdata() == pytest.approx(recording.spikes("DNp01")[0])
    steps = recording.plot_rates({"giant fibre": "DNp01"}, bin_s=0.1, ax=rates).patches[0].get_data().values
    assert steps == pytest.approx(recording.get_binned_rates("DNp01", 0.1).values.mean(axis=1))
    assert np.array_equal(recording.plot_voltages(ax=voltages).lines[1].get_ydata(), recording.voltages[:, 1])
    assert len(recording.plot_anatomy(ax=anatomy).collections[0].get_offsets()) == np.count_nonzero(recording.counts)


@pytest.mark.parametrize(
    ("message", "call"),
    [
        ("keep", lambda recording: recording.spikes("LPLC2")),
        ("record_voltage", lambda recording: recording.get_voltages("LC4")),
        ("start_s", lambda recording: recording.rates_hz("DNp01", start_s=0)),
        ("stop_s", lambda recording: recording.rates_hz("DNp01", 0.3, 0.2)),
        ("bin_s", lambda recording: recording.get_binned_rates(bin_s=0)),
        ("kind", lambda recording: recording.to_pandas(kind="volts")),
        ("view", lambda recording: recording.plot_anatomy(view="below")),
        ("ax", lambda recording: recording.plot_rates("DNp01", ax=3)),
        ("cells", lambda recording: recording.plot_raster([])),
        ("path", lambda recording: recording.save(None)),
        ("path", lambda recording: flygo.Recording.load("missing.npz")),
        ("consecutive", lambda recording: flygo.Recording.concatenate([recording, recording])),
        ("recordings", lambda recording: flygo.Recording.concatenate(recording)),
    ],
)
def test_invalid_argument_raises_flygo_error_that_names_it(recording, message, call):
    with pytest.raises(flygo.FlygoError, match=message):
        call(recording)
