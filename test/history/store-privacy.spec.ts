import { chmodSync, mkdirSync, readdirSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { Engine, literal, sql } from '#engine';
import { connectHistory } from '#history';
import { readObject, statObject, withinRoots } from '#storage';
import { problemIn, startApi, type Api } from '../support/api.js';
import { tempFolder } from '../support/folders.js';
import { writeParquet } from '../support/parquet.js';
import { newProject, orders } from '../support/project.js';

const modeOf = (path: string) => statSync(path).mode & 0o777;
const pathsIn = (folder: string) => readdirSync(folder, { recursive: true }).map((path) => join(folder, String(path)));
const HASH = `ab${'0'.repeat(62)}`;

describe('a store below the roots', () => {
  let api: Api;
  let copy: string;
  beforeAll(async () => {
    api = await startApi();
    await api.run({ orders: orders(10) });
    copy = pathsIn(api.runtime.history.snapshots.root).find((path) => statSync(path).isFile())!;
    symlinkSync(copy, join(api.folder, 'link.parquet'));
    mkdirSync(join(api.folder, 'parts'));
    symlinkSync(copy, join(api.folder, 'parts/one.parquet'));
  });

  test('is closed to runs and comparisons, by any path', async () => {
    const store = ['.driftline', '.driftline/snapshots', '.driftline/history.db', 'parts/../.driftline/snapshots'];
    for (const table of [copy, 'link.parquet', 'parts', ...store]) {
      const posted = await api.post('/v1/runs', { pipeline: 'other', nodes: [{ name: 'a', table }] });
      const compared = await api.get(`/v1/tables/compare?left=orders.parquet&right=${encodeURIComponent(table)}`);
      expect([table, problemIn(posted), problemIn(compared)]).toEqual([
        table,
        '403 outside_roots',
        '403 outside_roots',
      ]);
    }
  });

  test('is closed to a DuckDB view, which still reads the tables beside it', async () => {
    const views = { copy, orders: join(api.folder, 'orders.parquet') };
    await Engine.with({}, async (engine) => {
      await engine.run(sql`attach ${literal(join(api.folder, 'shop.duckdb'))} as shop`);
      await engine.run(sql`create view shop.copied as from read_parquet(${literal(views.copy)})`);
      await engine.run(sql`create view shop.orders as from read_parquet(${literal(views.orders)})`);
    });
    const compare = (view: string) =>
      api.get(`/v1/tables/compare?left=orders.parquet&right=shop.duckdb%23${view}&wait=60`);
    expect((await compare('orders')).json).toMatchObject({ status: 'identical' });
    expect((await compare('copied')).text).toContain('outside_roots');
  });
});

test('a store of another name, a bucket of snapshots and the cache are in no root', async () => {
  const folder = tempFolder({ 'mine/history.db': 'a table', [`cache/objects/${HASH}`]: 'a download' });
  await (await connectHistory({ store: join(folder, 'state'), databaseUrl: '' })).close();
  await withinRoots([folder, 's3://lake'], async () => {
    for (const location of [
      `${folder}/state/history.db`,
      `${folder}/cache/objects/${HASH}`,
      `s3://lake/kept/ab/${HASH}`,
    ])
      await expect(readObject(location)).rejects.toMatchObject({ code: 'outside_roots' });
    expect(String(await readObject(`${folder}/mine/history.db`))).toBe('a table');
  });
});

test("a new store is its owner's alone, and one that was open to all is closed", async () => {
  const { folder, run } = await newProject('');
  await run({ small: orders(10), large: 'select hash(i) as id from range(200000) t(i)' });
  const store = join(folder, '.driftline');
  const data = [store, ...pathsIn(store)].filter((path) => !path.endsWith('.gitignore'));
  expect(data.filter((path) => modeOf(path) & 0o077)).toEqual([]);

  for (const path of data) chmodSync(path, 0o755);
  await (await connectHistory({ store, databaseUrl: '' })).close();
  const ways = data.filter((path) => !/[\da-f]{64}$|snapshots$/.test(path));
  expect(ways.filter((path) => modeOf(path) & 0o077)).toEqual([]);
});

test("a shared snapshot folder is open to its group only, and the user's own folder is left as it is", async () => {
  const folder = tempFolder();
  chmodSync(folder, 0o755);
  const location = join(folder, 'orders.parquet');
  await writeParquet(location, orders(10));
  const history = await connectHistory({ store: folder, databaseUrl: '', snapshotUrl: join(folder, 'shared') });
  await history.snapshots.add('holder', [{ path: 'orders', location, ...(await statObject(location))! }], []);
  await history.close();
  expect(pathsIn(join(folder, 'shared')).map((path) => modeOf(path) & 0o047)).toEqual([0o040, 0o040]);
  expect([modeOf(folder), modeOf(join(folder, 'history.db'))]).toEqual([0o755, 0o600]);
});
