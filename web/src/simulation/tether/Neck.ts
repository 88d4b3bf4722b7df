/** The head turn of `MotorController`: descending neurons are driven, and the neck motor neurons are read. */
import type { Kernel } from "../Kernel";
import type { Network } from "../Network";
import { drawUniform, type Seed } from "../randomness";
import { clamp, computeMean, computeSum } from "./optics";

export interface NeckData {
  settings: {
    max_drive: number;
    full_turn_rad: number;
    turn_ratio: number;
    smoothing_s: number;
    bearing_noise_rad: number;
    bearing_noise_period_s: number;
  };
  period_s: number;
  /** The wings, the two sides of the neck, then the legs. */
  driver_pools: Int32Array[];
  motor_pools: [left: Int32Array, right: Int32Array];
  private_edges: { offsets: Int32Array; targets: Uint32Array; weights: Float32Array };
  baseline_hz: number;
  span_hz: number;
}

/** Python's `divmod`, for positive floats. */
function divideWithRemainder(dividend: number, divisor: number): [number, number] {
  const remainder = dividend % divisor;
  return [Math.round((dividend - remainder) / divisor), remainder];
}

export class Neck {
  private readonly privateEdges: number;

  constructor(
    private readonly data: NeckData,
    private readonly network: Network,
    kernel: Kernel,
    private readonly tickS: number,
  ) {
    const { offsets, targets, weights } = data.private_edges;
    const addresses = Uint32Array.from(kernel.copyArrays(offsets, targets, weights));
    this.privateEdges = targets.length && kernel.copyArrays(addresses)[0];
  }

  /** Return the mean turn over `durationS`, from -1 to 1 and positive to the left. A `goal` of 1 is a full turn. */
  measureTurn(goal: number, durationS: number, seed: Seed): number {
    const { settings, period_s, driver_pools, motor_pools, baseline_hz, span_hz } = this.data;
    let [elapsedS, remainderS, tickCount] = [0, 0, 0];
    const periods = Array.from({ length: Math.round(durationS / period_s) }, () => {
      elapsedS += period_s;
      [tickCount, remainderS] = divideWithRemainder(remainderS + period_s, this.tickS);
      return { rates: this.computeDriverRates(goal, elapsedS, seed), tickCount };
    });
    this.network.seedNoise(seed);
    const drivers = Int32Array.from(driver_pools.flatMap((pool) => [...pool]));
    const recordings = this.network.runPeriods(drivers, periods, this.privateEdges);
    const [leftHz, rightHz] = motor_pools.map((pool) => {
      let smoothedHz = 0;
      return this.network.countSpikes(recordings, pool).map((counts, index) => {
        const rateHz = computeSum(counts) / Math.max(pool.length, 1) / (periods[index].tickCount * this.tickS);
        smoothedHz += (rateHz - smoothedHz) * (1 - Math.exp(-period_s / settings.smoothing_s));
        return smoothedHz;
      });
    });
    return computeMean(leftHz.map((left, index) => clamp((left - rightHz[index] - baseline_hz) / span_hz, -1, 1)));
  }

  private computeDriverRates(goal: number, elapsedS: number, seed: Seed): Float32Array {
    const { max_drive, full_turn_rad, turn_ratio, bearing_noise_rad, bearing_noise_period_s } = this.data.settings;
    const [knot, fraction] = divideWithRemainder(elapsedS / bearing_noise_period_s, 1);
    const noise = drawUniform(seed, knot) * (1 - fraction) + drawUniform(seed, knot + 1) * fraction;
    const turn = clamp(goal + (bearing_noise_rad * (2 * noise - 1)) / full_turn_rad, -1, 1);
    const fractions = [turn_ratio ** (-turn - 1), turn_ratio ** (turn - 1), Math.max(turn, 0), Math.max(-turn, 0)];
    const getRates = (cells: Int32Array, pool: number) => Array.from(cells, () => max_drive * (fractions[pool] ?? 0));
    return Float32Array.from(this.data.driver_pools.flatMap(getRates));
  }
}
