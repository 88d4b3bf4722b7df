import type { ChoiceResult } from "../protocol";

const TRIAL_COLUMNS = ["trial", "left", "chosen", "turn", "left_value", "right_value"] as const;

/** Text is quoted, and prefixed if a spreadsheet would take it for a formula. */
function formatCell(cell: string | number | null): string {
  if (typeof cell !== "string") return cell === null ? "" : String(Number(cell.toFixed(4)));
  return `"${cell.replace(/^(?=\s*[=+\-@]|[\t\r])/, "'").replaceAll('"', '""')}"`;
}

/** Return the CSV of `GET api/jobs/{id}.csv`. The byte-order mark makes Excel read it as UTF-8. */
export function formatTrialLog({ trials, fly, pictures, rewarded }: ChoiceResult): string {
  const header = [...TRIAL_COLUMNS, "fly", "picture_0", "picture_1", "rewarded"];
  const conditions = [fly, ...pictures.map(({ name }) => name), rewarded];
  const rows = trials.map((trial) => [...TRIAL_COLUMNS.map((column) => trial[column]), ...conditions].map(formatCell));
  return `\ufeff${[header, ...rows].map((row) => `${row.join()}\r\n`).join("")}`;
}
