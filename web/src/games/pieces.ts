/** Pieces, and where they are while a fly carries out a move. */
import { defineMessages } from "../i18n/language";
import type { Color, Piece, PieceTransport, Position } from "../protocol";

export type ChessPieceKind = "pawn" | "knight" | "bishop" | "rook" | "queen" | "king";

export const pieceLabels = defineMessages({
  stone: ["stone", "棋子"],
  pawn: ["pawn", "兵"],
  knight: ["knight", "马"],
  bishop: ["bishop", "象"],
  rook: ["rook", "车"],
  queen: ["queen", "后"],
  king: ["king", "王"],
});

export const colorLabels = defineMessages({ black: ["black", "黑"], white: ["white", "白"] });

export const getPieceColor = (piece: Piece): Color => piece.split("_")[0] as Color;
export const getPieceKind = (piece: Piece) => piece.split("_")[1] as ChessPieceKind | "stone";

export interface PieceLayout {
  pieces: Record<string, Piece>;
  captured: Piece[];
  /** The piece of the transport in progress, which is in neither `pieces` nor `captured`. */
  carried: Piece | null;
}

/**
 * Return the layout while `transports[index]` is in progress. Poses are played back with a delay, so `position` may
 * be the one before the move or the one after it. Transports that fit neither are ignored.
 */
export function getPieceLayout(position: Position, transports: PieceTransport[], index: number): PieceLayout {
  const layout: PieceLayout = { pieces: { ...position.pieces }, captured: [...position.captured], carried: null };
  const { pieces, captured } = layout;
  const last = transports.at(-1);
  if (!last?.target) return layout;
  const isCapture = ({ piece }: PieceTransport) => getPieceColor(piece) !== getPieceColor(last.piece);

  if (pieces[last.target] === last.piece) {
    for (const transport of transports.slice(index).reverse()) {
      if (transport.target) delete pieces[transport.target];
      if (transport.source) pieces[transport.source] = transport.piece;
      if (isCapture(transport)) captured.pop();
    }
  } else if (transports.every(({ source, piece }) => !source || pieces[source] === piece)) {
    for (const transport of transports.slice(0, index)) {
      if (transport.source) delete pieces[transport.source];
      if (transport.target) pieces[transport.target] = transport.piece;
      if (isCapture(transport)) captured.push(transport.piece);
    }
  } else return layout;

  const current = transports.at(index);
  if (current?.source) delete pieces[current.source];
  return { ...layout, carried: current?.piece ?? null };
}
