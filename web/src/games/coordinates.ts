/** Points have names such as "h8", and indices `row * size + column` from a1. */

export const formatColumn = (column: number): string => String.fromCharCode(97 + column);
export const parseColumn = (point: string): number => point.charCodeAt(0) - 97;
export const parseRow = (point: string): number => Number(point.slice(1)) - 1;
export const formatPoint = (column: number, row: number): string => `${formatColumn(column)}${row + 1}`;
export const formatPointIndex = (index: number, size: number): string =>
  formatPoint(index % size, Math.floor(index / size));

/** Return the name of the point nearest to fractional coordinates, or null outside the board. */
export function findNearestPoint(column: number, row: number, size: number): string | null {
  const indices = [Math.round(column), Math.round(row)] as const;
  return indices.every((index) => index >= 0 && index < size) ? formatPoint(...indices) : null;
}

/** Return the points that a move names: ["h8"] for "h8", and ["e7", "e8"] for "e7e8q". */
export const getMovePoints = (move: string): string[] => move.match(/[a-z]\d+/g) ?? [];

/** Format a move whose standard notation is unknown: "h8", "e2–e4" or "e7–e8=Q". */
export function formatMove(move: string): string {
  const promotion = /\d([qrbn])$/.exec(move)?.[1];
  return getMovePoints(move).join("–") + (promotion ? `=${promotion.toUpperCase()}` : "");
}
