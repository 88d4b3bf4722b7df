"""Records that are truncated, damaged, wrapped or in a legacy encoding."""

import pytest

from flygo.errors import FlygoError
from flygo.games.gomoku.board import Rules
from flygo.games.gomoku.game import GomokuGame
from flygo.games.gomoku.records import format_records, parse_records
from flygo.games.protocols import Outcome

HEADER = "Piskvorky 15x15, 11:11, 0\r\n"
MOVES = "8,8,0\r\n1,1,0\r\n8,9,0\r\n1,2,0\r\n"
SGF_MOVES = ";B[hh];W[aa];B[hi];W[ab]"
EXPECTED_MOVES = "h8 a1 h9 a2"


def parse_record(text, file_encoding="utf-8", **options):
    (record,) = parse_records(text.encode(file_encoding), **options)
    return record


@pytest.mark.parametrize("ending", ["1", "11", "11,", "11,1", "11,11"])
def test_psq_cut_inside_a_move_opens_up_to_that_line(ending):
    record = parse_record(HEADER + MOVES + ending)
    assert str(record.create_board()) == EXPECTED_MOVES
    assert "line 6" in record.fault


@pytest.mark.parametrize("ending", ["11,11,", "11,11,0", "11,11\r\n", "11,11,0\r\n-1", "11,11,0\r\n0"])
def test_psq_without_a_final_newline_or_time_is_complete(ending):
    record = parse_record(HEADER + MOVES + ending)
    assert (str(record.create_board()), record.fault) == (f"{EXPECTED_MOVES} k11", "")


@pytest.mark.parametrize("line", ["8,x,0", "x,8,0", "8,,0", "8,8,x", "1,x,0"])
@pytest.mark.parametrize(("trailer", "names"), [("", ("", "")), ("a.exe\r\nb.exe\r\n-1\r\n", ("a.exe", "b.exe"))])
def test_damaged_last_psq_move_is_a_fault_and_not_a_name(line, trailer, names):
    record = parse_record(f"{HEADER}{MOVES}{line}\r\n{trailer}")
    assert (str(record.create_board()), (record.black, record.white)) == (EXPECTED_MOVES, names)
    assert "line 6" in record.fault


@pytest.mark.parametrize(
    "header", ["Piskvorky 15x15, 11:11, 1", "Piskvorky 15x15;11:11;1;", '"Piskvorky 15x15","0:11","1"']
)
def test_second_seat_is_black_if_it_began(header):
    record = parse_record(f"{header}\n{MOVES}first\nsecond\n0\n")
    converted = parse_records(format_records([record], "psq"))[0]
    assert (record.black, record.white) == (converted.black, converted.white) == ("second", "first")


@pytest.mark.parametrize(
    "text",
    [
        "1. h8 a1\n2. h9 a2\n",
        "1. h8\n2. a1\n\n3. h9 # threat\n4. a2",
        "1) h8 2) a1\r\n3) h9 4) a2",
        "1. h8 a1 2. h9\na2",
        "1.;h8;a1\n2.;h9;a2",
        f"(\r\nGN[club night]\r\nSZ[15]\r\n{SGF_MOVES})",
    ],
)
def test_game_over_several_lines_is_one_game(text):
    assert str(parse_record(text).create_board()) == EXPECTED_MOVES


@pytest.mark.parametrize(
    ("text", "lengths"),
    [("1. h8 i9\n2. h9\n1. a1\n2. b2", [3, 2]), ("1. h8i9h9\n2. g7g8g9", [3, 3]), ("1. h8 i9\n2. h8 h9", [2, 2])],
)
def test_numbered_games_stay_separate(text, lengths):
    assert [len(record.moves) for record in parse_records(text.encode())] == lengths


@pytest.mark.parametrize(
    ("label", "name"),
    [("cp936", "黑方"), ("CP932", "能表"), ("Shift-JIS", "能表"), ("cp949", "흑"), ("latin-1", "Zoë")],
)
def test_code_page_names_are_known(label, name):
    assert parse_record(f"(;CA[{label}]PB[{name}]{SGF_MOVES})", label).black == name


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (f"(;PB[佐藤の能]PW[白の表]{SGF_MOVES})", "shift_jis"),
        ("(;B[hh];W[aa];B[hi]C[表];W[ab])", "shift_jis"),
        (f"(;PB[张誡]{SGF_MOVES})", "gbk"),
    ],
)
def test_unstated_encoding_that_breaks_the_syntax_is_named_as_the_cause(text, encoding):
    with pytest.raises(FlygoError, match="another encoding"):
        parse_record(text, encoding)
    assert str(parse_record(text, encoding, encoding=encoding).create_board()) == EXPECTED_MOVES


def test_garbled_names_get_a_warning_and_no_fault():
    record = parse_record(f"(;PB[黑方]{SGF_MOVES})", "gbk")
    assert (len(record.moves), record.fault) == (4, "")
    assert "encoding" in record.warning
    assert not parse_record(f"(;PB[黑方]{SGF_MOVES})").warning


@pytest.mark.parametrize(
    ("result", "outcome"),
    [
        ("W+R", (1, "resignation")),
        ("B+Time", (0, "timeout")),
        ("B+1", (0, "recorded")),
        ("Draw", (None, "recorded")),
        ("黑胜", None),
    ],
)
def test_recorded_result_survives_conversion(result, outcome):
    record = parse_record(f"(;RE[{result}]{SGF_MOVES})")
    assert record.get_outcome() == outcome
    assert f"RE[{result}]" in format_records([record], "sgf").decode()


def test_resignation_survives_the_game_interface(tmp_path):
    path = tmp_path / "game.sgf"
    path.write_text(f"(;RE[W+R]{SGF_MOVES})")
    (record,) = GomokuGame().read_records(path)
    assert record.outcome == Outcome(1, "resignation")
    assert b"RE[W+R]" in record.game.format_records([record], "sgf")


def test_rules_of_the_game_apply_to_files_that_state_none(tmp_path):
    (tmp_path / "games.pos").write_text("h8i9\n")
    (tmp_path / "openings20x20.txt").write_text("0,0\n")
    for rules in (Rules(), Rules(20), Rules(9, 4, True)):
        game = GomokuGame(rules)
        assert [record.game for name in tmp_path.iterdir() for record in game.read_records(name)] == [game] * 2


def test_faulty_games_are_reported_and_hide_no_others(tmp_path):
    (tmp_path / "a.pos").write_text("h8i9h9h9h10\nhello\nh8\n")
    (tmp_path / "b.sgf").touch()
    records = list(GomokuGame().read_records(tmp_path))
    assert [len(record.actions) for record in records] == [3, 0, 1, 0]
    for record, location in zip(records, ["a.pos: line 1: Move 4", "a.pos: line 2", "", "b.sgf"], strict=True):
        assert location in record.fault if location else not record.fault
    with pytest.raises(FlygoError, match="holds no game"):
        list(GomokuGame().read_records(tmp_path / "b.sgf"))
