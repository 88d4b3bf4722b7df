// Generated from flygo/protocol by `python -m flygo.protocol.schema`. Do not edit.

export type Side = 0 | 1;

export type GameName = "chess" | "gomoku";

export type Color = "black" | "white";

export type Piece = "black_bishop" | "black_king" | "black_knight" | "black_pawn" | "black_queen" | "black_rook" | "black_stone" | "white_bishop" | "white_king" | "white_knight" | "white_pawn" | "white_queen" | "white_rook" | "white_stone";

export type ErrorCode = "forbidden" | "invalid" | "name_taken" | "no_fly" | "not_found" | "not_your_turn" | "occupied" | "refused" | "starting" | "too_fast" | "too_large" | "too_many" | "worker_died" | "wrong_rules";

export type ErrorReason = "checkpoint_missing" | "cookie_required" | "disk_full" | "download_checksum" | "download_disconnected" | "download_failed" | "download_status" | "engine_failed" | "fly_busy" | "fly_damaged" | "fly_missing" | "fly_seated" | "game_over" | "illegal_move" | "invalid_fly_file" | "invalid_move" | "invalid_name" | "invalid_picture" | "invalid_player" | "invalid_record" | "invalid_rules" | "job_limit" | "no_flight" | "no_play" | "no_sight" | "nothing_to_continue" | "nothing_to_undo" | "picture_missing" | "record_encoding" | "record_game_missing" | "record_stops_early" | "search_limit" | "server_full" | "storage_failed" | "training_quota" | "unknown_encoding" | "viewer_limit" | "visitors_restricted" | "watch_only";

export type JobKind = "choose" | "create" | "download" | "exam" | "train";

export type JobStatus = "cancelled" | "done" | "failed" | "queued" | "running";

export type JobPhase = "choosing" | "downloading" | "exam" | "exam_after" | "exam_before" | "loading" | "preparing" | "queued" | "training";

export type AutonomyLevel = 1 | 2 | 3;

export type Senses = "direct" | "eyes";

export type PlayerKind = "built_in" | "engine" | "fly" | "human" | "naive" | "pretrained";

export type NotLearningReason = "both_sides" | "locked" | "manipulated";

export type StartupCode = "body" | "capabilities" | "connectome" | "restarting" | "schooling" | "seating";

export type BrainPhase = "flying" | "glancing" | "learning" | "looking" | "racing" | "waiting";

export type EventCode = "blowup" | "dropped" | "fallback" | "fly_copied" | "fly_deleted" | "fly_imported" | "fly_renamed" | "fly_reset" | "fly_restored" | "fly_rolled_back" | "forfeit" | "game_drawn" | "game_not_kept" | "game_started" | "game_won" | "job_cancelled" | "job_done" | "job_failed" | "misread" | "move" | "resigned" | "save_failed" | "seat_failed" | "seated" | "setting_applied" | "table_restarted" | "undone" | "veto";

export type ManipulationMode = "normal" | "silence" | "stimulate";

export type Winner = "black" | "none" | "white";

export type NoLessonReason = "both_sides" | "locked" | "manipulated" | "misread" | "no_update" | "not_a_learner";

/** The rules of Gomoku. Tic-tac-toe has size 3 and connect 3. */
export interface BoardRules {
  size: number;
  connect: number;
  exact: boolean;
}

/** Everything needed to draw one position. */
export interface Position {
  size: number;
  /** By point. */
  pieces: Record<string, Piece>;
  /** Null in a terminal position. */
  to_move: Color | null;
  /** Empty in the positions of a record. */
  legal_moves: string[];
  /** The points of the last move: one for a stone, source and target for a chess piece. */
  last_points: string[];
  /** The point of a king in check. */
  check: string | null;
  fen: string | null;
  /** In order of capture. The tray of a side holds those of the other color, from slot 0. */
  captured: Piece[];
}

/** One flight of a move. A capture first carries the victim away, and castling carries two pieces. */
export interface PieceTransport {
  piece: Piece;
  /** Null for the mover's bowl. */
  source: string | null;
  /** Null for the mover's bowl, or its tray if `tray_slot` is set. */
  target: string | null;
  tray_slot: number | null;
}

