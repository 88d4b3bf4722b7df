/** The decision circuit laid out as a diagram, with the signal flowing downwards. */
import { Vector3 } from "three";

const GOLDEN_ANGLE_RAD = Math.PI * (3 - Math.sqrt(5));

/** The center and radii of the ellipse for each role. */
const ELLIPSES: Record<string, [x: number, y: number, radiusX: number, radiusY: number]> = {
  projection: [0, 0.8, 0.56, 0.06],
  kenyon: [0, 0.36, 0.62, 0.2],
  mbon: [0, -0.14, 0.24, 0.06],
  pam: [-0.52, -0.1, 0.13, 0.09],
  ppl1: [0.52, -0.1, 0.09, 0.06],
  input: [0, -0.52, 0.58, 0.06],
  descending: [0, -0.87, 0.46, 0.06],
};

export const DIAGRAM_HALF_SIZE = new Vector3(0.72, 1, 0.1);

/** Distribute cells uniformly over their role's ellipse, on a Fermat spiral. */
export function getDiagramPosition(role: string, rank: number, cellCount: number): Vector3 {
  const [x, y, radiusX, radiusY] = ELLIPSES[role];
  const radius = Math.sqrt((rank + 0.5) / cellCount);
  const angle = rank * GOLDEN_ANGLE_RAD;
  return new Vector3(
    x + radiusX * radius * Math.cos(angle),
    y + radiusY * radius * Math.sin(angle),
    0.08 * Math.sin(rank),
  );
}

export function getCaptionPosition(role: string): Vector3 {
  const [x, y, , radiusY] = ELLIPSES[role];
  return new Vector3(x, y + radiusY + 0.06, 0);
}
