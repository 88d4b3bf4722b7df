/** The steps of one tick, with the arithmetic of flygo/simulation/tick_steps.py, and the recording of its spikes. */
import { neuronCount } from "./graph";
import { allocateArray, clearArray, Pointer } from "./memory";

/** Neurons that are integrated together. */
export const BLOCK_SIZE = 16;
export const MAX_TICK_COUNT = 4096;
const NOISE_MASK = 0xffff;
const FLUSH_INTERVAL_TICKS = 64;
const FLUSH_THRESHOLD: f64 = 1e-7;

let membraneDecay: f32, currentCoupling: f32, currentDecay: f32;
let restingVoltages!: Pointer<f32>;
/** A neuron cannot fire while its voltage offset is more than this below its threshold. */
export let maxRestingVoltage: f32;

/** Each is padded with zeros to a multiple of four. */
export let drivenCells!: Pointer<i32>;
let drivenRates!: Pointer<f32>, drivenPhases!: Pointer<f32>;
export let drivenCount: i32;

/** The spikes of the last run: tick `t` holds `spikes[tickOffsets[t] : tickOffsets[t + 1]]`. */
export let spikes!: Pointer<i32>;
export let tickOffsets!: Pointer<i32>;
let spikeCapacity: i32;

export function setDynamics(decay: f32, coupling: f32, synapticDecay: f32, resting: Pointer<f32>, maxResting: f32): void {
  membraneDecay = decay;
  currentCoupling = coupling;
  currentDecay = synapticDecay;
  restingVoltages = resting;
  maxRestingVoltage = maxResting;
  spikes = allocateArray<i32>(0);
  tickOffsets = allocateArray<i32>(MAX_TICK_COUNT + 1);
}

export function setDrive(cells: Pointer<i32>, rates: Pointer<f32>, phases: Pointer<f32>, count: i32): void {
  drivenCells = cells;
  drivenRates = rates;
  drivenPhases = phases;
  drivenCount = count;
}

export function getSpikes(): Pointer<i32> {
  return spikes;
}

export function getTickOffsets(): Pointer<i32> {
  return tickOffsets;
}

/** Return where the spikes of `tick` go, with capacity for every neuron. */
export function reserveSpikes(tick: i32): Pointer<i32> {
  if (tickOffsets[tick] + neuronCount > spikeCapacity) {
    spikeCapacity = 2 * (tickOffsets[tick] + neuronCount);
    spikes = changetype<Pointer<i32>>(heap.realloc(changetype<usize>(spikes), 4 * spikeCapacity));
  }
  return spikes.addOffset(tickOffsets[tick]);
}

/** List the driven cells that fire in `fired`, and return their number. */
export function advancePhases(fired: Pointer<i32>): i32 {
  const one = f32x4.splat(1), phases = drivenPhases, rates = drivenRates;
  let spikeCount = 0;
  for (let start = 0, stop = drivenCount; start < stop; start += 4) {
    const advanced = f32x4.add(v128.load(phases.getAddress(start)), v128.load(rates.getAddress(start)));
    const wrapped = f32x4.ge(advanced, one);
    v128.store(phases.getAddress(start), f32x4.sub(advanced, v128.and(wrapped, one)));
    for (let mask = i32x4.bitmask(wrapped); mask; mask &= mask - 1) {
      fired[spikeCount] = drivenCells[start + ctz(mask)];
      spikeCount += i32(rates[start + ctz(mask)] > 0);
    }
  }
  return spikeCount;
}

/** Advance four neurons. Return the lanes whose voltage offset reaches its lower bound. */
@inline
function integrateVector(
  voltage: usize, current: usize, bound: usize, decay: v128, coupling: v128, synapticDecay: v128,
): v128 {
  const currents = v128.load(current);
  const voltages = f32x4.add(f32x4.mul(v128.load(voltage), decay), f32x4.mul(currents, coupling));
  v128.store(voltage, voltages);
  v128.store(current, f32x4.mul(currents, synapticDecay));
  return f32x4.ge(voltages, v128.load(bound));
}

/** The state of the whole network or of a subnetwork. Padding slots have an infinite lower bound. */
@unmanaged
export class Population {
  /** A multiple of BLOCK_SIZE. */
  size: i32;
  /** Ticks since `resetState`. */
  age: i32;
  voltages!: Pointer<f32>;
  currents!: Pointer<f32>;
  lowerBounds!: Pointer<f32>;
  threshold!: Pointer<f32>;
  noiseOffsets!: Pointer<u16>;

  resetState(): void {
    clearArray(this.voltages, this.size);
    clearArray(this.currents, this.size);
    this.age = 0;
  }

  /** Advance by one tick, list the slots that fire in `fired` and reset them. Return their number. */
  integrateTick(clock: i32, fired: Pointer<i32>): i32 {
    const decay = f32x4.splat(membraneDecay), coupling = f32x4.splat(currentCoupling);
    const synapticDecay = f32x4.splat(currentDecay);
    const voltages = this.voltages, currents = this.currents, bounds = this.lowerBounds;
    let candidateCount = 0, spikeCount = 0;
    for (let start = 0, size = this.size; start < size; start += BLOCK_SIZE) {
      const voltage = voltages.getAddress(start), current = currents.getAddress(start), bound = bounds.getAddress(start);
      const firstHalf = i16x8.narrow_i32x4_s(
        integrateVector(voltage, current, bound, decay, coupling, synapticDecay),
        integrateVector(voltage + 16, current + 16, bound + 16, decay, coupling, synapticDecay),
      );
      const secondHalf = i16x8.narrow_i32x4_s(
        integrateVector(voltage + 32, current + 32, bound + 32, decay, coupling, synapticDecay),
        integrateVector(voltage + 48, current + 48, bound + 48, decay, coupling, synapticDecay),
      );
      for (let mask = i8x16.bitmask(i8x16.narrow_i16x8_s(firstHalf, secondHalf)); mask; mask &= mask - 1) {
        fired[candidateCount++] = start + ctz(mask);
      }
    }
    const threshold = this.threshold, noiseOffsets = this.noiseOffsets, resting = restingVoltages;
    for (let index = 0; index < candidateCount; index++) {
      const slot = fired[index], restingVoltage = resting[(clock + <i32>noiseOffsets[slot]) & NOISE_MASK];
      fired[spikeCount] = slot;
      spikeCount += i32(voltages[slot] + restingVoltage >= threshold[slot]);
    }
    for (let index = 0; index < spikeCount; index++) {
      voltages[fired[index]] = -resting[(clock + <i32>noiseOffsets[fired[index]]) & NOISE_MASK];
    }
    return spikeCount;
  }

  /** Count the tick, and periodically zero the values that no longer matter, which avoids slow denormals. */
  finishTick(): void {
    if (++this.age % FLUSH_INTERVAL_TICKS) return;
    for (let slot = 0; slot < this.size; slot++) {
      this.voltages[slot] = select<f32>(this.voltages[slot], 0, <f64>abs(this.voltages[slot]) > FLUSH_THRESHOLD);
      this.currents[slot] = select<f32>(this.currents[slot], 0, <f64>abs(this.currents[slot]) > FLUSH_THRESHOLD);
    }
  }
}

export function padToBlocks(count: i32): i32 {
  return (count + BLOCK_SIZE - 1) & -BLOCK_SIZE;
}
