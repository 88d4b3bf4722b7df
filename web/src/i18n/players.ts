/** Converts between player specs, such as "fly:ada+64", and the names that the page shows. */
import { defineMessages } from "./language";

export interface FlySpec {
  kind: "fly" | "naive" | "pretrained";
  name: string;
  /** The maximum number of positions searched for a move; 0 without search. */
  search: number;
}

const builtInLabels: Record<string, string> = defineMessages({
  human: ["You", "你"],
  random: ["Random", "随机程序"],
  clever: ["Clever", "机灵程序"],
  classic: ["Classic", "经典程序"],
  teacher: ["Teacher", "教师程序"],
  expert: ["Expert", "专家程序"],
  greedy: ["Greedy", "贪吃程序"],
  minimax: ["Minimax", "极小化极大程序"],
});

const messages = defineMessages({
  fly: [(name: string) => name, (name) => name],
  naive: [(name: string) => `${name} (zero-training)`, (name) => `${name}（零训练）`],
  pretrained: [(name: string) => `${name} (pretrained)`, (name) => `${name}（预训练）`],
});

/** Return null for a player that is not a fly. */
export function parseFlySpec(player: string): FlySpec | null {
  const match = /^(fly|naive|pretrained):(.+?)(?:\+(\d+))?$/.exec(player);
  return match && { kind: match[1] as FlySpec["kind"], name: match[2], search: Number(match[3] ?? 0) };
}

export const formatFlySpec = ({ kind, name, search }: FlySpec): string =>
  `${kind}:${name}${search ? `+${search}` : ""}`;

export function formatPlayer(player: string): string {
  const spec = parseFlySpec(player);
  if (spec) return messages[spec.kind](spec.name) + (spec.search ? ` +${spec.search}` : "");
  return Object.hasOwn(builtInLabels, player) ? builtInLabels[player] : player;
}
