/** The peak response of each sender in the recorded trial: see flygo/simulation/backends/exclusion.py. */
import { neuronCount } from "./graph";
import { allocateArray, Pointer } from "./memory";
import { spikes, tickOffsets } from "./tickSteps";

@unmanaged
class Trace {
  voltage: f32;
  current: f32;
  tick: i32;
  peak: f32;
}

/** Indexed by the number of ticks that have passed. */
let membraneDecays!: Pointer<f32>, currentDecays!: Pointer<f32>, unitVoltages!: Pointer<f32>;
let riseTickCount: i32;
/** One `Trace` for each neuron, zero between calls. */
let traces!: Pointer<f32>;

export let senders!: Pointer<i32>;
export let peaks!: Pointer<f32>;

export function setImpulseResponse(membrane: Pointer<f32>, current: Pointer<f32>, voltage: Pointer<f32>, rise: i32): void {
  membraneDecays = membrane;
  currentDecays = current;
  unitVoltages = voltage;
  riseTickCount = rise;
  traces = allocateArray<f32>(4 * neuronCount);
  senders = allocateArray<i32>(neuronCount + 1);
  peaks = allocateArray<f32>(neuronCount);
}

/** Fill `senders` and `peaks` with the distinct senders of the recording, and return their number. */
export function measurePeaks(tickCount: i32): i32 {
  let senderCount = 0;
  for (let tick = 0; tick < tickCount; tick++) {
    for (let index = tickOffsets[tick], stop = tickOffsets[tick + 1]; index < stop; index++) {
      const trace = changetype<Trace>(traces.getAddress(4 * spikes[index])), elapsed = tick - trace.tick;
      senders[senderCount] = spikes[index];
      senderCount += i32(trace.current == 0);
      const voltage = trace.voltage * membraneDecays[elapsed] + trace.current * unitVoltages[elapsed];
      const current = trace.current * currentDecays[elapsed] + 1;
      // Without further spikes the response peaks within `riseTickCount`. Later responses are valid too.
      let maxima = f32x4.splat(trace.peak);
      for (let delay = 1; delay <= riseTickCount; delay += 4) {
        const decayed = f32x4.mul(f32x4.splat(voltage), v128.load(membraneDecays.getAddress(delay)));
        const added = f32x4.mul(f32x4.splat(current), v128.load(unitVoltages.getAddress(delay)));
        maxima = f32x4.pmax(maxima, f32x4.add(decayed, added));
      }
      maxima = f32x4.pmax(maxima, f32x4.shuffle(maxima, maxima, 2, 3, 0, 1));
      trace.peak = f32x4.extract_lane(f32x4.pmax(maxima, f32x4.shuffle(maxima, maxima, 1, 0, 3, 2)), 0);
      trace.voltage = voltage;
      trace.current = current;
      trace.tick = tick;
    }
  }
  for (let index = 0; index < senderCount; index++) {
    const address = traces.getAddress(4 * senders[index]);
    peaks[index] = changetype<Trace>(address).peak;
    v128.store(address, f32x4.splat(0));
  }
  return senderCount;
}
