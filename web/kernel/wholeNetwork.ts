/** Runs an individual on every neuron. All individuals share one state, because every run starts from rest. */
import { neuronCount, offsets, senderGains, targets } from "./graph";
import { Individual } from "./individual";
import { allocateArray, Pointer } from "./memory";
import {
  advancePhases, drivenCells, drivenCount, maxRestingVoltage, padToBlocks, Population, reserveSpikes, tickOffsets,
} from "./tickSteps";

const population = new Population();

/** Extra edges of one run, in CSR order by sender. */
@unmanaged
export class PrivateEdges {
  offsets!: Pointer<i32>;
  targets!: Pointer<i32>;
  weights!: Pointer<f32>;
}

/** Return to rest. The silenced cells and those of the current drive cannot cross their thresholds. */
export function resetWholeNetwork(individual: Individual, silenced: Pointer<i32>, silencedCount: i32): void {
  if (!population.size) {
    population.size = padToBlocks(neuronCount);
    population.voltages = allocateArray<f32>(population.size);
    population.currents = allocateArray<f32>(population.size);
    population.lowerBounds = allocateArray<f32>(population.size);
  }
  population.resetState();
  population.threshold = individual.threshold;
  population.noiseOffsets = individual.noiseOffsets;
  const bounds = population.lowerBounds;
  for (let cell = 0; cell < neuronCount; cell++) bounds[cell] = individual.threshold[cell] - maxRestingVoltage;
  for (let cell = neuronCount; cell < population.size; cell++) bounds[cell] = Infinity;
  for (let index = 0; index < silencedCount; index++) bounds[silenced[index]] = Infinity;
  for (let index = 0; index < drivenCount; index++) bounds[drivenCells[index]] = Infinity;
}

function deliverEdges(edgeTargets: Pointer<i32>, weights: Pointer<f32>, start: i32, stop: i32): void {
  const currents = population.currents;
  for (let edge = start; edge < stop; edge++) {
    const target = edgeTargets[edge];
    currents[target] = currents[target] + weights[edge];
  }
}

/** Continue for `tickCount` ticks after `clock`, and record their spikes. */
export function runWholeNetwork(individual: Individual, clock: i32, tickCount: i32, extra: PrivateEdges | null): void {
  for (let tick = 0; tick < tickCount; tick++) {
    const fired = reserveSpikes(tick);
    let spikeCount = population.integrateTick(clock + tick + 1, fired);
    spikeCount += advancePhases(fired.addOffset(spikeCount));
    tickOffsets[tick + 1] = tickOffsets[tick] + spikeCount;
    for (let index = 0; index < spikeCount; index++) {
      const sender = fired[index];
      if (senderGains[sender]) deliverEdges(targets, individual.getWeights(sender), offsets[sender], offsets[sender + 1]);
    }
    if (extra) {
      for (let index = 0; index < spikeCount; index++) {
        deliverEdges(extra.targets, extra.weights, extra.offsets[fired[index]], extra.offsets[fired[index] + 1]);
      }
    }
    population.finishTick();
  }
}
