/** The encoder "chess-facts", version 1. It mirrors the position, and web/kernel/chess computes the facts. */
import type { Kernel } from "../Kernel";
import { type ChessState, PIECE_LETTERS, parseSquare } from "./ChessState";
import type { Candidates, FeatureEncoder } from "./Game";

export interface ChessEncoderData {
  name: "chess-facts";
  tables: BigUint64Array[];
  facts: string[];
  channels: [factIndex: number, minValue: number, maxValue: number][];
}

/** Indices into the kernel's `Position`, after the six piece bitboards. */
const [OWN, OPPONENT, EN_PASSANT, POSITION_LENGTH] = [6, 7, 8, 10];
const [FIRST_MOVES, OPENING, MIDDLEGAME, ENDGAME] = [1, 2, 3, 4];

function getStage(officerCount: number, moveNumber: number): number {
  if (officerCount <= 6) return ENDGAME;
  return moveNumber <= 4 ? FIRST_MOVES : moveNumber <= 10 ? OPENING : MIDDLEGAME;
}

/** Return the kernel's `Position` and `Context` with the side to move playing up the board. */
function mirrorState({ board, history }: ChessState, mirror: number) {
  const getBit = (square?: string) => (square && square !== "-" ? 1n << BigInt(parseSquare(square) ^ mirror) : 0n);
  const position = new BigUint64Array(POSITION_LENGTH);
  let officerCount = 0;
  for (const piece of board.board().flat()) {
    if (!piece) continue;
    position[PIECE_LETTERS.indexOf(piece.type)] |= getBit(piece.square);
    position[piece.color === board.turn() ? OWN : OPPONENT] |= getBit(piece.square);
    officerCount += Number(piece.type !== "p" && piece.type !== "k");
  }
  position[EN_PASSANT] = getBit(board.fen().split(" ")[3]);
  const rights = board.getCastlingRights(board.turn());
  const [ownLast, last] = [history.at(-2), history.at(-1)];
  const context = BigUint64Array.of(
    (rights.q ? 1n : 0n) | (rights.k ? 128n : 0n),
    getBit(ownLast?.to),
    getBit(last?.to),
    getBit(last?.captured && last.to),
  );
  return { position, context, stage: getStage(officerCount, board.moveNumber()) };
}

export class ChessEncoder implements FeatureEncoder<ChessState> {
  constructor(
    private readonly data: ChessEncoderData,
    private readonly kernel: Kernel,
  ) {
    kernel.functions.setChessTables(...kernel.copyArrays(...data.tables));
  }

  encodeActions(state: ChessState): Candidates {
    const { kernel, data } = this;
    const mirror = state.board.turn() === "w" ? 0 : 56;
    const { position, context, stage } = mirrorState(state, mirror);
    const [actions, drawingActions] = [state.legalActions, state.findDrawingActions()];
    const mirroredActions = Int32Array.from(actions, (action) => action ^ mirror ^ (mirror << 6));
    const arrays = [position, context, mirroredActions, new Int32Array(actions.length * data.facts.length)];
    const rows = kernel.useArrays(arrays, (positionAddress, contextAddress, actionAddress, rowAddress) => {
      kernel.functions.computeMoveFacts(
        positionAddress,
        contextAddress,
        stage,
        actionAddress,
        actions.length,
        rowAddress,
      );
      return kernel.readIntegers(rowAddress, actions.length * data.facts.length);
    });
    const stimuli = actions.map((action, index) => {
      const row = rows.subarray(index * data.facts.length, (index + 1) * data.facts.length);
      if (drawingActions.includes(action)) row.fill(0)[data.facts.indexOf("draw")] = 1;
      const channels: number[] = [];
      data.channels.forEach(([fact, minValue, maxValue], channel) => {
        if (row[fact] >= minValue && row[fact] <= maxValue) channels.push(channel);
      });
      return channels;
    });
    return { actions, stimuli };
  }
}
