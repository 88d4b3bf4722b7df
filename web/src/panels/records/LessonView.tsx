import { ChevronsLeft, ChevronsRight } from "lucide-preact";
import { formatMove } from "../../games/coordinates";
import { defineMessages } from "../../i18n/language";
import { formatCount, formatSigned } from "../../i18n/numbers";
import { PUNISHMENT_COLOR, REWARD_COLOR } from "../../palette";
import type { MoveLesson } from "../../protocol";
import { BarChart } from "../../widgets/BarChart";
import { IconButton } from "../../widgets/IconButton";

const messages = defineMessages({
  title: ["What this game taught", "这局棋教会了什么"],
  previous: ["Previous lesson", "上一课"],
  next: ["Next lesson", "下一课"],
  summary: [
    (count: number) => `${count} moves brought a lesson. Step through them with the double arrows.`,
    (count) => `有 ${count} 步棋带来了学习。用双箭头逐课查看。`,
  ],
  played: [
    (move: string, value: string) => `It played ${move}, valued at ${value}.`,
    (move, value) => `它下了 ${move}，估值 ${value}。`,
  ],
  agreed: ["The teacher agreed.", "教师也认同。"],
  preferred: [
    (move: string) => `The teacher preferred ${move}, marked green.`,
    (move) => `教师更看好 ${move}（绿色标记）。`,
  ],
  reward: ["reward spikes", "奖励放电"],
  punishment: ["punishment spikes", "惩罚放电"],
  synapses: [
    (stronger: string, weaker: string) => `${stronger} synapses grew stronger and ${weaker} weaker.`,
    (stronger, weaker) => `${stronger} 个突触增强，${weaker} 个减弱。`,
  ],
});

function LessonDetails({ lesson }: { lesson: MoveLesson }) {
  const { move, value, best, reward, punishment, strengthened, weakened } = lesson;
  return (
    <>
      <p>
        {messages.played(formatMove(move), formatSigned(value))}{" "}
        {best && (best === move ? messages.agreed : messages.preferred(formatMove(best)))}
      </p>
      <BarChart
        bars={[
          { label: messages.reward, amount: reward, text: formatCount(reward), color: REWARD_COLOR },
          { label: messages.punishment, amount: punishment, text: formatCount(punishment), color: PUNISHMENT_COLOR },
        ]}
      />
      <p class="note">{messages.synapses(formatCount(strengthened), formatCount(weakened))}</p>
    </>
  );
}

interface Props {
  lessons: MoveLesson[];
  /** The number of moves on the replayed board. */
  moveCount: number;
  onSeek: (moveCount: number) => void;
}

/** Steps through the learning updates of one game. */
export function LessonView({ lessons, moveCount, onSeek }: Props) {
  const current = lessons.find(({ number }) => number === moveCount);
  const previous = lessons.findLast(({ number }) => number < moveCount) ?? lessons[lessons.length - 1];
  const next = lessons.find(({ number }) => number > moveCount) ?? lessons[0];
  return (
    <section class="lesson" aria-label={messages.title}>
      <div class="row">
        <h4 class="grow">{messages.title}</h4>
        <IconButton icon={ChevronsLeft} label={messages.previous} onClick={() => onSeek(previous.number)} />
        <IconButton icon={ChevronsRight} label={messages.next} onClick={() => onSeek(next.number)} />
      </div>
      {current ? <LessonDetails lesson={current} /> : <p class="note">{messages.summary(lessons.length)}</p>}
    </section>
  );
}
