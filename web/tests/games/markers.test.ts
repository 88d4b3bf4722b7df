import { expect, test } from "vitest";
import { findNearestPoint, formatMove, getMovePoints } from "../../src/games/coordinates";
import { createPositionMarkers, createValueMarkers } from "../../src/games/markers";
import { formatRules, VARIANTS } from "../../src/games/variants";

test.each([
  ["h10", ["h10"], "h10"],
  ["e2e4", ["e2", "e4"], "e2–e4"],
  ["b7b8b", ["b7", "b8"], "b7–b8=B"],
])("move %s is split into its points and formatted", (move, points, text) => {
  expect(getMovePoints(move)).toEqual(points);
  expect(formatMove(move)).toBe(text);
});

test("coordinates outside the board name no point", () => {
  expect(findNearestPoint(-0.4, 14.4, 15)).toBe("a15");
  expect(findNearestPoint(-0.6, 3, 15)).toBeNull();
  expect(findNearestPoint(3, 14.6, 15)).toBeNull();
});

test("every Gomoku value is a disc, and only the best chess values are arrows", () => {
  const createValues = (prefix: string) =>
    Object.fromEntries(Array.from({ length: 12 }, (_, row) => [`${prefix}a${row + 1}`, row]));
  expect(createValueMarkers(createValues("")).map(({ shape }) => shape)).toEqual(Array(12).fill("disc"));
  const arrows = createValueMarkers(createValues("b1"));
  expect(arrows.map(({ points }) => points[1])).toEqual(["a5", "a6", "a7", "a8", "a9", "a10", "a11", "a12"]);
});

test("both squares of the last chess move and a king in check are marked", () => {
  const markers = createPositionMarkers({ last_points: ["d1", "h5"], check: "e8" });
  expect(markers.map(({ role, points }) => `${role} ${points}`)).toEqual(["last d1", "last h5", "check e8"]);
});

test("the rules say whether an overline wins", () => {
  expect(formatRules(VARIANTS.gomoku)).toBe("15×15, 5 or more in a row wins");
  expect(formatRules(VARIANTS.exact)).toBe("15×15, exactly 5 in a row wins");
});
