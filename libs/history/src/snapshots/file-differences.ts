import { In } from 'typeorm';
import { entity, json, primary, text } from '../database/columns.js';
import { batches, insertRows, updateRows, type Db } from '../database/database.js';
import { FileUses, StoredFiles } from '../entities.js';

/** The most differences that lie between a file and a whole one. The default retention keeps fewer runs. */
export const LONGEST_CHAIN = 32;

/** How a stored file is made from another. Its parts are stored files too. */
export interface FileDifference {
  hash: string;
  base: string;
  parts: { recipe: string; rows: string; columns?: string };
}

/** A file's whole copy is `kept` beside its difference until no one reads it. */
export const FileDifferences = entity<FileDifference & { wholeCopy: 'kept' | 'removed' }>('file_differences', {
  hash: primary(text),
  base: text,
  parts: json,
  wholeCopy: text,
});

/** The holder under which a difference uses its base and its parts. */
export const holderOfDifference = (hash: string): string => `difference ${hash}`;

export const filesOfDifference = ({ base, parts }: FileDifference): string[] => [base, ...Object.values(parts)];

export async function differencesOf(db: Db, hashes: readonly string[]): Promise<FileDifference[]> {
  const found: FileDifference[] = [];
  for (const batch of batches(hashes)) found.push(...(await db.findBy(FileDifferences, { hash: In(batch) })));
  return found;
}

/** By hash, the differences of these files, of their bases, and so on down to whole files. */
export async function differencesUnder(db: Db, hashes: readonly string[]): Promise<Map<string, FileDifference>> {
  const found = new Map<string, FileDifference>();
  for (let level = hashes; level.length > 0;) {
    const rows = await differencesOf(db, level);
    for (const row of rows) found.set(row.hash, row);
    level = rows.map(({ base }) => base).filter((base) => !found.has(base));
  }
  return found;
}

/** The most differences that lie between any file and this one. */
export async function chainAbove(db: Db, hash: string): Promise<number> {
  for (let [level, length] = [[hash], 0]; ; length++) {
    const above: string[] = [];
    for (const batch of batches(level))
      for (const row of await db.findBy(FileDifferences, { base: In(batch) })) above.push(row.hash);
    if (above.length === 0) return length;
    level = above;
  }
}

/**
 * Records a difference whose files are all leased, unless another process has rewritten its file or its base.
 * It joins two whole files under both their locks, so no chain can become a ring.
 */
export async function saveDifference(db: Db, difference: FileDifference): Promise<void> {
  const { hash, base } = difference;
  for (const one of [hash, base].sort()) await lockFile(db, one);
  if (await db.existsBy(FileDifferences, { hash: In([hash, base]) })) return;
  if ((await chainAbove(db, hash)) >= LONGEST_CHAIN) return;
  await insertRows(db, FileDifferences, [{ ...difference, wholeCopy: 'kept' }]);
  const holder = holderOfDifference(hash);
  const uses = [...new Set(filesOfDifference(difference))].map((used) => ({ holder, hash: used, leasedUntil: null }));
  await insertRows(db, FileUses, uses);
}

export async function filesKeptTwice(db: Db): Promise<string[]> {
  return (await db.findBy(FileDifferences, { wholeCopy: 'kept' })).map(({ hash }) => hash);
}

/** False if the file is not kept twice. The caller holds the file's lock. */
export async function markWholeCopyRemoved(db: Db, hash: string): Promise<boolean> {
  return (await updateRows(db, FileDifferences, { hash, wholeCopy: 'kept' }, { wholeCopy: 'removed' })) === 1;
}

export function wasWholeCopyRemoved(db: Db, hash: string): Promise<boolean> {
  return db.existsBy(FileDifferences, { hash, wholeCopy: 'removed' });
}

/** The caller holds the file's lock, and has seen that the file is whole or that no one uses it. */
export async function forgetDifference(db: Db, hash: string): Promise<void> {
  await db.delete(FileDifferences, { hash });
  await db.delete(FileUses, { holder: holderOfDifference(hash) });
}

/** Until the transaction ends, no one can lease the file. False if the history does not know it. */
export async function lockFile(db: Db, hash: string): Promise<boolean> {
  return (await updateRows(db, StoredFiles, { hash }, { hash })) === 1;
}
