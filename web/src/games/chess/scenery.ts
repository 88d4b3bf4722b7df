import { formatColumn } from "../coordinates";
import type { GameScenery } from "../GameScenery";
import { ChessPiecesView } from "./ChessPiecesView";

const DARK_SQUARE_COLOR = "#9a8274";
const BORDER_COLOR = "#66504a";
const INLAY_COLOR = "#ecd3a0";

function drawSquares(context: CanvasRenderingContext2D, size: number, halfWidth: number): void {
  const edge = 50 * size;
  // Multiplying keeps the wood's grain visible in the stained areas.
  context.globalCompositeOperation = "multiply";
  context.fillStyle = DARK_SQUARE_COLOR;
  for (let row = 0; row < size; row++) {
    for (let column = row % 2; column < size; column += 2) {
      context.fillRect(100 * column - edge, edge - 100 * (row + 1), 100, 100);
    }
  }
  context.fillStyle = BORDER_COLOR;
  context.beginPath();
  for (const extent of [halfWidth, edge]) context.rect(-extent, -extent, 2 * extent, 2 * extent);
  context.fill("evenodd");

  context.globalCompositeOperation = "source-over";
  context.strokeStyle = context.fillStyle = INLAY_COLOR;
  context.lineWidth = 1.6;
  context.strokeRect(-edge - 4, -edge - 4, 2 * edge + 8, 2 * edge + 8);
  context.font = context.font.replace(/\d+px/, "24px");
  const margin = (edge + halfWidth) / 2 + 2;
  for (const direction of [1, -1]) {
    for (let index = 0; index < size; index++) {
      const offset = direction * (100 * index + 50 - edge);
      context.fillText(formatColumn(index), offset, margin);
      context.fillText(String(index + 1), -margin, -offset);
    }
    // The second set of coordinates is upright for Black.
    context.rotate(Math.PI);
  }
}

export const chessScenery: GameScenery = {
  createPiecesView: (arena, environment) => new ChessPiecesView(arena, environment),
  drawBoard: drawSquares,
};
