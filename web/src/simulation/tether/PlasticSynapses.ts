/** The three-factor weight update of `Agent.release_dopamine`. Only the dopamine cells' spikes change a weight. */
import type { Network } from "../Network";
import { addPairToDigest } from "../randomness";
import { clamp, computeSum } from "./optics";

export interface PlasticityData {
  edge_indices: Int32Array;
  /** Rows within the Kenyon cells, and within the MBONs. */
  senders: Int32Array;
  receivers: Uint32Array;
  innate: Float32Array;
  gain_range: [number, number];
  dopamine: { tick_count: number; max_error: number; mbon_factor_range: [number, number] };
  /** The PAM cells, then the PPL1 cells. */
  dopamine_cells: Int32Array;
  pam_count: number;
  /** float[dopamine cell, MBON], or null if dopamine acts on every synapse alike. */
  innervation: Float64Array | null;
}

/** The activity of one eye's Kenyon cells and MBONs in one exposure. */
export interface Eligibility {
  value: number;
  traces: Float32Array;
  factors: number[];
}

export class PlasticSynapses {
  private readonly gains: Float32Array;

  constructor(
    private readonly data: PlasticityData,
    private readonly network: Network,
    private readonly kenyon: Int32Array,
    private readonly valence: number[],
  ) {
    this.gains = new Float32Array(data.innate.length);
  }

  resetGains(): void {
    this.gains.fill(0);
    this.network.resetWeights();
  }

  computeGainDigest(): number {
    return new Int32Array(this.gains.buffer).reduce((digest, bits, index) => addPairToDigest(digest, index, bits), 0);
  }

  releaseDopamine({ traces, factors }: Eligibility, error: number, learningRate: number): void {
    const { senders, receivers, edge_indices, innate, gain_range } = this.data;
    const steps = Float32Array.from(
      this.computeSignals(error),
      (signal, row) => factors[row] * (learningRate * signal),
    );
    for (const [index, sender] of senders.entries()) {
      if (!traces[sender]) continue;
      const gain = Math.fround(this.gains[index] + Math.fround(traces[sender] * steps[receivers[index]]));
      this.gains[index] = clamp(gain, ...gain_range);
      this.network.setWeight(
        this.kenyon[sender],
        edge_indices[index],
        innate[index] * Math.fround(1 + this.gains[index]),
      );
    }
  }

  /** Drive PAM cells for a positive error and PPL1 cells for a negative one, and return each cell's spike count. */
  private driveDopamineCells(error: number): Int32Array {
    const { dopamine, dopamine_cells: cells, pam_count } = this.data;
    const drive = error / dopamine.max_error;
    const rates = Float32Array.from(cells, (_, row) => clamp(row < pam_count ? drive : -drive, 0, 1));
    return this.network.countSpikes(this.network.runTrials(cells, [rates], dopamine.tick_count), cells)[0];
  }

  /** Return the error that the spikes deliver to each MBON. */
  private computeSignals(error: number): number[] {
    const { dopamine, innervation, pam_count } = this.data;
    const scaleSignal = (delivered: number) => (delivered / dopamine.tick_count) * dopamine.max_error;
    const after = [...this.driveDopamineCells(error)];
    if (!innervation) {
      const [pam, ppl1] = [after.slice(0, pam_count), after.slice(pam_count)];
      return this.valence.map(() => scaleSignal(computeSum(pam) / pam.length - computeSum(ppl1) / ppl1.length));
    }
    const before = this.driveDopamineCells(-error);
    return this.valence.map((sign, mbon) => {
      const terms = after.map((count, cell) => (before[cell] - count) * innervation[cell * this.valence.length + mbon]);
      return scaleSignal(computeSum(terms) * sign);
    });
  }
}
