import {
  Color,
  Euler,
  InstancedMesh,
  LatheGeometry,
  Matrix4,
  MeshStandardMaterial,
  type MeshStandardMaterialParameters,
  Vector2,
} from "three";
import type { Arena, Side } from "../../protocol";
import { getPointPosition } from "../../scene/table/boardSpace";
import { SIDES } from "../../state/players";
import type { PiecesFrame, PiecesView } from "../GameScenery";
import { getPieceColor, type PieceLayout } from "../pieces";

const STONE_COLORS = { black: new Color("#0b0c10"), white: new Color("#cfd0cd") };
const BOWL_STONE_COUNT = 15;
const HIDDEN = new Matrix4().makeScale(0, 0, 0);

/** All stones in one draw call. The instances are each side's payload, the bowls' stones, then those on the board. */
export class StonesView extends InstancedMesh implements PiecesView {
  private drawn: { layout?: PieceLayout; blackSide?: Side } = {};

  constructor(
    private readonly arena: Arena,
    environment: MeshStandardMaterialParameters,
  ) {
    const material = new MeshStandardMaterial({ ...environment, roughness: 0.18 });
    super(createStoneGeometry(arena), material, 2 + 2 * BOWL_STONE_COUNT + arena.size ** 2);
    this.castShadow = true;
    this.receiveShadow = true;
    this.frustumCulled = false;
  }

  update({ layout, blackSide, payloadPoses }: PiecesFrame): void {
    if (layout !== this.drawn.layout || blackSide !== this.drawn.blackSide) this.setRestingStones(layout, blackSide);
    this.drawn = { layout, blackSide };
    for (const side of SIDES) this.setMatrixAt(side, payloadPoses[side] ?? HIDDEN);
    this.instanceMatrix.needsUpdate = true;
  }

  private setRestingStones({ pieces }: PieceLayout, blackSide: Side): void {
    this.count = SIDES.length;
    const addStone = (pose: Matrix4, color: Color) => {
      this.setMatrixAt(this.count, pose);
      this.setColorAt(this.count++, color);
    };
    for (const side of SIDES) {
      const color = STONE_COLORS[side === blackSide ? "black" : "white"];
      this.setColorAt(side, color);
      for (let index = 0; index < BOWL_STONE_COUNT; index++) addStone(this.getBowlStonePose(side, index), color);
    }
    for (const [point, piece] of Object.entries(pieces)) {
      const position = getPointPosition(point, this.arena, this.arena.stone_height_cm / 2);
      addStone(new Matrix4().setPosition(position), STONE_COLORS[getPieceColor(piece)]);
    }
    if (this.instanceColor) this.instanceColor.needsUpdate = true;
  }

  private getBowlStonePose(side: Side, index: number): Matrix4 {
    const { bowls, bowl_radius_cm, stone_height_cm } = this.arena;
    const [x, y, top] = bowls[side];
    const radiusFraction = Math.sqrt(index / BOWL_STONE_COUNT);
    const [cos, sin] = [Math.cos(2.4 * index), Math.sin(2.4 * index)];
    const radius = 0.7 * bowl_radius_cm * radiusFraction;
    return new Matrix4()
      .makeRotationFromEuler(new Euler(0.4 * radiusFraction * cos, 0.4 * radiusFraction * sin, 0))
      .setPosition(x + radius * cos, y + radius * sin, top - stone_height_cm * (0.5 + 0.45 * radiusFraction));
  }
}

/** A superellipsoid, whose flatter top meets the claws where the simulated stone does. */
function createStoneGeometry({ stone_radius_cm, stone_height_cm }: Arena): LatheGeometry {
  const applyExponent = (value: number) => Math.sign(value) * Math.abs(value) ** 0.85;
  const profile = Array.from({ length: 11 }, (_, step) => {
    const angle = Math.PI * (step / 10 - 0.5);
    return new Vector2(
      1.08 * stone_radius_cm * applyExponent(Math.cos(angle)),
      (stone_height_cm / 2) * applyExponent(Math.sin(angle)),
    );
  });
  return new LatheGeometry(profile, 22).rotateX(Math.PI / 2);
}