/** The values that a translated message needs. */
export interface ErrorDetails {
  fly?: string;
  player?: string;
  move?: string;
  file?: string;
  /** The number of a game in a record file. */
  game?: number;
  line?: number;
  encoding?: string;
  /** The key of a command whose value is invalid. */
  field?: string;
  limit?: number;
  retry_after_s?: number;
  /** Text from outside flygo, such as an operating system's error or an HTTP status. */
  cause?: string;
}

/** A page translates `reason`, or `code` if there is none. `message` is English for scripts and terminals. */
export interface ErrorInfo {
  code: ErrorCode;
  message: string;
  reason: ErrorReason | null;
  details: ErrorDetails;
}

export interface Limits {
  message_bytes: number;
  requests_per_s: number;
  viewers: number;
  record_bytes: number;
  picture_bytes: number;
  fly_bytes: number;
  jobs: number;
  search_positions: number;
}

/** The score of a short evaluation after `games` training games. */
export interface CurvePoint {
  games: number;
  opponent: string;
  score: number;
  interval: [number, number];
}

/** The mean score of the latest training games of a job, after `games` of them. */
export interface TrainingPoint {
  games: number;
  score: number;
}

export interface LadderResult {
  opponent: string;
  score: number;
  interval: [number, number];
  games: number;
  wins: number;
  draws: number;
  losses: number;
  opponent_elo: number | null;
}

export interface ExamResult {
  kind: "exam";
  /** The fly's number of training games when it was evaluated. */
  games: number;
  ladder: LadderResult[];
  puzzles: Record<string, number>;
  elo: number | null;
}

/** The result of `create` and `train`. A cancelled `train` has one too. */
export interface TrainingResult {
  kind: "train";
  games: number;
  before: ExamResult | null;
  after: ExamResult | null;
}

/** An uploaded image. `GET api/pictures/{id}.png` shows it. */
export interface Picture {
  id: string;
  name: string;
}

export interface ChoiceTrial {
  trial: number;
  left: number;
  chosen: number;
  turn: number;
  left_value: number;
  right_value: number;
}

export interface ChoiceResult {
  kind: "choose";
  fly: string;
  pictures: [Picture, Picture];
  shares: [number, number];
  rewarded: number | null;
  measure: "head_turn" | "value";
  trials: ChoiceTrial[];
}

export interface DownloadResult {
  kind: "download";
  connectome?: string;
  body?: string;
}

export interface Job {
  id: number;
  kind: JobKind;
  fly: string | null;
  /** The player of an `exam`. */
  player: string | null;
  /** The subject of a `download`. */
  what: "body" | "connectome" | null;
  status: JobStatus;
  phase: JobPhase;
  /** The current step in English, for scripts. */
  step: string;
  /** Games for `train`, in every phase; otherwise units of the current step. */
  done: number;
  /** 0 if unknown. */
  total: number;
  /** The completed fraction of the current step of an exam phase. */
  phase_fraction: number | null;
  curve: TrainingPoint[];
  result: ExamResult | TrainingResult | ChoiceResult | DownloadResult | null;
  error: ErrorInfo | null;
}

export interface StartupProgress {
  code: StartupCode;
  fly: string | null;
  step: string;
  done: number;
  /** 0 if unknown. */
  total: number;
}

/** The size in bytes of each download that is on offer. */
export interface Downloads {
  connectome: number | null;
  body: number | null;
}

export interface Capability {
  available: boolean;
  /** Why it is off: the connectome has no retinotopy, it failed the check, or the game or mode does not offer it. */
  reason: "check_failed" | "game" | "no_eye_columns" | "visitors" | null;
  /** The measurement behind `reason`, in English. */
  detail: string;
}

/** Without `flight` the autonomy level is 1, and without `sight` the senses are direct. */
export interface Capabilities {
  play: Capability;
  flight: Capability;
  sight: Capability;
}

export interface MoveSettings {
  autonomy: AutonomyLevel;
  senses: Senses;
  safety: boolean;
}

