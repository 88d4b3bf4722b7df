import { effect, signal } from "@preact/signals";
import { unzlibSync } from "fflate";
import {
  MathUtils,
  Matrix4,
  Mesh,
  PerspectiveCamera,
  PlaneGeometry,
  Scene,
  ShaderMaterial,
  Vector2,
  Vector3,
  WebGLRenderTarget,
} from "three";
import type { Circuit, Side } from "../../protocol";
import { isGroupVisible } from "../../state/neuronGroups";
import { frame, session } from "../../state/session";
import { disposeChildren } from "../disposal";
import { createOrbitControls } from "../orbitControls";
import { isLowQuality, prefersReducedMotion, requestRender } from "../renderLoop";
import { Viewport } from "../Viewport";
import type { Anatomy } from "./Anatomy";
import { CircuitView } from "./CircuitView";
import { DIAGRAM_HALF_SIZE } from "./diagramLayout";
import { STATIC_LAYER } from "./materials";
import { NeuronCloud } from "./NeuronCloud";

const FIELD_OF_VIEW_DEG = 12;
const MORPH_S = 0.9;
const SWAY_RAD = 0.22;
const SWAY_PERIOD_S = 24;
const PICK_RADIUS_PX = 14;
const CIRCUIT_PICK_RADIUS_PX = 4;

export const brainLayout = signal<"anatomy" | "circuit">("anatomy");

/** Renders one fly's nervous system. */
export class BrainScene {
  /** Maps each DOM label to a getter of its anchor in scene coordinates. */
  readonly labelAnchors = new Map<HTMLElement, () => Vector3 | null>();
  private readonly viewport: Viewport;
  private readonly scene = new Scene();
  private readonly camera = new PerspectiveCamera(FIELD_OF_VIEW_DEG, 1, 0.05, 50);
  private readonly controls;
  private readonly sharedUniforms = { pixelsPerUnit: { value: 1 }, pixelRatio: { value: 1 }, anatomy: { value: 1 } };
  private readonly cloud: NeuronCloud;
  private readonly staticTarget = new WebGLRenderTarget(1, 1, { depthBuffer: false });
  private readonly staticViewMatrix = new Matrix4();
  private readonly disposers: (() => void)[];
  private circuit: CircuitView | null = null;
  private isStaticLayerDirty = true;
  private isSwaying = !prefersReducedMotion;
  private swayS = 0;
  private morph = Number(brainLayout.peek() === "anatomy");
  private lastDecayMs = 0;
  private lastSpikeTimeS = 0;

  constructor(
    host: HTMLElement,
    side: Side,
    private readonly anatomy: Anatomy,
    onPick: (neuron: number | null) => void,
  ) {
    this.viewport = new Viewport(host, (seconds) => this.renderFrame(seconds), false);
    this.viewport.onTap((pointer) => onPick(this.pickNeuron(pointer)));
    this.viewport.canvas.addEventListener("webglcontextrestored", () => this.updateLayout());
    this.camera.position.set(0, 0, 1 / Math.tan(MathUtils.degToRad(FIELD_OF_VIEW_DEG / 2)));
    this.controls = createOrbitControls(this.camera, this.viewport.canvas, 1.2, 16);
    this.controls.addEventListener("start", () => {
      this.isSwaying = false;
    });
    this.cloud = new NeuronCloud(anatomy, this.sharedUniforms);
    this.scene.add(createBackdrop(this.staticTarget), this.cloud);
    this.updateLayout();
    this.disposers = [
      effect(() => this.updateSelection()),
      frame.subscribe((latest) => {
        const spikes = latest?.sides[side]?.spikes;
        if (spikes && !document.hidden) this.addSpikes(unzlibSync(spikes), latest.time_s);
      }),
    ];
  }

  setCircuit(circuit: Circuit): void {
    this.circuit?.dispose();
    this.circuit = new CircuitView(circuit, this.anatomy, this.sharedUniforms);
    this.scene.add(this.circuit);
    this.updateLayout();
    this.updateSelection();
  }

  /** Return a neuron's current position, or null if the diagram layout omits it. */
  getNeuronPosition(neuron: number): Vector3 | null {
    const cell = this.circuit?.neurons.indexOf(neuron) ?? -1;
    if (this.circuit && cell >= 0) return this.circuit.getPosition(cell);
    return this.morph === 1 ? this.anatomy.getPosition(neuron) : null;
  }

  dispose(): void {
    for (const dispose of this.disposers) dispose();
    this.controls.dispose();
    disposeChildren(this.cloud);
    this.viewport.dispose();
  }

  private updateSelection(): void {
    this.cloud.updateSelection();
    this.circuit?.updateSelection();
    requestRender();
    this.isStaticLayerDirty = true;
  }

  private updateLayout(): void {
    this.sharedUniforms.anatomy.value = MathUtils.smootherstep(this.morph, 0, 1);
    this.circuit?.updateLayout(this.sharedUniforms.anatomy.value);
    this.isStaticLayerDirty = true;
  }

  private addSpikes(spikes: Uint8Array, timeS: number): void {
    this.decayActivity(MathUtils.clamp(timeS - this.lastSpikeTimeS, 0, 1));
    this.lastSpikeTimeS = timeS;
    this.cloud.addSpikes(spikes);
    this.circuit?.addSpikes(spikes);
  }

