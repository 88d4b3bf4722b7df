import pytest

from flygo.training.evaluation import estimate_elo
from flygo.training.match import MatchResult


@pytest.mark.slow
def test_exam_reports_the_ladder_and_changes_no_fly(flygo, pretrained_store):
    files = {path: path.read_bytes() for path in pretrained_store.root.rglob("*.npz")}
    location = ("--connectome", "small", "--saves", pretrained_store.root)
    result = flygo("exam", "fly:ada", "--games", 2, "--against", "naive:ada", *location)
    assert list(result["ladder"]) == ["random", "classic", "teacher", "expert", "naive:ada"]
    assert (result["ladder"]["random"]["score"], result["ladder"]["classic"]["opponent_elo"]) == (1, 1000)
    assert list(result["puzzles"]) == ["win_in_one", "must_block", "unstoppable_four", "stop_open_three"]
    assert files == {path: path.read_bytes() for path in pretrained_store.root.rglob("*.npz")}


@pytest.mark.slow
def test_forfeits_give_no_score_and_no_elo(expect_error, crashing_engine):
    assert "Every game was forfeited" in expect_error("exam", "random", "--games", 2, "--against", crashing_engine)


def test_exam_with_a_puzzle_file_skips_the_ladder(flygo, tmp_path):
    four = "h8 a1 h9 a3 h10 h7 h11 a5"
    (tmp_path / "p.csv").write_text(f"kind,moves,answers\nwin_in_one,{four},h12\nwin_in_one,{four},o15\n")
    result = flygo("exam", "classic", "--puzzles", tmp_path / "p.csv")
    assert (result["ladder"], result["puzzles"]) == ({}, {"win_in_one": 0.5})


def test_move_match_counts_recorded_moves_and_samples_them_by_seed(flygo, tmp_path):
    flygo("match", "teacher", "teacher", "--games", 4, "--records", tmp_path)
    teacher, chance = (flygo("exam", player, "--records", tmp_path) for player in ("teacher", "random"))
    assert teacher["agreement"] > 0.6 > 0.1 > chance["agreement"]
    later = flygo("exam", "teacher", "--records", tmp_path, "--skip-plies", 4)
    assert later["positions"] == teacher["positions"] - 4 * 4
    assert later["agreement"] > teacher["agreement"]
    first, second = (flygo("exam", "classic", "--records", tmp_path, "--sample", 20, "--jobs", jobs) for jobs in (1, 2))
    assert first == second
    assert first["positions"] == 20


def test_move_match_applies_rule_options_and_counts_skipped_games(flygo, expect_error, tmp_path):
    (tmp_path / "games.pos").write_text("h8i9h9h9h10\nh8i9h9\n")
    result = flygo("exam", "classic", "--records", tmp_path / "games.pos")
    assert (result["positions"], result["skipped_games"]) == (3, 1)
    assert "h9" in result["faults"][0]
    (tmp_path / "large.pos").write_text("k11t20\n")
    assert flygo("exam", "classic", "--records", tmp_path / "large.pos", "--size", 20)["agreement"] == 0.5


def test_elo_follows_the_logistic_scale_and_weights_even_matches_most():
    assert estimate_elo([(1000, MatchResult(wins=7600, losses=2400))]) == pytest.approx(1200, abs=1)
    results = [(0, MatchResult(wins=100)), (1400, MatchResult(wins=50, losses=50))]
    assert estimate_elo(results) == pytest.approx(1400, abs=15)
