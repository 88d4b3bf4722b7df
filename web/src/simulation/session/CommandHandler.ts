/** Carries out the page's commands, one at a time. It owns the `GameSession` of the variant in force. */
import type { BoardRules, Command, GameName, Side } from "../../protocol";
import { CommandError } from "../errors";
import type { VariantEntry } from "../manifest";
import type { Resources } from "../Resources";
import { type FlightData, FlightReplay } from "./FlightReplay";
import { FlyPlayback } from "./FlyPlayback";
import { GameSession } from "./GameSession";
import type { ImageChoiceJobs } from "./ImageChoiceJobs";
import { PlaybackClock } from "./PlaybackClock";
import { HUMAN, PlayerSlot } from "./PlayerSlot";
import type { Publisher } from "./Publisher";

const SIDES = [0, 1] as const;

/** A variant with one fly seats it on both sides. */
function getDefaultPlayers({ players }: VariantEntry): string[] {
  const [first, second = first] = Object.keys(players);
  return [first, second];
}

export class CommandHandler {
  session!: GameSession;
  private clock?: PlaybackClock;

  constructor(
    private readonly resources: Resources,
    private readonly publisher: Publisher,
    private readonly jobs: ImageChoiceJobs,
  ) {}

  /** Start a session of `variant`. A person keeps their seat. */
  async startVariant(variant: VariantEntry): Promise<void> {
    const defaults = getDefaultPlayers(variant);
    const slots: PlayerSlot[] = [];
    for (const side of SIDES) {
      slots.push(
        await this.createSlot(variant, side, this.session?.slots[side].spec === HUMAN ? HUMAN : defaults[side]),
      );
    }
    const epoch = crypto.getRandomValues(new Uint32Array(2)).join("-");
    const { tick_s } = this.resources.model;
    this.stop();
    this.session = new GameSession(variant, slots, this.publisher, tick_s, epoch);
    this.clock = new PlaybackClock(this.session, this.publisher, tick_s);
    this.publisher.publishBatch(() => {
      const { game, rules, players } = variant;
      this.publisher.publishState({ status: "playing", epoch, game, rules });
      this.publisher.publishState({ default_players: defaults, pretrained: Object.keys(players) });
      this.session.startGame();
    });
    this.clock.resume();
  }

  stop(): void {
    this.clock?.stop();
  }

  async handleCommand(command: Command): Promise<void> {
    await this.dispatchCommand(command);
    this.clock?.resume();
  }

  private async dispatchCommand(command: Command): Promise<void> {
    const { session, publisher } = this;
    switch (command.type) {
      case "pause":
        session.pendingStepCount = 0;
        return publisher.publishState({ paused: command.paused });
      case "step":
        session.pendingStepCount++;
        return publisher.publishState({ paused: true });
      case "speed":
        return publisher.publishState({ speed: command.speed });
      case "new_game":
        return session.startGame();
      case "play":
        return session.playPersonMove(command.point, command.wait ?? false);
      case "undo":
        return session.undoMoves();
      case "resign":
        return session.resignGame(command.side, command.wait ?? false);
      case "hint":
        return this.giveHint();
      case "seat":
        return this.seatPlayer(command.side, command.player);
      case "reset_seats":
        for (const side of SIDES) await this.seatPlayer(side, getDefaultPlayers(session.variant)[side]);
        return session.startGame();
      case "manipulate":
        session.slots[command.side].setManipulation(command.group, command.mode);
        session.interruptTurn();
        return session.publishGame();
      case "game":
        return this.startVariant(this.findVariant(command.game, command.rules));
      case "choose":
        return this.jobs.submitJob(command);
      case "cancel":
        return this.jobs.cancelJob(command.job);
      default:
        throw new CommandError("refused", `A static site has no command ${command.type}.`);
    }
  }

  private findVariant(game: GameName, rules?: BoardRules | null): VariantEntry {
    const formatRules = (each?: BoardRules | null) => [each?.size, each?.connect, each?.exact].join();
    const variant = this.resources.manifest.variants.find(
      (each) => each.game === game && formatRules(each.rules) === formatRules(rules),
    );
    if (!variant) throw new CommandError("wrong_rules", "No fly of this site can play that game.");
    return variant;
  }

  private async createSlot(variant: VariantEntry, side: Side, spec: string): Promise<PlayerSlot> {
    const { resources } = this;
    if (spec === HUMAN) return new PlayerSlot(resources, null);
    if (!Object.hasOwn(variant.players, spec)) {
      throw new CommandError("invalid", `This site has no player ${spec} for this game.`, "invalid_player");
    }
    const flight = new FlightReplay(
      await resources.files.readDocument<FlightData>(variant.flights_file),
      variant.body,
      side,
    );
    const playback = new FlyPlayback(flight, resources.neurons, variant);
    return new PlayerSlot(resources, { player: await resources.loadPlayer(spec, variant), playback });
  }

  private async seatPlayer(side: Side, spec: string): Promise<void> {
    const { session } = this;
    const slot = await this.createSlot(session.variant, side, spec);
    session.slots[side].fly?.player.agent.network.resetWeights();
    session.seatPlayer(side, slot);
  }

  /** The variant's first fly suggests a move, without any manipulation. */
  private async giveHint(): Promise<void> {
    const { session } = this;
    const [spec] = getDefaultPlayers(session.variant);
    const { agent, encoder } = await this.resources.loadPlayer(spec, session.variant);
    session.requirePersonToMove();
    const { action } = agent.selectAction(encoder.encodeActions(session.game), 0);
    this.publisher.publishState({ hint: { move: session.game.formatAction(action), player: spec } });
  }
}