export interface GameResult {
  winner: Side | null;
  line: string[];
  /** `line`, `full`, `forfeit`, `resignation`, `checkmate`, `stalemate` or another draw of chess. */
  reason: string;
  /** By side, everyone who moved in this game, in order. The seats may have changed since. */
  players: [string[], string[]];
}

export interface Score {
  wins: [number, number];
  draws: number;
}

export interface Seat {
  player: string;
  kind: PlayerKind;
  fly: string | null;
  /** The N of `PLAYER+N`, or 0 without search. */
  search: number;
  loading: boolean;
  learning: boolean;
  not_learning: NotLearningReason | null;
  /** As requested. A group is pending until it is in `stimulated_in_force`. */
  stimulated: string[];
  silenced: string[];
  stimulated_in_force: string[];
  silenced_in_force: string[];
  games: number;
  wins: number;
  draws: number;
  losses: number;
  dopamine_events: number;
  rate_hz: number;
  /** Transports flown in this seat, of which `fallbacks` fell back to level 1. */
  flights: number;
  fallbacks: number;
  drops: number;
  blowups: number;
}

export interface Decision {
  /** Counts the moves of the game from 1. */
  number: number;
  move: string;
  values: Record<string, number>;
  /** With search, the moves that the fly expects, starting with `move`. */
  expected_line: string[];
  searched_positions: number;
}

/** A suggested move in the current position. It is cleared when the position changes. */
export interface Hint {
  move: string;
  /** Who suggests it. */
  player: string;
}

export interface Sight {
  /** uint8 brightness for each ommatidium of `api/eyes`. */
  view: Uint8Array;
  /** The estimated board: 0 empty, 1 black, 2 white. */
  picture: number[];
  /** The number of moves in the position that was observed. */
  move_count: number;
  unseen: string[];
  mistakes: string[];
  glimpse: number;
  glimpses: number;
  wrong_moves: number;
}

export interface PopulationCorrelation {
  structural_r: number | null;
  fluctuation_r: number | null;
}

/** An r is null where a network was silent or nothing varied. A band holds 95% of chance values. */
export interface Correlation {
  structural_r: number | null;
  fluctuation_r: number | null;
  structural_band: [number, number] | null;
  fluctuation_band: [number, number] | null;
  active_share: number;
  populations: Record<string, PopulationCorrelation>;
  /** The senses with which it was measured. */
  senses: Senses;
}

export interface FlySummary {
  name: string;
  games: number;
  game: GameName;
  rules: BoardRules | null;
  /** Whether it can play the game and rules in force. */
  playable: boolean;
  /** The total that its last training run aimed for. `continue_training` is possible while `games` is lower. */
  goal: number;
  checkpoints: string[];
  /** Changes with every save, exam and roll-back. */
  revision: string;
}

export interface Visitor {
  /** The visitor's own fly for the game in force. */
  fly: string;
  training_games_left: number;
  /** Training games an hour. */
  training_quota: number;
  /** The number of games that one click should train. */
  training_burst: number;
  time_to_live_s: number;
  notice: "connectome_changed" | null;
}

/** The state that every viewer of a session sees. */
export interface State {
  status: "failed" | "playing" | "starting";
  progress: StartupProgress[];
  failure: ErrorInfo | null;
  /** Set while learning or games cannot be written to disk. */
  save_failure: ErrorInfo | null;
  epoch: string;
  connectome: string;
  is_stand_in: boolean;
  neurons: number;
  edges: number;
  body: string;
  downloads: Downloads;
  capabilities: Capabilities;
  /** True if flights are replayed from cached paths instead of being simulated. */
  flight_replayed: boolean;
  game: GameName;
  /** Null for chess. */
  rules: BoardRules | null;
  moves: string[];
  /** `moves` as people write them: SAN for chess. */
  notation: string[];
  position: Position;
  /** True while the last of `moves` is already in `position` but its flight is still being shown (visitors only). */
  in_transit: boolean;
  black: Side;
  turn: Side | null;
  result: GameResult | null;
  /** True if the finished game stays until `new_game`. */
  waiting: boolean;
  can_undo: boolean;
  hint: Hint | null;
  games: number;
  score: Score;
  seats: [Seat, Seat];
  /** The players that `reset_seats` seats. */
  default_players: string[];
  paused: boolean;
  speed: number | null;
  realtime_factor: number | null;
  autonomy: AutonomyLevel;
  senses: Senses;
  safety: boolean;
  /** The settings of the move being shown. A requested setting that differs is pending. */
  in_force: MoveSettings;
  decisions: [Decision | null, Decision | null];
  sight: [Sight | null, Sight | null];
  correlation: Correlation | null;
  flies: FlySummary[];
  damaged_flies: string[];
  deleted_flies: string[];
  built_in: string[];
  /** The `pretrained:NAME` players that can play these rules. */
  pretrained: string[];
  engines: string[];
  jobs: Job[];
  viewers: number;
  /** Null at the shared table. */
  visitor: Visitor | null;
}

