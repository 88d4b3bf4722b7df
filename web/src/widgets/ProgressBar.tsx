/** A `total` of 0 makes the bar indeterminate. */
export function ProgressBar({ label, done, total }: { label: string; done: number; total: number }) {
  return total > 0 ? <progress aria-label={label} value={done} max={total} /> : <progress aria-label={label} />;
}
