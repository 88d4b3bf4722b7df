import { MathUtils } from "three";
import type { PiecesFrame } from "../../games/GameScenery";
import { getPieceColor, getPieceLayout, type PieceLayout } from "../../games/pieces";
import type { Arena, Position } from "../../protocol";
import { getSideColor, hasFly, SIDES } from "../../state/players";
import { session } from "../../state/session";
import { prefersReducedMotion } from "../renderLoop";
import { getPointPosition } from "./boardSpace";
import type { FlyView } from "./FlyView";

const SLIDE_DURATION_S = 0.25;
const SLIDE_HEIGHT_CM = 0.15;

/** Combines the session's position with the flies' played-back transports into the pieces of one frame. */
export class PiecesAnimator {
  private cached?: { position: Position; transportKey: string; layout: PieceLayout };
  private moveCount = session.moves.length;
  private slideFraction = 1;

  constructor(
    private readonly arena: Arena,
    private readonly flies: FlyView[],
  ) {}

  computeFrame(seconds: number): PiecesFrame {
    const { flies } = this;
    const { position } = session;
    const carrierSide = SIDES.find((side) => flies[side].visible && flies[side].poses.transports.length > 0) ?? null;
    const { transports = [], transportIndex = 0 } = carrierSide === null ? {} : flies[carrierSide].poses;
    const transportKey = JSON.stringify([transports, transportIndex]);
    if (position !== this.cached?.position || transportKey !== this.cached.transportKey) {
      this.cached = { position, transportKey, layout: getPieceLayout(position, transports, transportIndex) };
    }
    return {
      layout: this.cached.layout,
      blackSide: session.black,
      carrierSide,
      payloadPoses: flies.map((fly) => (fly.visible ? fly.payloadPose : null)),
      displaced: this.advanceSlide(seconds),
    };
  }

  /** A chess piece that no fly carries slides to its square, so that the move can be seen. */
  private advanceSlide(seconds: number): PiecesFrame["displaced"] {
    const { last_points, pieces } = session.position;
    const [source, target] = last_points;
    if (session.moves.length !== this.moveCount) {
      const isCarried = (side: 0 | 1) => hasFly(side) && getSideColor(side) === getPieceColor(pieces[target]);
      const slides = session.moves.length > this.moveCount && target in pieces && !SIDES.some(isCarried);
      this.slideFraction = slides && !prefersReducedMotion ? 0 : 1;
      this.moveCount = session.moves.length;
    }
    this.slideFraction += seconds / SLIDE_DURATION_S;
    if (this.slideFraction >= 1 || !target) return null;
    const weight = MathUtils.smootherstep(this.slideFraction, 0, 1);
    const position = getPointPosition(source, this.arena, 0).lerp(getPointPosition(target, this.arena, 0), weight);
    return { point: target, position: position.setZ(SLIDE_HEIGHT_CM * Math.sin(Math.PI * weight)) };
  }
}
