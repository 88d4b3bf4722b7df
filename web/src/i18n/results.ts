import type { GameResult } from "../protocol";
import { defineMessages, formatList } from "./language";
import { formatPlayer } from "./players";

const reasons: Record<string, string> = defineMessages({
  forfeit: ["the opponent forfeited", "对手判负"],
  resignation: ["the opponent resigned", "对手认输"],
  checkmate: ["checkmate", "将死"],
  full: ["the board is full", "棋盘已满"],
  stalemate: ["stalemate", "逼和"],
  repetition: ["the same position three times", "同一局面出现三次"],
  fifty_moves: ["fifty moves without a capture or a pawn move", "五十回合没有吃子也没有动兵"],
  insufficient_material: ["too few pieces to mate", "子力不足以将死"],
});

const messages = defineMessages({
  draw: ["A draw", "和棋"],
  humanWin: ["You win", "你赢了"],
  win: [(names: string, count: number) => `${names} ${count > 1 ? "win" : "wins"}`, (names) => `${names} 获胜`],
  sentence: [
    (outcome: string, reason?: string) => (reason ? `${outcome}: ${reason}` : `${outcome}!`),
    (outcome, reason) => (reason ? `${outcome}：${reason}` : `${outcome}！`),
  ],
});

/** Names the players who moved in the game, who may have left their seats since. */
export function formatResult({ winner, reason, players }: GameResult): string {
  if (winner === null) return messages.sentence(messages.draw, reasons[reason]);
  const winners = [...new Set(players[winner])];
  const isHumanWin = winners.join() === "human";
  const outcome = isHumanWin ? messages.humanWin : messages.win(formatList(winners.map(formatPlayer)), winners.length);
  return messages.sentence(outcome, reasons[reason]);
}
