import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { diffDatasets } from '#datasets';
import { diffTables } from '#diff';
import { Engine } from '#engine';
import { openTable, operationsBetween, pinTable, summarizeTables } from '#sources';
import { driftline } from '../support/cli.js';
import { tempFolder } from '../support/folders.js';
import { describeShared, shared } from '../support/needs.js';
import { writeParquet } from '../support/parquet.js';

let engine: Engine;
beforeAll(async () => void (engine = await Engine.open()));
afterAll(() => engine.close());

const column = (name: string, physicalName = name) => ({
  name,
  type: 'long',
  metadata: { 'delta.columnMapping.physicalName': physicalName },
});
const metaData = (...fields: object[]) => ({
  metaData: {
    id: 'one',
    schemaString: JSON.stringify({ type: 'struct', fields }),
    configuration: { 'delta.columnMapping.mode': 'name' },
  },
});
const add = (path: string, numRecords: number, rest = {}) => ({
  add: { path, size: 100, dataChange: true, stats: JSON.stringify({ numRecords }), ...rest },
});
const remove = (path: string, dataChange = true) => ({ remove: { path, dataChange } });
const deletionVector = { storageType: 'i', pathOrInlineDv: 'x', sizeInBytes: 1, cardinality: 2 };
const CREATE = [{ protocol: { minReaderVersion: 2 } }, metaData(column('n')), add('a', 5)];
const DELETE = {
  commitInfo: {
    operation: 'DELETE',
    operationMetrics: { numDeletedRows: '5', numRemovedFiles: 1, note: 'text' },
    operationParameters: { predicate: 'n = 7', source: 's3://user:hunter2@lake/t', partitionBy: [] },
  },
};

/** A log with no data files. Version n is committed on January n + 1. */
function logOnly(commits: object[][], table = tempFolder()) {
  mkdirSync(join(table, '_delta_log'), { recursive: true });
  for (const [version, actions] of commits.entries()) {
    const path = join(table, '_delta_log', `${String(version).padStart(20, '0')}.json`);
    const time = new Date(Date.UTC(2026, 0, version + 1));
    writeFileSync(path, actions.map((action) => `${JSON.stringify(action)}\n`).join(''));
    utimesSync(path, time, time);
  }
  return table;
}
const sinceCreation = (table: string, options = {}) =>
  diffTables(`${table}@v0`, table, { metadataOnly: true, ...options });

describe('--metadata-only', () => {
  test.each<[string, object[][], string, number, string[]]>([
    ['an append', [[add('b', 2)]], 'different', 7, []],
    ['a deletion vector', [[add('a', 5, { deletionVector }), remove('a')]], 'different', 3, []],
    ['a compaction', [[remove('a', false), add('b', 5, { dataChange: false })]], 'identical', 5, []],
    ['a restore', [[remove('a')], [add('a', 5)]], 'identical', 5, []],
    ['an update', [[remove('a'), add('b', 5)]], 'different', 5, ['rows_not_compared']],
    ['a new column', [[metaData(column('n'), column('m'))]], 'different', 5, []],
    ['a column dropped and added again', [[metaData(column('n', 'other'))]], 'skipped', 5, []],
    [
      'a count that is not first',
      [[add('b', 0, { stats: '{"minValues":{"numRecords":9},"numRecords":1}' })]],
      'different',
      6,
      [],
    ],
  ])('after %s', async (_, commits, status, rows, codes) => {
    const diff = await sinceCreation(logOnly([CREATE, ...commits]));
    expect(diff).toMatchObject({
      status,
      basis: 'metadata',
      rows: null,
      left: { rows: 5, files: 1, bytes: 100 },
      right: { rows },
    });
    expect(diff.warnings.map(({ code }) => code)).toEqual(codes);
  });

  test('a renamed column is a rename', async () => {
    const { schema } = await sinceCreation(logOnly([CREATE, [metaData(column('m', 'n'))]]));
    expect(schema).toEqual({ added: [], removed: [], retyped: [], renamed: [{ from: 'n', to: 'm' }] });
  });

  test('equal logs in two places prove nothing', async () => {
    expect(await diffTables(logOnly([CREATE]), logOnly([CREATE]), { metadataOnly: true })).toMatchObject({
      status: 'skipped',
    });
  });

  test('only a file with no statistics is read', async () => {
    const table = logOnly([CREATE, [add('b', 0, { stats: null })]]);
    expect((await sinceCreation(table)).error).toMatchObject({ code: 'data_file_missing' });
    await writeParquet(join(table, 'b'), 'from range(3) t(n)');
    expect((await sinceCreation(table)).right).toMatchObject({ rows: 8, files: 2 });
  });

  test('a long log gives its times', async () => {
    const table = logOnly([CREATE, ...Array.from({ length: 1_000 }, (_, index) => [add(`f${index}`, 1)])]);
    expect(await diffTables(`${table}@-1`, table, { metadataOnly: true })).toMatchObject({
      right: { rows: 1_005 },
      operations: [{ version: 1_000, timestamp: '2028-09-27T00:00:00.000Z' }],
    });
  });

  test('Parquet footers show a difference, and never prove there is none', async () => {
    const [a, b] = ['a.parquet', 'b.parquet'].map((name) => join(tempFolder(), name)) as [string, string];
    await writeParquet(a, 'from range(3) t(n)');
    await writeParquet(b, 'from range(4) t(n)');
    expect(await diffTables(a, b, { metadataOnly: true })).toMatchObject({ status: 'different', right: { rows: 4 } });
    expect(await diffTables(a, a, { metadataOnly: true })).toMatchObject({ status: 'skipped', rows: null });
  });

  test('datasets', async () => {
    const [left, right] = [tempFolder(), tempFolder()];
    logOnly([CREATE], join(left, 'both'));
    logOnly([CREATE, [add('b', 1)]], join(right, 'both'));
    logOnly([CREATE], join(right, 'new'));
    expect((await diffDatasets(left, right, { metadataOnly: true, mask: ['n'] })).tables).toMatchObject([
      { name: 'both', status: 'different', right: { rows: 6 } },
      { name: 'new', status: 'rightOnly', right: { rows: 5 } },
    ]);
  });

  test.each([
    ['--where', { where: 'n > 1' }],
    ['--rules', { rules: true }],
    ['-o', { output: 'never-written' }],
  ])('refuses %s', async (flag, options) => {
    const { error } = await diffDatasets(tempFolder(), tempFolder(), { metadataOnly: true, ...options });
    expect(error).toEqual({ code: 'invalid_option', message: expect.stringContaining(` ${flag}`) });
  });
});

