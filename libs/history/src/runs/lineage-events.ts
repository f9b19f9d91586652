import { And, In, IsNull, LessThan, LessThanOrEqual, MoreThan, Not } from 'typeorm';
import type { JobEvent } from '#ingest';
import { entity, json, nullable, primary, text } from '../database/columns.js';
import { batches, insertRows, updateRows, type Db } from '../database/database.js';

export interface LineageRecord {
  /** A hash of the event, so that a repeat is the same row. */
  id: string;
  runId: string;
  parentId: string | null;
  rootId: string | null;
  event: JobEvent;
  receivedAt: string;
  /** When to look at its run again. Null once that is done with. */
  dueAt: string | null;
}

export const LineageEvents = entity<LineageRecord>('lineage_events', {
  id: primary(text),
  runId: text,
  parentId: nullable(text),
  rootId: nullable(text),
  event: json,
  receivedAt: text,
  dueAt: nullable(text),
});

/** That a job, which ended at `time`, read or wrote a table. */
export interface LineageUse {
  /** A hash of the pipeline and the table. */
  use: string;
  time: string;
  receivedAt: string;
}

export const LineageUses = entity<LineageUse>('lineage_uses', {
  use: primary(text),
  time: primary(text),
  receivedAt: text,
});

export interface PipelineNamespace {
  pipeline: string;
  environment: string;
  namespace: string;
}

export const PipelineNamespaces = entity<PipelineNamespace>('pipeline_namespaces', {
  pipeline: primary(text),
  environment: primary(text),
  namespace: text,
});

/** The namespace that holds a pipeline's name, which is the first that asked for it. */
export async function claimPipelineName(db: Db, claim: PipelineNamespace): Promise<string> {
  const { pipeline, environment } = claim;
  await insertRows(db, PipelineNamespaces, [claim], { ignoreRepeats: true });
  return (await db.findOneByOrFail(PipelineNamespaces, { pipeline, environment })).namespace;
}

export function insertLineageUses(db: Db, uses: readonly LineageUse[]): Promise<void> {
  return insertRows(db, LineageUses, uses, { ignoreRepeats: true });
}

export function wasUsedBetween(db: Db, use: string, after: string, until: string): Promise<boolean> {
  return db.existsBy(LineageUses, { use, time: And(MoreThan(after), LessThanOrEqual(until)) });
}

export function insertLineageEvent(db: Db, record: LineageRecord): Promise<void> {
  return insertRows(db, LineageEvents, [record], { ignoreRepeats: true });
}

/** The events of a job run and of all that are linked to it, upwards and then downwards, in an order that is stable. */
export async function lineageAround(db: Db, runId: string, levels: number): Promise<LineageRecord[]> {
  const above = new Set([runId]);
  for (const id of above) {
    if (above.size > levels) break;
    for (const { parentId, rootId } of await db.findBy(LineageEvents, { runId: id }))
      for (const next of [parentId, rootId]) if (next !== null) above.add(next);
  }
  const found = new Map<string, LineageRecord>();
  const seen = new Set(above);
  for (let ids = [...above]; ids.length > 0;) {
    const below = [];
    for (const batch of batches(ids)) {
      const linked = [{ runId: In(batch) }, { parentId: In(batch) }, { rootId: In(batch) }];
      for (const record of await db.findBy(LineageEvents, linked)) {
        found.set(record.id, record);
        if (!seen.has(record.runId)) below.push(record.runId);
        seen.add(record.runId);
      }
    }
    ids = below;
  }
  return [...found.values()].sort((a, b) => a.id.localeCompare(b.id));
}

export function lineageEventsOf(db: Db, runId: string): Promise<LineageRecord[]> {
  return db.findBy(LineageEvents, { runId });
}

export function dueLineageEvents(db: Db, now: Date): Promise<LineageRecord[]> {
  return db.findBy(LineageEvents, { dueAt: LessThanOrEqual(now.toISOString()) });
}

/** The event that has been due for longest. */
export function dueLineageEvent(db: Db, now: Date): Promise<LineageRecord | null> {
  return db.findOne(LineageEvents, { where: { dueAt: LessThanOrEqual(now.toISOString()) }, order: { dueAt: 'ASC' } });
}

/** Null marks the events as done with, which is never undone. */
export async function setLineageDue(db: Db, records: readonly LineageRecord[], dueAt: Date | null): Promise<void> {
  for (const batch of batches(records)) {
    const where = { id: In(batch.map(({ id }) => id)), dueAt: Not(IsNull()) };
    await updateRows(db, LineageEvents, where, { dueAt: dueAt && dueAt.toISOString() });
  }
}

/** Keeps them from being pruned for as long as if they had just come. */
export async function renewLineageEvents(db: Db, records: readonly LineageRecord[], now: Date): Promise<void> {
  for (const batch of batches(records))
    await updateRows(db, LineageEvents, { id: In(batch.map(({ id }) => id)) }, { receivedAt: now.toISOString() });
}

export async function forgetLineageEvents(db: Db, records: readonly LineageRecord[]): Promise<void> {
  for (const batch of batches(records)) await db.delete(LineageEvents, { id: In(batch.map(({ id }) => id)) });
}

export async function pruneLineageEvents(db: Db, before: Date): Promise<void> {
  await db.delete(LineageUses, { receivedAt: LessThan(before.toISOString()) });
  await db.delete(LineageEvents, { receivedAt: LessThan(before.toISOString()), dueAt: IsNull() });
}
