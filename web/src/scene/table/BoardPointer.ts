import { Plane, Raycaster, Vector2, Vector3 } from "three";
import type { PiecesFrame, PiecesView } from "../../games/GameScenery";
import type { Arena } from "../../protocol";
import { canDragPiece, cursorPoint, dropPiece, handleBoardTap, selectedSquare } from "../../state/moveInput";
import { CLICK_TOLERANCE_PX, type Viewport } from "../Viewport";
import { findPointAt, UP } from "./boardSpace";
import type { CameraRig } from "./CameraRig";

const DRAG_HEIGHT_CM = 0.06;

/** Translates pointer events on the 3D board into aiming, taps and dragged pieces. */
export class BoardPointer {
  draggedPiece: PiecesFrame["displaced"] = null;
  private readonly raycaster = new Raycaster();
  private press: { screenPosition: Vector2; source: string | null } | null = null;

  constructor(
    private readonly viewport: Viewport,
    private readonly cameras: CameraRig,
    private readonly pieces: PiecesView,
    private readonly arena: Arena,
  ) {
    const { canvas } = viewport;
    // The capture phase runs before the orbit controls' listener, which must ignore a press on a movable piece.
    canvas.addEventListener("pointerdown", (event) => this.handlePress(event), { capture: true });
    canvas.addEventListener("pointermove", (event) => this.handleMove(event));
    canvas.addEventListener("pointerup", (event) => this.handleRelease(event));
    canvas.addEventListener("pointercancel", () => this.endPress());
    canvas.addEventListener("touchmove", (event) => this.press?.source && event.preventDefault(), { passive: false });
  }

  private handlePress(event: PointerEvent): void {
    if (!event.isPrimary || event.button !== 0) return void this.endPress();
    const point = this.pickPoint(event);
    const source = point && canDragPiece(point) ? point : null;
    this.press = { screenPosition: new Vector2(event.clientX, event.clientY), source };
    this.cameras.setControlsEnabled(!source);
    if (source) this.viewport.canvas.setPointerCapture(event.pointerId);
  }

  private handleMove(event: PointerEvent): void {
    const source = this.press?.source;
    if (source && (this.draggedPiece || this.hasMoved(event))) {
      const position = this.intersectBoard(event);
      if (!position) return;
      selectedSquare.value = source;
      cursorPoint.value = findPointAt(position, this.arena);
      this.draggedPiece = { point: source, position: position.setZ(DRAG_HEIGHT_CM) };
    } else if (event.pointerType === "mouse" && !this.press) cursorPoint.value = this.pickPoint(event);
  }

  private handleRelease(event: PointerEvent): void {
    if (this.draggedPiece) dropPiece(this.draggedPiece.point, cursorPoint.value);
    else if (this.press && !this.hasMoved(event)) handleBoardTap(this.pickPoint(event), event.pointerType);
    this.endPress();
  }

  private endPress(): void {
    this.press = null;
    this.draggedPiece = null;
    this.cameras.setControlsEnabled(true);
  }

  private hasMoved({ clientX, clientY }: PointerEvent): boolean {
    return (this.press?.screenPosition.distanceTo(new Vector2(clientX, clientY)) ?? 0) > CLICK_TOLERANCE_PX;
  }

  private intersectBoard(event: PointerEvent): Vector3 | null {
    this.raycaster.setFromCamera(this.viewport.getPointerCoordinates(event), this.cameras.main);
    return this.raycaster.ray.intersectPlane(new Plane(UP, 0), new Vector3());
  }

  private pickPoint(event: PointerEvent): string | null {
    const position = this.intersectBoard(event);
    return this.pieces.pickPoint?.(this.raycaster) ?? (position && findPointAt(position, this.arena));
  }
}
