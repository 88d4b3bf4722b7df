import type { ComponentChildren } from "preact";
import { LocalizedError } from "../i18n/errors";
import { defineMessages } from "../i18n/language";
import { formatMegabytes } from "../i18n/numbers";
import { canControl } from "../state/session";

const messages = defineMessages({
  tooLarge: [
    (name: string, limit: string) => `${name} is larger than ${limit}. Choose a smaller file.`,
    (name, limit) => `${name} 超过了 ${limit}，请选择更小的文件。`,
  ],
});

interface FormProps {
  onSubmit: (fields: FormData, form: HTMLFormElement, submitter: string) => void;
  disabled?: boolean;
  children: ComponentChildren;
}

/** A row of controls, disabled for a viewer who may only watch. `submitter` is the pressed button's value. */
export function Form({ onSubmit, disabled, children }: FormProps) {
  const handleSubmit = (event: SubmitEvent) => {
    event.preventDefault();
    const form = event.currentTarget as HTMLFormElement;
    onSubmit(new FormData(form), form, (event.submitter as HTMLButtonElement | null)?.value ?? "");
  };
  return (
    <form onSubmit={handleSubmit}>
      <fieldset class="row wrap" disabled={disabled || !canControl.value}>
        {children}
      </fieldset>
    </form>
  );
}

interface CountInputProps {
  name: string;
  label: string;
  initial: number;
  min: number;
  max: number;
}

export function CountInput({ name, label, initial, min, max }: CountInputProps) {
  return (
    <input name={name} type="number" aria-label={label} defaultValue={String(initial)} min={min} max={max} required />
  );
}

interface FileButtonProps {
  label: string;
  accept?: string;
  limitBytes: number;
  onFile: (file: File) => void;
  onError: (error: Error) => void;
  children: ComponentChildren;
}

export function FileButton({ label, accept, limitBytes, onFile, onError, children }: FileButtonProps) {
  const handleChange = (input: HTMLInputElement) => {
    const file = input.files?.[0];
    // Clearing the input lets the same file be chosen again.
    input.value = "";
    if (!file) return;
    if (file.size <= limitBytes) onFile(file);
    else onError(new LocalizedError(() => messages.tooLarge(file.name, formatMegabytes(limitBytes))));
  };
  return (
    <label class="button file">
      <input
        type="file"
        aria-label={label}
        accept={accept}
        disabled={!canControl.value}
        onChange={(event) => handleChange(event.currentTarget)}
      />
      {children}
    </label>
  );
}
