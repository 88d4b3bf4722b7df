"""Puzzles from Lichess puzzle files, and generated ones."""

import csv
import logging
from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path

from flygo.errors import FlygoError
from flygo.games.chess.evaluators import find_defending_moves, find_mating_moves
from flygo.games.chess.files import read_lines
from flygo.games.chess.notation import parse_action
from flygo.games.chess.state import ChessState, encode_move
from flygo.games.protocols import Puzzle
from flygo.randomness import draw_integer

MAX_PUZZLE_COUNT = 20_000
"""The Lichess database has millions of puzzles in the order of their random ids, so its first rows are a sample."""
_MAX_HEADER_LINE = 50
_MAX_PLAYOUT_PLIES = 80


def read_puzzles(path: Path) -> list[Puzzle]:
    """Read a CSV file with the columns FEN and Moves. The first move is the opponent's, and the second is asked for."""
    puzzles: list[Puzzle] = []
    for line_number, row in _read_rows(path):
        if len(puzzles) == MAX_PUZZLE_COUNT:
            logging.getLogger(__name__).warning("Using the first %d puzzles of %s.", MAX_PUZZLE_COUNT, path)
            break
        try:
            puzzles.append(_parse_puzzle(row.get("fen", ""), row.get("moves", "").split()))
        except FlygoError as error:
            raise FlygoError(f"{path}: line {line_number}: {error}") from error
    if not puzzles:
        raise FlygoError(f"{path} contains no puzzle. Add a row under the header.")
    return puzzles


def _read_rows(path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    """Yield the line number and the cells, by lower-case column name, of each data row."""
    lines = read_lines(path)
    try:
        header_line_number, delimiter, header = _find_header(path, lines)
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        for row in reader:
            cells = [cell.strip() for cell in row]
            is_blank = not any(cells[1:]) and "".join(cells)[:1] in ("", "#")
            if not is_blank and [cell.lower() for cell in cells] != header:
                yield header_line_number + reader.line_num, dict(zip(header, cells, strict=False))
    except csv.Error as error:
        raise FlygoError(f"{path} is not a CSV file ({error}). Check for an unclosed quote.") from error


def _find_header(path: Path, lines: Iterator[str]) -> tuple[int, str, list[str]]:
    """Consume `lines` through the header. Return its line number, delimiter and lower-case column names."""
    for line_number, line in enumerate(islice(lines, _MAX_HEADER_LINE), 1):
        for delimiter in ",;\t|":
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            header = [cell.strip().lower() for cell in cells]
            if header.count("fen") == header.count("moves") == 1:
                return line_number, delimiter, header
    raise FlygoError(f"{path} has no header with the columns FEN and Moves. Give a Lichess puzzle file.")


def _parse_puzzle(fen: str, move_texts: list[str]) -> Puzzle:
    if not fen or len(move_texts) < 2:
        raise FlygoError("A puzzle needs a FEN and at least two moves: the opponent's, then the solution.")
    state = ChessState(fen)
    for text in move_texts:
        state.apply_action(parse_action(state, text))
    kind = f"mate_in_{len(move_texts) // 2}" if state.board.is_checkmate() else "tactic"
    answers = {state.actions[1]}
    while len(state.actions) > 1:
        state.undo_action()
    if kind == "mate_in_1":
        answers.update(map(encode_move, find_mating_moves(state.board)))
    return Puzzle(kind, state, frozenset(answers))


def generate_puzzles(count_per_kind: int, seed: int) -> list[Puzzle]:
    """Return "mate_in_1" and "prevent_mate" puzzles from random games. At most half of the moves prevent the mate."""
    mates: list[Puzzle] = []
    defences: list[Puzzle] = []
    for game_index in count():
        if min(len(mates), len(defences)) >= count_per_kind:
            break
        state = ChessState()
        while len(state.actions) < _MAX_PLAYOUT_PLIES and len(actions := state.get_legal_actions()):
            if mating_moves := find_mating_moves(state.board):
                mates.append(Puzzle("mate_in_1", state.copy(), frozenset(map(encode_move, mating_moves))))
                state.undo_action()
                defending_moves = find_defending_moves(state.board)
                if 0 < len(defending_moves) <= len(state.get_legal_actions()) / 2:
                    defences.append(Puzzle("prevent_mate", state, frozenset(map(encode_move, defending_moves))))
                break
            state.apply_action(actions[draw_integer(len(actions), seed, "puzzle", game_index, len(state.actions))])
    return mates[:count_per_kind] + defences[:count_per_kind]
