import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { diffTables } from '#diff';
import { Engine } from '#engine';
import { typeName } from '#model';
import {
  EXACT,
  expectKeyedCounts,
  expectMultisetCounts,
  expectWritersRows,
  type RandomHistory,
} from '../support/differential.js';
import { tempFolder } from '../support/folders.js';
import { describeIf, projectRoot } from '../support/needs.js';
import { open, textRows } from '../support/table-rows.js';

type History = RandomHistory<{ id: string }> & { refs: string[] };

const { TEST_PYICEBERG_PYTHON, TEST_SPARK_HOME, TEST_ICEBERG_SEED = '1', TEST_ICEBERG_ROUNDS = '1' } = process.env;

/** Has the writer write its tables, and tests the history of each shape. Returns where a file of theirs is. */
function testHistories(writer: string, shapes: string[]) {
  let folder: string;

  beforeAll(
    async () => {
      folder = tempFolder();
      const script = join(projectRoot, 'test/support/iceberg-history.py');
      await promisify(execFile)(TEST_PYICEBERG_PYTHON!, [
        script,
        folder,
        writer,
        TEST_ICEBERG_SEED,
        TEST_ICEBERG_ROUNDS,
      ]);
    },
    600_000 * Number(TEST_ICEBERG_ROUNDS),
  );

  describe.each(shapes)(`%s, seed ${TEST_ICEBERG_SEED}`, (shape) => {
    let history: History;
    const path = (name: string) => join(folder, shape, name);
    function at(version: number) {
      const { id } = history.versions[version]!;
      return { reference: path(`table@v${id}`), reported: { version: id }, rowsFile: path(`v${version}.parquet`) };
    }

    beforeAll(() => {
      history = JSON.parse(readFileSync(path('history.json'), 'utf8')) as History;
    });

    test('every snapshot has the rows that its writer reads', () => expectWritersRows(history, at));

    test('so have the table, its branches and its tags', async () => {
      for (const ref of history.refs) {
        const diff = await diffTables(path(`${ref}.parquet`), path(ref === 'main' ? 'table' : `table@${ref}`), EXACT);
        expect({ ref, ...diff }).toMatchObject({ ref, error: null, status: 'identical' });
      }
    });

    test('every diff by key has the counts of those rows', () => expectKeyedCounts(history, at));

    test('every diff without a key has the counts of those rows', () => expectMultisetCounts(history, at));
  });
  return (...parts: string[]) => join(folder, ...parts);
}

describeIf(TEST_PYICEBERG_PYTHON, 'pyiceberg', 'tables that pyiceberg wrote', () => {
  testHistories('pyiceberg', ['scalars-zstd', 'nested-snappy']);
});

describeIf(TEST_PYICEBERG_PYTHON && TEST_SPARK_HOME, 'pyiceberg and Spark', 'tables that Spark wrote', () => {
  const path = testHistories('spark', ['copy-on-write', 'merge-on-read', 'equality-deletes']);

  let engine: Engine;
  beforeAll(async () => void (engine = await Engine.open()));
  afterAll(() => engine.close());

  // An engine holds a geometry as WKB, here POINT (1.5 2), and zoned nanoseconds as UTC.
  const point = String.raw`\x01\x01\x00\x00\x00\x00\x00\x00\x00\x00\x00\xF8?\x00\x00\x00\x00\x00\x00\x00@`;
  const [early, late] = ['1969-12-31 23:59:59.999999999', '2026-03-29 02:30:00.000000001'];

  test.each([
    ['never-written', ['INTEGER', 'VARCHAR'], []],
    ['shapes', ['INTEGER', 'GEOMETRY'], [['1', point]]],
    [
      'fine-times',
      ['INTEGER', 'TIMESTAMP_NS', 'TIMESTAMPTZ_NS'],
      [
        ['0', late, late],
        ['1', early, early],
      ],
    ],
    [
      'rare-types',
      ['INTEGER', 'UUID', 'TIME', 'BLOB'],
      [['1', 'f79c3e09-677c-4bbd-a479-3f349cb785e7', '23:59:59.000001', String.raw`\x00\xFF`]],
    ],
  ])('%s has the types and rows that were written', async (name, types, rows) => {
    const table = await open(engine, path(name, 'table'));
    const found = (await textRows(engine, table)).sort((a, b) => Number(a[0]) - Number(b[0]));
    expect([table.columns.map(({ type }) => typeName(type)), found]).toEqual([types, rows]);
  });

  test('a change inside a variant is found', async () => {
    const table = path('semi-structured', 'table');
    expect(await diffTables(`${table}@-1`, table, { key: ['id'] })).toMatchObject({
      error: null,
      rows: { added: 0, removed: 0, changed: 1, unchanged: 2, changedByColumn: { v: 1 } },
    });
  });

  test.each([
    ['stripes', /ORC/],
    ['blocks', /Avro/i],
    ['locked', /encrypt/],
  ])('%s is refused for its %s', async (name, cause) => {
    const { error } = await diffTables(path('never-written', 'table'), path(name, 'table'));
    expect(error).toMatchObject({ code: 'unsupported_iceberg_feature', message: expect.stringMatching(cause) });
    expect(error!.message).toContain(path(name, 'table'));
  });
});
