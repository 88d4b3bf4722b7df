/** Annotations of a board. The 3D table and the 2D boards draw the same list. */
import { createHeatMap } from "../palette";
import { getMovePoints } from "./coordinates";

export interface Marker {
  shape: "disc" | "ring" | "square" | "arrow" | "line";
  /** One point, or the two ends of an arrow or a line. */
  points: string[];
  /** The radius or half-width, in grid spacings. */
  size: number;
  /** A CSS color. */
  color: string;
  opacity: number;
  /** Names what the marker shows; it is the CSS class on a 2D board. */
  role: string;
  /** Draw above the stones. */
  isRaised?: boolean;
  /** Shown on 2D boards only. */
  text?: string;
}

/** More arrows than this would hide a chess board. */
const MAX_VALUE_ARROW_COUNT = 8;
export const HIGHLIGHT_COLOR = "#ffd133";
export const ALERT_COLOR = "#ff4033";
export const HINT_COLOR = "#12b85a";

/** Mark a move: a ring on a point, or an arrow between two squares. */
export function createMoveMarker(move: string, role: string, color: string, ringSize = 0.56): Marker {
  const points = getMovePoints(move);
  const isArrow = points.length > 1;
  return { shape: isArrow ? "arrow" : "ring", points, size: isArrow ? 0.2 : ringSize, color, opacity: 0.95, role };
}

/** Mark the value of each candidate move, the best last so that it is drawn on top. */
export function createValueMarkers(values: Record<string, number>): Marker[] {
  const markers = createHeatMap(values)
    .sort((first, second) => first.intensity - second.intensity)
    .map(({ point: move, intensity, rgb }): Marker => {
      const points = getMovePoints(move);
      const style = { color: `rgb(${rgb.map(Math.round)})`, opacity: 0.45 + 0.5 * intensity, role: "value" };
      if (points.length > 1) return { shape: "arrow", points, size: 0.07 + 0.11 * intensity, ...style };
      return { shape: "disc", points, size: 0.16 + 0.26 * intensity, ...style };
    });
  return markers[0]?.shape === "arrow" ? markers.slice(-MAX_VALUE_ARROW_COUNT) : markers;
}

export function createSquareMarker(point: string, role: string, color: string, opacity: number): Marker {
  return { shape: "square", points: [point], size: 0.5, color, opacity, role };
}

/** Mark the last move, a king in check and a winning line. */
export function createPositionMarkers(
  { last_points, check }: { last_points: string[]; check: string | null },
  winningLine: string[] = [],
): Marker[] {
  const markers: Marker[] = last_points.map((point) =>
    last_points.length > 1
      ? createSquareMarker(point, "last", HIGHLIGHT_COLOR, 0.42)
      : { shape: "disc", points: [point], size: 0.13, color: ALERT_COLOR, opacity: 1, role: "last", isRaised: true },
  );
  if (check) markers.push(createSquareMarker(check, "check", ALERT_COLOR, 0.75));
  if (winningLine.length === 0) return markers;
  const style = { color: HIGHLIGHT_COLOR, opacity: 1, role: "line" };
  const ends = [winningLine[0], winningLine[winningLine.length - 1]];
  return [
    ...markers,
    ...winningLine.map((point): Marker => ({ shape: "disc", points: [point], size: 0.6, ...style })),
    { shape: "line", points: ends, size: 0.07, isRaised: true, ...style },
  ];
}

/** Number the moves that a searching fly expects after its own. */
export function createExpectedLineMarkers(line: string[]): Marker[] {
  return line.slice(1).map((move, index) => ({
    ...createMoveMarker(move, "expected", "#14507a", 0.42),
    opacity: 0.8,
    text: String(index + 2),
  }));
}
