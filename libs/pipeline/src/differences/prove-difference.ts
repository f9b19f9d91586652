import { isDeepStrictEqual } from 'node:util';
import type { Engine } from '#engine';
import type { FileDifference, SnapshotStore } from '#history';
import { openLoneFile, type FileShape, type LoneFile } from '#sources';
import { readObject } from '#storage';
import { rebuildFile } from './rebuild-file.js';
import { decodeRecipe, ownColumns } from './recipe.js';
import { rowHashes } from './row-hashes.js';
import { OWN } from './row-order.js';

const REBUILT_ROWS = 4096;

/** The hashes of a file's rows and of its base's, in the columns that the two have in `common`, by their places in the file. */
export interface Matched {
  common: number[];
  ours: Uint32Array;
  theirs: Uint32Array;
}

/**
 * Whether the parts, as they lie in the store, give every row of the file in its place. To write all the rows again would
 * double the cost, so only the first ones are: they show that the types and the footer come back too.
 */
export async function isExact(
  engine: Engine,
  store: SnapshotStore,
  difference: FileDifference,
  file: LoneFile,
  { common, ours, theirs }: Matched,
): Promise<boolean> {
  const { parts } = difference;
  const open = (hash: string): Promise<LoneFile> => openLoneFile(engine, store.locationOf(hash));
  const start = await openLoneFile(engine, await rebuildFile(engine, store, [difference], REBUILT_ROWS));
  if (!isDeepStrictEqual(shapeOf(start), shapeOf(file))) return false;
  if (!isDeepStrictEqual(await rowHashes(engine, start, common), ours.subarray(0, 2 * REBUILT_ROWS))) return false;

  const recipe = await decodeRecipe(await readObject(store.locationOf(parts.recipe)));
  const ownRows = await rowHashes(engine, await open(parts.rows), common);
  const { order } = recipe;
  if (order.length !== file.rows) return false;
  for (let row = 0, next = 0; row < order.length; row++) {
    const source = order[row] === OWN ? ownRows : theirs;
    const place = order[row] === OWN ? next++ : order[row]!;
    if (source[2 * place] !== ours[2 * row] || source[2 * place + 1] !== ours[2 * row + 1]) return false;
  }

  if (parts.columns === undefined) return true;
  const own = ownColumns(recipe);
  const stored = await rowHashes(engine, await open(parts.columns), [...own.keys()]);
  return isDeepStrictEqual(stored, await rowHashes(engine, file, own));
}

const shapeOf = ({ fields, notes, blank }: FileShape): FileShape => ({ fields, notes, blank });
