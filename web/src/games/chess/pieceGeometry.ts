/** Procedural Staunton-style pieces. Units are square widths, z is up, and a piece stands on the origin. */
import {
  BoxGeometry,
  type BufferGeometry,
  ConeGeometry,
  ExtrudeGeometry,
  LatheGeometry,
  MathUtils,
  Shape,
  SphereGeometry,
  SplineCurve,
  Vector2,
} from "three";
import { mergeGeometries, toCreasedNormals } from "three/addons/utils/BufferGeometryUtils.js";
import type { ChessPieceKind } from "../pieces";

export const PIECE_HEIGHTS = { pawn: 0.7, rook: 0.8, knight: 0.92, bishop: 1.02, queen: 1.15, king: 1.28 };
export const PIECE_KINDS = Object.keys(PIECE_HEIGHTS) as ChessPieceKind[];

const SECTOR_COUNT = 24;
const CREASE_ANGLE_RAD = 0.7;

/** Convert flat [x0, y0, x1, y1, ...] coordinates to points. */
function parsePoints(coordinates: number[]): Vector2[] {
  return Array.from({ length: coordinates.length / 2 }, (_, index) => new Vector2().fromArray(coordinates, 2 * index));
}

function sampleSpline(coordinates: number[], segmentCount = coordinates.length): Vector2[] {
  return new SplineCurve(parsePoints(coordinates)).getPoints(segmentCount);
}

/** Revolve [radius, height] profiles about the z axis. */
function revolveProfile(...sections: Vector2[][]): BufferGeometry {
  return new LatheGeometry(sections.flat(), SECTOR_COUNT).rotateX(Math.PI / 2);
}

/** Return the profile of a stepped base that ends at 0.66 `radius` and a height of 0.19. */
function createBaseProfile(radius: number): Vector2[] {
  const plinth = parsePoints([0, 0, 0.97, 0, 1, 0.012, 1, 0.042, 0.93, 0.052]);
  const torus = sampleSpline([0.97, 0.062, 0.98, 0.095, 0.86, 0.13, 0.72, 0.152], 5);
  return [...plinth, ...torus, ...parsePoints([0.74, 0.168, 0.73, 0.182, 0.66, 0.19])].map((point) =>
    point.setX(point.x * radius),
  );
}

/** Return the profile of a concave stem from the base up to `height`, topped by a collar 0.05 high. */
function createStemProfile(baseRadius: number, neckRadius: number, height: number): Vector2[] {
  const footRadius = 0.6 * baseRadius;
  const waist = [MathUtils.lerp(neckRadius, footRadius, 0.3), MathUtils.lerp(0.19, height, 0.38)];
  const collarRadius = neckRadius + 0.085;
  return [
    ...createBaseProfile(baseRadius),
    ...sampleSpline([footRadius, 0.195, ...waist, neckRadius, height]),
    ...parsePoints([collarRadius - 0.015, height + 0.008, collarRadius, height + 0.022]),
    ...parsePoints([collarRadius - 0.012, height + 0.036, neckRadius + 0.01, height + 0.05]),
  ];
}

function createSphere(radius: number, x: number, y: number, z: number): BufferGeometry {
  const segmentCount = radius > 0.1 ? SECTOR_COUNT : 10;
  return new SphereGeometry(radius, segmentCount, 0.6 * segmentCount).rotateX(Math.PI / 2).translate(x, y, z);
}

function repeatAround(count: number, createPart: () => BufferGeometry): BufferGeometry[] {
  return Array.from({ length: count }, (_, index) => createPart().rotateZ((2 * Math.PI * index) / count));
}

function createPawnParts(): BufferGeometry[] {
  return [revolveProfile(createStemProfile(0.27, 0.07, 0.42)), createSphere(0.125, 0, 0, 0.575)];
}

function createRookParts(): BufferGeometry[] {
  const tower = sampleSpline([0.2, 0.195, 0.165, 0.33, 0.152, 0.54]);
  const turret = parsePoints([0.19, 0.555, 0.19, 0.575, 0.175, 0.585, 0.22, 0.625, 0.22, 0.72, 0.15, 0.72, 0.15, 0.69]);
  const createMerlon = () => {
    const sector = new Shape().absarc(0, 0, 0.22, -0.36, 0.36, false).absarc(0, 0, 0.15, 0.36, -0.36, true);
    return new ExtrudeGeometry(sector, { depth: 0.08, bevelEnabled: false, curveSegments: 2 }).translate(0, 0, 0.72);
  };
  return [
    revolveProfile(createBaseProfile(0.31), tower, turret, parsePoints([0, 0.69])),
    ...repeatAround(6, createMerlon),
  ];
}

