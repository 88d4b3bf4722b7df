import { RotateCcw } from "lucide-preact";
import { useState } from "preact/hooks";
import { formatGameName } from "../../games/variants";
import { defineMessages } from "../../i18n/language";
import { formatCount } from "../../i18n/numbers";
import type { FlySummary, Visitor } from "../../protocol";
import { transport } from "../../state/session";
import { Card } from "../../widgets/Card";
import { ConfirmDialog } from "../../widgets/ConfirmDialog";
import { DownloadLink } from "../../widgets/DownloadLink";

const messages = defineMessages({
  title: [(game: string) => `Your ${game} fly`, (game) => `你的${game}果蝇`],
  untrained: [
    "It knows nothing yet. Play it, and it learns from every move; or send it to training camp.",
    "它现在什么都不会。和它下棋，它会从每一步中学习；也可以送它去训练营。",
  ],
  trained: [
    (games: string) => `It has learned from ${games} games. Play it, or examine it to see how far it has come.`,
    (games) => `它已经从 ${games} 局棋中学习过。和它下一局，或让它考试，看看进步了多少。`,
  ],
  retention: [
    (duration: string) =>
      `You have one fly for each game. A random cookie brings them back for ${duration} after your last visit, and nothing else about you is kept.`,
    (duration) =>
      `每种棋你各有一只果蝇。一个随机 Cookie 会在你最后一次来访后的${duration}内帮你找回它们，此外不保存你的任何信息。`,
  ],
  days: [(count: number) => `${count} days`, (count) => ` ${count} 天`],
  minutes: [(count: number) => `${count} min`, (count) => ` ${count} 分钟`],
  hours: [(count: number) => `${count} hours`, (count) => ` ${count} 小时`],
  export: ["Export for the desktop", "导出到桌面版"],
  reset: ["Start over", "从头再来"],
  resetNote: [
    "Your fly forgets everything that it has learned. This cannot be undone.",
    "你的果蝇会忘掉学过的一切，无法撤销。",
  ],
});

function formatDuration(seconds: number): string {
  const hours = Math.floor(seconds / 3600);
  if (hours < 2) return messages.minutes(Math.floor(seconds / 60));
  return hours < 48 ? messages.hours(hours) : messages.days(Math.floor(hours / 24));
}

export function VisitorCard({ visitor, fly }: { visitor: Visitor; fly: FlySummary }) {
  const [isResetOpen, setResetOpen] = useState(false);
  return (
    <Card title={messages.title(formatGameName(fly))}>
      <p>{fly.games > 0 ? messages.trained(formatCount(fly.games)) : messages.untrained}</p>
      <p class="note">{messages.retention(formatDuration(visitor.time_to_live_s))}</p>
      <div class="row wrap">
        <DownloadLink file={{ kind: "fly", name: fly.name }} label={messages.export} />
        <button type="button" onClick={() => setResetOpen(true)}>
          <RotateCcw size={14} /> {messages.reset}
        </button>
      </div>
      {isResetOpen && (
        <ConfirmDialog
          title={messages.reset}
          action={messages.reset}
          onConfirm={() => transport.sendCommand({ type: "reset_fly", fly: fly.name })}
          onClose={() => setResetOpen(false)}
        >
          <p class="full-row">{messages.resetNote}</p>
        </ConfirmDialog>
      )}
    </Card>
  );
}
