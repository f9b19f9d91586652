import { randomUUID } from 'node:crypto';
import { LessThanOrEqual, MoreThan } from 'typeorm';
import { z } from 'zod';
import { DriftlineError, Silence, SILENCE_MATCHERS, type Act, type Page, type SilenceInput } from '#model';
import { Audit, recordDeed, type Deed } from '../service/audit.js';
import { entity, nullable, serial, text } from '../database/columns.js';
import { coverageOf } from '../pipelines/coverage.js';
import { insertRows, updateRows, type Db } from '../database/database.js';
import { pageOf, readCursor, type PageRequest } from '../database/paging.js';
import { allOf, select } from '../database/select.js';

export type SilenceRecord = Omit<Silence, 'active'> & { pk: number };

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
  createdBy: nullable(text),
  createdAt: text,
  until: text,
});

// Later years have more digits, and would not sort as text.
export const LAST_TIME_MS = Date.parse('9999-12-31T23:59:59.999Z');

/** A request that comes again within this time is the same request. */
const REPEAT_MS = 60_000;

/** Throws `invalid_silence` for one that would already have ended. A repeat gets the silence that the first made. */
export async function createSilence(db: Db, input: SilenceInput, now: Date, actor = 'unknown'): Promise<Silence> {
  const { duration = 0, until, ...given } = input;
  const endMs = Math.min(until === undefined ? now.getTime() + duration : Date.parse(until), LAST_TIME_MS);
  if (!(endMs > now.getTime())) {
    throw new DriftlineError('invalid_silence', 'The silence would already have ended. Give it an end in the future.');
  }
  // Requests take turns here, so that the second of two sees the first.
  await db.query('update write_lock set n = n');
  const repeated = (await silencesEndingAfter(db, now.toISOString())).find(
    (other) =>
      [...SILENCE_MATCHERS, 'comment' as const].every((key) => other[key] === (given[key] ?? null)) &&
      other.createdBy === actor &&
      Math.abs(Date.parse(other.createdAt) - now.getTime()) < REPEAT_MS &&
      // A page works the end out anew at each click.
      Math.abs(Date.parse(other.until) - endMs) <= Math.abs(Date.parse(other.createdAt) - now.getTime()) + 1000,
  );
  if (repeated) return silenceOf(repeated, now);
  const id = randomUUID();
  const times = { createdAt: now.toISOString(), until: new Date(endMs).toISOString() };
  await insertRows(db, Silences, [{ ...given, ...times, id, createdBy: actor }]);
  const silence = await requireSilence(db, id, now);
  await recordDeed(db, { actor, now, comment: given.comment }, deedOf('silence.created', silence));
  return silence;
}

/** Newest first. `pipelines` are patterns. With them, a silence that names no pipeline is left out. */
export async function listSilences(
  db: Db,
  { active, pipelines }: { active?: boolean; pipelines?: readonly string[] },
  { limit, cursor }: PageRequest,
  now: Date,
): Promise<Page<Silence>> {
  const { covers, values } = coverageOf(db, pipelines);
  const pk = cursor === undefined ? undefined : readCursor(cursor, z.int32());
  const conditions = allOf({ active, pk }, { active: `"until" ${active ? '>' : '<='} :now`, pk: 'pk < :pk' });
  const rows = await select<SilenceRecord>(
    db,
    `select * from silences where ${conditions} and ${covers('pipeline')} order by pk desc limit :take`,
    { ...values, pk, now: now.toISOString(), take: limit + 1 },
  );
  const { items, next } = pageOf(rows, limit, (row) => row.pk);
  return { items: items.map((record) => silenceOf(record, now)), next };
}

export async function requireSilence(db: Db, id: string, now: Date, pipelines?: readonly string[]): Promise<Silence> {
  const { covers, values } = coverageOf(db, pipelines);
  const query = `select * from silences where id = :id and ${covers('pipeline')}`;
  const [record] = await select<SilenceRecord>(db, query, { ...values, id });
  if (!record)
    throw new DriftlineError('silence_not_found', `There is no silence "${id}". GET /v1/silences lists them.`);
  return silenceOf(record, now);
}

/** Ends a silence now. One that has already ended stays as it is. */
export async function endSilence(
  db: Db,
  id: string,
  now: Date,
  by: Omit<Act, 'now'> = { actor: 'unknown' },
): Promise<Silence> {
  const ended = await updateRows(
    db,
    Silences,
    { id, until: MoreThan(now.toISOString()) },
    { until: now.toISOString() },
  );
  const silence = await requireSilence(db, id, now);
  // Of two requests at once, the one that came first may get its turn second.
  const isNews = ended > 0 && !(await db.existsBy(Audit, { target: id, action: 'silence.ended' }));
  if (isNews) await recordDeed(db, { ...by, now }, deedOf('silence.ended', silence));
  return silence;
}

function deedOf(action: 'silence.created' | 'silence.ended', silence: Silence): Deed {
  const { id, pipeline, environment, until } = silence;
  const about = SILENCE_MATCHERS.flatMap((key) =>
    silence[key] ? `${key.replace(/Id$/, '')} ${silence[key]}` : [],
  ).join(', ');
  const end = `${until.slice(0, 16).replace('T', ' ')} UTC`;
  const summary = action === 'silence.created' ? `Silenced ${about} until ${end}` : `Ended the silence of ${about}`;
  return { action, pipeline, environment, target: id, summary };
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

export function silenceOf(record: SilenceRecord, now: Date): Silence {
  return Silence.parse({ ...record, active: record.until > now.toISOString() });
}
