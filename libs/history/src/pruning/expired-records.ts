import { In, LessThan, MoreThan } from 'typeorm';
import { TOPICS } from '#model';
import { Comparisons, type ComparisonRequest } from '../runs/comparisons.js';
import type { Db } from '../database/database.js';
import { Findings, Incidents, Runs } from '../entities.js';
import { Outbox } from '../messages/outbox.js';
import type { FindingRecord, Lifecycle, Scope } from '../records.js';
import { scopeOf } from '../runs/runs.js';
import { Ticks } from '../service/ticks.js';
import { releaseFiles } from './expired-files.js';

const LEDGER = { findings: Findings, incidents: Incidents };
export type LedgerTable = keyof typeof LEDGER;
export type Resolved = Pick<Lifecycle, 'pk' | 'id' | 'lastRun'>;

const PAGE_ROWS = 500;

/** The next page of the findings or incidents that resolved before a time. */
export function resolvedBefore(db: Db, table: LedgerTable, scope: Scope, time: Date, after = 0): Promise<Resolved[]> {
  return db.find<Lifecycle>(LEDGER[table], {
    select: { pk: true, id: true, lastRun: true },
    where: { ...scopeOf(scope), pk: MoreThan(after), resolvedAt: LessThan(time.toISOString()) },
    order: { pk: 'ASC' },
    take: PAGE_ROWS,
  });
}

export async function deleteResolved(db: Db, table: LedgerTable, page: readonly Resolved[]): Promise<void> {
  await db.delete(LEDGER[table], { pk: In(page.map(({ pk }) => pk)) });
}

/** Those of `ids` that are in the history. */
export async function storedRunIds(db: Db, scope: Scope, ids: readonly string[]): Promise<string[]> {
  const runs = await db.find(Runs, { select: { pk: true, id: true }, where: { ...scopeOf(scope), id: In(ids) } });
  return runs.map(({ id }) => id);
}

export function findingKeysOf(db: Db, page: readonly Resolved[]): Promise<Pick<FindingRecord, 'pk' | 'incidentId'>[]> {
  const where = { incidentId: In(page.map(({ id }) => id)) };
  return db.find(Findings, { select: { pk: true, incidentId: true }, where });
}

export async function pendingRequests(db: Db): Promise<ComparisonRequest[]> {
  return (await db.findBy(Comparisons, { status: 'pending' })).map(({ request }) => request);
}

const endedBefore = (time: Date): object => ({
  status: In(['done', 'error']),
  changedAt: LessThan(time.toISOString()),
});

/** The next page of the ids of the comparisons that ended before a time. */
export async function comparisonsBefore(db: Db, time: Date, after = ''): Promise<string[]> {
  const where = { ...endedBefore(time), id: MoreThan(after) };
  const page = await db.find(Comparisons, { select: { id: true }, where, order: { id: 'ASC' }, take: PAGE_ROWS });
  return page.map(({ id }) => id);
}

/** Spares one that has been asked for again since it was listed. */
export async function deleteComparisons(db: Db, ids: readonly string[], time: Date): Promise<void> {
  await db.delete(Comparisons, { ...endedBefore(time), id: In(ids) });
  const spared = await db.find(Comparisons, { select: { id: true }, where: { id: In(ids) } });
  await releaseFiles(
    db,
    ids.filter((id) => !spared.some((comparison) => comparison.id === id)),
  );
}

/** The next page of the public events that were written before a time and still wait. Tasks never expire here. */
export function eventsBefore(db: Db, time: Date, after: number | string = 0): Promise<{ pk: number | string }[]> {
  const topic = In([TOPICS.runs, TOPICS.findings]);
  const where = { topic, createdAt: LessThan(time.toISOString()), pk: MoreThan(after as number) };
  return db.find(Outbox, { select: { pk: true }, where, order: { pk: 'ASC' }, take: PAGE_ROWS });
}

export async function deleteTicksBefore(db: Db, time: Date): Promise<void> {
  await db.delete(Ticks, { tick: LessThan(time.toISOString()) });
}
