/** The part of the 3D table that differs between games. */
import type { Matrix4, MeshStandardMaterialParameters, Object3D, Raycaster, Vector3 } from "three";
import type { Arena, Side } from "../protocol";
import type { PieceLayout } from "./pieces";

export interface PiecesFrame {
  layout: PieceLayout;
  blackSide: Side;
  /** The side whose fly carries `layout.carried`. */
  carrierSide: Side | null;
  /** By side, the pose of the fly's payload, or null without a fly. */
  payloadPoses: (Matrix4 | null)[];
  /** A piece drawn away from its point, because it is being dragged or is sliding there. */
  displaced: { point: string; position: Vector3 } | null;
}

export interface PiecesView extends Object3D {
  update(frame: PiecesFrame): void;
  /** Return the point of the piece that the ray hits first, if pieces are tall enough to hide other points. */
  pickPoint?(raycaster: Raycaster): string | null;
}

export interface GameScenery {
  createPiecesView(arena: Arena, environment: MeshStandardMaterialParameters): PiecesView;
  /** Draw the board's lines or squares over its wood. One grid spacing is 100 units, with the origin at the center. */
  drawBoard(context: CanvasRenderingContext2D, size: number, halfWidth: number): void;
}
