import { BufferAttribute, BufferGeometry, Color, DoubleSide, Mesh, MeshBasicMaterial, Vector3 } from "three";

const MAX_KNOT_COUNT = 110;
const STEP_CM = 0.04;
const LIFETIME_S = 1.6;
/** An angle at the camera, so that the ribbon's screen width is independent of distance. */
const HALF_WIDTH_RAD = 0.0016;
const FADE_IN_KNOTS = 3;

/** A ribbon that fades behind a flying fly. */
export class Trail extends Mesh<BufferGeometry, MeshBasicMaterial> {
  private knots: { position: Vector3; timeS: number }[] = [];
  private readonly positions = new BufferAttribute(new Float32Array(6 * MAX_KNOT_COUNT), 3);
  private readonly colors = new BufferAttribute(new Float32Array(8 * MAX_KNOT_COUNT), 4);
  private readonly color: Color;

  constructor(color: string) {
    const options = {
      vertexColors: true,
      transparent: true,
      depthWrite: false,
      side: DoubleSide,
      forceSinglePass: true,
    };
    super(new BufferGeometry(), new MeshBasicMaterial({ ...options, toneMapped: false }));
    this.color = new Color(color);
    const quads = Array.from({ length: MAX_KNOT_COUNT - 1 }, (_, knot) =>
      [0, 1, 2, 2, 1, 3].map((corner) => 2 * knot + corner),
    );
    this.geometry.setIndex(quads.flat()).setAttribute("position", this.positions).setAttribute("color", this.colors);
    this.frustumCulled = false;
  }

  /** Called for every received pose, so that the path is independent of the frame rate. */
  addKnot(position: Vector3, timeS: number): void {
    this.knots = this.knots
      .filter((knot) => knot.timeS <= timeS && knot.timeS > timeS - LIFETIME_S)
      .slice(1 - MAX_KNOT_COUNT);
    if ((this.knots.at(-1)?.position.distanceTo(position) ?? Infinity) > STEP_CM) this.knots.push({ position, timeS });
  }

  update(timeS: number, cameraPosition: Vector3): void {
    const knots = this.knots.filter((knot) => knot.timeS <= timeS);
    const [normal, toCamera, edge] = [new Vector3(), new Vector3(), new Vector3()];
    const { r, g, b } = this.color;
    knots.forEach(({ position, timeS: knotTimeS }, index) => {
      const remainingFraction = Math.max(1 - (timeS - knotTimeS) / LIFETIME_S, 0);
      normal.subVectors((knots[index + 1] ?? knots[index]).position, (knots[index - 1] ?? knots[index]).position);
      normal.cross(toCamera.subVectors(cameraPosition, position));
      normal.setLength(HALF_WIDTH_RAD * toCamera.length() * (0.3 + 0.7 * remainingFraction));
      for (const end of [0, 1]) {
        edge.copy(position).addScaledVector(normal, 2 * end - 1);
        this.positions.setXYZ(2 * index + end, edge.x, edge.y, edge.z);
        this.colors.setXYZW(
          2 * index + end,
          r,
          g,
          b,
          0.9 * remainingFraction * Math.min((knots.length - 1 - index) / FADE_IN_KNOTS, 1),
        );
      }
    });
    this.visible = knots.length > 1;
    this.geometry.setDrawRange(0, 6 * Math.max(knots.length - 1, 0));
    this.positions.needsUpdate = true;
    this.colors.needsUpdate = true;
  }
}
