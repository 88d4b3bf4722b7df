import io
import itertools

import chess.pgn
import pytest

from flygo.errors import FlygoError
from flygo.games.chess import files
from flygo.games.chess.game import ChessGame
from flygo.games.chess.pgn import parse_pgn
from flygo.games.chess.state import encode_move
from flygo.games.protocols import GameRecord, Outcome

GAME = ChessGame()
TAGS = '[Event "Test"]\n[White "Zo\u00eb"]\n[Black "Bo"]\n[WhiteElo "1510"]\n[BlackElo "?"]\n[Result "1-0"]\n\n'
MOVES = "1. e4 e5 2. Nf3 Nc6 3. Bc4 Bc5 4. O-O 1-0\n"
PLAIN = TAGS + MOVES
EXPECTED = GameRecord(
    GAME,
    tuple(GAME.parse_position("e2e4 e7e5 g1f3 b8c6 f1c4 f8c5 e1g1").actions),
    "",
    ("Zo\u00eb", "Bo"),
    Outcome(0, "recorded"),
    (1510, None),
)


def parse_text(text):
    return list(parse_pgn(GAME, io.StringIO(text), "games.pgn"))


@pytest.mark.parametrize(
    "text",
    [
        PLAIN,
        PLAIN.replace("\n\n", "\n"),
        PLAIN.replace("\n", "\n\n"),
        PLAIN.replace("\n", " "),
        PLAIN.replace(" 1-0\n", "\n"),
        PLAIN.replace("O-O 1-0", "0-0 1\u20130"),
        PLAIN.replace(". ", "."),
        PLAIN.replace("[Result", '[Variant "Standard"]\n[Annotator "A "B" C"]\n[Result'),
        f"% escaped line\n; comment\n{{before}}\n{PLAIN}{{after}}\n",
        TAGS + "1. e4 { [%clk 0:03:00] } 1... e5 {[%eval 0.2]} 2. Nf3! $1 2. ... Nc6?! +/- 3. Bc4 = Bc5 N 4. O-O 1-0\n",
        TAGS + "1. e4 (1. d4 d5 (1... Nf6 {a ) here}) 0-1) e5 2. Nf3 Nc6 (2... --) 3. Bc4 Bc5 4. O-O 1-0\n",
        TAGS
        + "1. e4 {two\n\n[%clk 1:00:00]\nparagraphs; 1-0} e5 ; rest { of line\n\n2. Nf3 Nc6 3. Bc4 Bc5 4. O-O 1-0\n",
        TAGS + "1. e2-e4 e7-e5 2. \u2658g1-f3 \u265ec6 3. Bf1-c4 3\u2026 Bc5 4. O-O 1-0\n",
    ],
)
def test_real_pgn_forms_give_the_same_games(text):
    assert parse_text(text * 2) == [EXPECTED] * 2


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("bom.pgn", PLAIN.encode("utf-8-sig") * 2),
        ("utf16.pgn", (PLAIN * 2).encode("utf-16")),
        ("crlf.PGN", PLAIN.replace("\n", "\r\n").encode() * 2),
        ("cr.pgn", PLAIN.replace("\n", "\r").encode() * 2),
        *[(f"games.pgn{suffix}", PLAIN.encode() * 2) for suffix in files.DECOMPRESSORS],
    ],
)
def test_encodings_and_compression_give_the_same_games(tmp_path, name, content):
    path = tmp_path / name
    with files.DECOMPRESSORS.get(path.suffix, open)(path, "wb") as file:
        file.write(content)
    assert list(GAME.read_records(path)) == list(GAME.read_records(tmp_path)) == [EXPECTED] * 2


def test_latin_1_affects_only_the_name(tmp_path):
    (tmp_path / "a.pgn").write_bytes(PLAIN.encode("latin-1"))
    [record] = GAME.read_records(tmp_path / "a.pgn")
    assert (record.actions, record.player_names) == (EXPECTED.actions, ("Zo?", "Bo"))


@pytest.mark.parametrize(
    ("old", "new", "line_number", "message", "action_count"),
    [
        ("Bc5", "Bc6", 16, "'Bc6' is not a legal move", 5),
        ("Nf3", "Sf3", 16, "'Sf3' is not a move", 2),
        ("Nc6", "--", 16, "'--' is not a move", 3),
        ("Nc6", "Nc6 {", 16, "a comment is not closed", 4),
        ("Nc6", "Nc6 (", 16, "a variation is not closed", 4),
        ("Nc6", "Nc6 )", 16, "a variation is closed that was never opened", 4),
        ('[Black "Bo"]', '[FEN "8/8 w"]', 11, "FEN '8/8 w' is malformed", 0),
        ('[Black "Bo"]', '[Variant "Atomic"]', 11, "the variant 'Atomic' is not supported", 0),
        ('[Black "Bo"]', '[Variant "Chess960"]', 11, "the variant 'Chess960' is not supported", 0),
        ('[Black "Bo"]', '[Black "Bo]', 11, "a tag is malformed", 0),
    ],
)
def test_fault_names_game_and_line_and_spares_other_games(old, new, line_number, message, action_count):
    first, faulty, last = parse_text(PLAIN + PLAIN.replace(old, new) + PLAIN)
    assert first == last == EXPECTED
    assert faulty.fault.startswith(f"games.pgn: game 2, line {line_number}: {message}")
    assert faulty.actions == EXPECTED.actions[:action_count]


def test_games_without_tags_or_results_are_separated():
    records = parse_text("1. e4 e5\n\n1. d4 d5 2. c4\n")
    assert [len(record.actions) for record in records] == [2, 3]


def test_written_games_are_read_back_here_and_by_python_chess():
    fen = "1n2k3/P7/8/8/8/8/8/4K3 b - - 0 7"
    actions = tuple(GAME.parse_position("7... Kd7 8. axb8=Q", fen).actions)
    records = [EXPECTED, GameRecord(GAME, actions, fen, ('uci:"a b"\\c', "fly:x]"), Outcome(None, "recorded"))]
    text = GAME.format_records(records, "pgn").decode()
    assert parse_text(text) == records
    stream = io.StringIO(text)
    for record in records:
        assert tuple(map(encode_move, chess.pgn.read_game(stream).mainline_moves())) == record.actions


def test_checkmate_is_the_outcome_without_a_result():
    assert parse_text("1. f3 e5 2. g4 Qh4# *")[0].outcome == Outcome(1, "checkmate")


def test_games_are_streamed_from_an_endless_source():
    records = parse_pgn(GAME, itertools.cycle(PLAIN.splitlines()))
    assert list(itertools.islice(records, 3)) == [EXPECTED] * 3


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("empty.pgn", b"\n", "no chess game"),
        ("cut.pgn.zst", files.zstd.compress(PLAIN.encode())[:-9], "Could not read"),
        ("plain.pgn.gz", PLAIN.encode(), "Could not read"),
        ("long.pgn", b"x" * files.MAX_LINE_LENGTH, "line 1 exceeds"),
    ],
    ids=["empty", "truncated", "misnamed", "long line"],
)
def test_unreadable_file_is_refused(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(FlygoError, match=message):
        list(GAME.read_records(tmp_path / name))


@pytest.mark.slow
def test_lichess_games_equal_those_of_python_chess(shared_data):
    path = shared_data / "chess" / "test.pgn"
    with path.open() as file:
        for record in itertools.islice(GAME.read_records(path), 150):
            assert record.actions == tuple(map(encode_move, chess.pgn.read_game(file).mainline_moves()))
