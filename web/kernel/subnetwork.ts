/**
 * Runs a trial on the neurons that are near their thresholds, and then proves that no other neuron fired.
 * The method is that of flygo/simulation/backends/exclusion.py. A trial that is not proven must be repeated on the
 * whole network, so the spikes never depend on which neurons are members.
 */
import { neuronCount, offsets, senderGains, targets } from "./graph";
import { Individual } from "./individual";
import { allocateArray, clearArray, freeRows, Pointer } from "./memory";
import { measurePeaks, peaks, senders } from "./peaks";
import {
  advancePhases, drivenCells, drivenCount, maxRestingVoltage, padToBlocks, Population, reserveSpikes, tickOffsets,
} from "./tickSteps";

/** The fraction of each weight's magnitude that is added to a bound, for float32 rounding. */
const ROUNDING_MARGIN: f32 = 1.0 / 64;
/** A neuron is a member if its voltage bound reaches this fraction of its threshold lower bound. */
const MEMBERSHIP_FRACTION: f32 = 0.8;
const PEAK_HEADROOM: f32 = 1.1;
/** After the proofs have visited this many edges, raising the peak limits is cheaper than continuing. */
const MAX_PROOF_EDGE_COUNT = 8_000_000;
const NO_SLOT = -1;
const ROW_HEADER_BYTES: usize = 8, DENSE_BYTES: usize = 20, SPARSE_BYTES: usize = 8;

@inline
function getBoundingWeight(weight: f32): f32 {
  return weight * select<f32>(1 + ROUNDING_MARGIN, -ROUNDING_MARGIN, weight > 0);
}

@unmanaged
export class Subnetwork {
  individual!: Individual;
  population!: Population;
  /** The neuron of each slot, ascending. */
  members!: Pointer<i32>;
  /** This and the following arrays have an entry for each neuron. */
  slots!: Pointer<i32>;
  /** The address of a sender's packed edges, or 0 until it first fires. */
  rows!: Pointer<usize>;
  observedPeaks!: Pointer<f32>;
  peakLimits!: Pointer<f32>;
  /** The threshold lower bound minus the voltage bound; infinite for neurons that need no proof. */
  slack!: Pointer<f32>;
  /** Zero between calls. */
  excess!: Pointer<f32>;
  proofEdgeCount: i32;

  /** Add the bound of the voltage that `sender` causes with a response of `peak`. Return whether all are in `slack`. */
  addVoltageBounds(sender: i32, peak: f32): bool {
    const weights = this.individual.getWeights(sender), excess = this.excess, slack = this.slack;
    let violationCount = 0;
    for (let edge = offsets[sender], stop = offsets[sender + 1]; edge < stop; edge++) {
      const target = targets[edge], bound = excess[target] + getBoundingWeight(weights[edge]) * peak;
      excess[target] = bound;
      violationCount += i32(bound >= slack[target]);
    }
    return !violationCount;
  }

  selectMembers(): void {
    const population = this.population, individual = this.individual;
    freeRows(this.rows, neuronCount);
    for (let cell = 0; cell < neuronCount; cell++) {
      this.peakLimits[cell] = PEAK_HEADROOM * this.observedPeaks[cell];
      if (this.peakLimits[cell] > 0 && senderGains[cell]) this.addVoltageBounds(cell, this.peakLimits[cell]);
    }
    for (let index = 0; index < drivenCount; index++) this.excess[drivenCells[index]] = -Infinity;
    let memberCount = 0;
    for (let cell = 0; cell < neuronCount; cell++) {
      const lowerBound = individual.threshold[cell] - maxRestingVoltage;
      const isMember = this.excess[cell] >= MEMBERSHIP_FRACTION * lowerBound;
      this.slack[cell] = isMember ? Infinity : lowerBound - this.excess[cell];
      this.slots[cell] = isMember ? memberCount : NO_SLOT;
      if (!isMember) continue;
      this.members[memberCount] = cell;
      population.lowerBounds[memberCount] = lowerBound;
      population.threshold[memberCount] = individual.threshold[cell];
      population.noiseOffsets[memberCount++] = individual.noiseOffsets[cell];
    }
    population.size = padToBlocks(memberCount);
    for (let slot = memberCount; slot < population.size; slot++) population.lowerBounds[slot] = Infinity;
    clearArray(this.excess, neuronCount);
    this.proofEdgeCount = 0;
  }

  /**
   * Pack the edges from `sender` to members: the end addresses of the two sections, then (address, four weights) for
   * each aligned group of slots with several edges, then (address, weight) for each other edge.
   */
  packRow(sender: i32): usize {
    const weights = this.individual.getWeights(sender), currents = this.population.currents;
    const start = offsets[sender], stop = senderGains[sender] ? offsets[sender + 1] : start;
    const edges = allocateArray<i32>(stop - start + 1), slots = allocateArray<i32>(stop - start + 1);
    let edgeCount = 0;
    for (let edge = start; edge < stop; edge++) {
      edges[edgeCount] = edge;
      slots[edgeCount] = this.slots[targets[edge]];
      edgeCount += i32(slots[edgeCount] != NO_SLOT);
    }
    slots[edgeCount] = NO_SLOT;
    const row = heap.alloc(ROW_HEADER_BYTES + (DENSE_BYTES / 2) * edgeCount);
    let end = row + ROW_HEADER_BYTES;
    for (let section = 0; section < 2; section++) {
      for (let first = 0, next = 0; first < edgeCount; first = next) {
        while (slots[next] >> 2 == slots[first] >> 2) next++;
        if (section == 0 && next - first > 1) {
          store<usize>(end, currents.getAddress(slots[first] & -4));
          v128.store(end, f32x4.splat(0), 4);
          for (let index = first; index < next; index++) store<f32>(end + 4 * (slots[index] & 3), weights[edges[index]], 4);
          end += DENSE_BYTES;
        } else if (section == 1 && next - first == 1) {
          store<usize>(end, currents.getAddress(slots[first]));
          store<f32>(end, weights[edges[first]], 4);
          end += SPARSE_BYTES;
        }
      }
      store<usize>(row + 4 * section, end);
    }
    heap.free(changetype<usize>(edges));
    heap.free(changetype<usize>(slots));
    this.rows[sender] = row;
    return row;
  }

