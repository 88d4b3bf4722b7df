/** The two-image choice of flygo/embodiment/vision/tether.py and flygo/experiments/image_choice.py. */
import type { ChoiceTrial } from "../../protocol";
import type { Kernel } from "../Kernel";
import type { NetworkData } from "../manifest";
import type { Network } from "../Network";
import { deriveSeed, drawInteger, drawUniform, type Seed } from "../randomness";
import { requireEqual } from "../selfCheck";
import { Neck, type NeckData } from "./Neck";
import { adaptBrightness, clamp, computeSum, type Image, type OpticsData, sampleScreen } from "./optics";
import { type Eligibility, type PlasticityData, PlasticSynapses } from "./PlasticSynapses";

type SettingName =
  | "exposure_ticks"
  | "full_turn_value"
  | "kenyon_active_fraction"
  | "learning_rate"
  | "mbon_spikes"
  | "pairing_count"
  | "spikes_per_value"
  | "sway_deg"
  | "target_value"
  | "turn_s";

export interface TetherData extends OpticsData {
  network: NetworkData;
  settings: OpticsData["settings"] & Record<SettingName, number>;
  eye_rays: Float64Array[];
  lamina: Int32Array;
  column_indices: Int32Array;
  kenyon: Int32Array;
  mbon: Int32Array;
  valence: number[];
  /** For each eye, whether each of `kenyon` belongs to its side; `eye_mbon` likewise. */
  eye_kenyon: Uint8Array[];
  eye_mbon: Uint8Array[];
  plasticity: PlasticityData;
  /** Null with one eye, which has no side to turn to. */
  neck: NeckData | null;
  fixture: { images: Image[]; trials: ChoiceTrial[]; gain_digest: number };
}

/** Awaited after each pairing and trial. It may throw to cancel the experiment. */
type ProgressCallback = (done: number, total: number) => Promise<void>;

/** Python rounds its fixture to four decimals. */
const FIXTURE_TOLERANCE = 1e-4;

export const yieldToEventLoop = (): Promise<void> => new Promise((resolve) => setTimeout(resolve));

export class Tether {
  readonly neck: Neck | null;
  private readonly plastic: PlasticSynapses;

  constructor(
    private readonly data: TetherData,
    private readonly network: Network,
    kernel: Kernel,
    tickS: number,
  ) {
    this.neck = data.neck && new Neck(data.neck, network, kernel, tickS);
    this.plastic = new PlasticSynapses(data.plasticity, network, data.kenyon, data.valence);
  }

  async checkFixture(): Promise<void> {
    const { images, trials, gain_digest } = this.data.fixture;
    const actual = await this.runTrials(images, 0, trials.length, 0, yieldToEventLoop);
    requireEqual(this.plastic.computeGainDigest(), gain_digest, "tethered fly, digest of the learned gains");
    for (const [index, trial] of trials.entries()) {
      for (const [key, expected] of Object.entries(trial)) {
        const value = actual[index][key as keyof ChoiceTrial];
        const isClose = Math.abs(value - expected) < FIXTURE_TOLERANCE;
        requireEqual(isClose ? expected : value, expected, `tethered fly, ${key} of trial ${trial.trial}`);
      }
    }
  }

  /** Start from an untrained fly, condition it unless `rewarded` is null, and test it. The sides swap every trial. */
  async runTrials(images: Image[], rewarded: number | null, count: number, seed: Seed, onProgress: ProgressCallback) {
    const pairingCount = rewarded === null ? 0 : this.data.settings.pairing_count;
    const trialCount = count + (count % 2);
    this.plastic.resetGains();
    for (let pairing = 0; rewarded !== null && pairing < pairingCount; pairing++) {
      this.pairImage(images[rewarded], 1, deriveSeed(seed, "pairing", pairing, 1));
      this.pairImage(images[1 - rewarded], -1, deriveSeed(seed, "pairing", pairing, -1));
      await onProgress(pairing + 1, pairingCount + trialCount);
    }
    const trials: ChoiceTrial[] = [];
    for (let index = 0; index < trialCount; index++) {
      const [left, trialSeed] = [index % 2, deriveSeed(seed, "trial", index)];
      const response = this.measureResponse([images[left], images[1 - left]], trialSeed);
      const turnsLeft = response.turn ? response.turn > 0 : drawInteger(2, trialSeed, "tie");
      trials.push({ trial: index + 1, left, chosen: turnsLeft ? left : 1 - left, ...response });
      await onProgress(pairingCount + index + 1, pairingCount + trialCount);
    }
    return trials;
  }

  private pairImage(image: Image, sign: 1 | -1, seed: Seed): void {
    const { target_value, learning_rate } = this.data.settings;
    for (const eligibility of this.observeImages([image, image], seed)) {
      this.plastic.releaseDopamine(eligibility, sign * target_value - eligibility.value, learning_rate);
    }
  }

  private measureResponse(images: Image[], seed: Seed) {
    const { full_turn_value, turn_s } = this.data.settings;
    const eyes = this.neck
      ? this.observeImages(images, seed)
      : images.flatMap((image, index) => this.observeImages([image], deriveSeed(seed, index)));
    const difference = eyes[0].value - eyes[1].value;
    const turn = this.neck?.measureTurn(difference / full_turn_value, turn_s, seed) ?? difference;
    return { turn, left_value: eyes[0].value, right_value: eyes[1].value };
  }

  /** Present `images[i]` to eye i, simultaneously and from rest. Return an entry for each eye. */
  private observeImages(images: Image[], seed: Seed): Eligibility[] {
    const { data, network } = this;
    const maxSwayRad = (data.settings.sway_deg * Math.PI) / 180;
    const swayRad = [0, 1, 2].map((axis) => maxSwayRad * (2 * drawUniform(seed, axis) - 1));
    const brightness = data.eye_rays.flatMap((rays, eye) => [
      ...adaptBrightness(sampleScreen(images[eye], rays, swayRad, data), data),
    ]);
    network.seedNoise(seed);
    const rates = Float32Array.from(data.column_indices, (column) => 1 - brightness[column]);
    const recordings = network.runTrials(data.lamina, [rates], data.settings.exposure_ticks);
    const [[kenyon], [mbon]] = [data.kenyon, data.mbon].map((cells) => network.countSpikes(recordings, cells));
    return data.eye_rays.map((_, eye) => this.computeEligibility(eye, kenyon, [...mbon]));
  }

  private computeEligibility(eye: number, kenyonSpikes: Int32Array, mbonSpikes: number[]): Eligibility {
    const { settings, valence, eye_kenyon, eye_mbon, plasticity } = this.data;
    const [approach, avoid] = [1, -1].map((sign) => {
      const counts = mbonSpikes.filter((_, row) => eye_mbon[eye][row] && valence[row] === sign);
      return computeSum(counts) / Math.max(counts.length, 1);
    });
    const spikes = kenyonSpikes.map((count, row) => count * eye_kenyon[eye][row]);
    const expectedActiveCount = settings.kenyon_active_fraction * computeSum(eye_kenyon[eye]);
    const norm = Math.max(computeSum(spikes.map((count) => count * count)), expectedActiveCount / 4);
    const getFactor = (count: number) => clamp(count / settings.mbon_spikes, ...plasticity.dopamine.mbon_factor_range);
    return {
      value: (approach - avoid) / settings.spikes_per_value,
      traces: Float32Array.from(spikes, (count) => count * (expectedActiveCount / norm)),
      factors: mbonSpikes.map((count, row) => getFactor(count) * valence[row] * eye_mbon[eye][row]),
    };
  }
}
