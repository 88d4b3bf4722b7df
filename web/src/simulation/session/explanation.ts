/** Builds "Why this move?". The site has no evaluator and its flies do not learn from play, so there is no lesson. */
import type { Explanation } from "../../protocol";
import type { Decision, StimulusResult } from "../Agent";
import type { GameState } from "../games/Game";
import type { FlyPlayer } from "../selfCheck";

export function formatValues(stimuli: StimulusResult[], game: GameState): Record<string, number> {
  const entries = stimuli.flatMap(({ actions, value }) => actions.map((action) => [game.formatAction(action), value]));
  return Object.fromEntries(entries);
}

/** `game` is at the position before the move. The caller adds the move's notation. */
export function explainDecision(player: FlyPlayer, decision: Decision, game: GameState): Omit<Explanation, "notation"> {
  const { data, network } = player.agent;
  const index = decision.stimuli.findIndex(({ actions }) => actions.includes(decision.action));
  const { channels, approach, avoid, value } = decision.stimuli[index];
  const [kenyonCounts] = network.countSpikes([decision.recordings[index]], data.kenyon);
  const move = game.formatAction(decision.action);
  const race = decision.pools
    .map((pool) => ({ point: game.formatAction(pool.action), value: pool.value, spikes: pool.spikeCount }))
    .sort(
      (first, second) => second.spikes - first.spikes || Number(second.point === move) - Number(first.point === move),
    );
  const leaders = race.filter(({ spikes }) => spikes === race[0].spikes).map(({ point }) => point);
  return {
    player: player.spec,
    moves: [...game.moves],
    position: { ...game.describePosition(), legal_moves: [] },
    move,
    values: formatValues(decision.stimuli, game),
    channels: channels.map((channel) => data.channel_names[channel]),
    view: player.encoder.describeLines?.(channels) ?? [],
    kenyon: { cells: data.kenyon.length, active: [...kenyonCounts.keys()].filter((row) => kenyonCounts[row]) },
    approach,
    avoid,
    spikes_per_value: data.trial.spikes_per_value,
    value,
    race,
    tied: leaders.length > 1 ? leaders : [],
    vetoed: [],
    misread: [],
    expected_line: [],
    searched_positions: 0,
    verdict: null,
    dopamine: null,
    synapses: null,
    no_lesson: "not_a_learner",
  };
}
