import { Quaternion, Vector3 } from "three";
import { expect, test } from "vitest";
import { PART_COUNT, PoseInterpolator } from "../../src/scene/table/PoseInterpolator";

/** Return the x of the thorax and of the payload, about halfway between two poses 0.1 s apart. */
function interpolateStep(distanceCm: number, nextTransportIndex: number): number[] {
  const poses = new PoseInterpolator();
  const rows = [0, PART_COUNT];
  for (const step of [0, 1]) {
    const pose = new Float32Array(268);
    for (const row of rows) pose.set([step * distanceCm, 0, 0, 0, 0, 0, 1], 7 * row);
    poses.addSnapshot({ timeS: 0.1 * step, pose, transports: [], transportIndex: step * nextTransportIndex });
  }
  while (poses.timeS < 0.05) poses.advanceTime(0.0002);
  return rows.map((row) => {
    const position = new Vector3();
    poses.readTransform(row, position, new Quaternion());
    return Number((position.x / distanceCm).toFixed(1));
  });
}

test("motion between two poses is interpolated", () => {
  expect(interpolateStep(1, 0)).toEqual([0.5, 0.5]);
});

test("a repositioned fly does not slide", () => {
  expect(interpolateStep(10, 0)).toEqual([1, 1]);
});

test("the payload jumps to the next piece while the body is interpolated", () => {
  expect(interpolateStep(1, 1)).toEqual([0.5, 1]);
});
