import { defineMessages } from "../../i18n/language";
import type { Side } from "../../protocol";
import { getPlayerLabel, getSideColor } from "../../state/players";
import { session } from "../../state/session";

const messages = defineMessages({
  score: ["Score", "比分"],
  black: ["plays black", "执黑"],
  white: ["plays white", "执白"],
  draws: [(draws: number) => `${draws} drawn`, (draws) => `和 ${draws}`],
});

function ColorIndicator({ side }: { side: Side }) {
  const color = getSideColor(side);
  return <i class={`stone ${color}`} role="img" aria-label={messages[color]} />;
}

export function Scoreboard() {
  const { wins, draws } = session.score;
  return (
    <section class="scoreboard" aria-label={messages.score}>
      <ColorIndicator side={0} />
      <span class="name side-0">{getPlayerLabel(0)}</span>
      <b>
        {wins[0]} : {wins[1]}
      </b>
      <span class="name side-1">{getPlayerLabel(1)}</span>
      <ColorIndicator side={1} />
      {draws > 0 && <small>{messages.draws(draws)}</small>}
    </section>
  );
}
