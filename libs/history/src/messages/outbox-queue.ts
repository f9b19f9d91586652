import { In, IsNull, LessThan, Or } from 'typeorm';
import type { Topic } from '#model';
import { batches, updateRows, type Db } from '../database/database.js';
import { Outbox, type OutboxRecord } from './outbox.js';

const OLDEST_FIRST = { pk: 'ASC' } as const;

/** When the oldest message that has not been handed on was written, or null if none waits. */
export async function oldestOutboxMessage(db: Db): Promise<string | null> {
  const [oldest] = await db.find(Outbox, { select: { pk: true, createdAt: true }, order: OLDEST_FIRST, take: 1 });
  return oldest?.createdAt ?? null;
}

export function oldestMessages(db: Db, limit: number): Promise<OutboxRecord[]> {
  return db.find(Outbox, { order: OLDEST_FIRST, take: limit });
}

export async function oldestUnclaimedMessage(db: Db, topic: Topic, now: Date): Promise<OutboxRecord | null> {
  const where = { topic, claimedUntil: Or(IsNull(), LessThan(now.toISOString())) };
  const [oldest] = await db.find(Outbox, { where, order: OLDEST_FIRST, take: 1 });
  return oldest ?? null;
}

/** Sets the end of a message's claim, and gives it as it now is. Null if someone else has changed the claim since. */
export async function claimMessage(db: Db, message: OutboxRecord, until: Date): Promise<OutboxRecord | null> {
  const claimedUntil = until.toISOString();
  const where = { pk: message.pk, claimedUntil: message.claimedUntil ?? IsNull() };
  return (await updateRows(db, Outbox, where, { claimedUntil })) === 1 ? { ...message, claimedUntil } : null;
}

export async function deleteMessages(db: Db, messages: readonly Pick<OutboxRecord, 'pk'>[]): Promise<void> {
  for (const batch of batches(messages)) await db.delete(Outbox, { pk: In(batch.map(({ pk }) => pk)) });
}

export function countMessages(db: Db, topic: Topic): Promise<number> {
  return db.countBy(Outbox, { topic });
}

export async function discardTopic(db: Db, topic: Topic): Promise<void> {
  await db.delete(Outbox, { topic });
}
