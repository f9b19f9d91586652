import { rmSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { SchemaElement } from 'hyparquet';
import { parquetWriteBuffer } from 'hyparquet-writer';
import { diffTables } from '#diff';
import { Engine } from '#engine';
import { pinTable } from '#sources';
import { add, addRows, commit, commitPath, field, january } from '../support/delta-commits.js';
import { metaData, protocol, remove, struct } from '../support/delta-commits.js';
import { vectorData, vectorFile } from '../support/deletion-vectors.js';
import { tempFolder } from '../support/folders.js';
import { open, textRows } from '../support/table-rows.js';

let engine: Engine;
beforeAll(async () => void (engine = await Engine.open()));
afterAll(() => engine.close());

const rowsAt = async (reference: string) => textRows(engine, await open(engine, reference));
const naming = (code: string, text: string) => ({ code, message: expect.stringContaining(text) });
const N = [field('n', 'long')];

describe('a shallow clone', () => {
  const folderWith = async (name: string) => {
    const source = join(tempFolder(), name);
    await addRows(source, 'a', 'select i as n from range(4) t(i)');
    return source;
  };

  test.each(['file:', 'file://', 'file://localhost', ''])('reads a path that begins "%s/"', async (prefix) => {
    const [source, clone] = [await folderWith('x=a+b %2F[1]'), tempFolder()];
    commit(clone, protocol(), metaData(N), add(`${prefix}${pathToFileURL(source).pathname}/a`));
    expect((await rowsAt(clone)).flat()).toEqual(['0', '1', '2', '3']);
  });

  test('differs from its source by its own changes, though a file of its own has the same name', async () => {
    const [source, clone] = [await folderWith('source'), tempFolder()];
    commit(source, protocol(), metaData(N), add('a'));
    const shared = pathToFileURL(join(source, 'a')).href;
    commit(clone, protocol(), metaData(N, { id: 'clone' }), add(shared));
    commit(clone, remove(shared), await addRows(clone, 'a', 'select i as n from range(1, 5) t(i)'));
    expect(await diffTables(source, `${clone}@v0`)).toMatchObject({ status: 'identical', rows: { unchanged: 4 } });
    expect((await diffTables(source, clone)).samples).toMatchObject({ added: [{ n: '4' }], removed: [{ n: '0' }] });
  });

  test('tells apart two deletion vectors in one file of its source, and names that file once it is gone', async () => {
    const [source, clone] = [await folderWith('a source'), tempFolder()];
    const path = join(source, 'vectors.bin');
    const [first, second] = writeVectors(path, [[0], [0, 2]]);
    const shared = pathToFileURL(join(source, 'a')).href;
    commit(clone, protocol('deletionVectors'), metaData(N), add(shared, first));
    commit(clone, add(shared, second), remove(shared, first));
    expect((await rowsAt(clone)).flat()).toEqual(['1', '3']);
    expect((await diffTables(`${clone}@v0`, clone)).samples).toMatchObject({ added: [], removed: [{ n: '2' }] });
    rmSync(path);
    await expect(rowsAt(clone)).rejects.toMatchObject(naming('data_file_missing', path));
  });
});

describe('time travel', () => {
  const versionOn = async (table: string, time: string) => {
    const pin = await pinTable(engine, `${table}@2026-01-${time}`);
    return pin.format === 'delta' && pin.version;
  };
  const stamp = (day: number) => ({ commitInfo: { inCommitTimestamp: january(day).getTime() } });
  const stamped = {
    'delta.enableInCommitTimestamps': 'true',
    'delta.inCommitTimestampEnablementVersion': '2',
    'delta.inCommitTimestampEnablementTimestamp': String(january(10).getTime()),
  };

  test.each([
    ['01T23:59:59.999Z', 0],
    ['02', 1],
    ['09T23:59:59.999Z', 1],
    ['10', 2],
    ['19T23:59:59.999Z', 2],
    ['20', 3],
  ])('with in-commit timestamps from version 2 on, January %s is version %i', async (time, version) => {
    const table = tempFolder();
    commit(table, protocol(), metaData(N));
    commit(table, { txn: {} });
    commit(table, stamp(10), metaData(N, { configuration: stamped }));
    commit(table, stamp(20));
    expect(await versionOn(table, time)).toBe(version);
  });

  test('a commit whose file is dated before its predecessor does not come before it', async () => {
    const table = tempFolder();
    for (let version = 0; version < 3; version++) commit(table, protocol(), metaData(N));
    utimesSync(commitPath(table, 1), january(8), january(8));
    expect([await versionOn(table, '05'), await versionOn(table, '09')]).toEqual([0, 2]);
  });

  test('a diff between two times compares the rows of those times', async () => {
    const table = tempFolder();
    commit(table, protocol(), metaData(N), await addRows(table, 'a', 'select 1 n'));
    commit(table, await addRows(table, 'b', 'select 2 n'));
    commit(table, remove('a'));
    expect(await diffTables(`${table}@2026-01-01T12:00:00Z`, `${table}@2026-01-02T12:00:00Z`)).toMatchObject({
      samples: { added: [{ n: '2' }], removed: [] },
      operations: [{ version: 1, timestamp: '2026-01-02T00:00:00.000Z' }],
    });
  });
});

test.each([
  ['as Spark writes it', 'é😀', '\\xC3\\xA9\\xF0\\x9F\\x98\\x80'],
  ['that looks like an escape of DuckDB', '\\x41', '\\x5Cx41'],
  ['as delta-rs writes it, and reads it back', '\\u00FF', '\\x5Cu00FF'],
  ['that is empty', '', null],
])('a binary partition value %s is the UTF-8 of its text', async (_, text, bytes) => {
  const table = tempFolder();
  await addRows(table, 'a', 'select 1 n');
  const head = metaData([...N, field('p', 'binary')], { partitionColumns: ['p'] });
  commit(table, protocol(), head, add('a', { partitionValues: { p: text } }));
  expect(await rowsAt(table)).toEqual([['1', bytes]]);
});

describe.each(['name', 'id'])('under column mapping by %s', (mode) => {
  const mapped = (name: string, id: number, type: unknown = 'long') =>
    field(name, type, { 'delta.columnMapping.id': id, 'delta.columnMapping.physicalName': `col-${id}` });
  const schema = (...fields: object[]) => metaData(fields, { configuration: { 'delta.columnMapping.mode': mode } });

  test('a column and a struct field that were dropped and added again lose their values', async () => {
    const table = tempFolder();
    const file = await addRows(
      table,
      'a',
      `select 1 "col-1", 5 "col-2", {'col-4': 6, 'col-5': 7} "col-3"`,
      `field_ids {'col-1': 1, 'col-2': 2, 'col-3': {__duckdb_field_id: 3, 'col-4': 4, 'col-5': 5}}`,
    );
    const columns = (n: number, y: number) =>
      schema(mapped('id', 1), mapped('n', n), mapped('s', 3, struct(mapped('x', 4), mapped('y', y))));
    commit(table, protocol('columnMapping'), columns(2, 5), file);
    commit(table, schema(mapped('id', 1), mapped('s', 3, struct(mapped('x', 4)))));
    commit(table, columns(6, 7));
    expect((await diffTables(`${table}@v0`, table, { key: ['id'] })).samples.changed).toEqual([
      { key: { id: '1' }, before: { n: '5', s: { x: '6', y: '7' } }, after: { n: null, s: { x: '6', y: null } } },
    ]);
    expect((await diffTables(`${table}@v0`, table)).rows).toMatchObject({ added: 1, removed: 1 });
  });
});

describe('typeWidening', () => {
  const list = (elementType: string) => ({ type: 'array', elementType });
  const map = (keyType: string, valueType: string) => ({ type: 'map', keyType, valueType });

  test.each<[unknown, unknown, string, string]>([
    ['byte', 'long', '(-128)::tinyint', '-128'],
    ['float', 'double', '0.1::float', '0.10000000149011612'],
    ['integer', 'double', '2147483647', '2147483647.0'],
    ['integer', 'decimal(12,2)', '2147483647', '2147483647.00'],
    ['long', 'decimal(21,1)', '9223372036854775807', '9223372036854775807.0'],
    ['decimal(4,2)', 'decimal(38,4)', '-99.99', '-99.9900'],
    ['date', 'timestamp_ntz', `date '9999-12-31'`, '9999-12-31 00:00:00'],
    [list('float'), list('double'), '[0.1::float, null]', '[0.10000000149011612, NULL]'],
    [map('integer', 'short'), map('double', 'decimal(11,1)'), 'map {1: 2::smallint}', '{1.0=2.0}'],
  ])('from %j to %j changes the type and no row', async (from, to, stored, text) => {
    const table = tempFolder();
    commit(table, protocol(), metaData([field('n', from)]), await addRows(table, 'a', `select ${stored} as n`));
    commit(table, protocol('typeWidening', 'timestampNtz'), metaData([field('n', to)]));
    expect(await rowsAt(table)).toEqual([[text]]);
    expect(await diffTables(`${table}@v0`, table, { rtol: 0, atol: 0 })).toMatchObject({
      schema: { retyped: [{ name: 'n' }] },
      rows: { added: 0, removed: 0, unchanged: 1 },
    });
  });
});

describe('variantType', () => {
  const NO_KEYS = Uint8Array.of(1, 0, 0);
  const [FIVE, JSON_NULL] = [Uint8Array.of(0x0c, 5), Uint8Array.of(0)];
  const bytes = (name: string): SchemaElement => ({ name, type: 'BYTE_ARRAY', repetition_type: 'OPTIONAL' });

  /** Adds a file whose column `s` is a struct that holds the variant `v`. */
  function addVariants(table: string, path: string, annotated: boolean, values: (object | null)[], shredded = false) {
    const parts = [bytes('value'), bytes('metadata')];
    if (shredded) parts.push({ name: 'typed_value', type: 'INT32', repetition_type: 'OPTIONAL' });
    const group = { repetition_type: 'OPTIONAL', num_children: parts.length } as const;
    const schema: SchemaElement[] = [
      { name: 'root', num_children: 1 },
      { name: 's', repetition_type: 'OPTIONAL', num_children: 1 },
      { name: 'v', ...group, ...(annotated && { logical_type: { type: 'VARIANT' } }) },
      ...parts,
    ];
    const data = values.map((value) => ({ v: value && { metadata: NO_KEYS, ...value } }));
    writeFileSync(join(table, path), new Uint8Array(parquetWriteBuffer({ schema, columnData: [{ name: 's', data }] })));
    return add(path);
  }
  const head = [protocol('variantType'), metaData([field('s', struct(field('v', 'variant')))])];

  test("a variant is the same bytes with and without Parquet's annotation, and its null is not NULL", async () => {
    const table = tempFolder();
    const values = [{ value: FIVE }, { value: JSON_NULL }, null];
    commit(table, ...head, addVariants(table, 'a', false, values));
    commit(table, remove('a'), addVariants(table, 'b', true, values));
    expect((await rowsAt(table)).flat()).toEqual([
      String.raw`{'f0': {'f0': '\\x01\\x00\\x00', 'f1': '\\x0C\\x05'}}`,
      String.raw`{'f0': {'f0': '\\x01\\x00\\x00', 'f1': '\\x00'}}`,
      `{'f0': NULL}`,
    ]);
    expect(await diffTables(`${table}@v0`, table)).toMatchObject({
      status: 'identical',
      rows: { unchanged: 3 },
      warnings: [{ code: 'compared_as_bytes' }],
    });
  });

  test.each([true, false])(
    'a shredded variant is refused though no feature says so (annotated: %s)',
    async (annotated) => {
      const table = tempFolder();
      commit(table, ...head, addVariants(table, 'a', annotated, [{ typed_value: 5 }], true));
      await expect(rowsAt(table)).rejects.toMatchObject(
        naming('unsupported_delta_feature', `variantShredding (the column "s" in ${join(table, 'a')})`),
      );
    },
  );
});

/** Writes deletion vectors into one file, and gives each as the field of an action. */
function writeVectors(path: string, vectors: number[][]) {
  const data = vectors.map((rows) => vectorData(rows));
  const { content, offsets } = vectorFile(data);
  writeFileSync(path, content);
  return vectors.map((rows, at) => {
    const place = { storageType: 'p', pathOrInlineDv: pathToFileURL(path).href, offset: offsets[at] };
    return { deletionVector: { ...place, sizeInBytes: data[at]!.length, cardinality: rows.length } };
  });
}
