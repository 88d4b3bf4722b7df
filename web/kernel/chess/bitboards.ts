/** The attack and move generation of flygo/games/chess/bitboards.py. chess.js is the authority on legal moves. */
import { Pointer } from "../memory";

export const PAWN = 1, KNIGHT = 2, BISHOP = 3, ROOK = 4, QUEEN = 5, KING = 6;
const ORTHOGONAL = 0, DIAGONAL = 1;

/** By direction and square. */
let rays!: Pointer<u64>;
let knightAttacks!: Pointer<u64>;
export let kingAttacks!: Pointer<u64>;
/** By player and square. */
export let pawnAttacks!: Pointer<u64>;
export let frontSpans!: Pointer<u64>;

export function setChessTables(
  rayTable: Pointer<u64>, knightTable: Pointer<u64>, kingTable: Pointer<u64>, pawnTable: Pointer<u64>,
  spanTable: Pointer<u64>,
): void {
  rays = rayTable;
  knightAttacks = knightTable;
  kingAttacks = kingTable;
  pawnAttacks = pawnTable;
  frontSpans = spanTable;
}

@inline
export function getBit(square: i32): u64 {
  return (<u64>1) << <u64>square;
}

@inline
export function findFirstSquare(bitboard: u64): i32 {
  return <i32>ctz(bitboard);
}

@inline
export function countSquares(bitboard: u64): i32 {
  return <i32>popcnt(bitboard);
}

/** Methods that derive a position write it to a `child` that the caller owns, so that nothing is allocated. */
@unmanaged
export class Position {
  pawns: u64;
  knights: u64;
  bishops: u64;
  rooks: u64;
  queens: u64;
  kings: u64;
  own: u64;
  opponent: u64;
  enPassant: u64;
  /** 0 moves up the board, and 1 down. */
  player: i32;

  @inline
  get occupied(): u64 {
    return this.own | this.opponent;
  }

  /** The piece bitboards, by piece type minus 1. */
  @inline
  get pieces(): Pointer<u64> {
    return changetype<Pointer<u64>>(this);
  }

  /** Return 0 for an empty square. */
  getPieceType(square: i32): i32 {
    for (let index = 0; index < KING; index++) if (this.pieces[index] & getBit(square)) return index + 1;
    return 0;
  }

  computeAttacks(square: i32): u64 {
    const pieceType = this.getPieceType(square);
    if (pieceType == PAWN) return pawnAttacks[64 * (this.player ^ i32((this.opponent & getBit(square)) != 0)) + square];
    if (pieceType == KNIGHT) return knightAttacks[square];
    if (pieceType == KING) return kingAttacks[square];
    const orthogonal: u64 = pieceType == BISHOP ? 0 : computeSliderAttacks(square, this.occupied, ORTHOGONAL);
    return pieceType == ROOK ? orthogonal : orthogonal | computeSliderAttacks(square, this.occupied, DIAGONAL);
  }

  /** Return the pieces of both sides within `occupied` that attack `square`, if only `occupied` blocks lines. */
  findAttackers(square: i32, occupied: u64): u64 {
    let attackers = pawnAttacks[64 * (1 - this.player) + square] & this.own & this.pawns;
    attackers |= pawnAttacks[64 * this.player + square] & this.opponent & this.pawns;
    attackers |= (knightAttacks[square] & this.knights) | (kingAttacks[square] & this.kings);
    attackers |= computeSliderAttacks(square, occupied, ORTHOGONAL) & (this.rooks | this.queens);
    attackers |= computeSliderAttacks(square, occupied, DIAGONAL) & (this.bishops | this.queens);
    return attackers & occupied;
  }

  isKingAttacked(side: u64): bool {
    return (this.findAttackers(findFirstSquare(this.kings & side), this.occupied) & ~side) != 0;
  }

  copyTo(child: Position): Position {
    memory.copy(changetype<usize>(child), changetype<usize>(this), offsetof<Position>());
    return child;
  }

  passTurn(child: Position): Position {
    this.copyTo(child);
    child.own = this.opponent;
    child.opponent = this.own;
    child.player = 1 - this.player;
    child.enPassant = 0;
    return child;
  }

  /** `pieceType` is what arrives on `target`, which a promotion changes. */
  applyMove(origin: i32, target: i32, pieceType: i32, child: Position): Position {
    const placed = getBit(target);
    let kept = ~(getBit(origin) | placed), rookMove: u64 = 0;
    child.enPassant = 0;
    if (pieceType == PAWN && placed == this.enPassant) kept &= ~getBit((origin & 56) | (target & 7));
    else if (pieceType == PAWN && abs(target - origin) == 16) child.enPassant = getBit((origin + target) / 2);
    else if (pieceType == KING && abs(target - origin) == 2) {
      rookMove = getBit((origin + target) / 2) | getBit(target > origin ? origin + 3 : origin - 4);
    }
    for (let index = 0; index < KING; index++) child.pieces[index] = this.pieces[index] & kept;
    child.pieces[pieceType - 1] = child.pieces[pieceType - 1] | placed;
    child.rooks ^= rookMove;
    child.own = this.opponent & kept;
    child.opponent = ((this.own & kept) | placed) ^ rookMove;
    child.player = 1 - this.player;
    return child;
  }

  /** Return the pseudo-legal targets of the piece on `origin`, without castling. */
  findTargets(origin: i32): u64 {
    if (!(this.pawns & getBit(origin))) return this.computeAttacks(origin) & ~this.own;
    const step = 8 - 16 * this.player;
    let pushes = getBit(origin + step) & ~this.occupied;
    if (pushes && origin >> 3 == 1 + 5 * this.player) pushes |= getBit(origin + 2 * step) & ~this.occupied;
    return pushes | (this.computeAttacks(origin) & (this.opponent | this.enPassant));
  }

  /** Count the legal moves, up to 2. Castling is omitted, and a promotion counts once. */
  countLegalMoves(): i32 {
    let count = 0;
    for (let origins = this.own; origins; origins &= origins - 1) {
      const origin = findFirstSquare(origins), pieceType = this.getPieceType(origin);
      for (let squares = this.findTargets(origin); squares; squares &= squares - 1) {
        const child = this.applyMove(origin, findFirstSquare(squares), pieceType, legalityProbe);
        count += i32(!child.isKingAttacked(child.opponent));
        if (count == 2) return count;
      }
    }
    return count;
  }
}

const legalityProbe = new Position();

function computeSliderAttacks(square: i32, occupied: u64, firstDirection: i32): u64 {
  let attacks: u64 = 0;
  for (let direction = firstDirection; direction < 8; direction += 2) {
    const ray = rays[64 * direction + square], blockers = ray & occupied;
    const nearest = direction < 4 ? findFirstSquare(blockers) : 63 - <i32>clz(blockers);
    attacks |= blockers ? ray ^ rays[64 * direction + nearest] : ray;
  }
  return attacks;
}
