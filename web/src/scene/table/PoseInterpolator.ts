/** Interpolates poses that arrive at irregular intervals, up to 25 times a second. */
import { MathUtils, Quaternion, Vector3 } from "three";
import type { PieceTransport } from "../../protocol";

export const PART_COUNT = 28;
export const STROKE_PHASE_COUNT = 8;
const ROW_LENGTH = 7;
const STROKE_OFFSET = ROW_LENGTH * (PART_COUNT + 1);
const AMPLITUDE_OFFSET = STROKE_OFFSET + 2 * 4 * STROKE_PHASE_COUNT;
const MAX_SNAPSHOT_COUNT = 24;
/** Faster than any fly. A row that moves this fast was repositioned, and is not interpolated. */
const TELEPORT_SPEED_CM_S = 40;

interface Snapshot {
  timeS: number;
  pose: Float32Array;
  transports: PieceTransport[];
  transportIndex: number;
}

const [nextPosition, nextRotation] = [new Vector3(), new Quaternion()];

/** One fly's recent poses. Each holds the body parts, the carried object, the wing strokes and their amplitude. */
export class PoseInterpolator {
  private snapshots: Snapshot[] = [];
  private previous!: Snapshot;
  private next!: Snapshot;
  private fraction = 0;
  private lastArrivalMs = 0;
  private meanIntervalS = 0.04;
  /** The newest timestamp after one and after two low-pass filters; the second is the playback time. */
  private smoothedTimesS = [0, 0];

  get isEmpty(): boolean {
    return this.snapshots.length === 0;
  }

  get timeS(): number {
    return this.smoothedTimesS[1];
  }

  get wingAmplitude(): number {
    return MathUtils.lerp(this.previous.pose[AMPLITUDE_OFFSET], this.next.pose[AMPLITUDE_OFFSET], this.fraction);
  }

  /** The transports at the playback time. They come from the later snapshot, as a repositioned payload does. */
  get transports(): PieceTransport[] {
    return this.next.transports;
  }

  get transportIndex(): number {
    return this.next.transportIndex;
  }

  clearSnapshots(): void {
    this.snapshots = [];
  }

  addSnapshot(snapshot: Snapshot): void {
    const { timeS, pose } = snapshot;
    const newest = this.snapshots.at(-1);
    // In slow motion consecutive frames repeat a pose; storing the repeats would make the flight stutter.
    if (pose[AMPLITUDE_OFFSET] > 0 && newest?.pose.every((value, index) => value === pose[index])) {
      Object.assign(newest, { ...snapshot, timeS: newest.timeS });
      return;
    }
    if (!newest || timeS < newest.timeS) {
      this.snapshots = [];
      this.smoothedTimesS = [timeS, timeS];
    } else if (timeS === newest.timeS) {
      this.snapshots.pop();
    } else {
      const nowMs = performance.now();
      this.meanIntervalS = MathUtils.lerp(this.meanIntervalS, Math.min((nowMs - this.lastArrivalMs) / 1000, 1), 0.1);
      this.lastArrivalMs = nowMs;
    }
    this.snapshots = [...this.snapshots.slice(-MAX_SNAPSHOT_COUNT), snapshot];
  }

  advanceTime(seconds: number): void {
    const { snapshots, smoothedTimesS } = this;
    const newest = snapshots.length - 1;
    smoothedTimesS[0] = MathUtils.damp(smoothedTimesS[0], snapshots[newest].timeS, 1 / this.meanIntervalS, seconds);
    smoothedTimesS[1] = MathUtils.damp(smoothedTimesS[1], smoothedTimesS[0], 1 / this.meanIntervalS, seconds);
    const previousIndex = snapshots.findLastIndex((snapshot) => snapshot.timeS <= this.timeS);
    this.previous = snapshots[Math.max(previousIndex, 0)];
    this.next = snapshots[Math.min(previousIndex + 1, newest)];
    this.fraction = MathUtils.inverseLerp(this.previous.timeS, this.next.timeS, this.timeS);
  }

  /** Read the interpolated transform of `row`. Row `PART_COUNT` is the carried object. */
  readTransform(row: number, position: Vector3, rotation: Quaternion): void {
    const { previous, next } = this;
    position.fromArray(previous.pose, ROW_LENGTH * row);
    nextPosition.fromArray(next.pose, ROW_LENGTH * row);
    const hasNewPayload =
      row === PART_COUNT &&
      (previous.transportIndex !== next.transportIndex || previous.transports.length !== next.transports.length);
    const hasTeleported =
      hasNewPayload || position.distanceTo(nextPosition) > TELEPORT_SPEED_CM_S * (next.timeS - previous.timeS);
    const fraction = hasTeleported ? 1 : this.fraction;
    position.lerp(nextPosition, fraction);
    rotation
      .fromArray(previous.pose, ROW_LENGTH * row + 3)
      .slerp(nextRotation.fromArray(next.pose, ROW_LENGTH * row + 3), fraction);
  }

  /** Read a wing's rotation relative to the thorax at `phase` (0 to 1) of its last simulated beat. */
  readStroke(wing: number, phase: number, rotation: Quaternion): Quaternion {
    const getOffset = (step: number) => STROKE_OFFSET + 4 * (wing * STROKE_PHASE_COUNT + (step % STROKE_PHASE_COUNT));
    const step = Math.floor(phase * STROKE_PHASE_COUNT);
    nextRotation.fromArray(this.next.pose, getOffset(step + 1));
    return rotation.fromArray(this.next.pose, getOffset(step)).slerp(nextRotation, phase * STROKE_PHASE_COUNT - step);
  }
}
