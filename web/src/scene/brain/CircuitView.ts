import {
  BufferGeometry,
  DataTexture,
  Float32BufferAttribute,
  FloatType,
  Group,
  LineSegments,
  Points,
  RGBAFormat,
  Vector3,
} from "three";
import { GROUP_COLORS, PUNISHMENT_COLOR } from "../../palette";
import type { Circuit } from "../../protocol";
import { isGroupVisible } from "../../state/neuronGroups";
import { copyAligned } from "../../transport/binary";
import { disposeChildren } from "../disposal";
import type { Anatomy } from "./Anatomy";
import * as shaders from "./circuitShaders";
import { getDiagramPosition } from "./diagramLayout";
import {
  createEmissiveMaterial,
  FLAT_FRAGMENT,
  GLOW_FRAGMENT,
  getGroupColors,
  parseRawColor,
  STATIC_LAYER,
  type Uniforms,
} from "./materials";
import { type Connection, Pulses } from "./Pulses";

const SEGMENT_COUNT = 6;
const DECAY_TIME_S = 0.3;
const GAIN_PER_SPIKE = 0.4;
const CELL_SIZES: Record<string, number> = { mbon: 0.03, pam: 0.028, ppl1: 0.028, descending: 0.02 };
const DEFAULT_CELL_SIZE = 0.016;

/** The decision circuit: its cells, their real connections, and pulses along them. */
export class CircuitView extends Group {
  /** Each cell's index among all neurons. */
  readonly neurons: Int32Array;
  /** x, y, z and activity of each cell. */
  private readonly cells: Float32Array;
  private readonly texture: DataTexture;
  private readonly diagramPositions: Vector3[];
  private readonly outgoing: Connection[][];
  private readonly selection: Float32Array;
  private readonly pulses: Pulses;

  constructor(
    private readonly circuit: Circuit,
    private readonly anatomy: Anatomy,
    sharedUniforms: Uniforms,
  ) {
    super();
    const { role, roles } = circuit;
    this.neurons = new Int32Array(copyAligned(circuit.neurons));
    const rows = Math.ceil(role.length / shaders.TEXTURE_WIDTH);
    this.cells = new Float32Array(4 * shaders.TEXTURE_WIDTH * rows);
    this.texture = new DataTexture(this.cells, shaders.TEXTURE_WIDTH, rows, RGBAFormat, FloatType);
    this.selection = new Float32Array(roles.length);

    const totals = roles.map(() => 0);
    const ranks = Array.from(role, (code) => totals[code]++);
    this.diagramPositions = ranks.map((rank, cell) => getDiagramPosition(roles[role[cell]], rank, totals[role[cell]]));
    this.outgoing = ranks.map(() => []);
    const endpoints = new Uint16Array(copyAligned(circuit.edges));
    for (let end = 0; end < endpoints.length; end += 2) {
      this.outgoing[endpoints[end]].push({
        sender: endpoints[end],
        receiver: endpoints[end + 1],
        role: role[endpoints[end]],
      });
    }

    const uniforms = {
      ...sharedUniforms,
      cells: { value: this.texture },
      colors: { value: getGroupColors(roles) },
      spikeColors: {
        value: roles.map((name) => parseRawColor(name === "ppl1" ? PUNISHMENT_COLOR : GROUP_COLORS[name])),
      },
      sizes: { value: roles.map((name) => CELL_SIZES[name] ?? DEFAULT_CELL_SIZE) },
      selection: { value: this.selection },
      punishmentRole: { value: roles.indexOf("ppl1") },
    };
    const createMaterial = (vertex: string, fragment: string) =>
      createEmissiveMaterial(uniforms, shaders.createShaderHeader(roles.length) + vertex, fragment);
    const curves = createCurveGeometry(this.outgoing.flat());
    const staticLines = new LineSegments(curves, createMaterial(shaders.STATIC_CONNECTION, FLAT_FRAGMENT));
    staticLines.layers.set(STATIC_LAYER);
    const somata = createRoleGeometry(
      ranks.flatMap((_, cell) => [cell, 0, 0]),
      [...role],
    );
    this.pulses = new Pulses(createMaterial(shaders.PULSE, GLOW_FRAGMENT));
    this.add(
      staticLines,
      new LineSegments(curves, createMaterial(shaders.ACTIVE_CONNECTION, FLAT_FRAGMENT)),
      new Points(somata, createMaterial(shaders.CELL, shaders.CELL_FRAGMENT)),
      this.pulses,
    );
    for (const part of this.children) part.frustumCulled = false;
  }

  getPosition(cell: number, target = new Vector3()): Vector3 {
    return target.fromArray(this.cells, 4 * cell);
  }

  isCellVisible(cell: number): boolean {
    return this.selection[this.circuit.role[cell]] === 1;
  }

  /** Interpolate cell positions between the diagram (`anatomyWeight` 0) and the anatomy (1). */
  updateLayout(anatomyWeight: number): void {
    const position = new Vector3();
    this.neurons.forEach((neuron, cell) => {
      this.anatomy.getPosition(neuron, position).lerp(this.diagramPositions[cell], 1 - anatomyWeight);
      position.toArray(this.cells, 4 * cell);
    });
  }

  addSpikes(spikes: Uint8Array): void {
    const fired: Connection[][] = [];
    this.neurons.forEach((neuron, cell) => {
      if (((spikes[neuron >> 3] >> (neuron & 7)) & 1) === 0) return;
      this.cells[4 * cell + 3] += GAIN_PER_SPIKE * (1 - this.cells[4 * cell + 3]);
      if (this.outgoing[cell].length > 0) fired.push(this.outgoing[cell]);
    });
    this.pulses.emitPulses(fired);
  }

  decayActivity(seconds: number): void {
    const decayFactor = Math.exp(-seconds / DECAY_TIME_S);
    for (let activity = 3; activity < this.cells.length; activity += 4) this.cells[activity] *= decayFactor;
    this.pulses.advanceTime(seconds);
  }

  updateSelection(): void {
    this.selection.set(this.circuit.roles.map((name) => (isGroupVisible(name) ? 1 : 0.08)));
  }

  update(): void {
    this.texture.needsUpdate = true;
    this.pulses.update();
  }

  override dispose(): void {
    this.removeFromParent();
    this.texture.dispose();
    disposeChildren(this);
  }
}

function createRoleGeometry(positions: number[], roles: number[]): BufferGeometry {
  return new BufferGeometry()
    .setAttribute("position", new Float32BufferAttribute(positions, 3))
    .setAttribute("role", new Float32BufferAttribute(roles, 1));
}

function createCurveGeometry(connections: Connection[]): BufferGeometry {
  const [positions, roles, segments]: number[][] = [[], [], []];
  for (const { sender, receiver, role } of connections) {
    for (let step = 0; step <= SEGMENT_COUNT; step++) {
      if (step > 0) segments.push(roles.length - 1, roles.length);
      positions.push(sender, receiver, step / SEGMENT_COUNT);
      roles.push(role);
    }
  }
  return createRoleGeometry(positions, roles).setIndex(segments);
}
