import csv
from contextlib import suppress
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from renju import RenjuBoard

from flygo.errors import FlygoError
from flygo.games.gomoku.board import BLACK, COLOUR_NAMES, Board, Rules
from flygo.games.gomoku.records import (
    FORMATS,
    MAX_BYTES,
    Record,
    format_records,
    parse_records,
    read_records,
    write_records,
)

PSQ = "Piskvorky 15x15, 11:11, 0\n8,8,0\n9,9,10\n8,9,25\nada\nbob\n-1\n"
SGF = "(;FF[4]GM[4]SZ[15]PB[ada]PW[bob];B[hh];W[ii];B[hi])"
OVERLINE = "a1 a3 b1 c3 c1 e3 e1 g3 f1 i3 d1"


def parse_record(text, name="record", **rules):
    (record,) = parse_records(text.encode(), name, **rules)
    return record


def format_and_parse(record_format, record, **rules):
    (parsed_record,) = parse_records(format_records([record], record_format), **rules)
    return parsed_record


@st.composite
def generate_records(draw):
    size = draw(st.integers(3, 26))
    board = Board(Rules(size, draw(st.integers(3, min(size, 6))), draw(st.booleans())))
    corner_points = st.builds(lambda row, column: row * size + column, *[st.integers(0, min(size - 1, 6))] * 2)
    for point in draw(st.lists(corner_points | st.integers(0, size**2 - 1), unique=True, max_size=80)):
        if not board.is_over:
            board.play(point)
    return replace(Record.from_board(board), illegal_moves=tuple(board.moves[: draw(st.integers(0, 1))]))


