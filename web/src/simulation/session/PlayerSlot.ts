import type { ManipulationMode, Seat } from "../../protocol";
import type { Decision } from "../Agent";
import { CommandError } from "../errors";
import type { GameState } from "../games/Game";
import { NO_MANIPULATION } from "../Network";
import type { Resources } from "../Resources";
import type { Seed } from "../randomness";
import type { FlyPlayer } from "../selfCheck";
import type { FlyPlayback } from "./FlyPlayback";

export const HUMAN = "human";

/** One side's player and its manipulations. `fly` is null for a person. */
export class PlayerSlot {
  private readonly modes = new Map<string, ManipulationMode>();
  private rateHz = 0;

  constructor(
    private readonly resources: Resources,
    readonly fly: { player: FlyPlayer; playback: FlyPlayback } | null,
  ) {}

  get spec(): string {
    return this.fly?.player.spec ?? HUMAN;
  }

  setManipulation(group: string, mode: ManipulationMode): void {
    if (!this.fly) throw new CommandError("no_fly", "That side has no fly.");
    if (!this.resources.neurons.groups.includes(group))
      throw new CommandError("invalid", `No group is named ${group}.`);
    this.modes.set(group, mode);
  }

  /** Both sides may seat the same network, so a manipulation is in force only during this call. */
  selectAction({ agent, encoder }: FlyPlayer, game: GameState, seed: Seed): Decision {
    const { manifest, model, neurons } = this.resources;
    agent.network.manipulation = {
      stimulated: this.findCells("stimulate"),
      stimulationRate: manifest.stimulation_rate,
      silenced: this.findCells("silence"),
    };
    const decision = agent.selectAction(encoder.encodeActions(game), seed);
    agent.network.manipulation = NO_MANIPULATION;
    const spikeCount = decision.recordings.reduce((sum, recording) => sum + recording.neurons.length, 0);
    const tickCount = decision.recordings.reduce((sum, { offsets }) => sum + offsets.length - 1, 0);
    this.rateHz = spikeCount / neurons.count / (tickCount * model.tick_s);
    return decision;
  }

  describeSeat(): Seat {
    const { players, human_seat } = this.resources.manifest;
    const [stimulated, silenced] = [this.listGroups("stimulate"), this.listGroups("silence")];
    const seat = this.fly ? players[this.spec].seat : human_seat;
    const inForce = { stimulated_in_force: stimulated, silenced_in_force: silenced };
    return { ...seat, stimulated, silenced, ...inForce, rate_hz: this.rateHz };
  }

  private listGroups(mode: ManipulationMode): string[] {
    return this.resources.neurons.groups.filter((group) => this.modes.get(group) === mode);
  }

  private findCells(mode: ManipulationMode): number[] {
    const { group, groups } = this.resources.neurons;
    const isSelected = groups.map((name) => this.modes.get(name) === mode);
    return isSelected.includes(true) ? [...group.keys()].filter((cell) => isSelected[group[cell]]) : [];
  }
}
