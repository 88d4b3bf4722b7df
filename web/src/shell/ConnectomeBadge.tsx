import { ChevronDown, Download } from "lucide-preact";
import { useState } from "preact/hooks";
import { defineMessages, translateCode } from "../i18n/language";
import { formatCount, formatMegabytes } from "../i18n/numbers";
import { isJobActive, JobRow } from "../panels/JobRow";
import { canControl, hasFeature, sendCommand, session } from "../state/session";
import { Dialog } from "../widgets/Dialog";

const bodyLabels = defineMessages({
  procedural: ["drawn body", "自绘身体"],
  flybody: ["flybody", "flybody"],
});

const messages = defineMessages({
  title: ["Connectome and body", "连接组与身体"],
  wiring: [(name: string) => `${name} wiring`, (name) => `${name} 连接组`],
  generated: ["generated", "人工生成"],
  size: [
    (neurons: string, edges: string) => `${neurons} neurons and ${edges} connections in each fly.`,
    (neurons, edges) => `每只果蝇有 ${neurons} 个神经元、${edges} 条连接。`,
  ],
  standIn: [
    "This is a stand-in: wiring generated to resemble the published figures. It was not measured in an animal.",
    "这是替身：按已发表的统计数字生成的连接，并非从真实动物身上测得。",
  ],
  procedural: [
    "This body is flygo's own drawing, with the joints and masses of the anatomical model, flybody.",
    "这个身体由 flygo 自行绘制，关节和质量与解剖模型 flybody 一致。",
  ],
  flybody: ["This is the anatomical body, flybody.", "这是解剖学身体模型 flybody。"],
  getConnectome: [(size: string) => `Get the real MaleCNS (${size})`, (size) => `下载真实的 MaleCNS（${size}）`],
  getBody: [(size: string) => `Get the anatomical body (${size})`, (size) => `下载解剖学身体（${size}）`],
  afterwards: [
    "The table plays on during a download, and then starts again with it. Your present flies are kept.",
    "下载期间棋桌照常进行，完成后会用它重新启动，现有的果蝇都会保留。",
  ],
});

/** Names the connectome and body in use, and offers the downloads that replace synthetic ones. */
export function ConnectomeBadge() {
  const [isOpen, setOpen] = useState(false);
  const job = session.jobs.findLast(({ kind }) => kind === "download");
  const renderDownloadButton = (what: "connectome" | "body", formatLabel: (size: string) => string) => {
    const bytes = session.downloads[what];
    const isBusy = job !== undefined && isJobActive(job);
    return (
      bytes !== null &&
      hasFeature("downloads") && (
        <button
          type="button"
          class="primary"
          disabled={!canControl.value || isBusy}
          onClick={() => sendCommand({ type: "download", what, unique: true })}
        >
          <Download size={14} /> {formatLabel(formatMegabytes(bytes))}
        </button>
      )
    );
  };
  return (
    <>
      <button type="button" class="badge" aria-haspopup="dialog" onClick={() => setOpen(true)}>
        {session.is_stand_in && <span class="tag warning">{messages.generated}</span>}
        {messages.wiring(session.connectome)} · {translateCode(bodyLabels, session.body)} <ChevronDown size={14} />
      </button>
      {isOpen && (
        <Dialog title={messages.title} onClose={() => setOpen(false)}>
          <h3>{messages.wiring(session.connectome)}</h3>
          <p>
            {messages.size(formatCount(session.neurons), formatCount(session.edges))}{" "}
            {session.is_stand_in && messages.standIn}
          </p>
          {renderDownloadButton("connectome", messages.getConnectome)}
          <h3>{translateCode(bodyLabels, session.body)}</h3>
          <p>{session.body === "flybody" ? messages.flybody : messages.procedural}</p>
          {renderDownloadButton("body", messages.getBody)}
          {job && <JobRow job={job} />}
          {hasFeature("downloads") && Object.values(session.downloads).some(Boolean) && (
            <p class="note">{messages.afterwards}</p>
          )}
        </Dialog>
      )}
    </>
  );
}
