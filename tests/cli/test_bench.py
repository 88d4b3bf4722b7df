import pytest


@pytest.mark.slow
def test_bench_reports_the_contracts_keys_and_every_level_of_activity(small, flygo):
    result = flygo("bench", "--quick", "--only", "kernel", "--connectome", "small")
    assert result["connectome"] == "small"
    assert result["tick_speedup_ratio"] == pytest.approx(result["scipy_tick_ms"] / result["tick_ms"])
    assert result["move_scipy_steps_ratio"] == pytest.approx(result["move_ms"] / result["scipy_tick_ms"])
    assert {f"{level}_flygo_s" for level in ("rest", "play", "0.1_percent", "1_percent", "5_percent")} <= set(result)
