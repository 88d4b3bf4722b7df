"""The facts of `flygo.games.chess.facts`, written plainly on python-chess and without mirroring."""

from collections import Counter

import chess
from chess import BISHOP, KING, KNIGHT, PAWN, QUEEN, ROOK, SquareSet

CLASSES = {PAWN: 1, KNIGHT: 2, BISHOP: 2, ROOK: 3, QUEEN: 4, KING: 5}
CENTER = SquareSet([chess.D4, chess.E4, chess.D5, chess.E5])


def get_sign(number):
    return (number > 0) - (number < 0)


def get_pieces(board, color, *piece_types):
    return SquareSet(sum(board.pieces_mask(piece_type, color) for piece_type in piece_types or CLASSES))


def list_classes(board, squares):
    return [CLASSES[board.piece_type_at(square)] for square in squares]


def get_highest_class(board, squares):
    return max(list_classes(board, squares), default=0)


def get_relative_rank(square, color):
    return chess.square_rank(square) + 1 if color else 8 - chess.square_rank(square)


def merge_attacks(board, squares):
    return SquareSet(target for square in squares for target in board.attacks(square))


def create_child(board, move):
    child = board.copy(stack=False)
    child.push(move)
    return child


def find_attackers(board, square, occupied):
    return (board.attackers(True, square, occupied) | board.attackers(False, square, occupied)) & occupied


def get_exposure(board, square):
    friends, occupied = get_pieces(board, board.color_at(square)), SquareSet(board.occupied)
    all_direct = find_attackers(board, square, occupied)
    direct = SquareSet(origin for origin in all_direct if not is_pinned_away(board, origin, square))
    if not direct - friends:
        return 0
    involved = direct | (find_attackers(board, square, occupied - direct) - all_direct)
    if not involved & friends:
        return 4
    attacker_class = min(list_classes(board, direct - friends))
    if attacker_class < CLASSES[board.piece_type_at(square)]:
        return 3
    is_outnumbered = len(involved - friends) > len(involved & friends)
    return 2 if is_outnumbered and attacker_class <= min(list_classes(board, involved & friends)) else 1


def is_pinned_away(board, origin, target):
    """Return whether removing the piece on `origin` uncovers an attack on its king from anywhere but `target`."""
    color, occupied = board.color_at(origin), SquareSet(board.occupied) - SquareSet([origin])
    king = board.king(color)
    return bool(board.attackers(not color, king, occupied) - board.attackers(not color, king) - SquareSet([target]))


def find_en_prise(board, squares):
    return SquareSet(each for each in squares if board.piece_type_at(each) != KING and get_exposure(board, each) >= 2)


def list_plain_moves(board):
    return [move for move in board.legal_moves if move.promotion in (None, QUEEN) and not board.is_castling(move)]


def can_mate(board):
    return any(create_child(board, move).is_checkmate() for move in list_plain_moves(board))


def threatens_mate(board):
    """Return whether the side that is not to move could mate if it were."""
    return not board.is_check() and can_mate(create_child(board, chess.Move.null()))


def find_checks_and_forks(board):
    has_check = has_fork = False
    for move in list_plain_moves(board):
        child = create_child(board, move)
        victims = child.attacks(move.to_square) & get_pieces(child, child.turn, KNIGHT, BISHOP, ROOK, QUEEN)
        if (victims or child.is_check()) and get_exposure(child, move.to_square) < 2:
            has_check |= child.is_check()
            has_fork |= len(find_en_prise(child, victims)) + child.is_check() >= 2
    return has_check, has_fork


def count_king_region(board, color):
    blocked = merge_attacks(board, get_pieces(board, not color)) | get_pieces(board, color)
    region = SquareSet([board.king(color)])
    while added := SquareSet(each for square in region for each in SquareSet(chess.BB_KING_ATTACKS[square])) - (
        blocked | region
    ):
        region |= added
    return len(region)


def is_passed(board, square, color):
    return not any(
        abs(chess.square_file(pawn) - chess.square_file(square)) <= 1
        and get_relative_rank(pawn, color) > get_relative_rank(square, color)
        for pawn in board.pieces(PAWN, not color)
    )


