import { CircleHelp, Eye } from "lucide-preact";
import { formatGameName } from "../games/variants";
import { defineMessages, type Language, language, setLanguage } from "../i18n/language";
import icon from "../icon.svg";
import { hasFly, isHuman, SIDES } from "../state/players";
import { canControl, connectionStatus, session } from "../state/session";
import { IconButton } from "../widgets/IconButton";
import { SegmentedControl } from "../widgets/SegmentedControl";
import { ConnectomeBadge } from "./ConnectomeBadge";
import { getIntroductionLabel, toggleIntroduction } from "./Introduction";

const messages = defineMessages({
  generic: ["Simulated fruit flies learn to play board games.", "模拟果蝇学下棋。"],
  twoFlies: [
    (game: string) => `Two simulated fruit flies are playing ${game}.`,
    (game) => `两只模拟果蝇正在下${game}。`,
  ],
  oneFly: [(game: string) => `A simulated fruit fly is playing ${game}.`, (game) => `一只模拟果蝇正在下${game}。`],
  person: [
    (game: string) => `You are playing ${game} with a simulated fruit fly.`,
    (game) => `你正在和一只模拟果蝇下${game}。`,
  ],
  visitor: [
    (game: string) => `Raise your own fruit fly to play ${game}.`,
    (game) => `养一只属于你的果蝇，教它下${game}。`,
  ],
  subline: [
    "Spiking neurons choose each move, dopamine teaches them, and wings carry the pieces.",
    "神经元放电选棋，多巴胺教它们进步，翅膀把棋子送上棋盘。",
  ],
  language: ["Language", "语言"],
  watching: [(viewers: number) => `${viewers} watching`, (viewers) => `${viewers} 人在看`],
  watchOnly: ["Watching only: the host's full link can steer", "仅可观看：主持人的完整链接才能操作"],
});

function formatHeadline(): string {
  if (session.status !== "playing") return messages.generic;
  const game = formatGameName(session);
  const flyCount = SIDES.filter(hasFly).length;
  if (session.visitor) return messages.visitor(game);
  if (flyCount === 1) return (SIDES.some(isHuman) ? messages.person : messages.oneFly)(game);
  return flyCount === 2 ? messages.twoFlies(game) : messages.generic;
}

export function Header() {
  const isPlaying = session.status === "playing";
  return (
    <header class="masthead">
      <h1>
        <img src={icon} alt="" />
        flygo
      </h1>
      <p class="pitch">
        <b>{formatHeadline()}</b> <span>{messages.subline}</span>
      </p>
      <div class="row wrap about">
        {connectionStatus.value === "open" && !canControl.value && (
          <span class="tag warning">{messages.watchOnly}</span>
        )}
        {session.viewers > 1 && !session.visitor && (
          <span class="tag">
            <Eye size={13} /> {messages.watching(session.viewers)}
          </span>
        )}
        {isPlaying && <ConnectomeBadge />}
      </div>
      {isPlaying && <IconButton icon={CircleHelp} label={getIntroductionLabel()} onClick={toggleIntroduction} />}
      <SegmentedControl<Language>
        label={messages.language}
        value={language.value}
        onSelect={setLanguage}
        options={[
          { value: "en", label: "EN" },
          { value: "zh", label: "中文" },
        ]}
      />
    </header>
  );
}
