import { copyFileSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Engine, sql } from '#engine';
import { filesOf, openTable, pinTable } from '#sources';
import { tempFolder } from '../support/folders.js';
import { describeShared, shared } from '../support/needs.js';
import { open, unmatchedRows } from '../support/table-rows.js';

interface Expected {
  metadata: string;
  columns: string[];
  snapshots: { id: string; rows: number }[];
  unreadable?: { id: string }[];
}

describeShared('the Iceberg corpus', () => {
  const corpus = (...parts: string[]) => shared('corpus/iceberg', ...parts);
  const tables = readdirSync(corpus())
    .filter((name) => existsSync(corpus(name, 'expected.json')))
    .map((name) => {
      const expected = JSON.parse(readFileSync(corpus(name, 'expected.json'), 'utf8')) as Expected;
      const file = corpus(name, expected.metadata);
      return { name, ...expected, file, folder: dirname(dirname(file)) };
    });
  let engine: Engine;
  beforeAll(async () => void (engine = await Engine.open()));
  afterAll(() => engine.close());

  test.each(tables)('$name has the expected rows, in place and from copies', async (expected) => {
    const pin = await pinTable(engine, expected.folder);
    expect(await pinTable(engine, expected.file)).toEqual({ ...pin, metadata: expected.file });
    const store = tempFolder();
    const files = (await filesOf(engine, pin)).map((file, at) => {
      copyFileSync(file.location, join(store, String(at)));
      return { ...file, location: join(store, String(at)) };
    });
    const rows = await open(engine, corpus(expected.name, 'expected.parquet'));
    for (const table of [await openTable(engine, pin), await openTable(engine, { ...pin, files })]) {
      expect(table.columns.map(({ name }) => name)).toEqual(expected.columns);
      expect(table.warnings).toEqual([]);
      expect(await unmatchedRows(engine, table, rows)).toEqual({ left: 0, right: 0 });
    }
  });

  test.each(tables.flatMap(({ name, folder, snapshots }) => snapshots.map((one) => ({ name, folder, ...one }))))(
    '$name has $rows rows at the snapshot $id',
    async ({ folder, id, rows }) => {
      const table = await open(engine, `${folder}@v${id}`);
      expect([table.pin.versionId, table.rows]).toEqual([id, rows]);
      expect(await engine.rows(sql`select count(*)::integer as rows from ${table.relation()}`)).toEqual([{ rows }]);
    },
  );

  test.each(tables.flatMap(({ name, folder, unreadable = [] }) => unreadable.map(({ id }) => ({ name, folder, id }))))(
    '$name cannot be read at the snapshot $id',
    async ({ folder, id }) => {
      await expect(open(engine, `${folder}@v${id}`)).rejects.toMatchObject({ code: 'data_file_missing' });
    },
  );
});
