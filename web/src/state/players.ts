/** Queries about the seated players. */
import { formatPlayer } from "../i18n/players";
import type { Color, Side } from "../protocol";
import { canControl, session } from "./session";

export const SIDES: readonly Side[] = [0, 1];

export const getOtherSide = (side: Side): Side => (side === 0 ? 1 : 0);
export const getSideColor = (side: Side): Color => (session.black === side ? "black" : "white");
export const getPlayerLabel = (side: Side): string => formatPlayer(session.seats[side].player);

/** Return whether the player on `side` has a brain and a body. */
export const hasFly = (side: Side): boolean => ["fly", "naive", "pretrained"].includes(session.seats[side].kind);
export const isHuman = (side: Side): boolean => session.seats[side].kind === "human";

export const isHumanTurn = (): boolean => session.turn !== null && isHuman(session.turn);
export const canMove = (): boolean => canControl.value && isHumanTurn();

/** Return whether a fly plays against its untrained clone. */
export function isComparison(): boolean {
  const [left, right] = session.seats;
  return left.fly === right.fly && [left.kind, right.kind].sort().join() === "fly,naive";
}

/** Return whether the board is shown from Black's end: in chess, for a person who plays only Black. */
export function isBoardFlipped(): boolean {
  return session.game === "chess" && isHuman(session.black) && !isHuman(getOtherSide(session.black));
}
