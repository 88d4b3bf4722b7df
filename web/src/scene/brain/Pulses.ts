import { BufferAttribute, BufferGeometry, MathUtils, Points, type ShaderMaterial } from "three";

const PULSE_COUNT = 72;
const POINTS_PER_PULSE = 5;
const POINT_SPACING = 0.035;
const TRAVEL_S = 0.6;
/** Limits each frame's pulses, so that the pool has free entries for later spikes. */
const MAX_EMITTED_PER_FRAME = 10;

export interface Connection {
  sender: number;
  receiver: number;
  role: number;
}

/** A pool of particles that travel along connections whose sender has just fired. */
export class Pulses extends Points {
  private readonly progress = new Float32Array(PULSE_COUNT).fill(Infinity);
  private readonly paths = new BufferAttribute(new Float32Array(3 * PULSE_COUNT * POINTS_PER_PULSE), 3);
  private readonly roles = new BufferAttribute(new Float32Array(PULSE_COUNT * POINTS_PER_PULSE), 1);
  private readonly intensities = new BufferAttribute(new Float32Array(PULSE_COUNT * POINTS_PER_PULSE), 1);

  constructor(material: ShaderMaterial) {
    super(new BufferGeometry(), material);
    this.geometry.attributes = { position: this.paths, role: this.roles, strength: this.intensities };
  }

  /** `fired` holds the outgoing connections of each cell that fired. */
  emitPulses(fired: Connection[][]): void {
    const pickRandom = <Item>(items: Item[]) => items[MathUtils.randInt(0, items.length - 1)];
    for (let emittedCount = 0; emittedCount < Math.min(fired.length, MAX_EMITTED_PER_FRAME); emittedCount++) {
      const pulse = this.progress.findIndex((progress) => progress > 1);
      if (pulse < 0) return;
      const { sender, receiver, role } = pickRandom(pickRandom(fired));
      this.progress[pulse] = 0;
      for (let point = pulse * POINTS_PER_PULSE; point < (pulse + 1) * POINTS_PER_PULSE; point++) {
        this.paths.setXY(point, sender, receiver);
        this.roles.setX(point, role);
      }
    }
  }

  advanceTime(seconds: number): void {
    for (let pulse = 0; pulse < PULSE_COUNT; pulse++) this.progress[pulse] += seconds / TRAVEL_S;
  }

  update(): void {
    this.progress.forEach((progress, pulse) => {
      for (let point = 0; point < POINTS_PER_PULSE; point++) {
        this.paths.setZ(pulse * POINTS_PER_PULSE + point, MathUtils.clamp(progress - point * POINT_SPACING, 0, 1));
        this.intensities.setX(pulse * POINTS_PER_PULSE + point, progress > 1 ? 0 : 1 - point / POINTS_PER_PULSE);
      }
    });
    for (const attribute of [this.paths, this.roles, this.intensities]) attribute.needsUpdate = true;
  }
}
