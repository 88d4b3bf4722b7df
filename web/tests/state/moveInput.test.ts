import { beforeEach, expect, test } from "vitest";
import type { State } from "../../src/protocol";
import { tableMarkers } from "../../src/state/activity";
import {
  activatePoint,
  clearSelection,
  cursorPoint,
  dropPiece,
  handleBoardKey,
  handleBoardTap,
  promotionMoves,
  selectedSquare,
  submitMoveText,
} from "../../src/state/moveInput";
import { connectFakeSession, createPosition, type FakeTransport } from "../fixtures";

const CHESS: Partial<State> = {
  game: "chess",
  rules: null,
  black: 1,
  position: createPosition({
    pieces: { e1: "white_king", h1: "white_rook", a7: "white_pawn", h7: "black_king" },
    legal_moves: ["e1g1", "e1e2", "h1g1", "a7a8q", "a7a8r", "a7a8b", "a7a8n"],
  }),
};

const listPlayedMoves = ({ commands }: FakeTransport) => commands.map((command) => "point" in command && command.point);

function pressKeys(...keys: string[]): void {
  for (const key of keys) handleBoardKey({ key, preventDefault: () => {} });
}

beforeEach(() => {
  cursorPoint.value = null;
  clearSelection();
});

test("a click plays at once, and asks the finished game to wait", () => {
  const transport = connectFakeSession();
  handleBoardTap("h8", "mouse");
  expect(transport.commands).toEqual([{ type: "play", point: "h8", wait: true }]);
});

test("a touch aims, and a second touch or an empty form plays the aimed point", () => {
  const transport = connectFakeSession();
  for (const point of ["h8", "h9", "h9", "a1"]) handleBoardTap(point, "touch");
  submitMoveText(" ");
  expect(listPlayedMoves(transport)).toEqual(["h9", "a1"]);
});

test("typed moves are trimmed, and keep their case only in chess", () => {
  const transport = connectFakeSession();
  submitMoveText(" Ｈ８ ");
  transport.emitPatch(CHESS);
  submitMoveText(" Bc4\t");
  expect(listPlayedMoves(transport)).toEqual(["h8", "Bc4"]);
});

test("the board sends nothing on the opponent's turn", () => {
  const transport = connectFakeSession({ turn: 1 });
  handleBoardTap("h8", "mouse");
  pressKeys("Enter");
  expect(transport.commands).toEqual([]);
});

test("the cursor stops at the edge, and resets with the rules", () => {
  const transport = connectFakeSession();
  pressKeys(...Array(20).fill("ArrowRight"), "ArrowUp");
  expect(cursorPoint.value).toBe("o9");
  transport.emitPatch({ rules: { size: 3, connect: 3, exact: false }, position: createPosition({ size: 3 }) });
  pressKeys("Enter");
  expect(listPlayedMoves(transport)).toEqual(["b2"]);
});

test("arrow keys follow the screen when a person plays Black", () => {
  connectFakeSession({ ...CHESS, black: 0, position: createPosition({ to_move: "black" }) });
  pressKeys("ArrowUp", "ArrowRight");
  expect(cursorPoint.value).toBe("d6");
});

test("a selected piece shows its legal targets and moves to one", () => {
  const transport = connectFakeSession(CHESS);
  activatePoint("h7");
  expect(selectedSquare.value).toBeNull();
  activatePoint("e1");
  expect(tableMarkers.value.filter(({ role }) => role === "legal").flatMap(({ points }) => points)).toEqual([
    "g1",
    "e2",
  ]);
  activatePoint("e2");
  expect(listPlayedMoves(transport)).toEqual(["e1e2"]);
});

test("dropping the king on its rook castles, and an illegal drop keeps the selection", () => {
  const transport = connectFakeSession(CHESS);
  dropPiece("e1", "e5");
  expect(selectedSquare.value).toBe("e1");
  dropPiece("e1", "h1");
  expect(listPlayedMoves(transport)).toEqual(["e1g1"]);
});

test("a promotion waits for a choice, which a changed position cancels", () => {
  const transport = connectFakeSession(CHESS);
  dropPiece("a7", "a8");
  expect(promotionMoves.value).toHaveLength(4);
  expect(transport.commands).toEqual([]);
  transport.emitPatch({ moves: ["e1e2"] });
  expect(promotionMoves.value).toEqual([]);
});
