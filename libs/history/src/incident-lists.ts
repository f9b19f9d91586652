import { z } from 'zod';
import { DriftlineError } from '#model';
import type { Finding, Incident, IncidentDetail, LifeStatus, Page, Severity, TrackedFinding } from '#model';
import type { Db } from './database.js';
import { pageOf, readCursor, type PageRequest } from './paging.js';
import type { FindingRecord, IncidentRecord, Scope } from './records.js';
import { allOf, select } from './select.js';

interface LifeFilter extends Partial<Scope> {
  status?: LifeStatus;
  severity?: Severity;
  /** Of the time it was opened. */
  since?: string;
  until?: string;
}

export type FindingFilter = LifeFilter & { node?: string; rule?: string; incidentId?: string };
export type IncidentFilter = LifeFilter & { source?: string; owner?: string };

const LIFE = 'pk, pipeline, environment, "openedAt", "openedRun", "lastRun", "resolvedAt", resolution';
const FINDINGS = `select ${LIFE}, runs, finding from findings`;
const INCIDENTS = `select ${LIFE}, id, "upstreamId", severity, source, owner, summary from incidents`;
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
  const origin = `select 1 from incidents o where o.id = incidents."upstreamId" and ${own} and ${lifeConditions(filter)}`;
  const query = `${INCIDENTS} where ${own} and ("upstreamId" is null or not exists (${origin}))`;
  const { items, next } = await list<IncidentRecord>(db, query, filter, page);
  return { items: items.map(incidentOf), next };
}

export async function requireIncident(db: Db, id: string): Promise<IncidentDetail> {
  // Its first record may have been pruned before the parts of the pipelines that it impacted.
  const [incident] = await select<IncidentRecord>(db, `${INCIDENTS} where id = :id or "upstreamId" = :id order by pk`, {
    id,
  });
  if (incident === undefined)
    throw new DriftlineError('incident_not_found', `There is no incident "${id}". It may have been pruned.`);
  const findings = await select<FindingRow>(db, `${FINDINGS} where ${IN_INCIDENT} order by pk`, { incidentId: id });
  return { ...incidentOf(incident), findings: findings.map(findingOf) };
}

const Position = z.int32();

async function list<Row extends { pk: number }>(
  db: Db,
  query: string,
  filter: LifeFilter,
  { limit, cursor }: PageRequest,
): Promise<Page<Row>> {
  const values = { ...filter, pk: cursor === undefined ? undefined : readCursor(cursor, Position), take: limit + 1 };
  const conditions = `${lifeConditions(filter)} and ${allOf(values, { pk: 'pk < :pk' })}`;
  const rows = await select<Row>(db, `${query} and ${conditions} order by pk desc limit :take`, values);
  return pageOf(rows, limit, ({ pk }) => pk);
}

function lifeConditions(filter: LifeFilter): string {
  return allOf(filter, {
    pipeline: 'pipeline = :pipeline',
    environment: 'environment = :environment',
    status: filter.status === 'open' ? 'resolution is null' : 'resolution is not null',
    severity: 'severity = :severity',
    since: '"openedAt" >= :since',
    until: '"openedAt" < :until',
  });
}

function findingOf(row: FindingRow): TrackedFinding {
  return Object.assign(JSON.parse(row.finding) as Finding, lifeOf(row), { runs: row.runs });
}

function incidentOf(row: IncidentRecord): Incident {
  const { severity, source, owner, summary } = row;
  const id = row.upstreamId ?? row.id;
  return Object.assign({ id, severity, source, owner, summary: JSON.parse(summary) as string }, lifeOf(row));
}

function lifeOf(row: FindingRow | IncidentRecord): Omit<TrackedFinding, keyof Finding | 'runs'> {
  const { pipeline, environment, openedAt, openedRun, lastRun, resolvedAt, resolution } = row;
  const status = resolution === null ? 'open' : 'resolved';
  return { pipeline, environment, status, openedAt, openedRun, lastRun, resolvedAt, resolution };
}
