/** The seven steps from a position to a learning update. */
import type { FunctionComponent } from "preact";
import { formatChannels } from "../../games/channels";
import { formatMove, getMovePoints } from "../../games/coordinates";
import { FlatBoard } from "../../games/FlatBoard";
import { createExpectedLineMarkers, createMoveMarker, createValueMarkers } from "../../games/markers";
import { defineMessages, formatList } from "../../i18n/language";
import { formatCount, formatPercent, formatSigned } from "../../i18n/numbers";
import { GROUP_COLORS, PUNISHMENT_COLOR, REWARD_COLOR } from "../../palette";
import type { Explanation } from "../../protocol";
import { session } from "../../state/session";
import { BarChart } from "../../widgets/BarChart";
import { CanvasImage } from "../../widgets/CanvasImage";
import { noLessonMessages, type StepName, stepTitles } from "./stepText";
import { formatValueArithmetic } from "./valueArithmetic";

const NEUTRAL_COLOR = "#66738c";
const VERDICT_COLOR = "#dfe6f3";
const MAX_CANDIDATE_COUNT = 5;
const MAX_CAPTION_CHANNEL_COUNT = 2;

const messages = defineMessages({
  noChannels: ["no lines here", "此处没有连线"],
  moreChannels: [(count: number) => `${count} more`, (count) => `另外 ${count} 项`],
  fired: [
    (cells: string, fraction: string) => `${cells} cells fired (${fraction})`,
    (cells, fraction) => `${cells} 个细胞放电（${fraction}）`,
  ],
  approach: ["approach", "趋近"],
  avoid: ["avoid", "回避"],
  raced: [(count: number) => `spikes, in a race of ${count}`, (count) => `放电数；共 ${count} 步棋参赛`],
  best: ["Best move", "最佳着法"],
  better: [(move: string) => `${move} was better`, (move) => `${move} 更好`],
  scores: ["the teacher's scores", "教师的打分"],
  noVerdict: ["No teacher scored this move.", "没有教师为这步棋打分。"],
  reward: ["reward", "奖励"],
  punishment: ["punish", "惩罚"],
  noSurprise: ["No surprise", "不出所料"],
  spikes: [(spikes: string) => `${spikes} spikes`, (spikes) => `${spikes} 次放电`],
  dopamineCells: ["from PAM and PPL1 cells", "来自 PAM 与 PPL1 细胞"],
  stronger: ["stronger", "增强"],
  weaker: ["weaker", "减弱"],
  largest: [
    (type: string, change: string) => `most: onto ${type}, ${change}`,
    (type, change) => `最大：通往 ${type}，${change}`,
  ],
});

type StepContent = FunctionComponent<{ explanation: Explanation }>;

function createCountBar(label: string, amount: number, color: string) {
  return { label, amount, text: formatCount(amount), color };
}

export function ExplanationBoard({ explanation, isCropped }: { explanation: Explanation; isCropped?: boolean }) {
  const { position, values, move, expected_line } = explanation;
  return (
    <FlatBoard
      label={stepTitles.stimulus}
      game={session.game}
      position={position}
      markers={[
        ...(isCropped || expected_line.length < 2
          ? createValueMarkers(values)
          : createExpectedLineMarkers(expected_line)),
        createMoveMarker(move, "chosen", "#ffffff"),
      ]}
      focusPoint={isCropped ? getMovePoints(move)[0] : undefined}
    />
  );
}

const StimulusStep: StepContent = ({ explanation }) => {
  const labels = formatChannels(explanation, session.game);
  const hiddenCount = labels.length - MAX_CAPTION_CHANNEL_COUNT;
  const caption = [
    ...labels.slice(0, MAX_CAPTION_CHANNEL_COUNT),
    ...(hiddenCount > 0 ? [messages.moreChannels(hiddenCount)] : []),
  ];
  return (
    <>
      <ExplanationBoard explanation={explanation} isCropped />
      <p>{formatList(caption) || messages.noChannels}</p>
    </>
  );
};

const KenyonStep: StepContent = ({ explanation: { kenyon } }) => {
  const [width, height] = [170, 96];
  const columnCount = Math.ceil(Math.sqrt((kenyon.cells * width) / height));
  const drawCells = (context: CanvasRenderingContext2D) => {
    const pitch = width / columnCount;
    const active = new Set(kenyon.active);
    for (let cell = 0; cell < kenyon.cells; cell++) {
      context.fillStyle = active.has(cell) ? GROUP_COLORS.kenyon : "#232b3d";
      context.fillRect(pitch * (cell % columnCount), pitch * Math.floor(cell / columnCount), 0.8 * pitch, 0.8 * pitch);
    }
  };
  return (
    <>
      <CanvasImage label={stepTitles.kenyon} width={width} height={height} draw={drawCells} dependencies={[kenyon]} />
      <p>{messages.fired(formatCount(kenyon.active.length), formatPercent(kenyon.active.length / kenyon.cells))}</p>
    </>
  );
};

