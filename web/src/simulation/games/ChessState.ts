/** Adapts chess.js, which has all the rules. As in Python, threefold repetition and fifty moves end the game. */
import { Chess, type Color, type Move, type PieceSymbol } from "chess.js";
import type { Piece, PieceTransport, Position } from "../../protocol";
import { CommandError } from "../errors";
import { formatPoint, type GameState, type Outcome, parsePoint } from "./Game";

/** By python-chess's piece type minus 1. */
export const PIECE_LETTERS = "pnbrqk";
export const PIECE_NAMES = ["pawn", "knight", "bishop", "rook", "queen", "king"] as const;
const MAX_HALFMOVE_CLOCK = 100;

export const parseSquare = (square: string): number => parsePoint(square, 8);

const getPieceName = (color: Color, letter: PieceSymbol): Piece =>
  `${color === "w" ? "white" : "black"}_${PIECE_NAMES[PIECE_LETTERS.indexOf(letter)]}`;

const getVictimName = ({ color, captured }: Move): Piece[] =>
  captured ? [getPieceName(color === "w" ? "b" : "w", captured)] : [];

const encodeMove = ({ from, to, promotion }: { from: string; to: string; promotion?: string }): number =>
  parseSquare(from) | (parseSquare(to) << 6) | ((PIECE_LETTERS.indexOf(promotion ?? "-") + 1) << 12);

