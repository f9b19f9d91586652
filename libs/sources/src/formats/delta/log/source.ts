import { DriftlineError, type PinnedFile } from '#model';
import { isFolder, isRemote, listObjects, statObject, joinLocation, resolveLocation } from '#storage';
import type { CommitTail } from '../../../catalogs/catalog.js';
import { missingObject } from './errors.js';
import { indexLog, kindOfName, LOG_FOLDER, type Log } from './log-segment.js';
import { ratifiedLog, STAGING_FOLDERS } from './ratified.js';

const LONG_LOG = 1_000;
const STAGED_COMMIT = /^(\d{20})\.[\da-f-]{36}\.json$/i;

/** Where a Delta table's objects are: in its own folder, or in a copy. Paths are as the table names them. */
export interface DeltaSource {
  uri: string;
  log: Log;
  /** A commit past the log's latest that was handed to a commit coordinator, which alone knows whether it stands. */
  unpublished?: number;
  /** Whether a catalog has said which commits stand, as a catalog-managed table needs. */
  isRatified?: boolean;
  /** The log's latest, where that is past the catalog's. */
  passedOver?: number;
  /** Where the commits lie that are read in place of published ones. */
  staged?: Map<string, string>;
  locate(path: string): string;
}

export function isDeltaTable(uri: string): Promise<boolean> {
  return isFolder(joinLocation(uri, LOG_FOLDER));
}

/** Lists the log once, so that a commit which lands later changes nothing. `_last_checkpoint` is never trusted. */
export function liveSource(uri: string, tail?: CommitTail): Promise<DeltaSource> {
  return listedSource(uri, tail, ['checksum']);
}

/**
 * As `liveSource`, but the commits of a long log on a disk are known by name alone, since their times cost a call each.
 * An object store gives the times with its listing.
 */
export async function namedSource(uri: string, tail?: CommitTail): Promise<DeltaSource> {
  const named = isRemote(uri) ? undefined : await listedSource(uri, tail, ['checksum', 'commit']);
  return named && named.log.commits.size >= LONG_LOG ? named : liveSource(uri, tail);
}

async function listedSource(
  uri: string,
  tail: CommitTail | undefined,
  byNameAlone: ReturnType<typeof kindOfName>[],
): Promise<DeltaSource> {
  const names = new Set<string>();
  const described = await listObjects(joinLocation(uri, LOG_FOLDER), (name, entry) => {
    if (entry === 'folder') return STAGING_FOLDERS.includes(name);
    if (STAGED_COMMIT.test(name)) return true;
    const kind = kindOfName(name);
    if (byNameAlone.includes(kind)) names.add(name);
    return kind !== undefined && !names.has(name);
  });
  const objects = [...described, ...[...names].map((path) => ({ path }))].map((object) => ({
    ...object,
    path: `${LOG_FOLDER}/${object.path}`,
  }));
  const log = indexLog(objects);
  if (log.latest < 0) {
    const message = `The Delta log of ${uri} has no commits. Check the path, and that the table has been written.`;
    throw new DriftlineError('table_not_found', message);
  }
  if (tail) {
    const ratified = ratifiedLog(uri, log, objects, tail);
    const passedOver = log.latest > ratified.log.latest ? log.latest : undefined;
    return { uri, ...ratified, isRatified: true, passedOver, locate: (path) => labelOf({ uri, ...ratified }, path) };
  }
  const staged = described
    .map(({ path }) => Number(STAGED_COMMIT.exec(path.split('/')[1] ?? '')?.[1] ?? -1))
    .reduce((a, b) => Math.max(a, b), -1);
  return {
    uri,
    log,
    ...(staged > log.latest && { unpublished: staged }),
    locate: (path) => resolveLocation(uri, path),
  };
}

/** Reads only `files`, and never the table's folder. */
export function copiedSource(uri: string, files: PinnedFile[]): DeltaSource {
  const locations = new Map(files.map(({ path, location }) => [path, location]));
  return {
    uri,
    log: indexLog(files),
    // Only commits that stand are copied.
    isRatified: true,
    locate(path) {
      const location = locations.get(path);
      if (location === undefined) throw missingObject(resolveLocation(uri, path));
      return location;
    },
  };
}

/** An object that must exist. */
export async function pinObject(source: DeltaSource, path: string): Promise<PinnedFile> {
  const location = source.locate(path);
  const info = await statObject(location);
  if (!info) throw missingObject(labelOf(source, path));
  return { path, location, bytes: info.bytes, stamp: info.stamp };
}

/** What to call an object in a message. */
export function labelOf({ uri, staged }: Pick<DeltaSource, 'uri' | 'staged'>, path: string): string {
  return resolveLocation(uri, staged?.get(path) ?? path);
}