const ValueStep: StepContent = ({ explanation }) => {
  const { approach, avoid, equation } = formatValueArithmetic(explanation);
  return (
    <>
      <strong>{formatSigned(explanation.value)}</strong>
      <BarChart
        bars={[
          { label: messages.approach, amount: explanation.approach, text: approach, color: GROUP_COLORS.mbon },
          { label: messages.avoid, amount: explanation.avoid, text: avoid, color: NEUTRAL_COLOR },
        ]}
      />
      <p class="equation">{equation}</p>
    </>
  );
};

const SelectionStep: StepContent = ({ explanation: { race, move } }) => (
  <>
    <BarChart
      bars={race
        .slice(0, MAX_CANDIDATE_COUNT)
        .map(({ point, spikes }) =>
          createCountBar(formatMove(point), spikes, point === move ? GROUP_COLORS.descending : NEUTRAL_COLOR),
        )}
    />
    <p>{messages.raced(race.length)}</p>
  </>
);

function NoLesson({ explanation: { no_lesson } }: { explanation: Explanation }) {
  return <div class="note">{noLessonMessages[no_lesson ?? "no_update"]}</div>;
}

const VerdictStep: StepContent = ({ explanation: { verdict, move } }) => {
  if (!verdict) return <div class="note">{messages.noVerdict}</div>;
  const { score, best, best_score } = verdict;
  const createBar = (label: string, amount: number, color: string) => ({
    label: formatMove(label),
    amount,
    text: amount.toFixed(score.toFixed(2) === best_score.toFixed(2) && score < best_score ? 4 : 2),
    color,
  });
  const isBest = score >= best_score;
  return (
    <>
      <strong>{isBest ? messages.best : messages.better(formatMove(best))}</strong>
      <BarChart
        maxAmount={1}
        bars={[createBar(move, score, VERDICT_COLOR), ...(isBest ? [] : [createBar(best, best_score, NEUTRAL_COLOR)])]}
      />
      <p>{messages.scores}</p>
    </>
  );
};

const DopamineStep: StepContent = ({ explanation }) => {
  if (!explanation.dopamine) return <NoLesson explanation={explanation} />;
  const { reward, punishment } = explanation.dopamine;
  return (
    <>
      <strong>
        {reward + punishment > 0 ? messages.spikes(formatCount(reward + punishment)) : messages.noSurprise}
      </strong>
      <BarChart
        bars={[
          createCountBar(messages.reward, reward, REWARD_COLOR),
          createCountBar(messages.punishment, punishment, PUNISHMENT_COLOR),
        ]}
      />
      <p>{messages.dopamineCells}</p>
    </>
  );
};

const SynapseStep: StepContent = ({ explanation }) => {
  if (!explanation.synapses) return <NoLesson explanation={explanation} />;
  const { strengthened, weakened, largest } = explanation.synapses;
  return (
    <>
      <strong>{formatCount(strengthened + weakened)}</strong>
      <BarChart
        bars={[
          createCountBar(messages.stronger, strengthened, GROUP_COLORS.kenyon),
          createCountBar(messages.weaker, weakened, GROUP_COLORS.projection),
        ]}
      />
      <p>{largest[0] && messages.largest(largest[0].mbon_type, largest[0].change.toPrecision(2))}</p>
    </>
  );
};

/** `groups` are the neuron groups that the brains highlight while the step is selected. */
export const STEPS: { name: StepName; color: string; groups: string[]; Content: StepContent }[] = [
  { name: "stimulus", color: GROUP_COLORS.projection, groups: ["projection"], Content: StimulusStep },
  { name: "kenyon", color: GROUP_COLORS.kenyon, groups: ["kenyon"], Content: KenyonStep },
  { name: "value", color: GROUP_COLORS.mbon, groups: ["mbon"], Content: ValueStep },
  { name: "selection", color: GROUP_COLORS.descending, groups: ["descending"], Content: SelectionStep },
  { name: "verdict", color: VERDICT_COLOR, groups: [], Content: VerdictStep },
  { name: "dopamine", color: REWARD_COLOR, groups: ["pam", "ppl1"], Content: DopamineStep },
  { name: "synapses", color: GROUP_COLORS.kenyon, groups: ["kenyon", "mbon"], Content: SynapseStep },
];