def get_stage(board):
    if len(SquareSet(board.knights | board.bishops | board.rooks | board.queens)) <= 6:
        return 4
    return 1 if board.fullmove_number <= 4 else 2 if board.fullmove_number <= 10 else 3


def get_king_zone(board, color):
    return board.attacks(board.king(color))


def compute_move_facts(board, move):
    """Return the facts by name. Missing ones are 0."""
    child = board.copy()
    child.push(move)
    if child.is_checkmate():
        return Counter(check=1, checkmate=1)
    if child.is_stalemate() or child.is_insufficient_material() or child.is_repetition() or child.is_fifty_moves():
        return Counter(draw=1)
    has_check, has_fork = find_checks_and_forks(child)
    return Counter(
        check=child.is_check(),
        single_reply=len(list_plain_moves(child)) == 1,
        stage=get_stage(board),
        in_check=board.is_check(),
        bare_opponent=not get_pieces(child, child.turn, KNIGHT, BISHOP, ROOK, QUEEN),
        threatens_mate=threatens_mate(child),
        allows_mate=can_mate(child),
        allows_check=has_check,
        allows_fork=has_fork,
        **describe_movement(board, child, move),
        **describe_history(board, move),
        **describe_exposure(board, child, move),
        **describe_attacks(board, child, move),
    )


def describe_movement(board, child, move):
    origin, target, color, piece_type = (
        move.from_square,
        move.to_square,
        board.turn,
        board.piece_type_at(move.from_square),
    )
    own_king, other_king, is_endgame = child.king(color), child.king(not color), get_stage(board) == 4
    distance_change = get_sign(chess.square_distance(target, other_king) - chess.square_distance(origin, other_king))
    file = chess.square_file(target)
    lost_rights = board.castling_rights & ~child.castling_rights & board.occupied_co[color]
    return {
        "piece": piece_type,
        "file": file + 1,
        "rank": get_relative_rank(target, color),
        "direction": 2 + get_sign(get_relative_rank(target, color) - get_relative_rank(origin, color)),
        "single_step": chess.square_distance(origin, target) == 1,
        "promotion": move.promotion or 0,
        "castling": board.is_castling(move),
        "loses_castling": bool(lost_rights) and not board.is_castling(move),
        "develops": piece_type in (KNIGHT, BISHOP) and get_relative_rank(origin, color) == 1,
        "king_distance": distance_change if piece_type == KING and is_endgame else distance_change > 0,
        "king_region": is_endgame
        and get_sign(count_king_region(child, not color) - count_king_region(board, not color)),
        "passed_pawn": piece_type == PAWN and is_passed(child, target, color),
        "shield_pawn": piece_type == PAWN
        and origin in get_king_zone(board, color)
        and chess.square_name(own_king)[0] not in "de",
        "open_file": piece_type == ROOK
        and file != chess.square_file(origin)
        and not child.pieces(PAWN, color) & chess.BB_FILES[file],
    }


def describe_history(board, move):
    if not board.move_stack:
        return {}
    previous = board.copy()
    last_move = previous.pop()
    return {
        "same_piece": bool(previous.move_stack) and previous.peek().to_square == move.from_square,
        "recapture": previous.is_capture(last_move) and last_move.to_square == move.to_square,
        "flees_last_move": move.from_square in board.attacks(last_move.to_square),
        "near_last_move": chess.square_distance(move.to_square, last_move.to_square) + 1,
    }


