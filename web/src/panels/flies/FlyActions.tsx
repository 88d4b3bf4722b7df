import { Copy, History, Pencil, Trash2 } from "lucide-preact";
import { useState } from "preact/hooks";
import { defineMessages } from "../../i18n/language";
import type { FlySummary } from "../../protocol";
import { canControl, transport } from "../../state/session";
import { ConfirmDialog } from "../../widgets/ConfirmDialog";
import { DownloadLink } from "../../widgets/DownloadLink";
import { selectedFlyName } from "./flySelection";
import { NameDialog } from "./NameDialog";

const ACTION_ICONS = { copy: Copy, rename: Pencil, rollBack: History, delete: Trash2 };
type Action = keyof typeof ACTION_ICONS;

const messages = defineMessages({
  copy: ["Copy", "复制"],
  rename: ["Rename", "改名"],
  rollBack: ["Roll back", "回退"],
  delete: ["Delete", "删除"],
  export: ["Export", "导出"],
  deleteNote: ["It moves to “Deleted flies”, from where it can be restored.", "它会移入“已删除的果蝇”，之后仍可恢复。"],
  rollBackNote: ["It forgets what it has learned since the checkpoint.", "它会忘掉存档点之后学到的东西。"],
  checkpoint: ["Checkpoint", "存档点"],
  best: ["its best exam", "考试成绩最好时"],
  afterGames: [(games: string) => `after ${games} games`, (games) => `第 ${games} 局之后`],
});

function formatCheckpoint(checkpoint: string): string {
  if (checkpoint === "best") return messages.best;
  return /^\d+$/.test(checkpoint) ? messages.afterGames(String(Number(checkpoint))) : checkpoint;
}

function ActionDialog({ action, fly, onClose }: { action: Action; fly: FlySummary; onClose: () => void }) {
  const props = { title: `${messages[action]} ${fly.name}`, action: messages[action], onClose };
  if (action === "copy" || action === "rename") {
    const submitName = async (name: string) => {
      await transport.sendCommand({ type: `${action}_fly`, fly: fly.name, new_name: name });
      selectedFlyName.value = name;
    };
    return <NameDialog {...props} initialName={action === "copy" ? `${fly.name}-2` : fly.name} onSubmit={submitName} />;
  }
  if (action === "delete") {
    return (
      <ConfirmDialog {...props} onConfirm={() => transport.sendCommand({ type: "delete_fly", fly: fly.name })}>
        <p class="full-row">{messages.deleteNote}</p>
      </ConfirmDialog>
    );
  }
  const rollBack = (fields: FormData) =>
    transport.sendCommand({ type: "roll_back_fly", fly: fly.name, checkpoint: String(fields.get("checkpoint")) });
  return (
    <ConfirmDialog {...props} onConfirm={rollBack}>
      <p class="full-row">{messages.rollBackNote}</p>
      <select name="checkpoint" aria-label={messages.checkpoint}>
        {fly.checkpoints.toReversed().map((checkpoint) => (
          <option key={checkpoint} value={checkpoint}>
            {formatCheckpoint(checkpoint)}
          </option>
        ))}
      </select>
    </ConfirmDialog>
  );
}

export function FlyActions({ fly }: { fly: FlySummary }) {
  // The dialog keeps the fly that it was opened for, even if the selection changes meanwhile.
  const [dialog, setDialog] = useState<{ action: Action; fly: FlySummary } | null>(null);
  return (
    <div class="row wrap">
      {Object.entries(ACTION_ICONS).map(([action, Icon]) => (
        <button
          type="button"
          key={action}
          disabled={!canControl.value || (action === "rollBack" && fly.checkpoints.length === 0)}
          onClick={() => setDialog({ action: action as Action, fly })}
        >
          <Icon size={14} /> {messages[action as Action]}
        </button>
      ))}
      <DownloadLink file={{ kind: "fly", name: fly.name }} label={messages.export} />
      {dialog && <ActionDialog {...dialog} onClose={() => setDialog(null)} />}
    </div>
  );
}
