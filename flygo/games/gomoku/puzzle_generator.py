"""Generates puzzles of four kinds from games between evaluators. The answers follow from the rules alone."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from flygo import randomness
from flygo.games.gomoku.board import Board, Rules
from flygo.games.gomoku.evaluators import evaluate_classic, evaluate_clever, evaluate_teacher
from flygo.games.gomoku.lines import FIVE, FOUR, OPEN_FOUR, OPPONENT, OWN, LineCounts, count_lines
from flygo.games.gomoku.openings import generate_opening
from flygo.games.protocols import Evaluator, Puzzle

KINDS = ("win_in_one", "must_block", "unstoppable_four", "stop_open_three")
_MAX_GAMES_PER_PUZZLE = 20


def _iterate_double_threats(board: Board, lines: LineCounts) -> Iterator[int]:
    """Yield the moves after which the mover has two or more winning points."""
    for point in lines.find_points(OWN, FOUR, OPEN_FOUR).tolist():
        board.apply_action(point)
        threat_count = len(count_lines(board).find_points(OPPONENT, FIVE))
        board.undo_action()
        if threat_count >= 2:
            yield point


def _find_defences(board: Board, lines: LineCounts) -> frozenset[int]:
    """Return the moves after which the opponent has no double threat; none if it has no such threat to begin with."""

    def is_defence(point: int) -> bool:
        board.apply_action(point)
        is_safe = next(_iterate_double_threats(board, count_lines(board)), None) is None
        board.undo_action()
        return is_safe

    # Only a point of one of the opponent's fours can defend, so any other point serves as a null move.
    four_points = lines.find_points(OPPONENT, FOUR, OPEN_FOUR)
    null_moves = np.setdiff1d(board.get_legal_actions(), four_points)
    if not len(null_moves) or is_defence(int(null_moves[0])):
        return frozenset()
    return frozenset(filter(is_defence, four_points.tolist()))


def find_puzzle(board: Board) -> Puzzle | None:
    """Return the puzzle of a non-terminal position, if it has one."""
    lines = count_lines(board)
    wins, threats = (frozenset(lines.find_points(side, FIVE).tolist()) for side in (OWN, OPPONENT))
    if wins:
        kind, answers = "win_in_one", wins
    elif threats:
        kind, answers = "must_block", threats if len(threats) == 1 else frozenset()
    elif len(lines.find_points(OWN, FOUR, OPEN_FOUR)):
        kind, answers = "unstoppable_four", frozenset(_iterate_double_threats(board, lines))
    else:
        kind, answers = "stop_open_three", _find_defences(board, lines)
    return Puzzle(kind, board.copy(), answers) if answers else None


def _play_game(evaluators: Sequence[Evaluator], rules: Rules, seed: int) -> Board:
    """Return the final board of a game in which each side plays its evaluator's best move, with ties at random."""
    board = Board(rules, generate_opening(rules, seed))
    while not board.is_over:
        move_seed = randomness.derive_seed(seed, "move", len(board.moves))
        points, scores = evaluators[board.current_player](board)
        best_points = points[scores == scores.max()]
        board.apply_action(best_points[randomness.draw_integer(len(best_points), move_seed)])
    return board


def generate_puzzles(rules: Rules, count_per_kind: int, seed: int = 0) -> list[Puzzle]:
    """Return up to `count_per_kind` puzzles of each kind, with at most one of a kind from any game."""
    puzzles: dict[str, list[Puzzle]] = {kind: [] for kind in KINDS}
    evaluators = (evaluate_teacher, evaluate_classic, evaluate_clever)
    pairings = itertools.cycle(itertools.product(evaluators[:2], evaluators))
    for game_index in range(count_per_kind * _MAX_GAMES_PER_PUZZLE):
        missing_kinds = {kind for kind in KINDS if len(puzzles[kind]) < count_per_kind}
        if not missing_kinds:
            break
        board = _play_game(next(pairings), rules, randomness.derive_seed(seed, "puzzles", game_index))
        while missing_kinds and board.moves:
            board.undo_action()
            if (puzzle := find_puzzle(board)) and puzzle.kind in missing_kinds:
                missing_kinds.remove(puzzle.kind)
                puzzles[puzzle.kind].append(puzzle)
    return [puzzle for kind in KINDS for puzzle in puzzles[kind]]
