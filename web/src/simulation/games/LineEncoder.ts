/** The loop of the encoder "lines", version 1: see flygo/games/gomoku/lines.py. */
import type { BoardRules, LineChannel } from "../../protocol";
import type { Candidates, FeatureEncoder } from "./Game";
import { type GomokuState, OPPONENT, OWN, VACANT } from "./GomokuState";

const FIVE = 6;

export interface LineEncoderData {
  name: "lines";
  /** The last channel, which is on when no other is, has no entry. */
  channels: [side: number, lineClass: number, minCount: number][];
  descriptions: LineChannel[][];
}

/** Return the class of the fullest unblocked window through `cell`, or a negative number if it has none. */
function classifyLine(stones: Int8Array, cell: number, step: number, side: number, rules: BoardRules): number {
  const { connect, exact } = rules;
  let [maxStoneCount, windowCount] = [-1, 0];
  for (let first = cell - (connect - 1) * step; first <= cell; first += step) {
    let stoneCount = exact && (stones[first - step] === side || stones[first + connect * step] === side) ? -1 : 0;
    for (let index = 0; index < connect && stoneCount >= 0; index++) {
      const stone = stones[first + index * step];
      if (stone !== VACANT) stoneCount = stone === side ? stoneCount + 1 : -1;
    }
    if (stoneCount > maxStoneCount) [maxStoneCount, windowCount] = [stoneCount, 0];
    if (stoneCount === maxStoneCount) windowCount++;
  }
  return maxStoneCount < 0 ? -1 : Math.min(FIVE - 2 * (connect - 1 - maxStoneCount) + Number(windowCount > 1), FIVE);
}

export class LineEncoder implements FeatureEncoder<GomokuState> {
  constructor(private readonly data: LineEncoderData) {}

  encodeActions(state: GomokuState): Candidates {
    const grid = state.createGrid();
    const actions = state.findCandidatePoints(grid);
    const stimuli = actions.map((point) => {
      const classes = [OWN, OPPONENT].map((side) =>
        grid.steps.map((step) => classifyLine(grid.stones, grid.cells[point], step, side, state.rules)),
      );
      const channels: number[] = [];
      this.data.channels.forEach(([side, lineClass, minCount], channel) => {
        if (classes[side].filter((each) => each === lineClass).length >= minCount) channels.push(channel);
      });
      return channels.length ? channels : [this.data.channels.length];
    });
    return { actions, stimuli };
  }

  /** List each class once, with its highest count. */
  describeLines(channels: number[]): LineChannel[] {
    const lines = channels.flatMap((channel) => this.data.descriptions[channel]);
    return [...new Map(lines.map((line) => [`${line.whose} ${line.line}`, line])).values()];
  }
}
