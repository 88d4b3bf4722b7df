"""Small integer facts about each legal move and about a position, from which `encoder` derives its channels.

Positions are mirrored so that the side to move plays up the board. A fact of 0 switches no channel on.
"""

from typing import Any, NamedTuple

import chess
import numpy as np
from chess import BISHOP, KING, KNIGHT, PAWN, ROOK

from flygo.arrays import Array, IntArray
from flygo.games.chess.bitboards import (
    KING_ATTACKS,
    PAWN_ATTACKS,
    Position,
    apply_move,
    compute_attacks,
    count_legal_moves,
    count_squares,
    find_attackers,
    find_first_square,
    get_piece_type,
    is_king_attacked,
    pass_turn,
    to_signed,
)
from flygo.games.chess.state import ChessState, get_phase
from flygo.games.chess.tactics import (
    FORK,
    MATE,
    PIECE_CLASSES,
    SAFE_CHECK,
    count_king_region,
    find_en_prise,
    find_threats,
    get_exposure,
    get_highest_class,
    get_lowest_class,
    merge_attacks,
)
from flygo.jit import compile_kernel

MOVE_FACTS = (
    *("check", "checkmate", "draw", "single_reply", "stage", "in_check", "bare_opponent"),
    *("piece", "file", "rank", "direction", "single_step", "promotion", "castling", "loses_castling", "develops"),
    *("same_piece", "flees_last_move", "near_last_move", "recapture"),
    *("captured", "captured_exposure", "captured_order", "lower_capturer", "capture_balance"),
    *("origin_exposure", "target_exposure", "pawn_can_attack", "left_en_prise", "danger_change"),
    *("threatened", "discovered", "attacked", "attacks_same_type", "pins", "supports"),
    *("threatens_mate", "allows_mate", "allows_check", "allows_fork"),
    *("mobility", "center", "king_zone", "king_distance", "king_region", "passed_pawn", "shield_pawn", "open_file"),
)
POSITION_FACTS = (
    *("pawn_lead", "minor_lead", "rook_lead", "queen_lead", "endgame", "capturable", "en_prise", "double_attack"),
    *("can_mate", "can_fork", "faces_mate", "own_passer", "opponent_passer", "own_zone", "opponent_zone", "mobility"),
)
MOVE_DTYPE = np.dtype([(name, np.int8) for name in MOVE_FACTS])
POSITION_DTYPE = np.dtype([(name, np.int8) for name in POSITION_FACTS])
FIRST_MOVES, OPENING, MIDDLEGAME, ENDGAME = range(1, 5)
FIRST_MOVE_COUNT = 4

