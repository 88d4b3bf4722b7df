/** Downloads, verifies and caches the site's data files. Each file's name is its SHA-256. */
import { decode, ExtensionCodec } from "@msgpack/msgpack";
import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex } from "@noble/hashes/utils.js";
import { SiteError } from "./errors";

type Bytes = Uint8Array<ArrayBuffer>;

const CONCURRENT_DOWNLOAD_COUNT = 3;
const RETRY_DELAYS_MS = [500, 2000, 5000];

/** By extension code, as in flygo/site/data_files.py. */
const ARRAY_TYPES = [Uint8Array, Uint16Array, Int32Array, Uint32Array, BigUint64Array, Float32Array, Float64Array];
const extensionCodec = new ExtensionCodec();
ARRAY_TYPES.forEach((ArrayType, type) => {
  extensionCodec.register({ type, encode: () => null, decode: (bytes) => new ArrayType(bytes.slice().buffer) });
});

const hasValidChecksum = (path: string, bytes: Bytes) => path.endsWith(`/${bytesToHex(sha256(bytes))}.bin`);

export class DataFiles {
  private readonly contents = new Map<string, Bytes>();
  private readonly receivedByteCounts = new Map<string, number>();

  constructor(
    private readonly siteUrl: string,
    private readonly sizes: Record<string, number>,
  ) {}

  /** Load every file. Each is cached as soon as it is verified, so an interrupted visit resumes with the rest. */
  async downloadFiles(onProgress: (doneBytes: number, totalBytes: number) => void): Promise<void> {
    const sum = (values: Iterable<number>) => [...values].reduce((total, value) => total + value, 0);
    const reportProgress = () => onProgress(sum(this.receivedByteCounts.values()), sum(Object.values(this.sizes)));
    const cache = await this.openCache();
    const pendingPaths = Object.keys(this.sizes);
    const downloadPending = async () => {
      for (let path = pendingPaths.shift(); path; path = pendingPaths.shift()) {
        await this.loadFile(path, cache, reportProgress);
      }
    };
    await Promise.all(Array.from({ length: CONCURRENT_DOWNLOAD_COUNT }, downloadPending));
  }

  async readBytes(path: string): Promise<ArrayBuffer> {
    const stream = new Response(this.contents.get(path)).body?.pipeThrough(new DecompressionStream("deflate"));
    return new Response(stream).arrayBuffer();
  }

  async readDocument<Document>(path: string): Promise<Document> {
    return decode(await this.readBytes(path), { extensionCodec }) as Document;
  }

  /** Free a file that will not be read again. */
  releaseFile(path: string): void {
    this.contents.delete(path);
  }

  /** Return this site's cache without the files of earlier exports. Insecure origins and private modes have none. */
  private async openCache(): Promise<Cache | undefined> {
    const cache = await globalThis.caches?.open(`flygo ${this.siteUrl}`).catch(() => undefined);
    for (const request of (await cache?.keys()) ?? []) {
      if (!(request.url.slice(this.siteUrl.length) in this.sizes)) await cache?.delete(request);
    }
    return cache;
  }

  private async loadFile(path: string, cache: Cache | undefined, reportProgress: () => void): Promise<void> {
    const url = this.siteUrl + path;
    const setProgress = (byteCount: number) => {
      this.receivedByteCounts.set(path, byteCount);
      reportProgress();
    };
    let bytes = new Uint8Array((await (await cache?.match(url))?.arrayBuffer()) ?? new ArrayBuffer(0));
    if (!hasValidChecksum(path, bytes)) {
      bytes = await this.fetchWithRetries(path, setProgress);
      if (!hasValidChecksum(path, bytes)) throw new SiteError("checksum", path);
      // A full disk only costs the next visit a download.
      await cache?.put(url, new Response(bytes)).catch(() => undefined);
    }
    this.contents.set(path, bytes);
    setProgress(bytes.length);
  }

  /** A retry asks for the remaining range. A host that ignores ranges sends the whole file again. */
  private async fetchWithRetries(path: string, setProgress: (byteCount: number) => void): Promise<Bytes> {
    const bytes = new Uint8Array(this.sizes[path]);
    let length = 0;
    for (let attempt = 0; ; attempt++) {
      try {
        const headers: HeadersInit = length ? { Range: `bytes=${length}-` } : {};
        const response = await fetch(this.siteUrl + path, { headers, cache: "no-store" });
        if (!response.ok || !response.body) throw new Error(`HTTP ${response.status}`);
        if (response.status !== 206) length = 0;
        const reader = response.body.getReader();
        for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
          if (length + chunk.value.length > bytes.length) throw new SiteError("checksum", path);
          bytes.set(chunk.value, length);
          length += chunk.value.length;
          setProgress(length);
        }
        return bytes;
      } catch (error) {
        if (error instanceof SiteError) throw error;
        if (attempt === RETRY_DELAYS_MS.length) throw new SiteError("download", `${path}: ${error}`);
        await new Promise((resolve) => setTimeout(resolve, RETRY_DELAYS_MS[attempt]));
      }
    }
  }
}
