import type { EntityManager, EntitySchema, ObjectLiteral } from 'typeorm';

/** What queries run on: a connection, inside a transaction or not. */
export type Db = EntityManager;

export interface Database {
  read<T>(work: (db: Db) => Promise<T>): Promise<T>;
  /** One transaction. `work` must not call `read` or `write` again. */
  write<T>(work: (db: Db) => Promise<T>): Promise<T>;
  /** Runs `work` unless another process is running work of this name, and then resolves to undefined. */
  alone<T>(name: string, work: () => Promise<T>): Promise<T | undefined>;
  close(): Promise<void>;
}

// Both databases limit the parameters of one statement.
const BATCH_ROWS = 500;

export function* batches<T>(items: readonly T[]): Generator<T[]> {
  for (let start = 0; start < items.length; start += BATCH_ROWS) yield items.slice(start, start + BATCH_ROWS);
}

export async function insertRows<T extends ObjectLiteral>(
  db: Db,
  entity: EntitySchema<T>,
  rows: readonly Partial<T>[],
  { ignoreRepeats = false } = {},
): Promise<void> {
  for (const batch of batches(rows)) {
    const insert = db
      .createQueryBuilder()
      .insert()
      .into(entity)
      .values(batch as never);
    await insert.orIgnore(ignoreRepeats).updateEntity(false).execute();
  }
}

/** TypeORM's own signature recurses into JSON columns without end. Resolves to the number of rows changed. */
export async function updateRows<T extends ObjectLiteral>(
  db: Db,
  entity: EntitySchema<T>,
  where: { [Key in keyof T]?: unknown },
  changes: Partial<T>,
): Promise<number> {
  return (await db.update(entity, where, changes as never)).affected ?? 0;
}
