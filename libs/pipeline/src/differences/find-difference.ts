import { rm, writeFile } from 'node:fs/promises';
import { join, sql, type Engine } from '#engine';
import type { FileDifference, SnapshotStore } from '#history';
import type { PinnedFile } from '#model';
import { columnAt, openLoneFile, writeLoneFile, type LoneFile } from '#sources';
import { statObject } from '#storage';
import { isExact } from './prove-difference.js';
import { readRuns, scratchPath, writeRuns } from './rebuild-file.js';
import { encodeRecipe, ownColumns, type Recipe } from './recipe.js';
import { holds, rowHashes } from './row-hashes.js';
import { matchRows, OWN } from './row-order.js';
import { sharedColumns } from './shared-columns.js';

/** Matching holds about 30 bytes a row in memory. */
const MOST_ROWS = 40_000_000;
/** A larger share of the file saves too little for what it costs to read. */
const LARGEST_SHARE = 0.75;

/**
 * Stores a file as a difference from `base`, leased to `holder`, and proves from the stored parts that they give the file
 * back. Undefined if they do not, or are not much smaller. Both files are whole and leased.
 */
export async function findDifference(
  engine: Engine,
  store: SnapshotStore,
  holder: string,
  { hash, base }: Omit<FileDifference, 'parts'>,
): Promise<FileDifference | undefined> {
  const file = await openLoneFile(engine, store.locationOf(hash));
  const newer = await openLoneFile(engine, store.locationOf(base));
  if (![file, newer].every(({ rows }) => rows > 0 && rows <= MOST_ROWS) || file.hasLegacyCalendar) return undefined;
  // Their readers do not give every value as it was stored.
  if (file.fields.some(({ type }) => holds(type, ['variant', 'geometry']))) return undefined;

  const shared = await sharedColumns(engine, file, newer);
  const common = shared.flatMap((place, index) => (place === null ? [] : index));
  if (common.length === 0) return undefined;
  const ours = await rowHashes(engine, file, common);
  const theirs = await rowHashes(
    engine,
    newer,
    shared.filter((place) => place !== null),
  );
  const order = matchRows(ours, theirs);
  if (order.reduce((own, place) => (place === OWN ? own + 1 : own), 0) > LARGEST_SHARE * file.rows) return undefined;

  const drafts = await writeParts(engine, file, { order, shared, blank: file.blank });
  if (drafts.reduce((sum, { bytes }) => sum + bytes, 0) > LARGEST_SHARE * file.bytes) return undefined;
  const stored = await store.add(holder, drafts, [], engine.signal);
  const parts = Object.fromEntries(stored.map((part) => [part.path, part.hash])) as FileDifference['parts'];
  const difference = { hash, base, parts };
  return (await isExact(engine, store, difference, file, { common, ours, theirs })) ? difference : undefined;
}

/** Scratch files, each under the name of its part. */
async function writeParts(engine: Engine, file: LoneFile, recipe: Recipe): Promise<PinnedFile[]> {
  const drafts: PinnedFile[] = [];
  const draft = async (path: keyof FileDifference['parts'], write: (to: string) => Promise<void>): Promise<void> => {
    const location = scratchPath(engine);
    await write(location);
    const { bytes, stamp } = (await statObject(location))!;
    drafts.push({ path, location, bytes, stamp });
  };
  await draft('recipe', async (to) => writeFile(to, await encodeRecipe(recipe)));

  const runs = await writeRuns(
    engine,
    recipe.order.map((place, row) => (place === OWN ? row : OWN)),
  );
  const ownRows = sql`${file.relation()} semi join ${readRuns(runs)} on address = source order by address`;
  await draft('rows', (to) => writeLoneFile(engine, ownRows, { ...file, blank: [] }, to, { small: true }));
  await rm(runs);

  const own = ownColumns(recipe);
  if (own.length === 0) return drafts;
  const values = own.map((index, at) => sql`${columnAt(index)} as ${columnAt(at)}`);
  const shape = { fields: own.map((index) => file.fields[index]!), notes: [], blank: [] };
  const rows = sql`(select ${join(values)} from ${file.relation()})`;
  await draft('columns', (to) => writeLoneFile(engine, rows, shape, to, { small: true }));
  return drafts;
}
