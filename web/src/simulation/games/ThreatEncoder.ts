/** The loops of the encoder "threats", version 1: see threat_facts.py and threat_encoder.py in flygo/games/gomoku. */
import type { Candidates, FeatureEncoder } from "./Game";
import { type GomokuState, OPPONENT, OWN, WALL } from "./GomokuState";
import { CLASS_COUNT, PatternBoard, type PatternTables } from "./PatternBoard";

export interface ThreatEncoderData extends PatternTables {
  name: "threats";
  follow_up_classes: number[][];
  /** A channel is on in its `situations` if the counts at `facts` add up to `min_count`. */
  channels: { facts: number[]; min_count: number; situations: number }[];
}

const [THREE, FOUR, OPEN_FOUR, FIVE] = [3, 6, 9, 10];
/** The start of each `Fact` row. Each of the first five is followed by the opponent's row. */
const [LINES, THREAT, LINE_CHANGES, POINT_CHANGES, POINTS, BLOCK_THREAT, BLOCK_POINTS, FOLLOW_UPS, NEIGHBOURS, END] = [
  0, 2, 4, 6, 8, 10, 11, 12, 13, 14,
].map((fact) => fact * CLASS_COUNT);
const OPPONENT_ROW = OPPONENT * CLASS_COUNT;
const EDGE_COLUMN = 2;
const EDGE_RANGE = 4;

/** Return the `Situation` flag: the first of its conditions that holds. */
function classifySituation(facts: Int32Array, ownThreat: number, opponentThreat: number): number {
  const hadPoint = (threat: number) => facts[POINTS + threat] > facts[POINT_CHANGES + threat];
  const conditions = [
    ownThreat === FIVE,
    hadPoint(FIVE),
    facts[POINTS + OPPONENT_ROW + FIVE] > 0,
    ownThreat === OPEN_FOUR,
    ownThreat >= FOUR,
    hadPoint(OPEN_FOUR) && opponentThreat !== FIVE,
    facts[POINTS + OPPONENT_ROW + OPEN_FOUR] > 0,
    ownThreat >= THREE,
    ownThreat > 0 || opponentThreat > 0,
    true,
  ];
  return 1 << conditions.indexOf(true);
}

function countNeighbours({ grid: { stones, steps } }: PatternBoard, cell: number, facts: Int32Array): void {
  for (const step of steps) {
    for (const stone of [stones[cell - step], stones[cell + step]]) {
      if (stone === OWN || stone === OPPONENT) facts[NEIGHBOURS + stone]++;
    }
  }
  for (let distance = EDGE_RANGE; distance > 0; distance--) {
    const isAtWall = [1, -1, steps[1], -steps[1]].some((step) => stones[cell + distance * step] === WALL);
    if (isAtWall) facts[NEIGHBOURS + EDGE_COLUMN] = EDGE_RANGE + 1 - distance;
  }
}

export class ThreatEncoder implements FeatureEncoder<GomokuState> {
  constructor(private readonly data: ThreatEncoderData) {}

  encodeActions(state: GomokuState): Candidates {
    const board = new PatternBoard(state.createGrid(), this.data);
    const actions = state.findCandidatePoints(board.grid);
    const facts = new Int32Array(END);
    const stimuli = actions.map((point) => {
      const cell = board.grid.cells[point];
      this.countFacts(board, cell, facts.fill(0));
      const situation = classifySituation(facts, board.getThreat(OWN, cell), board.getThreat(OPPONENT, cell));
      const channels: number[] = [];
      this.data.channels.forEach((channel, index) => {
        if (!(channel.situations & situation)) return;
        if (channel.facts.reduce((sum, fact) => sum + facts[fact], 0) >= channel.min_count) channels.push(index);
      });
      return channels;
    });
    return { actions, stimuli };
  }

  private countFacts(board: PatternBoard, cell: number, facts: Int32Array): void {
    const ownThreat = board.getThreat(OWN, cell);
    for (const side of [OWN, OPPONENT]) {
      facts[THREAT + side * CLASS_COUNT + board.getThreat(side, cell)] = 1;
      for (let direction = 0; direction < 4; direction++) {
        facts[LINES + side * CLASS_COUNT + board.getLine(side, cell, direction)]++;
      }
    }
    facts.set(board.lineCounts, LINE_CHANGES);
    facts.set(board.threatCounts, POINT_CHANGES);
    countNeighbours(board, cell, facts);
    board.updateStone(cell, OWN, 1);
    for (let index = 0; index < 2 * CLASS_COUNT; index++) {
      const sign = index < OPPONENT_ROW ? 1 : -1;
      const linesBefore = facts[LINE_CHANGES + index] - facts[LINES + index];
      const pointsBefore = facts[POINT_CHANGES + index] - facts[THREAT + index];
      facts[LINE_CHANGES + index] = sign * (board.lineCounts[index] - linesBefore);
      facts[POINT_CHANGES + index] = sign * (board.threatCounts[index] - pointsBefore);
    }
    facts.set(board.threatCounts, POINTS);
    if (ownThreat >= THREE && ownThreat < OPEN_FOUR) this.countBlocks(board, cell, ownThreat >= FOUR, facts);
    board.updateStone(cell, OWN, -1);
  }

  /** Fill the three rows on blocks, for a board on which the three or four at `cell` was played. */
  private countBlocks(board: PatternBoard, cell: number, isFour: boolean, facts: Int32Array): void {
    const counts = board.threatCounts;
    let isFirstBlock = true;
    for (const step of board.grid.steps) {
      for (const offset of this.data.offsets) {
        const block = cell + offset * step;
        if (board.getThreat(OWN, block) < (isFour ? FIVE : FOUR)) continue;
        const blockThreat = board.getThreat(OPPONENT, block);
        board.updateStone(block, OPPONENT, 1);
        if (isFour || !counts[OPEN_FOUR]) {
          facts[BLOCK_THREAT + blockThreat]++;
          for (let threat = 0; threat <= FIVE; threat++) facts[BLOCK_POINTS + threat] += counts[OPPONENT_ROW + threat];
          const minThreat = counts[OPPONENT_ROW + FIVE] ? FIVE : counts[OPPONENT_ROW + OPEN_FOUR] ? FOUR : THREE;
          for (const [column, classes] of this.data.follow_up_classes.entries()) {
            let count = 0;
            for (let threat = minThreat; threat <= FIVE; threat++) count += classes[threat] * counts[threat];
            if (isFirstBlock || count < facts[FOLLOW_UPS + column]) facts[FOLLOW_UPS + column] = count;
          }
          isFirstBlock = false;
        }
        board.updateStone(block, OPPONENT, -1);
      }
    }
  }
}
