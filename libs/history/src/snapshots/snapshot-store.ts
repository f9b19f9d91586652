import { createHash } from 'node:crypto';
import { mkdir } from 'node:fs/promises';
import { dirname } from 'node:path';
import { In } from 'typeorm';
import { codeOf, DriftlineError, messageOf, type PinnedFile } from '#model';
import { hashObject, isRemote, metered, putObject, statObject, streamObject, type Count } from '#storage';
import { batches, updateRows, type Database, type Db } from '../database/database.js';
import { DraftCopy } from './draft-copy.js';
import { differencesUnder, filesOfDifference, type FileDifference } from './file-differences.js';
import { holdFiles } from './file-holds.js';
import { FileUses } from '../entities.js';
import { restrict } from './privacy.js';
import type { StoredFile } from '../records.js';

export const LEASE_MS = 24 * 3_600_000;
/** From this size, a file is hashed while it is copied. */
const DRAFT_BYTES = 2 ** 20;

/** Copies of users' files, each named by its content and so stored once. */
export class SnapshotStore {
  constructor(
    readonly root: string,
    private readonly database: Database,
    /** The permissions that local copies may have. */
    private readonly audience: number,
  ) {}

  /**
   * Copies the files that the store lacks, and leases all of them to `holder` until `keepFiles` makes that lasting.
   * A file with the path and stamp of one in `known` is not read again.
   */
  async add(holder: string, files: PinnedFile[], known: StoredFile[], signal?: AbortSignal): Promise<StoredFile[]> {
    const knownHashes = new Map(known.map(({ path, stamp, hash }) => [`${stamp} ${path}`, hash]));
    const knownSizes = new Set(known.map(({ bytes }) => bytes));
    const drafts = new Map<PinnedFile, DraftCopy>();
    const hashOf = (file: PinnedFile, count: Count): Promise<string> => {
      // A file as long as a stored one is likely that one, written again. Its hash then saves the copy.
      if (isRemote(this.root) || file.bytes < DRAFT_BYTES || knownSizes.has(file.bytes))
        return hashObject(file.location, signal, count);
      const draft = new DraftCopy(this.root, this.audience);
      drafts.set(file, draft);
      return draft.write(file.location, signal, count);
    };
    try {
      const stored: StoredFile[] = [];
      const knownHash = ({ stamp, path }: PinnedFile): string | undefined => knownHashes.get(`${stamp} ${path}`);
      await metered('reading', bytesOf(files.filter((file) => !knownHash(file))), async (count) => {
        for (const file of files) {
          const { path, bytes, stamp } = file;
          stored.push({
            path,
            hash: knownHash(file) ?? (await whilePinned(file, () => hashOf(file, count))),
            bytes,
            stamp,
          });
        }
      });
      const hashes = stored.map(({ hash }) => hash);
      // The lease comes before the look, so that pruning cannot take a file that was seen to be there.
      await this.database.write((db) => lease(db, holder, hashes));
      const lacking = new Map<string, PinnedFile>();
      for (const [index, hash] of hashes.entries()) {
        const file = files[index]!;
        if (!lacking.has(hash) && (await statObject(this.locationOf(hash)))?.bytes !== file.bytes)
          lacking.set(hash, file);
      }
      await metered('copying', bytesOf([...lacking.values()]), async (count) => {
        for (const [hash, file] of lacking) {
          const location = this.locationOf(hash);
          await whilePinned(file, async () => {
            if (!isRemote(location)) await mkdir(dirname(location), { recursive: true, mode: this.audience });
            await (drafts.get(file)?.moveTo(location) ?? putObject(location, verified(file, hash, count, signal)));
            if (!isRemote(location)) await restrict(location, this.audience);
          });
          if (drafts.has(file)) count(file.bytes);
        }
      });
      return stored;
    } finally {
      for (const draft of drafts.values()) await draft.discard();
    }
  }

  /**
   * Leases stored files to a reader, with all that they are rebuilt from, and gives the differences among them. Those
   * that have none are whole until `release`. A history that cannot be written is read with no lease.
   */
  async read(holder: string, hashes: readonly string[]): Promise<Map<string, FileDifference>> {
    try {
      for (const leased = new Set(hashes); ;) {
        const { size } = leased;
        const differences = await this.database.write(async (db) => {
          await lease(db, holder, [...leased]);
          return differencesUnder(db, hashes);
        });
        for (const hash of [...differences.values()].flatMap(filesOfDifference)) leased.add(hash);
        if (leased.size === size) return differences;
      }
    } catch (error) {
      if (!['history_unavailable', 'store_full'].includes(codeOf(error) ?? '')) throw error;
      return this.database.read((db) => differencesUnder(db, hashes));
    }
  }

  async release(holder: string): Promise<void> {
    await this.database.write((db) => db.delete(FileUses, { holder }));
  }

  locationOf(hash: string): string {
    return `${this.root}/${hash.slice(0, 2)}/${hash}`;
  }

  /** The stored files as a pin lists them. */
  pinned(files: readonly StoredFile[]): PinnedFile[] {
    return files.map(({ path, hash, bytes }) => ({ path, location: this.locationOf(hash), bytes, stamp: hash }));
  }
}

/** Turns the holders' leases into references. It belongs in the transaction that saves their snapshots. */
export async function keepFiles(db: Db, holders: readonly string[]): Promise<void> {
  for (const batch of batches(holders)) await updateRows(db, FileUses, { holder: In(batch) }, { leasedUntil: null });
}

/** Runs `read`, and throws `snapshot_superseded` unless the file is afterwards still as it was pinned. */
async function whilePinned<T>(file: PinnedFile, read: () => Promise<T>): Promise<T> {
  const outcome = await Promise.allSettled([read()]).then(([settled]) => settled);
  await assertStillPinned([file]);
  if (outcome.status === 'fulfilled') return outcome.value;
  const cause: unknown = outcome.reason;
  if (cause instanceof DriftlineError) throw cause;
  const advice = 'Check that it can be read, and that the store has room.';
  throw new DriftlineError('snapshot_failed', `Cannot copy ${file.location} (${messageOf(cause)}). ${advice}`, {
    cause,
  });
}

export async function assertStillPinned(files: readonly PinnedFile[]): Promise<void> {
  for (const file of files) if (!(await isStillPinned([file]))) throw superseded(file);
}

export async function isStillPinned(files: readonly PinnedFile[]): Promise<boolean> {
  for (const file of files) if ((await statObject(file.location))?.stamp !== file.stamp) return false;
  return true;
}

function superseded({ location }: PinnedFile): DriftlineError {
  const advice = 'Check each run before the next one starts to write.';
  return new DriftlineError(
    'snapshot_superseded',
    `${location} was written again before its snapshot was taken. ${advice}`,
  );
}

/** The file's bytes, ending in an error unless they have `hash`: a name in the store never holds other content. */
async function* verified(file: PinnedFile, hash: string, count: Count, signal?: AbortSignal): AsyncGenerator<Buffer> {
  const seen = createHash('sha256');
  for await (const chunk of streamObject(file.location)) {
    signal?.throwIfAborted();
    seen.update(chunk);
    count(chunk.length);
    yield chunk;
  }
  if (seen.digest('hex') !== hash) throw superseded(file);
}

function lease(db: Db, holder: string, hashes: readonly string[]): Promise<void> {
  return holdFiles(db, holder, hashes, new Date(Date.now() + LEASE_MS).toISOString());
}

const bytesOf = (files: readonly PinnedFile[]): number => files.reduce((sum, { bytes }) => sum + bytes, 0);
