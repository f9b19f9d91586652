import {
  abandonedCopies,
  deleteLapsedLeases,
  forgetUnusedFile,
  forgetUnusedPiece,
  storedAfter,
  topLevel,
} from '#history';
import { differencesOf, filesOfDifference, holderOfDifference, holdersOf, pruneShrunk } from '#history';
import { DriftlineError, messageOf } from '#model';
import { removeObject, statObject } from '#storage';
import { pages, remove, type Pruning } from './pruning.js';

const BATCH_FILES = 200;

/** Deletes the stored files that have no reference and no lease, and the copies that a crash left half written. */
export async function pruneFiles(pruning: Pruning): Promise<void> {
  const { history, now, released, report } = pruning;
  const { snapshots } = history;
  await remove(pruning, (db) => deleteLapsedLeases(db, now));
  await prunePieces(pruning);
  const gone = new Set<string>();
  for await (const first of storedPages(pruning)) {
    // A difference that goes lets go of its base and its parts.
    for (const waiting = [first]; waiting.length > 0;) {
      const unused = waiting
        .shift()!
        .filter(([hash, holders]) => !gone.has(hash) && holders.every((holder) => released.has(holder)))
        .map(([hash]) => hash);
      if (unused.length === 0) continue;
      const differences = await history.read((db) => differencesOf(db, unused));
      for (const hash of unused) gone.add(hash);
      if (report.dryRun) for (const hash of unused) await discard(pruning, snapshots.locationOf(hash));
      if (report.dryRun) for (const { hash } of differences) released.add(holderOfDifference(hash));
      await remove(pruning, async (db) => {
        for (const hash of unused)
          if (await forgetUnusedFile(db, hash)) await discard(pruning, snapshots.locationOf(hash));
      });
      const freed = [...new Set(differences.flatMap(filesOfDifference))].sort();
      if (freed.length > 0) waiting.push([...(await history.read((db) => holdersOf(db, freed, now)))]);
    }
  }
  await remove(pruning, pruneShrunk);
  for (const location of await abandonedCopies(snapshots.root, now)) await discard(pruning, location);
}

/** Deletes the pieces of lists that no one holds. It begins at the top, as each lets go of what is below it. */
async function prunePieces(pruning: Pruning): Promise<void> {
  const { history, released, report } = pruning;
  for (let level = await history.read(topLevel); level >= 0; level--) {
    for await (const page of storedPages(pruning, level)) {
      const unused = page.filter(([, holders]) => holders.every((holder) => released.has(holder)));
      if (report.dryRun) for (const [hash] of unused) released.add(hash);
      await remove(pruning, async (db) => {
        for (const [hash] of unused) await forgetUnusedPiece(db, hash);
      });
    }
  }
}

/** The files, or the pieces of a level, that may be unused. */
function storedPages(pruning: Pruning, level?: number): AsyncIterable<[hash: string, holders: string[]][]> {
  const page = { level, take: BATCH_FILES, withHeld: pruning.report.dryRun };
  return pages<[string, string[]]>(pruning, async (db, last) => [
    ...(await storedAfter(db, { ...page, after: last?.[0] ?? '' }, pruning.now)),
  ]);
}

async function discard({ report, deletesFiles }: Pruning, location: string): Promise<void> {
  const info = await statObject(location);
  if (info === undefined) return;
  if (deletesFiles) {
    await removeObject(location).catch((cause: unknown) => {
      if (cause instanceof DriftlineError) throw cause;
      const message = `Cannot delete ${location} (${messageOf(cause)}). Let this user write to the snapshot store.`;
      throw new DriftlineError('history_unavailable', message, { cause });
    });
  }
  report.files += 1;
  report.bytes += info.bytes;
}
