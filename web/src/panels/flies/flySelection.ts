/** Which fly the panel addresses. It never substitutes another fly for one that the user selected. */
import { signal } from "@preact/signals";
import type { Command, FlySummary } from "../../protocol";
import { sendCommand, session } from "../../state/session";

/** Null until the user selects a fly. The name may not exist yet, or any more. */
export const selectedFlyName = signal<string | null>(null);

export function getSelectedFly(): FlySummary | undefined {
  const explicitName = session.visitor?.fly ?? selectedFlyName.value;
  if (explicitName !== null) return session.flies.find(({ name }) => name === explicitName);
  const seatedName = session.seats.find(({ kind }) => kind === "fly")?.fly;
  return session.flies.find(({ name }) => name === seatedName) ?? session.flies.at(0);
}

/** Return a typed name as the store spells it. */
export const normalizeFlyName = (text: unknown): string => String(text).trim().normalize("NFC");

/** Select `name` before sending the command that creates it, and restore the selection if that is refused. */
export async function sendAndSelect(command: Command, name: string): Promise<boolean> {
  const previousName = selectedFlyName.value;
  selectedFlyName.value = name;
  const isAccepted = await sendCommand(command);
  if (!isAccepted && selectedFlyName.value === name) selectedFlyName.value = previousName;
  return isAccepted;
}
