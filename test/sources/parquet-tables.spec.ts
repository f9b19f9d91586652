import { readFileSync, rmSync, symlinkSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { SchemaElement } from 'hyparquet';
import { parquetWriteBuffer } from 'hyparquet-writer';
import { Engine, sql } from '#engine';
import { typeName, type DataType } from '#model';
import { openTable, pinTable, readError, typeColumns, type Table } from '#sources';
import { tempFolder } from '../support/folders.js';
import { writeParquet } from '../support/parquet.js';
import { open, textRows } from '../support/table-rows.js';

let engine: Engine;
beforeAll(async () => void (engine = await Engine.open()));
afterAll(() => engine.close());

async function folderOf(queries: Record<string, string>, options?: string) {
  const folder = tempFolder();
  for (const [path, query] of Object.entries(queries)) await writeParquet(join(folder, path), query, options);
  return folder;
}

/** A file with a schema that DuckDB would not write. */
function fileOf(schema: SchemaElement[], columns: Record<string, unknown[]>) {
  const columnData = Object.entries(columns).map(([name, data]) => ({ name, data }));
  const root = { name: 'root', num_children: columnData.length };
  const bytes = parquetWriteBuffer({ columnData, schema: [root, ...schema], codec: 'UNCOMPRESSED' });
  return join(tempFolder({ 't.parquet': new Uint8Array(bytes) }), 't.parquet');
}

const rowsAt = async (reference: string) => textRows(engine, await open(engine, reference));
const schemaOf = (table: Table) => table.columns.map(({ name, type }) => `${name} ${typeName(type)}`);
const errorOf = (table: Table) => textRows(engine, table).catch((error) => readError([table], error));
const naming = (code: string, text: string) => ({ code, message: expect.stringContaining(text) });

describe('values', () => {
  test('statistics do not hide NaN', async () => {
    const table = await open(engine, fileOf([{ name: 'f', type: 'DOUBLE' }], { f: [1, NaN, 2] }));
    expect(await engine.rows(sql`select count(*)::int as n from ${table.relation()} where isnan(c0)`)).toEqual([
      { n: 1 },
    ]);
  });

  test('names that DuckDB would fold, rename or shadow are kept', async () => {
    const names = ['a', 'A', '', 'file_row_number', 'file_index', 'position', 'c0'];
    const schema = names.map((name): SchemaElement => ({ name, type: 'INT32' }));
    const table = await open(engine, fileOf(schema, Object.fromEntries(names.map((name, at) => [name, [9 - at, at]]))));
    expect(table.columns.map(({ name }) => name)).toEqual(names);
    expect((await textRows(engine, table)).map((row) => (row as string[]).join(''))).toEqual(['9876543', '0123456']);
  });

  test.each([
    [0, [`${10n ** 59n + 1n}`, '-1', '0', null]],
    [3, [`${10n ** 56n}.001`, '-0.001', '0.000', null]],
  ])('a decimal of 60 digits and scale %i is exact', async (scale, texts) => {
    const column = { type: 'FIXED_LEN_BYTE_ARRAY', type_length: 26, converted_type: 'DECIMAL' } as const;
    const schema = [{ ...column, name: 'd', repetition_type: 'OPTIONAL' as const, precision: 60, scale }];
    expect((await rowsAt(fileOf(schema, { d: [10n ** 59n + 1n, -1n, 0n, null] }))).flat()).toEqual(texts);
  });

  const group = (name: string, repetition_type: 'OPTIONAL' | 'REPEATED', isList = false): SchemaElement => ({
    name,
    repetition_type,
    num_children: 1,
    ...(isList && { converted_type: 'LIST' }),
  });
  test.each([
    ['a wrapper of any name', [group('l', 'OPTIONAL', true), group('bag', 'REPEATED')], 'INTEGER[]'],
    ['an Avro record', [group('l', 'OPTIONAL', true), group('array', 'REPEATED')], 'STRUCT(x INTEGER)[]'],
    ['a Thrift tuple', [group('l', 'OPTIONAL', true), group('l_tuple', 'REPEATED')], 'STRUCT(x INTEGER)[]'],
    ['a bare repeated group', [group('l', 'REPEATED')], 'STRUCT(x INTEGER)[]'],
  ])('an older list binds as the format says: %s', async (_, groups, type) => {
    const table = await open(
      engine,
      await withSchema([...groups, { name: 'x', type: 'INT32', repetition_type: 'OPTIONAL' }]),
    );
    expect(schemaOf(table)).toEqual([`l ${type}`]);
    expect(await textRows(engine, table)).toEqual([[type === 'INTEGER[]' ? '[1, 2]' : "[{'f0': 1}, {'f0': 2}]"]]);
  });
});

/** The list [1, 2], with the levels that the given schema has. */
async function withSchema(schema: SchemaElement[]) {
  const { parquetMetadata } = await import('hyparquet');
  const { ByteWriter } = await import('hyparquet-writer');
  const { writeMetadata } = await import('hyparquet-writer/src/metadata.js');
  const outer = { name: 'l', repetition_type: schema.length === 3 ? 'OPTIONAL' : 'REQUIRED' } as const;
  const path = fileOf(
    [
      { ...outer, num_children: 1, converted_type: 'LIST' },
      { name: 'list', repetition_type: 'REPEATED', num_children: 1 },
      { name: 'element', repetition_type: 'OPTIONAL', type: 'INT32' },
    ],
    { l: [[1, 2]] },
  );
  const metadata = parquetMetadata(new Uint8Array(readFileSync(path)));
  const chunk = metadata.row_groups[0]!.columns[0]!.meta_data!;
  Object.assign(chunk, { statistics: undefined, path_in_schema: schema.map(({ name }) => name) });
  const footer = new ByteWriter();
  writeMetadata(footer, { ...metadata, schema: [metadata.schema[0]!, ...schema] });
  writeFileSync(path, Buffer.concat([new Uint8Array(footer.getBuffer()), Buffer.from('PAR1')]), { flag: 'a' });
  return path;
}

describe('folders', () => {
  test('a path is not a glob, and one that exists wins over @', async () => {
    const folder = await folderOf({
      'a[1].parquet': 'select 1 n',
      'a1.parquet': 'select 2 n',
      "it's*?@v1": 'select 3 n',
    });
    expect(await rowsAt(join(folder, 'a[1].parquet'))).toEqual([['1']]);
    expect(await rowsAt(join(folder, "it's*?@v1"))).toEqual([['3']]);
    expect(await rowsAt(folder)).toEqual([['2'], ['1'], ['3']]);
  });

  test('files are united by name, and widened without loss', async () => {
    const folder = await folderOf({
      'a.parquet': `select 1 n, {x: 1} s, timestamp '9999-12-31' t, 0.5::decimal(2,2) d`,
      'b.parquet': `select 'b' extra, '1970-01-01 00:00:00.000000001'::timestamp_ns t, 1.5::double n, {y: [{z: 2}]} s`,
      'c.parquet': `select null::struct(x int) s, 1::decimal(38,0) d`,
    });
    const table = await open(engine, folder);
    expect(schemaOf(table)).toEqual([
      'n DOUBLE',
      's STRUCT(x INTEGER, y STRUCT(z INTEGER)[])',
      't TIMESTAMP_NS',
      'd DECIMAL(40,2)',
      'extra VARCHAR',
    ]);
    expect(await textRows(engine, table)).toEqual([
      ['1.0', "{'f0': 1, 'f1': NULL}", '253402214400000000000', '0.50', null],
      ['1.5', "{'f0': NULL, 'f1': [{'f0': 2}]}", '1', null, 'b'],
      [null, null, null, '1.00', null],
    ]);
  });

  test('types that cannot be widened are an error', async () => {
    const folder = await folderOf({ 'a.parquet': 'select 9007199254740993 n', 'b.parquet': 'select 1.5::double n' });
    await expect(open(engine, folder)).rejects.toMatchObject(naming('schema_conflict', join(folder, 'b.parquet')));
  });

  test('hidden names and notes are skipped, and links are followed once', async () => {
    const folder = await folderOf({
      '000000_0': 'select 1 n',
      '_tmp/a.parquet': 'select 2 n',
      '.b.parquet': 'select 3 n',
    });
    writeFileSync(join(folder, 'README.md'), 'notes');
    symlinkSync(await folderOf({ 'c.parquet': 'select 4 n' }), join(folder, 'linked'));
    symlinkSync(folder, join(folder, 'loop'));
    expect(await rowsAt(folder)).toEqual([['1'], ['4']]);
  });

  test('partition folders are text, and never replace a stored column', async () => {
    const folder = await folderOf({
      '_k=NULL/v=9/a.parquet': 'select 1 v',
      '_k=__HIVE_DEFAULT_PARTITION__/v=9/a.parquet': 'select 2 v',
      '_k=a%2Fb+%C3%A9 100%/v=9/a.parquet': 'select 3 v',
    });
    expect(await rowsAt(folder)).toEqual([
      ['1', 'NULL'],
      ['2', null],
      ['3', 'a/b+é 100%'],
    ]);
  });

  const integer: DataType = { kind: 'integer', bits: 8, signed: true };
  test.each<[string[], DataType, string, string[]]>([
    [['01', '2'], integer, 'TINYINT', ['1', '2']],
    [['01', '1'], integer, 'VARCHAR', ['01', '1']],
    [['1.5'], integer, 'VARCHAR', ['1.5']],
    [['300'], integer, 'VARCHAR', ['300']],
    [['1.005'], { kind: 'decimal', precision: 9, scale: 2 }, 'VARCHAR', ['1.005']],
    [['2026-02-30'], { kind: 'date' }, 'VARCHAR', ['2026-02-30']],
    [
      ['2026-01-01 01:00:00+01'],
      { kind: 'timestamp', unit: 'us', zoned: true },
      'TIMESTAMPTZ',
      ['2026-01-01 00:00:00'],
    ],
  ])('the partitions %j against %j are %s', async (texts, type, name, values) => {
    const folder = await folderOf(Object.fromEntries(texts.map((text) => [`k=${text}/a.parquet`, 'select 1 n'])));
    const table = await typeColumns(engine, await open(engine, folder), [{ name: 'k', type }]);
    expect(schemaOf(table)[1]).toBe(`k ${name}`);
    expect((await textRows(engine, table)).map((row) => row[1])).toEqual(values);
  });

  test('two paths that share one copy both count', async () => {
    const location = join(await folderOf({ copy: 'select 7 n' }), 'copy');
    const files = ['k=1/a.parquet', 'k=2/a.parquet'].map((path) => ({ path, location, bytes: 0, stamp: '' }));
    const table = await openTable(engine, { format: 'parquet', uri: '/gone', files });
    expect(await textRows(engine, table)).toEqual([
      ['7', '1'],
      ['7', '2'],
    ]);
    const second = table.relation({ files: table.files.slice(1), position: true });
    expect(await engine.rows(sql`from ${second}`)).toEqual([{ c0: 7, c1: '2', position: '0' }]);
  });
});

describe('faults', () => {
  test.each([
    ['nothing', {}, 'absent', 'table_not_found', 'no table at'],
    ['an empty folder', { _SUCCESS: '' }, '.', 'table_not_found', 'holds no Parquet files'],
    ['an empty file', { 'a.parquet': '' }, '.', 'corrupt_file', 'a.parquet'],
    ['a cut file with no extension', { part: 'PAR1 and then' }, '.', 'corrupt_file', 'part'],
    ['a version of Parquet', { 'a.parquet': '' }, 'a.parquet@v1', 'invalid_reference', 'not a Delta or Iceberg table'],
    ['a folder of Delta tables', { 't/_delta_log/x': '' }, '.', 'unsupported_table', 'Delta'],
    ['an Iceberg table in a subfolder', { 't/metadata/v1.metadata.json': '' }, '.', 'unsupported_table', 'Iceberg'],
  ])('%s', async (_, files, reference, code, text) => {
    const opening = pinTable(engine, reference, { baseFolder: tempFolder(files) }).then((pin) =>
      openTable(engine, pin),
    );
    await expect(opening).rejects.toMatchObject(naming(code, text));
  });

  test('a damaged copy is named as the user knows it', async () => {
    const location = join(await folderOf({ copy: 'select 1' }), 'copy');
    truncateSync(location, 40);
    const files = [{ path: 'a.parquet', location, bytes: 0, stamp: '' }];
    await expect(openTable(engine, { format: 'parquet', uri: '/lake/t', files })).rejects.toMatchObject(
      naming('corrupt_file', '/lake/t/a.parquet'),
    );
  });

  test.each([
    ['snappy', 4],
    ['snappy', 30],
    ['zstd', 22],
    ['gzip', 30],
  ])('a %s page damaged at byte %i names its file', async (codec, offset) => {
    const query = 'select i from range(1000) t(i)';
    const folder = await folderOf({ 'a.parquet': query, 'b.parquet': query }, `compression ${codec}`);
    const path = join(folder, 'b.parquet');
    writeFileSync(path, readFileSync(path).fill(255, offset, offset + 200));
    expect(await errorOf(await open(engine, folder))).toMatchObject(naming('corrupt_file', path));
  });

  test('invalid UTF-8 names its file, and not the value, which may be masked', async () => {
    const path = fileOf([{ name: 's', type: 'BYTE_ARRAY', converted_type: 'UTF8' }], { s: ['abcdef'] });
    writeFileSync(path, readFileSync(path, 'latin1').replace('abcdef', 'ab\xffdef'), 'latin1');
    const error = await errorOf(await open(engine, path));
    expect(error).toMatchObject(naming('corrupt_file', path));
    expect(error).not.toMatchObject({ message: expect.stringContaining('def') });
  });

  test('a file that vanishes after opening is named', async () => {
    const folder = await folderOf({ 'a.parquet': 'select 1', 'b.parquet': 'select 1' });
    const table = await open(engine, folder);
    rmSync(join(folder, 'b.parquet'));
    expect(await errorOf(table)).toMatchObject(naming('data_file_missing', join(folder, 'b.parquet')));
  });

  test('an error that is not about reading comes back as it is', async () => {
    const table = await open(engine, await folderOf({ 'a.parquet': 'select 1' }));
    const error = await engine.run(sql`select page from ${table.relation()}`).catch((thrown: unknown) => thrown);
    expect(readError([table], error)).toBe(error);
  });
});
