import type { ConfigRefusal } from '#model';
import type { Db } from '../database/database.js';

const TABLE = 'config_refusals';

/** Tells the other processes, until `until`, that this one refuses its config. Null takes that back. */
export async function shareRefusal(db: Db, id: string, refusal: ConfigRefusal | null, until: Date): Promise<void> {
  await db
    .createQueryBuilder()
    .delete()
    .from(TABLE)
    .where('id = :id or expires < :now', { id, now: new Date().toISOString() })
    .execute();
  if (refusal === null) return;
  await db
    .createQueryBuilder()
    .insert()
    .into(TABLE, ['id', 'refusal', 'expires'])
    .values({ id, refusal: JSON.stringify(refusal), expires: until.toISOString() })
    .execute();
}

/** The refusal of any running process. */
export async function sharedRefusal(db: Db, now: Date): Promise<ConfigRefusal | undefined> {
  const row = await db
    .createQueryBuilder()
    .select('refusal')
    .from(TABLE, 'refusals')
    .where('expires >= :now', { now: now.toISOString() })
    .orderBy('id')
    .getRawOne<{ refusal: string }>();
  return row && (JSON.parse(row.refusal) as ConfigRefusal);
}
