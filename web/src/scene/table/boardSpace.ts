/** Converts between points of the board and scene coordinates, which are in cm with z up. */
import { Vector3 } from "three";
import { findNearestPoint, parseColumn, parseRow } from "../../games/coordinates";
import type { Arena } from "../../protocol";

export const UP = new Vector3(0, 0, 1);

export function getPointPosition(point: string, { size, spacing_cm }: Arena, heightCm: number): Vector3 {
  const center = (size - 1) / 2;
  return new Vector3((parseColumn(point) - center) * spacing_cm, (parseRow(point) - center) * spacing_cm, heightCm);
}

export function findPointAt({ x, y }: Vector3, { size, spacing_cm }: Arena): string | null {
  const center = (size - 1) / 2;
  return findNearestPoint(x / spacing_cm + center, y / spacing_cm + center, size);
}

/** Return the distance along x from the board's center to the outer edge of the outermost object. */
export function getTableHalfWidthCm({ half_width_cm, trays, tray_half_size_cm }: Arena): number {
  return trays.length > 0 ? Math.abs(trays[0][0]) + tray_half_size_cm[0] : half_width_cm + 1.1;
}
