import {
  BatchedMesh,
  Color,
  Matrix4,
  MeshStandardMaterial,
  type MeshStandardMaterialParameters,
  type Raycaster,
  Vector3,
} from "three";
import type { Arena, Piece } from "../../protocol";
import { getPointPosition } from "../../scene/table/boardSpace";
import { SIDES } from "../../state/players";
import { parseColumn } from "../coordinates";
import type { PiecesFrame, PiecesView } from "../GameScenery";
import { type ChessPieceKind, getPieceColor, getPieceKind } from "../pieces";
import { createPieceGeometry, PIECE_HEIGHTS, PIECE_KINDS } from "./pieceGeometry";

const PIECE_COLORS = { white: new Color("#cdbfa2"), black: new Color("#36303d") };
/** A full board, two full trays and the carried piece, which suffices for any position. */
const MAX_INSTANCE_COUNT = 64 + 2 * 16 + 1;
const FEN_LETTERS = { pawn: "p", knight: "n", bishop: "b", rook: "r", queen: "q", king: "k" };

/** All chess pieces in one draw call: on the board, in the trays and in the air. */
export class ChessPiecesView extends BatchedMesh implements PiecesView {
  private readonly geometryIds: Record<string, number> = {};
  private readonly heightsCm: Record<string, number> = {};
  /** By instance, the square that it stands on, or null. */
  private squares: (string | null)[] = [];

  constructor(
    private readonly arena: Arena,
    environment: MeshStandardMaterialParameters,
  ) {
    const geometries = PIECE_KINDS.map(createPieceGeometry);
    const vertexCount = geometries.reduce((sum, { attributes }) => sum + attributes.position.count, 0);
    const material = new MeshStandardMaterial({ ...environment, roughness: 0.28 });
    super(MAX_INSTANCE_COUNT, vertexCount, 0, material);
    PIECE_KINDS.forEach((kind, index) => {
      // The claws grip the piece at the height that the physics uses.
      const heightCm = arena.piece_heights_cm[FEN_LETTERS[kind]];
      geometries[index].scale(arena.spacing_cm, arena.spacing_cm, heightCm / PIECE_HEIGHTS[kind]);
      this.geometryIds[kind] = this.addGeometry(geometries[index]);
      this.heightsCm[kind] = heightCm;
    });
    for (let instance = 0; instance < MAX_INSTANCE_COUNT; instance++) this.addInstance(0);
    this.castShadow = true;
    this.receiveShadow = true;
    this.frustumCulled = false;
  }

  update({ layout, blackSide, carrierSide, payloadPoses, displaced }: PiecesFrame): void {
    const { arena } = this;
    this.squares = [];
    for (const [square, piece] of Object.entries(layout.pieces)) {
      const position = square === displaced?.point ? displaced.position : getPointPosition(square, arena, 0);
      this.addPiece(piece, new Matrix4().setPosition(position), square);
    }
    for (const side of SIDES) {
      const opponentColor = side === blackSide ? "white" : "black";
      const pieces = layout.captured.filter((piece) => getPieceColor(piece) === opponentColor);
      arena.tray_slots[side].slice(0, pieces.length).forEach((slot, index) => {
        this.addPiece(pieces[index], new Matrix4().setPosition(...slot), null);
      });
    }
    const payloadPose = carrierSide === null ? null : payloadPoses[carrierSide];
    if (layout.carried && payloadPose) {
      const base = new Vector3().setFromMatrixPosition(payloadPose);
      base.z += arena.stone_height_cm / 2 - this.heightsCm[getPieceKind(layout.carried)];
      this.addPiece(layout.carried, new Matrix4().setPosition(base), null);
    }
    for (let instance = 0; instance < MAX_INSTANCE_COUNT; instance++) {
      this.setVisibleAt(instance, instance < this.squares.length);
    }
  }

  pickPoint(raycaster: Raycaster): string | null {
    const instance = raycaster.intersectObject(this, false).at(0)?.batchId;
    return instance === undefined ? null : this.squares[instance];
  }

  private addPiece(piece: Piece, pose: Matrix4, square: string | null): void {
    const instance = this.squares.push(square) - 1;
    const [kind, color] = [getPieceKind(piece) as ChessPieceKind, getPieceColor(piece)];
    if (kind === "knight") {
      // A knight is recognizable only in profile, so it faces the center file and slightly towards its opponent.
      const forwardRad = color === "white" ? 0.35 : -0.35;
      pose.multiply(new Matrix4().makeRotationZ(square && parseColumn(square) > 3 ? Math.PI - forwardRad : forwardRad));
    }
    this.setGeometryIdAt(instance, this.geometryIds[kind]);
    this.setColorAt(instance, PIECE_COLORS[color]);
    this.setMatrixAt(instance, pose);
  }
}
