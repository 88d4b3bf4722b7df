/** The edges that all individuals share, in CSR order by sender. */
import { allocateArray, Pointer } from "./memory";

export let neuronCount: i32;
export let offsets!: Pointer<i32>;
export let targets!: Pointer<i32>;
export let synapseCounts!: Pointer<u16>;
/** The synaptic gain times the sign of each neuron. 0 for a neuron without a fast transmitter. */
export let senderGains!: Pointer<f32>;

export function createGraph(count: i32, rowOffsets: Pointer<i32>, gains: Pointer<f32>): void {
  neuronCount = count;
  offsets = rowOffsets;
  senderGains = gains;
  targets = allocateArray<i32>(offsets[count]);
  synapseCounts = allocateArray<u16>(offsets[count]);
}

/** Decode `planes`, uint8[6, count]: four bytes of each target's delta modulo `neuronCount`, and two of its count. */
export function decodeEdges(planes: Pointer<u8>, firstEdge: i32, count: i32): void {
  let target = 0;
  for (let index = 0; index < count; index++) {
    target += <i32>planes[index] | (<i32>planes[count + index] << 8);
    target += (<i32>planes[2 * count + index] << 16) | (<i32>planes[3 * count + index] << 24);
    target = select(target - neuronCount, target, target >= neuronCount);
    targets[firstEdge + index] = target;
    synapseCounts[firstEdge + index] = <u16>planes[4 * count + index] | (<u16>planes[5 * count + index] << 8);
  }
}
