import { useContext, type ReactNode } from 'react';
import { formatNumber, type DifferingRow, type RowDiff, type Samples } from '#model';
import { capitalized, loneRows, sampledRows, type Shapes } from '#report';
import { DataTable, type Column } from '../parts/data-table.js';
import { Section } from '../parts/section.js';
import { ChangedValue, ColumnShapes, Value } from './value.js';

const MARKS = { added: '+', removed: '−', changed: '~' };

interface RowsProps {
  label: string;
  rows: DifferingRow[];
  /** The key's columns. Rows matched by position have none, though their `key` holds a `row`. */
  keyedBy: string[];
  /** The order of the columns that no row names as changed. */
  order?: string[];
  pageSize?: number;
}

/** Rows that differ, with each changed cell as it was and as it is. The key comes first, then what changed. */
export function RowsTable({ label, rows, keyedBy, order = [], pageSize }: RowsProps): ReactNode {
  const shapes = useContext(ColumnShapes);
  const keys = new Set(rows.flatMap(({ key }) => Object.keys(key)));
  const others = new Set([
    ...rows.flatMap(({ changedColumns }) => changedColumns),
    ...order,
    ...rows.flatMap(({ before, after }) => Object.keys({ ...(after ?? before) })),
  ]);
  const columns: Column<DifferingRow>[] = [
    { title: 'Row', cell: ({ change }) => <span className={`mark ${change}`}>{`${MARKS[change]} ${change}`}</span> },
    ...[...keys].map((name): Column<DifferingRow> => ({
      title: name,
      kind: 'value',
      cell: ({ key }) => <Value cell={key[name]} shape={shapes.get(name)?.[1]} />,
    })),
    ...[...others]
      .filter((name) => !keyedBy.includes(name))
      .map((name): Column<DifferingRow> => ({
        title: name,
        kind: 'value',
        cell: (row) => cellOf(row, name, shapes.get(name)),
      })),
  ];
  return (
    <DataTable label={label} columns={columns} items={rows} pageSize={pageSize} classOf={({ change }) => change} />
  );
}

function cellOf({ before, after, changedColumns }: DifferingRow, name: string, shapes?: Shapes): ReactNode {
  if (before && after && changedColumns.includes(name))
    return <ChangedValue before={before[name]} after={after[name]} shapes={shapes} />;
  const row = after ?? before;
  return row && Object.hasOwn(row, name) ? (
    <Value cell={row[name]} shape={shapes?.[after ? 1 : 0]} />
  ) : (
    <span className="muted">same</span>
  );
}

export function SampleRows({ samples, counts }: { samples: Samples; counts: RowDiff }): ReactNode {
  const all = sampledRows({ samples, rows: counts });
  const { columns } = loneRows({ samples, rows: counts });
  return (['changed', 'removed', 'added'] as const).map((change) => {
    const [rows, title] = [all.filter((row) => row.change === change), `${capitalized(change)} rows`];
    const share =
      rows.length < counts[change] && `The first ${formatNumber(rows.length)} of ${formatNumber(counts[change])}`;
    return (
      rows.length > 0 && (
        <Section key={change} title={title} aside={share && <span className="muted">{share}</span>}>
          <RowsTable label={title} rows={rows} keyedBy={counts.key} order={change === 'changed' ? [] : columns} />
        </Section>
      )
    );
  });
}
