import { defineConfig } from "vitest/config";

export default defineConfig({
  base: "./",
  build: {
    outDir: "../flygo/server/static",
    emptyOutDir: true,
    assetsInlineLimit: 0,
    chunkSizeWarningLimit: 1200,
    license: { fileName: "licences.txt" },
  },
  test: { include: ["tests/**/*.test.ts"], unstubGlobals: true },
});
