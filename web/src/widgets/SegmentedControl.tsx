import type { ComponentChildren } from "preact";

interface Props<Value> {
  label: string;
  options: { value: Value; label: ComponentChildren; disabled?: boolean }[];
  value: Value;
  /** Not called for the option that is already selected. */
  onSelect: (value: Value) => void;
  onReselect?: (value: Value) => void;
  disabled?: boolean;
}

/** A row of buttons, of which one is selected. */
export function SegmentedControl<Value>({ label, options, value, onSelect, onReselect, disabled }: Props<Value>) {
  return (
    <fieldset class="segmented" aria-label={label} disabled={disabled}>
      {options.map((option) => (
        <button
          type="button"
          key={option.value}
          disabled={option.disabled}
          aria-pressed={option.value === value}
          onClick={() => (option.value === value ? onReselect : onSelect)?.(option.value)}
        >
          {option.label}
        </button>
      ))}
    </fieldset>
  );
}
