/** Plays the games of one variant. A turn is a generator that yields once a tick, so a command can simply replace it. */
import type { Explanation, GameResult, Score, Side, State } from "../../protocol";
import { CommandError } from "../errors";
import type { GameState, Outcome } from "../games/Game";
import { createState } from "../games/registry";
import type { VariantEntry } from "../manifest";
import { deriveSeed } from "../randomness";
import { explainDecision } from "./explanation";
import { MAX_SPEED, type PlaybackSource } from "./PlaybackClock";
import { HUMAN, type PlayerSlot } from "./PlayerSlot";
import type { Publisher } from "./Publisher";

const SIDES = [0, 1] as const;
/** In simulated seconds, and at least in wall seconds. */
const DELAY_AFTER_GAME_S = 4;
const MIN_WALL_DELAY_AFTER_GAME_S = 1;

const getOtherSide = (side: Side) => (1 - side) as Side;

export class GameSession implements PlaybackSource {
  game: GameState;
  explanations: (Explanation | null)[] = [null, null];
  /** The number of moves to show although the session is paused. */
  pendingStepCount = 0;
  private turn: Generator<void> | null = null;
  private movers: string[] = [];
  private firstSide: Side = 0;
  private gameCount = 0;
  private result: GameResult | null = null;
  private waitsAfterGame = false;
  private score: Score = { wins: [0, 0], draws: 0 };

  constructor(
    readonly variant: VariantEntry,
    readonly slots: PlayerSlot[],
    private readonly publisher: Publisher,
    private readonly tickS: number,
    private readonly seed: string,
  ) {
    this.game = createState(variant);
  }

  get playbacks() {
    return this.slots.map(({ fly }) => fly?.playback ?? null);
  }

  private get currentSide(): Side {
    return this.getSide(this.game.moves.length);
  }

  private get blackSide(): Side {
    return this.getSide(this.game.colors.indexOf("black"));
  }

  advanceTick(): boolean {
    if (this.publisher.state.paused && !this.pendingStepCount) return false;
    const waitsForPerson = this.result ? this.waitsAfterGame : !this.slots[this.currentSide].fly;
    if (!waitsForPerson) {
      this.turn ??= this.result ? this.waitForNextGame() : this.playFlyMove(this.currentSide);
      if (this.turn.next().done) this.turn = null;
    }
    const flights = this.playbacks.flatMap((playback) => playback?.flight ?? []);
    for (const flight of flights) flight.advanceTime(this.tickS);
    return !waitsForPerson || flights.some(({ isPerched }) => !isPerched);
  }

  /** The sides take turns to move first. */
  startGame(): void {
    this.firstSide = (this.gameCount++ % 2) as Side;
    this.result = null;
    this.waitsAfterGame = false;
    this.resetPosition(0);
    const [black, white] = [this.blackSide, getOtherSide(this.blackSide)].map((side) => this.slots[side].spec);
    this.publisher.publishEvent("game_started", { black, white });
  }

  seatPlayer(side: Side, slot: PlayerSlot): void {
    this.interruptTurn();
    this.slots[side] = slot;
    this.explanations[side] = null;
    this.score = { wins: [0, 0], draws: 0 };
    this.publisher.publishEvent("seated", { side, player: slot.spec });
    this.publishGame();
  }

  /** Drop the move being shown. The turn starts again from the current state. */
  interruptTurn(): void {
    this.turn = null;
    for (const playback of this.playbacks) playback?.clearMove();
  }

  playPersonMove(text: string, waitsAfterGame: boolean): void {
    this.requirePersonToMove();
    const action = this.game.parseAction(text);
    this.waitsAfterGame = waitsAfterGame;
    this.applyAction(action);
    this.publishGame();
  }

  undoMoves(): void {
    const count = this.countUndoableMoves();
    if (!count) throw new CommandError("refused", "There is no move to take back.", "nothing_to_undo");
    this.resetPosition(this.game.moves.length - count);
    this.publisher.publishEvent("undone", { moves: count });
  }

  resignGame(requestedSide: Side | null | undefined, waitsAfterGame: boolean): void {
    this.requireUnfinishedGame();
    const sides = requestedSide == null ? [this.currentSide, getOtherSide(this.currentSide)] : [requestedSide];
    const side = sides.find((each) => !this.slots[each].fly);
    if (side === undefined) throw new CommandError("refused", "Only a seated person can resign.");
    this.interruptTurn();
    this.waitsAfterGame = waitsAfterGame;
    this.publisher.publishEvent("resigned", { side, player: HUMAN });
    this.finishGame({ winner: getOtherSide(side) ^ this.firstSide, reason: "resignation", line: [] });
    this.publishGame();
  }

