import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { checkDescribedRun } from '#pipeline';
import { diffTables } from '#diff';
import { Engine } from '#engine';
import { Run } from '#model';
import { openTable, pinTable } from '#sources';
import { add, addRows, commit, commitPath, field, january } from '../support/delta-commits.js';
import { metaData, operation, protocol, remove } from '../support/delta-commits.js';
import { tempFolder } from '../support/folders.js';
import { findingsOf, newProject } from '../support/project.js';
import { textRows } from '../support/table-rows.js';

const orders = (from: number, to: number) => `select i as id, i * 10 as price from range(${from}, ${to}) t(i)`;
const naming = (code: string, pattern: string) => ({ code, message: expect.stringMatching(pattern) });

/** Version 0 holds the orders 0 to 99, in the files `a` and `b`. */
async function create(table: string, id = 'one') {
  const files = [await addRows(table, 'a', orders(0, 60)), await addRows(table, 'b', orders(60, 100))];
  commit(table, protocol(), metaData([field('id', 'long'), field('price', 'long')], { id }), ...files);
  return table;
}

async function optimize(table: string) {
  await addRows(table, 'c', `${orders(0, 100)} order by id desc`);
  const same = { dataChange: false };
  commit(table, operation('OPTIMIZE'), remove('a', same), remove('b', same), add('c', same));
}

/** A project whose first run has seen version 0. */
async function checkedOnce(settings: object = {}) {
  const shop = await newProject('', { pipelines: { shop: { nodes: { orders: { key: ['id'], ...settings } } } } });
  const table = await create(join(shop.folder, 'orders'));
  const check = async () => {
    const report = await shop.run({ orders: { table: 'orders' } });
    return { findings: findingsOf(report), diff: report.nodes[0]!.table };
  };
  await check();
  return { shop, table, check };
}

test('OPTIMIZE is no change', async () => {
  const { table, check } = await checkedOnce();
  await optimize(table);
  const same = { status: 'identical', rows: { unchanged: 100 }, operations: [{ operation: 'OPTIMIZE' }], warnings: [] };
  expect(await diffTables(`${table}@-1`, table)).toMatchObject(same);
  expect(await check()).toMatchObject({ findings: [], diff: same });
});

test('RESTORE brings back the rows and the columns', async () => {
  const { table, check } = await checkedOnce();
  commit(table, operation('WRITE'), metaData([field('id', 'long')]), remove('b'));
  expect((await check()).findings.sort()).toEqual(['fail orders columnRemoved', 'warn orders rowCount']);

  commit(table, operation('RESTORE'), metaData([field('id', 'long'), field('price', 'long')]), add('b'));
  expect(await diffTables(`${table}@v1`, table)).toMatchObject({
    schema: { added: [{ name: 'price' }] },
    rows: { added: 40, removed: 0, unchanged: 60 },
    operations: [{ version: 2, operation: 'RESTORE' }],
  });
  expect(await diffTables(`${table}@v0`, table)).toMatchObject({ status: 'identical', rows: { unchanged: 100 } });
  expect(await check()).toMatchObject({ findings: [], diff: { status: 'identical' } });
});

describe('after VACUUM', () => {
  async function vacuum(table: string) {
    await optimize(table);
    for (const path of ['a', 'b']) rmSync(join(table, path));
  }

  test('a check compares profiles and says so, and a diff names the file', async () => {
    const { table, check } = await checkedOnce();
    await vacuum(table);
    expect(await check()).toMatchObject({
      findings: [],
      diff: {
        basis: 'profile',
        rows: null,
        warnings: [naming('rows_unavailable', `Profiles were compared.*${table}/a is missing.*vacuumed`)],
      },
    });
    expect(await diffTables(`${table}@v0`, table)).toMatchObject({
      status: 'error',
      error: naming('data_file_missing', `${table}/a is missing.*vacuumed`),
    });
  });

  test('"snapshot: copy" still compares rows', async () => {
    const { table, check } = await checkedOnce({ snapshot: 'copy' });
    await vacuum(table);
    expect((await check()).diff).toMatchObject({ status: 'identical', basis: 'rows', warnings: [] });
  });
});

test.each([
  ['auto', 'profile'],
  ['copy', 'rows'],
  ['profile', 'profile'],
])('with "snapshot: %s", a table recreated with the same version and files is noticed', async (snapshot, basis) => {
  const { table, check } = await checkedOnce({ snapshot });
  rmSync(table, { recursive: true });
  await create(table, 'two');
  const replaced = naming('table_replaced', `${table} was dropped and written anew.*from one to two`);
  expect((await check()).diff).toMatchObject({ basis, operations: [], warnings: expect.arrayContaining([replaced]) });
  expect((await check()).diff!.warnings).not.toContainEqual(replaced);
});

describe('a commit that lands while we read', () => {
  test('changes neither a pin nor an open table, even when it is half written', async () => {
    const table = await create(tempFolder());
    await Engine.with({}, async (engine) => {
      const pin = await pinTable(engine, table);
      const opened = await openTable(engine, pin);
      commit(table, remove('a'), protocol('catalogManaged'));
      writeFileSync(commitPath(table, 2), '{"remove": {"pa');
      expect(await textRows(engine, opened)).toHaveLength(100);
      expect(await textRows(engine, await openTable(engine, pin))).toHaveLength(100);
    });
  });

  test.each(['auto', 'copy'])('is left to the next check, with "snapshot: %s"', async (snapshot) => {
    const { shop, table } = await checkedOnce({ snapshot });
    commit(table, await addRows(table, 'c', orders(100, 101)));
    const nodes = [{ name: 'orders', table: 'orders' }];
    const run = Run.parse({ pipeline: 'shop', id: 'raced', startedAt: january(9).toISOString(), nodes });
    const onProgress = ({ step }: { step: string }) => {
      if (step === 'compare') commit(table, remove('a'));
    };
    const report = await checkDescribedRun({ ...(await shop.context()), onProgress }, { run, baseFolder: shop.folder });
    expect(report.nodes[0]!.table).toMatchObject({
      right: { version: 1, rows: 101 },
      rows: { added: 1, removed: 0 },
      operations: [{ version: 1 }],
    });
    expect((await diffTables(`${table}@v1`, table)).rows).toMatchObject({ removed: 60 });
  });
});

const cut = (path: string) => writeFileSync(path, readFileSync(path).subarray(0, -5));

test.each([
  ['a truncated last commit', '_delta_log/00000000000000000002.json', cut, 'corrupt_file', 'PATH.*line 1 is cut short'],
  ['a gap in the log', '_delta_log/00000000000000000001.json', rmSync, 'corrupt_file', 'gap.*PATH, which is missing'],
  ['a missing data file', 'c', rmSync, 'data_file_missing', 'PATH is missing. It was deleted'],
  ['a truncated data file', 'c', cut, 'corrupt_file', 'PATH .*it has no footer'],
])('%s is an error that names the object and the cause', async (_, path, damage, code, message) => {
  const { table, check } = await checkedOnce();
  commit(table, await addRows(table, 'c', orders(100, 101)));
  commit(table, await addRows(table, 'd', orders(101, 102)));
  damage(join(table, path));
  const failed = { status: 'error', error: naming(code, message.replace('PATH', join(table, path))) };
  expect(await diffTables(`${table}@v0`, table)).toMatchObject(failed);
  expect((await check()).diff).toMatchObject(failed);
});
