import { Fragment, useEffect, type ReactNode } from 'react';
import { columnChangesOf, formatNumber, formatPercent, fragmentOf, type DiffReport, type TableDiff } from '#model';
import { capitalized, datasetTotals, datasetVerdict, schemaChangesOf, settingsLines, sizeFigures } from '#report';
import { Badge } from '../parts/badge.js';
import { DataTable, type Column } from '../parts/data-table.js';
import { Title } from '../parts/frame.js';
import { Remarks } from '../parts/remarks.js';
import { Card } from '../parts/section.js';
import { Failure } from '../parts/states.js';
import { usePlace } from '../place.js';
import { Findings } from '../run/findings.js';
import { TableBadge } from './table-badge.js';
import { SCHEMA_COLUMNS, TableView } from './table-view.js';

const CHOSEN_ID = 'chosen-table';
const MAX_NAMED = 12;

const hrefOf = (node: string): string => fragmentOf({ node });

/** What `driftline diff` found: a dataset's verdict and overview, and the table that the URL names. */
export function DiffView({ report }: { report: DiffReport }): ReactNode {
  const { left, right, tables, findings = [], error, dataset } = report;
  const { node } = usePlace();
  const byNeed = tables.toSorted((a, b) => Number(a.status === 'identical') - Number(b.status === 'identical'));
  const table = tables.find(({ name }) => name === node) ?? byNeed[0];
  const schemas = schemaChangesOf(report);
  useEffect(() => {
    if (node === undefined) scrollTo(0, 0);
    else showChosen();
  }, [node]);
  return (
    <>
      <Title text={`${left.uri} → ${right.uri}`} />
      {error && <Failure error={error} />}
      {dataset && tables.length > 0 && <Verdict report={report} />}
      <Findings findings={findings} hrefOf={hrefOf} />
      {dataset && (
        <Card title="Tables">
          <DataTable label="Tables" items={byNeed} columns={OVERVIEW} pageSize={10} />
          <Remarks lines={['Percentages are of the left table.', ...settingsLines(tables)]} />
        </Card>
      )}
      {tables.length > 1 && schemas.length > 0 && (
        <Card title="Changed schemas">
          <DataTable<(typeof schemas)[number]>
            label="Changed schemas"
            items={schemas}
            pageSize={10}
            columns={[{ title: 'Table', cell: (line) => <TableLink name={line.table} /> }, ...SCHEMA_COLUMNS]}
          />
        </Card>
      )}
      {table && (
        <Card
          key={table.name}
          id={CHOSEN_ID}
          title={table.name}
          aside={
            <>
              {tables.length > 1 && node !== undefined && <a href={fragmentOf({})}>All tables</a>}
              <TableBadge status={table.status} />
            </>
          }
        >
          <TableView diff={table} />
        </Card>
      )}
    </>
  );
}

function showChosen(): void {
  const card = document.getElementById(CHOSEN_ID);
  card?.focus({ preventScroll: true });
  card?.scrollIntoView();
}

// Choosing the table that is already chosen does not change the URL.
function TableLink({ name }: { name: string }): ReactNode {
  return (
    <a href={hrefOf(name)} onClick={showChosen}>
      {name}
    </a>
  );
}

const TONES = { passed: 'ok', failed: 'fail', error: 'error' } as const;

function Verdict({ report }: { report: DiffReport }): ReactNode {
  const { word, reasons } = datasetVerdict(report);
  const roots = (['left', 'right'] as const).map((side) => [capitalized(side), report[side].path ?? report[side].uri]);
  return (
    <Card
      title={word === 'passed' ? 'Why it passed' : 'Why it failed'}
      aside={<Badge status={TONES[word]}>{capitalized(word)}</Badge>}
    >
      <ul className="reasons">
        {reasons.map(({ text, tables }) => (
          <li key={text}>
            <strong>{text}</strong>
            {tables.slice(0, MAX_NAMED).map((name, index) => (
              <Fragment key={name}>
                {index === 0 ? ': ' : ', '}
                <TableLink name={name} />
              </Fragment>
            ))}
            {tables.length > MAX_NAMED && ` and ${formatNumber(tables.length - MAX_NAMED)} more`}
          </li>
        ))}
      </ul>
      <dl className="dataset-totals">
        {[...datasetTotals(report), ...roots].map(([title, text]) => (
          <Fragment key={title}>
            <dt>{title}</dt>
            <dd>{text}</dd>
          </Fragment>
        ))}
      </dl>
    </Card>
  );
}

/** A figure, with a smaller one under it. */
const stacked = (figure: string, under: string): ReactNode => (
  <>
    {figure} <small className="under">{under}</small>
  </>
);

const OVERVIEW: Column<TableDiff>[] = [
  { title: 'Table', kind: 'wide', cell: ({ name }) => <TableLink name={name} />, sortBy: ({ name }) => name },
  { title: 'Verdict', cell: ({ status }) => <TableBadge status={status} />, sortBy: ({ status }) => status },
  {
    title: 'Left columns',
    kind: 'number',
    cell({ left, schema }) {
      const { added, changed, removed } = columnChangesOf(schema);
      const changes = added + changed + removed > 0 ? `+${added} ~${changed} −${removed}` : '';
      return left && stacked(formatNumber(left.columns.length), changes);
    },
  },
  {
    title: 'Left rows',
    kind: 'number',
    cell: ({ left }) => left && formatNumber(left.rows),
    sortBy: ({ left }) => left?.rows ?? -1,
  },
  ...(['added', 'changed', 'removed'] as const).map((kind): Column<TableDiff> => ({
    title: capitalized(kind),
    kind: 'number',
    cell: ({ rows, left }) =>
      rows &&
      stacked(formatNumber(rows[kind]), rows[kind] > 0 && left?.rows ? formatPercent(rows[kind] / left.rows) : ''),
    sortBy: ({ rows }) => rows?.[kind] ?? -1,
  })),
  { title: 'Size', kind: 'number', cell: (diff) => stacked(...sizeFigures(diff)) },
];
