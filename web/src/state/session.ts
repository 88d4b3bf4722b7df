/** The client's copy of the session state, updated by the messages of a transport. */
import { batch, type Signal, signal } from "@preact/signals";
import { formatEvent } from "../i18n/events";
import type {
  Command,
  ErrorInfo,
  EventCode,
  Frame,
  Limits,
  Sample,
  ServerMessage,
  SessionEvent,
  State,
} from "../protocol";
import type { Feature, Transport } from "../transport/Transport";
import { addNotification, reportError } from "./notifications";

const MAX_EVENT_COUNT = 100;
const MAX_SAMPLE_COUNT = 240;
const NOTIFIED_EVENTS: EventCode[] = ["seat_failed", "save_failed", "game_not_kept"];
const VISITOR_FEATURES: Feature[] = [
  "archive",
  "hint",
  "manipulation",
  "neuronDetails",
  "recordFiles",
  "safetyFilter",
  "search",
  "training",
];

export const connectionStatus = signal<"connecting" | "open" | "lost">("connecting");
/** Why the last connection attempt was refused, such as a full server. */
export const connectionError = signal<ErrorInfo | null>(null);
export const canControl = signal(false);
export const limits = signal({} as Limits);
export const events = signal<SessionEvent[]>([]);
export const samples = signal<Sample[]>([]);
export const frame = signal<Frame | null>(null);

/** Set by `connectSession`, before the first render. */
export let transport: Transport;

const fieldSignals = new Map<string, Signal<unknown>>();

function getFieldSignal(key: string): Signal<unknown> {
  const fieldSignal = fieldSignals.get(key) ?? signal();
  fieldSignals.set(key, fieldSignal);
  return fieldSignal;
}

/** Each key is a separate signal, so a component renders only for the keys that it reads. Empty before `hello`. */
export const session = new Proxy({} as Readonly<State>, { get: (_, key: string) => getFieldSignal(key).value });

function applyPatch(state: Partial<State>): void {
  if (state.epoch !== undefined && state.epoch !== session.epoch) frame.value = null;
  for (const [key, value] of Object.entries(state)) getFieldSignal(key).value = value;
}

function handleMessage(message: ServerMessage): void {
  switch (message.type) {
    case "hello":
      applyPatch(message.state);
      canControl.value = message.may_control;
      limits.value = message.limits;
      events.value = message.events;
      samples.value = message.samples;
      frame.value = null;
      connectionError.value = null;
      connectionStatus.value = "open";
      break;
    case "patch":
      applyPatch(message.state);
      break;
    case "frame":
      frame.value = message;
      break;
    case "sample":
      // Simulated time restarts with the session, which invalidates later samples.
      samples.value = [...samples.value.filter(({ time_s }) => time_s < message.time_s), message].slice(
        -MAX_SAMPLE_COUNT,
      );
      break;
    case "event":
      events.value = [...events.value, message].slice(-MAX_EVENT_COUNT);
      if (NOTIFIED_EVENTS.includes(message.code)) addNotification(() => formatEvent(message));
      break;
    case "reply":
      connectionError.value = message.error;
  }
}

export function connectSession(sessionTransport: Transport): void {
  transport = sessionTransport;
  transport.connect({
    onMessage: (message) => batch(() => handleMessage(message)),
    onDisconnect: () => {
      if (connectionStatus.value === "open") connectionStatus.value = "lost";
    },
  });
}

/** Send `command` and return whether it succeeded. A failure is shown as a notification. */
export async function sendCommand(command: Command): Promise<boolean> {
  try {
    await transport.sendCommand(command);
    return true;
  } catch (error) {
    reportError(error as Error);
    return false;
  }
}

/** Return whether the transport offers `feature` to this user. */
export function hasFeature(feature: Feature): boolean {
  return transport.features.has(feature) && (!session.visitor || VISITOR_FEATURES.includes(feature));
}
