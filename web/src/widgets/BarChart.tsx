export interface Bar {
  label: string;
  amount: number;
  text: string;
  color: string;
}

/** `maxAmount` is the amount that fills a bar; the default is the largest one. */
export function BarChart({ bars, maxAmount }: { bars: Bar[]; maxAmount?: number }) {
  const scale = maxAmount ?? Math.max(...bars.map((bar) => bar.amount), Number.EPSILON);
  return (
    <ul class="bars">
      {bars.map(({ label, amount, text, color }, index) => (
        <li key={index}>
          <span>{label}</span>
          <i style={{ "--color": color, "--fraction": Math.min(Math.max(amount, 0) / scale, 1) }} />
          <b>{text}</b>
        </li>
      ))}
    </ul>
  );
}
