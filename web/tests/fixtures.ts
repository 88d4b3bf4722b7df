import { language } from "../src/i18n/language";
import type { Command, ErrorInfo, Limits, Position, Seat, ServerMessage, State } from "../src/protocol";
import { notifications } from "../src/state/notifications";
import { connectSession } from "../src/state/session";
import {
  FEATURES,
  type Feature,
  RequestError,
  type Transport,
  type TransportListener,
} from "../src/transport/Transport";

export function createPosition(fields: Partial<Position>): Position {
  return {
    size: 8,
    pieces: {},
    to_move: "white",
    legal_moves: [],
    last_points: [],
    captured: [],
    check: null,
    fen: null,
    ...fields,
  };
}

export function createSeat(player: string, fields: Partial<Seat> = {}): Seat {
  const [kind, fly = null] = player.split(":");
  return {
    player,
    kind,
    fly,
    stimulated: [],
    silenced: [],
    stimulated_in_force: [],
    silenced_in_force: [],
    ...fields,
  } as Seat;
}

export function createErrorInfo(fields: Partial<ErrorInfo>): ErrorInfo {
  return { code: "refused", message: "Pass --encoding; see docs/server-api.md.", reason: null, details: {}, ...fields };
}

/** Records commands, and delivers the messages that a test gives it. */
export class FakeTransport implements Transport {
  readonly commands: Command[] = [];
  /** Rejects every command while it is set. */
  error: ErrorInfo | null = null;
  listener!: TransportListener;

  constructor(readonly features: ReadonlySet<Feature>) {}

  connect(listener: TransportListener): void {
    this.listener = listener;
  }

  async sendCommand(command: Command): Promise<void> {
    this.commands.push(command);
    if (this.error) throw new RequestError(this.error);
  }

  query(): never {
    throw new Error("The fake transport answers no queries.");
  }

  getFileUrl(): string {
    return "";
  }

  emitMessage(message: ServerMessage): void {
    this.listener.onMessage(message);
  }

  emitPatch(state: Partial<State>): void {
    this.emitMessage({ type: "patch", state });
  }
}

/** Connect the page's state to a session in which a person has the first move of Gomoku against ada. */
export function connectFakeSession(
  fields: Partial<State> = {},
  features: readonly Feature[] = FEATURES,
): FakeTransport {
  const transport = new FakeTransport(new Set(features));
  const state = {
    epoch: "first",
    game: "gomoku",
    rules: { size: 15, connect: 5, exact: false },
    moves: [],
    position: createPosition({ size: 15, to_move: "black" }),
    seats: [createSeat("human"), createSeat("fly:ada")],
    black: 0,
    turn: 0,
    result: null,
    hint: null,
    visitor: null,
    flies: [],
    ...fields,
  } as State;
  language.value = "en";
  notifications.value = [];
  connectSession(transport);
  transport.emitMessage({ type: "hello", may_control: true, limits: {} as Limits, state, events: [], samples: [] });
  return transport;
}
