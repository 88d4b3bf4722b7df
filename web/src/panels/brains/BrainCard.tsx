import { formatMove } from "../../games/coordinates";
import { defineMessages } from "../../i18n/language";
import { formatCount } from "../../i18n/numbers";
import type { Side } from "../../protocol";
import type { Anatomy } from "../../scene/brain/Anatomy";
import { getPlayerLabel, hasFly } from "../../state/players";
import { session } from "../../state/session";
import { StatisticList } from "../../widgets/Card";
import { BrainView } from "./BrainView";
import { Manipulations } from "./Manipulations";
import { SeatControls } from "./SeatControls";

const MAX_LISTED_MOVE_COUNT = 40;

const messages = defineMessages({
  sides: [
    ["Left player", "Right player"],
    ["左方棋手", "右方棋手"],
  ],
  wins: ["wins", "累计胜局"],
  dopamine: ["dopamine events", "多巴胺事件"],
  rate: ["mean rate", "平均放电率"],
  human: ["Your brain goes here.", "这里是你的大脑。"],
  program: ["A program plays this side. It has no brain to show.", "这一方由程序执棋，没有大脑可看。"],
  search: [
    (count: number) => `Engineered lookahead: code tries up to ${count} positions, and the fly's spikes judge each.`,
    (count) => `人工前瞻：程序最多尝试 ${count} 个局面，每个都由果蝇的放电来评判。`,
  ],
  expects: ["It expects", "它预计"],
  moves: ["Moves of this game", "本局着法"],
});

function SearchNote({ side }: { side: Side }) {
  const line = session.decisions[side]?.expected_line ?? [];
  return (
    <p class="search-note note">
      {messages.search(session.seats[side].search)}{" "}
      {line.length > 0 && (
        <b>
          {messages.expects} {line.map(formatMove).join(" ")}
        </b>
      )}
    </p>
  );
}

function MoveList() {
  const { notation } = session;
  const firstIndex = Math.max(notation.length - MAX_LISTED_MOVE_COUNT, 0);
  return (
    <ol class="move-list" aria-label={messages.moves}>
      {notation.slice(firstIndex).map((move, index) => (
        <li key={firstIndex + index}>{move}</li>
      ))}
    </ol>
  );
}

export function BrainCard({ side, anatomy }: { side: Side; anatomy?: Anatomy }) {
  const seat = session.seats[side];
  return (
    <section
      class={`brain-card side-${side}`}
      aria-label={messages.sides[side]}
      data-moving={session.turn === side}
      data-has-fly={hasFly(side)}
    >
      <SeatControls side={side} />
      {hasFly(side) ? (
        <>
          <BrainView side={side} anatomy={anatomy} />
          {seat.search > 0 && <SearchNote side={side} />}
          <Manipulations side={side} />
          <StatisticList
            statistics={[
              [messages.wins, `${formatCount(seat.wins)} / ${formatCount(seat.games)}`],
              [messages.dopamine, formatCount(seat.dopamine_events)],
              [messages.rate, seat.rate_hz > 0 ? `${seat.rate_hz.toFixed(2)} Hz` : "–"],
            ]}
          />
        </>
      ) : (
        <div class="placeholder">
          <b class="name">{getPlayerLabel(side)}</b>
          {seat.kind === "human" ? messages.human : messages.program}
          <MoveList />
        </div>
      )}
    </section>
  );
}
