/** The single animation loop. It lowers the frame rate and quality when frames are slow, to keep input responsive. */
import { signal } from "@preact/signals";

export interface Renderable {
  readonly context: WebGL2RenderingContext;
  /** Render one frame and return its draw call count. */
  renderFrame(elapsedSeconds: number): number;
}

const SLOW_FRAME_MS = 70;
const DOWNGRADE_FRAME_COUNT = 3;
const MAX_BACKOFF_MS = 3000;
/** All decays and camera transitions finish within this time. */
const IDLE_TIMEOUT_MS = 4000;

const probeContext = document.createElement("canvas").getContext("webgl2");
const rendererInfo = probeContext?.getExtension("WEBGL_debug_renderer_info");

export const hasWebGl = probeContext !== null;
/** Without a GPU, antialiasing and large shadow maps cost seconds a frame, so they are left out. */
export const isSoftwareRenderer = /SwiftShader|llvmpipe|Basic Render/.test(
  rendererInfo ? probeContext?.getParameter(rendererInfo.UNMASKED_RENDERER_WEBGL) : "",
);

/** Low quality uses a pixel ratio of 1 and no idle camera motion. */
export const isLowQuality = signal(isSoftwareRenderer);
export const prefersReducedMotion = matchMedia("(prefers-reduced-motion: reduce)").matches;

const renderables = new Set<Renderable>();
let fences: { context: WebGL2RenderingContext; sync: WebGLSync }[] = [];
let lastFenceMs = 0;
let lastRenderMs = 0;
let backoffUntilMs = 0;
let slowFrameCount = 0;
let fastFrameCount = 0;
let upgradeFrameCount = 300;
let lastRequestMs = 0;

/** Mark the scenes as changed. In low quality, rendering stops IDLE_TIMEOUT_MS after the last request. */
export function requestRender(): void {
  lastRequestMs = performance.now();
}

export function addRenderable(renderable: Renderable): () => void {
  renderables.add(renderable);
  requestRender();
  return () => renderables.delete(renderable);
}

function adaptQuality(frameMs: number, nowMs: number): void {
  const isSlow = frameMs > SLOW_FRAME_MS;
  slowFrameCount = isSlow ? slowFrameCount + 1 : 0;
  fastFrameCount = isSlow ? 0 : fastFrameCount + 1;
  // Software rendering competes with the simulation for the CPU, so back off for twice the frame time.
  if (isSlow && isLowQuality.value) backoffUntilMs = nowMs + Math.min(2 * frameMs, MAX_BACKOFF_MS);
  if (slowFrameCount >= DOWNGRADE_FRAME_COUNT) isLowQuality.value = true;
  if (isLowQuality.value && fastFrameCount >= upgradeFrameCount) {
    isLowQuality.value = false;
    upgradeFrameCount *= 4;
  }
}

/** WebGL calls are asynchronous, so frame time is measured with a fence. */
function shouldRender(nowMs: number): boolean {
  const isGpuBusy = fences.some(
    ({ context, sync }) => context.getSyncParameter(sync, context.SYNC_STATUS) === context.UNSIGNALED,
  );
  if (isGpuBusy) return !isLowQuality.value && nowMs - lastFenceMs < SLOW_FRAME_MS;
  if (fences.length > 0) adaptQuality(nowMs - lastFenceMs, nowMs);
  for (const { context, sync } of fences) context.deleteSync(sync);
  fences = [];
  return nowMs >= backoffUntilMs && !(isLowQuality.value && lastRenderMs > lastRequestMs + IDLE_TIMEOUT_MS);
}

function renderAll(nowMs: number): void {
  requestAnimationFrame(renderAll);
  if (!shouldRender(nowMs)) return;
  const start = performance.now();
  const needsFences = fences.length === 0;
  const drawCalls: number[] = []; // For each scene.
  for (const renderable of renderables) {
    const calls = renderable.renderFrame((nowMs - lastRenderMs) / 1000);
    const { context } = renderable;
    const sync = needsFences && calls > 0 && context.fenceSync(context.SYNC_GPU_COMMANDS_COMPLETE, 0);
    if (sync) fences.push({ context, sync });
    drawCalls.push(calls);
  }
  if (needsFences) lastFenceMs = nowMs;
  lastRenderMs = nowMs;
  performance.clearMeasures("frame");
  performance.measure("frame", { start, detail: { drawCalls } });
}

for (const input of ["pointermove", "click", "wheel", "keydown", "scroll", "resize"])
  addEventListener(input, requestRender);
requestAnimationFrame(renderAll);
