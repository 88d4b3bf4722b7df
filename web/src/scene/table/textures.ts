/** Procedural textures of the board and the tablecloth. */
import { CanvasTexture, MathUtils, SRGBColorSpace } from "three";
import type { GameScenery } from "../../games/GameScenery";
import type { Arena } from "../../protocol";

export const BACKGROUND_COLOR = "#000";

/** Create a texture whose drawing coordinates run from -halfWidth to halfWidth on both axes. */
function createTexture(
  sizePx: number,
  halfWidth: number,
  draw: (context: CanvasRenderingContext2D) => void,
): CanvasTexture {
  const canvas = Object.assign(document.createElement("canvas"), { width: sizePx, height: sizePx });
  // `willReadFrequently` keeps the drawing off the GPU, which may be emulated.
  const context = canvas.getContext("2d", { willReadFrequently: true }) as CanvasRenderingContext2D;
  context.translate(sizePx / 2, sizePx / 2);
  context.scale(sizePx / 2 / halfWidth, sizePx / 2 / halfWidth);
  draw(context);
  const texture = new CanvasTexture(canvas);
  texture.colorSpace = SRGBColorSpace;
  return texture;
}

function drawWood(context: CanvasRenderingContext2D, halfWidth: number): void {
  const getRandom = () => MathUtils.seededRandom();
  MathUtils.seededRandom(7);
  const sheen = context.createRadialGradient(-0.2 * halfWidth, -0.1 * halfWidth, 0, 0, 0, 1.5 * halfWidth);
  sheen.addColorStop(0, "#f0d5a8");
  sheen.addColorStop(1, "#d4aa72");
  context.fillStyle = sheen;
  context.fillRect(-halfWidth, -halfWidth, 2 * halfWidth, 2 * halfWidth);
  for (let grain = 0; grain < 520; grain++) {
    const x = 2.2 * getRandom() - 1.1;
    const isBand = grain % 13 === 0;
    context.strokeStyle = getRandom() < 0.75 ? "#8a5320" : "#fff0cc";
    context.globalAlpha = isBand ? 0.04 : 0.03 + 0.1 * getRandom();
    context.lineWidth = halfWidth * (isBand ? 0.05 : 0.001 + 0.003 * getRandom());
    context.beginPath();
    for (let y = -1; y < 1.05; y += 0.05) {
      const wave = 0.03 * Math.sin(1.9 * y + 2.3 * x) + 0.008 * Math.sin(5.1 * y + 9 * x);
      context.lineTo(halfWidth * (x + wave), halfWidth * y);
    }
    context.stroke();
  }
  context.globalAlpha = 1;
}

export function createBoardTexture(
  { size, half_width_cm, spacing_cm }: Arena,
  gameScenery: GameScenery,
): CanvasTexture {
  const halfWidth = (100 * half_width_cm) / spacing_cm;
  return createTexture(2048, halfWidth, (context) => {
    drawWood(context, halfWidth);
    context.font = "600 40px 'IBM Plex Sans', sans-serif";
    context.textAlign = "center";
    context.textBaseline = "middle";
    gameScenery.drawBoard(context, size, halfWidth);
  });
}

/** Create dark cloth with a baked spotlight, and ambient occlusion under the board, bowls and perches. */
export function createClothTexture(arena: Arena, halfWidthCm: number): CanvasTexture {
  const drawRadialGradient = (
    context: CanvasRenderingContext2D,
    [x, y]: number[],
    from: number,
    to: number,
    colors: string[],
  ) => {
    const gradient = context.createRadialGradient(x, -y, from, x, -y, to);
    for (const [stop, color] of colors.entries()) gradient.addColorStop(stop / (colors.length - 1), color);
    context.fillStyle = gradient;
    context.fillRect(x - to, -y - to, 2 * to, 2 * to);
  };
  return createTexture(512, halfWidthCm, (context) => {
    drawRadialGradient(context, [0, 0], 0, halfWidthCm, ["#33465c", "#2a3a4f", "#151e2e", "#0b111c", BACKGROUND_COLOR]);
    for (const bowl of arena.bowls)
      drawRadialGradient(context, bowl, 0, 1.4 * arena.bowl_radius_cm, ["#000", "#000a", "#0000"]);
    for (const perch of arena.perches)
      drawRadialGradient(context, perch, 0, 1.4 * arena.perch_radius_cm, ["#000", "#000a", "#0000"]);
    context.shadowColor = "#000";
    context.shadowBlur = 12;
    context.fillStyle = "#000";
    context.fillRect(-arena.half_width_cm, -arena.half_width_cm, 2 * arena.half_width_cm, 2 * arena.half_width_cm);
  });
}
