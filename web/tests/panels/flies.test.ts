import { beforeEach, expect, test } from "vitest";
import { getSelectedFly, selectedFlyName, sendAndSelect } from "../../src/panels/flies/flySelection";
import { computeMovingScore } from "../../src/panels/flies/learningCurve";
import { formatJobStatus } from "../../src/panels/JobRow";
import type { FlySummary, Job } from "../../src/protocol";
import { connectFakeSession, createErrorInfo } from "../fixtures";

const createFlies = (...names: string[]) => names.map((name) => ({ name }) as FlySummary);

beforeEach(() => {
  selectedFlyName.value = null;
});

test("no other fly is selected while a new one is being created", async () => {
  const transport = connectFakeSession({ flies: createFlies("abe", "ada") });
  expect(getSelectedFly()?.name).toBe("ada");
  const creation = sendAndSelect({ type: "create", fly: "cy" }, "cy");
  expect(getSelectedFly()).toBeUndefined();
  await creation;
  transport.emitPatch({ flies: createFlies("abe", "ada", "cy") });
  expect(getSelectedFly()?.name).toBe("cy");
});

test("a taken name does not select the existing fly as if it were new", async () => {
  const transport = connectFakeSession({ flies: createFlies("abe", "ada") });
  transport.error = createErrorInfo({ code: "name_taken" });
  expect(await sendAndSelect({ type: "create", fly: "abe" }, "abe")).toBe(false);
  expect(getSelectedFly()?.name).toBe("ada");
});

test("the moving score counts a draw as half and skips milestones", () => {
  const codes = ["born", ...Array(9).fill("lost"), "won", "first_win", "drew"];
  expect(computeMovingScore(codes.map((code, games) => ({ code, games })))).toEqual([
    { games: 10, score: 0.1 },
    { games: 12, score: 0.15 },
  ]);
});

test.each<[Partial<Job>, string]>([
  [{}, "training · 8 games done, 32 left"],
  [{ status: "cancelled" }, "stopped · 8 games done, 32 left"],
  [{ phase: "exam_before", phase_fraction: 0.5 }, "exam before training · 50%"],
  [
    { kind: "download", phase: "downloading", done: 25e6, total: 1e9, phase_fraction: 0.025 },
    "downloading · 25 MB / 1,000 MB",
  ],
])("the job %o shows its phase and amount", (fields, expected) => {
  const job = {
    kind: "train",
    status: "running",
    phase: "training",
    done: 8,
    total: 40,
    phase_fraction: null,
    ...fields,
  };
  expect(formatJobStatus(job as Job)).toBe(expected);
});
