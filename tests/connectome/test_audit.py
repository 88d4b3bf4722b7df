from dataclasses import replace

import pytest

from flygo.connectome.audit import audit_connectome

NEURONS = {1: {"class": "Kenyon_Cell"}, 2: {"class": "MBON"}, 3: {"type": "APL"}}
TRANSMITTERS = {1: "acetylcholine", 3: "gaba"}


def run_audit(connectome):
    return {result.check: result for result in audit_connectome(connectome)}


@pytest.mark.slow
def test_real_wiring_passes(patchwork):
    assert {result.verdict for result in audit_connectome(patchwork)} == {"pass"}


def test_transposed_weights_fail(read_test_connectome):
    assert run_audit(read_test_connectome(NEURONS, [(1, 2, 40), (2, 1, 1)]))["direction"].verdict == "pass"
    assert run_audit(read_test_connectome(NEURONS, [(2, 1, 40), (1, 2, 1)]))["direction"].verdict == "fail"
    assert run_audit(read_test_connectome(NEURONS, [(3, 1, 40)]))["direction"].verdict == "not applicable"


def test_predicted_transmitters_in_place_of_the_consensus_fail(read_test_connectome):
    result = run_audit(read_test_connectome(NEURONS, [(1, 2, 4)], TRANSMITTERS))["signs"]
    assert result.verdict == "pass"
    assert "1 neurons have no known transmitter" in result.detail
    assert (
        run_audit(read_test_connectome(NEURONS, [(1, 2, 4)], {**TRANSMITTERS, 1: "dopamine"}))["signs"].verdict
        == "fail"
    )


def test_transmitter_name_without_a_sign_fails(read_test_connectome):
    connectome = read_test_connectome(NEURONS, [(1, 2, 4)], TRANSMITTERS)
    stored_by_version_0_1 = replace(connectome, transmitters=connectome.transmitters.map_names(lambda name: name[:3]))
    result = run_audit(stored_by_version_0_1)["signs"]
    assert (result.verdict, "ace, gab" in result.detail) == ("fail", True)


def test_missing_populations_are_named(read_test_connectome):
    result = run_audit(read_test_connectome(NEURONS, [(1, 2, 4)]))["populations"]
    assert result.verdict == "fail"
    assert all(name in result.detail for name in ("pam", "ppl1", "ALPN", "descending"))
    assert "kenyon" not in result.detail


def test_only_malecns_is_compared_with_the_published_counts(small):
    assert "published counts" not in run_audit(small)
    result = run_audit(replace(small, name="malecns"))["published counts"]
    assert result.verdict == "fail"
    assert "(published: 166,700)" in result.detail
    assert "ppl1" not in result.detail
