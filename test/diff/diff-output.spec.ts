import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { compareTables, diffTables, writeDifferences } from '#diff';
import type { DiffOptions } from '#model';
import type { Table } from '#sources';
import { tempFolder } from '../support/folders.js';
import { describeShared, shared } from '../support/needs.js';
import { queryTables } from '../support/query-tables.js';
import { open, textRows } from '../support/table-rows.js';

const { engine, tableOf } = queryTables();

async function written(left: Table, right: Table, options: DiffOptions = {}) {
  const folder = tempFolder();
  const paths = { leftOnly: join(folder, `it's [l]*.parquet`), rightOnly: join(folder, 'é #@/r.parquet') };
  await compareTables(engine(), 't', left, right, options, {
    inspect: (differences) => writeDifferences(differences, paths),
  });
  return { left: await open(engine(), paths.leftOnly), right: await open(engine(), paths.rightOnly) };
}

/** Against a side with no rows every row differs, so what is written must equal the table. */
async function roundTrip(table: Table) {
  const empty: Table = {
    ...table,
    rows: 0,
    files: [],
    relation: (options) => table.relation({ ...options, files: [] }),
  };
  const { left, right } = await written(table, empty, { mode: 'position' });
  const { status, schema } = await compareTables(engine(), 't', table, left, { mode: 'position', rtol: 0, atol: 0 });
  return { status, retyped: schema.retyped, rightRows: right.rows };
}

test('each file has its side of the differing rows, under its own names and types', async () => {
  const { left, right } = await written(
    await tableOf(
      `from (values (1, 1, 'x', 1e0), (2, 2, 'x', 1e0), (3, 3, 'x', 1e0), (5, 5, 'x', 1e0)) t(id, v, pin, f)`,
    ),
    await tableOf(
      `from (values (1, 1.0, 'x', 1.000000000001e0), (2, 2.5, 'x', 1e0), (4, 4.0, 'y', 1e0), (5, 5.0, 'x', 1e0)) t(id, w, pin, f)`,
    ),
    { key: ['id'], map: { v: 'w' }, mask: ['pin'] },
  );
  expect([left.columns[1], right.columns[1]]).toMatchObject([
    { name: 'v', type: { kind: 'integer' } },
    { name: 'w', type: { kind: 'decimal' } },
  ]);
  expect((await textRows(engine(), left)).map(String)).toEqual(['2,2,***,1.0', '3,3,***,1.0']);
  expect((await textRows(engine(), right)).map(String)).toEqual(['2,2.5,***,1.0', '4,4.0,***,1.0']);
});

test('names that differ only in case stay apart', async () => {
  const table = await tableOf('select 1 a, 2 b');
  const cased = { ...table, columns: table.columns.with(1, { ...table.columns[1]!, name: 'A' }) };
  expect(await roundTrip(cased)).toEqual({ status: 'identical', retyped: [], rightRows: 0 });
});

test('every type is written exactly', async () => {
  const table =
    await tableOf(`select {z: 1, "a.b": [map {'k': {y: interval '1 month 2 days 3 seconds', x: null::int}}]} s,
    '${'9'.repeat(36)}.99'::decimal(38, 2) d, 18446744073709551615::ubigint u, uuid() id, '\\xFF'::blob b, 'nan'::float f,
    '2026-01-01 00:00:00.000000001'::timestamptz_ns zn, timestamptz '9999-01-01' z, timestamp_ms '2026-01-01' ms,
    '00:00:00.000000001'::time_ns t, date 'infinity' "day", {a: 1}::variant v union all by name select null s`);
  expect(await roundTrip(table)).toEqual({ status: 'identical', retyped: [], rightRows: 0 });
});

describeShared('the Parquet corpus', () => {
  const corpus = (file: string) => shared('corpus/parquet', file);
  const files: { file: string; rows: number; rewritten: string | null }[] = JSON.parse(
    readFileSync(corpus('expected.json'), 'utf8'),
  ).files;
  const UNDECODABLE = 'byte_stream_split_extended.gzip.parquet';
  const readable = files.filter(({ file }) => file !== UNDECODABLE);

  test.each(readable)('$file is identical to its copy, or lacking one to itself', async ({ file, rows, rewritten }) => {
    expect(await diffTables(corpus(file), corpus(rewritten ?? file))).toMatchObject({
      status: 'identical',
      rows: { unchanged: rows, withinTolerance: 0 },
    });
  });

  test('an encoding that DuckDB lacks is a named error', async () => {
    const { error } = await diffTables(corpus(UNDECODABLE), corpus(`rewritten/${UNDECODABLE}`));
    expect(error?.code).toBe('unsupported_parquet');
  });

  const RETYPED: Record<string, string[]> = {
    'int96_from_spark.parquet': ['TIMESTAMP'],
    'float16_nonzeros_and_nans.parquet': ['FLOAT'],
  };
  test.each(readable.filter(({ file }) => /int96|float16|nested|null|geospatial|decimal|map|plain/.test(file)))(
    'the rows of $file are written exactly',
    async ({ file }) => {
      const table = await open(engine(), corpus(file));
      const empty: Table = { ...table, rows: 0, files: [], relation: () => table.relation({ files: [] }) };
      const copy = (await written(table, empty)).left;
      const { rows, schema } = await compareTables(engine(), 't', table, copy, { rtol: 0, atol: 0 });
      expect(rows).toMatchObject({ added: 0, removed: 0, unchanged: table.rows });
      expect(schema.retyped.map(({ to }) => to)).toEqual(RETYPED[file] ?? []);
    },
  );
});
