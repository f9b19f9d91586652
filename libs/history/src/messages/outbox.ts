import { randomUUID } from 'node:crypto';
import { TOPICS, type EventDraft, type Task, type Topic } from '#model';
import { entity, nullable, serial, text } from '../database/columns.js';
import { insertRows, updateRows, type Db } from '../database/database.js';
import { Pipelines } from '../entities.js';

/** A message that has committed and has not been handed on yet. Whoever hands it on deletes it. */
export interface OutboxRecord {
  /** Text on PostgreSQL, where it has 64 bits. */
  pk: number | string;
  topic: Topic;
  key: string;
  /** JSON. */
  body: string;
  createdAt: string;
  claimedUntil: string | null;
}

export const Outbox = entity<OutboxRecord>('outbox', {
  pk: serial,
  topic: text,
  key: text,
  body: text,
  createdAt: text,
  claimedUntil: nullable(text),
});

const appended = new WeakSet<Db>();

/** Whether this transaction added messages. It answers once, as SQLite's transactions share one `Db`. */
export function hasAppended(db: Db): boolean {
  return appended.delete(db);
}

/** Numbers the events and adds them as CloudEvents. The transaction holds the pipeline's lock. */
export async function publish(
  db: Db,
  { pipeline }: { pipeline: string },
  drafts: readonly EventDraft[],
): Promise<void> {
  const { events } = await db.findOneByOrFail(Pipelines, { name: pipeline });
  await updateRows(db, Pipelines, { name: pipeline }, { events: events + drafts.length });
  const messages = drafts.map(({ type, subject, data }, index) => ({
    topic: type === 'driftline.run.concluded' ? TOPICS.runs : TOPICS.findings,
    key: pipeline,
    body: {
      specversion: '1.0',
      id: randomUUID(),
      source: `/driftline/pipelines/${encodeURIComponent(pipeline)}`,
      type,
      subject,
      time: new Date().toISOString(),
      datacontenttype: 'application/json',
      partitionkey: pipeline,
      sequence: String(events + index + 1).padStart(12, '0'),
      data,
    },
  }));
  await append(db, messages);
}

/** Snapshots have a topic of their own, so that a long diff never holds one up while its files are overwritten. */
export function enqueue(db: Db, tasks: readonly Task[]): Promise<void> {
  return append(
    db,
    tasks.map((task) => ({
      topic: task.kind === 'snapshot' ? TOPICS.snapshots : TOPICS.diffs,
      key: task.id,
      body: task,
    })),
  );
}

async function append(db: Db, messages: readonly { topic: Topic; key: string; body: object }[]): Promise<void> {
  const createdAt = new Date().toISOString();
  await insertRows(
    db,
    Outbox,
    messages.map(({ topic, key, body }) => ({ topic, key, body: JSON.stringify(body), createdAt, claimedUntil: null })),
  );
  if (messages.length > 0) appended.add(db);
}