@pytest.fixture(scope="module")
def real_games(shared_data):
    with (shared_data / "gomoku" / "expected.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert len(rows) > 300
    return [(row, read_records(shared_data / "gomoku" / row["file"])[int(row["game"]) - 1]) for row in rows]


def test_real_records_agree_with_the_expected_table(real_games):
    for row, record in real_games:
        board, all_moves = record.create_board(), record.moves + record.illegal_moves
        notes = {
            "overline": len(board.winning_line) > 5,
            "full_board": board.is_over and not board.winner,
            "last_move_occupied": "taken" in record.fault,
        }
        assert (
            row
            | {
                "size": str(record.rules.size),
                "moves": str(len(all_moves)),
                "last_move": record.rules.format_point(all_moves[-1]),
                "winner": COLOUR_NAMES[board.winner],
                "note": " ".join(note for note, applies in notes.items() if applies),
            }
            == row
        )


@pytest.mark.parametrize("record_format", FORMATS)
def test_real_records_survive_a_round_trip(real_games, record_format):
    for _, record in real_games:
        if record_format == "pos":
            assert format_and_parse(record_format, record, size=record.rules.size) == replace(
                record, black="", white=""
            )
        else:
            assert format_and_parse(record_format, record) == record


def test_real_opening_lists_are_read(shared_data):
    directory = shared_data / "gomoku"
    for path in (directory / "openings").glob("gomocup-*"):
        openings = read_records(path)
        assert len(openings) == 12
        assert {(opening.rules.size, opening.fault) for opening in openings} == {(int(path.stem[-2:]), "")}
    as_offsets = read_records(directory / "openings" / "gomocup-2024-freestyle15.txt")
    assert list(as_offsets) == list(read_records(directory / "pos" / "gomocup-2024-openings-15x15.pos"))


@given(generate_records(), st.sampled_from(FORMATS))
def test_any_record_survives_a_round_trip(record, record_format):
    assert format_and_parse(record_format, record, **(vars(record.rules) if record_format == "pos" else {})) == record


@given(generate_records(), st.text(), st.text() | st.sampled_from(["3,4", "-1", "1,Standard", "Piskvorky 9x9", "a]\\"]))
def test_no_name_can_change_the_game(record, white, black):
    named = replace(record, black=black, white=white)
    for record_format in ("psq", "sgf"):
        assert replace(format_and_parse(record_format, named), black="", white="") == record


@pytest.mark.parametrize("record_format", ["psq", "sgf"])
@pytest.mark.parametrize("names", [("果蝇", "Zoë"), ("a]b\\c", "(;)"), ("007", "42"), ("", "bob")])
def test_names_survive_a_round_trip(record_format, names):
    record = Record.from_board(Board.from_text("h8"), *names)
    assert format_and_parse(record_format, record) == record


def test_an_independent_reader_accepts_written_sgf():
    record = Record.from_board(Board.from_text("h8 i9 h9 a15 o1"))
    assert RenjuBoard.from_sgf(format_records([record], "sgf").decode()).get_pos() == "h8i9h9a15o1"


@pytest.mark.parametrize(
    "text",
    [
        PSQ,
        PSQ.replace("\n", "\r\n"),
        PSQ.replace("\n", "\r"),
        "\nPiskvorky 15x15, 11:11, 0\n8,8\n\n 9, 9 \n8,9",
        '"Piskvorky 15x15"," 11:11"," 0"\n"8","8","0"\n"9","9","0"\n"8","9","0"\n"-1","",""\n',
        "Piskvorky 15x15;11:11;0;note\n8;8;0;book\n9;9;0;\n8;9;0;checked\n",
        "sep=;\n0;0;1;1;0;1",
        SGF,
        "From a forum:\n( ;SZ[15:15]C[a \\] (; trap]5A[18]\n;B [hh];W[ii](;B[hi];W[];B[tt])(;B[aa];W[bb]))",
        "(;AB[hh:hi]AW[ii])",
        "(;AB[hh]AW[ii];B[hi])",
        "h8i9h9",
        "# my openings\n\nH8, I9, H9  # solid\n",
        "1. h8 i9 2. h9",
        "0,0, 1,1, 0,1",
        '"0";"0";"+1";"1";"0";"1";;\n;;;;;;;\n',
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_equivalent_texts_give_the_same_game(text, encoding):
    (record,) = parse_records(text.encode(encoding))
    assert (record.rules, str(record.create_board()), record.fault) == (Rules(), "h8 i9 h9", "")


@pytest.mark.parametrize(("stated", "given"), [("CA[GB2312]", None), ("", "gbk"), ("CA[UTF-8]", "gbk")])
def test_a_gbk_name_may_end_in_the_byte_of_a_bracket(stated, given):
    (record,) = parse_records(f"(;{stated}PB[张誡]PW[白方];B[hh])".encode("gbk"), encoding=given)
    assert "誡".encode("gbk").endswith(b"]")
    assert (record.black, record.white, len(record.moves)) == ("张誡", "白方", 1)


@pytest.mark.parametrize(
    ("text", "move_count", "fault"),
    [
        (PSQ.replace("8,9,25", "8,8,25"), 2, "Move 3 (h8) is illegal: the point was taken"),
        (PSQ.replace("8,9,25", "0,0,25"), 2, "Move 3 is off the 15x15 board"),
        ("a1a3b1b3c1c3d1d3e1e3", 9, "Move 10 (e3) is illegal: the game was over"),
        ("(;B[hh];W[];B[ii])", 1, "Move 2 is out of turn"),
        ("(;B[hh];AE[hh];W[ii])", 1, "removed by hand"),
    ],
)
def test_a_record_opens_up_to_its_illegal_move_with_a_fault(text, move_count, fault):
    record = parse_record(text)
    assert len(record.moves) == move_count
    assert fault in record.fault


def test_play_after_an_overline_shows_that_the_rule_was_exact():
    assert parse_record(OVERLINE).create_board().winner == BLACK
    assert not parse_record(OVERLINE, exact=True).create_board().is_over
    assert parse_record(f"{OVERLINE} k3").rules.exact
    assert parse_record(f"{OVERLINE} k3", exact=False).fault


def test_size_comes_from_the_file_then_the_caller_then_the_name_then_the_moves():
    assert parse_record(SGF, "a-20x20.sgf", size=19).rules.size == 15
    assert parse_record("h8", "a-20x20.pos", size=19).rules.size == 19
    assert parse_record("0,0", "freestyle20.txt").moves == (10 * 20 + 10,)
    assert [(game.rules.size, game.size_is_guess) for game in parse_records(b"h8\nq3")] == [(20, True)] * 2
    assert not parse_record(SGF).size_is_guess


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "holds no game"),
        ("h8\nhello", "line 2"),
        ("0,0, 1", "line 1"),
        ("0,0, (1),(1)", "line 1"),
        ("0,0\n#REF!,0", "line 2"),
        ("z26", "--size"),
        ("Piskvorky 15x20, 11:11, 0", "square"),
        ("Piskvorky 99x99, 11:11, 0", "size 99"),
        (PSQ.replace("9,9,10", "9,x,10"), "Move 2"),
        (PSQ.replace("9,9,10", "16,9,10"), "Move 2 is off"),
        (PSQ.replace("8,", "8.0,").replace("9,", "9.0,"), "Move 1 in line 2"),
        (PSQ + PSQ, "one game"),
        (SGF[:-1], "cut short"),
        (SGF[:-3], "cut short"),
        ("(;GM[1]SZ[19];B[dd])", "another game"),
        ("(;CA[runes])", "--encoding"),
        ("(;SZ[15:9])", "square"),
        ("(;B[8h])", "not a point"),
        ("(;AB[aa][bb][cc]AW[dd])", "set-up"),
        pytest.param("(;AB" + "[aa:zz]" * 100_000 + ")", "more stones", id="many-stones"),
        pytest.param("(;" * 1_000_000, "nest", id="deep"),
        pytest.param("(;)" * 1_000_000, "more than 20,000", id="many-games"),
        pytest.param("h8" * MAX_BYTES, "larger than 4 MiB", id="huge"),
    ],
)
def test_invalid_files_are_rejected_with_the_cause(text, cause):
    with pytest.raises(FlygoError, match=f"^my.file: .*{cause}"):
        parse_record(text, "my.file")


@given(st.sampled_from([PSQ, SGF, "h8i9\n0,0, 1,1"]), st.integers(0, 60), st.integers(0, 9), st.binary(max_size=9))
def test_damaged_files_give_a_legal_game_or_an_error(text, start, cut, noise):
    content = text.encode()
    with suppress(FlygoError):
        games = list(parse_records(content[:start] + noise + content[start + cut :]))
        assert all(format_and_parse("sgf", game).moves == game.moves for game in games)


def test_a_damaged_game_does_not_hide_the_others():
    games = parse_records(f"{SGF}(;SZ[15];B[hh] oops){SGF}(;B[h".encode())
    assert (len(games), games[0]) == (4, games[2])
    with pytest.raises(FlygoError, match="game 2"):
        games[1]


def test_several_games_go_in_one_file_except_psq(tmp_path):
    games = [Record.from_board(Board.from_text(moves)) for moves in ("h8", "", "a1 b2")]
    for record_format in ("sgf", "pos"):
        write_records(tmp_path / f"棋 谱.{record_format}", games)
        assert read_records(tmp_path / f"棋 谱.{record_format}")[:] == games
    with pytest.raises(FlygoError, match="one game"):
        write_records(tmp_path / "games.psq", games)
