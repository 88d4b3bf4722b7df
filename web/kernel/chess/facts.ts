/** The move facts of flygo/games/chess/facts.py, for the encoder "chess-facts", version 1. */
import { Pointer } from "../memory";
import {
  BISHOP, countSquares, findFirstSquare, frontSpans, getBit, KING, kingAttacks, KNIGHT, PAWN, pawnAttacks, Position, ROOK,
} from "./bitboards";
import {
  countKingRegion, findEnPrise, findThreats, FORK, getExposure, getHighestClass, getLowestClass, getPieceClass, MATE,
  mergeAttacks, SAFE_CHECK,
} from "./tactics";

const ENDGAME = 4;
const FILE_A: u64 = 0x0101010101010101, RANK_6: u64 = 0xff0000000000, CENTER: u64 = 0x1818000000;

/** In the order of MOVE_FACTS. */
@unmanaged
class MoveFacts {
  check: i32; checkmate: i32; draw: i32; singleReply: i32; stage: i32; inCheck: i32; bareOpponent: i32;
  piece: i32; file: i32; rank: i32; direction: i32; singleStep: i32; promotion: i32; castling: i32;
  losesCastling: i32; develops: i32;
  samePiece: i32; fleesLastMove: i32; nearLastMove: i32; recapture: i32;
  captured: i32; capturedExposure: i32; capturedOrder: i32; lowerCapturer: i32; captureBalance: i32;
  originExposure: i32; targetExposure: i32; pawnCanAttack: i32; leftEnPrise: i32; dangerChange: i32;
  threatened: i32; discovered: i32; attacked: i32; attacksSameType: i32; pins: i32; supports: i32;
  threatensMate: i32; allowsMate: i32; allowsCheck: i32; allowsFork: i32;
  mobility: i32; center: i32; kingZone: i32; kingDistance: i32; kingRegion: i32; passedPawn: i32; shieldPawn: i32;
  openFile: i32;
}

/** Bitboards of the history, each 0 if there is no such move. */
@unmanaged
class Context {
  castlingRooks: u64;
  ownLastTarget: u64;
  lastTarget: u64;
  lastCapture: u64;
}

const child = new Position(), scratch = new Position();

function getSign(value: i32): i32 {
  return i32(value > 0) - i32(value < 0);
}

function getDistance(first: i32, second: i32): i32 {
  return max(abs((first & 7) - (second & 7)), abs((first >> 3) - (second >> 3)));
}

/** Fill one zeroed `MoveFacts` at `rows` for each legal action. Player 0 is to move in `position`. */
export function computeMoveFacts(
  position: Position, context: Context, stage: i32, actions: Pointer<i32>, actionCount: i32, rows: usize,
): void {
  const ownEnPrise = findEnPrise(position, position.own), opponentEnPrise = findEnPrise(position, position.opponent);
  const kingRegion = stage == ENDGAME ? countKingRegion(position.passTurn(scratch)) : 0;
  for (let index = 0; index < actionCount; index++) {
    const origin = actions[index] & 63, target = (actions[index] >> 6) & 63, promotion = actions[index] >> 12;
    position.applyMove(origin, target, promotion || position.getPieceType(origin), child);
    const row = changetype<MoveFacts>(rows + index * offsetof<MoveFacts>()), replyCount = child.countLegalMoves();
    row.check = i32(child.isKingAttacked(child.own));
    if (replyCount == 0) {
      row.checkmate = row.check;
      row.draw = 1 - row.check;
      continue;
    }
    row.singleReply = i32(replyCount == 1);
    row.promotion = promotion;
    row.stage = stage;
    row.inCheck = i32(position.isKingAttacked(position.own));
    row.bareOpponent = i32(countSquares(child.own & ~child.pawns) == 1);
    if (kingRegion) row.kingRegion = getSign(countKingRegion(child) - kingRegion);
    describeMovement(position, context, origin, target, row);
    describeExposure(position, ownEnPrise, origin, target, row);
    describeAttacks(position, opponentEnPrise, origin, target, row);
  }
}

