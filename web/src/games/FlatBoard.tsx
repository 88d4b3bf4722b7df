import { MathUtils } from "three";
import type { GameName, Piece } from "../protocol";
import { PieceIcon } from "./chess/PieceIcon";
import { findNearestPoint, formatColumn, formatPointIndex, parseColumn, parseRow } from "./coordinates";
import type { Marker } from "./markers";
import { getPieceColor, getPieceKind } from "./pieces";

const CROPPED_ROW_COUNT = 9;
const ARROW_HEAD_LENGTH = 0.36;

interface Props {
  label: string;
  game: GameName;
  position: { size: number; pieces: Record<string, Piece> };
  markers?: Marker[];
  /** Crop a large board to the rows around this point. */
  focusPoint?: string;
  isFlipped?: boolean;
  onTap?: (point: string | null, pointerType: string) => void;
}

type PointLocator = (point: string) => { x: number; y: number };

function MarkerShape({ marker, locatePoint }: { marker: Marker; locatePoint: PointLocator }) {
  const { shape, size, color, opacity, role, text } = marker;
  const [start, end = start] = marker.points.map(locatePoint);
  const length = Math.hypot(end.x - start.x, end.y - start.y);
  const angleDeg = MathUtils.radToDeg(Math.atan2(end.y - start.y, end.x - start.x));
  const [shaft, neck] = [0.4 * size, length - ARROW_HEAD_LENGTH];
  const shapes = {
    disc: <circle r={size} />,
    ring: <circle r={0.9 * size} fill="none" stroke={color} stroke-width={0.22 * size} />,
    square: <rect x={-size} y={-size} width={2 * size} height={2 * size} />,
    line: <rect y={-size} width={length} height={2 * size} />,
    arrow: <path d={`M0.2 ${shaft}H${neck}V${size}L${length} 0L${neck} ${-size}V${-shaft}H0.2z`} />,
  };
  return (
    <g class={role} fill={color} opacity={opacity}>
      <g transform={`translate(${start.x} ${start.y}) rotate(${angleDeg})`}>{shapes[shape]}</g>
      {text && (
        <text x={end.x} y={end.y + 0.19}>
          {text}
        </text>
      )}
    </g>
  );
}

/** A 2D view of a position, for the panels and for browsers without WebGL. */
export function FlatBoard({ label, game, position, markers = [], focusPoint, isFlipped, onTap }: Props) {
  const { size, pieces } = position;
  const orientIndex = (index: number) => (isFlipped ? size - 1 - index : index);
  const locatePoint: PointLocator = (point) => ({
    x: orientIndex(parseColumn(point)),
    y: size - 1 - orientIndex(parseRow(point)),
  });
  const indices = Array.from({ length: size }, (_, index) => index);
  const isCropped = focusPoint !== undefined && size > CROPPED_ROW_COUNT;
  const viewBox = isCropped
    ? [
        -0.6,
        MathUtils.clamp(locatePoint(focusPoint).y - CROPPED_ROW_COUNT / 2, -0.6, size - 0.4 - CROPPED_ROW_COUNT),
        size + 0.2,
        CROPPED_ROW_COUNT,
      ]
    : [-1.15, -0.75, size + 0.9, size + 0.9];
  const handlePointerUp = (event: PointerEvent) => {
    const toBoard = (event.currentTarget as SVGSVGElement).getScreenCTM()?.inverse();
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(toBoard);
    onTap?.(findNearestPoint(orientIndex(x), orientIndex(size - 1 - y), size), event.pointerType);
  };
  const renderMarkers = (isAbove: boolean) =>
    markers
      .filter(({ shape, isRaised }) => Boolean(isRaised || shape === "arrow" || shape === "ring") === isAbove)
      .map((marker, index) => <MarkerShape key={index} marker={marker} locatePoint={locatePoint} />);
  const darkSquares = Array.from({ length: game === "chess" ? size ** 2 : 0 }, (_, index) =>
    formatPointIndex(index, size),
  )
    .map(locatePoint)
    .filter(({ x, y }) => (x + y) % 2 === 1);
  return (
    <svg
      class={`flat-board ${game}`}
      role="img"
      aria-label={label}
      viewBox={viewBox.join(" ")}
      onPointerUp={handlePointerUp}
    >
      {game === "chess" ? (
        <>
          <rect class="light" x={-0.5} y={-0.5} width={size} height={size} />
          <path class="dark" d={darkSquares.map(({ x, y }) => `M${x - 0.5} ${y - 0.5}h1v1h-1z`).join("")} />
        </>
      ) : (
        <path class="grid" d={indices.map((index) => `M0 ${index}H${size - 1}M${index} 0V${size - 1}`).join("")} />
      )}
      {!isCropped &&
        indices.map((index) => (
          <g key={index} class="coordinates">
            <text x={orientIndex(index)} y={size - 0.04}>
              {formatColumn(index)}
            </text>
            <text x={-0.82} y={size - 0.86 - orientIndex(index)}>
              {index + 1}
            </text>
          </g>
        ))}
      {renderMarkers(false)}
      {Object.entries(pieces).map(([point, piece]) => {
        const [{ x, y }, kind, color] = [locatePoint(point), getPieceKind(piece), getPieceColor(piece)];
        if (kind === "stone") return <circle key={point} class={`piece ${color}`} cx={x} cy={y} r={0.44} />;
        return (
          <PieceIcon key={point} kind={kind} color={color} box={{ x: x - 0.5, y: y - 0.5, width: 1, height: 1 }} />
        );
      })}
      {renderMarkers(true)}
    </svg>
  );
}
