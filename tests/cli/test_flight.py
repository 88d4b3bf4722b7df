import pytest

from flygo.cli.main import main

pytestmark = pytest.mark.slow

LEGS = "front_legs, middle_legs, hind_legs"


@pytest.fixture
def command(small):
    return "flight", "--connectome", small.name, "--body", "procedural"


def test_flight_places_every_stone(flygo, command):
    result = flygo(*command, "--size", 5, "--moves", 3)
    assert (result["connectome"], result["placed"], result["placed_without_fallback"]) == ("small", 3, 3)
    assert 0 < result["max_error_mm"] <= 0.3
    assert result["min_separation_mm"] > 6
    assert {check["verdict"] for check in result["checks"].values()} == {"pass"}


def test_flight_carries_chess_pieces(flygo, command):
    result = flygo(*command, "--game", "chess", "--moves", 2)
    assert (result["transports"], result["placed_without_fallback"], result["fallbacks"]) == (2, 2, 0)


def test_report_leads_with_fallbacks(command, capsys):
    assert main([*command, "--size", "5", "--moves", "1", "--silence", LEGS]) == 0
    first, second, third, _ = capsys.readouterr().out.splitlines()
    assert first == "1 of 1 moves fell back to level 1."
    assert "placed 0 of 1 stones at that level, and 1 in all" in second
    assert third.startswith("Fallbacks 1, missed 4")


def test_flight_refuses_invalid_options(expect_error, command, tmp_path):
    assert "26" in expect_error(*command, "--size", 27)
    assert "Gomoku only" in expect_error(*command, "--size", 9, "--game", "chess")
    assert "wings" in expect_error(*command, "--silence", "wingz")
    assert "nobody" in expect_error(*command, "--fly", "nobody", "--saves", tmp_path)
