import { readFileSync, writeFileSync } from 'node:fs';
import { Engine, join, sql } from '#engine';
import { columnAt, engineType, readError } from '#sources';
import { bytesOfFields } from '../../libs/sources/src/stored/chunks.js';
import { inspectFiles, scan } from '../../libs/sources/src/stored/stored-file.js';
import type { StoredFile } from '../../libs/sources/src/stored/table-plan.js';
import { tempFolder } from '../support/folders.js';
import { describeShared, shared } from '../support/needs.js';
import { open, textRows, unmatchedRows } from '../support/table-rows.js';

interface Expected {
  file: string;
  rows: number;
  columns: string[];
  rewritten: string | null;
}

const UNDECODABLE = 'byte_stream_split_extended.gzip.parquet';

describeShared('the Parquet corpus', () => {
  const corpus = (file: string) => shared('corpus/parquet', file);
  const files: Expected[] = JSON.parse(readFileSync(corpus('expected.json'), 'utf8')).files;
  const readable = files.filter(({ file }) => file !== UNDECODABLE);
  let engine: Engine;
  beforeAll(async () => void (engine = await Engine.open()));
  afterAll(() => engine.close());

  test.each(readable)('$file has its rows and columns, in the declared engine types', async (expected) => {
    const table = await open(engine, corpus(expected.file));
    expect(table.columns.map(({ name }) => name)).toEqual(expected.columns);
    expect([table.rows, (await textRows(engine, table)).length]).toEqual([expected.rows, expected.rows]);
    const declared = sql`select ${join(table.columns.map(({ type }) => sql`null::${engineType(type)}`))}`;
    const typesOf = async (query: typeof declared) => (await engine.read(query)).columnTypes().map(String);
    expect(await typesOf(sql`from ${table.relation()} limit 0`)).toEqual(await typesOf(declared));
  });

  test.each(readable.filter(({ rewritten }) => rewritten))('$file equals its rewritten copy', async (expected) => {
    const [original, copy] = [
      await open(engine, corpus(expected.file)),
      await open(engine, corpus(expected.rewritten!)),
    ];
    expect(await unmatchedRows(engine, original, copy)).toEqual({ left: 0, right: 0 });
  });

  test('a column reads the same from a copy that has only its own bytes', async () => {
    const source = `${tempFolder()}/part.parquet`;
    const int96 = { kind: 'timestamp', unit: 'ns', zoned: false } as const;
    let tried = 0;
    for (const { file: path } of readable) {
      const given = [{ path, location: corpus(path) }];
      const file = (await inspectFiles(engine, given, String, { nameOf: ({ name }) => name, int96 }))[0]!;
      const whole = readFileSync(file.location);
      for (const place of file.copy ? [...file.layout.fields.keys()].slice(0, 12) : []) {
        const ranges = await bytesOfFields(file, [place], path);
        if (!ranges) continue;
        const part = Buffer.alloc(whole.length);
        for (const { start, length } of ranges) whole.copy(part, start, start, start + length);
        writeFileSync(source, part);
        const valuesIn = (one: StoredFile) =>
          engine.rows(sql`select ${columnAt(place)}::varchar from ${scan([one], file.layout)}`);
        expect([path, await valuesIn({ ...file, source, copy: undefined })]).toEqual([path, await valuesIn(file)]);
        tried++;
      }
    }
    expect(tried).toBeGreaterThan(100);
  });

  test('INT96 is exact, the year 290000 included', async () => {
    const micros = [
      1704141296123456n,
      1704070800000000n,
      253402225200000000n,
      1735599600000000n,
      null,
      9089380393200000000n,
    ];
    const table = await open(engine, corpus('int96_from_spark.parquet'));
    expect(await textRows(engine, table)).toEqual(micros.map((value) => [value && `${value}000`]));
  });

  test('a map with optional keys is read', async () => {
    const table = await open(engine, corpus('incorrect_map_schema.parquet'));
    expect(await textRows(engine, table)).toEqual([['{parent=another, name=report}']]);
  });

  test('an encoding that DuckDB lacks is an error that names it and the file', async () => {
    const table = await open(engine, corpus(UNDECODABLE));
    expect(await textRows(engine, table).catch((error) => readError([table], error))).toMatchObject({
      code: 'unsupported_parquet',
      message: expect.stringMatching(/byte_stream_split_extended.*BYTE_STREAM_SPLIT/),
    });
  });
});