function encodeSan(from: string, san: string): number {
  const castlingTarget = (san.startsWith("O-O-O") ? "c" : "g") + from[1];
  const [, to = castlingTarget, promotion] = /([a-h][1-8])(?:=(\w))?[+#]?$/.exec(san) ?? [];
  return encodeMove({ from, to, promotion: promotion?.toLowerCase() });
}

const playMove = (board: Chess, uci: string) =>
  board.move({ from: uci.slice(0, 2), to: uci.slice(2, 4), promotion: uci[4] });

const getPositionKey = (fen: string) => fen.split(" ", 4).join(" ");

export class ChessState implements GameState {
  readonly colors = ["white", "black"] as const;
  readonly moves: string[] = [];
  readonly notation: string[] = [];
  readonly board = new Chess();
  readonly history: Move[] = [];
  private readonly positionCounts = new Map([[getPositionKey(this.board.fen()), 1]]);
  private cachedLegalActions?: number[];

  /** Ascending. The SAN of each piece's moves is parsed, because chess.js takes ten times as long for verbose moves. */
  get legalActions(): number[] {
    const { board } = this;
    this.cachedLegalActions ??= board
      .board()
      .flat()
      .flatMap((piece) => (piece?.color === board.turn() ? piece.square : []))
      .flatMap((square) => board.moves({ square }).map((san) => encodeSan(square, san)))
      .sort((first, second) => first - second);
    return this.cachedLegalActions;
  }

  getOutcome(): Outcome | null {
    if (this.board.isCheckmate()) return { winner: 1 - (this.moves.length % 2), reason: "checkmate", line: [] };
    const reason = this.board.isStalemate() ? "stalemate" : this.findDrawReason(this.board.fen(), 0);
    return reason ? { winner: null, reason, line: [] } : null;
  }

  /** Return the legal actions that draw by material, repetition or the fifty-move rule. */
  findDrawingActions(): number[] {
    const [placement, , , , halfmoveClock] = this.board.fen().split(" ");
    const reversibleMoves = this.history.slice(this.history.length - Number(halfmoveClock));
    const hasRepetition = reversibleMoves.some(({ after }) => this.positionCounts.get(getPositionKey(after)) !== 1);
    const matingPieceCount = placement.match(/[prq]/gi)?.length ?? 0;
    if (!hasRepetition && Number(halfmoveClock) < MAX_HALFMOVE_CLOCK - 1 && matingPieceCount > 2) return [];
    const isDraw = ({ san, after }: Move) => !san.endsWith("#") && this.findDrawReason(after, 1);
    return this.board.moves({ verbose: true }).filter(isDraw).map(encodeMove);
  }

  parseAction(text: string): number {
    const action = this.legalActions.find((each) => this.formatAction(each) === text);
    if (action !== undefined) return action;
    try {
      return encodeMove(new Chess(this.board.fen()).move(this.requireCompleteMove(text.trim())));
    } catch {
      throw new CommandError("invalid", `${text} is not a legal move.`, "illegal_move");
    }
  }

  formatAction(action: number): string {
    return formatPoint(action & 63, 8) + formatPoint((action >> 6) & 63, 8) + (PIECE_LETTERS[(action >> 12) - 1] ?? "");
  }

  applyAction(action: number): void {
    const text = this.formatAction(action);
    const move = playMove(this.board, text);
    const key = getPositionKey(move.after);
    this.positionCounts.set(key, (this.positionCounts.get(key) ?? 0) + 1);
    this.history.push(move);
    this.moves.push(text);
    this.notation.push(move.san);
    this.cachedLegalActions = undefined;
  }

  describePosition(): Position {
    const { board } = this;
    const isOver = this.getOutcome() !== null;
    const pieces = board.board().flatMap((rank) => rank.filter((piece) => piece !== null));
    return {
      size: 8,
      pieces: Object.fromEntries(pieces.map(({ square, color, type }) => [square, getPieceName(color, type)])),
      to_move: isOver ? null : this.colors[this.moves.length % 2],
      legal_moves: isOver ? [] : this.legalActions.map((action) => this.formatAction(action)),
      last_points: this.history.slice(-1).flatMap(({ from, to }) => [from, to]),
      check: board.inCheck() ? board.findPiece({ type: "k", color: board.turn() })[0] : null,
      fen: board.fen(),
      captured: this.history.flatMap(getVictimName),
    };
  }

  /** The victim goes first, a promoted pawn is exchanged at the bowl, and the king castles before the rook. */
  planTransports(action: number): PieceTransport[] {
    const move = playMove(new Chess(this.board.fen()), this.formatAction(action));
    const { color, from, to, promotion } = move;
    const carry = (letter: PieceSymbol, source: string | null, target: string | null): PieceTransport => {
      return { piece: getPieceName(color, letter), source, target, tray_slot: null };
    };
    const traySlot = this.history.filter((earlier) => earlier.captured && earlier.color === color).length;
    const victimSquare = move.isEnPassant() ? to[0] + from[1] : to;
    return [
      ...getVictimName(move).map((piece) => ({ piece, source: victimSquare, target: null, tray_slot: traySlot })),
      ...(promotion ? [carry("p", from, null), carry(promotion, null, to)] : [carry(move.piece, from, to)]),
      ...(move.isKingsideCastle() ? [carry("r", `h${from[1]}`, `f${from[1]}`)] : []),
      ...(move.isQueensideCastle() ? [carry("r", `a${from[1]}`, `d${from[1]}`)] : []),
    ];
  }

  /** chess.js would accept a null move, and a promotion that names no piece. */
  private requireCompleteMove(text: string): string {
    const isPawnToLastRank =
      /^[a-h][27][a-h][18]$/.test(text) && this.board.get(text.slice(0, 2) as "a1")?.type === "p";
    if (text.startsWith("--") || isPawnToLastRank) throw new Error(text);
    return text;
  }

  private findDrawReason(fen: string, addedOccurrenceCount: number): string | null {
    const [placement, , , , halfmoveClock] = fen.split(" ");
    if (!/[prq]/i.test(placement) && new Chess(fen).isInsufficientMaterial()) return "insufficient_material";
    if (Number(halfmoveClock) >= MAX_HALFMOVE_CLOCK) return "fifty_moves";
    return (this.positionCounts.get(getPositionKey(fen)) ?? 0) + addedOccurrenceCount >= 3 ? "repetition" : null;
  }
}
