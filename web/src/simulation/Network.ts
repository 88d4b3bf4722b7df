/** One individual in the kernel, with the interface of flygo/simulation/network.py that play and choice need. */
import type { Kernel, SpikeRecording } from "./Kernel";
import type { NetworkData, NeuronData } from "./manifest";
import { drawInteger, type Seed } from "./randomness";

const NOISE_PERIOD = 1 << 16;
const EDGE_SENTINEL = 2 ** 31 - 1;

export interface Manipulation {
  /** Ascending. Each fires at least at `stimulationRate`, in spikes a tick. */
  stimulated: number[];
  stimulationRate: number;
  silenced: number[];
}

export const NO_MANIPULATION: Manipulation = { stimulated: [], stimulationRate: 0, silenced: [] };

export class Network {
  manipulation = NO_MANIPULATION;
  private clock = 0;
  private readonly individual: number;
  private readonly initialPhases: Float32Array;
  private readonly lesioned: Int32Array;
  /** By the array of driven cells. Null if the weights change, which a subnetwork would not follow. */
  private readonly subnetworks: Map<Int32Array, number> | null;
  /** Scratch for `countSpikes`, zero between calls. */
  private readonly monitoredRows: Int32Array;

  constructor(
    private readonly kernel: Kernel,
    data: NetworkData,
    neurons: NeuronData,
    jitterTable: Float32Array,
    isPlastic: boolean,
  ) {
    const edges = new Int32Array(data.override_edge_deltas.length + 1).fill(EDGE_SENTINEL);
    data.override_edge_deltas.forEach((delta, index) => {
      edges[index] = delta + (index && edges[index - 1]);
    });
    const { threshold, noise_offsets, jitter_keys } = neurons;
    this.individual = kernel.functions.createIndividual(
      ...kernel.copyArrays(threshold, noise_offsets, jitter_keys, jitterTable, edges, data.override_weights),
    );
    this.initialPhases = neurons.initial_phases;
    this.lesioned = data.silenced;
    this.subnetworks = isPlastic ? null : new Map();
    this.monitoredRows = new Int32Array(kernel.neuronCount);
  }

  computeWeightChecksum(): number {
    return this.kernel.functions.computeWeightChecksum(this.individual) >>> 0;
  }

  setWeight(sender: number, edge: number, weight: number): void {
    this.kernel.functions.setWeight(this.individual, sender, edge, weight);
  }

  /** Undo every `setWeight`, and free the cached weights. */
  resetWeights(): void {
    this.kernel.functions.resetWeights(this.individual);
  }

  seedNoise(seed: Seed): void {
    this.clock = drawInteger(NOISE_PERIOD, seed, "clock");
  }

  /** Drive distinct `cells` for `tickCount` from rest, once for each row of `rates`, in spikes a tick. */
  runTrials(cells: Int32Array, rates: Float32Array[], tickCount: number): SpikeRecording[] {
    const { functions } = this.kernel;
    const silenced = Int32Array.from([...this.lesioned, ...this.manipulation.silenced]);
    const subnetworks = silenced.length || this.manipulation.stimulated.length ? null : this.subnetworks;
    const drive = subnetworks ? { cells, rates } : this.resolveDrive(cells, rates, silenced);
    return this.useDrive(drive.cells, (startDrive) =>
      drive.rates.map((row) => {
        startDrive(row, true);
        if (subnetworks && !subnetworks.has(cells)) subnetworks.set(cells, functions.createSubnetwork(this.individual));
        const subnetwork = subnetworks?.get(cells);
        if (!subnetwork || !functions.runSubnetworkTrial(subnetwork, this.clock, tickCount)) {
          startDrive(row, true);
          this.resetWholeNetwork(silenced);
          functions.runWholeNetwork(this.individual, this.clock, tickCount, 0);
          if (subnetwork) functions.extendSubnetwork(subnetwork, tickCount);
        }
        return this.finishRun(tickCount);
      }),
    );
  }

  /** Run from rest through consecutive periods. `privateEdges` is the address of the kernel's `PrivateEdges`. */
  runPeriods(cells: Int32Array, periods: { rates: Float32Array; tickCount: number }[], privateEdges: number) {
    return this.useDrive(cells, (startDrive) =>
      periods.map(({ rates, tickCount }, index) => {
        startDrive(rates, index === 0);
        if (index === 0) this.resetWholeNetwork(this.lesioned);
        this.kernel.functions.runWholeNetwork(this.individual, this.clock, tickCount, privateEdges);
        return this.finishRun(tickCount);
      }),
    );
  }

  /** Return, for each recording, the spike count of each of the distinct `cells`. */
  countSpikes(recordings: SpikeRecording[], cells: Int32Array): Int32Array[] {
    const rows = this.monitoredRows;
    for (let index = 0; index < cells.length; index++) rows[cells[index]] = index + 1;
    const counts = recordings.map(({ neurons }) => {
      const totals = new Int32Array(cells.length + 1);
      for (let index = 0; index < neurons.length; index++) totals[rows[neurons[index]]]++;
      return totals.subarray(1);
    });
    for (const cell of cells) rows[cell] = 0;
    return counts;
  }

  private finishRun(tickCount: number): SpikeRecording {
    this.clock += tickCount;
    return this.kernel.readRecording(tickCount);
  }

  private resetWholeNetwork(silenced: Int32Array): void {
    const { kernel, individual } = this;
    kernel.useArrays([silenced], (address) => kernel.functions.resetWholeNetwork(individual, address, silenced.length));
  }

  private useDrive<Result>(
    cells: Int32Array,
    use: (startDrive: (rates: Float32Array, resetsPhases: boolean) => void) => Result,
  ): Result {
    const { kernel } = this;
    const phases = new Float32Array(cells.length).map((_, index) => this.initialPhases[cells[index]]);
    return kernel.useArrays([cells, phases, phases], (cellAddress, rateAddress, phaseAddress) => {
      kernel.functions.setDrive(cellAddress, rateAddress, phaseAddress, cells.length);
      return use((rates, resetsPhases) => {
        kernel.writeArray(rateAddress, rates);
        if (resetsPhases) kernel.writeArray(phaseAddress, phases);
      });
    });
  }

  /** Append the stimulated cells, and give the silenced ones a rate of 0. */
  private resolveDrive(cells: Int32Array, rates: Float32Array[], silenced: Int32Array) {
    const { stimulated, stimulationRate } = this.manipulation;
    const [isStimulated, isSilenced] = [new Set(stimulated), new Set(silenced)];
    const allCells = Int32Array.from(new Set([...cells, ...stimulated]));
    const minRates = Float32Array.from(allCells, (cell) => (isStimulated.has(cell) ? stimulationRate : 0));
    const maxRates = Float32Array.from(allCells, (cell) => (isSilenced.has(cell) ? 0 : 1));
    const clampRates = (row: Float32Array) =>
      minRates.map((minRate, index) => Math.min(Math.max(row[index] ?? 0, minRate), maxRates[index]));
    return { cells: allCells, rates: rates.map(clampRates) };
  }
}
