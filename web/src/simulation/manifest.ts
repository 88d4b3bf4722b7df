/** The manifest and the data files that flygo/site writes. Every string named `file` is a path within the site. */
import type { BoardRules, Body, GameName, Limits, Seat, State } from "../protocol";

export interface VariantEntry {
  game: GameName;
  rules: BoardRules | null;
  body: Body;
  flights_file: string;
  /** By player spec. The first two are seated by default. */
  players: Record<string, { encoder_file: string; fixtures_file: string }>;
}

export interface Manifest {
  title: string;
  state: State;
  limits: Limits;
  human_seat: Seat;
  stimulation_rate: number;
  model_file: string;
  neurons_file: string;
  mesh_file: string;
  edge_chunks: { file: string; start: number; count: number }[];
  players: Record<string, { seat: Seat; file: string; circuit_file: string }>;
  variants: VariantEntry[];
  tether: { fly: string; file: string; screen_pixels: number } | null;
  file_sizes: Record<string, number>;
}

export interface ModelData {
  offsets: Int32Array;
  sender_gains: Float32Array;
  jitter_table: Float32Array;
  tick_s: number;
  dynamics: { membrane_decay: number; current_coupling: number; current_decay: number };
  resting_voltages: Float32Array;
  max_resting_voltage: number;
  impulse_response: {
    membrane_decay: Float32Array;
    current_decay: Float32Array;
    voltage: Float32Array;
    rise_ticks: number;
  };
}

export interface NeuronData {
  threshold: Float32Array;
  noise_offsets: Uint16Array;
  initial_phases: Float32Array;
  jitter_keys: Uint32Array;
}

export interface NetworkData {
  neurons_file: string;
  override_edge_deltas: Int32Array;
  override_weights: Float32Array;
  weight_checksum: number;
  /** The cells that the fly's control condition lesions. */
  silenced: Int32Array;
}

export interface AgentData {
  projection: Int32Array;
  projection_channels: Int32Array;
  kenyon: Int32Array;
  mbon: Int32Array;
  is_approach: Uint8Array;
  channel_names: string[];
  rate_by_active_count: Float32Array;
  trial: {
    tick_count: number;
    spikes_per_value: number;
    repeat_rounds: number;
    max_repeated: number;
    repeat_margin: number;
  };
  selection: { tick_count: number; input_rate: number; temperature: number };
  /** Row-major, with a row for each pool. */
  pool_inputs: Int32Array;
  pool_descending: Int32Array;
  pool_order: Int32Array;
  pool_bias: Float64Array;
  /** A 63-bit integer in decimal. */
  action_seed: string;
}

export interface Fixtures {
  decisions: { moves: string[]; seed: number; move: string; spike_digest: number }[];
  manipulated: { stimulated: number[]; silenced: number[]; decisions: Fixtures["decisions"] };
  encoded_games: { moves: string[]; digests: number[]; reason: string | null }[];
}