def describe_exposure(board, child, move):
    origin, target, color, piece_type = (
        move.from_square,
        move.to_square,
        board.turn,
        board.piece_type_at(move.from_square),
    )
    left = find_en_prise(child, get_pieces(child, color))
    highest_before = get_highest_class(board, find_en_prise(board, get_pieces(board, color)))
    pushes = [
        push for push in child.generate_pseudo_legal_moves(child.pawns) if (push.from_square - push.to_square) % 8 == 0
    ]
    facts = {
        "origin_exposure": piece_type != KING and get_exposure(board, origin),
        "target_exposure": get_exposure(child, target),
        "left_en_prise": get_highest_class(child, left - SquareSet([target])),
        "danger_change": get_sign(get_highest_class(child, left) - highest_before),
        "pawn_can_attack": piece_type != PAWN
        and any(target in SquareSet(chess.BB_PAWN_ATTACKS[not color][push.to_square]) for push in pushes),
    }
    for square in get_pieces(board, not color) - get_pieces(child, not color):
        captured = board.piece_type_at(square)
        facts |= {
            "captured": captured,
            "captured_exposure": get_exposure(board, square),
            "captured_order": 2 + get_sign(CLASSES[captured] - CLASSES[piece_type]),
            "capture_balance": 2 + get_sign(CLASSES[captured] - get_highest_class(child, left)),
            "lower_capturer": min(list_classes(board, board.attackers(color, target))) < CLASSES[piece_type],
        }
    return facts


def describe_attacks(board, child, move):
    color, piece_type = board.turn, child.piece_type_at(move.to_square)
    old_attacks, attacks = board.attacks(move.from_square), child.attacks(move.to_square)
    friends, victims = get_pieces(child, color), get_pieces(child, not color)
    gained = attacks - old_attacks - SquareSet(child.kings)
    threatened = find_en_prise(child, victims) - find_en_prise(board, get_pieces(board, not color))
    unblocked = child.copy(stack=False)
    for square in attacks & victims:
        unblocked.remove_piece_at(square)
    zone = get_king_zone(child, not color)
    return {
        "threatened": get_highest_class(child, threatened),
        "discovered": bool(threatened - attacks) or (child.is_check() and child.king(not color) not in attacks),
        "attacked": get_highest_class(child, gained & victims),
        "attacks_same_type": bool(attacks & child.pieces(piece_type, not color)),
        "supports": any(child.is_attacked_by(not color, square) for square in gained & friends),
        "pins": get_highest_class(child, (unblocked.attacks(move.to_square) - attacks) & victims) > CLASSES[piece_type],
        "mobility": len(attacks - friends) - len(old_attacks - get_pieces(board, color)),
        "center": len(attacks & CENTER) - len(old_attacks & CENTER),
        "king_zone": len(attacks & zone) - len(old_attacks & zone),
    }


def compute_position_facts(board):
    own, opponent = board.turn, not board.turn
    en_prise = find_en_prise(board, get_pieces(board, own))

    def count_lead(*piece_types):
        return len(get_pieces(board, own, *piece_types)) - len(get_pieces(board, opponent, *piece_types))

    def find_passer_rank(color):
        ranks = [get_relative_rank(pawn, color) for pawn in board.pieces(PAWN, color) if is_passed(board, pawn, color)]
        return max(ranks, default=0)

    def count_zone_attacks(color):
        return sum(board.is_attacked_by(not color, square) for square in get_king_zone(board, color))

    def count_reach(color):
        return len(
            merge_attacks(board, get_pieces(board, color, KNIGHT, BISHOP, ROOK, QUEEN)) - get_pieces(board, color)
        )

    return {
        "pawn_lead": count_lead(PAWN),
        "minor_lead": count_lead(KNIGHT, BISHOP),
        "rook_lead": count_lead(ROOK),
        "queen_lead": count_lead(QUEEN),
        "endgame": get_stage(board) == 4,
        "capturable": get_highest_class(board, find_en_prise(board, get_pieces(board, opponent))),
        "en_prise": get_highest_class(board, en_prise),
        "double_attack": len(en_prise - SquareSet(board.pawns)) + board.is_check() >= 2,
        "can_mate": can_mate(board),
        "can_fork": find_checks_and_forks(board)[1],
        "faces_mate": threatens_mate(board),
        "own_passer": find_passer_rank(own),
        "opponent_passer": find_passer_rank(opponent),
        "own_zone": count_zone_attacks(own),
        "opponent_zone": count_zone_attacks(opponent),
        "mobility": count_reach(own) - count_reach(opponent),
    }
