import { defineMessages, translateCode } from "../../i18n/language";
import { formatCount, formatPercent } from "../../i18n/numbers";
import { formatPlayer } from "../../i18n/players";
import { GROUP_COLORS } from "../../palette";
import type { ExamResult } from "../../protocol";
import { type Bar, BarChart } from "../../widgets/BarChart";
import { Card } from "../../widgets/Card";

const puzzleLabels = defineMessages({
  win_in_one: ["Win in one", "一步取胜"],
  must_block: ["Must block", "必须封堵"],
  unstoppable_four: ["Unstoppable four", "做出杀棋"],
  stop_open_three: ["Stop an open three", "防守活三"],
  mate_in_1: ["Mate in one", "一步将死"],
  prevent_mate: ["Prevent mate", "防止被将死"],
});

const messages = defineMessages({
  lastExam: ["Last exam", "最近一次考试"],
  noExam: ["It has sat no exam yet.", "它还没参加过考试。"],
  age: [
    (games: string, since: number) =>
      `Sat at the age of ${games} games${since > 0 ? `, ${formatCount(since)} games ago` : ""}.`,
    (games, since) => `考试时已下过 ${games} 局${since > 0 ? `，此后又下了 ${formatCount(since)} 局` : ""}。`,
  ],
  legend: ["Scores with 95% intervals, then shares of puzzles solved.", "先是得分率（附 95% 置信区间），后是解题率。"],
  comparison: ["Before and after training", "训练前后对比"],
  before: [(games: string) => `Before (${games} games)`, (games) => `训练前（${games} 局）`],
  after: [(games: string) => `After (${games} games)`, (games) => `训练后（${games} 局）`],
});

function listExamBars({ ladder, puzzles }: ExamResult): Bar[] {
  return [
    ...ladder.map(({ opponent, score, interval }) => ({
      label: formatPlayer(opponent),
      amount: score,
      text: `${formatPercent(score)} (${interval.map(formatPercent).join("–")})`,
      color: GROUP_COLORS.kenyon,
    })),
    ...Object.entries(puzzles).map(([kind, fraction]) => ({
      label: translateCode(puzzleLabels, kind),
      amount: fraction,
      text: formatPercent(fraction),
      color: GROUP_COLORS.projection,
    })),
  ];
}

export function ExamCard({ exam, currentGames }: { exam?: ExamResult; currentGames: number }) {
  return (
    <Card title={messages.lastExam} aside={exam?.elo != null && <output>Elo {formatCount(exam.elo)}</output>}>
      {exam ? (
        <>
          <p>{messages.age(formatCount(exam.games), currentGames - exam.games)}</p>
          <BarChart maxAmount={1} bars={listExamBars(exam)} />
          <p class="note">{messages.legend}</p>
        </>
      ) : (
        <p class="placeholder">{messages.noExam}</p>
      )}
    </Card>
  );
}

export function ExamComparison({ before, after }: { before: ExamResult; after: ExamResult }) {
  const earlierBars = listExamBars(before);
  return (
    <table class="comparison" aria-label={messages.comparison}>
      <thead>
        <tr>
          <td />
          <th scope="col">{messages.before(formatCount(before.games))}</th>
          <th scope="col">{messages.after(formatCount(after.games))}</th>
        </tr>
      </thead>
      <tbody>
        {listExamBars(after).map(({ label, text, amount }) => {
          const earlier = earlierBars.find((bar) => bar.label === label);
          return (
            <tr key={label}>
              <th scope="row">{label}</th>
              <td>{earlier?.text ?? "–"}</td>
              <td class={earlier && amount > earlier.amount ? "improved" : ""}>{text}</td>
            </tr>
          );
        })}
      </tbody>
    </table>
  );
}