/** Extrude a side view (x forward, y up) symmetrically, tapering it towards the muzzle and the ears. */
function extrudeSideView(outline: Vector2[], halfThickness: number, bevel: number): BufferGeometry {
  const depth = 2 * halfThickness;
  const options = { depth, bevelThickness: 1.6 * bevel, bevelSize: bevel, bevelOffset: -bevel / 2, bevelSegments: 4 };
  const geometry = new ExtrudeGeometry(new Shape(outline), options).translate(0, 0, -halfThickness);
  const { position } = geometry.rotateX(Math.PI / 2).attributes;
  for (let vertex = 0; vertex < position.count; vertex++) {
    const taper = 1.3 - 0.55 * position.getZ(vertex) - 0.9 * Math.max(position.getX(vertex) - 0.08, 0);
    position.setY(vertex, position.getY(vertex) * taper);
  }
  return geometry;
}

/** The knight faces +x. */
function createKnightParts(): BufferGeometry[] {
  const chest = sampleSpline([0.16, 0.18, 0.185, 0.29, 0.13, 0.41, 0.045, 0.51, 0.04, 0.56]);
  const head = sampleSpline([0.12, 0.565, 0.2, 0.515, 0.26, 0.5, 0.3, 0.56, 0.265, 0.63, 0.17, 0.73, 0.08, 0.81]);
  const neck = sampleSpline([-0.02, 0.82, -0.125, 0.73, -0.18, 0.56, -0.175, 0.36, -0.155, 0.18]);
  const crest = sampleSpline([0, 0.86, -0.15, 0.79, -0.235, 0.6, -0.235, 0.38, -0.19, 0.19], 16);
  const mane = [...crest.map((point, index) => point.setX(point.x + 0.016 * (index % 2))), ...parsePoints([0, 0.19])];
  return [
    revolveProfile(createBaseProfile(0.31), parsePoints([0, 0.195])),
    extrudeSideView([...chest, ...head, ...neck], 0.04, 0.035),
    extrudeSideView(mane, 0.014, 0.008),
    ...[-1, 1].flatMap((side) => [
      new ConeGeometry(0.036, 0.13, 8).rotateX(Math.PI / 2).translate(0.035, 0.045 * side, 0.855),
      createSphere(0.02, 0.125, 0.072 * side, 0.705),
    ]),
  ];
}

function createBishopParts(): BufferGeometry[] {
  const ring = parsePoints([0.115, 0.625, 0.115, 0.64, 0.075, 0.655]);
  const mitre = sampleSpline([0.11, 0.68, 0.142, 0.75, 0.115, 0.84, 0.055, 0.915, 0.02, 0.95], 12);
  const band = new LatheGeometry(parsePoints([0, -0.01, 0.146, -0.01, 0.146, 0.01, 0, 0.01]), SECTOR_COUNT);
  return [
    revolveProfile(createStemProfile(0.3, 0.072, 0.56), ring, mitre),
    band.rotateX(Math.PI / 2 + 0.6).translate(0, 0, 0.77),
    createSphere(0.042, 0, 0, 0.978),
  ];
}

function createQueenParts(): BufferGeometry[] {
  const ring = parsePoints([0.135, 0.775, 0.135, 0.79, 0.095, 0.805]);
  const crown = sampleSpline([0.098, 0.82, 0.12, 0.91, 0.185, 1.0]);
  const dome = sampleSpline([0.15, 0.995, 0.1, 1.035, 0.02, 1.07], 4);
  return [
    revolveProfile(createStemProfile(0.34, 0.082, 0.71), ring, crown, dome),
    ...repeatAround(9, () => createSphere(0.03, 0.172, 0, 1.02)),
    createSphere(0.046, 0, 0, 1.104),
  ];
}

function createKingParts(): BufferGeometry[] {
  const ring = parsePoints([0.145, 0.815, 0.145, 0.83, 0.105, 0.845]);
  const crown = sampleSpline([0.108, 0.86, 0.13, 0.94, 0.175, 1.03]);
  const dome = parsePoints([0.165, 1.048, 0.1, 1.07, 0.05, 1.08, 0.055, 1.1, 0, 1.11]);
  return [
    revolveProfile(createStemProfile(0.35, 0.092, 0.75), ring, crown, dome),
    new BoxGeometry(0.056, 0.045, 0.19).translate(0, 0, 1.185),
    new BoxGeometry(0.17, 0.045, 0.056).translate(0, 0, 1.195),
  ];
}

const PART_FACTORIES: Record<ChessPieceKind, () => BufferGeometry[]> = {
  pawn: createPawnParts,
  rook: createRookParts,
  knight: createKnightParts,
  bishop: createBishopParts,
  queen: createQueenParts,
  king: createKingParts,
};

export function createPieceGeometry(kind: ChessPieceKind): BufferGeometry {
  const parts = PART_FACTORIES[kind]().map((part) => (part.index ? part.toNonIndexed() : part).deleteAttribute("uv"));
  // toCreasedNormals merges vertices on a grid of 0.01 units, which is too coarse for the collars.
  return toCreasedNormals(mergeGeometries(parts).scale(10, 10, 10), CREASE_ANGLE_RAD).scale(0.1, 0.1, 0.1);
}
