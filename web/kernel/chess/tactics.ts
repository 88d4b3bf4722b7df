/** The queries of flygo/games/chess/tactics.py, which documents them. */
import { BISHOP, countSquares, findFirstSquare, getBit, KING, kingAttacks, PAWN, Position, QUEEN } from "./bitboards";

const UNATTACKED = 0, DEFENDED = 1, OUTNUMBERED = 2, ATTACKED_BY_LOWER = 3, UNDEFENDED = 4;
export const MATE = 1, SAFE_CHECK = 2, FORK = 4;

const threatProbe = new Position();

/** Knights and bishops share a class. */
export function getPieceClass(pieceType: i32): i32 {
  return pieceType - i32(pieceType >= BISHOP);
}

export function getLowestClass(position: Position, pieces: u64): i32 {
  for (let index = 0; index < KING; index++) if (position.pieces[index] & pieces) return getPieceClass(index + 1);
  return 0;
}

export function getHighestClass(position: Position, pieces: u64): i32 {
  for (let index = KING - 1; index >= 0; index--) if (position.pieces[index] & pieces) return getPieceClass(index + 1);
  return 0;
}

function findUnpinnedAttackers(position: Position, square: i32, attackers: u64): u64 {
  for (let remaining = attackers & ~position.kings; remaining; remaining &= remaining - 1) {
    const attacker = getBit(findFirstSquare(remaining));
    const side = position.own & attacker ? position.own : position.opponent;
    const kingSquare = findFirstSquare(position.kings & side);
    const uncovered = position.findAttackers(kingSquare, position.occupied ^ attacker) & ~side & ~getBit(square);
    if (uncovered && uncovered & ~position.findAttackers(kingSquare, position.occupied)) attackers ^= attacker;
  }
  return attackers;
}

export function getExposure(position: Position, square: i32): i32 {
  const side = position.own & getBit(square) ? position.own : position.opponent;
  const allDirect = position.findAttackers(square, position.occupied);
  const direct: u64 = allDirect & ~side ? findUnpinnedAttackers(position, square, allDirect) : 0;
  if (!(direct & ~side)) return UNATTACKED;
  const involved = direct | (position.findAttackers(square, position.occupied ^ direct) & ~allDirect);
  if (!(involved & side)) return UNDEFENDED;
  const attackerClass = getLowestClass(position, direct & ~side);
  if (attackerClass < getPieceClass(position.getPieceType(square))) return ATTACKED_BY_LOWER;
  const isOutnumbered = countSquares(involved & ~side) > countSquares(involved & side);
  return isOutnumbered && attackerClass <= getLowestClass(position, involved & side) ? OUTNUMBERED : DEFENDED;
}

export function findEnPrise(position: Position, pieces: u64): u64 {
  let enPrise: u64 = 0;
  for (let remaining = pieces & ~position.kings; remaining; remaining &= remaining - 1) {
    const square = findFirstSquare(remaining);
    if (getExposure(position, square) >= OUTNUMBERED) enPrise |= getBit(square);
  }
  return enPrise;
}

export function mergeAttacks(position: Position, pieces: u64): u64 {
  let attacks: u64 = 0;
  for (; pieces; pieces &= pieces - 1) attacks |= position.computeAttacks(findFirstSquare(pieces));
  return attacks;
}

export function findThreats(position: Position): i32 {
  let threats = 0;
  for (let origins = position.own; origins; origins &= origins - 1) {
    const origin = findFirstSquare(origins), pieceType = position.getPieceType(origin);
    for (let squares = position.findTargets(origin); squares; squares &= squares - 1) {
      const target = findFirstSquare(squares), isPromotion = pieceType == PAWN && (target < 8 || target >= 56);
      const child = position.applyMove(origin, target, isPromotion ? QUEEN : pieceType, threatProbe);
      const isCheck = child.isKingAttacked(child.own);
      const victims = child.computeAttacks(target) & child.own & ~child.pawns;
      if (!(isCheck || countSquares(victims) > 1) || child.isKingAttacked(child.opponent)) continue;
      if (isCheck && !child.countLegalMoves()) threats |= MATE;
      if (getExposure(child, target) >= OUTNUMBERED) continue;
      if (isCheck) threats |= SAFE_CHECK;
      if (countSquares(findEnPrise(child, victims)) + i32(isCheck) > 1) threats |= FORK;
    }
  }
  return threats;
}

export function countKingRegion(position: Position): i32 {
  const passable = ~mergeAttacks(position, position.opponent) & ~position.own;
  let region = position.kings & position.own;
  for (let frontier = region; frontier; ) {
    const reached = kingAttacks[findFirstSquare(frontier)] & passable & ~region;
    frontier = (frontier & (frontier - 1)) | reached;
    region |= reached;
  }
  return countSquares(region);
}
