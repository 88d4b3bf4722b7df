/** Replays one fly's exported flights, as flygo/physics/replay.py does. No neuron steers or grasps in a replay. */
import { Quaternion, Vector3 } from "three";
import type { Arena, Body, PieceTransport, Side } from "../../protocol";
import { PIECE_LETTERS, PIECE_NAMES } from "../games/ChessState";
import { parsePoint } from "../games/Game";

interface Recording {
  source: number[];
  target: number[];
  /** Base64 of int16[frame_count, column_count]; `postures` likewise. */
  frames: string;
  phases: [frame: number, phase: string][];
  events: [frame: number, kind: string][];
}

/** `FlightLibrary.export`, and the surface position of each point. docs/body.md describes the format. */
export interface FlightData {
  period_s: number;
  scale: number;
  column_count: number;
  displacement_weight: number;
  postures: string;
  flights: Recording[];
  point_positions: Float64Array;
}

interface Flight {
  recording: Recording;
  frames: Float32Array;
  /** From the recording's source and target to the transport's, in side 0's frame. */
  offsets: Vector3[];
  elapsedS: number;
}

const [THORAX, PAYLOAD, FLY_WEIGHTS, PAYLOAD_WEIGHTS, LAUNCH_PROGRESS] = [0, 7, 14, 16, 18];
const TRANSFORM_LENGTH = 7;
const POSE_LENGTH = 268;

function dequantiseValues(base64: string, scale: number): Float32Array {
  const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  return Float32Array.from(new Int16Array(bytes.buffer), (value) => value / scale);
}

/** Rotate and translate the position and quaternion at `start` of `values`, in place. */
function transformRow(values: Float32Array, start: number, rotation: Quaternion, translation = new Vector3()): void {
  const position = new Vector3().fromArray(values, start).applyQuaternion(rotation).add(translation);
  const quaternion = new Quaternion().fromArray(values, start + 3).premultiply(rotation);
  values.set([...position, ...quaternion.normalize()], start);
}

export class FlightReplay {
  private flights: Flight[] = [];
  private readonly postures: Float32Array;
  private readonly perchedFrame: Float32Array;
  /** From side 0's frame to this side's, and back. */
  private readonly sideRotation: Quaternion;
  private readonly arena: Arena;

  constructor(
    private readonly data: FlightData,
    private readonly body: Body,
    private readonly side: Side,
  ) {
    this.arena = body.arena;
    this.postures = dequantiseValues(data.postures, data.scale);
    this.perchedFrame = dequantiseValues(data.flights[0].frames, data.scale).slice(-data.column_count);
    this.sideRotation = new Quaternion(0, 0, side, 1 - side);
  }

  get phase(): string {
    const [flight] = this.flights;
    return flight?.recording.phases.findLast(([start]) => start <= this.getFrameIndex(flight))?.[1] ?? "perched";
  }

  get isPerched(): boolean {
    return this.flights.length === 0;
  }

  /** The number of payloads that are not placed yet. */
  get pendingCount(): number {
    return this.flights.filter((flight) => !this.isPlaced(flight)).length;
  }

  /** Each flight starts once the previous one has landed. */
  startTransports(transports: PieceTransport[]): void {
    this.flights.push(...transports.map((transport) => this.planFlight(transport)));
  }

  /** A fly that has placed its payload flies on. Any other is put on its perch at once. */
  returnToPerch(): void {
    this.flights = this.flights.filter((flight) => this.isPlaced(flight));
  }

  advanceTime(durationS: number): void {
    const [flight] = this.flights;
    if (!flight) return;
    flight.elapsedS += durationS;
    if (this.getFrameIndex(flight) >= flight.frames.length / this.data.column_count - 1) this.flights.shift();
  }

  /** Return `FlyFrame.pose`. */
  packPose(): Uint8Array {
    const frame = this.flights.length ? this.getDisplacedFrame(this.flights[0]) : this.perchedFrame.slice();
    for (const start of [THORAX, PAYLOAD]) transformRow(frame, start, this.sideRotation);
    const postureStart = Math.round(frame[LAUNCH_PROGRESS] * (this.postures.length / POSE_LENGTH - 1)) * POSE_LENGTH;
    const pose = this.postures.slice(postureStart, postureStart + POSE_LENGTH);
    const [position, rotation] = [
      new Vector3().fromArray(frame, THORAX),
      new Quaternion().fromArray(frame, THORAX + 3),
    ];
    for (const part of this.body.parts.keys()) transformRow(pose, part * TRANSFORM_LENGTH, rotation, position);
    pose.set(frame.subarray(PAYLOAD, PAYLOAD + TRANSFORM_LENGTH), this.body.parts.length * TRANSFORM_LENGTH);
    return new Uint8Array(pose.buffer);
  }

  private getFrameIndex({ elapsedS }: Flight): number {
    return Math.floor(elapsedS / this.data.period_s);
  }

  private isPlaced(flight: Flight): boolean {
    return flight.recording.events.some(([frame, kind]) => kind === "placed" && frame <= this.getFrameIndex(flight));
  }

  private getDisplacedFrame(flight: Flight): Float32Array {
    const start = this.getFrameIndex(flight) * this.data.column_count;
    const frame = flight.frames.slice(start, start + this.data.column_count);
    for (const [column, weights] of [
      [THORAX, FLY_WEIGHTS],
      [PAYLOAD, PAYLOAD_WEIGHTS],
    ]) {
      const position = new Vector3().fromArray(frame, column);
      for (const [end, offset] of flight.offsets.entries()) position.addScaledVector(offset, frame[weights + end]);
      position.toArray(frame, column);
    }
    return frame;
  }

  /** Return the centre of the payload on `point`, or else on the tray's `slot` or in the bowl, in side 0's frame. */
  private getPayloadPosition({ piece }: PieceTransport, point: string | null, slot: number | null): Vector3 {
    const { arena, side } = this;
    const position = point
      ? new Vector3().fromArray(this.data.point_positions, 3 * parsePoint(point, arena.size))
      : new Vector3().fromArray(slot === null ? arena.bowls[side] : arena.tray_slots[side][slot]);
    const letter = PIECE_LETTERS[PIECE_NAMES.findIndex((name) => piece.endsWith(name))];
    position.z += (letter ? arena.piece_heights_cm[letter] : arena.stone_height_cm) - arena.stone_height_cm / 2;
    return position.applyQuaternion(this.sideRotation);
  }

  private planFlight(transport: PieceTransport): Flight {
    const source = this.getPayloadPosition(transport, transport.source, null);
    const target = this.getPayloadPosition(transport, transport.target, transport.tray_slot);
    const options = this.data.flights.map((recording) => {
      const offsets = [
        source.clone().sub(new Vector3(...recording.source)),
        target.clone().sub(new Vector3(...recording.target)),
      ];
      const [first, second] = offsets.map((offset) => offset.clone().setZ(0));
      const cost = first.length() + second.length() + this.data.displacement_weight * first.distanceTo(second);
      return { recording, offsets, cost };
    });
    const [{ recording, offsets }] = options.sort((first, second) => first.cost - second.cost);
    return { recording, offsets, frames: dequantiseValues(recording.frames, this.data.scale), elapsedS: 0 };
  }
}
