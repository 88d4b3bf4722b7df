/** Samples a picture through a tethered fly's eye: `Eye.sample_screen` and `adapt_brightness` in Python. */

export interface OpticsData {
  optics: { ray_count: number; sensitivity: number[]; screen_half_angle_deg: number };
  settings: { min_contrast: number; adapted_contrast: number; retained_mean_fraction: number };
  centring_iteration_count: number;
}

/** A square, row-major RGB image with values from 0 to 1. */
export type Image = Float32Array;

export const clamp = (value: number, min: number, max: number): number => Math.min(Math.max(value, min), max);
export const computeSum = (values: Iterable<number>): number => [...values].reduce((sum, value) => sum + value, 0);
export const computeMean = (values: Float64Array | number[]): number => computeSum(values) / values.length;

/** Return the rows of the matrix that rotates about `vector` by its length, in radians. */
function computeRotationMatrix(vector: number[]): number[][] {
  const angle = Math.hypot(...vector);
  const [x, y, z] = vector.map((component) => component / (angle || 1));
  const [cos, sin, versine] = [Math.cos(angle), Math.sin(angle), 1 - Math.cos(angle)];
  return [
    [cos + x * x * versine, x * y * versine - z * sin, x * z * versine + y * sin],
    [y * x * versine + z * sin, cos + y * y * versine, y * z * versine - x * sin],
    [z * x * versine - y * sin, z * y * versine + x * sin, cos + z * z * versine],
  ];
}

const computeDotProduct = (row: number[], values: ArrayLike<number>, start: number) =>
  row[0] * values[start] + row[1] * values[start + 1] + row[2] * values[start + 2];

/** Return each ommatidium's brightness. `rays` is float[ommatidium_count, ray_count, 3], in the eye's frame. */
export function sampleScreen(
  image: Image,
  rays: Float64Array,
  swayRad: number[],
  { optics }: OpticsData,
): Float64Array {
  const side = Math.sqrt(image.length / 3);
  const pixels = new Float64Array(side * side).map((_, pixel) =>
    computeDotProduct(optics.sensitivity, image, 3 * pixel),
  );
  const [background, rotation] = [computeMean(pixels), computeRotationMatrix(swayRad)];
  const halfWidth = Math.tan((optics.screen_half_angle_deg * Math.PI) / 180);
  const sampleRay = (ray: number) => {
    const [right, up, depth] = rotation.map((row) => computeDotProduct(row, rays, 3 * ray));
    const [row, column] = [-up, right].map((offset) =>
      Math.floor(((1 + offset / (halfWidth * Math.max(depth, 1e-6))) / 2) * side),
    );
    return Math.min(row, column) >= 0 && Math.max(row, column) < side ? pixels[row * side + column] : background;
  };
  return new Float64Array(rays.length / 3 / optics.ray_count).map((_, ommatidium) =>
    computeMean(Array.from({ length: optics.ray_count }, (_, ray) => sampleRay(ommatidium * optics.ray_count + ray))),
  );
}

/** Normalise one eye's input to a common mean and approximately equal contrast. */
export function adaptBrightness(brightness: Float64Array, data: OpticsData): Float64Array {
  const { min_contrast, adapted_contrast, retained_mean_fraction } = data.settings;
  const inputMean = computeMean(brightness);
  const deviation = Math.sqrt(computeMean(brightness.map((value) => (value - inputMean) ** 2)));
  const attenuation = min_contrast / (deviation + min_contrast);
  const mean = 0.5 + (inputMean - 0.5) * retained_mean_fraction * attenuation ** 2;
  let adapted = brightness.map((value) => mean + ((value - inputMean) * attenuation * adapted_contrast) / min_contrast);
  for (let iteration = 0; iteration < data.centring_iteration_count; iteration++) {
    const shift = mean - computeMean(adapted.map((value) => clamp(value, 0, 1)));
    adapted = adapted.map((value) => value + shift);
  }
  return adapted.map((value) => clamp(value, 0, 1));
}
