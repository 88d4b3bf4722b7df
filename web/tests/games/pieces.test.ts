import { describe, expect, test } from "vitest";
import { createPieceGeometry, PIECE_HEIGHTS, PIECE_KINDS } from "../../src/games/chess/pieceGeometry";
import { getPieceLayout } from "../../src/games/pieces";
import type { Piece, PieceTransport } from "../../src/protocol";
import { createPosition } from "../fixtures";

function createTransport(piece: Piece, source: string | null, target: string | null): PieceTransport {
  return { piece, source, target, tray_slot: null };
}

const MOVES = {
  capture: {
    before: createPosition({ pieces: { e4: "white_pawn", d5: "black_pawn" } }),
    after: createPosition({ pieces: { d5: "white_pawn" }, captured: ["black_pawn"] }),
    transports: [createTransport("black_pawn", "d5", null), createTransport("white_pawn", "e4", "d5")],
    layouts: [
      { pieces: { e4: "white_pawn" }, captured: [], carried: "black_pawn" },
      { pieces: {}, captured: ["black_pawn"], carried: "white_pawn" },
      { pieces: { d5: "white_pawn" }, captured: ["black_pawn"], carried: null },
    ],
  },
  castling: {
    before: createPosition({ pieces: { e1: "white_king", h1: "white_rook" } }),
    after: createPosition({ pieces: { g1: "white_king", f1: "white_rook" } }),
    transports: [createTransport("white_king", "e1", "g1"), createTransport("white_rook", "h1", "f1")],
    layouts: [
      { pieces: { h1: "white_rook" }, captured: [], carried: "white_king" },
      { pieces: { g1: "white_king" }, captured: [], carried: "white_rook" },
    ],
  },
  promotion: {
    before: createPosition({ pieces: { a7: "white_pawn" } }),
    after: createPosition({ pieces: { a8: "white_queen" } }),
    transports: [createTransport("white_pawn", "a7", null), createTransport("white_queen", null, "a8")],
    layouts: [
      { pieces: {}, captured: [], carried: "white_pawn" },
      { pieces: {}, captured: [], carried: "white_queen" },
    ],
  },
};

describe.each(Object.entries(MOVES))("%s", (_, { before, after, transports, layouts }) => {
  test("has the same layouts from the position before the move and after it", () => {
    for (const position of [before, after]) {
      expect(layouts.map((_, index) => getPieceLayout(position, transports, index))).toEqual(layouts);
    }
  });
});

test("transports of another position leave the pieces unchanged", () => {
  const position = createPosition({ pieces: { e2: "white_pawn" } });
  expect(getPieceLayout(position, MOVES.capture.transports, 1)).toEqual({
    pieces: position.pieces,
    captured: [],
    carried: null,
  });
});

test.each(PIECE_KINDS)("the %s fits its square and is as tall as its grip", (kind) => {
  const geometry = createPieceGeometry(kind);
  geometry.computeBoundingBox();
  const { min, max } = geometry.boundingBox ?? expect.unreachable();
  expect(min.z).toBeCloseTo(0, 3);
  expect(max.z).toBeCloseTo(PIECE_HEIGHTS[kind], 2);
  expect(Math.max(max.x, max.y, -min.x, -min.y)).toBeLessThan(0.4);
});
