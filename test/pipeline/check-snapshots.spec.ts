import { mkdirSync, renameSync, rmSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Engine, literal, sql } from '#engine';
import { nodesOf } from '#history';
import { statObject } from '#storage';
import { overwriteDelta } from '../../apps/demo/src/delta-writer.js';
import { openKept } from '../../libs/pipeline/src/steps/kept-rows.js';
import { profileSnapshot } from '../../libs/pipeline/src/steps/profile-snapshot.js';
import { describeDatabases } from '../support/databases.js';
import { writeParquet } from '../support/parquet.js';
import { findingsOf, newProject, orders } from '../support/project.js';

const writeDelta = (folder: string, rows: number) =>
  Engine.with({}, (engine) => overwriteDelta(engine, folder, sql`(select i as id from range(${literal(rows)}) t(i))`));

const nodeConfig = (settings: object) => ({ pipelines: { shop: { nodes: { orders: settings } } } });

describeDatabases('snapshots', (newDatabaseUrl) => {
  const project = async (config?: object) => newProject(await newDatabaseUrl(), config);

  test('run 1 compares with run 3 row by row after files were overwritten, and equal files are stored once', async () => {
    const shop = await project(nodeConfig({ key: ['id'] }));
    const edited = `select id, if(id = 4, 0.5, price) as price from (${orders(203)}) where id <> 7`;
    for (const query of [orders(200), orders(201), edited])
      await shop.run({ orders: query, lookup: orders(3), twin: orders(3) });
    const [node] = (await shop.compare(1, 3, 'orders')).nodes;
    expect(node!.table).toMatchObject({
      basis: 'rows',
      rows: { added: 3, removed: 1, changed: 1, unchanged: 198, changedByColumn: { price: 1 } },
      samples: { changed: [{ key: { id: '4' }, before: { price: 49 }, after: { price: 0.5 } }] },
    });
    expect(shop.storedFiles()).toHaveLength(4);
  });

  test('a rewrite that keeps the size and the modification time is seen', async () => {
    const shop = await project();
    const file = join(shop.folder, 'orders.parquet');
    const sizes = [];
    for (const word of ['left', 'lift']) {
      await writeParquet(file, `select '${word}' as word`);
      utimesSync(file, 1000, 1000);
      sizes.push(statSync(file).size);
      await shop.run({ orders: {} });
    }
    expect(sizes[0]).toBe(sizes[1]);
    expect((await shop.compare(1, 2)).nodes[0]!.table!.rows).toMatchObject({ added: 1, removed: 1 });
  });

  test('a file that is written again after it was pinned is superseded, and not stored', async () => {
    const shop = await project();
    const location = join(shop.folder, 'a');
    writeFileSync(location, 'this run');
    const pinned = { path: 'a', location, ...(await statObject(location))! };
    writeFileSync(location, 'the next run');
    await expect(shop.history.snapshots.add('holder', [pinned], [])).rejects.toMatchObject({
      code: 'snapshot_superseded',
    });
    expect(shop.storedFiles()).toEqual([]);
  });

  test('a Delta table is pinned, also when it moves, and compared by profile once its files are gone', async () => {
    const shop = await project();
    await writeDelta(join(shop.folder, 'old'), 100);
    await shop.run({ orders: { table: 'old' } });
    renameSync(join(shop.folder, 'old'), join(shop.folder, 'new'));
    await writeDelta(join(shop.folder, 'new'), 103);
    const { nodes } = await shop.run({ orders: { table: 'new' } });
    expect(nodes[0]!.table).toMatchObject({ left: { version: 0 }, right: { version: 1 }, rows: { added: 3 } });
    expect(shop.storedFiles()).toEqual([]);

    await writeDelta(join(shop.folder, 'new'), 10);
    rmSync(join(shop.folder, 'new/part-1.parquet'));
    const vacuumed = await shop.run({ orders: { table: 'new' } });
    expect(findingsOf(vacuumed)).toEqual(['fail orders rowCount']);
    expect(vacuumed.nodes[0]!.table).toMatchObject({
      basis: 'profile',
      rows: null,
      warnings: [{ code: 'rows_unavailable' }],
    });
  });

  test.each([
    ['copy', 'rows'],
    ['auto', 'profile'],
  ])(
    'with "snapshot: %s", a Delta table that was dropped and made again is compared by %s',
    async (snapshot, basis) => {
      const shop = await project(nodeConfig({ snapshot }));
      for (const rows of [100, 102]) {
        rmSync(join(shop.folder, 'orders'), { recursive: true, force: true });
        await writeDelta(join(shop.folder, 'orders'), rows);
        await shop.run({ orders: { table: 'orders' } });
      }
      expect((await shop.compare(1, 2)).nodes[0]!.table).toMatchObject({ status: 'different', basis });
    },
  );

  test('"snapshot: profile" stores no rows, never says identical, and still finds a fault', async () => {
    const shop = await project(nodeConfig({ snapshot: 'profile' }));
    await shop.run({ orders: orders(200) });
    expect((await shop.run({ orders: orders(200) })).nodes[0]).toMatchObject({
      change: 'unknown',
      table: { status: 'skipped' },
    });
    expect(findingsOf(await shop.run({ orders: orders(200, 100) }))).toEqual(['fail orders columnMean']);
    expect(shop.storedFiles()).toEqual([]);
  });

  test.each([
    ['only the earlier run repeats', '[1, 1, 2]', '[1, 2]', { removed: 1, unchanged: 2 }, ['duplicate_keys']],
    ['only the later run repeats', '[1, 2]', '[1, 1, 2]', { added: 1, unchanged: 2 }, ['duplicate_keys']],
    ['both runs have once, as NULL', '[null, 2]', '[null, 3]', { added: 1, removed: 1, unchanged: 1 }, []],
  ])('a key that %s is paired copy for copy', async (_, before, after, rows, warnings) => {
    const shop = await project(nodeConfig({ key: ['id'] }));
    await shop.run({ orders: `select unnest(${before}) as id` });
    const { table } = (await shop.run({ orders: `select unnest(${after}) as id` })).nodes[0]!;
    expect(table!.rows).toMatchObject({ added: 0, removed: 0, changed: 0, ...rows });
    expect(table!.warnings.map(({ code }) => code)).toEqual(warnings);
  });

  test('a key that was unique with a column that the config has since dropped from it may repeat', async () => {
    const shop = await project(nodeConfig({ key: ['id', 'line'] }));
    await shop.run({ orders: 'from (values (1, 1), (1, 2)) t(id, line)' });
    shop.configure(nodeConfig({ key: ['id'] }));
    const { table } = (await shop.run({ orders: 'from (values (1, 1)) t(id, line)' })).nodes[0]!;
    expect(table!.rows).toMatchObject({ added: 0, removed: 1, changed: 0, unchanged: 1 });
  });

  test('a dropped key column is a finding, and a misspelt one an error', async () => {
    const shop = await project(nodeConfig({ key: ['id'] }));
    await shop.run({ orders: orders(200) });
    const dropped = await shop.run({ orders: `select price from (${orders(200)})` });
    expect(findingsOf(dropped)).toEqual(['fail orders columnRemoved']);
    shop.configure(nodeConfig({ key: ['idd'] }));
    expect((await shop.run({ orders: orders(200) })).nodes[0]!.table!.error).toEqual({
      code: 'missing_key_column',
      message: `The node's "key" names "idd", and orders.parquet has no such column. Did you mean "id"?`,
    });
  });

  test('an excluded column raises nothing by its values, and is still seen by the schema rules', async () => {
    const shop = await project(nodeConfig({ key: ['id'], exclude: ['price'] }));
    await shop.run({ orders: orders(200) });
    expect(await shop.run({ orders: orders(200, 100) })).toMatchObject({ status: 'ok', sources: [] });
    expect(findingsOf(await shop.run({ orders: `select id from (${orders(200)})` }))).toEqual([
      'fail orders columnRemoved',
    ]);
  });
});

