import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { diffTables } from '#diff';
import { add, addRows, commit, field, metaData, protocol, remove, struct } from '../support/delta-commits.js';
import { tempFolder } from '../support/folders.js';
import { writeParquet } from '../support/parquet.js';

describe('a struct field that is renamed under column mapping', () => {
  const mapped = (name: string, id: number, type: unknown = 'string') =>
    field(name, type, { 'delta.columnMapping.id': id, 'delta.columnMapping.physicalName': `c${id}` });
  const schema = (column: string, first: string, second: string) =>
    metaData(
      [
        mapped('id', 1, 'integer'),
        mapped(column, 2, { type: 'array', elementType: struct(mapped(first, 3), mapped(second, 4)) }),
      ],
      { configuration: { 'delta.columnMapping.mode': 'name' } },
    );
  const rows = (last: string) => `from (values (1, [{c3: 'a', c4: 'b'}]), (2, [{c3: 'c', c4: '${last}'}])) t(c1, c2)`;

  test.each([
    ['stops', 'postcode', 'city', [{ from: 'stops.element.zip', to: 'stops.element.postcode' }]],
    [
      'route',
      'city',
      'zip',
      [
        { from: 'stops', to: 'route' },
        { from: 'stops.element.zip', to: 'route.element.city' },
        { from: 'stops.element.city', to: 'route.element.zip' },
      ],
    ],
  ])('is compared with itself in %s(%s, %s)', async (column, first, second, renamed) => {
    const table = tempFolder();
    commit(table, protocol('columnMapping'), schema('stops', 'zip', 'city'), await addRows(table, 'a', rows('d')));
    commit(table, schema(column, first, second), remove('a'), await addRows(table, 'b', rows('e')));
    const expected = { schema: { renamed, retyped: [] } };
    const diff = await diffTables(`${table}@v0`, table, { key: ['id'] });
    expect(diff).toMatchObject({ ...expected, rows: { changed: 1, unchanged: 1 } });
    expect(await diffTables(`${table}@v0`, table, { metadataOnly: true })).toMatchObject(expected);
  });
});

test('a table that allows shredding is read while no file is shredded', async () => {
  const table = tempFolder();
  const head = [
    protocol('variantType', 'variantShredding-preview'),
    metaData([field('n', 'integer'), field('v', 'variant')]),
  ];
  commit(table, ...head, await addRows(table, 'a', 'select 1 as n'));
  expect(await diffTables(table, table)).toMatchObject({ status: 'identical', rows: { unchanged: 1 } });
});

test.each(['_commits', '_staged_commits'])(
  'a commit that is only in %s leaves the latest version unknown',
  async (name) => {
    const table = tempFolder();
    commit(table, protocol(), metaData([field('n', 'integer')]), await addRows(table, 'a', 'select 1 as n'));
    mkdirSync(join(table, '_delta_log', name));
    const stage = (version: number) =>
      writeFileSync(join(table, '_delta_log', name, `${'0'.repeat(19)}${version}.${crypto.randomUUID()}.json`), '{}');
    stage(0);
    expect(await diffTables(table, table)).toMatchObject({ status: 'identical' });
    stage(1);
    expect(await diffTables(`${table}@v0`, `${table}@v0`)).toMatchObject({ status: 'identical' });
    for (const metadataOnly of [false, true]) {
      for (const version of ['', '@v1', '@2030-01-01']) {
        const { error } = await diffTables(`${table}@v0`, table + version, { metadataOnly });
        expect(error?.message).toContain('coordinatedCommits');
      }
    }
  },
);

describe('a partition timestamp with no offset', () => {
  afterEach(() => {
    delete process.env.DRIFTLINE_DELTA_WRITER_ZONE;
  });
  const at = (path: string, text: string) => add(path, { partitionValues: { at: text } });
  async function partitioned(options?: string) {
    const table = tempFolder();
    for (const n of [1, 2]) await addRows(table, `f${n}`, `select ${n} as n`, options);
    const schema = metaData([field('n', 'integer'), field('at', 'timestamp')], { partitionColumns: ['at'] });
    commit(table, protocol(), schema, at('f1', '2026-01-05 10:00:00'), at('f2', '2026-07-05 10:00:00.000001'));
    return table;
  }
  const exported = (winter: string, summer: string) =>
    writeParquet(
      join(tempFolder(), 'export.parquet'),
      `from (values (1, timestamptz '2026-01-05 ${winter}:00:00Z'), (2, '2026-07-05 ${summer}:00:00.000001Z')) t(n, "at")`,
    );
  const AMBIGUOUS = { error: { code: 'ambiguous_time_zone' } };

  test('is in the zone that the footer names', async () => {
    const table = await partitioned(`kv_metadata {'org.apache.spark.timeZone': 'Europe/Berlin'}`);
    expect(await diffTables(table, await exported('09', '08'))).toMatchObject({ status: 'identical', warnings: [] });
    expect(await diffTables(table, await exported('10', '10'))).toMatchObject({ status: 'different' });
  });

  test('is refused where another zone than UTC fits, until the zone is given', async () => {
    const [table, berlin] = [await partitioned(), await exported('09', '08')];
    expect(await diffTables(table, berlin)).toMatchObject(AMBIGUOUS);
    expect(await diffTables(berlin, table)).toMatchObject(AMBIGUOUS);
    expect(await diffTables(table, berlin, { exclude: ['at'] })).toMatchObject({ status: 'identical' });
    expect(await diffTables(table, await exported('10', '10'))).toMatchObject({
      status: 'identical',
      warnings: [{ code: 'time_zone_assumed' }],
    });
    process.env.DRIFTLINE_DELTA_WRITER_ZONE = 'Europe/Berlin';
    expect(await diffTables(table, berlin)).toMatchObject({ status: 'identical', warnings: [] });
  });

  test('compares with later versions until a writer gives the same rows an offset', async () => {
    const table = await partitioned();
    await addRows(table, 'f3', 'select 3 as n');
    commit(table, remove('f1'), at('f3', '2026-01-05 11:00:00'));
    expect(await diffTables(`${table}@v0`, table)).toMatchObject({ rows: { added: 1, removed: 1, unchanged: 1 } });
    commit(table, at('f3', '2026-01-05T10:00:00.000000Z'));
    expect(await diffTables(`${table}@v1`, table)).toMatchObject(AMBIGUOUS);
  });
});
