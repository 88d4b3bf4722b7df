import { useState } from "preact/hooks";
import { colorLabels } from "../../games/pieces";
import { defineMessages, translateCode } from "../../i18n/language";
import { formatCount, formatPercent } from "../../i18n/numbers";
import { formatPlayer } from "../../i18n/players";
import type { FlyProfile, JournalEntry, JournalPage } from "../../protocol";
import { reportError } from "../../state/notifications";
import { transport } from "../../state/session";
import { Card } from "../../widgets/Card";
import { ScrollArea } from "../../widgets/ScrollArea";

type Fields = Record<"opponent" | "color" | "parent" | "score", string>;

const templates = defineMessages<Record<string, (fields: Fields) => string>>({
  won: [({ opponent, color }) => `Beat ${opponent} as ${color}`, ({ opponent, color }) => `执${color}战胜 ${opponent}`],
  drew: [
    ({ opponent, color }) => `Drew with ${opponent} as ${color}`,
    ({ opponent, color }) => `执${color}战平 ${opponent}`,
  ],
  lost: [
    ({ opponent, color }) => `Lost to ${opponent} as ${color}`,
    ({ opponent, color }) => `执${color}负于 ${opponent}`,
  ],
  born: [() => "★ Born", () => "★ 出生"],
  copied: [({ parent }) => `★ Copied from ${parent}`, ({ parent }) => `★ 复制自 ${parent}`],
  first_win: [({ opponent }) => `★ First win, against ${opponent}`, ({ opponent }) => `★ 首胜，对手是 ${opponent}`],
  score: [
    ({ score, opponent }) => `★ First scored ${score} against ${opponent}`,
    ({ score, opponent }) => `★ 对 ${opponent} 的得分率首次达到 ${score}`,
  ],
});

const messages = defineMessages({
  journal: ["Journal", "日记"],
  atGame: [(games: string) => `game ${games}`, (games) => `第 ${games} 局`],
  older: ["Older", "更早"],
  newer: ["Newer", "更新"],
});

/** An entry with an unknown code is the fly's stored text, which is shown as it is. */
function formatEntry({ code, message, details }: JournalEntry): string {
  const fields = {
    opponent: formatPlayer(details.opponent ?? ""),
    color: translateCode(colorLabels, details.colour ?? ""),
    parent: formatPlayer(details.parent ?? ""),
    score: formatPercent(details.score ?? 0),
  };
  return templates[code]?.(fields) ?? message;
}

export function TrainingLog({ profile }: { profile: FlyProfile }) {
  // The pages that were visited, newest first. Without any, the profile's own live page is shown.
  const [olderPages, setOlderPages] = useState<JournalPage[]>([]);
  const { entries, before } = olderPages.at(-1) ?? { entries: profile.journal, before: profile.journal_before };
  const showOlderPage = () =>
    before !== null &&
    transport
      .query("getJournalPage", profile.name, before)
      .then((page) => setOlderPages([...olderPages, page]), reportError);
  const pager = (before !== null || olderPages.length > 0) && (
    <>
      <button
        type="button"
        aria-disabled={olderPages.length === 0}
        onClick={() => setOlderPages(olderPages.slice(0, -1))}
      >
        {messages.newer}
      </button>
      <button type="button" aria-disabled={before === null} onClick={showOlderPage}>
        {messages.older}
      </button>
    </>
  );
  return (
    <Card title={messages.journal} aside={pager}>
      <ScrollArea key={olderPages.length} label={messages.journal}>
        <ul class="log">
          {entries.toReversed().map((entry, index) => (
            <li key={index}>
              <span class="note">{messages.atGame(formatCount(entry.games))}</span> {formatEntry(entry)}
            </li>
          ))}
        </ul>
      </ScrollArea>
    </Card>
  );
}
