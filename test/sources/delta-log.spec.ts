import { mkdirSync, readFileSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { diffTables } from '#diff';
import { Engine } from '#engine';
import { openTable, operationsBetween, pinTable } from '#sources';
import { add, commitPath, field, january as day, protocol, struct } from '../support/delta-commits.js';
import { vectorData, vectorFile } from '../support/deletion-vectors.js';
import { tempFolder } from '../support/folders.js';
import { writeParquet } from '../support/parquet.js';
import { open, textRows } from '../support/table-rows.js';

let engine: Engine;
beforeAll(async () => void (engine = await Engine.open()));
afterAll(() => engine.close());

const metaData = (fields = [field('n', 'long')], rest = {}) => ({
  metaData: { id: 'one', schemaString: JSON.stringify({ type: 'struct', fields }), ...rest },
});

/** Version n is committed on January n + 1. */
function writeLog(table: string, commits: object[][]) {
  rmSync(join(table, '_delta_log'), { recursive: true, force: true });
  mkdirSync(join(table, '_delta_log'));
  for (const [version, actions] of commits.entries()) {
    writeFileSync(commitPath(table, version), actions.map((action) => `${JSON.stringify(action)}\n`).join(''));
    utimesSync(commitPath(table, version), day(version + 1), day(version + 1));
  }
}

async function deltaTable(commits: object[][], files: Record<string, string> = {}) {
  const table = tempFolder();
  for (const [path, query] of Object.entries(files)) await writeParquet(join(table, path), query);
  writeLog(table, commits);
  return table;
}

const threeVersions = () =>
  deltaTable([[protocol(), metaData()], [{ commitInfo: { operation: 'WRITE' } }], [{ txn: {} }]]);
const rowsAt = async (reference: string) => textRows(engine, await open(engine, reference));
const naming = (code: string, text: string) => ({ code, message: expect.stringContaining(text) });

describe('versions', () => {
  test.each([
    ['', 2],
    ['@v0', 0],
    ['@-1', 1],
    ['@2026-01-02T00:00:00Z', 1],
    ['@2026-01-02T00:30:00+01:00', 0],
    ['@2026-01-02T12:00:00', 1],
    ['@2030-01-01', 2],
  ])('"%s" is version %i', async (suffix, version) => {
    expect(await pinTable(engine, (await threeVersions()) + suffix)).toMatchObject({ tableId: 'one', version });
  });

  test.each([
    ['@v3', 'delta_version_not_found'],
    ['@-3', 'delta_version_not_found'],
    ['@2025-01-01', 'delta_version_not_found'],
    ['@3', 'invalid_reference'],
    ['@2026-02-30', 'invalid_reference'],
  ])('"%s" is %s', async (suffix, code) => {
    await expect(pinTable(engine, (await threeVersions()) + suffix)).rejects.toMatchObject({ code });
  });

  test('in-commit timestamps win over file times', async () => {
    const stamp = (number: number) => ({ commitInfo: { inCommitTimestamp: day(number).getTime() } });
    const configuration = { 'delta.enableInCommitTimestamps': 'true' };
    const table = await deltaTable([[stamp(10), protocol(), metaData(undefined, { configuration })], [stamp(20)]]);
    expect(await pinTable(engine, `${table}@2026-01-15`)).toMatchObject({ version: 0 });
  });

  test('the operations between two versions, until the table is dropped', async () => {
    const table = await threeVersions();
    const [left, right] = [await pinTable(engine, `${table}@v0`), await pinTable(engine, table)];
    expect(await operationsBetween(engine, left, right)).toEqual([
      { version: 1, operation: 'WRITE', timestamp: '2026-01-02T00:00:00.000Z' },
      { version: 2, operation: null, timestamp: '2026-01-03T00:00:00.000Z' },
    ]);
    rmSync(table, { recursive: true });
    expect(await operationsBetween(engine, left, right)).toEqual([]);
  });

  test.each([0, 2])('a recreated table is not taken for version %i of the pinned one', async (version) => {
    const table = await threeVersions();
    const pin = await pinTable(engine, table, { version });
    writeLog(table, [[protocol(), metaData(undefined, { id: 'two' })]]);
    await expect(openTable(engine, pin)).rejects.toMatchObject({ code: 'table_replaced' });
  });

  test('a feature is refused from the version that brings it', async () => {
    const table = await deltaTable([[protocol(), metaData()], [protocol('catalogManaged')]]);
    expect(await rowsAt(`${table}@v0`)).toEqual([]);
    await expect(rowsAt(table)).rejects.toMatchObject(naming('unsupported_delta_feature', 'catalogManaged'));
  });
});

describe('damage', () => {
  test.each([
    ['a cut commit', (path: string) => writeFileSync(path, readFileSync(path).subarray(0, 20))],
    ['an empty commit', (path: string) => writeFileSync(path, '')],
    ['an add with no path', (path: string) => writeFileSync(path, '{"add": {}}')],
    ['a gap', (path: string) => rmSync(path)],
  ])('%s names the commit', async (_, damage) => {
    const table = await threeVersions();
    damage(commitPath(table, 1));
    await expect(rowsAt(table)).rejects.toMatchObject(naming('corrupt_file', commitPath(table, 1)));
  });

  const nested = (depth: number) => `${'{"type":"array","elementType":'.repeat(depth)}"long"${'}'.repeat(depth)}`;
  test.each([
    ['a column twice', metaData([field('n', 'long'), field('N', 'long')]), 'corrupt_file'],
    ['a field twice', metaData([field('s', struct(field('x', 'long'), field('x', 'date')))]), 'corrupt_file'],
    ['a partition column that it lacks', metaData(undefined, { partitionColumns: ['m'] }), 'corrupt_file'],
    ['a scale past its precision', metaData([field('n', 'decimal(3,9)')]), 'unsupported_delta_feature'],
    [
      'endless nesting',
      metaData(undefined, { schemaString: `{"type":"struct","fields":[{"name":"n","type":${nested(20_000)}}]}` }),
      'limit_exceeded',
    ],
    [
      'a column that is mapped by id and has none',
      metaData([field('n', 'long', { 'delta.columnMapping.physicalName': 'n' })], {
        configuration: { 'delta.columnMapping.mode': 'id' },
      }),
      'corrupt_file',
    ],
  ])('a schema with %s is refused', async (_, schema, code) => {
    await expect(rowsAt(await deltaTable([[protocol('columnMapping'), schema]]))).rejects.toMatchObject({ code });
  });

  test('a stray file whose number no version can have is passed over', async () => {
    const table = await threeVersions();
    writeFileSync(join(table, '_delta_log', `${'9'.repeat(20)}.json`), '{}');
    expect(await pinTable(engine, table)).toMatchObject({ version: 2 });
  });

  test('a damaged checkpoint is named', async () => {
    const table = await threeVersions();
    const checkpoint = commitPath(table, 1).replace(/json$/, 'checkpoint.parquet');
    writeFileSync(checkpoint, 'PAR1 and no more');
    await expect(rowsAt(table)).rejects.toMatchObject(naming('corrupt_file', checkpoint));
  });

  test.each([
    ['byte', '127::bigint', '128::bigint', '127'],
    ['string', `'ok'::blob`, `'\\xFF'::blob`, 'ok'],
    [{ type: 'array', elementType: 'integer' }, '[1::uinteger]', '[3000000000::uinteger]', '[1]'],
  ])('a file with a wider type than %j is read only if its values fit', async (type, fitting, other, text) => {
    const commits = [[protocol(), metaData([field('n', type)]), add('a')], [add('b')]];
    const table = await deltaTable(commits, { a: `select ${fitting} n`, b: `select ${other} n` });
    expect(await rowsAt(`${table}@v0`)).toEqual([[text]]);
    await expect(rowsAt(table)).rejects.toMatchObject(naming('schema_conflict', 'cannot hold'));
  });

  test('a file that the schema cannot hold is not rounded', async () => {
    const table = await deltaTable([[protocol(), metaData(), add('a')]], { a: 'select 1.5::double n' });
    await expect(rowsAt(table)).rejects.toMatchObject(naming('schema_conflict', join(table, 'a')));
  });
});

describe("a version's checksum", () => {
  const whole = [{ commitInfo: { txnId: 't' } }, protocol(), metaData(), add('a', { size: 5 }), add('b', { size: 6 })];
  const checksum = { txnId: 't', numFiles: 2, tableSizeBytes: 11, numDeletedRecordsOpt: 0, metadata: { id: 'one' } };

  /** The rows that a full diff and a metadata diff count, or their errors. */
  async function counts(actions: object[], recorded: unknown) {
    const table = await deltaTable([actions], { a: 'select 1 n', b: 'select 2 n' });
    writeFileSync(commitPath(table, 0).replace(/json$/, 'crc'), JSON.stringify(recorded).slice(0, 200));
    const count = (metadataOnly: boolean) =>
      diffTables(table, table, { metadataOnly }).then(
        (diff) => diff.error ?? diff.left!.rows,
        (error) => error,
      );
    return [await count(false), await count(true)];
  }

  test.each([
    ['a commit cut at the end of a line', whole.slice(0, -1), checksum, '1 files'],
    ['another size', whole, { ...checksum, tableSizeBytes: 12 }, '11 bytes'],
    ['a lost deletion vector', whole, { ...checksum, numDeletedRecordsOpt: 1 }, '0 deleted rows'],
  ])('shows %s', async (_, actions, recorded, text) => {
    expect(await counts(actions, recorded)).toMatchObject(Array(2).fill(naming('corrupt_file', text)));
  });

  test.each([
    ['agrees', checksum],
    ['is cut short', { ...checksum, numFiles: 3, more: 'x'.repeat(200) }],
    ['is of an undone commit', { ...checksum, numFiles: 3, txnId: 'undone' }],
    ['is of an earlier table', { ...checksum, numFiles: 3, metadata: { id: 'zero' } }],
  ])('that %s is no error', async (_, recorded) => expect(await counts(whole, recorded)).toEqual([2, 2]));
});

test('a RESTORE that repeats the flags of a compaction proves no two versions identical', async () => {
  const moved = { size: 1, stats: '{"numRecords":1}', dataChange: false };
  const restore = [{ commitInfo: { operation: 'RESTORE' } }, { remove: { path: 'a', ...moved } }, add('b', moved)];
  const table = await deltaTable([[protocol(), metaData(), add('a', moved)], restore]);
  expect(await diffTables(`${table}@v0`, table, { metadataOnly: true })).toMatchObject({ status: 'different' });
});

describe('rows', () => {
  test('partition values of each kind, and one that is not valid', async () => {
    const fields = [field('n', 'long'), field('t', 'timestamp'), field('b', 'binary'), field('s', 'string')];
    const head = [protocol(), metaData(fields, { partitionColumns: ['t', 'b', 's'] })];
    const table = await deltaTable(
      [
        [...head, add('a', { partitionValues: { t: '2026-01-01T01:00:00+01:00', b: '\0\x01', s: '' } })],
        [add('a', { partitionValues: { t: 'noon' } })],
      ],
      { a: 'select 1 "N"' },
    );
    expect(await rowsAt(`${table}@v0`)).toEqual([['1', '2026-01-01 00:00:00', '\\x00\\x01', null]]);
    await expect(rowsAt(table)).rejects.toMatchObject(naming('corrupt_file', 'noon'));
  });

  test('a mapped column that was dropped and added again is empty', async () => {
    const mapped = (id: number) =>
      metaData(
        [field('n', 'long', { 'delta.columnMapping.id': id, 'delta.columnMapping.physicalName': `col-${id}` })],
        {
          configuration: { 'delta.columnMapping.mode': 'name' },
        },
      );
    const commits = [[protocol('columnMapping'), mapped(1), add('a')], [mapped(2)]];
    const table = await deltaTable(commits, { a: 'select 5 "col-1"' });
    expect([await rowsAt(`${table}@v0`), await rowsAt(table)]).toEqual([[['5']], [[null]]]);
  });

  test('absolute paths, positions past deleted rows, and a damaged vector', async () => {
    const elsewhere = tempFolder();
    const data = await writeParquet(join(elsewhere, 'a b'), 'select i as file_row_number from range(5) t(i)');
    const stored = vectorFile([vectorData([0, 3])]).content;
    const vector = join(elsewhere, 'vector');
    writeFileSync(vector, stored);
    const deletionVector = {
      storageType: 'p',
      pathOrInlineDv: pathToFileURL(vector).href,
      offset: 1,
      sizeInBytes: stored.length - 9,
      cardinality: 2,
    };
    const head = [protocol('deletionVectors'), metaData([field('file_row_number', 'long')])];
    const table = await deltaTable([[...head, add(pathToFileURL(data).href, { deletionVector }), add('z')]], {
      z: 'select 9::bigint file_row_number',
    });
    expect((await rowsAt(table)).flat()).toEqual(['1', '2', '4', '9']);
    writeFileSync(vector, stored.fill(7, stored.length - 6, stored.length - 5));
    await expect(rowsAt(table)).rejects.toMatchObject(naming('corrupt_file', vector));
  });
});
