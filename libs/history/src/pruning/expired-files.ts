import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { In } from 'typeorm';
import { isFolder, isRemote, statObject } from '#storage';
import { batches, insertRows, type Db } from '../database/database.js';
import { allOf, select } from '../database/select.js';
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
export async function leaseFilesOf(db: Db, holder: string, nodes: readonly NodeRecord[]): Promise<void> {
  const held = new Set<string>();
  for (const batch of batches(nodes.map(({ uuid }) => uuid)))
    for (const { hash } of await db.findBy(FileUses, { holder: In(batch) })) held.add(hash);
  const leasedUntil = new Date(Date.now() + LEASE_MS).toISOString();
  const uses = [...held].map((hash) => ({ holder, hash, leasedUntil }));
  await insertRows(db, FileUses, uses);
}

export async function releaseFiles(db: Db, holders: readonly string[]): Promise<void> {
  for (const batch of batches(holders)) await db.delete(FileUses, { holder: In(batch) });
}

export async function deleteLapsedLeases(db: Db, now: Date): Promise<void> {
  await db.createQueryBuilder().delete().from(FileUses).where(LAPSED, { now: now.toISOString() }).execute();
}

/** The file, and the pieces through which it is held. */
const WITH_PIECES = `
  with recursive above (hash) as (
    select cast(:hash as text)
    union
    select piece.hash from above
    join file_uses below on below.hash = above.hash join list_pieces piece on piece.hash = below.holder
  )
  select hash from above`;

/** Whether a reader, or a snapshot that is being taken, holds the file. */
export function isLeased(db: Db, hash: string, now: Date): Promise<boolean> {
  return db
    .createQueryBuilder(FileUses, 'held')
    .where(`held.hash in (${WITH_PIECES})`, { hash })
    .andWhere(`"leasedUntil" is not null and not (${LAPSED})`, { now: now.toISOString() })
    .getExists();
}

/** Whether a snapshot of the pipeline has the file. */
export function isFileOf(db: Db, hash: string, pipeline: string): Promise<boolean> {
  return db
    .createQueryBuilder(FileUses, 'held')
    .where(`held.hash in (${WITH_PIECES})`, { hash })
    .andWhere('exists (select 1 from nodes where uuid = holder and pipeline = :pipeline)', { pipeline })
    .getExists();
}

export interface StoredPage {
  /** The pieces of this level, and not the files. */
  level?: number;
  after: string;
  take: number;
  /** A dry run needs them, as its holders have not let go. */
  withHeld: boolean;
}

/** The next stored files or pieces in the order of their hashes, each with those who hold it. */
export async function storedAfter(db: Db, page: StoredPage, now: Date): Promise<Map<string, string[]>> {
  const { level, after, take, withHeld } = page;
  const rows = await select<{ hash: string }>(
    db,
    `select hash from ${level === undefined ? 'stored_files' : 'list_pieces'} item
     where ${allOf(page, { after: 'hash > :after', level: 'level = :level' })}
       ${withHeld ? '' : 'and not exists (select 1 from file_uses held where held.hash = item.hash)'}
     order by hash limit :take`,
    { level, after, take },
  );
  const hashes = rows.map(({ hash }) => hash);
  return holdersOf(db, hashes, now);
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