_FILES = to_signed(chess.BB_FILES)
_CENTER = int(chess.BB_CENTER)
_DISTANCES = np.array([[chess.square_distance(first, second) for first in range(64)] for second in range(64)])
_NEARBY_FILES = [sum(chess.BB_FILES[max(file - 1, 0) : file + 2]) for file in range(8)]
FRONT_SPANS = to_signed(
    [
        [_NEARBY_FILES[square % 8] & sum(chess.BB_RANKS[square // 8 + 1 :]) for square in range(64)],
        [_NEARBY_FILES[square % 8] & sum(chess.BB_RANKS[: square // 8]) for square in range(64)],
    ]
)
"""int64[player, square]: where an opposing pawn keeps a pawn on that square from being passed."""


class _Context(NamedTuple):
    """What the facts of a move need besides the position. The squares are bitboards, 0 if there is no such move."""

    stage: int
    castling_rooks: int
    own_last_target: int
    last_target: int
    last_capture: int


def compute_move_facts(state: ChessState, actions: IntArray) -> Array:
    """Return MOVE_DTYPE[n] for legal `actions`, int[n]."""
    position, context = _mirror_state(state)
    facts = np.zeros(len(actions), MOVE_DTYPE)
    _fill_move_facts(position, context, actions ^ (56 | 56 << 6) * state.current_player, facts)
    for action in state.find_drawing_actions(actions):
        facts[actions == action] = 0
        facts["draw"][actions == action] = 1
    return facts


def compute_position_facts(state: ChessState) -> Array:
    """Return POSITION_DTYPE[1]."""
    position, context = _mirror_state(state)
    facts = np.zeros(1, POSITION_DTYPE)
    _fill_position_facts(position, facts)
    facts["endgame"] = context.stage == ENDGAME
    return facts


def _mirror_state(state: ChessState) -> tuple[Position, _Context]:
    board = state.board
    targets = [0, 0, *(chess.BB_SQUARES[move.to_square] for move in board.move_stack[-2:])][-2:]
    bitboards = to_signed(
        [
            *(board.pawns, board.knights, board.bishops, board.rooks, board.queens, board.kings),
            *(board.occupied_co[board.turn], board.occupied_co[not board.turn], 0),
            chess.BB_SQUARES[board.ep_square] if board.ep_square else 0,
            board.castling_rights & board.occupied_co[board.turn],
            *targets,
            targets[1] * state.was_capture(),
        ]
    )
    fields = (bitboards.byteswap() if state.current_player else bitboards).tolist()
    stage = {"opening": OPENING, "middlegame": MIDDLEGAME, "endgame": ENDGAME}[get_phase(board)]
    stage = FIRST_MOVES if stage == OPENING and board.fullmove_number <= FIRST_MOVE_COUNT else stage
    return Position(*fields[:10]), _Context(stage, *fields[10:])


@compile_kernel
def _fill_move_facts(position: Position, context: _Context, actions: IntArray, facts: Array) -> None:
    own_en_prise, opponent_en_prise = find_en_prise(position, position.own), find_en_prise(position, position.opponent)
    is_check = is_king_attacked(position, position.own)
    king_region = count_king_region(pass_turn(position)) if context.stage == ENDGAME else 0
    for index in range(len(actions)):
        origin, target, promotion = actions[index] & 63, actions[index] >> 6 & 63, actions[index] >> 12
        child = apply_move(position, origin, target, promotion or get_piece_type(position, origin))
        row, reply_count = facts[index], count_legal_moves(child)
        row.check = is_king_attacked(child, child.own)
        if reply_count == 0:
            # The game is over, so no other fact applies. Every mate is therefore the same stimulus.
            row.checkmate, row.draw = row.check, 1 - row.check
            continue
        row.single_reply, row.promotion, row.stage, row.in_check = reply_count == 1, promotion, context.stage, is_check
        row.bare_opponent = count_squares(child.own & ~child.pawns) == 1
        if king_region:
            row.king_region = np.sign(count_king_region(child) - king_region)
        _describe_movement(position, child, context, origin, target, row)
        _describe_exposure(position, child, own_en_prise, origin, target, row)
        _describe_attacks(position, child, opponent_en_prise, origin, target, row)


@compile_kernel
def _describe_movement(
    position: Position, child: Position, context: _Context, origin: int, target: int, row: Any
) -> None:
    piece_type = get_piece_type(position, origin)
    row.piece, row.file, row.rank = piece_type, (target & 7) + 1, (target >> 3) + 1
    row.direction = 2 + np.sign((target >> 3) - (origin >> 3))
    row.single_step = _DISTANCES[origin, target] == 1
    row.castling = piece_type == KING and abs(target - origin) == 2
    rights = context.castling_rooks
    row.loses_castling = (rights if piece_type == KING else rights & 1 << origin) != 0 and not row.castling
    row.develops = origin < 8 and KNIGHT <= piece_type <= BISHOP
    row.same_piece = context.own_last_target == 1 << origin
    row.recapture = context.last_capture == 1 << target
    if context.last_target & position.opponent:
        last_square = find_first_square(context.last_target)
        row.flees_last_move = compute_attacks(position, last_square) >> origin & 1
        row.near_last_move = _DISTANCES[target, last_square] + 1
    own_king, other_king = find_first_square(child.kings & child.opponent), find_first_square(child.kings & child.own)
    distance_change = _DISTANCES[target, other_king] - _DISTANCES[origin, other_king]
    if distance_change > 0 or (piece_type == KING and context.stage == ENDGAME):
        row.king_distance = np.sign(distance_change)
    if piece_type == PAWN:
        row.passed_pawn = not FRONT_SPANS[0, target] & child.pawns & child.own
        row.shield_pawn = _DISTANCES[origin, own_king] == 1 and not 3 <= own_king & 7 <= 4
    elif piece_type == ROOK and (origin ^ target) & 7:
        row.open_file = not _FILES[target & 7] & child.pawns & child.opponent


@compile_kernel
def _describe_exposure(position: Position, child: Position, en_prise: int, origin: int, target: int, row: Any) -> None:
    """`en_prise` is the mover's pieces that were so before the move."""
    piece_type, left_en_prise = get_piece_type(position, origin), find_en_prise(child, child.opponent)
    highest_left = get_highest_class(child, left_en_prise)
    row.origin_exposure = get_exposure(position, origin) if piece_type != KING else 0
    row.target_exposure = get_exposure(child, target)
    row.left_en_prise = get_highest_class(child, left_en_prise & ~(1 << target))
    row.danger_change = np.sign(highest_left - get_highest_class(position, en_prise))
    if piece_type != PAWN:
        pawns, empty = child.pawns & child.own, ~(child.own | child.opponent)
        single_pushes = pawns >> 8 & empty
        row.pawn_can_attack = PAWN_ATTACKS[0, target] & (single_pushes | (single_pushes & 255 << 40) >> 8 & empty) != 0
    captured = position.opponent & ~child.own
    if captured:
        row.captured = get_piece_type(position, find_first_square(captured))
        row.captured_exposure = get_exposure(position, find_first_square(captured))
        row.captured_order = 2 + np.sign(PIECE_CLASSES[row.captured] - PIECE_CLASSES[piece_type])
        row.capture_balance = 2 + np.sign(PIECE_CLASSES[row.captured] - highest_left)
        capturers = find_attackers(position, target, position.own | position.opponent) & position.own
        row.lower_capturer = get_lowest_class(position, capturers) < PIECE_CLASSES[piece_type]


@compile_kernel
def _describe_attacks(position: Position, child: Position, en_prise: int, origin: int, target: int, row: Any) -> None:
    """`en_prise` is the opponent's pieces that were so before the move."""
    old_attacks, attacks = compute_attacks(position, origin), compute_attacks(child, target)
    piece_type, gained = get_piece_type(child, target), attacks & ~old_attacks & ~child.kings
    threatened = find_en_prise(child, child.own) & ~en_prise
    row.threatened = get_highest_class(child, threatened)
    row.discovered = (threatened | (child.kings & child.own) * row.check) & ~attacks != 0
    row.attacked = get_highest_class(child, gained & child.own)
    row.attacks_same_type = attacks & child.own & child[piece_type - 1] != 0
    row.supports = gained & child.opponent & merge_attacks(child, child.own) != 0
    pawns, knights, bishops, rooks, queens, kings, victims, movers, player, _ = child
    unblocked = Position(pawns, knights, bishops, rooks, queens, kings, victims & ~attacks, movers, player, 0)
    behind = compute_attacks(unblocked, target) & ~attacks & victims
    row.pins = get_highest_class(child, behind) > PIECE_CLASSES[piece_type]
    row.mobility = count_squares(attacks & ~movers) - count_squares(old_attacks & ~position.own)
    row.center = count_squares(attacks & _CENTER) - count_squares(old_attacks & _CENTER)
    zone = KING_ATTACKS[find_first_square(kings & victims)]
    row.king_zone = count_squares(attacks & zone) - count_squares(old_attacks & zone)
    row.threatens_mate = not row.check and find_threats(pass_turn(child)) & MATE != 0
    replies = find_threats(child)
    row.allows_mate, row.allows_check, row.allows_fork = (
        replies & MATE != 0,
        replies & SAFE_CHECK != 0,
        replies & FORK != 0,
    )


@compile_kernel
def _fill_position_facts(position: Position, facts: Array) -> None:
    row, own, opponent, passed = facts[0], position.own, position.opponent, pass_turn(position)
    row.pawn_lead = _count_lead(position, position.pawns)
    row.minor_lead = _count_lead(position, position.knights | position.bishops)
    row.rook_lead = _count_lead(position, position.rooks)
    row.queen_lead = _count_lead(position, position.queens)
    is_check, en_prise = is_king_attacked(position, own), find_en_prise(position, own)
    row.capturable = get_highest_class(position, find_en_prise(position, opponent))
    row.en_prise = get_highest_class(position, en_prise)
    row.double_attack = count_squares(en_prise & ~position.pawns) + is_check > 1
    threats = find_threats(position)
    row.can_mate, row.can_fork = threats & MATE != 0, threats & FORK != 0
    row.faces_mate = not is_check and find_threats(passed) & MATE != 0
    row.own_passer, row.opponent_passer = _find_passer_rank(position), _find_passer_rank(passed)
    row.own_zone, row.opponent_zone = _count_zone_attacks(passed), _count_zone_attacks(position)
    row.mobility = _count_piece_reach(position) - _count_piece_reach(passed)


@compile_kernel
def _count_lead(position: Position, pieces: int) -> int:
    return count_squares(pieces & position.own) - count_squares(pieces & position.opponent)


@compile_kernel
def _find_passer_rank(position: Position) -> int:
    """Return the rank, 2 to 7 from its own side, of the most advanced passed pawn of the side to move, else 0."""
    rank, pawns = 0, position.pawns & position.own
    while pawns:
        square = find_first_square(pawns)
        pawns &= pawns - 1
        if not FRONT_SPANS[position.player, square] & position.pawns & position.opponent:
            rank = max(rank, (square >> 3 ^ 7 * position.player) + 1)
    return rank


@compile_kernel
def _count_zone_attacks(position: Position) -> int:
    """Count the squares next to the opposing king that the side to move attacks."""
    zone = KING_ATTACKS[find_first_square(position.kings & position.opponent)]
    return count_squares(zone & merge_attacks(position, position.own))


@compile_kernel
def _count_piece_reach(position: Position) -> int:
    """Count the squares that the knights, bishops, rooks and queens of the side to move can reach."""
    return count_squares(merge_attacks(position, position.own & ~position.pawns & ~position.kings) & ~position.own)
