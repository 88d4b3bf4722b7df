import type { BoardRules, PieceTransport, Position } from "../../protocol";
import { CommandError } from "../errors";
import { formatPoint, type GameState, type Outcome, parsePoint } from "./Game";

export const OWN = 0;
export const OPPONENT = 1;
export const WALL = 2;
export const VACANT = -1;
const MARGIN = 7;
/** Candidates lie within this many rows and columns of a stone. */
const REACH = 2;

/** A board with a margin of walls, whose stones are `OWN` or `OPPONENT` for the player to move. */
export interface Grid {
  stones: Int8Array;
  /** The index differences of the four directions. The second is the width. */
  steps: number[];
  /** The cell of each point. */
  cells: number[];
}

export class GomokuState implements GameState {
  readonly colors = ["black", "white"] as const;
  readonly moves: string[] = [];
  readonly notation = this.moves;
  private readonly actions: number[] = [];
  private winningLine: number[] = [];

  constructor(readonly rules: BoardRules) {}

  getOutcome(): Outcome | null {
    const line = this.winningLine.map((point) => this.formatAction(point));
    if (line.length) return { winner: 1 - (this.actions.length % 2), reason: "line", line };
    return this.actions.length === this.rules.size ** 2 ? { winner: null, reason: "full", line } : null;
  }

  parseAction(text: string): number {
    const point = parsePoint(text.trim().toLowerCase(), this.rules.size);
    if (point < 0) throw new CommandError("invalid", `${text} is not a point of this board.`, "invalid_move");
    if (this.actions.includes(point)) throw new CommandError("occupied", `${text} is taken.`);
    return point;
  }

  formatAction(action: number): string {
    return formatPoint(action, this.rules.size);
  }

  applyAction(action: number): void {
    const { stones, steps, cells } = this.createGrid();
    const { connect, exact } = this.rules;
    const lines = steps.map((step) => {
      const line = [cells[action]];
      while (stones[line[0] - step] === OWN) line.unshift(line[0] - step);
      for (let cell = cells[action] + step; stones[cell] === OWN; cell += step) line.push(cell);
      return line;
    });
    const line = lines.find(({ length }) => (exact ? length === connect : length >= connect)) ?? [];
    this.winningLine = line.map((cell) => cells.indexOf(cell));
    this.actions.push(action);
    this.moves.push(this.formatAction(action));
  }

  describePosition(): Position {
    const { size } = this.rules;
    const isOver = this.getOutcome() !== null;
    const points = Array.from({ length: isOver ? 0 : size * size }, (_, point) => this.formatAction(point));
    return {
      size,
      pieces: Object.fromEntries(this.moves.map((move, index) => [move, `${this.colors[index % 2]}_stone` as const])),
      to_move: isOver ? null : this.colors[this.moves.length % 2],
      legal_moves: points.filter((point) => !this.moves.includes(point)),
      last_points: this.moves.slice(-1),
      check: null,
      fen: null,
      captured: [],
    };
  }

  planTransports(action: number): PieceTransport[] {
    const piece = `${this.colors[this.moves.length % 2]}_stone` as const;
    return [{ piece, source: null, target: this.formatAction(action), tray_slot: null }];
  }

  createGrid(): Grid {
    const { size } = this.rules;
    const width = size + 2 * MARGIN;
    const stones = new Int8Array(width * width).fill(WALL);
    const cells: number[] = [];
    for (let point = 0; point < size * size; point++) {
      cells.push((Math.floor(point / size) + MARGIN) * width + (point % size) + MARGIN);
      stones[cells[point]] = VACANT;
    }
    for (const [index, point] of this.actions.entries()) stones[cells[point]] = (this.actions.length - index) % 2;
    return { stones, steps: [1, width, width + 1, width - 1], cells };
  }

  /** Return the vacant points near a stone, ascending, or the centre of an empty board. */
  findCandidatePoints({ stones, steps, cells }: Grid): number[] {
    if (!this.actions.length) return [Math.floor(this.rules.size / 2) * (this.rules.size + 1)];
    const isNear = new Uint8Array(stones.length);
    for (const point of this.actions) {
      for (let row = -REACH; row <= REACH; row++) {
        const centre = cells[point] + row * steps[1];
        isNear.fill(1, centre - REACH, centre + REACH + 1);
      }
    }
    return [...cells.keys()].filter((point) => isNear[cells[point]] && stones[cells[point]] === VACANT);
  }
}