export interface FlyFrame {
  phase: BrainPhase;
  /** A zlib stream of one bit for each neuron, set if it fired since the last frame. */
  spikes: Uint8Array;
  /** The moves that share the stimulus being presented. */
  glance: string[];
  /** The point to which the chosen move goes. */
  target: string | null;
  /** Gomoku: float32 for each point, NaN where not evaluated yet. Only for the fly that is to move. */
  values: Uint8Array | null;
  /** Chess: the values of the moves evaluated so far. */
  move_values: Record<string, number> | null;
  reward: number;
  punishment: number;
  /** float32[268]. The loose stone stands for the piece of the current transport. */
  pose: Uint8Array;
  errand: string;
  /** The autonomy level being flown: 1 after a fallback. */
  level: number;
  /** The flights of the move being shown; empty between moves. */
  transports: PieceTransport[];
  /** The flight under way. Earlier ones are complete. */
  transport_index: number;
}

export interface Frame {
  type: "frame";
  time_s: number;
  sides: [FlyFrame | null, FlyFrame | null];
}

export interface FiringRates {
  rate_hz: number;
  rates_hz: Record<string, number>;
}

export interface Sample {
  type: "sample";
  time_s: number;
  sides: [FiringRates | null, FiringRates | null];
  structural_r: number | null;
  fluctuation_r: number | null;
  structural_band: [number, number] | null;
  fluctuation_band: [number, number] | null;
  /** The senses with which the correlation was measured. */
  senses: Senses | null;
}

export interface EventDetails {
  side?: Side;
  player?: string;
  black?: string;
  white?: string;
  /** The move. For `veto`, the vetoed move. */
  point?: string;
  notation?: string;
  /** For `veto`, the move that was played instead. */
  played?: string;
  moves?: number;
  /** The `reason` of the game's result. */
  outcome?: string;
  /** English. `error` has the same with codes. */
  reason?: string | null;
  error?: ErrorInfo;
  fly?: string | null;
  new_name?: string;
  checkpoint?: string;
  kind?: JobKind;
  setting?: "autonomy" | "safety" | "senses";
  value?: string | number | boolean;
}

export interface SessionEvent {
  type: "event";
  id: number;
  time: number;
  code: EventCode;
  message: string;
  details: EventDetails;
}

export interface Hello {
  type: "hello";
  may_control: boolean;
  limits: Limits;
  state: State;
  events: SessionEvent[];
  samples: Sample[];
}

export interface Patch {
  type: "patch";
  /** Top-level keys of the state, each of which replaces the old value. */
  state: Partial<State>;
}

export interface Reply {
  type: "reply";
  /** Null for a refused connection. */
  id: number | null;
  error: ErrorInfo | null;
}

export interface PauseCommand {
  type: "pause";
  paused: boolean;
  id?: number | null;
}

export interface StepCommand {
  type: "step";
  id?: number | null;
}

export interface SpeedCommand {
  type: "speed";
  speed: number | null;
  id?: number | null;
}

export interface NewGameCommand {
  type: "new_game";
  id?: number | null;
}

export interface SeatCommand {
  type: "seat";
  side: Side;
  player: string;
  id?: number | null;
}

export interface CompareCommand {
  type: "compare";
  fly: string;
  id?: number | null;
}

