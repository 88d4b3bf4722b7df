import {
  type BufferGeometry,
  Color,
  DirectionalLight,
  Float32BufferAttribute,
  Group,
  HemisphereLight,
  LatheGeometry,
  Mesh,
  MeshLambertMaterial,
  MeshStandardMaterial,
  type MeshStandardMaterialParameters,
  PlaneGeometry,
  SplineCurve,
  Vector2,
} from "three";
import { RoundedBoxGeometry } from "three/addons/geometries/RoundedBoxGeometry.js";
import { mergeGeometries } from "three/addons/utils/BufferGeometryUtils.js";
import type { GameScenery } from "../../games/GameScenery";
import { SIDE_COLORS } from "../../palette";
import type { Arena } from "../../protocol";
import { SIDES } from "../../state/players";
import { isSoftwareRenderer } from "../renderLoop";
import { getTableHalfWidthCm, UP } from "./boardSpace";
import { createBoardTexture, createClothTexture } from "./textures";

/** Lathe profiles: [radius, height] pairs as fractions of the object's size. */
const BOWL_PROFILE = [
  0.55, 0, 0.85, 0.2, 1.04, 0.55, 1.03, 0.84, 0.97, 0.92, 0.92, 0.84, 0.88, 0.55, 0.5, 0.35, 0, 0.3,
];
const PERCH_PROFILE = [0.9, 0, 0.85, 0.1, 0.45, 0.22, 0.4, 0.55, 0.85, 0.8, 1, 0.9, 0.97, 0.99, 0.85, 1, 0.5, 1, 0, 1];
const SECTOR_COUNT = 40;

/** The static objects: cloth, board, bowls, perches, trays and lights. */
export class StaticScenery extends Group {
  constructor(arena: Arena, environment: MeshStandardMaterialParameters, gameScenery: GameScenery) {
    super();
    const clothHalfWidthCm = 3.4 * (arena.half_width_cm + 0.6);
    const cloth = new Mesh(
      new PlaneGeometry(2 * clothHalfWidthCm, 2 * clothHalfWidthCm).translate(0, 0, arena.table_top_cm),
      new MeshLambertMaterial({ map: createClothTexture(arena, clothHalfWidthCm), dithering: true }),
    );
    const board = new Mesh(
      createBoardGeometry(arena),
      new MeshLambertMaterial({ map: createBoardTexture(arena, gameScenery) }),
    );
    if (board.material.map) board.material.map.anisotropy = 4;
    const props = SIDES.flatMap((side) => [
      createLatheProp(BOWL_PROFILE, arena.bowl_radius_cm, arena.bowls[side], arena, () => "#5c3018"),
      createLatheProp(PERCH_PROFILE, arena.perch_radius_cm, arena.perches[side], arena, ({ x, y }) =>
        y < 0.8 ? "#2a3140" : x > 0.9 ? SIDE_COLORS[side] : "#8f979f",
      ),
    ]);
    const propMesh = new Mesh(
      mergeGeometries([...props.map((prop) => prop.toNonIndexed()), ...createTrays(arena)]),
      new MeshStandardMaterial({ ...environment, vertexColors: true, roughness: 0.4 }),
    );
    for (const mesh of [cloth, board, propMesh]) mesh.receiveShadow = true;
    propMesh.castShadow = true;
    const sky = new HemisphereLight("#dfe8ff", "#6a5238", 1.0);
    sky.position.copy(UP);
    this.add(cloth, board, propMesh, sky, createKeyLight(arena));
  }
}

function createKeyLight(arena: Arena): DirectionalLight {
  const light = new DirectionalLight("#fff1dc", 2.15);
  const [halfWidthCm, halfDepthCm] = [getTableHalfWidthCm(arena) + 0.4, arena.half_width_cm + 0.7];
  // Tall pieces need oblique light to show their shape.
  light.position.fromArray(arena.kind === "chess" ? [-3.6, -2.2, 7] : [-2.2, 0.3, 8]);
  light.castShadow = true;
  light.shadow.mapSize.setScalar(isSoftwareRenderer ? 768 : 2048);
  light.shadow.radius = isSoftwareRenderer ? 1 : 3;
  light.shadow.normalBias = 0.006;
  light.shadow.intensity = 0.9;
  Object.assign(light.shadow.camera, {
    left: -halfWidthCm,
    right: halfWidthCm,
    bottom: -halfDepthCm,
    top: halfDepthCm,
    near: 3,
    far: 13,
  });
  return light;
}

/** The texture is projected from above, so that the grain continues down the sides. */
function createBoardGeometry({ half_width_cm, board_thickness_cm }: Arena): BufferGeometry {
  const width = 2 * half_width_cm;
  const geometry = new RoundedBoxGeometry(width, width, board_thickness_cm, 3, 0.025);
  const { position, uv } = geometry.translate(0, 0, -board_thickness_cm / 2).attributes;
  for (let vertex = 0; vertex < uv.count; vertex++) {
    uv.setXY(vertex, position.getX(vertex) / width + 0.5, position.getY(vertex) / width + 0.5);
  }
  return geometry;
}

/** Return the felt-topped trays for captured chess pieces; none for a game of stones. */
function createTrays({ trays, tray_half_size_cm, table_top_cm }: Arena): BufferGeometry[] {
  const createSlab = ([x, y, top]: number[], marginCm: number, depthCm: number, color: string) => {
    const [width, length] = tray_half_size_cm.map((halfSize) => 2 * (halfSize + marginCm));
    const height = top - depthCm - table_top_cm;
    const slab = new RoundedBoxGeometry(width, length, height, 2, 0.02).translate(x, y, table_top_cm + height / 2);
    const colors = Array.from({ length: slab.attributes.position.count }, () => new Color(color).toArray());
    return slab.setAttribute("color", new Float32BufferAttribute(colors.flat(), 3));
  };
  return trays.flatMap((center) => [createSlab(center, 0.05, 0.015, "#5c3018"), createSlab(center, 0, 0, "#2b5a4c")]);
}

function createLatheProp(
  profile: number[],
  radiusCm: number,
  top: number[],
  arena: Arena,
  getColor: (point: Vector2) => string,
) {
  const knots = Array.from({ length: profile.length / 2 }, (_, knot) => new Vector2().fromArray(profile, 2 * knot));
  const points = new SplineCurve(knots).getPoints(36);
  const colors = points.flatMap((point) => new Color(getColor(point)).toArray());
  return new LatheGeometry(points, SECTOR_COUNT)
    .setAttribute("color", new Float32BufferAttribute(Array.from({ length: SECTOR_COUNT + 1 }, () => colors).flat(), 3))
    .rotateX(Math.PI / 2)
    .scale(radiusCm, radiusCm, top[2] - arena.table_top_cm)
    .translate(top[0], top[1], arena.table_top_cm);
}
