import { BufferAttribute, BufferGeometry, DynamicDrawUsage, Group, Mesh, Points } from "three";
import { isGroupVisible } from "../../state/neuronGroups";
import type { Anatomy } from "./Anatomy";
import {
  createEmissiveMaterial,
  FLAT_FRAGMENT,
  GLOW_FRAGMENT,
  getGroupColors,
  POINT_SIZE_CHUNK,
  STATIC_LAYER,
  type Uniforms,
} from "./materials";

const DECAY_TIME_S = 0.22;
const MIN_GLOW = 8;
/** These groups are dense and synchronous, and would saturate to white at full intensity. */
const INTENSITIES: Record<string, number> = { kenyon: 0.45, mbon: 0.45, projection: 0.7, pam: 0.7 };

const createShaderHeader = (groupCount: number) => /* glsl */ `
  uniform vec3 colors[${groupCount}];
  uniform float selection[${groupCount}], sizeScales[${groupCount}], intensities[${groupCount}];
  uniform float densityScale;
  ${POINT_SIZE_CHUNK}
  attribute float group, sparsity;
  varying vec3 emission;`;

const STATIC_VERTEX = /* glsl */ `
  void main() {
    int code = int(group);
    gl_Position = projectionMatrix * modelViewMatrix * vec4(position, 1.0);
    float pixels = 0.0042 * densityScale * pixelRatio * pixelsPerUnit / gl_Position.w;
    float emphasis = selection[code] > 1.0 ? sizeScales[code] : 1.0;
    gl_PointSize = clamp(pixels * emphasis, 1.0, 4.0);
    vec3 tint = mix(vec3(0.22, 0.36, 0.9), colors[code], selection[code] > 1.0 ? 1.0 : 0.3);
    emission = tint * anatomy * max(selection[code], 0.15) * emphasis * sparsity * 0.125 * min(pixels, 1.6);
  }`;

const ACTIVE_VERTEX = /* glsl */ `
  attribute float glow;
  void main() {
    int code = int(group);
    gl_Position = projectionMatrix * modelViewMatrix * vec4(position, 1.0);
    float size = 0.014 * densityScale * sizeScales[code] * (0.6 + 0.4 * glow);
    gl_PointSize = clamp(getPointSize(size), 2.5, 40.0);
    emission = colors[code] * glow * anatomy * min(selection[code], 1.0) * min(0.2 + 0.14 * pow(sizeScales[code], 1.6) + 0.3 * sparsity, 1.0) * intensities[code];
  }`;

const OUTLINE_VERTEX = /* glsl */ `
  uniform float anatomy;
  varying vec3 emission;
  void main() {
    vec4 viewPosition = modelViewMatrix * vec4(position, 1.0);
    float edge = 1.0 - abs(dot(normalize(normalMatrix * normal), normalize(viewPosition.xyz)));
    emission = vec3(0.2, 0.36, 0.8) * anatomy * (0.045 + 0.5 * pow(edge, 3.0));
    gl_Position = projectionMatrix * viewPosition;
  }`;

/** A point cloud of all neurons: dim at rest and bright after a spike. */
export class NeuronCloud extends Group {
  private readonly glow: BufferAttribute;
  /** Indices of neurons with nonzero glow, so that decay and rendering skip the others. */
  private readonly activeIndices: BufferAttribute;
  private readonly activeGeometry: BufferGeometry;
  private readonly selection: Float32Array;
  private activeCount = 0;

  constructor(
    private readonly anatomy: Anatomy,
    sharedUniforms: Uniforms,
  ) {
    super();
    const { count, groups } = anatomy;
    this.glow = new BufferAttribute(new Uint8Array(count), 1, true).setUsage(DynamicDrawUsage);
    this.activeIndices = new BufferAttribute(new Uint32Array(count), 1).setUsage(DynamicDrawUsage);
    this.selection = new Float32Array(groups.length);

    const sizes = new Float32Array(groups.length);
    for (const code of anatomy.group) sizes[code]++;
    const uniforms = {
      ...sharedUniforms,
      colors: { value: getGroupColors(groups) },
      selection: { value: this.selection },
      // Scale up cells of small populations, so that a motor pool stays visible beside an optic lobe.
      sizeScales: { value: sizes.map((size) => Math.min((count / 2 / (size + 1)) ** 0.22, 3)) },
      intensities: { value: groups.map((group) => INTENSITIES[group] ?? 1) },
      densityScale: { value: Math.min((160_000 / count) ** 0.3, 2.5) },
    };
    const cells = new BufferGeometry()
      .setAttribute("position", anatomy.positions)
      .setAttribute("sparsity", anatomy.sparsity)
      .setAttribute("group", new BufferAttribute(anatomy.group, 1));
    this.activeGeometry = new BufferGeometry().setIndex(this.activeIndices);
    this.activeGeometry.attributes = { ...cells.attributes, glow: this.glow };

    const staticPoints = new Points(
      cells,
      createEmissiveMaterial(uniforms, createShaderHeader(groups.length) + STATIC_VERTEX, FLAT_FRAGMENT),
    );
    const outline = new Mesh(anatomy.outline, createEmissiveMaterial(sharedUniforms, OUTLINE_VERTEX, FLAT_FRAGMENT));
    staticPoints.layers.set(STATIC_LAYER);
    outline.layers.set(STATIC_LAYER);
    this.add(
      outline,
      staticPoints,
      new Points(
        this.activeGeometry,
        createEmissiveMaterial(uniforms, createShaderHeader(groups.length) + ACTIVE_VERTEX, GLOW_FRAGMENT),
      ),
    );
  }

  /** `spikes` has one bit for each neuron. */
  addSpikes(spikes: Uint8Array): void {
    const [glow, activeIndices] = [this.glow.array, this.activeIndices.array];
    for (let byte = 0; byte < spikes.length; byte++) {
      for (let bits = spikes[byte]; bits; bits &= bits - 1) {
        const neuron = 8 * byte + 31 - Math.clz32(bits & -bits);
        if (glow[neuron] === 0) activeIndices[this.activeCount++] = neuron;
        glow[neuron] = 255;
      }
    }
  }

  decayActivity(seconds: number): void {
    const [glow, activeIndices] = [this.glow.array, this.activeIndices.array];
    const decayFactor = Math.exp(-seconds / DECAY_TIME_S);
    let remainingCount = 0;
    for (let index = 0; index < this.activeCount; index++) {
      const neuron = activeIndices[index];
      const decayed = glow[neuron] * decayFactor;
      glow[neuron] = decayed < MIN_GLOW ? 0 : decayed;
      if (decayed >= MIN_GLOW) activeIndices[remainingCount++] = neuron;
    }
    this.activeCount = remainingCount;
  }

  /** Set each group's selection uniform: 0 hidden, 1 default, 2 highlighted. */
  updateSelection(): void {
    const isUnfiltered = this.anatomy.groups.every(isGroupVisible);
    this.selection.set(this.anatomy.groups.map((group) => (isUnfiltered ? 1 : 2 * Number(isGroupVisible(group)))));
  }

  update(): void {
    this.activeGeometry.setDrawRange(0, this.activeCount);
    if (this.activeCount === 0) return;
    this.activeIndices.addUpdateRange(0, this.activeCount);
    this.activeIndices.needsUpdate = true;
    this.glow.needsUpdate = true;
  }
}
