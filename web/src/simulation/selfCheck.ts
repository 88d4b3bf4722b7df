/** Replays Python's fixtures, and throws a `SiteError` at the first difference. */
import type { Agent } from "./Agent";
import { SiteError } from "./errors";
import type { FeatureEncoder } from "./games/Game";
import { createState } from "./games/registry";
import type { SpikeRecording } from "./Kernel";
import type { Fixtures, VariantEntry } from "./manifest";
import { addPairToDigest } from "./randomness";

export interface FlyPlayer {
  spec: string;
  agent: Agent;
  encoder: FeatureEncoder;
}

export interface ReplayedDecision {
  wall_s: number;
  tick_count: number;
  spike_count: number;
}

export function requireEqual(actual: unknown, expected: unknown, subject: string): void {
  if (actual !== expected) throw new SiteError("selfCheck", `${subject}: expected ${expected}, got ${actual}.`);
}

function computeSpikeDigest(recordings: SpikeRecording[]): number {
  let [digest, totalTickCount] = [0, 0];
  for (const { offsets, neurons } of recordings) {
    for (let tick = 0; tick < offsets.length - 1; tick++, totalTickCount++) {
      for (let index = offsets[tick]; index < offsets[tick + 1]; index++) {
        digest = addPairToDigest(digest, totalTickCount, neurons[index]);
      }
    }
  }
  return digest;
}

/** Compare the tick and neuron of every spike, and the move. */
export function checkDecisions(player: FlyPlayer, variant: VariantEntry, decisions: Fixtures["decisions"]) {
  let state = createState(variant);
  return decisions.map(({ moves, seed, move, spike_digest }, index): ReplayedDecision => {
    if (state.moves.join() !== moves.join()) state = createState(variant, moves);
    const startTime = performance.now();
    const { action, recordings } = player.agent.selectAction(player.encoder.encodeActions(state), seed);
    const wall_s = (performance.now() - startTime) / 1000;
    requireEqual(computeSpikeDigest(recordings), spike_digest, `${player.spec}, spike digest of position ${index}`);
    requireEqual(state.formatAction(action), move, `${player.spec}, move in position ${index}`);
    state.applyAction(action);
    const tick_count = recordings.reduce((sum, { offsets }) => sum + offsets.length - 1, 0);
    return { wall_s, tick_count, spike_count: recordings.reduce((sum, { neurons }) => sum + neurons.length, 0) };
  });
}

/** Compare the stimuli of every position, and how each game ends. */
export function checkEncodedGames(
  { spec, encoder }: FlyPlayer,
  variant: VariantEntry,
  games: Fixtures["encoded_games"],
) {
  for (const [gameIndex, { moves, digests, reason }] of games.entries()) {
    const state = createState(variant);
    for (const [ply, move] of moves.entries()) {
      const { actions, stimuli } = encoder.encodeActions(state);
      let digest = 0;
      for (const [row, channels] of stimuli.entries()) {
        for (const channel of channels) digest = addPairToDigest(digest, actions[row], channel);
      }
      requireEqual(digest, digests[ply], `${spec}, stimulus digest of game ${gameIndex}, ply ${ply}`);
      requireEqual(state.getOutcome(), null, `${spec}, outcome of game ${gameIndex}, ply ${ply}`);
      state.applyAction(state.parseAction(move));
    }
    requireEqual(state.getOutcome()?.reason ?? null, reason, `${spec}, outcome of game ${gameIndex}`);
  }
}
