/** Runs the exported trial schedule of one decision, as `Agent.select_action` does. The spikes select the action. */
import type { Candidates } from "./games/Game";
import type { SpikeRecording } from "./Kernel";
import type { AgentData } from "./manifest";
import type { Network } from "./Network";
import { drawInteger, drawPermutation, type Seed } from "./randomness";

export interface StimulusResult {
  /** The active channels, ascending. */
  channels: number[];
  /** The candidates that share this stimulus. */
  actions: number[];
  approach: number;
  avoid: number;
  value: number;
}

export interface Decision {
  action: number;
  /** The distinct stimuli, in the order of their first trials. */
  stimuli: StimulusResult[];
  /** The stimulus of each trial but the last, which is the selection trial. */
  trialStimuli: StimulusResult[];
  recordings: SpikeRecording[];
  pools: { action: number; value: number; spikeCount: number }[];
}

/** Order stimuli like binary numbers whose lowest bit is channel 0. */
function compareStimuli({ channels: first }: StimulusResult, { channels: second }: StimulusResult): number {
  for (let rank = 1; rank <= Math.max(first.length, second.length); rank++) {
    const difference = (first.at(-rank) ?? -1) - (second.at(-rank) ?? -1);
    if (difference) return difference;
  }
  return 0;
}

function deduplicateStimuli({ actions, stimuli }: Candidates): StimulusResult[] {
  const distinct = new Map<string, StimulusResult>();
  stimuli.forEach((channels, index) => {
    const key = String.fromCharCode(...channels);
    const stimulus = distinct.get(key) ?? { channels, actions: [], approach: 0, avoid: 0, value: 0 };
    stimulus.actions.push(actions[index]);
    distinct.set(key, stimulus);
  });
  return [...distinct.values()].sort(compareStimuli);
}

export class Agent {
  /** For each channel, the indices of its cells within `data.projection`. */
  private readonly channelRows: number[][];

  constructor(
    readonly network: Network,
    readonly data: AgentData,
  ) {
    this.channelRows = data.channel_names.map(() => []);
    for (const [row, channel] of data.projection_channels.entries()) this.channelRows[channel].push(row);
  }

  selectAction(candidates: Candidates, seed: Seed): Decision {
    const { repeat_rounds, max_repeated, repeat_margin } = this.data.trial;
    const stimuli = deduplicateStimuli(candidates);
    const decision: Decision = { action: -1, stimuli, trialStimuli: [], recordings: [], pools: [] };
    const mbonSpikes = new Map<StimulusResult, Int32Array[]>();
    this.network.seedNoise(seed);
    this.presentStimuli(stimuli, decision, mbonSpikes);
    for (let round = 0; round < repeat_rounds; round++) {
      const ranked = stimuli.toSorted((first, second) => second.value - first.value).slice(0, max_repeated);
      const repeated = ranked.filter(({ value }) => value > ranked[0].value - repeat_margin);
      if (repeated.length === 1) break;
      this.presentStimuli(repeated, decision, mbonSpikes);
    }
    this.runSelectionTrial(candidates.actions, decision);
    const maxSpikeCount = Math.max(...decision.pools.map(({ spikeCount }) => spikeCount));
    const leaders = decision.pools.filter(({ spikeCount }) => spikeCount === maxSpikeCount);
    const best = maxSpikeCount ? leaders.map(({ action }) => action) : candidates.actions;
    decision.action = best[drawInteger(best.length, seed, "tie")];
    return decision;
  }

  /** Run one more trial of each stimulus, and update its value with the mean MBON spikes of all its trials. */
  private presentStimuli(stimuli: StimulusResult[], decision: Decision, mbonSpikes: Map<StimulusResult, Int32Array[]>) {
    const { projection, rate_by_active_count, mbon, trial } = this.data;
    const rates = stimuli.map(({ channels }) => {
      const row = new Float32Array(projection.length);
      for (const channel of channels) {
        for (const index of this.channelRows[channel]) row[index] = rate_by_active_count[channels.length];
      }
      return row;
    });
    const recordings = this.network.runTrials(projection, rates, trial.tick_count);
    for (const [index, counts] of this.network.countSpikes(recordings, mbon).entries()) {
      const stimulus = stimuli[index];
      const trials = [...(mbonSpikes.get(stimulus) ?? []), counts];
      mbonSpikes.set(stimulus, trials);
      stimulus.approach = this.averageSpikes(trials, 1);
      stimulus.avoid = this.averageSpikes(trials, 0);
      stimulus.value = (stimulus.approach - stimulus.avoid) / trial.spikes_per_value;
    }
    decision.trialStimuli.push(...stimuli);
    decision.recordings.push(...recordings);
  }

  private averageSpikes(trials: Int32Array[], isApproach: 0 | 1): number {
    let [total, cellCount] = [0, 0];
    for (let index = 0; index < this.data.mbon.length; index++) {
      if (this.data.is_approach[index] !== isApproach) continue;
      total += trials.reduce((sum, counts) => sum + counts[index], 0) / trials.length;
      cellCount++;
    }
    return total / cellCount;
  }

  /** The highest-valued candidates each drive a pool. Fills `decision.pools`, in pool order. */
  private runSelectionTrial(actions: number[], decision: Decision): void {
    const { pool_inputs, pool_descending, pool_order, pool_bias, action_seed, selection } = this.data;
    const values = new Map(decision.stimuli.flatMap((each) => each.actions.map((action) => [action, each.value])));
    const shuffled = drawPermutation(BigInt(action_seed), actions).map((index) => {
      return { action: actions[index], value: values.get(actions[index]) ?? 0 };
    });
    const ranked = shuffled.toSorted((first, second) => second.value - first.value).slice(0, pool_order.length);
    const entrants = shuffled
      .filter((candidate) => ranked.includes(candidate))
      .map((candidate, index) => ({ ...candidate, pool: pool_order[index] }))
      .sort((first, second) => first.pool - second.pool);
    const [inputCount, outputCount] = [pool_inputs, pool_descending].map(({ length }) => length / pool_order.length);
    const rates = new Float32Array(pool_inputs.length);
    for (const { pool, value } of entrants) {
      const drive = Math.fround(pool_bias[pool] * Math.exp((value - ranked[0].value) / selection.temperature));
      rates.fill(Math.fround(selection.input_rate) * drive, pool * inputCount, (pool + 1) * inputCount);
    }
    const recordings = this.network.runTrials(pool_inputs, [rates], selection.tick_count);
    const [counts] = this.network.countSpikes(recordings, pool_descending);
    decision.recordings.push(...recordings);
    decision.pools = entrants.map(({ action, value, pool }) => {
      const poolCounts = counts.subarray(pool * outputCount, (pool + 1) * outputCount);
      return { action, value, spikeCount: poolCounts.reduce((sum, count) => sum + count, 0) };
    });
  }
}
