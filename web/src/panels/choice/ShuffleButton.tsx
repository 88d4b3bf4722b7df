import { Shuffle } from "lucide-preact";
import { defineMessages } from "../../i18n/language";
import type { Picture } from "../../protocol";
import { reportError } from "../../state/notifications";
import { transport } from "../../state/session";

const TILES_PER_SIDE = 4;

const messages = defineMessages({
  shuffle: ["Shuffle A's tiles into B", "把 A 的图块打乱作为 B"],
  name: [(name: string) => `${name} (shuffled)`, (name) => `${name}（已打乱）`],
});

/** Return a PNG with the same pixels as the square image at `url`, and its tiles in a random order. */
async function shuffleTiles(url: string): Promise<Blob> {
  const bitmap = await createImageBitmap(await (await fetch(url)).blob());
  const canvas = new OffscreenCanvas(bitmap.width, bitmap.height);
  const side = bitmap.width / TILES_PER_SIDE;
  const getCorner = (tile: number) =>
    [(tile % TILES_PER_SIDE) * side, Math.floor(tile / TILES_PER_SIDE) * side] as const;
  const sortKeys = Array.from({ length: TILES_PER_SIDE ** 2 }, Math.random);
  const order = [...sortKeys.keys()].sort((first, second) => sortKeys[first] - sortKeys[second]);
  for (const [target, source] of order.entries()) {
    canvas.getContext("2d")?.drawImage(bitmap, ...getCorner(source), side, side, ...getCorner(target), side, side);
  }
  return canvas.convertToBlob();
}

/** Makes a control picture with the same brightness and colours as `source`, but not its shape. */
export function ShuffleButton({
  source,
  onPicture,
}: {
  source: Picture | null;
  onPicture: (picture: Picture) => void;
}) {
  const createShuffledPicture = async ({ id, name }: Picture) => {
    const png = await shuffleTiles(transport.getFileUrl({ kind: "picture", id }));
    onPicture(await transport.query("uploadPicture", new File([png], messages.name(name), { type: png.type })));
  };
  return (
    <button type="button" disabled={!source} onClick={() => source && createShuffledPicture(source).catch(reportError)}>
      <Shuffle size={14} /> {messages.shuffle}
    </button>
  );
}
