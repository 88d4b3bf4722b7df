/** Neuron positions, rotated and scaled so that the brain faces the camera with the nerve cord below it. */
import { Box3, BufferAttribute, type BufferGeometry, MathUtils, Matrix4, MeshBasicMaterial, Vector3 } from "three";
import { MarchingCubes } from "three/addons/objects/MarchingCubes.js";
import type { Neurons } from "../../protocol";
import { copyAligned } from "../../transport/binary";

/** The cord lies straight behind the brain, so a view from the front and below shows both. */
const TILT_RAD = 0.72;
const GRID_SIZE = 64;
const GRID_EXTENT = 1.2;
/** The fraction of neurons outside the outline surface. */
const OUTSIDE_FRACTION = 0.025;
const SPARSE_QUANTILE = 0.2;

export class Anatomy {
  readonly count: number;
  readonly groups: string[];
  readonly group: Uint8Array;
  /** In [-1, 1] on each axis, except for outliers. */
  readonly positions: BufferAttribute;
  /** Per neuron in (0, 1]: 1 in sparse regions and lower in dense ones, where emission is attenuated. */
  readonly sparsity: BufferAttribute;
  readonly halfSize: Vector3;
  /** The isosurface that encloses nearly all neurons. */
  readonly outline: BufferGeometry;

  constructor(neurons: Neurons) {
    this.count = neurons.count;
    this.groups = neurons.groups;
    this.group = neurons.group.slice();
    this.positions = new BufferAttribute(new Float32Array(copyAligned(neurons.positions)), 3);
    this.halfSize = this.normalizePositions();
    this.sparsity = new BufferAttribute(new Float32Array(this.count), 1);
    this.outline = this.traceOutline();
  }

  getPosition(neuron: number, target = new Vector3()): Vector3 {
    return target.fromBufferAttribute(this.positions, neuron);
  }

  /** Return the centroid of a group, restricted to one side of the midline unless `side` is 0. */
  getCentroid(group: string, side: -1 | 0 | 1): Vector3 | null {
    const code = this.groups.indexOf(group);
    const sum = new Vector3();
    const position = new Vector3();
    let cellCount = 0;
    for (let neuron = 0; neuron < this.count; neuron++) {
      if (this.group[neuron] !== code || this.getPosition(neuron, position).x * side < 0) continue;
      sum.add(position);
      cellCount++;
    }
    return cellCount > 0 ? sum.divideScalar(cellCount) : null;
  }

  private normalizePositions(): Vector3 {
    const rotation = new Matrix4().makeRotationX(Math.PI - TILT_RAD);
    const positions = this.positions.applyMatrix4(rotation).array;
    const bounds = new Box3();
    for (const axis of [0, 1, 2]) {
      const sorted = positions.filter((_, index) => index % 3 === axis).sort();
      const outlierCount = Math.floor(sorted.length / 2000);
      bounds.min.setComponent(axis, sorted[outlierCount]);
      bounds.max.setComponent(axis, sorted[sorted.length - 1 - outlierCount]);
    }
    const size = bounds.getSize(new Vector3());
    const scale = 2 / Math.max(size.x, size.y, size.z, 1e-6);
    const translation = new Matrix4().makeTranslation(bounds.getCenter(new Vector3()).negate());
    this.positions.applyMatrix4(translation.premultiply(new Matrix4().makeScale(scale, scale, scale)));
    return size.multiplyScalar(scale / 2);
  }

  private traceOutline(): BufferGeometry {
    const cubes = new MarchingCubes(GRID_SIZE, new MeshBasicMaterial(), false, false, 60_000);
    const getGridIndex = (value: number) =>
      MathUtils.clamp(Math.round(((value / GRID_EXTENT + 1) * GRID_SIZE) / 2), 1, GRID_SIZE - 2);
    const position = new Vector3();
    const voxels = Int32Array.from({ length: this.count }, (_, neuron) => {
      const { x, y, z } = this.getPosition(neuron, position);
      return getGridIndex(x) + GRID_SIZE * (getGridIndex(y) + GRID_SIZE * getGridIndex(z));
    });
    for (const voxel of voxels) cubes.field[voxel]++;
    // A smaller connectome needs more smoothing to give one surface.
    for (let pass = 0; pass < (this.count > 50_000 ? 2 : 4); pass++) blurField(cubes.field);
    const densities = Float32Array.from(voxels, (voxel) => cubes.field[voxel]);
    const sorted = densities.toSorted();
    const sparseDensity = sorted[Math.floor(this.count * SPARSE_QUANTILE)];
    this.sparsity.set(densities.map((density) => Math.min(sparseDensity / density, 1) ** 0.6));
    cubes.isolation = sorted[Math.floor(this.count * OUTSIDE_FRACTION)];
    cubes.update();
    return cubes.geometry.scale(GRID_EXTENT, GRID_EXTENT, GRID_EXTENT);
  }
}

function blurField(field: Float32Array): void {
  for (const stride of [1, GRID_SIZE, GRID_SIZE * GRID_SIZE]) {
    const source = field.slice();
    for (let voxel = stride; voxel < field.length - stride; voxel++) {
      field[voxel] = (source[voxel - stride] + 2 * source[voxel] + source[voxel + stride]) / 4;
    }
  }
}
