import { GitCompareArrows } from 'lucide-react';
import type { ReactNode } from 'react';
import { fragmentOf, type AttentionPage, type Incident, type Page, type RunSummary } from '#model';
import { Retire } from '../actions/retire.js';
import { absenceOf } from '../attention/standing.js';
import { Incidents } from '../incident/incidents.js';
import { Badge, RunBadge } from '../parts/badge.js';
import { DataTable, type Column } from '../parts/data-table.js';
import { Title } from '../parts/frame.js';
import { Card } from '../parts/section.js';
import { Empty } from '../parts/states.js';
import { Time } from '../parts/time.js';
import { usePlace } from '../place.js';
import { Paged, useAnswer } from '../server/answer.js';
import { pipelineUrl, scopeOf, urlOf } from '../server/api.js';
import { runHref, scopeName } from './links.js';

const PAGE = 20;

const COLUMNS: Column<RunSummary>[] = [
  { title: 'Verdict', cell: (run) => <RunBadge {...run} /> },
  { title: 'Run', cell: (run) => <a href={runHref(run, run.id)}>{run.id}</a> },
  { title: 'Started', cell: ({ startedAt }) => <Time at={startedAt} /> },
  {
    title: 'What happened',
    kind: 'wide',
    cell: ({ summary, findings }) => <span className={findings > 0 ? undefined : 'muted'}>{summary}</span>,
  },
];

/** One pipeline's incidents and runs. */
export function RunsPage(): ReactNode {
  const scope = scopeOf(usePlace());
  const incidents = (status: string, limit: number): string => urlOf(['incidents'], { ...scope, status, limit });
  const open = useAnswer<Page<Incident>>(incidents('open', 100), { live: true }).data?.items ?? [];
  const resolved = useAnswer<Page<Incident>>(incidents('resolved', 5), { live: true }).data?.items ?? [];
  const url = urlOf(['attention'], { search: scope.pipeline, environment: scope.environment, limit: 1000 });
  const row = useAnswer<AttentionPage>(url, { live: true }).data?.items.find(
    ({ pipeline }) => pipeline === scope.pipeline,
  );
  const absence = row && absenceOf(row);
  return (
    <>
      <Title text={scopeName(scope)} trail={[['Pipelines', '#']]}>
        {row?.owner && <span className="muted">Owner: {row.owner}</span>}
        <a className="button" href={fragmentOf({ view: 'compare', ...scope })}>
          <GitCompareArrows />
          Compare two runs
        </a>
      </Title>
      {absence && (
        <div className="card absence">
          <Badge status={row.lastRun && row.status !== 'retired' ? 'stopped' : row.status} />
          <p>{absence}</p>
          {row.lastRun && <Retire row={row} />}
        </div>
      )}
      {open.length + resolved.length > 0 && (
        <Card title="Latest incidents">
          <Incidents incidents={[...open, ...resolved]} />
        </Card>
      )}
      <Card title="Runs">
        <Paged<Page<RunSummary>> url={pipelineUrl(scope, ['runs'])} size={PAGE} live>
          {({ items }) =>
            items.length > 0 ? (
              <DataTable label="Runs" items={items} columns={COLUMNS} pageSize={PAGE} stacks />
            ) : (
              <Empty title="No runs under this name">
                Choose one of the <a href="#">pipelines</a> that have some.
              </Empty>
            )
          }
        </Paged>
      </Card>
    </>
  );
}
