/** A person's move in progress, shared by mouse, touch, keyboard and the text field. The session judges legality. */
import { batch, computed, effect, signal } from "@preact/signals";
import { findMoves, getLegalTargets, isOwnPiece } from "../games/chess/moveSelection";
import { findNearestPoint, formatPoint, parseColumn, parseRow } from "../games/coordinates";
import { canMove, isBoardFlipped } from "./players";
import { sendCommand, session } from "./session";

const ARROW_STEPS: Record<string, [column: number, row: number]> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, 1],
  ArrowDown: [0, -1],
};

/** The point at which the person aims. */
export const cursorPoint = signal<string | null>(null);
/** The square of the chess piece that the person has picked up. */
export const selectedSquare = signal<string | null>(null);
/** The promotions among which the person has to choose. */
export const promotionMoves = signal<string[]>([]);

export const legalTargets = computed(() =>
  selectedSquare.value ? getLegalTargets(session.position, selectedSquare.value) : [],
);

export function clearSelection(): void {
  batch(() => {
    selectedSquare.value = null;
    promotionMoves.value = [];
  });
}

const variantKey = computed(() => JSON.stringify([session.game, session.rules]));
const turnKey = computed(() => JSON.stringify([session.moves, session.turn, session.seats?.map(({ kind }) => kind)]));

variantKey.subscribe(() => {
  cursorPoint.value = null;
});
turnKey.subscribe(clearSelection);
effect(() => {
  if (session.hint && session.game === "gomoku") cursorPoint.value = session.hint.move;
});

export function playMove(move: string): Promise<boolean> {
  clearSelection();
  return sendCommand({ type: "play", point: move, wait: true });
}

/** Play typed text, or the aimed point if the text is empty. Case is kept in chess, where "bc4" is not "Bc4". */
export function submitMoveText(text: string): Promise<boolean> | undefined {
  const move = text.normalize("NFKC").trim();
  if (move) return playMove(session.game === "chess" ? move : move.toLowerCase());
  if (cursorPoint.value) activatePoint(cursorPoint.value);
}

export function canDragPiece(point: string): boolean {
  return session.game === "chess" && canMove() && isOwnPiece(session.position, point);
}

/** Place a stone on `point`; in chess, select the piece on it or move the selected piece to it. */
export function activatePoint(point: string): void {
  if (!canMove()) return;
  if (session.game !== "chess") return void playMove(point);
  const source = selectedSquare.value;
  const moves = source ? findMoves(session.position, source, point) : [];
  if (moves.length === 1) playMove(moves[0]);
  else if (moves.length > 1) promotionMoves.value = moves;
  else selectedSquare.value = point !== source && isOwnPiece(session.position, point) ? point : null;
}

/** A finger hides the point under it, so a stone needs one tap to aim and a second to play. */
export function handleBoardTap(point: string | null, pointerType: string): void {
  const needsAim = pointerType !== "mouse" && session.game !== "chess" && point !== cursorPoint.value;
  cursorPoint.value = point;
  if (!point) clearSelection();
  else if (!needsAim) activatePoint(point);
}

/** Move the piece on `source` to `target`. After an illegal drop it stays selected, with its legal moves shown. */
export function dropPiece(source: string, target: string | null): void {
  selectedSquare.value = source;
  if (target && findMoves(session.position, source, target).length > 0) activatePoint(target);
}

function getInitialPoint(): string {
  const { size, to_move } = session.position;
  if (session.game === "chess") return to_move === "black" ? "e7" : "e2";
  return formatPoint(size >> 1, size >> 1);
}

/** Make the cursor visible when the board receives the focus. */
export function showCursor(): void {
  cursorPoint.value ??= getInitialPoint();
}

export function handleBoardKey(event: Pick<KeyboardEvent, "key" | "preventDefault">): void {
  if (!canMove()) return;
  const point = cursorPoint.value ?? getInitialPoint();
  if (event.key in ARROW_STEPS) {
    const [column, row] = ARROW_STEPS[event.key].map((step) => (isBoardFlipped() ? -step : step));
    cursorPoint.value =
      findNearestPoint(parseColumn(point) + column, parseRow(point) + row, session.position.size) ?? point;
  } else if (event.key === "Enter" || event.key === " ") {
    cursorPoint.value = point;
    activatePoint(point);
  } else if (event.key === "Escape") clearSelection();
  else return;
  event.preventDefault();
}
