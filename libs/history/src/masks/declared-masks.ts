import { batches, type Db } from '../database/database.js';
import { select } from '../database/select.js';

/** A name that a run asked to mask, with the node that first did. It outlasts the run. */
export type DeclaredMask = Record<'name' | 'pipeline' | 'node', string>;

export async function declaredMasks(db: Db): Promise<string[]> {
  return (await select<{ name: string }>(db, 'select name from declared_masks order by name')).map(({ name }) => name);
}

export async function insertDeclaredMasks(db: Db, masks: readonly DeclaredMask[]): Promise<void> {
  // In one order, so that two transactions cannot wait for each other.
  for (const batch of batches(masks.toSorted((a, b) => a.name.localeCompare(b.name, 'en')))) {
    const insert = db.createQueryBuilder().insert().into('declared_masks', ['name', 'pipeline', 'node']);
    await insert.values(batch).orIgnore().execute();
  }
}