describe('operations', () => {
  const operation = {
    version: 1,
    operation: 'DELETE',
    timestamp: '2026-01-02T00:00:00.000Z',
    metrics: { numDeletedRows: 5, numRemovedFiles: 1 },
  };
  const parameters = { predicate: 'n = 7', source: '***', partitionBy: '[]' };
  const emptyTable = () => logOnly([CREATE.slice(0, 2), [DELETE]]);

  test.each([true, false])('have parameters unless a column is masked; metadataOnly: %s', async (metadataOnly) => {
    const table = emptyTable();
    expect((await sinceCreation(table, { metadataOnly })).operations).toEqual([{ ...operation, parameters }]);
    expect((await sinceCreation(table, { metadataOnly, mask: ['n'] })).operations).toEqual([operation]);
  });

  test('have no parameters as the history gets them', async () => {
    const table = emptyTable();
    expect(
      await operationsBetween(engine, await pinTable(engine, `${table}@v0`), await pinTable(engine, table)),
    ).toEqual([operation]);
  });

  test('are printed with their metrics', async () => {
    const table = logOnly([CREATE, [DELETE, remove('a')]]);
    const { exit, stdout } = await driftline(['diff', `${table}@v0`, table, '--metadata-only']);
    expect(exit).toBe(1);
    expect(stdout).toMatch(/v1 +DELETE +2026-01-02T00:00:00.000Z +numDeletedRows=5 numRemovedFiles=1/);
  });

  test('log pages through what is left of them', async () => {
    const table = logOnly([CREATE, [DELETE], [add('b', 1)]]);
    rmSync(join(table, '_delta_log', `${'0'.repeat(20)}.json`));
    expect((await driftline(['log', table, '--limit', '1', '--json'])).json).toMatchObject({
      items: [{ version: 2 }],
      next: '1',
    });
    expect((await driftline(['log', table, '--cursor', '1', '--json'])).json).toEqual({
      items: [operation],
      next: null,
    });
  });
});

test('log lists the snapshots of a table that is not Delta, and creates no history', async () => {
  const run = (id: string) =>
    JSON.stringify({
      pipeline: 'shop',
      id,
      startedAt: `${id}T00:00:00Z`,
      nodes: [{ name: 'orders', table: 't.parquet' }],
    });
  const cwd = tempFolder({ '1.json': run('2026-01-01'), '2.json': run('2026-01-02') });
  const log = async (...flags: string[]) => (await driftline(['log', 't.parquet', '--json', ...flags], { cwd })).json;
  await writeParquet(join(cwd, 't.parquet'), 'from range(3) t(n)');
  expect([await log(), existsSync(join(cwd, '.driftline'))]).toEqual([{ items: [], next: null }, false]);
  for (const file of ['1.json', '2.json']) await driftline(['check', '--run', file], { cwd });
  const { items, next } = await log('--limit', '1');
  expect(items).toEqual([
    { run: { pipeline: 'shop', id: '2026-01-02' }, node: 'orders', timestamp: '2026-01-02T00:00:00.000Z', rows: 3 },
  ]);
  rmSync(join(cwd, 't.parquet'));
  expect(await log('--cursor', next)).toMatchObject({ items: [{ run: { id: '2026-01-01' } }], next: null });
}, 60_000);

describeShared('the logs of the Delta corpus', () => {
  const corpus = (...parts: string[]) => shared('corpus/delta', ...parts);
  const tables = readdirSync(corpus())
    .filter((name) => existsSync(corpus(name, 'expected.json')))
    .map((name) => ({
      name,
      ...(JSON.parse(readFileSync(corpus(name, 'expected.json'), 'utf8')) as {
        versions: { version: number; rows: number; columns: string[] }[];
        refuse?: object;
      }),
    }));

  test.each(tables.filter(({ versions }) => versions.length > 0))(
    '$name has the expected rows',
    async ({ name, versions }) => {
      const references = versions.map(({ version }) => `${corpus(name, 'table')}@v${version}`);
      const found = (await summarizeTables(engine, references)).summaries.map(({ table }) => table);
      expect(found.map(({ rows, columns }) => [rows, columns.map((one) => one.name)])).toEqual(
        versions.map(({ rows, columns }) => [rows, columns]),
      );
      expect(found.at(-1)!.files).toBe((await openTable(engine, found.at(-1)!.pin)).files.length);
    },
  );

  test.each(tables.filter(({ refuse }) => refuse))('$name is refused', async ({ name }) => {
    await expect(summarizeTables(engine, [corpus(name, 'table')])).rejects.toMatchObject({
      code: 'unsupported_delta_feature',
    });
  });
});
