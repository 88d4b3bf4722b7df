/** Which panel is open and what it shows, so that other components can link to it. */
import { signal } from "@preact/signals";

export type TabName = "why" | "activity" | "eyes" | "flies" | "games" | "choice" | "honesty";
export type RecordSource = { number: number } | { file: File; game?: number; encoding?: string };

/** Null selects the first tab. */
export const activeTab = signal<TabName | null>(null);
export const recordSource = signal<RecordSource | null>(null);

export function openTab(tab: TabName): void {
  activeTab.value = tab;
  requestAnimationFrame(() => document.getElementById(`tab-${tab}`)?.focus());
  requestAnimationFrame(() => document.getElementById(`panel-${tab}`)?.scrollIntoView({ block: "nearest" }));
}
