/** What the session needs from a game. Actions are the integers that Python uses. */
import type { Color, LineChannel, PieceTransport, Position } from "../../protocol";

export interface Outcome {
  /** A player index, or null for a draw. */
  winner: number | null;
  reason: string;
  line: string[];
}

export interface GameState {
  /** By player index. */
  readonly colors: readonly Color[];
  readonly moves: readonly string[];
  readonly notation: readonly string[];
  getOutcome(): Outcome | null;
  /** Throw a `CommandError` unless `text` is a legal move. */
  parseAction(text: string): number;
  formatAction(action: number): string;
  applyAction(action: number): void;
  describePosition(): Position;
  planTransports(action: number): PieceTransport[];
}

export interface Candidates {
  /** Ascending. */
  actions: number[];
  /** The active channels of each action, ascending. */
  stimuli: number[][];
}

export interface FeatureEncoder<State extends GameState = GameState> {
  encodeActions(state: State): Candidates;
  describeLines?(channels: number[]): LineChannel[];
}

export const formatPoint = (point: number, size: number): string =>
  String.fromCharCode(97 + (point % size)) + (Math.floor(point / size) + 1);

/** Return -1 unless `name` is a point of the board. */
export function parsePoint(name: string, size: number): number {
  const [column, row] = [name.charCodeAt(0) - 97, Number(name.slice(1)) - 1];
  return /^[a-z]\d{1,2}$/.test(name) && column < size && row >= 0 && row < size ? row * size + column : -1;
}
