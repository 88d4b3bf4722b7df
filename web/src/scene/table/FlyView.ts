import {
  Bone,
  BufferAttribute,
  type BufferGeometry,
  DoubleSide,
  Group,
  type Material,
  Matrix4,
  MeshBasicMaterial,
  MeshStandardMaterial,
  type MeshStandardMaterialParameters,
  type Object3D,
  Quaternion,
  Skeleton,
  SkinnedMesh,
  Sphere,
  Vector3,
} from "three";
import { ConvexGeometry } from "three/addons/geometries/ConvexGeometry.js";
import { mergeGeometries } from "three/addons/utils/BufferGeometryUtils.js";
import { PART_COUNT, PoseInterpolator } from "./PoseInterpolator";

const THORAX = 0;
const FIRST_WING = 2;
const BOUNDING_RADIUS_CM = 0.4;
/** Darkens the body, which otherwise has little contrast with the board. */
const TINT = "#d9b597";
const BLUR_SAMPLE_COUNT = 16;
const BEAT_HZ = 217.4;
/** A display cannot resolve a faster beat, so the solid wing is capped at this rate inside its motion blur. */
const MAX_DISPLAYED_HZ = 13;

/** One fly's skinned body. The motion blur is its wings at many phases of their last simulated beat. */
export class FlyView extends Group {
  readonly poses = new PoseInterpolator();
  readonly payloadPose = new Matrix4();
  /** The body parts, then a left and a right wing for each blur sample. */
  private readonly bones = Array.from({ length: PART_COUNT + 2 * BLUR_SAMPLE_COUNT }, () => new Bone());
  private readonly blur: SkinnedMesh<BufferGeometry, MeshBasicMaterial>;
  private beatPhase = 0.2;

  constructor(model: Object3D, environment: MeshStandardMaterialParameters) {
    super();
    const geometries: Record<string, BufferGeometry> = {};
    model.traverse((part) => {
      if (part instanceof SkinnedMesh) geometries[part.material.name] = part.geometry;
    });
    const skeleton = new Skeleton(
      this.bones,
      this.bones.map(() => new Matrix4()),
    );
    const addSkinnedMesh = <MaterialType extends Material>(geometry: BufferGeometry, material: MaterialType) => {
      const mesh = new SkinnedMesh(geometry, material);
      mesh.bind(skeleton, new Matrix4());
      mesh.boundingSphere = new Sphere(this.thoraxPosition, BOUNDING_RADIUS_CM);
      this.add(mesh);
      return mesh;
    };
    const translucency = {
      vertexColors: true,
      transparent: true,
      depthWrite: false,
      side: DoubleSide,
      forceSinglePass: true,
    };
    const solid = mergeGeometries([geometries.cuticle, geometries.eye]);
    addSkinnedMesh(
      solid,
      new MeshStandardMaterial({ ...environment, color: TINT, vertexColors: true, roughness: 0.38 }),
    ).castShadow = true;
    addSkinnedMesh(geometries.wing, new MeshStandardMaterial({ ...environment, ...translucency, roughness: 0.25 }));
    this.blur = addSkinnedMesh(
      createBlurGeometry(geometries.wing),
      new MeshBasicMaterial({ transparent: true, depthWrite: false, color: "#c4d2e2" }),
    );
    this.add(...this.bones);
  }

  get thoraxPosition(): Vector3 {
    return this.bones[THORAX].position;
  }

  get headingRad(): number {
    const forward = new Vector3(1, 0, 0).applyQuaternion(this.bones[THORAX].quaternion);
    return Math.atan2(forward.y, forward.x);
  }

  /** `playbackSpeed` is simulated seconds per real second, and 0 while paused. */
  update(seconds: number, playbackSpeed: number): void {
    const { poses, bones } = this;
    this.visible = !poses.isEmpty;
    if (poses.isEmpty) return;
    poses.advanceTime(seconds);
    for (let part = 0; part < PART_COUNT; part++)
      poses.readTransform(part, bones[part].position, bones[part].quaternion);
    const [position, rotation] = [new Vector3(), new Quaternion()];
    poses.readTransform(PART_COUNT, position, rotation);
    this.payloadPose.makeRotationFromQuaternion(rotation).setPosition(position);

    const beatHz = BEAT_HZ * playbackSpeed;
    this.beatPhase = (this.beatPhase + Math.min(beatHz, MAX_DISPLAYED_HZ) * seconds) % 1;
    this.blur.visible = poses.wingAmplitude > 0.05;
    this.blur.material.opacity = poses.wingAmplitude * (playbackSpeed > 0 && beatHz < MAX_DISPLAYED_HZ ? 0.025 : 0.07);
    if (!this.blur.visible) return;
    for (const wing of [0, 1]) {
      const poseWing = (bone: Bone, phase: number) => {
        bone.position.copy(bones[FIRST_WING + wing].position);
        poses.readStroke(wing, phase, bone.quaternion).premultiply(bones[THORAX].quaternion);
      };
      poseWing(bones[FIRST_WING + wing], this.beatPhase);
      for (let sample = 0; sample < BLUR_SAMPLE_COUNT; sample++) {
        poseWing(bones[PART_COUNT + 2 * sample + wing], (this.beatPhase + (sample + 1) / (BLUR_SAMPLE_COUNT + 1)) % 1);
      }
    }
  }
}

/** Use each wing's convex hull for the blur: hundreds of triangles instead of thousands. */
function createBlurGeometry(wings: BufferGeometry): BufferGeometry {
  const { position, skinIndex } = wings.attributes;
  const hulls = [0, 1].flatMap((wing) => {
    const vertices = Array.from({ length: position.count }, (_, vertex) => vertex);
    const wingVertices = vertices.filter((vertex) => skinIndex.getX(vertex) === FIRST_WING + wing);
    const hull = new ConvexGeometry(wingVertices.map((vertex) => new Vector3().fromBufferAttribute(position, vertex)));
    const createConstantAttribute = (value: number) =>
      new BufferAttribute(
        new Float32Array(4 * hull.attributes.position.count).map((_, index) => (index % 4 ? 0 : value)),
        4,
      );
    hull.setAttribute("skinWeight", createConstantAttribute(1));
    return Array.from({ length: BLUR_SAMPLE_COUNT }, (_, sample) =>
      hull.clone().setAttribute("skinIndex", createConstantAttribute(PART_COUNT + 2 * sample + wing)),
    );
  });
  return mergeGeometries(hulls);
}
