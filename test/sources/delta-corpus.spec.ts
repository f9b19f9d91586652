import { cpSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { diffTables } from '#diff';
import { Engine } from '#engine';
import { filesOf, openTable, pinTable } from '#sources';
import { tempFolder } from '../support/folders.js';
import { describeShared, shared } from '../support/needs.js';
import { open, unmatchedRows } from '../support/table-rows.js';

interface Expected {
  versions: {
    version: number;
    rows: number;
    columns: string[];
    expected: string;
    diffFromPrevious?: { added: number; removed: number };
  }[];
  unreadable?: { version: number; reason: 'logCleaned' | 'dataFilesMissing' }[];
  refuse?: { naming: string[] };
}

const CODES = { logCleaned: 'delta_log_cleaned', dataFilesMissing: 'data_file_missing' };

describeShared('the Delta corpus', () => {
  const corpus = (...parts: string[]) => shared('corpus/delta', ...parts);
  const tables = readdirSync(corpus())
    .filter((name) => existsSync(corpus(name, 'expected.json')))
    .map((name) => ({ name, ...(JSON.parse(readFileSync(corpus(name, 'expected.json'), 'utf8')) as Expected) }));
  const versions = tables.flatMap(({ name, versions }) =>
    versions.map((version, index) => ({ name, ...version, previous: versions[index - 1]?.version })),
  );
  let engine: Engine;
  beforeAll(async () => void (engine = await Engine.open()));
  afterAll(() => engine.close());
  const openAt = (name: string, version?: number) => open(engine, `${corpus(name, 'table')}@v${version}`);

  test.each(versions)('$name has the expected rows at version $version', async (expected) => {
    const table = await openAt(expected.name, expected.version);
    expect(table.columns.map(({ name }) => name)).toEqual(expected.columns);
    expect(table.rows).toBe(expected.rows);
    const rows = await open(engine, corpus(expected.name, expected.expected));
    expect(await unmatchedRows(engine, table, rows)).toEqual({ left: 0, right: 0 });
  });

  test.each(tables.flatMap(({ name, unreadable = [] }) => unreadable.map((version) => ({ name, ...version }))))(
    '$name cannot be read at version $version: $reason',
    async ({ name, version, reason }) => {
      await expect(openAt(name, version)).rejects.toMatchObject({ code: CODES[reason] });
    },
  );

  test.each(versions.filter(({ diffFromPrevious }) => diffFromPrevious))(
    '$name has the expected diff from version $previous to $version',
    async ({ name, previous, version, diffFromPrevious }) => {
      const table = corpus(name, 'table');
      const diff = await diffTables(`${table}@v${previous}`, `${table}@v${version}`, { rtol: 0, atol: 0 });
      expect(diff).toMatchObject({ error: null, rows: diffFromPrevious });
    },
  );

  test.each(tables.filter(({ refuse }) => refuse))('$name is refused by name', async ({ name, refuse }) => {
    await expect(pinTable(engine, corpus(name, 'table'))).rejects.toMatchObject({
      code: 'unsupported_delta_feature',
      message: expect.stringMatching(new RegExp(`uses .*(${refuse!.naming.join('|')})`)),
    });
  });

  test.each([
    ['checkpoint-multi-part', 1],
    ['checkpoint-v2-json-sidecars', 3],
    ['checkpoint-v2-parquet-sidecars', 4],
    ['dv-checkpoint-column-mapping', 15],
    ['partition-escaped', 2],
  ])('%s opens from nameless copies of its files alone', async (name, version) => {
    const pin = await pinTable(engine, corpus(name, 'table'), { version });
    const store = tempFolder();
    const files = (await filesOf(engine, pin)).map((file, index) => {
      cpSync(file.location, join(store, String(index)));
      return { ...file, location: join(store, String(index)) };
    });
    const copy = await openTable(engine, { ...pin, uri: join(store, 'gone'), files });
    const rows = await open(engine, corpus(name, `expected/v${version}.parquet`));
    expect(await unmatchedRows(engine, copy, rows)).toEqual({ left: 0, right: 0 });
  });
});
