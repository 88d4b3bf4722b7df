/** Keeps the line and threat classes of every vacant cell up to date: see flygo/games/gomoku/pattern_board.py. */
import { type Grid, VACANT } from "./GomokuState";

export const CLASS_COUNT = 12;
const LINE_BITS = 4;
const LINE_MASK = 15;
const POWERS_OF_THREE = Int32Array.from({ length: 12 }, (_, digit) => 3 ** digit);

export interface PatternTables {
  /** Digit i of a base-3 line code describes the cell at offset i: 0 vacant, 1 own, 2 blocked. */
  offsets: Int32Array;
  /** By line code. */
  lines: Uint8Array;
  /** By key, which holds the line class of each direction. */
  threats: Uint8Array;
}

export class PatternBoard {
  /** Over all vacant cells, at `side * CLASS_COUNT + class`. */
  readonly lineCounts = new Int32Array(2 * CLASS_COUNT);
  readonly threatCounts = new Int32Array(2 * CLASS_COUNT);
  /** At `2 * cell + side`. */
  private readonly keys: Uint16Array;
  /** At `8 * cell + 2 * direction + side`. */
  private readonly codes: Int32Array;

  constructor(
    readonly grid: Grid,
    private readonly tables: PatternTables,
  ) {
    this.keys = new Uint16Array(2 * grid.stones.length);
    this.codes = new Int32Array(8 * grid.stones.length);
    for (const cell of grid.cells) if (grid.stones[cell] === VACANT) this.classifyCell(cell);
  }

  getLine(side: number, cell: number, direction: number): number {
    return (this.keys[2 * cell + side] >> (LINE_BITS * direction)) & LINE_MASK;
  }

  /** Return 0 for a cell that is not vacant. */
  getThreat(side: number, cell: number): number {
    return this.grid.stones[cell] === VACANT ? this.tables.threats[this.keys[2 * cell + side]] : 0;
  }

  /** Place (`sign` 1) or remove (-1) a stone. Stones must be removed in the reverse order of their placement. */
  updateStone(cell: number, mover: number, sign: 1 | -1): void {
    const { codes, keys, lineCounts, threatCounts } = this;
    const { stones, steps } = this.grid;
    const { offsets, lines, threats } = this.tables;
    stones[cell] = sign > 0 ? mover : VACANT;
    this.countCell(cell, -sign);
    for (let direction = 0; direction < steps.length; direction++) {
      for (let digit = 0; digit < offsets.length; digit++) {
        const neighbour = cell - offsets[digit] * steps[direction];
        if (stones[neighbour] !== VACANT) continue;
        for (let side = 0; side < 2; side++) {
          const codeIndex = 8 * neighbour + 2 * direction + side;
          codes[codeIndex] += sign * POWERS_OF_THREE[digit] * (side === mover ? 1 : 2);
          const oldLine = this.getLine(side, neighbour, direction);
          const newLine = lines[codes[codeIndex]];
          if (newLine === oldLine) continue;
          lineCounts[side * CLASS_COUNT + oldLine]--;
          lineCounts[side * CLASS_COUNT + newLine]++;
          threatCounts[side * CLASS_COUNT + threats[keys[2 * neighbour + side]]]--;
          keys[2 * neighbour + side] += (newLine - oldLine) << (LINE_BITS * direction);
          threatCounts[side * CLASS_COUNT + threats[keys[2 * neighbour + side]]]++;
        }
      }
    }
  }

  private classifyCell(cell: number): void {
    const { stones, steps } = this.grid;
    const { offsets, lines } = this.tables;
    for (let direction = 0; direction < steps.length; direction++) {
      for (let side = 0; side < 2; side++) {
        let code = 0;
        for (let digit = 0; digit < offsets.length; digit++) {
          const stone = stones[cell + offsets[digit] * steps[direction]];
          if (stone !== VACANT) code += POWERS_OF_THREE[digit] * (stone === side ? 1 : 2);
        }
        this.codes[8 * cell + 2 * direction + side] = code;
        this.keys[2 * cell + side] += lines[code] << (LINE_BITS * direction);
      }
    }
    this.countCell(cell, 1);
  }

  private countCell(cell: number, sign: number): void {
    for (let side = 0; side < 2; side++) {
      this.threatCounts[side * CLASS_COUNT + this.tables.threats[this.keys[2 * cell + side]]] += sign;
      for (let direction = 0; direction < 4; direction++) {
        this.lineCounts[side * CLASS_COUNT + this.getLine(side, cell, direction)] += sign;
      }
    }
  }
}