  recordPeaks(senderCount: i32): void {
    for (let index = 0; index < senderCount; index++) {
      if (peaks[index] > this.observedPeaks[senders[index]]) this.observedPeaks[senders[index]] = peaks[index];
    }
  }

  /** Return whether the bounds still hold after adding what the recorded senders exceed their limits by. */
  verifyExclusion(senderCount: i32): bool {
    let violationCount = 0;
    for (let index = 0; index < senderCount; index++) {
      const sender = senders[index], excessPeak = peaks[index] - this.peakLimits[sender];
      if (excessPeak > 0 && senderGains[sender]) violationCount += i32(!this.addVoltageBounds(sender, excessPeak));
    }
    for (let index = 0; index < senderCount; index++) {
      const sender = senders[index], excess = this.excess;
      if (peaks[index] <= this.peakLimits[sender]) continue;
      for (let edge = offsets[sender], stop = offsets[sender + 1]; edge < stop; edge++) excess[targets[edge]] = 0;
      this.proofEdgeCount += offsets[sender + 1] - offsets[sender];
    }
    return !violationCount;
  }
}

@inline
function deliverSparseEdge(entry: usize): void {
  const address = load<usize>(entry);
  store<f32>(address, load<f32>(address) + load<f32>(entry, 4));
}

@inline
function deliverRow(row: usize): void {
  let entry = row + ROW_HEADER_BYTES;
  for (const denseEnd = load<usize>(row); entry < denseEnd; entry += DENSE_BYTES) {
    const address = load<usize>(entry);
    v128.store(address, f32x4.add(v128.load(address), v128.load(entry, 4)));
  }
  const end = load<usize>(row, 4);
  for (; entry + 4 * SPARSE_BYTES <= end; entry += 4 * SPARSE_BYTES) {
    deliverSparseEdge(entry);
    deliverSparseEdge(entry + SPARSE_BYTES);
    deliverSparseEdge(entry + 2 * SPARSE_BYTES);
    deliverSparseEdge(entry + 3 * SPARSE_BYTES);
  }
  for (; entry < end; entry += SPARSE_BYTES) deliverSparseEdge(entry);
}

/** Every trial of the result must drive the cells of the current drive, with no cell silenced. */
export function createSubnetwork(individual: Individual): Subnetwork {
  const size = padToBlocks(neuronCount);
  const subnetwork: Subnetwork = {
    individual,
    population: {
      size: 0, age: 0,
      voltages: allocateArray<f32>(size), currents: allocateArray<f32>(size), lowerBounds: allocateArray<f32>(size),
      threshold: allocateArray<f32>(size), noiseOffsets: allocateArray<u16>(size),
    },
    members: allocateArray<i32>(size), slots: allocateArray<i32>(size), rows: allocateArray<usize>(size),
    observedPeaks: allocateArray<f32>(size), peakLimits: allocateArray<f32>(size),
    slack: allocateArray<f32>(size), excess: allocateArray<f32>(size),
    proofEdgeCount: 0,
  };
  subnetwork.selectMembers();
  return subnetwork;
}

/** Run and record one trial from rest. Return whether its spikes are proven to be those of the whole network. */
export function runSubnetworkTrial(subnetwork: Subnetwork, clock: i32, tickCount: i32): bool {
  if (subnetwork.proofEdgeCount > MAX_PROOF_EDGE_COUNT) subnetwork.selectMembers();
  const population = subnetwork.population, members = subnetwork.members, rows = subnetwork.rows;
  population.resetState();
  for (let tick = 0; tick < tickCount; tick++) {
    const fired = reserveSpikes(tick);
    let spikeCount = population.integrateTick(clock + tick + 1, fired);
    for (let index = 0; index < spikeCount; index++) fired[index] = members[fired[index]];
    spikeCount += advancePhases(fired.addOffset(spikeCount));
    tickOffsets[tick + 1] = tickOffsets[tick] + spikeCount;
    for (let index = 0; index < spikeCount; index++) deliverRow(rows[fired[index]] || subnetwork.packRow(fired[index]));
    population.finishTick();
  }
  const senderCount = measurePeaks(tickCount), isProven = subnetwork.verifyExclusion(senderCount);
  if (isProven) subnetwork.recordPeaks(senderCount);
  return isProven;
}

/** Add the neurons that the recorded trial, which ran on the whole network, brought near their thresholds. */
export function extendSubnetwork(subnetwork: Subnetwork, tickCount: i32): void {
  subnetwork.recordPeaks(measurePeaks(tickCount));
  subnetwork.selectMembers();
}
