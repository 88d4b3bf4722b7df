/** The hashes of flygo/randomness.py and flygo/site/fixtures.py. */
import { blake2b } from "@noble/hashes/blake2.js";
import { utf8ToBytes } from "@noble/hashes/utils.js";

export type Seed = bigint | number;

export function deriveSeed(...parts: (Seed | string)[]): bigint {
  const digest = blake2b(utf8ToBytes(parts.join("\x1f")), { dkLen: 8 });
  return new DataView(digest.buffer, digest.byteOffset).getBigUint64(0, true) >> 1n;
}

export const drawInteger = (count: number, ...parts: (Seed | string)[]): number =>
  Number(deriveSeed(...parts) % BigInt(count));

export function hashKey(seed: Seed, key: number): bigint {
  let bits = BigInt.asUintN(64, BigInt(key) * 0x9e3779b97f4a7c15n + BigInt(seed));
  bits = BigInt.asUintN(64, (bits ^ (bits >> 30n)) * 0xbf58476d1ce4e5b9n);
  bits = BigInt.asUintN(64, (bits ^ (bits >> 27n)) * 0x94d049bb133111ebn);
  return bits ^ (bits >> 31n);
}

export const drawUniform = (seed: Seed, key: number): number => Number(hashKey(seed, key) >> 11n) * 2 ** -53;

/** Return the indices that sort `keys` by their hashes. */
export function drawPermutation(seed: Seed, keys: number[]): number[] {
  const hashes = keys.map((key) => hashKey(seed, key));
  return [...keys.keys()].sort((first, second) => (hashes[first] < hashes[second] ? -1 : 1));
}

/** Return `digest` with one more (row, column) pair. The order of the pairs does not matter. */
export function addPairToDigest(digest: number, row: number, column: number): number {
  let bits = (Math.imul(row, 0x9e3779b1) + Math.imul(column + 1, 0x85ebca6b)) | 0;
  bits = Math.imul(bits ^ (bits >>> 15), 0xc2b2ae35);
  return (digest + (bits ^ (bits >>> 13))) >>> 0;
}
