/** Advances simulated time at the requested speed, and sends frames and samples. It never affects what happens. */
import type { GameState } from "../games/Game";
import type { FlyPlayback } from "./FlyPlayback";
import type { Publisher } from "./Publisher";

const FRAME_INTERVAL_MS = 33;
const SAMPLE_INTERVAL_MS = 250;
/** Wall time lost to computation that playback catches up afterwards. */
const MAX_LAG_MS = 250;
/** What "as fast as possible" plays at. */
export const MAX_SPEED = 50;

export interface PlaybackSource {
  readonly game: GameState;
  /** By side; null for a person. */
  readonly playbacks: (FlyPlayback | null)[];
  /** Advance by one tick. Return false if nothing happens until the next command. */
  advanceTick(): boolean;
}

export class PlaybackClock {
  private timeS = 0;
  private dueS = 0;
  private timer?: ReturnType<typeof setTimeout>;
  private lastUpdateMs = 0;
  private lastSample = { wallMs: 0, timeS: 0 };

  constructor(
    private readonly source: PlaybackSource,
    private readonly publisher: Publisher,
    private readonly tickS: number,
  ) {}

  /** Send a frame, and continue for as long as the source has something to show. */
  resume(): void {
    if (this.timer !== undefined) return;
    this.lastUpdateMs = performance.now();
    this.lastSample.wallMs = this.lastUpdateMs;
    this.timer = setTimeout(() => this.update(), FRAME_INTERVAL_MS);
  }

  stop(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
  }

  private update(): void {
    const nowMs = performance.now();
    this.dueS += (Math.min(nowMs - this.lastUpdateMs, MAX_LAG_MS) / 1000) * (this.publisher.state.speed ?? MAX_SPEED);
    this.lastUpdateMs = nowMs;
    let isActive = true;
    while (isActive && this.timeS < this.dueS && performance.now() - nowMs < MAX_LAG_MS) {
      isActive = this.source.advanceTick();
      if (isActive) this.timeS += this.tickS;
    }
    this.dueS = Math.min(this.dueS, this.timeS);
    this.publishFrame();
    if (nowMs - this.lastSample.wallMs >= SAMPLE_INTERVAL_MS && this.timeS > this.lastSample.timeS)
      this.publishSample(nowMs);
    // The page keeps the last frame, so one in which nothing fires must follow.
    if (!isActive) this.publishFrame();
    this.timer = isActive ? setTimeout(() => this.update(), FRAME_INTERVAL_MS) : undefined;
  }

  private publishFrame(): void {
    const [first, second] = this.source.playbacks.map((playback) => playback?.takeFrame(this.source.game) ?? null);
    this.publisher.sendMessage({ type: "frame", time_s: this.timeS, sides: [first, second] });
  }

  private publishSample(wallMs: number): void {
    const durationS = this.timeS - this.lastSample.timeS;
    const [first, second] = this.source.playbacks.map((playback) => playback?.takeRates(durationS) ?? null);
    this.publisher.sendMessage({
      type: "sample",
      time_s: this.timeS,
      sides: [first, second],
      structural_r: null,
      fluctuation_r: null,
      structural_band: null,
      fluctuation_band: null,
      senses: null,
    });
    const realtimeFactor = (1000 * durationS) / (wallMs - this.lastSample.wallMs);
    this.publisher.publishState({ realtime_factor: Number(realtimeFactor.toPrecision(2)) });
    this.lastSample = { wallMs, timeS: this.timeS };
  }
}
