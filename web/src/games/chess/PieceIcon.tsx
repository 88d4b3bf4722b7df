import type { ChessPieceKind } from "../pieces";

const BASE = "M24 88v-6q0-6 7-6h38q7 0 7 6v6z";

/** Outlines in a 100 x 100 box. They are drawn here because system fonts render the chess symbols inconsistently. */
const OUTLINES: Record<ChessPieceKind, string> = {
  pawn: "M34 76q10-10 10-24h-7v-6h6a12 12 0 1 1 14 0h6v6h-7q0 14 10 24z",
  rook: "M33 76l4-36-7-6v-16h9v7h7v-7h8v7h7v-7h9v16l-7 6 4 36zM37 40h26",
  knight: "M33 76q0-14 16-27q-7 0-13 5q-6 6-11 1q-5-4 0-11l13-18 1-12 9 8q28 2 23 54zM39 35l2-2",
  bishop: "M35 76q8-7 8-17h-6v-5h4q-15-16 6-33a5 5 0 1 1 6 0q21 17 6 33h4v5h-6q0 10 8 17zM56 31l-7 11",
  queen: "M32 76l-2-14-13-34 17 19 1-28 11 24 4-31 4 31 11-24 1 28 17-19-13 34-2 14zM31 65h38",
  king: "M32 76l-1-11q-16-14-9-25q10-11 25 1v-15h-8v-7h8v-8h6v8h8v7h-8v15q15-12 25-1q7 11-9 25l-1 11zM31 65h38M50 44v21",
};

interface Props {
  kind: ChessPieceKind;
  color: string;
  /** The position and size inside a parent SVG element. */
  box?: { x: number; y: number; width: number; height: number };
}

export function PieceIcon({ kind, color, box }: Props) {
  return (
    <svg class={`piece ${color}`} viewBox="0 0 100 100" aria-hidden="true" {...box}>
      <path d={OUTLINES[kind] + BASE} />
    </svg>
  );
}
