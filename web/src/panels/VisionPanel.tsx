import { formatPointIndex } from "../games/coordinates";
import { FlatBoard } from "../games/FlatBoard";
import { ALERT_COLOR, createMoveMarker, createSquareMarker } from "../games/markers";
import { formatMissingCapability } from "../i18n/capabilities";
import { defineMessages } from "../i18n/language";
import type { Eye, Piece, Side, Sight } from "../protocol";
import { getPlayerLabel, hasFly, SIDES } from "../state/players";
import { session, transport } from "../state/session";
import { useQuery } from "../state/useQuery";
import { CanvasImage } from "../widgets/CanvasImage";
import { Card } from "../widgets/Card";
import { ErrorText } from "../widgets/ErrorText";
import { SensesControl } from "./table/settingControls";

const EYE_SIZE_PX = 170;

const messages = defineMessages({
  meaning: [
    "Each fly surveys the board through its own compound eyes, and plays on the picture read from its optic lobes' spikes.",
    "每只果蝇用自己的复眼观察棋盘，并依据从视叶放电中读出的画面下棋。",
  ],
  direct: [
    "With direct senses the board is handed to the flies, and their eyes are not used.",
    "直接输入时，棋盘直接交给果蝇，不经过复眼。",
  ],
  notYet: ["It has not looked yet.", "它还没有观察棋盘。"],
  left: ["Left eye", "左眼"],
  right: ["Right eye", "右眼"],
  remembered: ["Remembered board", "记忆中的棋盘"],
  position: [
    (moveCount: number, age: number) =>
      `It remembers the position after move ${moveCount}${age > 0 ? `, ${age} behind the table` : ""}.`,
    (moveCount, age) => `它记住的是第 ${moveCount} 手之后的局面${age > 0 ? `，比棋桌落后 ${age} 手` : ""}。`,
  ],
  legend: ["Red rings are misread, and dark points not yet seen.", "红圈是看错的点，暗处尚未看到。"],
  progress: [
    ({ glimpse, glimpses, mistakes, wrong_moves }: Sight) =>
      `Glimpse ${glimpse} of ${glimpses} · ${mistakes.length} points misread · ${wrong_moves} moves tried on taken points`,
    ({ glimpse, glimpses, mistakes, wrong_moves }) =>
      `第 ${glimpse} / ${glimpses} 瞥 · 看错 ${mistakes.length} 个点 · 误下在已有棋子处 ${wrong_moves} 次`,
  ],
});

function drawEye(context: CanvasRenderingContext2D, { x, y }: Eye, brightness: Uint8Array): void {
  const getCenter = (values: number[]) => (Math.max(...values) + Math.min(...values)) / 2;
  const getExtent = (values: number[]) => Math.max(...values) - Math.min(...values) + 1.2;
  const scale = EYE_SIZE_PX / Math.max(getExtent(x), getExtent(y));
  context.translate(EYE_SIZE_PX / 2, EYE_SIZE_PX / 2);
  context.scale(scale, -scale);
  context.translate(-getCenter(x), -getCenter(y));
  const cornerAngles = Array.from({ length: 6 }, (_, corner) => ((corner + 0.5) * Math.PI) / 3);
  x.forEach((_, facet) => {
    context.fillStyle = `hsl(36 55% ${100 * (brightness[facet] / 255) ** 0.75}%)`;
    context.beginPath();
    for (const angle of cornerAngles)
      context.lineTo(x[facet] + 0.53 * Math.cos(angle), y[facet] + 0.53 * Math.sin(angle));
    context.fill();
  });
}

function EstimatedBoard({ sight }: { sight: Sight }) {
  const { size } = session.position;
  const pieces = sight.picture.flatMap((cell, index): [string, Piece][] =>
    cell ? [[formatPointIndex(index, size), cell === 1 ? "black_stone" : "white_stone"]] : [],
  );
  const markers = [
    ...sight.unseen.map((point) => createSquareMarker(point, "unseen", "#111724", 0.7)),
    ...sight.mistakes.map((point) => createMoveMarker(point, "mistake", ALERT_COLOR)),
  ];
  return (
    <FlatBoard
      label={messages.remembered}
      game="gomoku"
      position={{ size, pieces: Object.fromEntries(pieces) }}
      markers={markers}
    />
  );
}

function VisionCard({ side, eyes }: { side: Side; eyes: Eye[] }) {
  const sight = session.sight[side];
  if (!sight) {
    return (
      <Card title={getPlayerLabel(side)}>
        <p class="placeholder">{session.senses === "eyes" ? messages.notYet : messages.direct}</p>
      </Card>
    );
  }
  return (
    <Card title={getPlayerLabel(side)} aside={<span class="note">{messages.progress(sight)}</span>}>
      <div class="sight">
        {eyes.map((eye, index) => {
          const firstFacet = eyes.slice(0, index).reduce((count, { x }) => count + x.length, 0);
          const drawFacets = (context: CanvasRenderingContext2D) =>
            drawEye(context, eye, sight.view.subarray(firstFacet));
          return (
            <figure key={eye.side}>
              <CanvasImage
                label={messages[eye.side]}
                width={EYE_SIZE_PX}
                height={EYE_SIZE_PX}
                draw={drawFacets}
                dependencies={[sight]}
              />
              <figcaption>{messages[eye.side]}</figcaption>
            </figure>
          );
        })}
        <figure>
          <EstimatedBoard sight={sight} />
          <figcaption>{messages.remembered}</figcaption>
        </figure>
      </div>
      <p class="note">
        {messages.position(sight.move_count, session.moves.length - sight.move_count)} {messages.legend}
      </p>
    </Card>
  );
}

export function VisionPanel() {
  const limitation = formatMissingCapability("sight", session.capabilities.sight);
  const { data, error } = useQuery(() => (limitation ? null : transport.query("getEyes")), []);
  if (limitation) return <p class="placeholder">{limitation}</p>;
  return (
    <>
      <header class="row wrap">
        <p class="grow">{messages.meaning}</p>
        <SensesControl />
      </header>
      <ErrorText error={error} />
      <div class="cards wide">
        {SIDES.filter(hasFly).map((side) => (
          <div key={side} class={`side-${side}`}>
            <VisionCard side={side} eyes={data?.eyes ?? []} />
          </div>
        ))}
      </div>
    </>
  );
}