export interface PlayCommand {
  type: "play";
  /** A point, or a chess move in UCI or SAN. */
  point: string;
  /** Keep this game on the board after its end, until `new_game`. */
  wait?: boolean;
  id?: number | null;
}

/** Take back moves up to and including the last move of a person. */
export interface UndoCommand {
  type: "undo";
  id?: number | null;
}

export interface ResignCommand {
  type: "resign";
  /** By default the side of the person, or of the person to move if there are two. */
  side?: Side | null;
  wait?: boolean;
  id?: number | null;
}

/** Set `state.hint`. */
export interface HintCommand {
  type: "hint";
  id?: number | null;
}

/** Seat `state.default_players`, which ends a comparison or a person's seat. */
export interface ResetSeatsCommand {
  type: "reset_seats";
  id?: number | null;
}

export interface GameCommand {
  type: "game";
  game: GameName;
  rules?: BoardRules | null;
  id?: number | null;
}

export interface AutonomyCommand {
  type: "autonomy";
  level: AutonomyLevel;
  id?: number | null;
}

export interface SensesCommand {
  type: "senses";
  senses: Senses;
  id?: number | null;
}

export interface SafetyCommand {
  type: "safety";
  on: boolean;
  id?: number | null;
}

export interface ManipulateCommand {
  type: "manipulate";
  side: Side;
  group: string;
  mode: ManipulationMode;
  id?: number | null;
}

export interface RulesCommand {
  type: "rules";
  size: number;
  connect: number;
  exact?: boolean;
  id?: number | null;
}

export interface CopyFlyCommand {
  type: "copy_fly";
  fly: string;
  new_name: string;
  id?: number | null;
}

export interface RenameFlyCommand {
  type: "rename_fly";
  fly: string;
  new_name: string;
  id?: number | null;
}

export interface DeleteFlyCommand {
  type: "delete_fly";
  fly: string;
  id?: number | null;
}

export interface RestoreFlyCommand {
  type: "restore_fly";
  fly: string;
  new_name?: string | null;
  id?: number | null;
}

export interface RollBackFlyCommand {
  type: "roll_back_fly";
  fly: string;
  checkpoint: string;
  id?: number | null;
}

/** Replace a visitor's fly with an untrained one. */
export interface ResetFlyCommand {
  type: "reset_fly";
  fly: string;
  id?: number | null;
}

/** Train a fly up to its `goal`. The job's kind is `train`. */
export interface ContinueTrainingCommand {
  type: "continue_training";
  fly: string;
  id?: number | null;
  /** Do nothing if the same job is already queued or running. */
  unique?: boolean;
}

export interface CreateCommand {
  type: "create";
  fly: string;
  id?: number | null;
  /** Do nothing if the same job is already queued or running. */
  unique?: boolean;
}

export interface TrainCommand {
  type: "train";
  fly: string;
  games: number;
  /** Run an exam before and after. */
  exams?: boolean;
  id?: number | null;
  /** Do nothing if the same job is already queued or running. */
  unique?: boolean;
}

export interface ExamCommand {
  type: "exam";
  player: string;
  games?: number;
  id?: number | null;
  /** Do nothing if the same job is already queued or running. */
  unique?: boolean;
}

export interface DownloadCommand {
  type: "download";
  what: "body" | "connectome";
  id?: number | null;
  /** Do nothing if the same job is already queued or running. */
  unique?: boolean;
}

export interface ChooseCommand {
  type: "choose";
  fly: string;
  pictures: [string, string];
  rewarded?: Side | null;
  trials?: number;
  id?: number | null;
  /** Do nothing if the same job is already queued or running. */
  unique?: boolean;
}

export interface CancelCommand {
  type: "cancel";
  job: number;
  id?: number | null;
}

/** The body of `POST api/values`. */
export interface ValuesRequest {
  player: string;
  moves: string[];
  rules?: BoardRules | null;
  /** By default Gomoku if `rules` is given, otherwise the game in force. */
  game?: GameName | null;
  /** The FEN before `moves`, if it is not the standard start. */
  start?: string;
}

export interface ErrorResponse {
  error: ErrorInfo;
}

