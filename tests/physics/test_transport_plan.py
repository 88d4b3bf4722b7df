import itertools
import math
import random

import chess
import pytest

from flygo.experiments.chess_flight import get_piece_letters
from flygo.physics.arena import TABLE_SIDES, TRAY_SLOT_COUNT, ChessArena
from flygo.physics.transport_plan import plan_piece_transports

ARENA = ChessArena()
TRAY, SUPPLY = ARENA.get_tray_location(0, 3), ARENA.get_supply_location(0)


def plan_move(board, move):
    before = get_piece_letters(board)
    board.push(move)
    return plan_piece_transports(ARENA, 0, before, get_piece_letters(board), captured_count=3)


@pytest.mark.parametrize(
    ("move", "expected"),
    [
        ("Ra2", [(chess.A1, chess.A2, "R")]),
        ("Rxa8+", [(chess.A8, TRAY, "r"), (chess.A1, chess.A8, "R")]),
        ("O-O-O", [(chess.E1, chess.C1, "K"), (chess.A1, chess.D1, "R")]),
        ("exd6", [(chess.D5, TRAY, "p"), (chess.E5, chess.D6, "P")]),
        ("b8=N", [(chess.B7, SUPPLY, "P"), (SUPPLY, chess.B8, "N")]),
        ("bxa8=R+", [(chess.A8, TRAY, "r"), (chess.B7, SUPPLY, "P"), (SUPPLY, chess.A8, "R")]),
    ],
)
def test_each_kind_of_move_has_its_transports_in_order(move, expected):
    board = chess.Board("r3k3/1P6/8/3pP3/8/8/8/R3K3 w Q d6 0 1")
    assert plan_move(board, board.parse_san(move)) == expected


def test_transports_reproduce_every_position_of_random_games_and_never_target_an_occupied_square():
    generator = random.Random(0)
    for _ in range(3):
        board = chess.Board()
        letters = get_piece_letters(board)
        while not board.is_game_over():
            for source, target, piece in plan_move(board, generator.choice(list(board.legal_moves))):
                assert source == SUPPLY or letters.pop(source) == piece
                assert target not in letters
                letters |= {target: piece} if target < ARENA.point_count else {}
            assert letters == get_piece_letters(board)


def test_tray_slots_overlap_neither_each_other_nor_perches_bowls_or_board():
    geometry = ARENA.to_dict()
    slots = [slot[:2] for side in TABLE_SIDES for slot in geometry["tray_slots"][side]]
    assert len(slots) == 2 * TRAY_SLOT_COUNT
    assert min(itertools.starmap(math.dist, itertools.combinations(slots, 2))) > 2 * ARENA.piece_radius_cm
    for slot, other in itertools.product(slots, geometry["bowls"] + geometry["perches"]):
        assert math.dist(slot, other[:2]) > ARENA.bowl_radius_cm + ARENA.piece_radius_cm
    assert min(abs(x) for x, _ in slots) > ARENA.half_width_cm + ARENA.piece_radius_cm
