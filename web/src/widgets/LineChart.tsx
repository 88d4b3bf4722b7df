import { useEffect, useRef } from "preact/hooks";
import uPlot from "uplot";
import "uplot/dist/uPlot.min.css";
import { language } from "../i18n/language";

export interface Series {
  label: string;
  color: string;
  values: (number | null)[];
  dashed?: boolean;
  /** Makes it a shaded band from these values up to `values`. */
  lowerValues?: (number | null)[];
}

interface Props {
  x: number[];
  xUnit: string;
  lines: Series[];
  /** The range that the y axis covers at least. */
  minRange: [number, number];
  /** Vertical lines with a label, at values of x. */
  annotations?: { x: number; label: string }[];
}

const AXIS: uPlot.Axis = {
  stroke: "#8b97ad",
  font: "10px 'IBM Plex Sans', sans-serif",
  grid: { stroke: "#ffffff0d", width: 1 },
  ticks: { show: false },
  gap: 3,
};

function drawAnnotations(plot: uPlot, annotations: Props["annotations"] = []): void {
  const { ctx: context, bbox } = plot;
  context.save();
  context.strokeStyle = context.fillStyle = "#c3cce0";
  context.lineWidth = uPlot.pxRatio;
  context.font = `${10 * uPlot.pxRatio}px 'IBM Plex Sans', sans-serif`;
  context.textBaseline = "top";
  context.setLineDash([3, 3]);
  annotations.forEach(({ x, label }, index) => {
    const left = plot.valToPos(x, "x", true);
    if (left < bbox.left || left > bbox.left + bbox.width) return;
    context.stroke(new Path2D(`M${left} ${bbox.top}v${bbox.height}`));
    const isInRightHalf = left > bbox.left + bbox.width / 2;
    context.textAlign = isInRightHalf ? "right" : "left";
    context.fillText(label, left + (isInRightHalf ? -4 : 4), bbox.top + (index % 3) * 11 * uPlot.pxRatio);
  });
  context.restore();
}

function createOptions(getProps: () => Props, host: HTMLElement): uPlot.Options {
  const { lines, minRange, xUnit } = getProps();
  const series: uPlot.Series[] = [{}];
  const bands: uPlot.Band[] = [];
  for (const { color, dashed, lowerValues } of lines) {
    const style = { stroke: color, width: lowerValues ? 0 : 1.5, dash: dashed ? [4, 3] : [], points: { size: 4 } };
    if (lowerValues) bands.push({ series: [series.length, series.length + 1], fill: color });
    series.push(...(lowerValues ? [style, style].map((edge) => ({ ...edge, points: { show: false } })) : [style]));
  }
  return {
    width: host.clientWidth,
    height: host.clientHeight,
    series,
    bands,
    hooks: { draw: [(plot) => drawAnnotations(plot, getProps().annotations)] },
    legend: { show: false },
    cursor: { show: false },
    padding: [8, 30, 0, 0],
    scales: {
      x: { time: false },
      y: { range: (_, low, high) => [Math.min(low, minRange[0]), Math.max(high, minRange[1])] },
    },
    axes: [
      { ...AXIS, size: 20, space: 70, values: (_, ticks) => ticks.map((tick) => `${tick} ${xUnit}`) },
      { ...AXIS, size: 36, space: 22 },
    ],
  };
}

export function LineChart(props: Props) {
  const { x, lines } = props;
  const host = useRef<HTMLDivElement>(null);
  const latestProps = useRef(props);
  latestProps.current = props;
  const plot = useRef<uPlot | null>(null);
  const data: uPlot.AlignedData = [
    x,
    ...lines.flatMap(({ values, lowerValues }) => (lowerValues ? [values, lowerValues] : [values])),
  ];
  useEffect(() => {
    const element = host.current as HTMLElement;
    const chart = new uPlot(
      createOptions(() => latestProps.current, element),
      data,
      element,
    );
    const resizeObserver = new ResizeObserver(() =>
      chart.setSize({ width: element.clientWidth, height: element.clientHeight }),
    );
    resizeObserver.observe(element);
    plot.current = chart;
    return () => {
      resizeObserver.disconnect();
      chart.destroy();
    };
  }, [language.value, lines.map((line) => line.color).join()]);
  useEffect(() => plot.current?.setData(data));
  return (
    <>
      <div class="chart" ref={host} />
      <ul class="key">
        {lines.map(({ label, color, dashed }, index) => (
          <li key={index} style={{ "--color": color }} class={dashed ? "dashed" : ""}>
            {label}
          </li>
        ))}
      </ul>
    </>
  );
}