/** `GET api/neurons`, in MessagePack. */
export interface Neurons {
  count: number;
  /** float32[count * 3]. */
  positions: Uint8Array;
  /** uint8[count]. */
  estimated: Uint8Array;
  /** uint8[count]: indices into `groups`. */
  group: Uint8Array;
  groups: string[];
}

export interface Partner {
  index: number;
  id: string;
  type: string;
  synapses: number;
}

/** `GET api/neurons/{index}?side=0`. */
export interface Neuron {
  index: number;
  id: string;
  type: string;
  superclass: string;
  side: string;
  transmitter: string;
  group: string;
  position_estimated: boolean;
  rate_hz: number | null;
  inputs: Partner[];
  outputs: Partner[];
}

/** `GET api/circuit/{side}`, in MessagePack; null without a fly. */
export interface Circuit {
  /** int32[n]. */
  neurons: Uint8Array;
  /** uint8[n]: indices into `roles`. */
  role: Uint8Array;
  roles: string[];
  /** uint16[e * 2]: sender and receiver, as indices into `neurons`. */
  edges: Uint8Array;
  /** uint16[e]. */
  synapses: Uint8Array;
}

export interface Arena {
  size: number;
  spacing_cm: number;
  margin_cm: number;
  half_width_cm: number;
  board_thickness_cm: number;
  table_top_cm: number;
  stone_radius_cm: number;
  stone_height_cm: number;
  stone_mass_g: number;
  bowl_radius_cm: number;
  bowl_top_cm: number;
  perch_radius_cm: number;
  perch_top_cm: number;
  bowls: [[number, number, number], [number, number, number]];
  perches: [[number, number, number], [number, number, number]];
  kind: "chess" | "stones";
  /** By lowercase FEN letter. This and the following keys describe a chess set. */
  piece_heights_cm: Record<string, number>;
  piece_radius_cm: number;
  tray_slots: [number, number, number][][];
  trays: [number, number, number][];
  tray_half_size_cm: [number, number];
}

/** `GET api/body`. */
export interface Body {
  body: string;
  parts: string[];
  arena: Arena;
}

export interface Eye {
  side: "left" | "right";
  x: number[];
  y: number[];
}

/** `GET api/eyes`. */
export interface Eyes {
  eyes: Eye[];
}

export interface JournalDetails {
  opponent?: string;
  colour?: string;
  parent?: string;
  positions?: number;
  score?: number;
}

export interface JournalEntry {
  games: number;
  code: string;
  message: string;
  details: JournalDetails;
}

/** `GET api/flies/{name}/journal?before=CURSOR`: entries oldest first. */
export interface JournalPage {
  entries: JournalEntry[];
  /** The cursor of the preceding page, or null at the start. */
  before: number | null;
}

export interface MemoryRow {
  type: string;
  valence: number;
}

export interface MemoryMap {
  rows: MemoryRow[];
  columns: number;
  gains: number[][];
}

/** `GET api/flies/{name}`. */
export interface FlyProfile {
  name: string;
  games: number;
  wins: number;
  draws: number;
  losses: number;
  dopamine_events: number;
  game: GameName;
  rules: BoardRules | null;
  curve: CurvePoint[];
  exams: ExamResult[];
  journal: JournalEntry[];
  /** The cursor of the page that precedes `journal`. */
  journal_before: number | null;
  memory: MemoryMap;
}

/** `POST api/flies?name=NAME`. */
export interface ImportedFly {
  name: string;
}

/** What one of its own moves taught a fly. */
export interface MoveLesson {
  /** Counts the moves of the game from 1. */
  number: number;
  side: Side;
  move: string;
  value: number;
  /** The teacher's move, if there was a teacher. */
  best: string | null;
  reward: number;
  punishment: number;
  strengthened: number;
  weakened: number;
}

export interface GameSummary {
  number: number;
  time: number;
  game: GameName;
  black: string;
  white: string;
  winner: Winner;
  length: number;
}

/** `GET api/games`. */
export interface GameList {
  games: GameSummary[];
}

