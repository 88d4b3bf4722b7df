import type { Sample, Senses } from "../../protocol";

export type ChanceComparison = "within" | "beyond" | "undefined" | "noBand";

export function compareWithChance(r: number | null, band: [number, number] | null): ChanceComparison {
  if (r === null) return "undefined";
  if (!band) return "noBand";
  return r >= band[0] && r <= band[1] ? "within" : "beyond";
}

/** Return the number of decimals at which `r` differs visibly from both ends of `band`. */
export function getDistinguishingDigits(r: number, band: [number, number] | null): number {
  return [2, 3].find((digits) => !band?.some((end) => end.toFixed(digits) === r.toFixed(digits))) ?? 4;
}

/** Return the first sample after each change of senses. Samples without a correlation carry no senses. */
export function findSensesSwitches(samples: Pick<Sample, "time_s" | "senses">[]): { timeS: number; senses: Senses }[] {
  const labelled = samples.flatMap(({ time_s, senses }) => (senses ? [{ timeS: time_s, senses }] : []));
  return labelled.filter(({ senses }, index) => index > 0 && senses !== labelled[index - 1].senses);
}
