import { formatErrorInfo } from "../i18n/errors";
import { defineMessages } from "../i18n/language";
import { formatPercent } from "../i18n/numbers";
import icon from "../icon.svg";
import type { StartupCode } from "../protocol";
import { canControl, connectionError, sendCommand, session } from "../state/session";
import { ErrorText } from "../widgets/ErrorText";
import { ProgressBar } from "../widgets/ProgressBar";

const stageLabels = defineMessages<Record<StartupCode, string>>({
  connectome: ["Wiring the brain", "正在连接大脑"],
  capabilities: ["Testing what this wiring can do", "正在测试这个连接组的能力"],
  schooling: ["First lessons", "正在上第一课"],
  body: ["Building the bodies", "正在构建身体"],
  seating: ["Taking seats", "正在入座"],
  restarting: ["Starting again", "正在重新启动"],
});

const messages = defineMessages({
  connecting: ["Connecting to the table…", "正在连接棋桌…"],
  starting: ["Waking the flies…", "正在唤醒果蝇…"],
  failed: ["The table could not start", "棋桌无法启动"],
  refused: ["Please wait a moment", "请稍候"],
  retry: ["Try again", "重试"],
  firstStart: [
    "The first start of a game builds its flies' nervous systems. Later starts take seconds.",
    "首次开始一种棋需要构建果蝇的神经系统。以后启动只需几秒。",
  ],
});

function getTitle(): string {
  if (connectionError.value) return messages.refused;
  if (!session.status) return messages.connecting;
  return session.status === "failed" ? messages.failed : messages.starting;
}

export function StartupScreen() {
  return (
    <main class="starting">
      <img src={icon} alt="" />
      <h2>{getTitle()}</h2>
      {connectionError.value && <p>{formatErrorInfo(connectionError.value)}</p>}
      <ErrorText error={session.failure} />
      {session.status === "failed" && (
        <button
          type="button"
          class="primary"
          disabled={!canControl.value}
          onClick={() => sendCommand({ type: "new_game" })}
        >
          {messages.retry}
        </button>
      )}
      {session.progress?.map(({ code, fly, done, total }) => (
        <div class="job" key={`${code} ${fly}`}>
          <div class="row">
            <span class="grow">
              {stageLabels[code]} <b>{fly}</b>
            </span>
            {total > 0 && formatPercent(done / total)}
          </div>
          <ProgressBar label={stageLabels[code]} done={done} total={total} />
        </div>
      ))}
      {session.status === "starting" && <p class="note">{messages.firstStart}</p>}
    </main>
  );
}
