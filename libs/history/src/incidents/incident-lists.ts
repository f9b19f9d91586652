import { z } from 'zod';
import { DriftlineError } from '#model';
import type { Finding, Incident, IncidentDetail, LifeStatus, NonEmpty, Page, Severity, TrackedFinding } from '#model';
import { coverageOf } from '../pipelines/coverage.js';
import type { Db } from '../database/database.js';
import { pageOf, readCursor, type PageRequest } from '../database/paging.js';
import type { FindingRecord, IncidentRecord, Scope } from '../records.js';
import { allOf, select } from '../database/select.js';

interface LifeFilter extends Partial<Scope> {
  status?: LifeStatus;
  severity?: Severity;
  /** Of the time it was opened. */
  since?: string;
  until?: string;
  /** Patterns of the pipelines that the caller may see. */
  pipelines?: readonly string[];
}

export type FindingFilter = LifeFilter & { node?: string; rule?: string; incidentId?: string };
export type IncidentFilter = LifeFilter & { source?: string; owner?: string };

const LIFE = 'pk, pipeline, environment, "openedAt", "openedRun", "lastRun", "resolvedAt", resolution';
const FINDINGS = `select ${LIFE}, runs, finding from findings`;
export const INCIDENTS = `select ${LIFE}, id, "upstreamId", severity, source, owner, summary from incidents`;
/** The findings of an incident, in whichever pipeline. */
const IN_INCIDENT = '"incidentId" in (select id from incidents where id = :incidentId or "upstreamId" = :incidentId)';

type FindingRow = Omit<FindingRecord, 'finding' | keyof Finding> & { finding: string };

/** The last opened first. */
export async function listFindings(db: Db, filter: FindingFilter, page: PageRequest): Promise<Page<TrackedFinding>> {
  const own = allOf(filter, { node: 'node = :node', rule: 'rule = :rule', incidentId: IN_INCIDENT });
  const { items, next } = await list<FindingRow>(db, `${FINDINGS} where ${own}`, filter, page);
  return { items: items.map(findingOf), next };
}

/** The last opened first. A pipeline's part in another's incident stands for it where only that part matches. */
export async function listIncidents(db: Db, filter: IncidentFilter, page: PageRequest): Promise<Page<Incident>> {
  const own = allOf(filter, { source: 'source = :source', owner: 'owner = :owner' });
  const origin = `select 1 from incidents o where o.id = incidents."upstreamId" and ${own} and ${lifeConditions(db, filter)}`;
  const query = `${INCIDENTS} where ${own} and ("upstreamId" is null or not exists (${origin}))`;
  const { items, next } = await list<IncidentRecord>(db, query, filter, page);
  return { items: items.map(incidentOf), next };
}

/** An incident's record in each pipeline that matches the patterns. The first may have been pruned before the others. */
export async function requireParts(
  db: Db,
  id: string,
  pipelines?: readonly string[],
): Promise<NonEmpty<IncidentRecord>> {
  const { covers, values } = coverageOf(db, pipelines);
  const query = `${INCIDENTS} where (id = :id or "upstreamId" = :id) and ${covers('pipeline')} order by pk`;
  const [first, ...rest] = await select<IncidentRecord>(db, query, { ...values, id });
  if (first === undefined)
    throw new DriftlineError('incident_not_found', `There is no incident "${id}". It may have been pruned.`);
  return [first, ...rest];
}

export async function requireIncident(db: Db, id: string, pipelines?: readonly string[]): Promise<IncidentDetail> {
  const [incident] = await requireParts(db, id, pipelines);
  const { covers, values } = coverageOf(db, pipelines);
  const query = `${FINDINGS} where ${IN_INCIDENT} and ${covers('pipeline')} order by pk`;
  const findings = await select<FindingRow>(db, query, { ...values, incidentId: id });
  return { ...incidentOf(incident), findings: findings.map(findingOf) };
}

const Position = z.int32();

async function list<Row extends { pk: number }>(
  db: Db,
  query: string,
  filter: LifeFilter,
  { limit, cursor }: PageRequest,
): Promise<Page<Row>> {
  const { pipelines, ...given } = filter;
  const values = {
    ...given,
    ...coverageOf(db, pipelines).values,
    pk: cursor === undefined ? undefined : readCursor(cursor, Position),
    take: limit + 1,
  };
  const conditions = `${lifeConditions(db, filter)} and ${allOf(values, { pk: 'pk < :pk' })}`;
  const rows = await select<Row>(db, `${query} and ${conditions} order by pk desc limit :take`, values);
  return pageOf(rows, limit, ({ pk }) => pk);
}

function lifeConditions(db: Db, filter: LifeFilter): string {
  return allOf(filter, {
    pipeline: 'pipeline = :pipeline',
    environment: 'environment = :environment',
    status: filter.status === 'open' ? 'resolution is null' : 'resolution is not null',
    severity: 'severity = :severity',
    pipelines: coverageOf(db, filter.pipelines).covers('pipeline'),
    since: '"openedAt" >= :since',
    until: '"openedAt" < :until',
  });
}

function findingOf(row: FindingRow): TrackedFinding {
  return Object.assign(JSON.parse(row.finding) as Finding, lifeOf(row), { runs: row.runs });
}

export function incidentOf(row: IncidentRecord): Incident {
  const { severity, source, owner, summary } = row;
  const id = row.upstreamId ?? row.id;
  return Object.assign({ id, severity, source, owner, summary: JSON.parse(summary) as string }, lifeOf(row));
}

function lifeOf(row: FindingRow | IncidentRecord): Omit<TrackedFinding, keyof Finding | 'runs'> {
  const { pipeline, environment, openedAt, openedRun, lastRun, resolvedAt, resolution } = row;
  const status = resolution === null ? 'open' : 'resolved';
  return { pipeline, environment, status, openedAt, openedRun, lastRun, resolvedAt, resolution };
}
