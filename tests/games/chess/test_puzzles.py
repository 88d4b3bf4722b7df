import pytest

from flygo.errors import FlygoError
from flygo.games.chess import puzzles
from flygo.games.chess.game import ChessGame

GAME = ChessGame()
CONTENT = (
    "PuzzleId,FEN,Moves,Rating\n"
    "a,7k/5ppp/8/8/8/8/8/RR4K1 b - - 0 1,h8g8 a1a8,400\n"
    "b,4k3/8/8/3q4/8/8/7P/3RK3 b - - 0 1,e8e7 d1d5,400\n"
)
EXPECTED = [("mate_in_1", "h8g8", {"a1a8", "b1b8"}), ("tactic", "e8e7", {"d1d5"})]


def read_puzzles(tmp_path, content):
    (tmp_path / "puzzles.csv").write_text(content, encoding="utf-8")
    return [
        (puzzle.kind, str(puzzle.state), set(map(GAME.format_action, puzzle.answers)))
        for puzzle in GAME.read_puzzles(tmp_path / "puzzles.csv")
    ]


@pytest.mark.parametrize(
    "content", [CONTENT, "\ufeff" + CONTENT.replace(",", ";"), f"Title\n\n{CONTENT.replace('FEN', 'fen')},,,\n"]
)
def test_puzzle_starts_after_the_first_move_and_accepts_every_mate(tmp_path, content):
    assert read_puzzles(tmp_path, content) == EXPECTED


def test_only_the_first_puzzles_of_a_large_file_are_read(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(puzzles, "MAX_PUZZLE_COUNT", 1)
    assert read_puzzles(tmp_path, CONTENT) == EXPECTED[:1]
    assert "first 1 puzzles" in caplog.text


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("d1d5", "d1d6", "line 3: 'd1d6' is not a legal move"),
        ("h8g8 a1a8", "h8g8", "line 2: A puzzle needs"),
        ("7k/", "", "line 2: FEN"),
        ("Moves", "Solution", "no header"),
    ],
)
def test_faulty_puzzle_file_is_refused(tmp_path, old, new, message):
    with pytest.raises(FlygoError, match=message):
        read_puzzles(tmp_path, CONTENT.replace(old, new))


@pytest.mark.slow
def test_generated_answers_are_the_mates_or_the_defences():
    generated = GAME.generate_puzzles(2, seed=0)
    assert [puzzle.kind for puzzle in generated] == ["mate_in_1"] * 2 + ["prevent_mate"] * 2
    for kind, state, answers in generated:
        for action in state.get_legal_actions().tolist():
            state.apply_action(action)
            board = state.board
            allows_mate = any(board.san(reply).endswith("#") for reply in list(board.legal_moves))
            assert (action in answers) == (board.is_checkmate() if kind == "mate_in_1" else not allows_mate)
            state.undo_action()
