import { randomUUID } from 'node:crypto';
import type { Engine } from '#engine';
import type { FileDifference, SnapshotStore, StoredFile } from '#history';
import type { PinnedFile, TablePin } from '#model';
import { sourceOf } from '#sources';
import { statObject } from '#storage';

/** A smaller file is not worth the queries that find its difference. */
const SMALLEST_BYTES = 64 * 1024;

/** The copies that may be kept as differences, or be the base of one. */
export function rewritable(pin: TablePin, files: readonly StoredFile[]): StoredFile[] {
  const { keeps, rowsIn } = sourceOf(pin);
  return keeps === 'copy' && rowsIn === 'columnar' ? files.filter(({ bytes }) => bytes >= SMALLEST_BYTES) : [];
}

/** What an engine has leased and rebuilt, which lasts until it is closed. */
interface Reading {
  holder: string;
  leased: Set<string>;
  differences: Map<string, FileDifference>;
  rebuilt: Map<string, Promise<string>>;
}

const readings = new WeakMap<Engine, Reading>();

/**
 * A snapshot's files as a pin lists them, readable for as long as the engine is open. Those that are kept as differences
 * are rebuilt in its scratch folder, or `inStore` for an engine that runs elsewhere.
 */
export async function readCopies(
  engine: Engine,
  store: SnapshotStore,
  pin: TablePin,
  files: readonly StoredFile[],
  inStore: boolean,
): Promise<PinnedFile[]> {
  const hashes = rewritable(pin, files).map(({ hash }) => hash);
  const pinned = store.pinned(files);
  if (hashes.length === 0) return pinned;
  const { holder, leased, differences, rebuilt } = readingOf(engine, store);
  const fresh = hashes.filter((hash) => !leased.has(hash));
  if (fresh.length > 0) for (const [hash, found] of await store.read(holder, fresh)) differences.set(hash, found);
  for (const hash of fresh) leased.add(hash);

  const rebuild = async (hash: string): Promise<string> => {
    const { rebuildFile } = await import('./rebuild-file.js');
    const chain: FileDifference[] = [];
    for (let link = differences.get(hash); link; link = differences.get(link.base)) chain.push(link);
    return rebuildFile(engine, store, chain);
  };
  for (const [index, { path, hash }] of files.entries()) {
    const file = pinned[index]!;
    if (!differences.has(hash) || (await statObject(file.location))) continue;
    if (!rebuilt.has(hash)) rebuilt.set(hash, rebuild(hash));
    file.location = await rebuilt.get(hash)!;
    if (!inStore) continue;
    const draft = { path, location: file.location, ...(await statObject(file.location))! };
    file.location = store.locationOf((await store.add(holder, [draft], [], engine.signal))[0]!.hash);
  }
  return pinned;
}

function readingOf(engine: Engine, store: SnapshotStore): Reading {
  if (!readings.has(engine)) {
    const holder = randomUUID();
    readings.set(engine, { holder, leased: new Set(), differences: new Map(), rebuilt: new Map() });
    // A lease that cannot be ended lapses.
    engine.onClose(() => store.release(holder).catch(() => undefined));
  }
  return readings.get(engine)!;
}
