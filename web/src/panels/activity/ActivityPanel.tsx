import { defineMessages, translateCode } from "../../i18n/language";
import { formatSigned } from "../../i18n/numbers";
import { PUNISHMENT_COLOR, REWARD_COLOR, SIDE_COLORS } from "../../palette";
import type { Side } from "../../protocol";
import { groupNames, selectedGroups } from "../../state/neuronGroups";
import { getPlayerLabel, hasFly, SIDES } from "../../state/players";
import { seatChanges } from "../../state/seatChanges";
import { hasFeature, samples, session } from "../../state/session";
import { Card } from "../../widgets/Card";
import { LineChart, type Series } from "../../widgets/LineChart";
import { SensesControl } from "../table/settingControls";
import { type ChanceComparison, compareWithChance, findSensesSwitches, getDistinguishingDigits } from "./correlation";

const messages = defineMessages({
  rates: ["Firing rate (Hz)", "放电率（Hz）"],
  allNeurons: ["all neurons", "全部神经元"],
  ratesMeaning: [
    "Spikes a second, averaged over the cells. Pick a population in the legend to see its own rate.",
    "每秒放电次数，按细胞取平均。在图例中选一个神经元群，可看它自己的放电率。",
  ],
  dopamine: ["Dopamine (Hz)", "多巴胺（Hz）"],
  dopamineMeaning: [
    "Reward cells (PAM) are drawn upwards and punishment cells (PPL1) downwards. A burst is a surprise.",
    "奖励细胞（PAM）向上画，惩罚细胞（PPL1）向下画。每次爆发都代表一次意外。",
  ],
  structural: ["Structural r", "结构相关 r"],
  structuralMeaning: ["Are the same neurons busy in both brains?", "两个大脑里活跃的是不是同一批神经元？"],
  fluctuation: ["Fluctuation r", "波动相关 r"],
  fluctuationMeaning: ["Do the brains rise and fall together, moment by moment?", "两个大脑是否每时每刻同起同落？"],
  chanceBand: ["chance band", "随机范围"],
  bandRange: [
    (low: string, high: string) => `Unrelated moments give ${low} to ${high}.`,
    (low, high) => `不相干的时刻配对得到 ${low} 到 ${high}。`,
  ],
  eyes: ["own eyes", "自己看"],
  direct: ["direct senses", "直接输入"],
  measuredWith: [(senses: string) => `Measured with ${senses}.`, (senses) => `测量时的感官：${senses}。`],
  undefinedMeaning: [
    "Undefined: a brain was silent, or nothing in it varied, so there is nothing to compare.",
    "无定义：有一个大脑没有放电，或活动毫无变化，无从比较。",
  ],
  notMeasured: [
    "It is measured once two flies have studied the same position.",
    "两只果蝇思考过同一局面之后才能测量。",
  ],
  player: ["new player", "换了棋手"],
  manipulation: ["cells changed", "细胞状态改变"],
  seconds: ["s", "秒"],
});

const comparisonLabels = defineMessages<Record<ChanceComparison, string>>({
  within: ["within chance", "在随机范围内"],
  beyond: ["beyond chance", "超出随机范围"],
  undefined: ["undefined", "无定义"],
  noBand: ["too short to test", "时间太短，无法检验"],
});

function SampleChart({ lines, minRange }: { lines: Series[]; minRange: [number, number] }) {
  const annotations = [
    ...findSensesSwitches(samples.value).map(({ timeS, senses }) => ({ x: timeS, label: messages[senses] })),
    ...seatChanges.value
      .filter(({ epoch }) => epoch === session.epoch)
      .map(({ timeS, kind }) => ({ x: timeS, label: messages[kind] })),
  ];
  const timesS = samples.value.map(({ time_s }) => time_s);
  return <LineChart x={timesS} xUnit={messages.seconds} lines={lines} minRange={minRange} annotations={annotations} />;
}

function getRates(side: Side, group?: string): (number | null)[] {
  return samples.value.map(({ sides }) => (group ? sides[side]?.rates_hz[group] : sides[side]?.rate_hz) ?? null);
}

function RateCard() {
  const [group] = selectedGroups.value;
  const lines = SIDES.filter(hasFly).map((side) => ({
    label: getPlayerLabel(side),
    color: SIDE_COLORS[side],
    values: getRates(side, group),
  }));
  return (
    <Card
      title={messages.rates}
      aside={<span class="note">{group ? translateCode(groupNames, group) : messages.allNeurons}</span>}
    >
      <SampleChart lines={lines} minRange={[0, 0.1]} />
      <p class="note">{messages.ratesMeaning}</p>
    </Card>
  );
}

function DopamineCard() {
  const lines = SIDES.filter(hasFly).flatMap((side) => [
    { label: `${getPlayerLabel(side)} PAM`, color: REWARD_COLOR, dashed: side === 1, values: getRates(side, "pam") },
    {
      label: "PPL1",
      color: PUNISHMENT_COLOR,
      dashed: side === 1,
      values: getRates(side, "ppl1").map((rate) => rate && -rate),
    },
  ]);
  return (
    <Card title={messages.dopamine}>
      <SampleChart lines={lines} minRange={[-1, 1]} />
      <p class="note">{messages.dopamineMeaning}</p>
    </Card>
  );
}

function CorrelationCard({ kind }: { kind: "structural" | "fluctuation" }) {
  const { correlation } = session;
  const [r, band] = [correlation?.[`${kind}_r`] ?? null, correlation?.[`${kind}_band`] ?? null];
  const comparison = compareWithChance(r, band);
  const formatR = (value: number) => formatSigned(value, getDistinguishingDigits(r ?? 0, band));
  const getBandEnds = (end: number) => samples.value.map((sample) => sample[`${kind}_band`]?.[end] ?? null);
  const lines = [
    { label: messages.chanceBand, color: "#8b97ad55", values: getBandEnds(1), lowerValues: getBandEnds(0) },
    { label: "r", color: "#ffc933", values: samples.value.map((sample) => sample[`${kind}_r`]) },
  ];
  const sentences = [
    messages[`${kind}Meaning`],
    correlation ? messages.measuredWith(messages[correlation.senses]) : messages.notMeasured,
    correlation && r === null && messages.undefinedMeaning,
    r !== null && band && messages.bandRange(formatR(band[0]), formatR(band[1])),
  ];
  const aside = correlation && (
    <>
      <span class={comparison === "beyond" ? "tag warning" : "tag"}>{comparisonLabels[comparison]}</span>
      {r !== null && <output aria-live="off">{formatR(r)}</output>}
    </>
  );
  return (
    <Card title={messages[kind]} aside={aside}>
      <SampleChart lines={lines} minRange={kind === "structural" ? [0, 1] : [-0.1, 0.1]} />
      <p class="note">{sentences.filter(Boolean).join(" ")}</p>
      {kind === "fluctuation" && hasFeature("vision") && <SensesControl />}
    </Card>
  );
}

export function ActivityPanel() {
  return (
    <div class="cards charts">
      <RateCard />
      <DopamineCard />
      {hasFeature("correlation") && (
        <>
          <CorrelationCard kind="structural" />
          <CorrelationCard kind="fluctuation" />
        </>
      )}
    </div>
  );
}
