import type { ReactNode } from 'react';
import { formatNumber, fragmentOf, schemaChanged, type DiffReport, type TableDiff } from '#model';
import { settingsLines, totalsOf } from '#report';
import { DataTable, type Column } from '../parts/data-table.js';
import { Title } from '../parts/frame.js';
import { Remarks } from '../parts/remarks.js';
import { Card } from '../parts/section.js';
import { Failure } from '../parts/states.js';
import { usePlace } from '../place.js';
import { Findings } from '../run/findings.js';
import { TableBadge } from './table-badge.js';
import { TableView } from './table-view.js';

const hrefOf = (node: string): string => fragmentOf({ node });

/** What `driftline diff` found: an overview where there are several tables, and the one that the URL names. */
export function DiffView({ report }: { report: DiffReport }): ReactNode {
  const { left, right, tables, findings = [], error, dataset } = report;
  const { node } = usePlace();
  const byNeed = tables.toSorted((a, b) => Number(a.status === 'identical') - Number(b.status === 'identical'));
  const table = tables.find(({ name }) => name === node) ?? byNeed[0];
  return (
    <>
      <Title text={`${left.uri} → ${right.uri}`} />
      {error && <Failure error={error} />}
      {dataset && (
        <Card title="Tables" aside={<TableBadge status={report.status} />}>
          <p>{totalsOf(report).slice(0, 2).join('. ')}.</p>
          <Remarks lines={settingsLines(tables)} />
          <DataTable label="Tables" items={byNeed} columns={OVERVIEW} pageSize={10} />
        </Card>
      )}
      <Findings findings={findings} hrefOf={hrefOf} />
      {table && (
        <Card key={table.name} title={table.name} aside={<TableBadge status={table.status} />}>
          <TableView diff={table} />
        </Card>
      )}
    </>
  );
}

const OVERVIEW: Column<TableDiff>[] = [
  { title: 'Table', kind: 'wide', cell: ({ name }) => <a href={hrefOf(name)}>{name}</a>, sortBy: ({ name }) => name },
  { title: 'Verdict', cell: ({ status }) => <TableBadge status={status} />, sortBy: ({ status }) => status },
  { title: 'Schema', cell: ({ schema }) => schemaChanged(schema) && 'changed' },
  ...(['Changed', 'Added', 'Removed'] as const).map((title): Column<TableDiff> => {
    const kind = title.toLowerCase() as Lowercase<typeof title>;
    return {
      title,
      kind: 'number',
      cell: ({ rows }) => rows && formatNumber(rows[kind]),
      sortBy: ({ rows }) => rows?.[kind] ?? -1,
    };
  }),
];
