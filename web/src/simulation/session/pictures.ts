/** Decodes a visitor's picture on their device. It is never uploaded. */
import { CommandError } from "../errors";
import type { Image } from "../tether/optics";

/** Return the central square, upright and on white, as the fly's screen shows it and as a PNG. */
export async function decodePicture(file: Blob, side: number): Promise<{ image: Image; preview: Blob }> {
  const bitmap = await createImageBitmap(file).catch(() => {
    throw new CommandError("invalid", "The file is not a picture that this browser can read.", "invalid_picture");
  });
  const extent = Math.min(bitmap.width, bitmap.height);
  const canvas = new OffscreenCanvas(side, side);
  const context = canvas.getContext("2d") as OffscreenCanvasRenderingContext2D;
  context.fillStyle = "white";
  context.fillRect(0, 0, side, side);
  context.imageSmoothingQuality = "high";
  context.drawImage(
    bitmap,
    (bitmap.width - extent) >> 1,
    (bitmap.height - extent) >> 1,
    extent,
    extent,
    0,
    0,
    side,
    side,
  );
  bitmap.close();
  const rgb = context.getImageData(0, 0, side, side).data.filter((_, index) => index % 4 < 3);
  return { image: Float32Array.from(rgb, (value) => value / 255), preview: await canvas.convertToBlob() };
}
