import { useRef } from "preact/hooks";
import { defineMessages } from "../../i18n/language";
import { formatCount } from "../../i18n/numbers";
import { formatPlayer } from "../../i18n/players";
import { GROUP_COLORS } from "../../palette";
import type { FlyProfile, FlySummary, MemoryMap } from "../../protocol";
import { transport } from "../../state/session";
import { useQuery } from "../../state/useQuery";
import { CanvasImage } from "../../widgets/CanvasImage";
import { Card, StatisticList } from "../../widgets/Card";
import { ErrorText } from "../../widgets/ErrorText";
import { LineChart } from "../../widgets/LineChart";
import { ExamCard } from "./examViews";
import { computeMovingScore, SCORE_WINDOW } from "./learningCurve";
import { TrainingLog } from "./TrainingLog";

const messages = defineMessages({
  curve: ["Learning curve", "学习曲线"],
  noCurve: ["Training camp draws this curve.", "去过训练营后，这里会画出曲线。"],
  against: [(opponent: string) => `score against ${opponent}`, (opponent) => `对${opponent}的得分率`],
  movingScore: [(games: number) => `score in its last ${games} games`, (games) => `最近 ${games} 局的得分率`],
  games: ["games", "局"],
  wins: ["wins", "胜"],
  losses: ["losses", "负"],
  dopamine: ["dopamine events", "多巴胺事件"],
  memory: ["Memory map", "记忆图"],
  memoryMeaning: [
    "Kenyon cells across, MBONs down. Gold synapses have grown stronger and blue ones weaker.",
    "横向是肯扬细胞，纵向是 MBON。金色的突触变强了，蓝色的变弱了。",
  ],
  approach: ["approach", "趋近"],
  avoid: ["avoid", "回避"],
});

/** Plots the periodic evaluations, or the moving score of the training games until there are two evaluations. */
function LearningCurve({ curve, journal }: FlyProfile) {
  const opponent = curve.at(-1)?.opponent ?? "";
  const evaluations = curve.filter((point) => point.opponent === opponent);
  const hasEvaluations = evaluations.length > 1;
  const points = hasEvaluations ? evaluations : computeMovingScore(journal);
  if (points.length === 0) return <p class="placeholder">{messages.noCurve}</p>;
  const line = {
    label: hasEvaluations ? messages.against(formatPlayer(opponent)) : messages.movingScore(SCORE_WINDOW),
    color: GROUP_COLORS.kenyon,
    values: points.map(({ score }) => score),
  };
  return <LineChart x={points.map(({ games }) => games)} xUnit={messages.games} lines={[line]} minRange={[0, 1]} />;
}

function MemoryMapImage({ memory }: { memory: MemoryMap }) {
  const [width, height, labelWidth, gap] = [420, 150, 52, 6];
  const drawMap = (context: CanvasRenderingContext2D) => {
    const maxGain = Math.max(...memory.gains.flat().map(Math.abs), 0.05);
    const cellWidth = (width - labelWidth) / memory.columns;
    const cellHeight = (height - gap) / memory.rows.length;
    let top = 0;
    for (const isApproach of [true, false]) {
      const rows = memory.gains.filter((_, row) => memory.rows[row].valence > 0 === isApproach);
      context.globalAlpha = 1;
      context.fillStyle = "#8b97ad";
      context.font = "10px 'IBM Plex Sans', sans-serif";
      context.fillText(isApproach ? messages.approach : messages.avoid, 0, top + (rows.length * cellHeight) / 2 + 3);
      context.fillStyle = "#070a12";
      context.fillRect(labelWidth, top, width, rows.length * cellHeight);
      for (const gains of rows) {
        gains.forEach((gain, column) => {
          context.fillStyle = gain > 0 ? GROUP_COLORS.kenyon : GROUP_COLORS.projection;
          context.globalAlpha = Math.sqrt(Math.abs(gain) / maxGain);
          context.fillRect(labelWidth + column * cellWidth, top, cellWidth, cellHeight);
        });
        top += cellHeight;
      }
      top += gap;
    }
  };
  return (
    <CanvasImage
      label={messages.memory}
      width={width}
      height={height}
      draw={drawMap}
      dependencies={[memory, messages.avoid]}
    />
  );
}

export function FlyProfileCards({ fly, isActive }: { fly: FlySummary; isActive: boolean }) {
  // A hidden panel keeps its revision, so that it sends no query.
  const revision = useRef(fly.revision);
  if (isActive) revision.current = fly.revision;
  const { data: profile, error } = useQuery(() => transport.query("getFlyProfile", fly.name), [revision.current]);
  if (!profile) return <ErrorText error={error} />;
  return (
    <>
      <Card title={messages.curve}>
        <LearningCurve {...profile} />
        <StatisticList
          statistics={[
            [messages.games, formatCount(profile.games)],
            [messages.wins, formatCount(profile.wins)],
            [messages.losses, formatCount(profile.losses)],
            [messages.dopamine, formatCount(profile.dopamine_events)],
          ]}
        />
      </Card>
      <ExamCard exam={profile.exams.at(-1)} currentGames={profile.games} />
      <Card title={messages.memory}>
        <MemoryMapImage memory={profile.memory} />
        <p class="note">{messages.memoryMeaning}</p>
      </Card>
      <TrainingLog profile={profile} />
    </>
  );
}
