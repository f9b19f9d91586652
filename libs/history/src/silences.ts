import { randomUUID } from 'node:crypto';
import { LessThan, LessThanOrEqual, MoreThan } from 'typeorm';
import { z } from 'zod';
import { DriftlineError, Silence, type Page, type SilenceInput } from '#model';
import { entity, nullable, serial, text } from './columns.js';
import { insertRows, updateRows, type Db } from './database.js';
import { pageOf, readCursor, type PageRequest } from './paging.js';

export type SilenceRecord = Omit<Silence, 'active' | 'createdBy'> & { pk: number };

export const Silences = entity<SilenceRecord>('silences', {
  pk: serial,
  id: text,
  pipeline: nullable(text),
  environment: nullable(text),
  node: nullable(text),
  rule: nullable(text),
  column: nullable(text),
  incidentId: nullable(text),
  comment: nullable(text),
  createdAt: text,
  until: text,
});

// Later years have more digits, and would not sort as text.
const LAST_TIME_MS = Date.parse('9999-12-31T23:59:59.999Z');

/** Throws `invalid_silence` for one that would already have ended. */
export async function createSilence(db: Db, input: SilenceInput, now: Date): Promise<Silence> {
  const { duration, until, ...given } = input;
  const endMs = until === undefined ? now.getTime() + duration! : Date.parse(until);
  if (!(endMs > now.getTime())) {
    throw new DriftlineError('invalid_silence', 'The silence would already have ended. Give it an end in the future.');
  }
  const id = randomUUID();
  const end = new Date(Math.min(endMs, LAST_TIME_MS));
  await insertRows(db, Silences, [{ ...given, id, createdAt: now.toISOString(), until: end.toISOString() }]);
  return silenceOf(await db.findOneByOrFail(Silences, { id }), now);
}

/** Newest first. */
export async function listSilences(
  db: Db,
  { active }: { active?: boolean },
  { limit, cursor }: PageRequest,
  now: Date,
): Promise<Page<Silence>> {
  const where = {
    ...(active !== undefined && { until: (active ? MoreThan : LessThanOrEqual)(now.toISOString()) }),
    ...(cursor !== undefined && { pk: LessThan(readCursor(cursor, z.int32())) }),
  };
  const rows = await db.find(Silences, { where, order: { pk: 'DESC' }, take: limit + 1 });
  const { items, next } = pageOf(rows, limit, ({ pk }) => pk);
  return { items: items.map((record) => silenceOf(record, now)), next };
}

/** Ends a silence now. One that has already ended stays as it is. */
export async function endSilence(db: Db, id: string, now: Date): Promise<Silence> {
  await updateRows(db, Silences, { id, until: MoreThan(now.toISOString()) }, { until: now.toISOString() });
  const record = await db.findOneBy(Silences, { id });
  if (record === null) {
    throw new DriftlineError('silence_not_found', `There is no silence "${id}". GET /v1/silences lists them.`);
  }
  return silenceOf(record, now);
}

export function silencesEndingAfter(db: Db, time: string): Promise<SilenceRecord[]> {
  return db.findBy(Silences, { until: MoreThan(time) });
}

/** A value that changes whenever a silence ends, whichever process ended it. */
export async function endedSilencesMark(db: Db, now: Date): Promise<string> {
  const row = await db
    .createQueryBuilder(Silences, 'silence')
    .select('count(*)', 'ended')
    .addSelect('max(silence.until)', 'latest')
    .where({ until: LessThanOrEqual(now.toISOString()) })
    .getRawOne();
  return JSON.stringify(row);
}

function silenceOf(record: SilenceRecord, now: Date): Silence {
  return Silence.parse({ ...record, active: record.until > now.toISOString() });
}