test('many small tables each get their own diff, and a broken one stops no other', async () => {
  const shop = await newProject('');
  const nodes = (extra: number) =>
    Object.fromEntries(
      Array.from({ length: 22 }, (_, at) => [`t${at}`, { query: orders(500 + extra * at), key: ['id'] }]),
    );
  await shop.run(nodes(0));
  writeFileSync(join(shop.folder, 'broken.parquet'), 'PAR1 and no more');
  const report = await shop.run({ ...nodes(1), broken: {} });
  const added = Object.fromEntries(
    report.nodes.map(({ name, table }) => [name, table!.rows?.added ?? table!.error?.code]),
  );
  expect(added).toEqual({
    ...Object.fromEntries(Array.from({ length: 22 }, (_, at) => [`t${at}`, at])),
    broken: 'corrupt_file',
  });
});

describe('large files that are profiled while they are copied', () => {
  const ROWS = 300_000;
  const noise = (from: number, to: number) => `select i as id, md5(i::text) as token from range(${from}, ${to}) t(i)`;

  async function checkedOnce() {
    const shop = await newProject('', nodeConfig({ key: ['id'] }));
    mkdirSync(join(shop.folder, 'orders'));
    const file = await writeParquet(join(shop.folder, 'orders/a.parquet'), noise(0, ROWS));
    expect(statSync(file).size).toBeGreaterThan(8e6);
    await shop.run({ orders: { table: 'orders' } });
    const recordOf = async (id: number) => {
      const run = await shop.find(id);
      return (await shop.history.read((db) => nodesOf(db, run)))[0]!;
    };
    return { shop, file, recordOf };
  }

  test('are not read again when a file is added', async () => {
    const { shop, recordOf } = await checkedOnce();
    await writeParquet(join(shop.folder, 'orders/b.parquet'), noise(ROWS, ROWS + 30_000));
    const { nodes } = await shop.run({ orders: { table: 'orders' } });
    expect(nodes[0]!.table).toMatchObject({ rows: { added: 30_000 }, work: { decoded: { files: 1 } } });
    expect((await recordOf(2)).snapshot).toMatchObject({ profile: { rows: ROWS + 30_000 }, tally: { rowsRead: ROWS } });
  });

  test('get the profile of the copy when the next run has written the original', async () => {
    const { shop, file, recordOf } = await checkedOnce();
    const record = await recordOf(1);
    const { profile, tally } = record.snapshot!;
    await writeParquet(file, noise(1, ROWS + 1));
    const again = await Engine.with({}, async (engine) => {
      const copy = openKept(engine, shop.history, record);
      return profileSnapshot(engine, await shop.context(), record, null, copy, () => []);
    });
    expect(again).toEqual({ profile, tally });
  });
});
