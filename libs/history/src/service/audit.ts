import { randomUUID } from 'node:crypto';
import { LessThan } from 'typeorm';
import { z } from 'zod';
import { AuditEntry, type Act, type AuditAction, type Page } from '#model';
import { entity, json, nullable, serial, text } from '../database/columns.js';
import { coverageOf } from '../pipelines/coverage.js';
import { insertRows, type Db } from '../database/database.js';
import { pageOf, readCursor, type PageRequest } from '../database/paging.js';
import type { Scope } from '../records.js';
import { allOf, select } from '../database/select.js';

type AuditRecord = AuditEntry & { pk: number };

export const Audit = entity<AuditRecord>('audit', {
  pk: serial,
  id: text,
  at: text,
  actor: text,
  action: text,
  comment: nullable(text),
  pipeline: nullable(text),
  environment: nullable(text),
  target: text,
  summary: text,
  findings: json,
});

export type Deed = Pick<AuditEntry, 'action' | 'pipeline' | 'environment' | 'target' | 'summary'> &
  Partial<Pick<AuditEntry, 'findings'>>;

/** Call it in the transaction that does the deed. */
export function recordDeed(db: Db, { actor, now, comment }: Act, deed: Deed): Promise<void> {
  // Only the names of a finding are kept, and none of its values.
  const findings = (deed.findings ?? []).map(({ id, incidentId, node, rule, column }) => ({
    id,
    incidentId,
    node,
    rule,
    column,
  }));
  const entry = { ...deed, findings, id: randomUUID(), at: now.toISOString(), actor, comment: comment || null };
  return insertRows(db, Audit, [entry]);
}

export interface AuditFilter extends Partial<Scope> {
  actor?: string;
  action?: AuditAction;
  since?: string;
  until?: string;
}

/** The last recorded first. `pipelines` are patterns. With them, what covers every pipeline is left out. */
export async function listAudit(
  db: Db,
  filter: AuditFilter,
  { limit, cursor }: PageRequest,
  pipelines?: readonly string[],
): Promise<Page<AuditEntry>> {
  const { covers, values: covered } = coverageOf(db, pipelines);
  const values = { ...filter, pk: cursor === undefined ? undefined : readCursor(cursor, z.int32()), take: limit + 1 };
  const conditions = allOf(values, {
    pipeline: 'pipeline = :pipeline',
    environment: 'environment = :environment',
    actor: 'actor = :actor',
    action: 'action = :action',
    since: '"at" >= :since',
    until: '"at" < :until',
    pk: 'pk < :pk',
  });
  const rows = await select<Omit<AuditRecord, 'findings'> & { findings: string }>(
    db,
    `select * from audit where ${conditions} and ${covers('pipeline')} order by pk desc limit :take`,
    { ...values, ...covered },
  );
  const { items, next } = pageOf(rows, limit, ({ pk }) => pk);
  return { items: items.map((row) => AuditEntry.parse({ ...row, findings: JSON.parse(row.findings) })), next };
}

/** What was done in a pipeline, or in every pipeline, from a time on. Oldest first. */
export function deedsSince(db: Db, pipeline: string, since: string): Promise<AuditEntry[]> {
  return db
    .createQueryBuilder(Audit, 'a')
    .where('(a.pipeline = :pipeline or a.pipeline is null) and a.at >= :since', { pipeline, since })
    .orderBy('a.pk')
    .getMany();
}

/** Removes the entries from before a time, but for those of a silence or a retirement that is still kept. */
export async function pruneAudit(db: Db, before: Date): Promise<void> {
  await db
    .createQueryBuilder()
    .delete()
    .from(Audit)
    .where({ at: LessThan(before.toISOString()) })
    .andWhere('not exists (select 1 from silences s where s.id = audit.target)')
    .andWhere('not exists (select 1 from retirements r where r.pipeline = audit.pipeline and r."at" = audit."at")')
    .execute();
}
