import { randomUUID } from 'node:crypto';
import { rm, writeFile } from 'node:fs/promises';
import { join as joinPath } from 'node:path';
import { exactPath, join, literal, name, sql, type Engine, type Sql } from '#engine';
import type { FileDifference, SnapshotStore } from '#history';
import { DriftlineError, groupBy, messageOf } from '#model';
import { columnAt, openLoneFile, writeLoneFile, type FileShape, type LoneFile } from '#sources';
import { readObject } from '#storage';
import { decodeRecipe, ownColumns } from './recipe.js';
import { forEachRun, OWN, type RowOrder } from './row-order.js';

/** A file in which some of a column's values lie. */
interface Source {
  file: LoneFile;
  column: number;
}

/** Columns whose rows come from the same places. `order` counts through the rows of their sources, one after another. */
interface Group {
  order: RowOrder;
  columns: { index: number; sources: Source[] }[];
}

/**
 * Writes a scratch file with the shape and the rows of the one that the first difference stands for. Each later one is
 * of the base of the one before. Only their orders are applied in turn: the rows are gathered once, however many they are.
 */
export async function rebuildFile(
  engine: Engine,
  store: SnapshotStore,
  chain: readonly FileDifference[],
  firstRows?: number,
): Promise<string> {
  const path = scratchPath(engine);
  const runs: string[] = [];
  try {
    const { shape, groups } = await follow(engine, store, chain, firstRows);
    const gathered: Sql[] = [];
    for (const group of groups) {
      runs.push(await writeRuns(engine, group.order));
      gathered.push(gather(runs.at(-1)!, group));
    }
    const [first, ...others] = gathered.map((rows, at) => sql`${rows} ${name(`group${at}`)}`);
    const joined = join([first!, ...others.map((rows) => sql`join ${rows} using (place)`)], sql` `);
    await writeLoneFile(engine, sql`${joined} order by place`, shape, path);
    return path;
  } catch (cause) {
    if (cause instanceof DriftlineError || engine.signal?.aborted) throw cause;
    const message = `Cannot rebuild ${store.locationOf(chain[0]!.hash)} from its differences (${messageOf(cause)}).`;
    throw new DriftlineError('corrupt_file', `${message} Restore the snapshot store from a backup.`, { cause });
  } finally {
    for (const file of runs) await rm(file, { force: true });
  }
}

/** Traces each column down the chain, to the first file that has it whole. */
async function follow(
  engine: Engine,
  store: SnapshotStore,
  chain: readonly FileDifference[],
  firstRows: number | undefined,
): Promise<{ shape: FileShape; groups: Group[] }> {
  const open = (hash: string): Promise<LoneFile> => openLoneFile(engine, store.locationOf(hash));
  const groups: Group[] = [];
  let shape: FileShape | undefined;
  let traced: (Group['columns'][number] & { column: number })[] = [];
  // A row that has been found is the complement of its place among the sources. Any other is a row of the current file.
  let places = new Int32Array();
  let found = 0;
  const endIn = (file: LoneFile, columns: typeof traced): void => {
    groups.push({
      order: places.map((place) => (place < 0 ? ~place : found + place)),
      columns: columns.map(({ index, sources, column }) => ({ index, sources: [...sources, { file, column }] })),
    });
  };
  for (const { parts } of chain) {
    const recipe = await decodeRecipe(await readObject(store.locationOf(parts.recipe)));
    const file = await open(parts.rows);
    if (!shape) {
      shape = { fields: file.fields, notes: file.notes, blank: recipe.blank };
      traced = file.fields.map((_, index) => ({ index, column: index, sources: [] }));
      places = recipe.order.subarray(0, firstRows).map((_, row) => row);
    }
    const own = ownColumns(recipe);
    const split = groupBy(traced, ({ column }) => own.includes(column));
    const ending = split.get(true)?.map((one) => ({ ...one, column: own.indexOf(one.column) }));
    if (ending) endIn(await open(parts.columns!), ending);
    traced = (split.get(false) ?? []).map(({ index, column, sources }) => ({
      index,
      column: recipe.shared[column]!,
      sources: [...sources, { file, column }],
    }));
    if (traced.length === 0) return { shape, groups };
    const { order } = recipe;
    for (let row = 0; row < order.length; row++) if (order[row] === OWN) order[row] = ~found++;
    for (let row = 0; row < places.length; row++) if (places[row]! >= 0) places[row] = order[places[row]!]!;
  }
  endIn(await open(chain.at(-1)!.base), traced);
  return { shape: shape!, groups };
}

/** The columns, with each row's `place` in the rebuilt file. */
function gather(runs: string, { order, columns }: Group): Sql {
  const end = 1 + order.reduce((last, source) => Math.max(last, source), 0);
  let rows = 0;
  const selects = columns[0]!.sources.map(({ file }, at) => {
    const values = columns.map(({ index, sources }) => sql`${columnAt(sources[at]!.column)} as ${columnAt(index)}`);
    const first = (rows += file.rows) - file.rows;
    return sql`select ${join(values)}, address + ${literal(first)} as source from ${file.relation(Math.max(1, end - first))}`;
  });
  return sql`(from (${join(selects, sql` union all `)}) join ${readRuns(runs)} using (source))`;
}

/** DuckDB holds each run as a list while it unrolls it. */
const LONGEST_RUN = 2048;

/** Hands an order to DuckDB, as a scratch file. Rows that are `OWN` are left out. */
export async function writeRuns(engine: Engine, order: RowOrder): Promise<string> {
  const pages: Buffer[] = [];
  let page = '';
  forEachRun(
    order,
    (row, place, length) => {
      if (place === OWN) return;
      page += `${row},${place},${length}\n`;
      if (page.length < 2 ** 16) return;
      pages.push(Buffer.from(page));
      page = '';
    },
    LONGEST_RUN,
  );
  const path = scratchPath(engine, 'csv');
  await writeFile(path, [...pages, page]);
  return path;
}

/** Each row's `place`, and its `source`. */
export function readRuns(path: string): Sql {
  return sql`(
    select unnest(range(place, place + length)) as place, unnest(range(source, source + length)) as source
    from read_csv(${exactPath(path)}, auto_detect = false, header = false, hive_partitioning = false,
      columns = {'place': 'bigint', 'source': 'bigint', 'length': 'bigint'}))`;
}

export const scratchPath = (engine: Engine, extension = 'parquet'): string =>
  joinPath(engine.scratchFolder, `${randomUUID()}.${extension}`);
