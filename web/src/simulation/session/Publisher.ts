/** Holds the state that the page has, and sends it the same messages as the server. */
import type { EventCode, EventDetails, ServerMessage, State } from "../../protocol";

export class Publisher {
  private eventCount = 0;
  private batchedPatch: Partial<State> | null = null;

  constructor(
    readonly state: State,
    readonly sendMessage: (message: ServerMessage) => void,
  ) {}

  /** Send the values that changed. The page refetches and redraws whatever depends on a key that it receives. */
  publishState(values: Partial<State>): void {
    const changes = Object.entries(values).filter(
      ([key, value]) => JSON.stringify(value) !== JSON.stringify(this.state[key as keyof State]),
    );
    if (!changes.length) return;
    const patch: Partial<State> = structuredClone(Object.fromEntries(changes));
    Object.assign(this.state, patch);
    if (this.batchedPatch) Object.assign(this.batchedPatch, patch);
    else this.sendMessage({ type: "patch", state: patch });
  }

  /** Send the changes that `publish` makes as one patch, so that the page never sees half of them. */
  publishBatch(publish: () => void): void {
    this.batchedPatch = {};
    publish();
    this.sendMessage({ type: "patch", state: this.batchedPatch });
    this.batchedPatch = null;
  }

  /** The page words each event from its code and details. */
  publishEvent(code: EventCode, details: EventDetails): void {
    this.sendMessage({ type: "event", id: ++this.eventCount, time: Date.now() / 1000, code, message: code, details });
  }
}
