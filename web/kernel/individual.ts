/** One individual's neurons and weights. The arithmetic is that of flygo/simulation/synapses.py, bit for bit. */
import { neuronCount, offsets, senderGains, synapseCounts, targets } from "./graph";
import { allocateArray, freeRows, Pointer } from "./memory";

const GOLDEN_RATIO: u64 = 0x9e3779b97f4a7c15;
const JITTER_SHIFT: u64 = 54;

@unmanaged
export class Individual {
  threshold!: Pointer<f32>;
  noiseOffsets!: Pointer<u16>;
  jitterKeys!: Pointer<u32>;
  jitterTable!: Pointer<f32>;
  /** The edges whose weights were calibrated or learned, ascending to a sentinel above every edge. */
  overrideEdges!: Pointer<i32>;
  overrideWeights!: Pointer<f32>;
  overrideStarts!: Pointer<i32>;
  inputTotals!: Pointer<f32>;
  /** The address of each sender's weights, or 0 until it first fires. Most neurons never do. */
  rows!: Pointer<usize>;

  @inline
  getMultiplier(sender: i32): u64 {
    return (<u64>this.jitterKeys[sender] * GOLDEN_RATIO) | 1;
  }

  @inline
  computeMagnitude(multiplier: u64, edge: i32): f32 {
    const draw = <i32>((multiplier * <u64>this.jitterKeys[targets[edge]]) >> JITTER_SHIFT);
    return <f32>synapseCounts[edge] * this.jitterTable[draw];
  }

  computeRow(sender: i32, row: Pointer<f32>): void {
    const start = offsets[sender], stop = offsets[sender + 1];
    const multiplier = this.getMultiplier(sender), gain = senderGains[sender];
    for (let edge = start; edge < stop; edge++) {
      row[edge - start] = (this.computeMagnitude(multiplier, edge) * gain) / this.inputTotals[targets[edge]];
    }
    for (let index = this.overrideStarts[sender]; this.overrideEdges[index] < stop; index++) {
      row[this.overrideEdges[index] - start] = this.overrideWeights[index];
    }
  }

  /** Return an array that is valid for the edge indices of `sender`. */
  getWeights(sender: i32): Pointer<f32> {
    if (!this.rows[sender]) {
      const row = allocateArray<f32>(offsets[sender + 1] - offsets[sender]);
      this.computeRow(sender, row);
      this.rows[sender] = changetype<usize>(row);
    }
    return changetype<Pointer<f32>>(this.rows[sender]).addOffset(-offsets[sender]);
  }
}

export function createIndividual(
  threshold: Pointer<f32>, noiseOffsets: Pointer<u16>, jitterKeys: Pointer<u32>, jitterTable: Pointer<f32>,
  overrideEdges: Pointer<i32>, overrideWeights: Pointer<f32>,
): Individual {
  const individual: Individual = {
    threshold, noiseOffsets, jitterKeys, jitterTable, overrideEdges, overrideWeights,
    overrideStarts: allocateArray<i32>(neuronCount),
    inputTotals: allocateArray<f32>(neuronCount),
    rows: allocateArray<usize>(neuronCount),
  };
  const inputTotals = individual.inputTotals;
  for (let sender = 0, overrideIndex = 0; sender < neuronCount; sender++) {
    while (overrideEdges[overrideIndex] < offsets[sender]) overrideIndex++;
    individual.overrideStarts[sender] = overrideIndex;
    const multiplier = individual.getMultiplier(sender);
    for (let edge = offsets[sender], stop = offsets[sender + 1]; edge < stop; edge++) {
      const target = targets[edge];
      inputTotals[target] = inputTotals[target] + individual.computeMagnitude(multiplier, edge);
    }
  }
  return individual;
}

/** Return the sum of each weight's bits times (2 * edge + 1). The factors are odd, so any one change alters it. */
export function computeWeightChecksum(individual: Individual): u32 {
  const row = allocateArray<f32>(neuronCount);
  let checksum: u32 = 0;
  for (let sender = 0; sender < neuronCount; sender++) {
    individual.computeRow(sender, row);
    for (let start = offsets[sender], stop = offsets[sender + 1], edge = start; edge < stop; edge++) {
      checksum += reinterpret<u32>(row[edge - start]) * <u32>(2 * edge + 1);
    }
  }
  heap.free(changetype<usize>(row));
  return checksum;
}

/** The change lasts until `resetWeights`, and no subnetwork follows it. */
export function setWeight(individual: Individual, sender: i32, edge: i32, weight: f32): void {
  individual.getWeights(sender)[edge] = weight;
}

/** Return to the exported weights, and free the cached rows. */
export function resetWeights(individual: Individual): void {
  freeRows(individual.rows, neuronCount);
}
