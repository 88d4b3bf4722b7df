import type { Kernel } from "../Kernel";
import type { VariantEntry } from "../manifest";
import { ChessEncoder, type ChessEncoderData } from "./ChessEncoder";
import { ChessState } from "./ChessState";
import type { FeatureEncoder, GameState } from "./Game";
import { GomokuState } from "./GomokuState";
import { LineEncoder, type LineEncoderData } from "./LineEncoder";
import { ThreatEncoder, type ThreatEncoderData } from "./ThreatEncoder";

export type EncoderData = ChessEncoderData | LineEncoderData | ThreatEncoderData;

export function createState({ rules }: Pick<VariantEntry, "rules">, moves: readonly string[] = []): GameState {
  const state = rules ? new GomokuState(rules) : new ChessState();
  for (const move of moves) state.applyAction(state.parseAction(move));
  return state;
}

export function createEncoder(data: EncoderData, kernel: Kernel): FeatureEncoder {
  if (data.name === "chess-facts") return new ChessEncoder(data, kernel);
  return data.name === "lines" ? new LineEncoder(data) : new ThreatEncoder(data);
}
