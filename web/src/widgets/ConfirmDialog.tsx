import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { Dialog } from "./Dialog";
import { ErrorText } from "./ErrorText";
import { Form } from "./forms";

interface Props {
  title: string;
  /** The label of the confirming button. */
  action: string;
  /** The dialog closes when the promise resolves, and shows the error if it rejects. */
  onConfirm: (fields: FormData) => Promise<unknown>;
  onClose: () => void;
  children: ComponentChildren;
}

export function ConfirmDialog({ title, action, onConfirm, onClose, children }: Props) {
  const [error, setError] = useState<Error | null>(null);
  const [isBusy, setBusy] = useState(false);
  const handleSubmit = (fields: FormData) => {
    if (isBusy) return;
    setBusy(true);
    onConfirm(fields)
      .then(onClose, setError)
      .finally(() => setBusy(false));
  };
  return (
    <Dialog title={title} onClose={onClose}>
      <Form onSubmit={handleSubmit}>
        {children}
        <button type="submit" class="primary" aria-disabled={isBusy}>
          {action}
        </button>
      </Form>
      <ErrorText error={error} />
    </Dialog>
  );
}
