import { jobLabels } from "../i18n/events";
import { defineMessages } from "../i18n/language";
import { formatCount, formatMegabytes, formatPercent } from "../i18n/numbers";
import type { Job, JobPhase, JobStatus } from "../protocol";
import { canControl, sendCommand } from "../state/session";
import { ErrorText } from "../widgets/ErrorText";
import { ProgressBar } from "../widgets/ProgressBar";

/** A smaller total counts something else, such as the wait before a retry. */
const MIN_DOWNLOAD_BYTES = 1e6;

const statusLabels = defineMessages<Record<Exclude<JobStatus, "running">, string>>({
  queued: ["waiting its turn", "排队中"],
  done: ["done", "已完成"],
  failed: ["failed", "失败"],
  cancelled: ["stopped", "已停止"],
});

const phaseLabels = defineMessages<Record<JobPhase, string>>({
  queued: ["starting", "正在启动"],
  loading: ["waking the fly", "正在唤醒果蝇"],
  exam_before: ["exam before training", "训练前的考试"],
  training: ["training", "训练中"],
  exam: ["sitting the exam", "考试中"],
  exam_after: ["exam after training", "训练后的考试"],
  downloading: ["downloading", "下载中"],
  preparing: ["preparing", "准备中"],
  choosing: ["running trials", "试验中"],
});

const messages = defineMessages({
  stop: ["Stop", "停止"],
  games: [
    (done: string, left: string) => `${done} games done, ${left} left`,
    (done, left) => `已完成 ${done} 局，还剩 ${left} 局`,
  ],
});

export const isJobActive = ({ status }: Job): boolean => status === "queued" || status === "running";

function formatJobAmount({ kind, status, phase, done, total, phase_fraction }: Job): string | null {
  const gameCounts =
    kind === "train" && total > 0 ? messages.games(formatCount(done), formatCount(total - done)) : null;
  if (status !== "running") return status === "done" ? null : gameCounts;
  if (gameCounts && (phase === "training" || phase === "exam")) return gameCounts;
  if (phase === "downloading" && total > MIN_DOWNLOAD_BYTES)
    return `${formatMegabytes(done)} / ${formatMegabytes(total)}`;
  return phase_fraction === null ? null : formatPercent(phase_fraction);
}

export function formatJobStatus(job: Job): string {
  const label = job.status === "running" ? phaseLabels[job.phase] : statusLabels[job.status];
  return [label, formatJobAmount(job)].filter(Boolean).join(" · ");
}

export function JobProgress({ job }: { job: Job }) {
  const usesFraction = job.phase_fraction !== null && job.phase !== "training";
  const [done, total] = usesFraction ? [job.phase_fraction ?? 0, 1] : [job.done, job.total];
  return <ProgressBar label={jobLabels[job.kind]} done={done} total={total} />;
}

export function JobRow({ job }: { job: Job }) {
  return (
    <div class={`job ${job.status}`}>
      <div class="row">
        <span class="grow">
          {jobLabels[job.kind]} {job.fly && <b>{job.fly}</b>} <span class="status">{formatJobStatus(job)}</span>
        </span>
        {isJobActive(job) && (
          <button
            type="button"
            disabled={!canControl.value}
            onClick={() => sendCommand({ type: "cancel", job: job.id })}
          >
            {messages.stop}
          </button>
        )}
      </div>
      {job.status === "running" && <JobProgress job={job} />}
      <ErrorText error={job.error} />
    </div>
  );
}
