import gzip
import subprocess
import sys

import pytest


@pytest.fixture
def games_path(tmp_path):
    path = tmp_path / "我的 games.pos"
    path.write_text("h8i9h8\na1a3b1b3c1c3d1d3e1\n")
    return path


def test_first_game_opens_up_to_its_illegal_move(flygo, games_path):
    result = flygo("record", games_path)
    assert (result["size"], result["moves"], result["winner"]) == (15, ["h8", "i9"], "none")
    assert (result["games"], result["illegal_move"]) == (2, "h8")


@pytest.mark.parametrize("suffix", ["psq", "SGF", "pos"])
def test_a_chosen_game_is_converted(flygo, games_path, tmp_path, suffix):
    source = flygo("record", games_path, "--game", 2, "--to", tmp_path / f"copy.{suffix}")
    copy = flygo("record", tmp_path / f"copy.{suffix}")
    assert (copy["moves"], copy["winner"]) == (source["moves"], "black")


def test_another_game_is_replaced_only_by_force(flygo, expect_error, games_path, tmp_path):
    target = tmp_path / "kept.sgf"
    for _ in range(2):
        flygo("record", games_path, "--to", target)
    assert "--force" in expect_error("record", games_path, "--game", 2, "--to", target)
    assert flygo("record", target)["moves"] == ["h8", "i9"]
    flygo("record", games_path, "--game", 2, "--to", target, "--force")
    assert flygo("record", target)["winner"] == "black"


def test_errors_name_their_fix(flygo, expect_error, games_path, tmp_path):
    assert "--game 1 to 2" in expect_error("record", games_path, "--game", 3)
    assert ".psq, .sgf or .pos" in expect_error("record", games_path, "--to", tmp_path / "copy.txt")
    assert "would overwrite" in expect_error("record", games_path, "--to", games_path)
    assert "Could not read" in expect_error("record", tmp_path / "absent.psq")
    flygo("record", games_path, "--to", tmp_path / "copy.sgf")
    assert "Leave out --size" in expect_error("record", tmp_path / "copy.sgf", "--size", 20)


@pytest.mark.slow
def test_reading_a_record_does_not_load_the_compiler(games_path):
    command = [sys.executable, "-X", "importtime", "-m", "flygo", "record", games_path]
    process = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "Move 3 (h8) is illegal" in process.stdout
    assert "numpy" in process.stderr
    assert "numba" not in process.stderr


PGN = '[White "Ada"]\n[Black "Bo"]\n\n1. e4 e5 1/2-1/2\n\n[White "Bo"]\n\n1. f3 e5 2. g4 Qh4# 0-1\n'


@pytest.mark.parametrize("name", ["games.pgn", "games.txt", "games.pgn.gz"])
def test_chess_is_detected_from_the_content(flygo, expect_error, tmp_path, name):
    path, copy_path = tmp_path / name, tmp_path / "copy.pgn"
    path.write_bytes(gzip.compress(PGN.encode()) if name.endswith(".gz") else PGN.encode())
    result = flygo("record", path, "--game", 2, "--to", copy_path)
    assert (result["game_name"], result["games"], result["white"], result["winner"]) == ("chess", 2, "Bo", "black")
    assert result["moves"] == flygo("record", copy_path)["moves"] == ["f2f3", "e7e5", "g2g4", "d8h4"]
    assert "--game 1 to 2" in expect_error("record", path, "--game", 3)
    assert "pgn" in expect_error("record", path, "--to", tmp_path / "copy.sgf")
    assert "--size" in expect_error("record", path, "--size", 15)


@pytest.mark.parametrize(
    ("name", "text", "game_name"),
    [
        ("game.txt", "1. e4 e5 2. Nf3", "chess"),
        ("game.pgn", "1. e4 e5", "chess"),
        ("game.txt", "1. e4 e5 # not Nf3", "gomoku"),
        ("game.pgn", "(;PB[Nf3];B[hh])", "gomoku"),
    ],
)
def test_file_name_decides_only_ambiguous_content(flygo, tmp_path, name, text, game_name):
    (tmp_path / name).write_text(text)
    assert flygo("record", tmp_path / name)["game_name"] == game_name


@pytest.mark.slow
def test_exam_applies_rule_options_and_counts_skipped_games(flygo, tmp_path):
    path = tmp_path / "games.pos"
    path.write_text("k11\nh8i9h9h9h10\n")
    result = flygo("exam", "classic", "--records", path, "--size", 20)
    assert (result["agreement"], result["positions"], result["skipped_games"]) == (1, 1, 1)
