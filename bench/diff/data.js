import {
  copyFileSync,
  existsSync,
  linkSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { DuckDBInstance } from '@duckdb/node-api';
import { runPython } from './peers.js';
import { note } from './table.js';

const draw = (seed, range) => `(hash(id, ${seed}) % ${range})`;
const pick = (seed, words) => `['${words.join("', '")}'][${draw(seed, words.length)}::int + 1]`;
export const COLUMNS = {
  customer_id: `${draw(1, 1_000_000)}::bigint`,
  product_id: `${draw(2, 50_000)}::int`,
  status: pick(3, ['new', 'paid', 'shipped', 'returned']),
  country: pick(4, ['DE', 'FR', 'JP', 'US', 'BR', 'IN', 'GB']),
  token: 'md5(id::text)',
  quantity: `${draw(5, 20)}::int + 1`,
  price: `(${draw(6, 100_000)} / 100)::decimal(12, 2)`,
  score: `${draw(7, 1_000_000_007)}::double / 1000000007`,
  discount: `if(${draw(8, 5)} = 0, ${draw(9, 50)}::double / 100, null)`,
  created_at: `timestamp '2026-01-01' + to_seconds(${draw(10, 365 * 86_400)}::bigint)`,
  gift: `${draw(11, 10)} = 0`,
};

function orders(from, to, changes = {}) {
  const columns = Object.entries({ ...COLUMNS, ...changes }).map(([name, value]) => `${value} as ${name}`);
  return `select id, ${columns.join(', ')} from range(${from}, ${to}) ids(id)`;
}

const SOME_UPDATED = { quantity: `${COLUMNS.quantity} + (id % 1000 = 1)::int` };
const MORE_UPDATED = { quantity: `${COLUMNS.quantity} + (id % 1000 in (1, 3))::int` };
const shuffle = (query) => `from (${query}) order by hash(id, 12)`;
const QUERIES = {
  base: (rows) => orders(0, rows),
  'one-column': (rows) => orders(0, rows, SOME_UPDATED),
  churn: (rows) =>
    `${orders(0, rows, SOME_UPDATED)} where id % 1000 != 2 union all ${orders(rows, rows + rows / 1000)}`,
  'churn-again': (rows) =>
    `${orders(0, rows, MORE_UPDATED)} where id % 1000 not in (2, 4) union all ${orders(rows, rows + rows / 500)}`,
  shuffled: (rows) => shuffle(QUERIES.churn(rows)),
  jitter: (rows) => orders(0, rows, { score: `${COLUMNS.score} * (1 + 1e-13)` }),
  'all-changed': (rows) => shuffle(orders(0, rows, { quantity: `${COLUMNS.quantity} + 1` })),
  extra: (rows) => orders(rows, rows + rows / 100),
};

export const churnCounts = (rows) => ({ added: rows / 1000, removed: rows / 1000, changed: rows / 1000 });

/** The same among the rows that meet a condition on columns that the churn does not edit. */
export async function churnCountsWhere(rows, where) {
  const instance = await DuckDBInstance.create();
  const connection = await instance.connect();
  const found = await connection.runAndReadAll(`
    select count_if(id >= ${rows})::int as added, count_if(id < ${rows} and id % 1000 = 2)::int as removed,
      count_if(id < ${rows} and id % 1000 = 1)::int as changed
    from (${orders(0, rows + rows / 1000)}) where ${where}`);
  connection.closeSync();
  instance.closeSync();
  return found.getRowObjects()[0];
}

/** The path of one of the tables, which is written if it is missing. */
export function parquet(settings, name) {
  return cached(join(settings.data, `${name}.parquet`), async (draft) => {
    if (name === 'same') copyFileSync(await parquet(settings, 'base'), draft);
    else await writeParquet(draft, QUERIES[name](settings.rows));
  });
}

/** Two Delta tables whose version 99 is `base` in 100 files. Version 100 is a MERGE in one and an append in the other. */
export async function deltaTables(settings) {
  const folder = await cached(join(settings.data, 'delta-tables'), async (draft) => {
    runPython(settings, 'write-delta.py', [draft, await parquet(settings, 'base'), await parquet(settings, 'extra')]);
  });
  return { merged: join(folder, 'merged'), appended: join(folder, 'appended') };
}

/** `merged` of `deltaTables`, with text in `id`. */
export async function textKeyedTable(settings) {
  const folder = await cached(join(settings.data, 'text-keyed'), async (draft) => {
    runPython(settings, 'write-delta.py', [draft, await parquet(settings, 'base')]);
  });
  return join(folder, 'merged');
}

/** The two sides of a case: the `files` that they read, and what Driftline and the peers are given. */
export async function parquetPair(settings, right) {
  const files = [await parquet(settings, 'base'), await parquet(settings, right)];
  return { files, sides: files, peerSides: files };
}

export const csvRows = (rows) => Math.ceil(rows / 10_000) * 1000;

export async function csvPair({ data, rows }, right) {
  const csv = (name) =>
    cached(join(data, `${name}.csv`), (draft) => writeRows(draft, QUERIES[name](csvRows(rows)), 'csv'));
  const files = [await csv('base'), await csv(right)];
  return { files, sides: files, peerSides: files };
}

/** The churn and as much again, with the table that came `earlier` than both. */
export async function churnAgain(settings) {
  const files = [await parquet(settings, 'churn'), await parquet(settings, 'churn-again')];
  return { files, sides: files, peerSides: files, earlier: [await parquet(settings, 'base')] };
}

export async function deltaMerge(settings) {
  const { merged } = await deltaTables(settings);
  const sides = [`${merged}@v99`, `${merged}@v100`];
  return { files: [merged], sides, peerSides: sides };
}

export async function icebergMerge(settings) {
  const folder = await cached(join(settings.data, 'iceberg-tables'), async (draft) => {
    runPython(settings, 'write-iceberg.py', [draft, await parquet(settings, 'base')], 'iceberg');
  });
  const merged = join(folder, 'merged');
  const peerSides = ['before.json', 'after.json'].map((name) => join(folder, name));
  const sides = peerSides.map((path) => `${merged}@v${JSON.parse(readFileSync(path, 'utf8')).id}`);
  return { files: [merged], sides, peerSides };
}

/** A table of 1,000 rows that no other `index` gives, with one row changed if `isChanged`. */
export function smallTable({ cache }, index, isChanged) {
  const query = orders(index * 1000, (index + 1) * 1000, isChanged ? SOME_UPDATED : {});
  const path = join(cache, 'small', `${index}-${isChanged ? 'after' : 'before'}.parquet`);
  return cached(path, (draft) => writeParquet(draft, query), true);
}

/** An empty folder with a config of these nodes and their tables, all keyed by `id`. */
export function newProject({ data }, tables) {
  const folder = join(data, 'project');
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  const nodes = Object.fromEntries(tables.map((table, index) => [`node_${index}`, { table, key: ['id'] }]));
  writeFileSync(join(folder, 'driftline.yaml'), JSON.stringify({ pipelines: { bench: { nodes } } }));
  return folder;
}

export function place(file, at) {
  rmSync(at, { force: true });
  mkdirSync(dirname(at), { recursive: true });
  (statSync(file).size > 1e6 && !/\.(sqlite|db)/.test(file) ? linkSync : copyFileSync)(file, at);
}

/** Copies a folder cheaply: large files, which nothing changes in place, are linked. */
export function placeAll(folder, at) {
  rmSync(at, { recursive: true, force: true });
  for (const path of readdirSync(folder, { recursive: true }))
    if (statSync(join(folder, path)).isFile()) place(join(folder, path), join(at, path));
}

export async function cached(path, write, isQuiet = false) {
  if (existsSync(path)) return path;
  if (!isQuiet) note(`Writing ${path}`);
  const draft = `${path}.draft`;
  mkdirSync(dirname(path), { recursive: true });
  rmSync(draft, { recursive: true, force: true });
  await write(draft);
  renameSync(draft, path);
  return path;
}

export const writeParquet = (path, query) => writeRows(path, query, 'parquet');

async function writeRows(path, query, format) {
  const instance = await DuckDBInstance.create(':memory:', { temp_directory: `${path}.spill` });
  const connection = await instance.connect();
  await connection.run(`copy (${query}) to $1 (format ${format})`, [path]);
  connection.closeSync();
  instance.closeSync();
}
