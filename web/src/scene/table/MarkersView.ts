import { Color, InstancedBufferAttribute, InstancedMesh, Matrix4, PlaneGeometry, ShaderMaterial, Vector3 } from "three";
import type { Marker } from "../../games/markers";
import type { Arena } from "../../protocol";
import { getPointPosition } from "./boardSpace";

/** Lifts markers off a surface, to avoid z-fighting. */
const SURFACE_OFFSET_CM = 0.003;
const SHAPE_CODES = { disc: 0, ring: 1, square: 2, line: 2, arrow: 3 };
/** In grid spacings. */
const ARROW_HEAD_LENGTH = 0.4;

const VERTEX_SHADER = /* glsl */ `
  attribute vec4 rgba;
  attribute vec2 shape;
  varying vec4 markerColor;
  varying vec2 local, markerShape;
  void main() {
    markerColor = rgba;
    markerShape = shape;
    local = position.xy;
    gl_Position = projectionMatrix * modelViewMatrix * instanceMatrix * vec4(position, 1.0);
  }`;

/** `markerShape` holds the shape's code and, for an arrow, the length of its head in local units. */
const FRAGMENT_SHADER = /* glsl */ `
  varying vec4 markerColor;
  varying vec2 local, markerShape;
  void main() {
    float code = markerShape.x, radius = length(local), coverage = 1.0;
    if (code < 0.5) coverage = 1.0 - smoothstep(0.72, 1.0, radius);
    else if (code < 1.5) coverage = (1.0 - smoothstep(0.93, 1.0, radius)) * smoothstep(0.7, 0.77, radius);
    else if (code > 2.5) {
      float headFraction = (1.0 - local.x) / markerShape.y;
      float halfWidth = headFraction < 1.0 ? headFraction : 0.42;
      coverage = 1.0 - smoothstep(halfWidth - 0.12, halfWidth, abs(local.y));
    }
    gl_FragColor = vec4(markerColor.rgb, markerColor.a * coverage);
  }`;

/** All markers on the board in one draw call. */
export class MarkersView extends InstancedMesh {
  private readonly colors: InstancedBufferAttribute;
  private readonly shapes: InstancedBufferAttribute;

  constructor(private readonly arena: Arena) {
    const capacity = 3 * arena.size ** 2 + 64;
    const material = new ShaderMaterial({
      vertexShader: VERTEX_SHADER,
      fragmentShader: FRAGMENT_SHADER,
      transparent: true,
      depthWrite: false,
    });
    super(new PlaneGeometry(2, 2), material, capacity);
    this.colors = new InstancedBufferAttribute(new Float32Array(4 * capacity), 4);
    this.shapes = new InstancedBufferAttribute(new Float32Array(2 * capacity), 2);
    this.geometry.setAttribute("rgba", this.colors).setAttribute("shape", this.shapes);
    this.frustumCulled = false;
    this.renderOrder = -1;
  }

  setMarkers(markers: Marker[]): void {
    const { spacing_cm, stone_height_cm } = this.arena;
    this.count = Math.min(markers.length, this.colors.count);
    markers.slice(0, this.count).forEach(({ shape, points, size, color, opacity, isRaised }, index) => {
      const heightCm = SURFACE_OFFSET_CM + (isRaised ? stone_height_cm : 0);
      const [start, end = start] = points.map((point) => getPointPosition(point, this.arena, heightCm));
      const halfLengthCm = start === end ? size * spacing_cm : start.distanceTo(end) / 2;
      const pose = new Matrix4()
        .makeRotationZ(Math.atan2(end.y - start.y, end.x - start.x))
        .scale(new Vector3(halfLengthCm, size * spacing_cm, 1))
        .setPosition(start.lerp(end, 0.5));
      this.setMatrixAt(index, pose);
      this.colors.set([...new Color(color).convertLinearToSRGB(), opacity], 4 * index);
      this.shapes.setXY(index, SHAPE_CODES[shape], (ARROW_HEAD_LENGTH * spacing_cm) / halfLengthCm);
    });
    for (const attribute of [this.instanceMatrix, this.colors, this.shapes]) attribute.needsUpdate = true;
  }
}
