import { formatMove } from "../../games/coordinates";
import { defineMessages, formatList } from "../../i18n/language";
import type { Explanation } from "../../protocol";

const MAX_LISTED_MOVE_COUNT = 5;

const messages = defineMessages({
  others: [(count: number) => `${count} others`, (count) => `另外 ${count} 个`],
  tie: [
    (moves: string) => `A tie: the neurons for ${moves} fired equally, so a draw of lots chose.`,
    (moves) => `平局：${moves} 对应的神经元放电一样多，所以由抽签决定。`,
  ],
  misread: [
    (points: string) => `Its eyes misread ${points}, so it chose for a board that differs from the real one.`,
    (points) => `它的复眼看错了 ${points}，所以它面对的棋盘与真实的不同。`,
  ],
  vetoed: [(moves: string) => `The safety filter vetoed ${moves}.`, (moves) => `安全过滤否决了 ${moves}。`],
  search: [
    (count: number, line: string) =>
      `With engineered lookahead its spikes judged ${count} positions. It expects ${line}.`,
    (count, line) => `借助人工前瞻，它用放电评判了 ${count} 个局面。它预计：${line}。`,
  ],
});

function formatMoveList(moves: string[]): string {
  const labels = moves.slice(0, MAX_LISTED_MOVE_COUNT).map(formatMove);
  return formatList(moves.length > labels.length ? [...labels, messages.others(moves.length - labels.length)] : labels);
}

type Circumstances = Pick<Explanation, "tied" | "misread" | "vetoed" | "expected_line" | "searched_positions">;

/** List whatever besides the fly's values of the true position influenced a decision. */
export function listRemarks({ tied, misread, vetoed, expected_line, searched_positions }: Circumstances): string[] {
  return [
    searched_positions > 0 && messages.search(searched_positions, expected_line.map(formatMove).join(" ")),
    tied.length > 1 && messages.tie(formatMoveList(tied)),
    misread.length > 0 && messages.misread(formatMoveList(misread)),
    vetoed.length > 0 && messages.vetoed(formatMoveList(vetoed)),
  ].filter((remark) => remark !== false);
}
