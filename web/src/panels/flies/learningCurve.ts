import type { JournalEntry } from "../../protocol";

export const SCORE_WINDOW = 10;
const SCORES: Record<string, number> = { won: 1, drew: 0.5, lost: 0 };

/** Return the mean score over the last SCORE_WINDOW games, at each game of `journal` that has that many before it. */
export function computeMovingScore(
  journal: Pick<JournalEntry, "games" | "code">[],
): { games: number; score: number }[] {
  const played = journal.filter(({ code }) => code in SCORES);
  return played.slice(SCORE_WINDOW - 1).map(({ games }, start) => {
    const total = played.slice(start, start + SCORE_WINDOW).reduce((sum, { code }) => sum + SCORES[code], 0);
    return { games, score: total / SCORE_WINDOW };
  });
}
