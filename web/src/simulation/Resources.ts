/** Loads flies into the kernel on first use. None is returned before it has passed its self-check. */
import type { Neurons } from "../protocol";
import { Agent } from "./Agent";
import type { DataFiles } from "./download";
import { createEncoder, type EncoderData } from "./games/registry";
import type { Kernel } from "./Kernel";
import type { AgentData, Fixtures, Manifest, ModelData, NetworkData, NeuronData, VariantEntry } from "./manifest";
import { Network, NO_MANIPULATION } from "./Network";
import { checkDecisions, checkEncodedGames, type FlyPlayer, type ReplayedDecision, requireEqual } from "./selfCheck";
import { Tether, type TetherData } from "./tether/Tether";

const QUICK_CHECK_DECISION_COUNT = 5;

export interface CheckReport {
  player: string;
  variant_index: number;
  /** The second replay of every fixture, when the subnetworks have been found. */
  decisions: ReplayedDecision[];
}

export class Resources {
  private readonly loaded = new Map<string, Promise<unknown>>();

  constructor(
    readonly manifest: Manifest,
    readonly files: DataFiles,
    readonly kernel: Kernel,
    readonly model: ModelData,
    readonly neurons: Neurons,
  ) {}

  loadPlayer(spec: string, variant: VariantEntry): Promise<FlyPlayer> {
    const { encoder_file, fixtures_file } = variant.players[spec];
    return this.loadOnce(`${spec} ${this.manifest.variants.indexOf(variant)}`, async () => {
      const encoder = createEncoder(await this.files.readDocument<EncoderData>(encoder_file), this.kernel);
      const player = { spec, agent: await this.loadAgent(spec), encoder };
      const { decisions } = await this.files.readDocument<Fixtures>(fixtures_file);
      checkDecisions(player, variant, decisions.slice(0, QUICK_CHECK_DECISION_COUNT));
      return player;
    });
  }

  loadTether(file: string): Promise<Tether> {
    return this.loadOnce(file, async () => {
      const data = await this.files.readDocument<TetherData>(file);
      const network = await this.loadNetwork(data.network, "tethered fly", true);
      const tether = new Tether(data, network, this.kernel, this.model.tick_s);
      await tether.checkFixture();
      return tether;
    });
  }

  /** Replay every fixture of every fly and game, and that of the two-image choice. */
  async runFullCheck(): Promise<CheckReport[]> {
    const reports: CheckReport[] = [];
    for (const [variant_index, variant] of this.manifest.variants.entries()) {
      for (const [spec, { fixtures_file }] of Object.entries(variant.players)) {
        const player = await this.loadPlayer(spec, variant);
        const { decisions, manipulated, encoded_games } = await this.files.readDocument<Fixtures>(fixtures_file);
        checkEncodedGames(player, variant, encoded_games);
        player.agent.network.manipulation = { ...manipulated, stimulationRate: this.manifest.stimulation_rate };
        checkDecisions(player, variant, manipulated.decisions);
        player.agent.network.manipulation = NO_MANIPULATION;
        checkDecisions(player, variant, decisions);
        reports.push({ player: spec, variant_index, decisions: checkDecisions(player, variant, decisions) });
      }
    }
    if (this.manifest.tether) await this.loadTether(this.manifest.tether.file);
    return reports;
  }

  private loadAgent(spec: string): Promise<Agent> {
    return this.loadOnce(spec, async () => {
      const { file } = this.manifest.players[spec];
      const { network, agent } = await this.files.readDocument<{ network: NetworkData; agent: AgentData }>(file);
      return new Agent(await this.loadNetwork(network, spec, false), agent);
    });
  }

  private async loadNetwork(data: NetworkData, name: string, isPlastic: boolean): Promise<Network> {
    const neurons = await this.files.readDocument<NeuronData>(data.neurons_file);
    const network = new Network(this.kernel, data, neurons, this.model.jitter_table, isPlastic);
    requireEqual(network.computeWeightChecksum(), data.weight_checksum, `${name}, checksum of all weights`);
    return network;
  }

  private loadOnce<Result>(key: string, load: () => Promise<Result>): Promise<Result> {
    if (!this.loaded.has(key)) this.loaded.set(key, load());
    return this.loaded.get(key) as Promise<Result>;
  }
}
