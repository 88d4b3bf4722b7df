import { Upload } from "lucide-preact";
import { useState } from "preact/hooks";
import { findVariantName, formatGameName, variantLabels } from "../../games/variants";
import { defineMessages } from "../../i18n/language";
import { formatCount } from "../../i18n/numbers";
import type { FlySummary } from "../../protocol";
import { reportError } from "../../state/notifications";
import { canControl, limits, session, transport } from "../../state/session";
import { RequestError } from "../../transport/Transport";
import { Card } from "../../widgets/Card";
import { FileButton, Form } from "../../widgets/forms";
import { FlyActions } from "./FlyActions";
import { normalizeFlyName, selectedFlyName, sendAndSelect } from "./flySelection";
import { NameDialog } from "./NameDialog";

const messages = defineMessages({
  flies: ["Saved flies", "已保存的果蝇"],
  games: [(count: string) => `${count} games`, (count) => `${count} 局`],
  name: ["Name of a new fly", "新果蝇的名字"],
  create: ["Create", "创建"],
  import: ["Import", "导入"],
  nameTaken: ["That name is taken. Choose another", "名字已被占用，请另取一个"],
  deleted: ["Deleted flies", "已删除的果蝇"],
  restore: ["Restore", "恢复"],
  damaged: [
    (name: string) => `${name} is damaged or belongs to other wiring, and cannot be opened.`,
    (name) => `${name} 已损坏或属于别的连接组，无法打开。`,
  ],
});

function ImportButton() {
  const [conflictingFile, setConflictingFile] = useState<File | null>(null);
  const importFile = async (file: File, name?: string) => {
    selectedFlyName.value = (await transport.query("importFly", file, name)).name;
  };
  const handleFile = (file: File) =>
    importFile(file).catch((error) =>
      error instanceof RequestError && error.info?.code === "name_taken"
        ? setConflictingFile(file)
        : reportError(error),
    );
  return (
    <>
      <FileButton label={messages.import} limitBytes={limits.value.fly_bytes} onFile={handleFile} onError={reportError}>
        <Upload size={14} /> {messages.import}
      </FileButton>
      {conflictingFile && (
        <NameDialog
          title={messages.nameTaken}
          action={messages.import}
          onSubmit={(name) => importFile(conflictingFile, name)}
          onClose={() => setConflictingFile(null)}
        />
      )}
    </>
  );
}

function DeletedFlies() {
  const [conflictingName, setConflictingName] = useState<string | null>(null);
  const restoreFly = (fly: string) =>
    session.flies.some(({ name }) => name === fly)
      ? setConflictingName(fly)
      : sendAndSelect({ type: "restore_fly", fly }, fly);
  const restoreUnderName = async (fly: string, name: string) => {
    await transport.sendCommand({ type: "restore_fly", fly, new_name: name });
    selectedFlyName.value = name;
  };
  return (
    <details>
      <summary>
        {messages.deleted} ({session.deleted_flies.length})
      </summary>
      {[...new Set(session.deleted_flies)].map((name) => (
        <div key={name} class="row deleted">
          <span class="grow">{name}</span>
          <button
            type="button"
            aria-label={`${messages.restore} ${name}`}
            disabled={!canControl.value}
            onClick={() => restoreFly(name)}
          >
            {messages.restore}
          </button>
        </div>
      ))}
      {conflictingName && (
        <NameDialog
          title={messages.nameTaken}
          action={messages.restore}
          onSubmit={(name) => restoreUnderName(conflictingName, name)}
          onClose={() => setConflictingName(null)}
        />
      )}
    </details>
  );
}

async function createFly(fields: FormData, form: HTMLFormElement): Promise<void> {
  const name = normalizeFlyName(fields.get("name"));
  if (await sendAndSelect({ type: "create", fly: name, unique: true }, name)) form.reset();
}

function formatFlyGame(fly: FlySummary): string {
  const variant = findVariantName(fly);
  return variant ? variantLabels[variant] : `${formatGameName(fly)} ${fly.rules?.size}×${fly.rules?.size}`;
}

export function FlyListCard({ selected }: { selected?: FlySummary }) {
  return (
    <Card title={messages.flies} aside={<ImportButton />}>
      <Form onSubmit={createFly}>
        <input
          name="name"
          class="grow"
          aria-label={messages.name}
          placeholder={messages.name}
          maxLength={80}
          pattern=".*\S.*"
          required
          autocomplete="off"
        />
        <button type="submit">{messages.create}</button>
      </Form>
      <div class="scrolls list">
        {session.flies.map((fly) => (
          <button
            type="button"
            key={fly.name}
            aria-pressed={fly === selected}
            onClick={() => {
              selectedFlyName.value = fly.name;
            }}
          >
            <b>{fly.name}</b>
            <span class="note end">
              {formatFlyGame(fly)} · {messages.games(formatCount(fly.games))}
            </span>
          </button>
        ))}
      </div>
      {session.damaged_flies.map((name) => (
        <p key={name} class="warning">
          {messages.damaged(name)}
        </p>
      ))}
      {selected && <FlyActions fly={selected} />}
      {session.deleted_flies.length > 0 && <DeletedFlies />}
    </Card>
  );
}
