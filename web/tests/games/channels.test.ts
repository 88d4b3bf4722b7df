import { beforeEach, expect, test } from "vitest";
import { formatChannels } from "../../src/games/channels";
import { language } from "../../src/i18n/language";
import type { LineChannel } from "../../src/protocol";
import { createPosition } from "../fixtures";

function createStimulus(channels: string[], size: number, view: LineChannel[] = []) {
  return { channels, view, position: createPosition({ size }) };
}

beforeEach(() => {
  language.value = "en";
});

test("two open threes are listed once, with their count", () => {
  const view: LineChannel[] = [{ whose: "opponent", line: "open_three", stones: 2, several: true, lines: 2 }];
  const stimulus = createStimulus(["opponent open_three 1", "opponent open_three 2"], 15, view);
  expect(formatChannels(stimulus, "gomoku")).toEqual(["2× rival's open three"]);
});

test("nested threshold channels are listed once, with the highest count", () => {
  const stimulus = createStimulus(["blocks four", "makes open two 1", "makes open two 2", "near edge 1"], 15);
  expect(formatChannels(stimulus, "gomoku")).toEqual(["blocks four", "makes open two ≥2", "near edge"]);
  language.value = "zh";
  expect(formatChannels(stimulus, "gomoku")).toEqual(["挡住冲四", "形成活二 ≥2", "靠近边缘"]);
});

test("tic-tac-toe channels do not use Gomoku's terms", () => {
  const stimulus = createStimulus(["blocks five", "prepares open four 1", "makes four or more"], 3);
  expect(formatChannels(stimulus, "gomoku")).toEqual([
    "blocks three in a row",
    "prepares fork",
    "makes two in a row or more",
  ]);
});

test("a chess rank is not read as a count, and coordinates come last", () => {
  const stimulus = createStimulus(["moves knight", "to rank 3", "captures undefended piece"], 8);
  expect(formatChannels(stimulus, "chess")).toEqual(["moves knight", "captures undefended piece", "to rank 3"]);
});
