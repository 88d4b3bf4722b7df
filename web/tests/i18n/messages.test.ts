import { beforeEach, expect, test } from "vitest";
import { formatMissingCapability } from "../../src/i18n/capabilities";
import { formatError } from "../../src/i18n/errors";
import { formatEvent } from "../../src/i18n/events";
import { language } from "../../src/i18n/language";
import { formatFlySpec, formatPlayer, parseFlySpec } from "../../src/i18n/players";
import { formatResult } from "../../src/i18n/results";
import type { GameResult, SessionEvent } from "../../src/protocol";
import { RequestError } from "../../src/transport/Transport";
import { createErrorInfo } from "../fixtures";

beforeEach(() => {
  language.value = "en";
});

test("an error is translated from its reason, or else its code, and never quotes its message", () => {
  const errors = [
    new RequestError(createErrorInfo({ reason: "record_stops_early", details: { line: 7 } })),
    new RequestError(createErrorInfo({ code: "invalid" })),
    new TypeError("x is undefined"),
  ];
  expect(errors.map(formatError)).toEqual([
    "This record stops early: a move on line 7 is illegal or unreadable.",
    "That entry cannot be used. Check it and try again.",
    "That could not be done.",
  ]);
  language.value = "zh";
  for (const error of errors) expect(formatError(error)).not.toMatch(/[a-z]/i);
});

test("a failure event names its translated cause", () => {
  const error = createErrorInfo({ reason: "disk_full" });
  const event = { code: "save_failed", details: { fly: "ada", reason: "[Errno 28]", error } } as SessionEvent;
  expect(formatEvent(event)).toBe("ada was not saved. The disk is full. Free some space.");
});

test.each<[Partial<GameResult>, string]>([
  [{ winner: 1, reason: "line" }, "bo wins!"],
  [{ winner: 0, reason: "checkmate" }, "ada and Random win: checkmate"],
  [{ winner: 1, reason: "resignation", players: [["fly:ada"], ["human"]] }, "You win: the opponent resigned"],
  [{ winner: null, reason: "stalemate" }, "A draw: stalemate"],
])("the result %o names the players who moved", (fields, expected) => {
  expect(formatResult({ players: [["fly:ada", "random"], ["fly:bo"]], line: [], ...fields } as GameResult)).toBe(
    expected,
  );
});

test.each([
  ["fly:ada+64", "ada +64"],
  ["naive:小蝇", "小蝇 (zero-training)"],
  ["pretrained:chess+16", "chess (pretrained) +16"],
])("the spec %s is named and survives a round trip", (spec, expected) => {
  expect(formatPlayer(spec)).toBe(expected);
  expect(formatFlySpec(parseFlySpec(spec) ?? expect.unreachable())).toBe(spec);
});

test.each(["uci:stockfish+5", "constructor"])("the name %s from a record or an engine is unchanged", (name) => {
  expect(formatPlayer(name)).toBe(name);
});

test("a missing capability is stated with its cause", () => {
  expect(formatMissingCapability("sight", { available: true, reason: null, detail: "" })).toBeNull();
  expect(formatMissingCapability("flight", { available: false, reason: "check_failed", detail: "" })).toMatch(
    /level 1.*motor neurons could not/,
  );
});
