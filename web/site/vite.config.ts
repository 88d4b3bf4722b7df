import { readFileSync } from "node:fs";
import { mergeConfig, type Plugin } from "vite";
import pageConfig from "../vite.config.ts";

/** Vite lists the licences of the page's bundle only. AssemblyScript's allocator is part of the kernel. */
const WORKER_PACKAGES = ["@msgpack/msgpack", "@noble/hashes", "assemblyscript", "chess.js"];

const workerLicences: Plugin = {
  name: "worker-licences",
  generateBundle() {
    const readLicence = (name: string) => readFileSync(`node_modules/${name}/LICENSE`, "utf8");
    const source = WORKER_PACKAGES.map((name) => `## ${name}\n\n${readLicence(name)}`).join("\n");
    this.emitFile({ type: "asset", fileName: "licences-worker.txt", source });
  },
};

export default mergeConfig(pageConfig, {
  build: { outDir: "../../flygo/site/static" },
  plugins: [workerLicences],
  worker: { format: "es" },
});
