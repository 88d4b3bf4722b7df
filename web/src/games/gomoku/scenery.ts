import { formatColumn } from "../coordinates";
import type { GameScenery } from "../GameScenery";
import { StonesView } from "./StonesView";

const LINE_COLOR = "#2e1c0c";
const MIN_SIZE_WITH_STAR_POINTS = 11;

function drawGrid(context: CanvasRenderingContext2D, size: number): void {
  const edge = 50 * (size - 1);
  context.fillStyle = LINE_COLOR;
  context.globalAlpha = 0.85;
  for (let index = 0; index < size; index++) {
    const offset = 100 * index - edge;
    const width = index === 0 || index === size - 1 ? 5 : 3;
    context.fillRect(offset - width / 2, -edge, width, 2 * edge);
    context.fillRect(-edge, offset - width / 2, 2 * edge, width);
    for (const margin of [-edge - 72, edge + 72]) {
      context.fillText(formatColumn(index), offset, margin);
      context.fillText(String(index + 1), margin, -offset);
    }
  }
  if (size < MIN_SIZE_WITH_STAR_POINTS) return;
  const offsets = [300 - edge, edge - 300];
  const corners = offsets.flatMap((x) => offsets.map((y) => [x, y]));
  for (const [x, y] of size % 2 ? [...corners, [0, 0]] : corners) {
    context.beginPath();
    context.arc(x, y, 9, 0, 2 * Math.PI);
    context.fill();
  }
}

export const gomokuScenery: GameScenery = {
  createPiecesView: (arena, environment) => new StonesView(arena, environment),
  drawBoard: drawGrid,
};
