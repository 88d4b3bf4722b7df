import { useEffect, useRef } from "preact/hooks";

/** Canvas pixels per drawing unit, for high-density displays. */
const PIXEL_RATIO = 2;

interface Props {
  label: string;
  width: number;
  height: number;
  draw: (context: CanvasRenderingContext2D) => void;
  /** The image is drawn again when one of these changes. */
  dependencies: unknown[];
}

/** A 2D canvas, for images with too many marks to be DOM elements. */
export function CanvasImage({ label, width, height, draw, dependencies }: Props) {
  const canvas = useRef<HTMLCanvasElement>(null);
  useEffect(() => {
    const context = canvas.current?.getContext("2d", { willReadFrequently: true });
    if (!context) return;
    context.reset();
    context.scale(PIXEL_RATIO, PIXEL_RATIO);
    draw(context);
  }, [...dependencies, width, height]);
  return (
    <canvas
      ref={canvas}
      class="picture"
      role="img"
      aria-label={label}
      width={PIXEL_RATIO * width}
      height={PIXEL_RATIO * height}
    />
  );
}
