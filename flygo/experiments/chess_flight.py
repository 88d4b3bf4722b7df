"""Two flies carry the pieces of random chess games, to measure the bodies' reliability."""

from collections.abc import Sequence

import chess

from flygo import randomness
from flygo.embodiment.motor.controller import MotorController
from flygo.experiments.flight import FlightLog, open_simulation, run_moves
from flygo.physics.arena import TABLE_SIDES, TRAY_SLOT_COUNT, ChessArena
from flygo.physics.registry import Body
from flygo.physics.transport_plan import plan_piece_transports
from flygo.progress import ProgressCallback, ignore_progress


def get_piece_letters(board: chess.Board) -> dict[int, str]:
    return {square: piece.symbol() for square, piece in board.piece_map().items()}


def carry_pieces(
    body: Body,
    motors: Sequence[MotorController],
    level: int,
    move_count: int,
    seed: int,
    progress: ProgressCallback = ignore_progress,
) -> FlightLog:
    """Side 0 plays white. Each move starts as soon as the previous one is placed, and a finished game restarts."""
    arena, board = ChessArena(), chess.Board()
    with open_simulation(body, arena, motors) as simulation:

        def try_start_move(side: int, index: int) -> bool:
            if side != board.ply() % 2 or any(map(simulation.get_transport, TABLE_SIDES)):
                return False
            before, moves = get_piece_letters(board), list(board.legal_moves)
            captured_count = TRAY_SLOT_COUNT - board.occupied_co[not board.turn].bit_count()
            board.push(moves[randomness.draw_integer(len(moves), seed, "chess move", index)])
            transports = plan_piece_transports(arena, side, before, get_piece_letters(board), captured_count)
            simulation.start_transports(side, transports, level, randomness.derive_seed(seed, "move", index))
            if board.is_game_over():
                board.reset()
            return True

        return run_moves(simulation, try_start_move, move_count, level, progress)
