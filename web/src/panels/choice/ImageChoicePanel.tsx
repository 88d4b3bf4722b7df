import { useState } from "preact/hooks";
import { defineMessages } from "../../i18n/language";
import { formatMegabytes, formatPercent } from "../../i18n/numbers";
import type { ChoiceResult, Picture, Side } from "../../protocol";
import { SIDES } from "../../state/players";
import { limits, sendCommand, session } from "../../state/session";
import { BarChart } from "../../widgets/BarChart";
import { Card } from "../../widgets/Card";
import { DownloadLink } from "../../widgets/DownloadLink";
import { CountInput, Form } from "../../widgets/forms";
import { ScrollArea } from "../../widgets/ScrollArea";
import { SegmentedControl } from "../../widgets/SegmentedControl";
import { Select } from "../../widgets/Select";
import { JobRow } from "../JobRow";
import { PictureSlot, SLOT_COLORS, SLOT_LETTERS } from "./PictureSlot";
import { ShuffleButton } from "./ShuffleButton";

const messages = defineMessages({
  pictures: ["Two pictures", "两张图片"],
  formats: [(size: string) => `PNG or JPEG, up to ${size}`, (size) => `PNG 或 JPEG，最大 ${size}`],
  experiment: ["Experiment", "实验"],
  meaning: [
    "A tethered fly sees one picture on each side, and its neck motor neurons turn its head. Dopamine can teach it to prefer one. The sides swap between trials.",
    "一只被固定的果蝇左右各看到一张图片，由颈运动神经元转动头部。多巴胺可以教它偏爱其中一张。每次试验左右互换。",
  ],
  fly: ["Fly", "果蝇"],
  conditioning: ["Conditioning", "条件训练"],
  reward: [(picture: string) => `Reward ${picture}`, (picture) => `奖励 ${picture}`],
  untrained: ["No reward", "不奖励"],
  trials: ["trials", "次试验"],
  run: ["Run the trials", "开始试验"],
  oneEye: [
    "With one eye it saw the pictures in turn, and its MBONs' values are the measure.",
    "它只有一只眼，所以轮流看两张图片，并以 MBON 给出的价值作为判据。",
  ],
  results: ["Choices", "选择结果"],
  none: ["Choose two pictures and run the trials.", "选两张图片，然后开始试验。"],
  trialLegend: ["Each trial: the picture chosen, and the side it was on.", "每次试验：所选的图片，以及它在哪一侧。"],
});

function ChoiceResultView({ jobId, result }: { jobId: number; result: ChoiceResult }) {
  const { fly, pictures, shares, rewarded, measure, trials } = result;
  const bars = shares.map((fraction, slot) => ({
    label: `${SLOT_LETTERS[slot]} ${pictures[slot].name}`,
    amount: fraction,
    text: formatPercent(fraction),
    color: SLOT_COLORS[slot],
  }));
  return (
    <div class="outcome">
      <div class="row">
        <b class="grow">
          {fly} · {rewarded === null ? messages.untrained : messages.reward(pictures[rewarded].name)}
        </b>
        <DownloadLink file={{ kind: "trials", job: jobId }} label="CSV" />
      </div>
      <BarChart maxAmount={1} bars={bars} />
      <p class="note">
        {measure === "value" && messages.oneEye} {messages.trialLegend}
      </p>
      <p class="trials">
        {trials.map(({ trial, left, chosen }) => (
          <span key={trial} style={{ color: SLOT_COLORS[chosen] }}>
            {chosen === left ? `◂${SLOT_LETTERS[chosen]}` : `${SLOT_LETTERS[chosen] ?? "–"}▸`}
          </span>
        ))}
      </p>
    </div>
  );
}

export function ImageChoicePanel() {
  const [selectedFly, setSelectedFly] = useState<string | null>(null);
  const [rewarded, setRewarded] = useState<Side | null>(0);
  const [pictures, setPictures] = useState<(Picture | null)[]>([null, null]);
  const names = session.flies.map(({ name }) => name);
  const fly = selectedFly && names.includes(selectedFly) ? selectedFly : names[0];
  const jobs = session.jobs.filter(({ kind }) => kind === "choose").toReversed();
  const [first, second] = pictures;
  const startTrials = (fields: FormData) => {
    if (!first || !second) return;
    const trials = Number(fields.get("trials"));
    sendCommand({ type: "choose", fly, pictures: [first.id, second.id], rewarded, trials, unique: true });
  };
  return (
    <div class="cards thirds">
      <Card
        title={messages.pictures}
        aside={<span class="note">{messages.formats(formatMegabytes(limits.value.picture_bytes))}</span>}
      >
        <div class="picture-pickers">
          {SIDES.map((slot) => (
            <PictureSlot
              key={slot}
              slot={slot}
              picture={pictures[slot]}
              onChange={(picture) => setPictures((previous) => previous.with(slot, picture))}
            />
          ))}
        </div>
        <ShuffleButton source={first} onPicture={(picture) => setPictures((previous) => previous.with(1, picture))} />
      </Card>
      <Card title={messages.experiment}>
        <p class="note">{messages.meaning}</p>
        <div class="row wrap">
          <Select
            label={messages.fly}
            value={fly}
            options={names.map((name) => [name, name])}
            onSelect={setSelectedFly}
          />
          <SegmentedControl<Side | null>
            label={messages.conditioning}
            value={rewarded}
            onSelect={setRewarded}
            options={[
              ...SIDES.map((slot) => ({ value: slot, label: messages.reward(SLOT_LETTERS[slot]) })),
              { value: null, label: messages.untrained },
            ]}
          />
        </div>
        <Form onSubmit={startTrials}>
          <CountInput name="trials" label={messages.trials} initial={20} min={2} max={200} />
          {messages.trials}
          <button type="submit" class="primary grow" disabled={!first || !second || !fly}>
            {messages.run}
          </button>
        </Form>
      </Card>
      <Card title={messages.results}>
        {jobs.length === 0 && <p class="placeholder">{messages.none}</p>}
        <ScrollArea label={messages.results}>
          {jobs.map((job) =>
            job.result?.kind === "choose" ? (
              <ChoiceResultView key={job.id} jobId={job.id} result={job.result} />
            ) : (
              <JobRow key={job.id} job={job} />
            ),
          )}
        </ScrollArea>
      </Card>
    </div>
  );
}