  requirePersonToMove(): void {
    this.requireUnfinishedGame();
    if (this.slots[this.currentSide].fly) throw new CommandError("not_your_turn", "A fly is to move.");
  }

  publishGame(): void {
    const { game, result, slots } = this;
    const position = game.describePosition();
    const decisions = this.explanations.map((explanation) => {
      if (!explanation) return null;
      const { moves, move, values } = explanation;
      return { number: moves.length + 1, move, values, expected_line: [], searched_positions: 0 };
    });
    this.publisher.publishState({
      moves: [...game.moves],
      notation: [...game.notation],
      position: result ? { ...position, to_move: null, legal_moves: [] } : position,
      black: this.blackSide,
      turn: result ? null : this.currentSide,
      result,
      waiting: result !== null && this.waitsAfterGame,
      score: this.score,
      can_undo: this.countUndoableMoves() > 0,
      hint: null,
      seats: [slots[0].describeSeat(), slots[1].describeSeat()],
      decisions: decisions as State["decisions"],
    });
  }

  /** Return the side that makes the move at `ply`, which is also that of a player index. */
  private getSide(ply: number): Side {
    return ((ply + this.firstSide) % 2) as Side;
  }

  private requireUnfinishedGame(): void {
    if (this.result) throw new CommandError("refused", "The game is over.", "game_over");
  }

  /** Return the number of moves from the last one of a seated person to the end. */
  private countUndoableMoves(): number {
    const ply = this.movers.findLastIndex((mover, index) => mover === HUMAN && !this.slots[this.getSide(index)].fly);
    return ply < 0 || this.result ? 0 : this.movers.length - ply;
  }

  private resetPosition(plyCount: number): void {
    this.interruptTurn();
    this.game = createState(this.variant, this.game.moves.slice(0, plyCount));
    this.movers = this.movers.slice(0, plyCount);
    this.explanations = [null, null];
    this.publishGame();
  }

  private *waitForNextGame(): Generator<void> {
    const getDelayS = () =>
      Math.max(DELAY_AFTER_GAME_S, MIN_WALL_DELAY_AFTER_GAME_S * (this.publisher.state.speed ?? MAX_SPEED));
    for (let elapsedS = 0; elapsedS < getDelayS(); elapsedS += this.tickS) yield;
    this.startGame();
  }

  private *playFlyMove(side: Side): Generator<void> {
    const { game } = this;
    const slot = this.slots[side];
    if (!slot.fly) return;
    const { player, playback } = slot.fly;
    const decision = slot.selectAction(player, game, deriveSeed(this.seed, this.gameCount, game.moves.length));
    const explanation = explainDecision(player, decision, game);
    yield* playback.playMove(decision, game.planTransports(decision.action));
    this.applyAction(decision.action);
    this.explanations[side] = { ...explanation, notation: game.notation[game.notation.length - 1] };
    this.pendingStepCount = Math.max(this.pendingStepCount - 1, 0);
    this.publishGame();
  }

  private applyAction(action: number): void {
    const { game, currentSide: side } = this;
    const player = this.slots[side].spec;
    game.applyAction(action);
    this.movers.push(player);
    this.publisher.publishEvent("move", { side, player, point: game.moves.at(-1), notation: game.notation.at(-1) });
    const outcome = game.getOutcome();
    if (outcome) this.finishGame(outcome);
  }

  private finishGame({ winner: winningPlayer, reason, line }: Outcome): void {
    const winner = winningPlayer === null ? null : this.getSide(winningPlayer);
    const [first, second] = SIDES.map((side) => {
      const movers = new Set(this.movers.filter((_, ply) => this.getSide(ply) === side));
      return movers.size ? [...movers] : [this.slots[side].spec];
    });
    this.result = { winner, line, reason, players: [first, second] };
    const details = { moves: this.movers.length, outcome: reason };
    if (winner === null) {
      this.score.draws++;
      this.publisher.publishEvent("game_drawn", details);
    } else {
      this.score.wins[winner]++;
      this.publisher.publishEvent("game_won", {
        ...details,
        side: winner,
        player: this.result.players[winner].join(" / "),
      });
    }
  }
}