function describeMovement(position: Position, context: Context, origin: i32, target: i32, row: MoveFacts): void {
  const pieceType = position.getPieceType(origin);
  row.piece = pieceType;
  row.file = (target & 7) + 1;
  row.rank = (target >> 3) + 1;
  row.direction = 2 + getSign((target >> 3) - (origin >> 3));
  row.singleStep = i32(getDistance(origin, target) == 1);
  row.castling = i32(pieceType == KING && abs(target - origin) == 2);
  const lostRights = pieceType == KING ? context.castlingRooks : context.castlingRooks & getBit(origin);
  row.losesCastling = i32(lostRights != 0 && !row.castling);
  row.develops = i32(origin < 8 && (pieceType == KNIGHT || pieceType == BISHOP));
  row.samePiece = i32(context.ownLastTarget == getBit(origin));
  row.recapture = i32(context.lastCapture == getBit(target));
  if (context.lastTarget & position.opponent) {
    const lastSquare = findFirstSquare(context.lastTarget);
    row.fleesLastMove = i32((position.computeAttacks(lastSquare) & getBit(origin)) != 0);
    row.nearLastMove = getDistance(target, lastSquare) + 1;
  }
  const ownKing = findFirstSquare(child.kings & child.opponent), otherKing = findFirstSquare(child.kings & child.own);
  const distanceChange = getDistance(target, otherKing) - getDistance(origin, otherKing);
  if (distanceChange > 0 || (pieceType == KING && row.stage == ENDGAME)) row.kingDistance = getSign(distanceChange);
  if (pieceType == PAWN) {
    row.passedPawn = i32((frontSpans[target] & child.pawns & child.own) == 0);
    row.shieldPawn = i32(getDistance(origin, ownKing) == 1 && (ownKing & 7) != 3 && (ownKing & 7) != 4);
  } else if (pieceType == ROOK && (origin ^ target) & 7) {
    row.openFile = i32(((FILE_A << <u64>(target & 7)) & child.pawns & child.opponent) == 0);
  }
}

function describeExposure(position: Position, enPrise: u64, origin: i32, target: i32, row: MoveFacts): void {
  const pieceType = position.getPieceType(origin), leftEnPrise = findEnPrise(child, child.opponent);
  const highestLeft = getHighestClass(child, leftEnPrise);
  row.originExposure = pieceType == KING ? 0 : getExposure(position, origin);
  row.targetExposure = getExposure(child, target);
  row.leftEnPrise = getHighestClass(child, leftEnPrise & ~getBit(target));
  row.dangerChange = getSign(highestLeft - getHighestClass(position, enPrise));
  if (pieceType != PAWN) {
    const empty = ~child.occupied, singlePushes = ((child.pawns & child.own) >> 8) & empty;
    row.pawnCanAttack = i32((pawnAttacks[target] & (singlePushes | (((singlePushes & RANK_6) >> 8) & empty))) != 0);
  }
  const captured = position.opponent & ~child.own;
  if (!captured) return;
  row.captured = position.getPieceType(findFirstSquare(captured));
  row.capturedExposure = getExposure(position, findFirstSquare(captured));
  row.capturedOrder = 2 + getSign(getPieceClass(row.captured) - getPieceClass(pieceType));
  row.captureBalance = 2 + getSign(getPieceClass(row.captured) - highestLeft);
  const capturers = position.findAttackers(target, position.occupied) & position.own;
  row.lowerCapturer = i32(getLowestClass(position, capturers) < getPieceClass(pieceType));
}

function describeAttacks(position: Position, enPrise: u64, origin: i32, target: i32, row: MoveFacts): void {
  const oldAttacks = position.computeAttacks(origin), attacks = child.computeAttacks(target);
  const pieceType = child.getPieceType(target), gained = attacks & ~oldAttacks & ~child.kings;
  const threatened = findEnPrise(child, child.own) & ~enPrise, otherKing = child.kings & child.own;
  row.threatened = getHighestClass(child, threatened);
  row.discovered = i32(((row.check ? threatened | otherKing : threatened) & ~attacks) != 0);
  row.attacked = getHighestClass(child, gained & child.own);
  row.attacksSameType = i32((attacks & child.own & child.pieces[pieceType - 1]) != 0);
  row.supports = i32((gained & child.opponent & mergeAttacks(child, child.own)) != 0);
  const unblocked = child.copyTo(scratch);
  unblocked.own &= ~attacks;
  const behind = unblocked.computeAttacks(target) & ~attacks & child.own;
  row.pins = i32(getHighestClass(child, behind) > getPieceClass(pieceType));
  row.mobility = countSquares(attacks & ~child.opponent) - countSquares(oldAttacks & ~position.own);
  row.center = countSquares(attacks & CENTER) - countSquares(oldAttacks & CENTER);
  const zone = kingAttacks[findFirstSquare(otherKing)];
  row.kingZone = countSquares(attacks & zone) - countSquares(oldAttacks & zone);
  row.threatensMate = i32(!row.check && (findThreats(child.passTurn(scratch)) & MATE) != 0);
  const replies = findThreats(child);
  row.allowsMate = i32((replies & MATE) != 0);
  row.allowsCheck = i32((replies & SAFE_CHECK) != 0);
  row.allowsFork = i32((replies & FORK) != 0);
}
