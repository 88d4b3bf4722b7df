import { MathUtils } from "three";
import { expect, test } from "vitest";
import { isInGame } from "../../src/panels/explanation/ExplanationPanel";
import { listRemarks } from "../../src/panels/explanation/remarks";
import { formatValueArithmetic } from "../../src/panels/explanation/valueArithmetic";

const PLAIN_DECISION = { tied: [], misread: [], vetoed: [], expected_line: [], searched_positions: 0 };

test("the equation shows the divisor that turns 5.8 minus 4.7 into 0.12", () => {
  expect(formatValueArithmetic({ approach: 5.8, avoid: 4.7, spikes_per_value: 9 }).equation).toBe(
    "(5.8 − 4.7) ÷ 9 = 0.12",
  );
});

test("the shown operands always give the shown result", () => {
  MathUtils.seededRandom(1);
  for (let trial = 0; trial < 500; trial++) {
    const [approach, avoid, spikes_per_value] = [0, 0, 1].map((offset) => offset + 10 * MathUtils.seededRandom());
    const { equation } = formatValueArithmetic({ approach, avoid, spikes_per_value });
    const [shownApproach, shownAvoid, divisor, result] = (equation.match(/−?[\d.]+/g) ?? []).map((text) =>
      Number(text.replace("−", "-")),
    );
    expect(Math.abs((shownApproach - shownAvoid) / divisor - result)).toBeLessThan(0.00501);
    expect(Math.abs((approach - avoid) / spikes_per_value - result)).toBeLessThan(0.00501);
  }
});

test("a tie, a misread board, a veto and a search each get a remark", () => {
  expect(listRemarks(PLAIN_DECISION)).toEqual([]);
  const remarks = listRemarks({
    tied: ["h8", "h9"],
    misread: ["a1"],
    vetoed: ["c3"],
    expected_line: ["h8", "i9"],
    searched_positions: 64,
  });
  expect(remarks.join("\n")).toMatch(/64 positions.*h8 i9.*\nA tie.*h8 and h9.*\n.*misread a1.*\n.*vetoed c3/);
});

test("an explanation is dropped by a new game and by an undo", () => {
  const explanation = { moves: ["h8"], move: "i9" };
  expect(isInGame(explanation, ["h8", "i9", "j10"])).toBe(true);
  for (const moves of [[], ["h8"], ["g7", "i9"]]) expect(isInGame(explanation, moves)).toBe(false);
});