export interface Replay {
  game: GameName;
  rules: BoardRules | null;
  start: string;
  moves: string[];
  notation: string[];
  /** Before the first move and after each. */
  positions: Position[];
  line: string[];
  black: string;
  white: string;
  winner: Winner;
  reason: string | null;
}

/** `GET api/games/{number}`. */
export interface ArchivedGame {
  game: GameName;
  rules: BoardRules | null;
  start: string;
  moves: string[];
  notation: string[];
  /** Before the first move and after each. */
  positions: Position[];
  line: string[];
  black: string;
  white: string;
  winner: Winner;
  reason: string | null;
  number: number;
  time: number;
  length: number;
  connectome: string;
  /** The suffixes with which it can be downloaded. */
  formats: string[];
  lessons: MoveLesson[];
}

export interface RecordSummary {
  number: number;
  black: string;
  white: string;
  length: number;
  fault: ErrorInfo | null;
}

/** `POST api/records?name=FILE&game=N&encoding=NAME`. Without `game`, the first one that has moves. */
export interface OpenedRecord {
  game: GameName;
  rules: BoardRules | null;
  start: string;
  moves: string[];
  notation: string[];
  /** Before the first move and after each. */
  positions: Position[];
  line: string[];
  black: string;
  white: string;
  winner: Winner;
  reason: string | null;
  number: number;
  games: number;
  /** The first 500 games of the file. */
  index: RecordSummary[];
  warning: string | null;
  /** `warning` with codes. */
  fault: ErrorInfo | null;
}

/** `POST api/values`. */
export interface MoveValues {
  move: string;
  values: Record<string, number>;
  expected_line: string[];
}

/** The lines of one class through a Gomoku point. Each class is listed once, with its count in `lines`. */
export interface LineChannel {
  whose: "opponent" | "own";
  line: string;
  stones: number;
  several: boolean;
  lines: number;
}

export interface KenyonCode {
  cells: number;
  active: number[];
}

export interface Candidate {
  /** The move. */
  point: string;
  value: number;
  spikes: number;
}

export interface Verdict {
  evaluator: string;
  score: number;
  best: string;
  best_score: number;
}

export interface DopamineSpikes {
  reward: number;
  punishment: number;
}

export interface SynapseChange {
  kenyon: string;
  mbon: string;
  mbon_type: string;
  change: number;
}

export interface SynapseChanges {
  strengthened: number;
  weakened: number;
  largest: SynapseChange[];
}

export interface Explanation {
  player: string;
  moves: string[];
  position: Position;
  move: string;
  notation: string;
  values: Record<string, number>;
  /** The names of all active channels of the chosen move. */
  channels: string[];
  /** Gomoku's line channels among them. */
  view: LineChannel[];
  kenyon: KenyonCode;
  approach: number;
  avoid: number;
  spikes_per_value: number;
  /** Exactly (approach - avoid) / spikes_per_value. */
  value: number;
  race: Candidate[];
  /** The moves among which a seeded draw chose, because their pools fired equally; otherwise empty. */
  tied: string[];
  vetoed: string[];
  /** The points that the fly's eyes estimated wrongly. */
  misread: string[];
  expected_line: string[];
  searched_positions: number;
  verdict: Verdict | null;
  dopamine: DopamineSpikes | null;
  synapses: SynapseChanges | null;
  no_lesson: NoLessonReason | null;
}

export type Command = PauseCommand | StepCommand | SpeedCommand | AutonomyCommand | SensesCommand | SafetyCommand | SeatCommand | CompareCommand | ResetSeatsCommand | ManipulateCommand | NewGameCommand | PlayCommand | UndoCommand | ResignCommand | HintCommand | CopyFlyCommand | RenameFlyCommand | DeleteFlyCommand | RestoreFlyCommand | RollBackFlyCommand | ResetFlyCommand | CreateCommand | TrainCommand | ContinueTrainingCommand | ExamCommand | DownloadCommand | ChooseCommand | RulesCommand | GameCommand | CancelCommand;

export type ServerMessage = Hello | Patch | Frame | Sample | SessionEvent | Reply;

export type JobResult = ExamResult | TrainingResult | ChoiceResult | DownloadResult;
