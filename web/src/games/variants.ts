/** The games that the page offers, and their names and rules in words. */
import { defineMessages } from "../i18n/language";
import type { BoardRules, GameName } from "../protocol";

export interface Variant {
  game: GameName;
  rules: BoardRules | null;
}

export const VARIANTS = {
  ticTacToe: { game: "gomoku", rules: { size: 3, connect: 3, exact: false } },
  gomoku: { game: "gomoku", rules: { size: 15, connect: 5, exact: false } },
  chess: { game: "chess", rules: null },
  exact: { game: "gomoku", rules: { size: 15, connect: 5, exact: true } },
  large: { game: "gomoku", rules: { size: 20, connect: 5, exact: false } },
} satisfies Record<string, Variant>;

export type VariantName = keyof typeof VARIANTS;

export const variantLabels = defineMessages<Record<VariantName, string>>({
  ticTacToe: ["Tic-tac-toe", "井字棋"],
  gomoku: ["Gomoku", "五子棋"],
  chess: ["Chess", "国际象棋"],
  exact: ["Exactly five", "恰好五子"],
  large: ["Gomoku 20×20", "五子棋 20×20"],
});

/** As used within a sentence. */
const gameNames = defineMessages({
  ticTacToe: ["tic-tac-toe", "井字棋"],
  gomoku: ["Gomoku", "五子棋"],
  chess: ["chess", "国际象棋"],
});

const messages = defineMessages({
  chess: ["checkmate wins", "将死对方获胜"],
  exact: [(connect: number) => `exactly ${connect} in a row wins`, (connect) => `恰好连成 ${connect} 子获胜`],
  atLeast: [(connect: number) => `${connect} or more in a row wins`, (connect) => `连成 ${connect} 子或以上获胜`],
  fullLine: [(connect: number) => `${connect} in a row wins`, (connect) => `连成 ${connect} 子获胜`],
});

export function isSameVariant(first: Variant, second: Variant): boolean {
  const getKey = ({ game, rules }: Variant) => [game, rules?.size, rules?.connect, rules?.exact].join();
  return getKey(first) === getKey(second);
}

export function findVariantName(variant: Variant): VariantName | undefined {
  return (Object.keys(VARIANTS) as VariantName[]).find((name) => isSameVariant(VARIANTS[name], variant));
}

export function formatGameName({ game, rules }: Variant): string {
  return gameNames[rules?.size === 3 ? "ticTacToe" : game];
}

export function formatRules({ rules }: Variant): string {
  if (!rules) return messages.chess;
  const { size, connect, exact } = rules;
  return `${size}×${size}, ${messages[size === connect ? "fullLine" : exact ? "exact" : "atLeast"](connect)}`;
}
