/** Builds a chess move from selected squares. It knows no rules: it filters the position's `legal_moves`. */
import type { Position } from "../../protocol";
import { parseColumn } from "../coordinates";
import { getPieceColor, getPieceKind } from "../pieces";

export function getLegalTargets({ legal_moves }: Position, source: string): string[] {
  return [...new Set(legal_moves.filter((move) => move.startsWith(source)).map((move) => move.slice(2, 4)))];
}

export function isOwnPiece({ pieces, to_move }: Position, square: string): boolean {
  return square in pieces && getPieceColor(pieces[square]) === to_move;
}

/** Return the legal moves from `source` to `target`: four for a promotion. King onto its own rook means castling. */
export function findMoves(position: Position, source: string, target: string): string[] {
  const hasOwn = (square: string, kind: string) =>
    isOwnPiece(position, square) && getPieceKind(position.pieces[square]) === kind;
  const isCastling = hasOwn(source, "king") && hasOwn(target, "rook") && /^e([18])[ah]\1$/.test(source + target);
  const destination = isCastling ? (parseColumn(target) > 0 ? "g" : "c") + target[1] : target;
  return position.legal_moves.filter((move) => move.startsWith(source + destination));
}
