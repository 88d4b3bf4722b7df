from collections import Counter

import pytest

from flygo.errors import FlygoError
from flygo.games.gomoku.board import FREESTYLE, Rules
from flygo.games.gomoku.puzzle_files import read_puzzles

PLAIN = "kind,moves,answers\nmust_block,h8 i9,a1 b2\n"


def read_puzzle_text(tmp_path, text, encoding="utf-8", rules=FREESTYLE):
    path = tmp_path / "puzzles.csv"
    path.write_bytes(text.encode(encoding))
    return read_puzzles(path, rules)


def test_real_puzzles_are_read(shared_data):
    puzzles = read_puzzles(shared_data / "gomoku" / "puzzles.csv")
    assert list(Counter(puzzle.kind for puzzle in puzzles).values()) == [100] * 4
    for puzzle in puzzles:
        if puzzle.kind == "win_in_one":
            puzzle.state.play(min(puzzle.answers))
            assert puzzle.state.winner


@pytest.mark.parametrize(
    "text",
    [
        PLAIN,
        PLAIN.replace("\n", "\r"),
        PLAIN.replace(",", "\t"),
        "sep=;\r\nMy puzzles;;\r\n;;\r\nKind;Moves;Answers\r\nMust block;H8, I9;A1, B2\r\n;;\r\n",
        'Answers, Note, Moves, Kind\n"a1,b2", "two\nlines", h8i9, must_block\n# the end',
        ",kind,moves,answers,\n1,must_block,h8\N{NO-BREAK SPACE}i9,a1/b2,\n,kind,moves,answers,\n",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_equivalent_texts_give_the_same_puzzle(tmp_path, text, encoding):
    (puzzle,) = read_puzzle_text(tmp_path, text, encoding)
    assert (puzzle.kind, str(puzzle.state), puzzle.answers) == ("must_block", "h8 i9", {0, 16})


def test_a_note_in_a_legacy_encoding_is_ignored(tmp_path):
    (puzzle,) = read_puzzle_text(tmp_path, "note;moves;answers\nCafé;h8;a1", "cp1252")
    assert puzzle.answers == {0}


def test_kind_is_optional_and_rules_apply(tmp_path):
    (puzzle,) = read_puzzle_text(tmp_path, "moves,answers\nb2,a3", rules=Rules(3, 3))
    assert (puzzle.kind, puzzle.state.moves, puzzle.answers) == ("puzzle", [4], {6})


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("must_block,h8,a1", "No header"),
        ("kind,moves,answers\n", "no puzzle"),
        (PLAIN + "x,h8,h8", "line 3: h8 is taken"),
        (PLAIN + "#2,h8,h8", "line 3: h8 is taken"),
        (PLAIN + "x,h8,z9", "line 3: 'z9' is not a point"),
        (PLAIN + "x,h8,", "line 3: The puzzle has no answer"),
        (PLAIN + "x,h8,i9,a1", "Line 3 has more cells"),
        (PLAIN + "x,a1 a3 b1 b3 c1 c3 d1 d3 e1,h8", "line 3: The game was over"),
        pytest.param(PLAIN + 'x,"h8' + "\nh8" * 100_000, "unclosed quote", id="unclosed"),
    ],
)
def test_invalid_tables_are_rejected_with_the_line(tmp_path, text, cause):
    with pytest.raises(FlygoError, match=cause):
        read_puzzle_text(tmp_path, text)
