import { Lightbulb } from 'lucide-react';
import type { ReactNode } from 'react';
import { counted, formatNumber, formatPercent, type RowDiff, type TableDiff, type TableSide } from '#model';
import {
  columnShapes,
  formatBytes,
  netChangeLines,
  rtolHints,
  schemaLines,
  settingsLines,
  workSummary,
  type SchemaLine,
} from '#report';
import { DataTable, type Column } from '../parts/data-table.js';
import { Remarks } from '../parts/remarks.js';
import { Section } from '../parts/section.js';
import { Failure, Warning } from '../parts/states.js';
import { Time } from '../parts/time.js';
import '../styles/table.css';
import { SampleRows } from './rows-table.js';
import { ColumnShapes } from './value.js';

interface TableViewProps {
  diff: TableDiff;
  /** Comes after the counts and the explanations. */
  logic?: ReactNode;
  /** Comes after the changed columns. */
  distributions?: ReactNode;
  /** In place of the sample rows. */
  rows?: ReactNode;
}

/** One table's diff, as a run, a saved report and the file diff all show it. It goes under a second-level heading. */
export function TableView({ diff, logic, distributions, rows }: TableViewProps): ReactNode {
  return (
    <>
      {diff.error && <Failure error={diff.error} />}
      {diff.skippedReason && <Warning>{diff.skippedReason}</Warning>}
      {diff.warnings.map(({ message }) => (
        <Warning key={message}>{message}</Warning>
      ))}
      <Counts diff={diff} />
      <Remarks lines={[...netChangeLines(diff), ...settingsLines([diff]), ...rtolHints(diff)]} />
      {diff.explanations.length > 0 && (
        <ul className="explanations" aria-label="What happened">
          {diff.explanations.map(({ message }) => (
            <li key={message}>
              <Lightbulb />
              {message}
            </li>
          ))}
        </ul>
      )}
      {logic}
      <SchemaChanges diff={diff} />
      {diff.rows && <ChangedColumns rows={diff.rows} />}
      {distributions}
      <ColumnShapes value={columnShapes(diff)}>
        {rows ?? (diff.rows && <SampleRows samples={diff.samples} counts={diff.rows} />)}
      </ColumnShapes>
      <Sides diff={diff} />
    </>
  );
}

function Counts({ diff: { left, right, rows } }: { diff: TableDiff }): ReactNode {
  const sizes = [...new Set([left?.rows, right?.rows])].filter((size) => size !== undefined);
  const kinds = (['changed', 'added', 'removed', 'unchanged'] as const).filter(
    (kind) => kind !== 'changed' || rows?.mode !== 'multiset',
  );
  if (sizes.length === 0) return null;
  return (
    <div>
      <dl className="counts">
        <div>
          <dt>Rows</dt>
          <dd>{sizes.map(formatNumber).join(' → ')}</dd>
        </div>
        {rows &&
          kinds.map((kind) => (
            <div key={kind} className={rows[kind] > 0 ? kind : undefined}>
              <dt>{kind}</dt>
              <dd>{formatNumber(rows[kind])}</dd>
            </div>
          ))}
      </dl>
      {rows && <p className="muted">{matching(rows)}</p>}
    </div>
  );
}

function matching({ mode, key, withinTolerance, multiplicityChanged, suggestedKey }: RowDiff): string {
  const ways = { keyed: `by ${key.join(', ')}`, position: 'by position', multiset: 'as whole rows, with no key' };
  return [
    `Matched ${ways[mode]}.`,
    withinTolerance > 0 && `${formatNumber(withinTolerance)} of the unchanged are equal only within the tolerance.`,
    multiplicityChanged && `${counted(multiplicityChanged, 'distinct row')} changed in number of copies.`,
    suggestedKey && `With ${suggestedKey.join(', ')} as the key, the changed values would show.`,
  ]
    .filter(Boolean)
    .join(' ');
}

const SCHEMA_MARKS = {
  '+': ['added', '+ added'],
  '-': ['removed', '− removed'],
  '~': ['changed', '~ changed'],
  '=': ['muted', '= storage'],
};

export const SCHEMA_COLUMNS: Column<SchemaLine>[] = [
  {
    title: 'Change',
    cell: ({ mark }) => <span className={`mark ${SCHEMA_MARKS[mark][0]}`}>{SCHEMA_MARKS[mark][1]}</span>,
  },
  { title: 'Column', kind: 'value', cell: ({ name }) => name },
  { title: 'Type', kind: 'wide', cell: ({ detail }) => detail },
];

function SchemaChanges({ diff }: { diff: TableDiff }): ReactNode {
  const lines = schemaLines(diff);
  if (lines.length === 0) return null;
  return (
    <Section title="Schema">
      <DataTable label="Schema changes" items={lines} columns={SCHEMA_COLUMNS} />
    </Section>
  );
}

function ChangedColumns({ rows }: { rows: RowDiff }): ReactNode {
  const paired = rows.changed + rows.unchanged;
  const items = Object.entries(rows.changedByColumn)
    .map(([name, count]) => ({ name, count }))
    .sort((a, b) => b.count - a.count);
  if (items.length === 0) return null;
  return (
    <Section title="Changed columns">
      <DataTable
        label="Changed columns"
        items={items}
        pageSize={10}
        columns={[
          { title: 'Column', kind: 'value', cell: ({ name }) => name, sortBy: ({ name }) => name },
          { title: 'Rows', kind: 'number', cell: ({ count }) => formatNumber(count), sortBy: ({ count }) => count },
          {
            title: 'Of the matched rows',
            kind: 'wide',
            cell: ({ count }) => (
              <span className="share">
                <span className="track">
                  <span style={{ width: `${(100 * count) / paired}%` }} />
                </span>
                {formatPercent(count / paired)}
              </span>
            ),
          },
        ]}
      />
    </Section>
  );
}

function Sides({ diff: { left, right, operations, work } }: { diff: TableDiff }): ReactNode {
  const sides = [left && { ...left, side: 'Before' }, right && { ...right, side: 'After' }].filter((side) => !!side);
  if (sides.length === 0) return null;
  const hasGroups = sides.some(({ rowGroups }) => rowGroups !== undefined);
  const figure = (
    title: string,
    of: (side: TableSide) => number | undefined,
    format = formatNumber,
  ): Column<TableSide> => {
    const text = (size?: number): string => (size === undefined ? '' : format(size));
    return { title, kind: 'number', cell: (side) => text(of(side)) };
  };
  return (
    <Section title="What was compared">
      <DataTable<TableSide & { side: string }>
        label="The two sides"
        items={sides}
        columns={[
          { title: 'Side', cell: ({ side }) => side },
          {
            title: 'Table',
            kind: 'wide',
            cell: ({ uri, version }) => <code>{version === null ? uri : `${uri}@v${version}`}</code>,
          },
          figure('Rows', ({ rows }) => rows),
          figure('Columns', ({ columns }) => columns.length),
          ...(hasGroups ? [figure('Row groups', ({ rowGroups }) => rowGroups)] : []),
          figure('Size', ({ bytes }) => bytes || undefined, formatBytes),
        ]}
      />
      {operations.length > 0 && (
        <DataTable
          label="Commits"
          items={operations}
          pageSize={5}
          columns={[
            { title: 'Commit', cell: ({ version }) => `v${version}` },
            { title: 'Operation', kind: 'wide', cell: ({ operation }) => operation },
            { title: 'Time', cell: ({ timestamp }) => <Time at={timestamp} /> },
          ]}
        />
      )}
      {work && <p className="muted">{workSummary(work)}</p>}
    </Section>
  );
}
