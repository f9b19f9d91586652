import { useState, type ReactNode } from 'react';
import { Bar, BarChart, CartesianGrid, Tooltip, XAxis, YAxis } from 'recharts';
import { formatNumber, formatPercent, type ProfilePair } from '#model';
import { valueText } from '#report';
import { AXIS, TOOLTIP } from '../parts/chart-style.js';
import { DataTable } from '../parts/data-table.js';
import { Section } from '../parts/section.js';
import { binsOf, type ColumnSide } from './bins.js';

/** One column's values before and after. It opens on the first of `suspects` that both sides have. */
export function Distributions({ profiles, suspects }: { profiles: ProfilePair; suspects: string[] }): ReactNode {
  const pairs = new Map(
    profiles.after.columns.flatMap((column) => {
      const earlier = profiles.before.columns.find(({ name }) => name === column.name);
      const sides =
        earlier &&
        ([
          { column: earlier, rows: profiles.before.rows },
          { column, rows: profiles.after.rows },
        ] as const);
      return sides ? [[column.name, sides] as const] : [];
    }),
  );
  const [picked, setPicked] = useState<string>();
  const name = [picked, ...suspects, ...pairs.keys()].find((each) => each !== undefined && pairs.has(each));
  const pair = name !== undefined && pairs.get(name);
  if (!pair) return null;
  const [before, after] = pair;
  const picker = (
    <select aria-label="Column to show" value={name} onChange={({ target }) => setPicked(target.value)}>
      {[...pairs.keys()].map((each) => (
        <option key={each} value={each}>
          {each}
        </option>
      ))}
    </select>
  );
  return (
    <Section title="Distribution" aside={picker}>
      <div className="halves">
        <Chart before={before} after={after} />
        <DataTable
          label={`Statistics of ${name}`}
          items={Object.entries(STATISTICS).filter(([, of]) => of(before) !== undefined || of(after) !== undefined)}
          columns={[
            { title: 'Statistic', cell: ([title]) => title },
            { title: 'Before', kind: 'number', cell: ([, of]) => of(before) },
            { title: 'After', kind: 'number', cell: ([, of]) => of(after) },
          ]}
        />
      </div>
    </Section>
  );
}

const STATISTICS: Record<string, (side: ColumnSide) => string | undefined> = {
  Null: ({ column, rows }) => (rows === 0 ? undefined : formatPercent(column.nulls / rows)),
  Distinct: ({ column }) => `${column.distinctIsExact ? '' : '≈ '}${formatNumber(column.distinct)}`,
  Least: ({ column }) => (column.min === null ? undefined : valueText(column.min)),
  Mean: ({ column }) => (column.numeric?.count ? formatNumber(column.numeric.mean) : undefined),
  Greatest: ({ column }) => (column.max === null ? undefined : valueText(column.max)),
};

function Chart({ before, after }: { before: ColumnSide; after: ColumnSide }): ReactNode {
  const found = binsOf(before, after);
  if (found === null) return <p className="muted">This column is masked, or has no common values or ranges to draw.</p>;
  // Every value needs its label, where a range can be told from its neighbours.
  const room = Math.max(3, Math.floor((Math.min(innerWidth, 640) - 110) / 7 / found.bins.length));
  const isSlanted = found.isExact && found.bins.some(({ label }) => label.length > room);
  return (
    <figure>
      <BarChart
        responsive
        height={isSlanted ? 240 : 190}
        data={found.bins}
        barGap={1}
        title={`Distribution of ${after.column.name}`}
      >
        <CartesianGrid vertical={false} stroke="var(--line)" />
        <XAxis
          dataKey="label"
          {...AXIS}
          minTickGap={14}
          interval={found.isExact ? 0 : 'preserveStartEnd'}
          {...(isSlanted && { angle: -55, textAnchor: 'end', height: 80 })}
          tickFormatter={(label: string) => (isSlanted && label.length > 12 ? `${label.slice(0, 11)}…` : label)}
        />
        <YAxis {...AXIS} width={44} tickFormatter={formatPercent} />
        <Tooltip {...TOOLTIP} formatter={(share) => formatPercent(Number(share))} />
        <Bar
          name="Before"
          dataKey="before"
          fill="var(--line)"
          stroke="var(--muted)"
          isAnimationActive={false}
          maxBarSize={36}
        />
        <Bar name="After" dataKey="after" fill="var(--accent)" isAnimationActive={false} maxBarSize={36} />
      </BarChart>
      <figcaption className="legend">
        <span className="swatch before">Before</span>
        <span className="swatch after">After</span>
        <span>Share of rows{found.isExact ? '' : ', estimated from quantiles'}</span>
      </figcaption>
    </figure>
  );
}
