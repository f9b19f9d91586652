import { cpSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import fc from 'fast-check';
import { diffTables } from '#diff';
import { Engine } from '#engine';
import { DriftlineError, typeName } from '#model';
import { openTable, pinTable } from '#sources';
import { withinRoots } from '#storage';
import { tempFolder } from '../support/folders.js';
import { seeded } from '../support/fuzz.js';
import { column, IcebergWriter, SYNC, type Entry } from '../support/iceberg-writer.js';
import { writeParquet } from '../support/parquet.js';
import { newProject } from '../support/project.js';
import { open, textRows } from '../support/table-rows.js';

let engine: Engine;
beforeAll(async () => void (engine = await Engine.open()));
afterAll(() => engine.close());

const [ID, WORD] = [column(1, 'id', 'long'), column(2, 'word', 'string')];
const newTable = (fields: object[] = [ID], ...specs: [number, string][][]) =>
  new IcebergWriter(join(tempFolder(), 't'), fields, ...specs);
const ids = (table: IcebergWriter, list: (number | null)[], more?: Partial<Entry>) =>
  table.data(`select unnest(${JSON.stringify(list)})::bigint as id`, list.length, more);
const equality = (...equalityIds: number[]) => ({ content: 2, equalityIds });

async function rowsAt(reference: string) {
  const table = await open(engine, reference);
  const rows = await textRows(engine, table);
  expect(table.rows).toBe(rows.length);
  return rows.map((row) => row.map(String).join(' '));
}

const refusal = (code: string, ...words: string[]) => ({
  code,
  message: expect.stringMatching(new RegExp(words.join('.*'))),
});
const expectRefusal = (reference: string, code: string, ...words: string[]) =>
  expect(open(engine, reference)).rejects.toMatchObject(refusal(code, ...words));

describe('deletes', () => {
  test('positions apply to files of the same commit or an earlier one, and a row named twice counts once', async () => {
    const table = newTable();
    const [first, late] = [await ids(table, [1, 2, 3, 4]), await ids(table, [5])];
    table.commit([first, await table.positions(first, [0]), await table.positions(late, [0])]);
    table.commit([late, await table.positions(first, [0, 2])]);
    expect(await rowsAt(table.folder)).toEqual(['2', '4', '5']);
  });

  test("a deletion vector replaces its own file's position deletes, and no other's", async () => {
    const table = newTable();
    const [a, b] = [await ids(table, [1, 2, 3]), await ids(table, [4, 5])];
    table.commit([a, b, await table.positions(a, [0]), await table.positions(b, [0])]);
    table.commit([await table.vector(a, [1])]);
    expect(await rowsAt(table.folder)).toEqual(['1', '3', '5']);
  });

  test('an equality delete removes older rows only, NULL among them', async () => {
    const table = newTable();
    table.commit([await ids(table, [1, 2, null, 3])]);
    table.commit([await ids(table, [2, null], equality(1)), await ids(table, [2])]);
    // A compaction keeps the sequence number of the rows that it rewrote.
    table.commit([await ids(table, [2, 7], { sequence: 1 })]);
    expect(await rowsAt(table.folder)).toEqual(['1', '3', '2', '7']);
  });

  test('an equality delete stays in its spec and partition, unless its spec has no partitions', async () => {
    const table = newTable([ID], [[1, 'bucket[4]']], [[1, 'zorder']], [[1, 'void']]);
    const place = (spec: number, value: number | null) => ({ spec, partition: [value] });
    const places = [place(1, 0), place(1, null), place(2, 0), {}];
    table.commit(await Promise.all(places.map((one) => ids(table, [1, 2, 3, 4], one))));
    table.commit([
      await ids(table, [1], { ...equality(1), ...place(1, 0) }),
      await ids(table, [2], { ...equality(1), ...place(1, null) }),
      await ids(table, [3], equality(1)),
      await ids(table, [4], { ...equality(1), ...place(3, null) }),
    ]);
    expect(await rowsAt(table.folder)).toEqual(['2', '1', '1', '2', '1', '2']);
  });

  test('a decimal partition is the same one after its precision has grown', async () => {
    const table = newTable([ID, column(2, 'price', 'decimal(9, 2)')], [[2, 'identity']]);
    table.commit([await ids(table, [1, 2], { spec: 1, partition: [Buffer.from('fb', 'hex')] })]);
    table.commit([await ids(table, [1], { ...equality(1), spec: 1, partition: [Buffer.from('fffffffb', 'hex')] })]);
    expect(await rowsAt(table.folder)).toEqual(['2 -0.05']);
  });

  test('an equality delete goes by a nested field of a column that was dropped since', async () => {
    const who = column(2, 'who', { type: 'struct', fields: [column(3, 'a', 'int'), column(4, 'b', 'int')] });
    const table = newTable([ID, who]);
    const rows = `from (values (1, {a: 7, b: 1}), (2, {a: 1, b: 7}), (3, null)) t(id, who)`;
    table.commit([await table.data(rows, 3, {}, '{id: 1, who: {__duckdb_field_id: 2, a: 3, b: 4}}')]);
    const keys = 'select {b: unnest([7, null])} as who';
    table.commit([await table.data(keys, 2, equality(4), '{who: {__duckdb_field_id: 2, b: 4}}')]);
    table.evolve([ID]);
    expect(await rowsAt(table.folder)).toEqual(['1']);
  });

  test('an equality delete keeps its type after the table was replaced with another for that column', async () => {
    const table = newTable();
    table.commit([await ids(table, [1, 2])]);
    const deleted = table.commit([await ids(table, [1], equality(1))]);
    table.evolve([column(1, 'id', 'date')]);
    table.commit([], table.live);
    expect(await rowsAt(`${table.folder}@v${deleted}`)).toEqual(['2']);
  });

  test('a file keeps its identity until it loses a row or the schema changes', async () => {
    const table = newTable();
    const identities = async () => (await open(engine, table.folder)).files.map(({ identity }) => identity);
    const file = await ids(table, [1, 2]);
    table.commit([file, await ids(table, [3, 4])]);
    const whole = await identities();
    table.commit([await ids(table, [1], equality(1))]);
    const cut = await identities();
    expect(cut.map((one, at) => one === whole[at])).toEqual([false, true]);
    table.commit([await table.vector(file, [1])], [table.live.at(-1)!]);
    expect((await identities()).map((one, at) => one === cut[at])).toEqual([false, true]);
    const diff = await diffTables(`${table.folder}@-1`, table.folder, { key: ['id'] });
    expect(diff.rows).toMatchObject({ added: 1, removed: 1, changed: 0 });
    table.evolve([ID, WORD]);
    expect(await identities()).not.toContain(whole[1]);
  });
});

describe('columns', () => {
  test('are found by id and widened, and a field that a file lacks has its default at any depth', async () => {
    const items = (...fields: object[]) =>
      column(3, 'items', { type: 'list', 'element-id': 4, element: { type: 'struct', fields } });
    const table = newTable([column(1, 'id', 'int'), column(2, 'day', 'date'), items(column(5, 'a', 'float'))]);
    const query = `select 1 as id, date '2026-01-02' as day, [{a: 0.5::float}, null] as items`;
    const fieldIds = '{id: 1, day: 2, items: {__duckdb_field_id: 3, element: {__duckdb_field_id: 4, a: 5}}}';
    table.commit([await table.data(query, 1, {}, fieldIds)]);
    const map = { type: 'map', 'key-id': 10, key: 'string', 'value-id': 11, value: 'binary' };
    const point = { type: 'struct', fields: [column(13, 'x', 'int', { 'initial-default': 3 })] };
    table.evolve([
      column(2, 'id', 'timestamp_ns'),
      column(1, 'day', 'long'),
      items(column(6, 'a', 'string', { 'initial-default': "it's" }), column(5, 'b', 'double')),
      column(9, 'tags', map, { 'initial-default': { keys: ['k'], values: ['ff'] } }),
      column(12, 'point', point, { 'initial-default': {} }),
      column(14, 'nothing', 'unknown'),
    ]);
    expect(await textRows(engine, await open(engine, table.folder))).toEqual([
      [
        '2026-01-02 00:00:00',
        '1',
        String.raw`[{'f0': 'it\'s', 'f1': 0.5}, NULL]`,
        expect.stringContaining('xFF'),
        "{'f0': 3}",
        null,
      ],
    ]);
  });

  test('keep nanoseconds, times and UUIDs', async () => {
    const types = ['timestamp_ns', 'time', 'uuid', 'fixed[2]'];
    const table = newTable(types.map((type, at) => column(at + 1, `k${at}`, type)));
    const values = ['2026-01-01 00:00:00.123456789', '01:02:03.000004', 'f79c3e09-677c-4bbd-a479-3f349cb785e7', 'ab'];
    const casts = ['timestamp_ns', 'time', 'uuid', 'blob'].map((type, at) => `'${values[at]}'::${type} as k${at}`);
    table.commit([await table.data(`select ${casts.join()}`, 1)]);
    const opened = await open(engine, table.folder);
    expect(opened.columns.map(({ type }) => typeName(type))).toEqual(['TIMESTAMP_NS', 'TIME', 'UUID', 'BLOB']);
    expect(await textRows(engine, opened)).toEqual([values]);
  });

  test('a UUID may be stored as bare bytes', async () => {
    const table = newTable([column(1, 'k', 'uuid')]);
    table.commit([await table.data(`select unhex('f79c3e09677c4bbda4793f349cb785e7') as k`, 1)]);
    expect(await rowsAt(table.folder)).toEqual(['f79c3e09-677c-4bbd-a479-3f349cb785e7']);
  });

  test('a variant is compared as bytes, and a shredded one is refused', async () => {
    const table = newTable([column(1, 'v', 'variant')]);
    const variant = (more: string) =>
      table.data(`select {metadata: 'm'::blob, value: 'v'::blob${more}} as v`, 1, {}, '{v: {__duckdb_field_id: 1}}');
    table.commit([await variant('')]);
    expect((await open(engine, table.folder)).warnings).toMatchObject([{ code: 'compared_as_bytes' }]);
    expect(await rowsAt(table.folder)).toEqual(["{'f0': m, 'f1': v}"]);
    table.commit([await variant(', typed_value: 1')]);
    await expectRefusal(table.folder, 'unsupported_iceberg_feature', 'shredded variant');
  });

  test("files with one schema take a missing column from their own spec's partition, or else its default", async () => {
    const bytes = column(3, 'bytes', 'binary');
    const table = newTable([ID, { ...WORD, 'initial-default': 'old' }, bytes], [[2, 'identity']], [[3, 'identity']]);
    const places = [{}, { spec: 1, partition: [''] }, { spec: 1, partition: [null] }];
    const files = [...places, { spec: 2, partition: [Buffer.from([255])] }].map((one, at) => ids(table, [at], one));
    table.commit(await Promise.all(files));
    expect(await rowsAt(table.folder)).toEqual(['0 old null', '1  null', '2 null null', '3 old \\xFF']);
  });

  test('a file with no ids needs a name mapping', async () => {
    const table = newTable([ID, WORD]);
    table.commit([await table.data(`select 'x' as word, 5 as was_id`, 1, {}, '')]);
    await expectRefusal(table.folder, 'schema_conflict', '000.parquet', 'no name mapping');
    table.metadata.properties['schema.name-mapping.default'] = '[{"field-id": 1, "names": ["id", "was_id"]}]';
    table.save();
    expect(await rowsAt(table.folder)).toEqual(['5 null']);
  });
});

describe('references', () => {
  test('pick a snapshot by id, steps, time, tag or branch', async () => {
    const table = newTable();
    table.save();
    const empty = await pinTable(engine, table.folder);
    const first = table.commit([await ids(table, [1])]);
    table.commit([await ids(table, [2])]);
    table.metadata.refs = {
      q1: { 'snapshot-id': first, type: 'tag' },
      audit: { 'snapshot-id': first, type: 'branch' },
    };
    table.evolve([ID, WORD]);
    for (const suffix of [`v${first}`, '-1', '2026-01-01T12:00:00Z', 'q1'])
      expect(await rowsAt(`${table.folder}@${suffix}`)).toEqual(['1']);
    expect(await rowsAt(`${table.folder}@audit`)).toEqual(['1 null']);
    expect(await rowsAt(`${table.folder}@main`)).toEqual(['1 null', '2 null']);
    expect(await openTable(engine, empty)).toMatchObject({ rows: 0, columns: [{ name: 'id' }] });
    for (const suffix of [`v${BigInt(first) + 1n}`, '-2', '2025-01-01', 'q2'])
      await expectRefusal(`${table.folder}@${suffix}`, 'iceberg_snapshot_not_found', table.folder);
  });

  test.each([
    ['the highest counter, whatever a late hint says', ['v9', 'v10'], '9', 'v10'],
    ["the highest of a catalog's numbers", ['00001-a', '00001-b', '00002-a'], '', '00002-a'],
    ['the one of two that the hint names', ['00002-a', '00002-b'], '00002-b', '00002-b'],
    ['a numbered file beside a stray one, given a hint', ['v1', 'backup'], '1', 'v1'],
    ['refused for two of one number', ['00002-a', '00002-b'], '', 'ambiguous_table'],
    ['refused for two series', ['v3', '00000-a'], '3', 'ambiguous_table'],
    ['refused beside what a dropped table left', ['00000-new', '00007-a'], '', 'ambiguous_table'],
    ['refused where the hint is ahead of the files', ['v1'], '2', 'data_file_missing'],
  ])('the current metadata is %s', async (_, stems, hint, expected) => {
    const table = newTable();
    const uuid = table.metadata['table-uuid'];
    for (const stem of stems) {
      table.metadata.schemas[0].fields = [column(1, stem, 'int')];
      table.metadata['table-uuid'] = stem.endsWith('new') ? 'another' : uuid;
      table.save(stem);
    }
    if (hint) writeFileSync(join(table.folder, 'metadata/version-hint.text'), `${hint}\n`);
    const found = await open(engine, table.folder).then(
      ({ columns }) => columns[0]!.name,
      ({ code }) => code,
    );
    expect(found).toBe(expected);
  });

  test('a pin outlives its metadata file under its own schema, until its snapshot expires or its table is replaced', async () => {
    const table = newTable();
    table.commit([await ids(table, [1])]);
    const pins = [await pinTable(engine, table.folder), await pinTable(engine, table.metadataFile)];
    rmSync(table.metadataFile);
    table.evolve([ID, WORD]);
    table.commit([await ids(table, [2])]);
    for (const pin of pins) expect(await textRows(engine, await openTable(engine, pin))).toEqual([['1']]);
    table.metadata.snapshots.shift();
    table.save();
    for (const pin of pins) await expect(openTable(engine, pin)).rejects.toMatchObject({ code: 'snapshot_expired' });
    rmSync(table.folder, { recursive: true });
    new IcebergWriter(table.folder, [ID]).save('v5');
    for (const pin of pins) await expect(openTable(engine, pin)).rejects.toMatchObject({ code: 'table_replaced' });
  });

  test('a pin opens although its folder has since become ambiguous', async () => {
    const table = newTable();
    table.commit([await ids(table, [1])]);
    const pin = await pinTable(engine, table.folder);
    for (const stem of ['00002-a', '00002-b']) table.save(stem);
    await expectRefusal(table.folder, 'ambiguous_table', table.folder);
    expect((await openTable(engine, pin)).rows).toBe(1);
  });

  test("a check compares profiles once its baseline's snapshot has expired", async () => {
    const [table, project] = [newTable(), await newProject('')];
    table.commit([await ids(table, [1])]);
    await project.run({ t: { table: table.folder } });
    table.metadata.snapshots.shift();
    table.commit([await ids(table, [2])]);
    await project.run({ t: { table: table.folder } });
    const { nodes } = await project.compare(1, 2);
    expect(nodes).toMatchObject([{ table: { left: { rows: 1 }, right: { rows: 2 }, rows: null, error: null } }]);
  });

  test('"snapshot: copy" keeps the rows and the deletes of a table that is dropped', async () => {
    const [table, project] = [newTable(), await newProject('')];
    project.configure({ pipelines: { shop: { nodes: { t: { key: ['id'], snapshot: 'copy' } } } } });
    const file = await ids(table, [1, 2, 3]);
    table.commit([file, await table.vector(file, [0])]);
    await project.run({ t: { table: table.folder } });
    table.commit([await ids(table, [2], equality(1))]);
    await project.run({ t: { table: table.metadataFile } });
    rmSync(table.folder, { recursive: true });
    const { nodes } = await project.compare(1, 2);
    expect(nodes).toMatchObject([{ table: { left: { rows: 2 }, rows: { added: 0, removed: 1, changed: 0 } } }]);
  });

  test('a copy is read where it lies, and never from the old place', async () => {
    const [table, copy] = [newTable(), join(tempFolder(), 'other name')];
    const file = await ids(table, [1, 2]);
    table.commit([file, await table.positions(file, [0])]);
    cpSync(table.folder, copy, { recursive: true });
    expect(await withinRoots([copy], () => rowsAt(copy))).toEqual(['2']);
    rmSync(join(copy, 'data/000.parquet'));
    await expectRefusal(copy, 'data_file_missing', 'other name/data/000.parquet', 'missing');
  });

  test('a file outside the folder must be within the roots, and a moved table says that it stayed behind', async () => {
    const [table, moved] = [newTable(), join(tempFolder(), 'deeper')];
    const path = await writeParquet(join(table.folder, '../outside.parquet'), 'select 1 as id', 'field_ids {id: 1}');
    table.commit([{ path: `${table.folder}/../outside.parquet`, rows: 1 }]);
    expect(await open(engine, table.folder)).toMatchObject({ rows: 1, warnings: [] });
    await withinRoots([table.folder], () => expectRefusal(table.folder, 'outside_roots', 'outside.parquet'));
    renameSync(table.folder, moved);
    expect((await open(engine, moved)).warnings).toMatchObject([refusal('files_not_moved', path)]);
    renameSync(path, join(moved, '../outside.parquet'));
    expect(await open(engine, moved)).toMatchObject({ rows: 1, warnings: [] });
  });
});

describe('what cannot be read', () => {
  test.each<[string, (table: IcebergWriter, file: Entry) => unknown]>([
    ['ORC files', (_, file) => (file.format = 'orc')],
    ['AVRO files', (_, file) => (file.format = 'AVRO')],
    ['encryption', (_, file) => (file.key = Buffer.from('k'))],
    ['encryption', (table) => (table.metadata.properties['encryption.key-id'] = 'k')],
    ['content type 3', (_, file) => (file.content = 3)],
    ['format version 4', (table) => (table.metadata['format-version'] = 4)],
    ['the type "vector"', (table) => table.evolve([column(1, 'id', 'vector')])],
    ['codec "xz"', (table) => (table.codec = 'xz')],
    ['another store', (_, file) => (file.path = 'dbfs:/a.parquet')],
  ])('%s is refused by name', async (feature, change) => {
    const table = newTable();
    const file = await ids(table, [1]);
    change(table, file);
    table.commit([file]);
    await expectRefusal(table.folder, 'unsupported_iceberg_feature', feature);
  });

  test.each<[string, string, (table: IcebergWriter, file: Entry) => Promise<Entry>]>([
    ['corrupt_file', '001.parquet.*names a row', (table, file) => table.positions(file, [1])],
    ['corrupt_file', '001.parquet.*lacks the column "word"', (table) => ids(table, [1], equality(2))],
    ['corrupt_file', '000.parquet twice', async (_, file) => ({ ...file })],
    ['schema_conflict', '"id" is VARCHAR in .*001.parquet', (table) => table.data(`select 'x' as id`, 1)],
  ])('a file that does not fit is a %s: %s', async (code, words, second) => {
    const table = newTable([ID, WORD]);
    const file = await ids(table, [1]);
    table.commit([file]);
    table.commit([await second(table, file)]);
    await expectRefusal(table.folder, code, words);
  });

  async function tableWithDeletes(codec: string) {
    const table = Object.assign(newTable([ID, WORD], [[2, 'identity']]), { codec });
    const place = { spec: 1, partition: ['a'] };
    const file = await ids(table, [1, 2, 3], place);
    table.commit([file, await ids(table, [4], place)]);
    const vector = await table.vector(file, [0]);
    table.commit([vector, await ids(table, [2], { ...equality(1), ...place })]);
    expect(await rowsAt(table.folder)).toEqual(['3 a', '4 a']);
    return { table, file, parsed: [...table.manifests, table.manifestList, table.metadataFile, vector.path] };
  }

  test("a file that is missing or cut short is named, also where it is cut at a block's end", async () => {
    const { table, file, parsed } = await tableWithDeletes('deflate');
    for (const path of parsed) {
      const whole = readFileSync(path);
      const blockEnds = [whole.indexOf(SYNC), whole.lastIndexOf(SYNC, -17)].filter((at) => at > 0);
      for (const length of [0, whole.length >> 1, whole.length - 1, ...blockEnds.map((at) => at + SYNC.length)]) {
        writeFileSync(path, whole.subarray(0, length));
        await expectRefusal(
          table.folder,
          'corrupt_file',
          basename(path),
          path.endsWith('json') ? 'not JSON' : 'cut short',
        );
      }
      writeFileSync(path, whole);
    }
    for (const path of [parsed.at(-1)!, fileURLToPath(file.path), table.manifests[0]!, table.manifestList]) {
      rmSync(path);
      await expectRefusal(table.folder, 'data_file_missing', basename(path), 'is missing');
    }
  });

  test.each(['null', 'deflate', 'snappy', 'zstandard'])(
    'damaged bytes give a clear error, under the codec %s',
    async (codec) => {
      const { table, parsed } = await tableWithDeletes(codec);
      const patch = fc.oneof(
        fc.uint8Array({ minLength: 1, maxLength: 3 }),
        fc.constantFrom('feffffffffffff7f', 'ffffffff0f', '39', '2d').map((hex) => Buffer.from(hex, 'hex')),
      );
      // Most of an Avro file is its schema, so half of the damage is aimed at its records.
      const fromEnd = fc.oneof(fc.nat(300), fc.nat(3000));
      const property = fc.asyncProperty(fc.constantFrom(...parsed), fromEnd, patch, async (path, back, bytes) => {
        const whole = readFileSync(path);
        const damaged = Buffer.from(whole);
        Buffer.from(bytes).copy(damaged, whole.length - 1 - (back % whole.length));
        writeFileSync(path, damaged);
        try {
          await withinRoots([table.folder], () => rowsAt(table.folder));
        } catch (error) {
          if (!(error instanceof DriftlineError)) throw error;
        } finally {
          writeFileSync(path, whole);
        }
      });
      await fc.assert(property, { ...seeded(30), endOnFailure: true });
    },
  );
});