  /** While paused, activity decays by simulated time only, so that it can be inspected. */
  private decayActivity(simulatedS = 0): void {
    const nowMs = performance.now();
    const wallS = (nowMs - this.lastDecayMs) / 1000;
    const seconds = session.paused ? simulatedS : wallS * MathUtils.clamp(session.speed ?? 1, 0.3, 1);
    this.lastDecayMs = nowMs;
    this.cloud.decayActivity(seconds);
    this.circuit?.decayActivity(seconds);
  }

  private renderFrame(seconds: number): void {
    const { renderer } = this.viewport;
    const morph = MathUtils.clamp(this.morph + (brainLayout.value === "anatomy" ? seconds : -seconds) / MORPH_S, 0, 1);
    if (morph !== this.morph) {
      this.morph = morph;
      this.updateLayout();
    }
    if (this.isSwaying && !isLowQuality.value) this.swayS += Math.min(seconds, 0.1);
    this.scene.rotation.y = SWAY_RAD * Math.sin((2 * Math.PI * this.swayS) / SWAY_PERIOD_S);
    this.scene.updateMatrixWorld();
    this.fitCamera();
    this.decayActivity();
    this.cloud.update();
    this.circuit?.update();
    this.renderStaticLayer();
    renderer.render(this.scene, this.camera);
    for (const [label, getAnchor] of this.labelAnchors) {
      this.viewport.positionLabel(
        label,
        getAnchor()?.clone().applyMatrix4(this.scene.matrixWorld) ?? null,
        this.camera,
      );
    }
  }

  private fitCamera(): void {
    const { camera, viewport } = this;
    const half = DIAGRAM_HALF_SIZE.clone().lerp(this.anatomy.halfSize, this.sharedUniforms.anatomy.value);
    camera.aspect = viewport.size.x / viewport.size.y;
    camera.zoom = Math.min(0.86 / half.y, (0.85 * camera.aspect) / half.x);
    camera.updateProjectionMatrix();
    this.controls.update();
    camera.updateMatrixWorld();
    this.sharedUniforms.pixelsPerUnit.value = (camera.projectionMatrix.elements[5] * viewport.size.y) / 2;
    this.sharedUniforms.pixelRatio.value = viewport.renderer.getPixelRatio();
  }

  private getViewProjection(): Matrix4 {
    const { projectionMatrix, matrixWorldInverse } = this.camera;
    return projectionMatrix.clone().multiply(matrixWorldInverse).multiply(this.scene.matrixWorld);
  }

  private renderStaticLayer(): void {
    const { renderer, canvas } = this.viewport;
    const view = this.getViewProjection();
    const hasMoved = view.elements.some(
      (value, index) => Math.abs(value - this.staticViewMatrix.elements[index]) > 1e-4,
    );
    if (
      !this.isStaticLayerDirty &&
      !hasMoved &&
      this.staticTarget.height === canvas.height &&
      this.staticTarget.width === canvas.width
    )
      return;
    this.staticTarget.setSize(canvas.width, canvas.height);
    this.camera.layers.set(STATIC_LAYER);
    renderer.setRenderTarget(this.staticTarget);
    renderer.render(this.scene, this.camera);
    renderer.setRenderTarget(null);
    this.camera.layers.set(0);
    this.staticViewMatrix.copy(view);
    this.isStaticLayerDirty = false;
  }

  /** Return the neuron under `pointer`. Circuit cells take priority, because they are drawn larger. */
  private pickNeuron(pointer: Vector2): number | null {
    const { anatomy, circuit } = this;
    const view = this.getViewProjection();
    const [position, offset] = [new Vector3(), new Vector2()];
    const findNearest = (count: number, radiusPx: number, locateNeuron: (index: number) => Vector3 | false) => {
      let [nearestIndex, nearestPx] = [-1, radiusPx];
      for (let index = 0; index < count; index++) {
        if (!locateNeuron(index)) continue;
        const distancePx =
          offset.subVectors(position.applyMatrix4(view), pointer).multiply(this.viewport.size).length() / 2;
        if (distancePx < nearestPx) [nearestIndex, nearestPx] = [index, distancePx];
      }
      return nearestIndex;
    };
    if (circuit) {
      const radiusPx = this.morph === 1 ? CIRCUIT_PICK_RADIUS_PX : PICK_RADIUS_PX;
      const cell = findNearest(
        circuit.neurons.length,
        radiusPx,
        (index) => circuit.isCellVisible(index) && circuit.getPosition(index, position),
      );
      if (cell >= 0) return circuit.neurons[cell];
    }
    const isVisibleByGroup = anatomy.groups.map((group) => this.morph === 1 && isGroupVisible(group));
    const neuron = findNearest(
      anatomy.count,
      PICK_RADIUS_PX,
      (index) => isVisibleByGroup[anatomy.group[index]] && anatomy.getPosition(index, position),
    );
    return neuron >= 0 ? neuron : null;
  }
}

/** Create the full-screen quad that shows the cached static layer. */
function createBackdrop(staticTarget: WebGLRenderTarget): Mesh {
  const material = new ShaderMaterial({
    uniforms: { staticTarget: { value: staticTarget.texture } },
    vertexShader: "varying vec2 texCoord; void main() { texCoord = uv; gl_Position = vec4(position.xy, 0.0, 1.0); }",
    fragmentShader: /* glsl */ `
      uniform sampler2D staticTarget;
      varying vec2 texCoord;
      void main() { gl_FragColor = vec4(texture2D(staticTarget, texCoord).rgb + vec3(0.016, 0.022, 0.045), 1.0); }`,
    depthTest: false,
  });
  const mesh = new Mesh(new PlaneGeometry(2, 2), material);
  mesh.frustumCulled = false;
  return mesh;
}
