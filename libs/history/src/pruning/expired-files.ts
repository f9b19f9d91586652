import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { In, MoreThan } from 'typeorm';
import { isFolder, isRemote, statObject } from '#storage';
import { batches, insertRows, type Db } from '../database/database.js';
import { FileUses, StoredFiles } from '../entities.js';
import type { NodeRecord } from '../records.js';
import { forgetDifference, lockFile } from '../snapshots/file-differences.js';
import { LEASE_MS } from '../snapshots/snapshot-store.js';

// A task that is tried again keeps its first lease, so a lease lasts for as long as its task waits.
const LAPSED = `
  "leasedUntil" is not null and "leasedUntil" < :now
  and not exists (select 1 from nodes where uuid = holder and stage = 'snapshot')
  and not exists (select 1 from comparisons where id = holder and status = 'pending')`;

/** Leases the nodes' stored files to a reader. The transaction holds the pipeline's lock, and has read the nodes. */
export function leaseFilesOf(db: Db, holder: string, nodes: readonly NodeRecord[]): Promise<void> {
  const files = nodes.flatMap(({ snapshot }) => (snapshot?.rows.kept === 'copied' ? snapshot.rows.files : []));
  const leasedUntil = new Date(Date.now() + LEASE_MS).toISOString();
  const uses = [...new Set(files.map(({ hash }) => hash))].map((hash) => ({ holder, hash, leasedUntil }));
  return insertRows(db, FileUses, uses);
}

export async function releaseFiles(db: Db, holders: readonly string[]): Promise<void> {
  for (const batch of batches(holders)) await db.delete(FileUses, { holder: In(batch) });
}

export async function deleteLapsedLeases(db: Db, now: Date): Promise<void> {
  await db.createQueryBuilder().delete().from(FileUses).where(LAPSED, { now: now.toISOString() }).execute();
}

/** Whether a reader, or a snapshot that is being taken, holds the file. */
export function isLeased(db: Db, hash: string, now: Date): Promise<boolean> {
  return db
    .createQueryBuilder(FileUses, 'held')
    .where({ hash })
    .andWhere(`"leasedUntil" is not null and not (${LAPSED})`, { now: now.toISOString() })
    .getExists();
}

/** The next stored files in the order of their hashes, each with those who hold it. */
export async function filesAfter(db: Db, after: string, limit: number, now: Date): Promise<Map<string, string[]>> {
  const files = await db.find(StoredFiles, { where: { hash: MoreThan(after) }, order: { hash: 'ASC' }, take: limit });
  return holdersOf(
    db,
    files.map(({ hash }) => hash),
    now,
  );
}

export async function holdersOf(db: Db, hashes: readonly string[], now: Date): Promise<Map<string, string[]>> {
  const holders = new Map(hashes.map((hash): [string, string[]] => [hash, []]));
  const uses = await db
    .createQueryBuilder(FileUses, 'held')
    .where({ hash: In([...holders.keys()]) })
    .andWhere(`not (${LAPSED})`, { now: now.toISOString() })
    .getMany();
  for (const { hash, holder } of uses) holders.get(hash)!.push(holder);
  return holders;
}

/**
 * Forgets a stored file unless it is in use. If this gives true, the caller deletes the file before it commits: until
 * then a snapshot that wants the file waits for its lease, and afterwards copies it again. Go in the order of the
 * hashes, as leases do.
 */
export async function forgetUnusedFile(db: Db, hash: string): Promise<boolean> {
  if (!(await lockFile(db, hash)) || (await db.existsBy(FileUses, { hash }))) return false;
  await db.delete(StoredFiles, { hash });
  await forgetDifference(db, hash);
  return true;
}

/** The half-written copies in the store that no one has added to for as long as a lease lasts. */
export async function abandonedCopies(root: string, now: Date): Promise<string[]> {
  if (isRemote(root) || !(await isFolder(root))) return [];
  const abandoned = [];
  // `listObjects` takes a file that vanishes for an error, and here they come and go.
  for (const folder of (await readdir(root)).filter((name) => /^[\da-f]{2}$/.test(name))) {
    for (const name of (await readdir(join(root, folder))).filter((file) => /^\..+\.partial$/.test(file))) {
      const location = join(root, folder, name);
      const info = await statObject(location);
      if (info && info.modifiedMs < now.getTime() - LEASE_MS) abandoned.push(location);
    }
  }
  return abandoned;
}
