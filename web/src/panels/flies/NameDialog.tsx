import { defineMessages } from "../../i18n/language";
import { ConfirmDialog } from "../../widgets/ConfirmDialog";
import { normalizeFlyName } from "./flySelection";

const messages = defineMessages({ name: ["New name", "新名字"] });

interface Props {
  title: string;
  action: string;
  initialName?: string;
  onSubmit: (name: string) => Promise<unknown>;
  onClose: () => void;
}

export function NameDialog({ title, action, initialName, onSubmit, onClose }: Props) {
  return (
    <ConfirmDialog
      title={title}
      action={action}
      onConfirm={(fields) => onSubmit(normalizeFlyName(fields.get("name")))}
      onClose={onClose}
    >
      <input
        name="name"
        class="grow"
        aria-label={messages.name}
        defaultValue={initialName}
        maxLength={80}
        pattern=".*\S.*"
        required
        autofocus
        autocomplete="off"
      />
    </ConfirmDialog>
  );
}
