import { groupBy } from '#model';
import type { Incident, RunStatus, RunSummary } from '#model';
import { coverageOf } from './coverage.js';
import type { Db } from '../database/database.js';
import { incidentOf, INCIDENTS } from '../incidents/incident-lists.js';
import type { FindingRecord, IncidentRecord, RunRecord, Scope } from '../records.js';
import { summaryOfRow, SUMMARY_COLUMNS, type SummaryRow } from '../runs/run-rows.js';
import { select, type Values } from '../database/select.js';

/** What the runs say of a pipeline in one environment. */
export interface RunsState extends Scope, Pick<RunRecord, 'startedAt' | 'recordedAt'> {
  /** Of its latest run that has one. */
  verdict: RunStatus | null;
  /** That run was backfilled and not accepted, so no incident speaks for its verdict. */
  isUntracked: boolean;
}

const OWN_RUNS = 'from runs where pipeline = s.pipeline and environment = s.environment';
const NEWEST = 'order by "startedAt" desc, pk desc';

/** Of every pipeline that has a run and matches one of the patterns. It reads no more of a long history. */
export async function runsStates(db: Db, pipelines?: readonly string[]): Promise<RunsState[]> {
  const { covers, values } = coverageOf(db, pipelines);
  const rows = await selectUncompiled<Omit<RunsState, 'isUntracked'> & { isUntracked: boolean | number | null }>(
    db,
    `with recursive scopes (pipeline, environment) as (
       select name, (select min(environment) from runs where pipeline = name) from pipelines where ${covers('name')}
       union all
       select pipeline, (select min(environment) from runs where pipeline = s.pipeline and environment > s.environment)
       from scopes s where environment is not null
     ), ends as materialized (
       select pipeline, environment, (select pk ${OWN_RUNS} ${NEWEST} limit 1) as latest,
         (select pk ${OWN_RUNS} and "concludedAt" is not null ${NEWEST} limit 1) as judged
       from scopes s where environment is not null
     )
     select pipeline, environment,
       (select "startedAt" from runs where pk = latest) as "startedAt",
       (select "recordedAt" from runs where pk = latest) as "recordedAt",
       (select status from runs where pk = judged) as verdict,
       (select backfilled and "acceptedAt" is null from runs where pk = judged) as "isUntracked"
     from ends`,
    values,
  );
  return rows.map((row) => ({ ...row, isUntracked: Boolean(row.isUntracked) }));
}

/** PostgreSQL takes a recursion for a hundred times its size, and would spend a second compiling the query. */
function selectUncompiled<Row>(db: Db, query: string, values: Values): Promise<Row[]> {
  if (db.dataSource.options.type !== 'postgres') return select(db, query, values);
  return db.transaction(async (begun) => {
    await begun.query('set local jit = off');
    return select<Row>(begun, query, values);
  });
}

/** The scopes of the parameter `scopes` as a table, in which `n` is each one's index. */
function scopesTable(db: Db): string {
  const items =
    db.dataSource.options.type === 'postgres'
      ? 'json_array_elements(cast(:scopes as json)) as items (value)'
      : 'json_each(:scopes)';
  return `(select cast(value ->> 0 as integer) as n, value ->> 1 as pipeline, value ->> 2 as environment from ${items}) s`;
}

const scopesText = (scopes: readonly Scope[]): string =>
  JSON.stringify(scopes.map(({ pipeline, environment }, index) => [index, pipeline, environment]));

/** For each scope, when its last runs started, in milliseconds and oldest first. */
export async function lastStarts(db: Db, scopes: readonly Scope[], take: number): Promise<number[][]> {
  // One text for each scope costs the drivers far less than a row for each run.
  const rows = await select<{ starts: string | null }>(
    db,
    `select (select string_agg("startedAt", ',') from (select "startedAt" ${OWN_RUNS} ${NEWEST} limit :take) r) as starts
     from ${scopesTable(db)} order by n`,
    { scopes: scopesText(scopes), take },
  );
  return rows.map(({ starts }) => (starts?.split(',') ?? []).map(Date.parse).toSorted((a, b) => a - b));
}

/** For each scope, its last runs, newest first. */
export async function lastRuns(db: Db, scopes: readonly Scope[], take: number): Promise<RunSummary[][]> {
  const newest = `${OWN_RUNS} ${NEWEST} limit :take`;
  const runs =
    db.dataSource.options.type === 'postgres'
      ? `lateral (select ${SUMMARY_COLUMNS} ${newest}) r`
      : `runs r on r.pk in (select pk ${newest})`;
  const columns = SUMMARY_COLUMNS.split(', ').map((column) => `r.${column}`);
  const rows = await select<SummaryRow & { n: number }>(
    db,
    `select n, ${columns.join(', ')} from ${scopesTable(db)} cross join ${runs} order by r."startedAt" desc, r.pk desc`,
    { scopes: scopesText(scopes), take },
  );
  const byScope = groupBy(rows, ({ n }) => n);
  return scopes.map(({ environment }, index) =>
    (byScope.get(index) ?? []).map((row) => summaryOfRow(row, environment)),
  );
}

export interface OpenIncident {
  incident: Incident;
  /** `finding` is JSON, which only a silence needs to have parsed. */
  findings: (Pick<FindingRecord, 'rule' | 'severity'> & { finding: string })[];
}

/** Oldest first. A pipeline's part in another's incident counts as one. */
export async function allOpenIncidents(db: Db, pipelines?: readonly string[]): Promise<OpenIncident[]> {
  const { covers, values } = coverageOf(db, pipelines);
  const open = `where resolution is null and ${covers('pipeline')}`;
  const incidents = await select<IncidentRecord>(db, `${INCIDENTS} ${open} order by pk`, values);
  const findings = await select<OpenIncident['findings'][number] & { incidentId: string }>(
    db,
    `select "incidentId", rule, severity, finding from findings ${open}`,
    values,
  );
  const byIncident = groupBy(findings, ({ incidentId }) => incidentId);
  return incidents.map((row) => ({ incident: incidentOf(row), findings: byIncident.get(row.id) ?? [] }));
}

/** By schedule: when a worker that is running will next act on it. */
export async function nextTicks(db: Db): Promise<Map<string, string>> {
  const rows = await select<{ schedule: string; tick: string }>(
    db,
    `select schedule, tick from ticks where tick <> ''`,
  );
  return new Map(rows.map(({ schedule, tick }) => [schedule, tick]));
}
