import { defineMessages } from "../i18n/language";
import { formatMegabytes } from "../i18n/numbers";
import icon from "../icon.svg";
import { ProgressBar } from "../widgets/ProgressBar";
import type { FailureCode } from "./errors";
import type { LoadStatus } from "./SiteWorker";

const failureMessages = defineMessages<Record<FailureCode, string>>({
  download: [
    "The download stopped. The files that arrived are kept, so trying again continues from there.",
    "下载中断了。已下载的文件会被保留，重试时将从中断处继续。",
  ],
  checksum: ["A file of this site is damaged: it does not match its checksum.", "本站的一个文件已损坏：校验和不符。"],
  memory: [
    "This device has too little free memory for a whole brain. Close other tabs, or use another device.",
    "这台设备的可用内存不足以容纳整个大脑。请关闭其他标签页，或换一台设备。",
  ],
  unsupported: ["This browser cannot run the simulation. Please update it.", "这个浏览器无法运行模拟，请升级浏览器。"],
  selfCheck: [
    "The self-check failed: the spikes on this device differ from the reference, so play and experiments are off.",
    "自检未通过：这台设备上的脉冲与参考结果不同，因此对弈和实验已关闭。",
  ],
  internal: ["The simulation stopped unexpectedly.", "模拟意外中止了。"],
});

const messages = defineMessages({
  downloading: ["Downloading the brain…", "正在下载大脑…"],
  checking: ["Checking its spikes against the reference…", "正在对照参考结果检查脉冲…"],
  failed: ["The flies cannot play here", "果蝇无法在这里下棋"],
  retry: ["Try again", "重试"],
  privacy: [
    "Your device simulates every neuron. Nothing is uploaded.",
    "每个神经元都由你的设备模拟，不会上传任何内容。",
  ],
  connectome: ["Connectome", "连接组"],
  credits: ["Credits", "致谢"],
});

export function LoadingScreen({ status, title }: { status: LoadStatus; title: string }) {
  const label = messages[status.stage === "ready" ? "checking" : status.stage];
  const [done, total] = status.stage === "downloading" ? [status.doneBytes, status.totalBytes] : [0, 0];
  return (
    <main class="starting">
      <img src={icon} alt="" />
      <h2>{label}</h2>
      {status.stage === "failed" ? (
        <>
          <p role="alert">{failureMessages[status.code]}</p>
          <p class="note" style={{ overflowWrap: "anywhere" }}>
            {status.detail}
          </p>
          <button type="button" class="primary" onClick={() => location.reload()}>
            {messages.retry}
          </button>
        </>
      ) : (
        <div class="job">
          <ProgressBar label={label} done={done} total={total} />
          {total > 0 && `${formatMegabytes(done)} / ${formatMegabytes(total)}`}
        </div>
      )}
      <p class="note">{messages.privacy}</p>
      <p class="note">
        {title && `${messages.connectome}: ${title} · `}
        <a href="credits.txt">{messages.credits}</a>
      </p>
    </main>
  );
}
