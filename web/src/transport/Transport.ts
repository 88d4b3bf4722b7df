/** The page's only access to a session. `ServerTransport` implements it over HTTP and a websocket. */
import type {
  ArchivedGame,
  Body,
  Circuit,
  Command,
  ErrorInfo,
  Explanation,
  Eyes,
  FlyProfile,
  GameList,
  ImportedFly,
  JournalPage,
  MoveValues,
  Neuron,
  Neurons,
  OpenedRecord,
  Picture,
  ServerMessage,
  Side,
  ValuesRequest,
} from "../protocol";

/** The optional parts of a session. The page hides the controls and panels of those that a transport lacks. */
export const FEATURES = [
  "archive",
  "autonomy",
  "comparison",
  "correlation",
  "downloads",
  "eventExport",
  "flyManagement",
  "hint",
  "imageChoice",
  "manipulation",
  "neuronDetails",
  "recordFiles",
  "ruleVariants",
  "safetyFilter",
  "search",
  "training",
  "vision",
] as const;

export type Feature = (typeof FEATURES)[number];

/** The signature of each query. Parameters and results can be passed to a worker by structured cloning. */
export interface Queries {
  getBody(): Promise<Body>;
  /** Return the fly's skinned mesh as binary glTF. */
  getBodyMesh(): Promise<ArrayBuffer>;
  getNeurons(): Promise<Neurons>;
  getCircuit(side: Side): Promise<Circuit | null>;
  getExplanation(side: Side): Promise<Explanation | null>;
  /** Feature `neuronDetails`. */
  getNeuron(index: number, side: Side): Promise<Neuron>;
  /** Feature `vision`. */
  getEyes(): Promise<Eyes>;
  /** Feature `training`. */
  getFlyProfile(name: string): Promise<FlyProfile>;
  /** Feature `training`. */
  getJournalPage(name: string, before: number): Promise<JournalPage>;
  /** Feature `flyManagement`. */
  importFly(file: File, name?: string): Promise<ImportedFly>;
  /** Feature `archive`. */
  listGames(): Promise<GameList>;
  /** Feature `archive`. */
  getGame(number: number): Promise<ArchivedGame>;
  /** Feature `recordFiles`. */
  openRecord(file: File, options: { game?: number; encoding?: string }): Promise<OpenedRecord>;
  /** Feature `recordFiles`. */
  getMoveValues(request: ValuesRequest): Promise<MoveValues>;
  /** Feature `imageChoice`. */
  uploadPicture(file: File): Promise<Picture>;
}

/** A file that the page links to. */
export type FileReference =
  | { kind: "game"; number: number; format: string }
  | { kind: "fly"; name: string }
  | { kind: "picture"; id: string }
  | { kind: "trials"; job: number }
  | { kind: "events" };

export interface TransportListener {
  /** Called for every message except replies to commands. A `hello` starts each connection. */
  onMessage(message: ServerMessage): void;
  onDisconnect(): void;
}

export interface Transport {
  readonly features: ReadonlySet<Feature>;
  connect(listener: TransportListener): void;
  /** Resolve after the patch that the command caused, or reject with a `RequestError`. */
  sendCommand(command: Command): Promise<void>;
  /** Resolve with the query's result, or reject with a `RequestError`. */
  query<Name extends keyof Queries>(name: Name, ...parameters: Parameters<Queries[Name]>): ReturnType<Queries[Name]>;
  getFileUrl(file: FileReference): string;
}

/** A rejected command or query. `info` is null if the session could not be reached. */
export class RequestError extends Error {
  constructor(readonly info: ErrorInfo | null) {
    super(info?.message ?? "The session is unreachable.");
  }
}
