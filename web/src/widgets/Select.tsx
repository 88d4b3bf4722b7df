import { Check } from "lucide-preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { defineMessages } from "../i18n/language";
import { IconButton } from "./IconButton";

const messages = defineMessages({ confirm: ["Confirm", "确认"] });

const OPENING_KEYS = ["Enter", " ", "F4"];

interface Props {
  label: string;
  options: [value: string, text: string][];
  value: string;
  onSelect: (value: string) => void;
  disabled?: boolean;
  /** Keys that move through the closed list only preview an option, until Enter or the Confirm button. */
  needsConfirmation?: boolean;
}

/** A controlled list: an option that the session rejects does not stay selected. */
export function Select({ label, options, value, onSelect, disabled, needsConfirmation }: Props) {
  const [preview, setPreview] = useState<string | null>(null);
  const isKeyNavigation = useRef(false);
  const element = useRef<HTMLSelectElement>(null);
  useEffect(() => setPreview(null), [value]);

  const commitOption = (option: string) => {
    setPreview(null);
    if (element.current) element.current.value = value;
    if (option !== value) onSelect(option);
  };
  const handleKeyDown = (event: KeyboardEvent) => {
    isKeyNavigation.current = !OPENING_KEYS.includes(event.key) && !event.altKey;
    if (preview === null) return;
    if (event.key === "Escape") setPreview(null);
    if (event.key === "Enter") {
      event.preventDefault();
      commitOption(preview);
    }
  };
  const handleChange = (option: string) => {
    if (needsConfirmation && isKeyNavigation.current) setPreview(option === value ? null : option);
    else commitOption(option);
    isKeyNavigation.current = false;
  };
  const confirmPreview = (option: string) => {
    commitOption(option);
    element.current?.focus();
  };
  return (
    <span class="select">
      <select
        ref={element}
        aria-label={label}
        value={preview ?? value}
        disabled={disabled}
        onKeyDown={handleKeyDown}
        onPointerDown={() => {
          isKeyNavigation.current = false;
        }}
        onChange={(event) => handleChange(event.currentTarget.value)}
      >
        {options.map(([option, text]) => (
          <option key={option} value={option}>
            {text}
          </option>
        ))}
      </select>
      {preview !== null && <IconButton icon={Check} label={messages.confirm} onClick={() => confirmPreview(preview)} />}
    </span>
  );
}
