import type { ComponentChildren } from "preact";

interface Props {
  title: string;
  /** Shown at the end of the title's line. */
  aside?: ComponentChildren;
  children: ComponentChildren;
}

export function Card({ title, aside, children }: Props) {
  return (
    <section class="card" aria-label={title}>
      <header class="row">
        <h3 class="grow">{title}</h3>
        {aside}
      </header>
      {children}
    </section>
  );
}

export function StatisticList({ statistics }: { statistics: [label: string, value: string][] }) {
  return (
    <dl class="figures">
      {statistics.map(([label, value]) => (
        <div key={label}>
          <dt>{label}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}
