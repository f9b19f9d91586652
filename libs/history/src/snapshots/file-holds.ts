import { batches, insertRows, type Db } from '../database/database.js';
import { FileUses, StoredFiles } from '../entities.js';
import { SHORT_LIST, treeOf } from '../lists/piece-tree.js';
import { storeTrees } from '../lists/stored-pieces.js';

/**
 * Keeps stored files from being pruned, until a time or with no end. Many files are held through the pieces of their
 * list, so a holder of much the same files as another, in the same order, adds only a few rows.
 */
export async function holdFiles(
  db: Db,
  holder: string,
  hashes: readonly string[],
  leasedUntil: string | null,
): Promise<void> {
  const files = [...new Set(hashes)];
  const tree = files.length > SHORT_LIST ? treeOf(files, { holdsItems: true }) : undefined;
  if (tree) await storeTrees(db, [tree]);
  // An upsert locks the row, so it waits for a prune that is deleting the file. Sorted, two of them cannot deadlock.
  // PostgreSQL locks a row whose update is skipped too, and then writes no new version of it.
  for (const batch of batches(files.toSorted())) {
    const rows = batch.map((hash) => ({ hash }));
    const insert = db.createQueryBuilder().insert().into(StoredFiles).values(rows);
    await insert.orUpdate(['hash'], ['hash'], { skipUpdateIfNoValuesChanged: true }).updateEntity(false).execute();
  }
  const uses = (tree ? [tree.at(-1)!.hash] : files).map((hash) => ({ holder, hash, leasedUntil }));
  await insertRows(db, FileUses, uses, { ignoreRepeats: true });
}
