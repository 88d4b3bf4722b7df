/** Owns the WebAssembly instance, which web/kernel compiles to, and the graph in its memory. */
import type { DataFiles } from "./download";
import { SiteError } from "./errors";
import type { Manifest, ModelData } from "./manifest";

type KernelFunctionName =
  | "allocateBytes"
  | "computeMoveFacts"
  | "computeWeightChecksum"
  | "createGraph"
  | "createIndividual"
  | "createSubnetwork"
  | "decodeEdges"
  | "extendSubnetwork"
  | "freeBytes"
  | "getSpikes"
  | "getTickOffsets"
  | "resetWeights"
  | "resetWholeNetwork"
  | "runSubnetworkTrial"
  | "runWholeNetwork"
  | "setChessTables"
  | "setDrive"
  | "setDynamics"
  | "setImpulseResponse"
  | "setWeight";

/** Arguments are numbers and addresses: see web/kernel/index.ts. */
type KernelFunctions = Record<KernelFunctionName, (...parameters: number[]) => number>;

/** The spikes of one trial: tick `t` holds `neurons[offsets[t] : offsets[t + 1]]`. */
export interface SpikeRecording {
  offsets: Int32Array;
  neurons: Int32Array;
}

const PAGE_BYTES = 65_536;
const BYTES_PER_EDGE = 6;
/** For the state, the subnetworks and the cached weights of a few flies. The memory grows if they need more. */
const WORKING_BYTES_PER_NEURON = 1200;
/** The browser and the 3D views need about as much again as the kernel. */
const DEVICE_MEMORY_FACTOR = 2;

export class Kernel {
  private constructor(
    readonly functions: KernelFunctions,
    readonly memory: WebAssembly.Memory,
    readonly neuronCount: number,
  ) {}

  /** Reserve the memory at once, so that a device with too little fails before the download. */
  static async create(wasm: BufferSource, neuronCount: number, edgeCount: number): Promise<Kernel> {
    if (typeof WebAssembly === "undefined" || !WebAssembly.validate(wasm)) {
      throw new SiteError("unsupported", "WebAssembly SIMD");
    }
    const byteCount = BYTES_PER_EDGE * edgeCount + WORKING_BYTES_PER_NEURON * neuronCount;
    const memoryError = new SiteError("memory", `${Math.ceil((DEVICE_MEMORY_FACTOR * byteCount) / 1e6)} MB`);
    const { deviceMemory: deviceGiB = Number.POSITIVE_INFINITY } = navigator as { deviceMemory?: number };
    if (deviceGiB * 2 ** 30 < DEVICE_MEMORY_FACTOR * byteCount) throw memoryError;
    let memory: WebAssembly.Memory;
    try {
      memory = new WebAssembly.Memory({ initial: Math.ceil(byteCount / PAGE_BYTES) });
    } catch {
      throw memoryError;
    }
    const { instance } = await WebAssembly.instantiate(wasm, { env: { memory } });
    return new Kernel(instance.exports as KernelFunctions, memory, neuronCount);
  }

  async loadGraph(files: DataFiles, model: ModelData, chunks: Manifest["edge_chunks"]): Promise<void> {
    const { createGraph, decodeEdges, setDynamics, setImpulseResponse } = this.functions;
    const { dynamics, impulse_response: response } = model;
    createGraph(this.neuronCount, ...this.copyArrays(model.offsets, model.sender_gains));
    const coefficients = [dynamics.membrane_decay, dynamics.current_coupling, dynamics.current_decay];
    setDynamics(...coefficients, ...this.copyArrays(model.resting_voltages), model.max_resting_voltage);
    const tables = this.copyArrays(response.membrane_decay, response.current_decay, response.voltage);
    setImpulseResponse(...tables, response.rise_ticks);
    for (const { file, start, count } of chunks) {
      const planes = new Uint8Array(await files.readBytes(file));
      this.useArrays([planes], (address) => decodeEdges(address, start, count));
      files.releaseFile(file);
    }
  }

  /** Return the address of a new copy of each array. Sixteen zero bytes follow it, for vector loads. */
  copyArrays(...arrays: ArrayBufferView[]): number[] {
    return arrays.map((array) => {
      const address = this.functions.allocateBytes(array.byteLength + 16) >>> 0;
      this.writeArray(address, array);
      return address;
    });
  }

  /** Call `use` with the addresses of temporary copies of `arrays`. */
  useArrays<Result>(arrays: ArrayBufferView[], use: (...addresses: number[]) => Result): Result {
    const addresses = this.copyArrays(...arrays);
    const result = use(...addresses);
    for (const address of addresses) this.functions.freeBytes(address);
    return result;
  }

  writeArray(address: number, array: ArrayBufferView): void {
    new Uint8Array(this.memory.buffer).set(new Uint8Array(array.buffer, array.byteOffset, array.byteLength), address);
  }

  readIntegers(address: number, length: number): Int32Array {
    return new Int32Array(this.memory.buffer, address >>> 0, length).slice();
  }

  readRecording(tickCount: number): SpikeRecording {
    const offsets = this.readIntegers(this.functions.getTickOffsets(), tickCount + 1);
    return { offsets, neurons: this.readIntegers(this.functions.getSpikes(), offsets[tickCount]) };
  }
}
