import { MathUtils, PerspectiveCamera, Vector3 } from "three";
import type { Arena } from "../../protocol";
import { createOrbitControls } from "../orbitControls";
import { getTableHalfWidthCm, UP } from "./boardSpace";
import type { FlyView } from "./FlyView";

export type CameraMode = "orbit" | "overhead" | "follow";

const FIELD_OF_VIEW_DEG = 30;
const TAN_HALF_FOV = Math.tan(MathUtils.degToRad(FIELD_OF_VIEW_DEG / 2));
const ORBIT_DIRECTION = new Vector3(0, -1, 0.92).normalize();
/** Slightly off vertical, so that row 1 stays at the bottom. */
const OVERHEAD_DIRECTION = new Vector3(0, -0.001, 1).normalize();
/** Chess pieces cannot be told apart from straight above. */
const CHESS_OVERHEAD_DIRECTION = new Vector3(0, -0.42, 1).normalize();
const FOLLOW_OFFSET_CM = new Vector3(0.4, -2.2, 1.35);
const CLOSE_UP_DISTANCE_CM = 0.92;
/** Above this frame time easing would look like a series of jumps, so the camera cuts. */
const MAX_EASED_FRAME_S = 0.15;
const SNAP_DISTANCE_CM = 0.002;

function createCamera(): PerspectiveCamera {
  const camera = new PerspectiveCamera(FIELD_OF_VIEW_DEG, 1, 0.1, 80);
  camera.up.copy(UP);
  return camera;
}

/** The main camera eases to its mode's view until the user drags it. The second camera renders the inset. */
export class CameraRig {
  readonly main = createCamera();
  readonly inset = createCamera();
  private isFlipped = false;
  private readonly controls;
  private readonly insetTarget = new Vector3();
  private insetAngleRad = -Math.PI / 2;
  private mode: CameraMode = "orbit";
  private isUserControlled = false;
  private hasStarted = false;

  constructor(
    canvas: HTMLElement,
    private readonly arena: Arena,
  ) {
    this.controls = createOrbitControls(this.main, canvas, 0.6, 30);
    this.controls.maxPolarAngle = 1.5;
    this.controls.addEventListener("start", () => {
      this.isUserControlled = true;
    });
  }

  setMode(mode: CameraMode): void {
    this.mode = mode;
    this.isUserControlled = false;
  }

  /** Show the board from the +y end. A change takes the camera back from the user. */
  setFlipped(isFlipped: boolean): void {
    if (isFlipped !== this.isFlipped) this.isUserControlled = false;
    this.isFlipped = isFlipped;
  }

  setControlsEnabled(isEnabled: boolean): void {
    this.controls.enabled = isEnabled;
  }

  update(seconds: number, aspect: number, fly: FlyView | null): void {
    const { main, controls } = this;
    const isEased = this.hasStarted && seconds < MAX_EASED_FRAME_S;
    const getEaseFactor = (perSecond: number) => (isEased ? 1 - Math.exp(-perSecond * seconds) : 1);
    const followed = this.mode === "follow" ? fly : null;
    const [target, offset] = followed
      ? [followed.thoraxPosition, FOLLOW_OFFSET_CM]
      : this.getOverview(this.mode, aspect);
    const currentOffset = main.position.clone().sub(controls.target);
    if (followed || !this.isUserControlled) controls.target.lerp(target, getEaseFactor(followed ? 12 : 4));
    // Easing to the opposite end of the table would pass through the zenith, so the camera cuts.
    const shouldCut = currentOffset.distanceTo(offset) < SNAP_DISTANCE_CM || currentOffset.y * offset.y < 0;
    if (!this.isUserControlled) currentOffset.lerp(offset, shouldCut ? 1 : getEaseFactor(4));
    main.position.addVectors(controls.target, currentOffset);
    main.aspect = aspect;
    main.updateProjectionMatrix();
    controls.update();
    if (followed || !fly) this.aimInset(...this.getOverview("overhead", this.inset.aspect));
    else this.aimCloseUp(fly, getEaseFactor);
    this.hasStarted = true;
  }

  dispose(): void {
    this.controls.dispose();
  }

  /** Aim from the front and one side, where the eyes, legs and carried object are all visible. */
  private aimCloseUp(fly: FlyView, getEaseFactor: (perSecond: number) => number): void {
    const deltaRad = MathUtils.euclideanModulo(fly.headingRad - 1.05 - this.insetAngleRad + Math.PI, 2 * Math.PI);
    this.insetAngleRad += (deltaRad - Math.PI) * getEaseFactor(2.5);
    this.insetTarget.copy(fly.thoraxPosition).z -= 0.06;
    const direction = new Vector3(Math.cos(this.insetAngleRad), Math.sin(this.insetAngleRad), 0.5);
    this.aimInset(this.insetTarget, direction.setLength(CLOSE_UP_DISTANCE_CM));
  }

  private aimInset(target: Vector3, offset: Vector3): void {
    this.inset.position.addVectors(target, offset);
    this.inset.lookAt(target);
    this.inset.updateProjectionMatrix();
  }

  private getOverview(mode: CameraMode, aspect: number): [target: Vector3, offset: Vector3] {
    const half = this.arena.half_width_cm;
    const orientation = new Vector3(1, this.isFlipped ? -1 : 1, 1);
    if (mode === "overhead") {
      const direction = this.arena.kind === "chess" ? CHESS_OVERHEAD_DIRECTION : OVERHEAD_DIRECTION;
      return [
        new Vector3(),
        direction
          .clone()
          .multiply(orientation)
          .multiplyScalar((1.1 * half) / TAN_HALF_FOV / Math.min(aspect, 1)),
      ];
    }
    const distance = Math.max((getTableHalfWidthCm(this.arena) + 0.2) / aspect, half + 0.15) / TAN_HALF_FOV;
    // Target above the board, which leaves the top of the view to the flies and the inset.
    return [
      new Vector3(0, 0, 0.6 * distance * TAN_HALF_FOV - 0.52 * half),
      ORBIT_DIRECTION.clone().multiply(orientation).multiplyScalar(distance),
    ];
  }
}
