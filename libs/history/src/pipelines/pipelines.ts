import { z } from 'zod';
import { Name, type Page, type PipelineSummary } from '#model';
import { coverageOf } from './coverage.js';
import type { Db } from '../database/database.js';
import { pageOf, readCursor, type PageRequest } from '../database/paging.js';
import { RUN_COLUMNS, runOf, summaryOf, type RunRow } from '../runs/run-rows.js';
import { select } from '../database/select.js';

const Position = z.tuple([Name, Name]);

/** Each pipeline in each environment where it has a run, by name. */
export async function listPipelines(
  db: Db,
  { environment, covered }: { environment?: string; covered?: readonly string[] },
  { limit, cursor }: PageRequest,
): Promise<Page<PipelineSummary>> {
  const [afterPipeline, afterEnvironment] = cursor === undefined ? ['', ''] : readCursor(cursor, Position);
  const { covers, values } = coverageOf(db, covered);
  // The recursion hops along the index from one environment to the next, where `distinct` would read every run.
  const rows = await select<RunRow & { openIncidents: number }>(
    db,
    `with recursive scopes (pipeline, environment) as (
       select name, (select min(environment) from runs where pipeline = name)
       from pipelines where name >= :afterPipeline and ${covers('name')}
       union all
       select pipeline, (select min(environment) from runs where pipeline = s.pipeline and environment > s.environment)
       from scopes s where environment is not null
     ), page as (
       select * from scopes
       where environment ${environment === undefined ? 'is not null' : '= :environment'}
         and (pipeline, environment) > (:afterPipeline, :afterEnvironment)
       order by pipeline, environment limit :take
     )
     select ${RUN_COLUMNS}, (
       select cast(count(*) as integer) from incidents
       where resolution is null and pipeline = page.pipeline and environment = page.environment
     ) as "openIncidents"
     from page join runs on runs.pk = (
       select pk from runs where pipeline = page.pipeline and environment = page.environment
       order by "startedAt" desc, pk desc limit 1
     )
     order by page.pipeline, page.environment`,
    { ...values, environment, afterPipeline, afterEnvironment, take: limit + 1 },
  );
  const summaries = rows.map((row) => ({
    name: row.pipeline,
    environment: row.environment,
    latestRun: summaryOf(runOf(row)),
    openIncidents: row.openIncidents,
  }));
  return pageOf(summaries, limit, (summary) => [summary.name, summary.environment]);
}
