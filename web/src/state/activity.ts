/** What the players are doing, derived from the stream of frames. */
import { computed } from "@preact/signals";
import { formatPointIndex } from "../games/coordinates";
import {
  createMoveMarker,
  createPositionMarkers,
  createSquareMarker,
  createValueMarkers,
  HINT_COLOR,
  type Marker,
} from "../games/markers";
import { SIDE_COLORS } from "../palette";
import type { FlyFrame, Side } from "../protocol";
import { copyAligned } from "../transport/binary";
import { cursorPoint, legalTargets, selectedSquare } from "./moveInput";
import { canMove, getOtherSide, SIDES } from "./players";
import { frame, session } from "./session";

/** Return one signal per side, which notifies only when the selected value changes. */
function selectFromFrames<Value>(selectValue: (flyFrame: FlyFrame) => Value) {
  return SIDES.map((side) =>
    computed(() => {
      const flyFrame = frame.value?.sides[side];
      return flyFrame ? selectValue(flyFrame) : undefined;
    }),
  );
}

export const brainPhases = selectFromFrames(({ phase }) => phase);
export const flightPhases = selectFromFrames(({ errand }) => errand);
export const flownLevels = selectFromFrames(({ level, phase }) => (phase === "flying" ? level : undefined));
export const targetPoints = selectFromFrames(({ target }) => target);
export const carriedPieces = selectFromFrames(({ transports, transport_index }) => transports[transport_index]?.piece);
export const carryTargets = selectFromFrames(({ transports, transport_index }) => transports[transport_index]?.target);

/** The side that the narration and cameras follow: the one to move, once the other has finished its last move. */
export const activeSide = computed((): Side | null => {
  if (session.turn === null) return session.result?.winner ?? null;
  const other = getOtherSide(session.turn);
  return session.in_transit || brainPhases[other].value === "learning" ? other : session.turn;
});

function decodeValues({ values, move_values }: FlyFrame): Record<string, number> {
  if (!values) return move_values ?? {};
  const entries = Array.from(new Float32Array(copyAligned(values)).entries()).filter(
    ([, value]) => !Number.isNaN(value),
  );
  return Object.fromEntries(entries.map(([index, value]) => [formatPointIndex(index, session.position.size), value]));
}

function createDecisionMarkers(flyFrame: FlyFrame, side: Side): Marker[] {
  const { phase, glance, target, transports } = flyFrame;
  const markers = createValueMarkers(decodeValues(flyFrame));
  if (phase === "glancing") markers.push(...glance.map((move) => createMoveMarker(move, "glance", "#ffffff", 0.52)));
  const source = transports.find((transport) => transport.target === target)?.source ?? "";
  if (target) markers.push(createMoveMarker(source + target, "chosen", SIDE_COLORS[side], 0.66));
  return markers;
}

function createInputMarkers(side: Side): Marker[] {
  const color = SIDE_COLORS[side];
  const markers = legalTargets.value.map((square): Marker => {
    const isCapture = square in session.position.pieces;
    const shape = isCapture ? "ring" : "disc";
    return { shape, points: [square], size: isCapture ? 0.5 : 0.17, color: HINT_COLOR, opacity: 0.95, role: "legal" };
  });
  if (selectedSquare.value) markers.push(createSquareMarker(selectedSquare.value, "selected", color, 0.7));
  if (cursorPoint.value) {
    // The dark outer ring keeps the cursor visible on light wood and on white stones.
    const cursor = { ...createMoveMarker(cursorPoint.value, "cursor", color, 0.5), isRaised: session.game !== "chess" };
    markers.push({ ...cursor, role: "cursor-outline", color: "#10141f", size: 0.59 }, cursor);
  }
  return markers;
}

export const tableMarkers = computed((): Marker[] => {
  const side = activeSide.value;
  const markers = createPositionMarkers(session.position, session.result?.line);
  if (session.turn === null || side === null) return markers;
  const flyFrame = side === session.turn || session.in_transit ? frame.value?.sides[side] : null;
  if (flyFrame) markers.push(...createDecisionMarkers(flyFrame, side));
  if (session.hint) markers.push(createMoveMarker(session.hint.move, "hint", HINT_COLOR, 0.74));
  return canMove() ? [...markers, ...createInputMarkers(session.turn)] : markers;
});
