import { X } from "lucide-preact";
import { formatErrorInfo } from "../i18n/errors";
import { defineMessages } from "../i18n/language";
import { BrainsPanel } from "../panels/brains/BrainsPanel";
import { PanelTabs } from "../panels/PanelTabs";
import { TablePanel } from "../panels/table/TablePanel";
import { dismissNotification, notifications } from "../state/notifications";
import { connectionError, connectionStatus, session } from "../state/session";
import { IconButton } from "../widgets/IconButton";
import { Header } from "./Header";
import { Introduction } from "./Introduction";
import { SessionBanners } from "./SessionBanners";
import { StartupScreen } from "./StartupScreen";

const messages = defineMessages({
  lost: ["The server is not answering. Reconnecting…", "服务器没有响应，正在重新连接…"],
  dismiss: ["Dismiss", "关闭提示"],
});

function NotificationList() {
  return (
    <div class="notices" role="alert">
      {connectionStatus.value === "lost" && (
        <p>{connectionError.value ? formatErrorInfo(connectionError.value) : messages.lost}</p>
      )}
      {notifications.value.map((getText) => (
        <p key={getText}>
          <span class="grow">{getText()}</span>
          <IconButton icon={X} label={messages.dismiss} onClick={() => dismissNotification(getText)} />
        </p>
      ))}
    </div>
  );
}

export function App() {
  return (
    <>
      <Header />
      {session.status === "playing" ? (
        <main key={session.epoch}>
          <SessionBanners />
          <Introduction />
          <div class="stage">
            <TablePanel />
            <BrainsPanel />
          </div>
          <PanelTabs />
        </main>
      ) : (
        <StartupScreen />
      )}
      <NotificationList />
    </>
  );
}
