/** Shows one seated fly over time: the recorded spikes of its decision, tick by tick, and its flights. */
import { zlibSync } from "fflate";
import type { FiringRates, FlyFrame, Neurons, PieceTransport } from "../../protocol";
import type { Decision } from "../Agent";
import type { GameState } from "../games/Game";
import type { VariantEntry } from "../manifest";
import { formatValues } from "./explanation";
import type { FlightReplay } from "./FlightReplay";

export class FlyPlayback {
  private decision: Decision | null = null;
  private trialIndex = 0;
  private transports: PieceTransport[] = [];
  private readonly firedBits: Uint8Array;
  private readonly groupSizes: Int32Array;
  private readonly frameCounts: Int32Array;
  private readonly sampleCounts: Int32Array;

  constructor(
    readonly flight: FlightReplay,
    private readonly neurons: Neurons,
    private readonly variant: VariantEntry,
  ) {
    this.firedBits = new Uint8Array(Math.ceil(neurons.count / 8));
    [this.groupSizes, this.frameCounts, this.sampleCounts] = [0, 1, 2].map(() => new Int32Array(neurons.groups.length));
    for (const group of neurons.group) this.groupSizes[group]++;
  }

  /** Yield once for each tick, until the last payload of the move is placed. */
  *playMove(decision: Decision, transports: PieceTransport[]): Generator<void> {
    this.decision = decision;
    for (const [trialIndex, { offsets, neurons }] of decision.recordings.entries()) {
      this.trialIndex = trialIndex;
      for (let tick = 1; tick < offsets.length; tick++) {
        this.addSpikes(neurons.subarray(offsets[tick - 1], offsets[tick]));
        yield;
      }
    }
    this.transports = transports;
    this.flight.startTransports(transports);
    while (this.flight.pendingCount) yield;
    this.clearMove();
  }

  clearMove(): void {
    this.decision = null;
    this.transports = [];
    this.flight.returnToPerch();
  }

  /** Return the frame that holds the spikes since the previous one. */
  takeFrame(game: GameState): FlyFrame {
    const { decision, transports, flight } = this;
    const stimulus = decision?.trialStimuli[this.trialIndex];
    const isDeciding = decision !== null && transports.length === 0;
    const frame: FlyFrame = {
      phase: isDeciding ? (stimulus ? "glancing" : "racing") : flight.isPerched ? "waiting" : "flying",
      spikes: zlibSync(this.firedBits, { level: 1 }),
      glance: stimulus?.actions.map((action) => game.formatAction(action)) ?? [],
      // A chess move in UCI notation ends with its target square and any promotion.
      target:
        (decision &&
          !isDeciding &&
          game
            .formatAction(decision.action)
            .match(/[a-z]\d+/g)
            ?.at(-1)) ||
        null,
      ...this.packValues(game),
      reward: this.frameCounts[this.neurons.groups.indexOf("pam")],
      punishment: this.frameCounts[this.neurons.groups.indexOf("ppl1")],
      pose: flight.packPose(),
      errand: flight.phase,
      level: 1,
      transports,
      transport_index: transports.length - flight.pendingCount,
    };
    this.firedBits.fill(0);
    this.frameCounts.fill(0);
    return frame;
  }

  takeRates(durationS: number): FiringRates {
    const { groups, count } = this.neurons;
    const getRateHz = (group: number) => this.sampleCounts[group] / Math.max(this.groupSizes[group], 1) / durationS;
    const rates = {
      rate_hz: this.sampleCounts.reduce((sum, spikeCount) => sum + spikeCount) / count / durationS,
      rates_hz: Object.fromEntries(groups.map((name, group) => [name, getRateHz(group)])),
    };
    this.sampleCounts.fill(0);
    return rates;
  }

  private addSpikes(spikes: Int32Array): void {
    for (const neuron of spikes) {
      this.firedBits[neuron >> 3] |= 1 << (neuron & 7);
      this.frameCounts[this.neurons.group[neuron]]++;
      this.sampleCounts[this.neurons.group[neuron]]++;
    }
  }

  /** Return the values of the stimuli whose first trial has been shown. */
  private packValues(game: GameState): Pick<FlyFrame, "values" | "move_values"> {
    const known = this.decision?.stimuli.slice(0, this.trialIndex);
    if (!known || !this.variant.rules) return { values: null, move_values: known ? formatValues(known, game) : null };
    const values = new Float32Array(this.variant.rules.size ** 2).fill(Number.NaN);
    for (const { actions, value } of known) for (const action of actions) values[action] = value;
    return { values: new Uint8Array(values.buffer), move_values: null };
  }
}
