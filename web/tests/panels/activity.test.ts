import { expect, test } from "vitest";
import { compareWithChance, findSensesSwitches, getDistinguishingDigits } from "../../src/panels/activity/correlation";
import { listManipulations } from "../../src/panels/brains/Manipulations";
import { createSeat } from "../fixtures";

test.each([
  [0.05, "within"],
  [0.1, "within"],
  [0.11, "beyond"],
  [-0.2, "beyond"],
  [null, "undefined"],
])("r = %s against a band of ±0.1 is %s", (r, expected) => {
  expect(compareWithChance(r, [-0.1, 0.1])).toBe(expected);
});

test("an r just beyond the band is not printed as equal to its end", () => {
  expect(getDistinguishingDigits(0.5, [0.1, 0.2])).toBe(2);
  expect(getDistinguishingDigits(0.203, [0.1, 0.2])).toBe(3);
});

test("a switch of senses is found across samples without a correlation", () => {
  const samples = (["eyes", null, "eyes", null, "direct", "direct"] as const).map((senses, time_s) => ({
    time_s,
    senses,
  }));
  expect(findSensesSwitches(samples)).toEqual([{ timeS: 4, senses: "direct" }]);
});

test("a manipulation is pending both when it is requested and when it is lifted", () => {
  const seat = createSeat("fly:ada", { silenced: ["kenyon", "mbon"], silenced_in_force: ["mbon", "apl"] });
  expect(listManipulations(seat)).toEqual([
    { group: "kenyon", mode: "silence", isPending: true },
    { group: "mbon", mode: "silence", isPending: false },
    { group: "apl", mode: "normal", isPending: true },
  ]);
});
