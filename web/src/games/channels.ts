/** Converts an encoder's active channels to short labels. */
import { defineMessages, language, translateCode } from "../i18n/language";
import type { Explanation, GameName, LineChannel } from "../protocol";
import glossary from "./channelGlossary.json";

const lineLabels = defineMessages({
  closed_two: ["closed two", "眠二"],
  open_two: ["open two", "活二"],
  closed_three: ["closed three", "眠三"],
  open_three: ["open three", "活三"],
  four: ["four", "冲四"],
  open_four: ["open four", "活四"],
  five: ["five", "连五"],
});

const messages = defineMessages({
  own: ["own ", "己方"],
  opponent: ["rival's ", "对方"],
  lineOf: [(length: number) => `line of ${length}`, (length) => ` ${length} 连`],
});

const TIC_TAC_TOE_TERMS: Record<string, string> = { five: "three in a row", "open four": "fork", four: "two in a row" };
/** A channel of the line encoder, such as "own open_three 2". `Explanation.view` describes these. */
const LINE_CHANNEL = /^(own|opponent) \w+ \d+$|^nothing$/;
/** A threshold channel, which is on for at least the count that ends its name. */
const THRESHOLD_CHANNEL = /^(.+?) (?:>= ?)?(\d+)\+?$/;

/** Translate a channel name by replacing the glossary's phrases, longest first. Unknown words stay in English. */
export function translateChannelName(name: string, game: GameName): string {
  if (language.value === "en") return name;
  const phrases: Record<string, string> = glossary[game];
  const alternatives = Object.keys(phrases).sort((first, second) => second.length - first.length);
  return name.replace(new RegExp(` ?\\b(${alternatives.join("|")})\\b ?`, "g"), (_, phrase) => phrases[phrase]);
}

/** Reduce each set of nested threshold channels to its highest count, so that every fact is counted once. */
function mergeThresholds(names: string[]): [name: string, count: number][] {
  const counts = new Map<string, number>();
  for (const name of names) {
    const [, fact = name, count = 1] = THRESHOLD_CHANNEL.exec(name) ?? [];
    counts.set(fact, Math.max(counts.get(fact) ?? 0, Number(count)));
  }
  return [...counts];
}

/** The encoder names threats by their distance from a win, in Gomoku's terms. */
function renameForTicTacToe(name: string): string {
  return name.replace(/no two for either colou?r|open four|four|five/g, (term) => TIC_TAC_TOE_TERMS[term] ?? "nothing");
}

function formatLines(lines: LineChannel[], usesGomokuTerms: boolean): string[] {
  return lines
    .toSorted((first, second) => second.stones - first.stones || second.lines - first.lines)
    .map(({ whose, line, stones, lines: count }) => {
      const shape = usesGomokuTerms ? translateCode(lineLabels, line) : messages.lineOf(stones + 1);
      return `${count > 1 ? `${count}× ` : ""}${messages[whose]}${shape}`;
    });
}

export function formatChannels(
  { channels, view, position }: Pick<Explanation, "channels" | "view" | "position">,
  game: GameName,
): string[] {
  if (game === "chess") {
    // Every chess move has a file and a rank, so the channels that distinguish it come first.
    const isCoordinate = (name: string) => Number(/^to (file|rank) /.test(name));
    const sorted = channels.toSorted((first, second) => isCoordinate(first) - isCoordinate(second));
    return sorted.map((name) => translateChannelName(name, game));
  }
  if (channels.every((name) => LINE_CHANNEL.test(name))) return formatLines(view, position.size > 3);
  return mergeThresholds(position.size > 3 ? channels : channels.map(renameForTicTacToe)).map(
    ([name, count]) => translateChannelName(name, game) + (count > 1 ? ` ≥${count}` : ""),
  );
}
