import type { ReactNode } from 'react';
import {
  Area,
  CartesianGrid,
  ComposedChart,
  Line,
  ReferenceArea,
  ReferenceLine,
  Tooltip,
  XAxis,
  YAxis,
  type DotItemDotProps,
} from 'recharts';
import type { Incident, MetricPoint } from '#model';
import { Badge } from '../parts/badge.js';
import { AXIS, TOOLTIP } from '../parts/chart-style.js';
import { DataTable } from '../parts/data-table.js';
import { Time, timeText } from '../parts/time.js';
import { Value } from '../table/value.js';
import { extentOf } from './extent.js';
import { formatOf, isShare, titleOf, type Series } from './series.js';
import { timeAxisOf } from './time-axis.js';

interface ChartProps {
  series: Series;
  /** Newest first. */
  points: MetricPoint[];
  /** The node's. Each is marked over the runs that raised it, whichever metric it was about. */
  incidents: Incident[];
  hrefOf: (run: string) => string;
}

/** Past this many runs, their dots would hide the line. */
const MOST_DOTS = 150;

/** A metric over the runs, with its usual range and the runs that raised a finding on it. */
export function MetricChart({ series, points, incidents, hrefOf }: ChartProps): ReactNode {
  const format = formatOf(series);
  const data = points.toReversed().map(({ startedAt, value, band, raised, runId }) => ({
    time: Date.parse(startedAt),
    value: numberOf(value),
    band: band && ([band.low, isShare(series) ? Math.min(band.high, 1) : band.high] as const),
    raised,
    runId,
  }));
  const timeOf = (run: string): number => Date.parse(points.find(({ runId }) => runId === run)?.startedAt ?? '');
  // The run that opened an incident may be older than these, or may not list this node.
  const spans = incidents.map(
    ({ openedRun, openedAt, lastRun }) =>
      [timeOf(openedRun) || Math.min(Date.parse(openedAt), timeOf(lastRun)), timeOf(lastRun)] as const,
  );
  const marked = spans
    .map(([from, to]) => data.filter(({ time }) => from <= time && time <= to).map(({ time }) => time))
    .filter((times) => times.length > 0);
  const edges = new Set(marked.flatMap((times) => [Math.min(...times), Math.max(...times)]));
  const { ticks, labelOf } = timeAxisOf(data.map(({ time }) => time));
  // A line needs two neighbours.
  const hasDot = (index: number): boolean =>
    data.length <= MOST_DOTS || (data[index - 1]?.value ?? data[index + 1]?.value ?? null) === null;
  const bands = data.flatMap(({ band }) => (band ? [band] : []));
  const extent = extentOf(
    data.flatMap(({ value }) => value ?? []),
    bands,
  );
  // An area needs two neighbours.
  const lone = data.filter((_, index) => !data[index - 1]?.band && !data[index + 1]?.band);
  const hasRaised = (severity: string): boolean => data.some(({ raised }) => raised === severity);
  const isDrawn = data.some(({ value }) => value !== null);
  return (
    <>
      {isDrawn ? (
        <figure>
          <ComposedChart
            responsive
            height={220}
            data={data}
            margin={{ top: 12, right: 16 }}
            title={titleOf(series)}
            className="runs-chart"
            onClick={({ activeIndex }, { nativeEvent }) => {
              // It opens the run that the tooltip shows. A finger cannot hover, so its tap only brings up the tooltip.
              const shown = data[Number(activeIndex ?? NaN)];
              if (shown && (nativeEvent as PointerEvent).pointerType !== 'touch') location.assign(hrefOf(shown.runId));
            }}
          >
            <CartesianGrid vertical={false} stroke="var(--line)" />
            <XAxis
              {...AXIS}
              dataKey="time"
              type="number"
              scale="time"
              domain={['dataMin', 'dataMax']}
              minTickGap={32}
              ticks={ticks}
              tickFormatter={labelOf}
            />
            <YAxis
              {...AXIS}
              width="auto"
              domain={extent ?? ['auto', 'auto']}
              allowDataOverflow={extent !== undefined}
              allowDecimals={series.measure?.unit !== 'count'}
              tickFormatter={format}
            />
            <Tooltip
              {...TOOLTIP}
              filterNull={false}
              labelFormatter={(time, [first]) =>
                `Run ${(first?.payload as MetricPoint | undefined)?.runId} · ${timeText(Number(time))}`
              }
              formatter={(value) => [value ?? []].flat().map(Number).map(format).join(' to ') || 'none'}
            />
            {marked.map((times, index) => (
              <ReferenceArea key={index} x1={times[0]} x2={times.at(-1)} fill="var(--fail)" fillOpacity={0.08} />
            ))}
            {[...edges].map((time) => (
              <ReferenceLine key={time} x={time} stroke="var(--fail)" strokeDasharray="3 3" />
            ))}
            {lone.map(
              ({ time, band, runId }) =>
                band && (
                  <ReferenceLine
                    key={runId}
                    segment={[
                      { x: time, y: band[0] },
                      { x: time, y: band[1] },
                    ]}
                    ifOverflow="hidden"
                    stroke="var(--accent)"
                    strokeOpacity={0.18}
                    strokeWidth={12}
                  />
                ),
            )}
            <Area
              name="Usual range"
              dataKey="band"
              stroke="none"
              fill="var(--accent)"
              fillOpacity={0.18}
              activeDot={false}
              isAnimationActive={false}
            />
            <Line
              name="Measured"
              dataKey="value"
              stroke="var(--accent)"
              strokeWidth={2}
              dot={(dot) => runDot(dot, hasDot(dot.index))}
              activeDot={{ r: 4, fill: 'var(--accent)', stroke: 'var(--surface)' }}
              isAnimationActive={false}
            />
          </ComposedChart>
          <figcaption className="legend">
            <span className="swatch line">Measured</span>
            {bands.length > 0 && <span className="swatch band">Usual range</span>}
            {marked.length > 0 && <span className="swatch incident">In an incident</span>}
            {hasRaised('warn') && <span className="swatch warning">Warning</span>}
            {hasRaised('fail') && <span className="swatch failure">Failing</span>}
          </figcaption>
        </figure>
      ) : (
        <p className="muted">No run measured this as a number. Try another measure or column.</p>
      )}
      <details>
        <summary>The values, run by run</summary>
        <DataTable
          label={titleOf(series)}
          items={points}
          pageSize={10}
          columns={[
            { title: 'Run', cell: ({ runId }) => <a href={hrefOf(runId)}>{runId}</a> },
            { title: 'Started', cell: ({ startedAt }) => <Time at={startedAt} /> },
            {
              title: 'Measured',
              kind: 'number',
              cell: ({ value }) => (typeof value === 'number' ? format(value) : <Value cell={value} />),
            },
            {
              title: 'Usual range',
              kind: 'number',
              cell: ({ band }) => band && `${format(band.low)} to ${format(band.high)}`,
            },
            { title: 'Finding', kind: 'wide', cell: ({ raised }) => raised && <Badge status={raised} /> },
          ]}
        />
      </details>
    </>
  );
}

function numberOf(value: MetricPoint['value']): number | null {
  const number = typeof value === 'number' || (typeof value === 'string' && value.trim() !== '') ? Number(value) : NaN;
  return Number.isFinite(number) ? number : null;
}

const SHAPES = { warn: 'M0-7L7 5H-7Z', fail: 'M0-8L8 0L0 8L-8 0Z' };

/** A run that raised a finding always has its mark. */
function runDot({ cx, cy, index, payload }: DotItemDotProps, hasDot: boolean): ReactNode {
  const { raised, value } = payload as Pick<MetricPoint, 'raised' | 'value'>;
  if (value === null || !(raised ?? hasDot)) return null;
  return (
    <g key={index} className={`dot ${raised ?? ''}`} transform={`translate(${cx} ${cy})`}>
      {raised ? <path d={SHAPES[raised]} /> : <circle r={2.5} />}
    </g>
  );
}
