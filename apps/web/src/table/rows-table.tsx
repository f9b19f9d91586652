import type { ReactNode } from 'react';
import { formatNumber, type DifferingRow, type Row, type RowDiff, type Samples } from '#model';
import { capitalized } from '#report';
import { DataTable, type Column } from '../parts/data-table.js';
import { Section } from '../parts/section.js';
import { ChangedValue, Value } from './value.js';

const MARKS = { added: '+', removed: '−', changed: '~' };

interface RowsProps {
  label: string;
  rows: DifferingRow[];
  /** The key's columns. Rows matched by position have none, though their `key` holds a `row`. */
  keyedBy: string[];
  pageSize?: number;
}

/** Rows that differ, with each changed cell as it was and as it is. The key comes first, then what changed. */
export function RowsTable({ label, rows, keyedBy, pageSize }: RowsProps): ReactNode {
  const keys = new Set(rows.flatMap(({ key }) => Object.keys(key)));
  const others = new Set([
    ...rows.flatMap(({ changedColumns }) => changedColumns),
    ...rows.flatMap(({ before, after }) => Object.keys({ ...(after ?? before) })),
  ]);
  const columns: Column<DifferingRow>[] = [
    { title: 'Row', cell: ({ change }) => <span className={`mark ${change}`}>{`${MARKS[change]} ${change}`}</span> },
    ...[...keys].map((name): Column<DifferingRow> => ({
      title: name,
      kind: 'value',
      cell: ({ key }) => <Value cell={key[name]} />,
    })),
    ...[...others]
      .filter((name) => !keyedBy.includes(name))
      .map((name): Column<DifferingRow> => ({ title: name, kind: 'value', cell: (row) => cellOf(row, name) })),
  ];
  return (
    <DataTable label={label} columns={columns} items={rows} pageSize={pageSize} classOf={({ change }) => change} />
  );
}

function cellOf({ before, after, changedColumns }: DifferingRow, name: string): ReactNode {
  if (before && after && changedColumns.includes(name))
    return <ChangedValue before={before[name]} after={after[name]} />;
  const row = after ?? before;
  return row && Object.hasOwn(row, name) ? <Value cell={row[name]} /> : <span className="muted">same</span>;
}

export function SampleRows({ samples, counts }: { samples: Samples; counts: RowDiff }): ReactNode {
  const keyOf = (row: Row): Row => Object.fromEntries(counts.key.map((name) => [name, row[name] ?? null]));
  const alone = (row: Row): Omit<DifferingRow, 'change'> => ({
    key: keyOf(row),
    before: null,
    after: null,
    changedColumns: [],
  });
  const kinds: Record<DifferingRow['change'], DifferingRow[]> = {
    changed: samples.changed.map((pair) => ({ change: 'changed', ...pair, changedColumns: Object.keys(pair.after) })),
    removed: samples.removed.map((before) => ({ ...alone(before), change: 'removed', before })),
    added: samples.added.map((after) => ({ ...alone(after), change: 'added', after })),
  };
  return (['changed', 'removed', 'added'] as const).map((change) => {
    const [rows, title] = [kinds[change], `${capitalized(change)} rows`];
    const share =
      rows.length < counts[change] && `The first ${formatNumber(rows.length)} of ${formatNumber(counts[change])}`;
    return (
      rows.length > 0 && (
        <Section key={change} title={title} aside={share && <span className="muted">{share}</span>}>
          <RowsTable label={title} rows={rows} keyedBy={counts.key} />
        </Section>
      )
    );
  });
}
