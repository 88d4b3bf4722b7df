import { defineMessages } from "../../i18n/language";
import { formatCount } from "../../i18n/numbers";
import { GROUP_COLORS } from "../../palette";
import type { FlySummary, Job } from "../../protocol";
import { canControl, sendCommand, session } from "../../state/session";
import { Card } from "../../widgets/Card";
import { CountInput, Form } from "../../widgets/forms";
import { LineChart } from "../../widgets/LineChart";
import { isJobActive, JobRow } from "../JobRow";
import { ExamComparison } from "./examViews";

const MAX_FINISHED_JOB_COUNT = 2;
const MAX_TRAINING_GAME_COUNT = 100_000;

const messages = defineMessages({
  title: [(fly: string) => `School for ${fly}`, (fly) => `${fly} 的学校`],
  trainingGames: ["Training games", "训练局数"],
  train: ["Send to training camp", "送去训练营"],
  trainWithExams: ["Exam, train, exam", "考试、训练、再考试"],
  continue: [(games: string) => `Continue: ${games} games left`, (games) => `继续训练：还剩 ${games} 局`],
  examGames: ["Exam games against each opponent", "考试中对每个对手的局数"],
  exam: ["Sit an exam", "参加考试"],
  games: ["games", "局"],
  liveScore: ["score in its latest training games", "最近几局训练的得分率"],
  quota: [
    (left: string, quota: string) => `${left} of ${quota} training games left this hour.`,
    (left, quota) => `本小时还可训练 ${left} 局（共 ${quota} 局）。`,
  ],
});

function LiveCurve({ curve }: Pick<Job, "curve">) {
  const line = { label: messages.liveScore, color: GROUP_COLORS.kenyon, values: curve.map(({ score }) => score) };
  return <LineChart x={curve.map(({ games }) => games)} xUnit={messages.games} lines={[line]} minRange={[0, 1]} />;
}

function JobDetails({ job }: { job: Job }) {
  const { result, curve } = job;
  if (result?.kind === "train" && result.before && result.after)
    return <ExamComparison before={result.before} after={result.after} />;
  return curve.length > 1 ? <LiveCurve curve={curve} /> : null;
}

export function TrainingCard({ fly }: { fly: FlySummary }) {
  const { name, games, goal } = fly;
  const { visitor } = session;
  const jobs = session.jobs.filter((job) => job.fly === name && (job.kind === "train" || job.kind === "exam"));
  const listedJobs = [
    ...jobs.filter(isJobActive),
    ...jobs
      .filter((job) => !isJobActive(job))
      .slice(-MAX_FINISHED_JOB_COUNT)
      .reverse(),
  ];
  const latestTraining = listedJobs.find(({ kind }) => kind === "train");
  const isTraining = latestTraining !== undefined && isJobActive(latestTraining);
  const startTraining = (fields: FormData, _: HTMLFormElement, submitter: string) =>
    sendCommand({
      type: "train",
      fly: name,
      games: Number(fields.get("games")),
      exams: submitter === "exams",
      unique: true,
    });
  const startExam = (fields: FormData) =>
    sendCommand({ type: "exam", player: `fly:${name}`, games: Number(fields.get("games")), unique: true });
  return (
    <Card title={messages.title(name)}>
      <Form onSubmit={startTraining}>
        <CountInput
          name="games"
          label={messages.trainingGames}
          initial={visitor?.training_burst ?? 50}
          min={1}
          max={visitor?.training_quota ?? MAX_TRAINING_GAME_COUNT}
        />
        {messages.games}
        <button type="submit" class="primary grow">
          {messages.train}
        </button>
        <button type="submit" value="exams" class="grow">
          {messages.trainWithExams}
        </button>
      </Form>
      <Form onSubmit={startExam}>
        <CountInput name="games" label={messages.examGames} initial={20} min={2} max={1000} />
        {messages.games}
        <button type="submit" class="grow">
          {messages.exam}
        </button>
      </Form>
      {visitor && (
        <p class="note">
          {messages.quota(formatCount(visitor.training_games_left), formatCount(visitor.training_quota))}
        </p>
      )}
      {goal > games && !isTraining && (
        <button
          type="button"
          disabled={!canControl.value}
          onClick={() => sendCommand({ type: "continue_training", fly: name, unique: true })}
        >
          {messages.continue(formatCount(goal - games))}
        </button>
      )}
      {listedJobs.map((job) => (
        <JobRow key={job.id} job={job} />
      ))}
      {latestTraining && <JobDetails job={latestTraining} />}
    </Card>
  );
}
