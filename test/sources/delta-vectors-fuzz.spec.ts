import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import fc from 'fast-check';
import { copiedSource, deletedRows, vectorPath } from '../../libs/sources/src/formats/delta/log/index.js';
import { resolveLocation } from '#storage';
import { base85, vectorData, vectorFile } from '../support/deletion-vectors.js';
import { tempFolder } from '../support/folders.js';

const RUNS = { seed: 11, numRuns: 100 };
const ROWS = 400_000;
const CLEAR = ['corrupt_file', 'data_file_missing', 'file_unreadable', 'unsupported_delta_feature'];
const UUID = 'd2c639aa-8816-431a-aaf6-d3fe2512ff61';

const table = tempFolder();
const source = { ...copiedSource(table, []), locate: (path: string) => resolveLocation(table, path) };
const read = async (vector: any, rows = ROWS) => [...(await deletedRows(source, vector, rows))];
const inline = (data: Buffer, cardinality: number) => ({
  storageType: 'i',
  pathOrInlineDv: base85(data),
  sizeInBytes: data.length,
  cardinality,
});

/** Stores `data` behind another vector. */
function stored(storageType: string, data: Buffer, cardinality: number, spoil = (bytes: Buffer) => bytes) {
  const { content, offsets } = vectorFile([vectorData([1]), data]);
  const path = join(table, 'a %', `deletion_vector_${UUID}.bin`);
  mkdirSync(join(table, 'a %'), { recursive: true });
  writeFileSync(path, spoil(content));
  const relative = `a %${base85(Buffer.from(UUID.replaceAll('-', ''), 'hex'))}`;
  const pathOrInlineDv = storageType === 'u' ? relative : pathToFileURL(path).href;
  return { storageType, pathOrInlineDv, offset: offsets[1], sizeInBytes: data.length, cardinality };
}

/** Undefined after a clear error. */
const outcome = (vector: object) =>
  read(vector).catch((error) => {
    expect(CLEAR).toContain(error.name === 'DriftlineError' ? error.code : error);
    return undefined;
  });

const stretch = fc.tuple(fc.nat(ROWS - 20_000), fc.constantFrom(1, 2, 3, 9, 9, 4097), fc.constantFrom(1, 1, 3));
const rowSets = fc.array(stretch, { maxLength: 5 }).map((stretches) => {
  const rows = stretches.flatMap(([start, length, step]) => Array.from({ length }, (_, at) => start + at * step));
  return [...new Set(rows)].sort((a, b) => a - b);
});
const spoilers = fc
  .tuple(
    fc.array(fc.tuple(fc.oneof(fc.nat(60), fc.nat()), fc.nat(255)), { minLength: 1, maxLength: 3 }),
    fc.option(fc.nat(), { freq: 2 }),
  )
  .map(([edits, cut]) => (bytes: Buffer) => {
    const copy = Buffer.from(bytes);
    for (const [at, byte] of edits) copy[at % copy.length] = byte;
    return cut !== null && cut % 3 === 0 ? copy.subarray(0, cut % copy.length) : copy;
  });

test('any vector gives its rows, however it is stored', () =>
  fc.assert(
    fc.asyncProperty(rowSets, fc.boolean(), fc.constantFrom('i', 'u', 'p'), async (rows, asRuns, type) => {
      const data = vectorData(rows, asRuns);
      const vector = type === 'i' ? inline(data, rows.length) : stored(type, data, rows.length);
      expect((await read(vector)).join()).toBe(rows.join());
    }),
    RUNS,
  ));

test('a damaged file gives the same rows or a clear error', () =>
  fc.assert(
    fc.asyncProperty(rowSets, fc.boolean(), spoilers, async (rows, asRuns, spoil) => {
      const found = await outcome(stored('u', vectorData(rows, asRuns), rows.length, spoil));
      expect((found ?? rows).join()).toBe(rows.join());
    }),
    RUNS,
  ));

test('a damaged bitmap with no checksum gives as many distinct rows of the file as the log says, or a clear error', () =>
  fc.assert(
    fc.asyncProperty(rowSets, fc.boolean(), spoilers, async (rows, asRuns, spoil) => {
      const found = (await outcome(inline(spoil(vectorData(rows, asRuns)), rows.length))) ?? rows;
      expect(found.filter((row, at) => row < ROWS && row > (found[at - 1] ?? -1))).toHaveLength(rows.length);
    }),
    { ...RUNS, numRuns: 2 * RUNS.numRuns },
  ));

test('a damaged descriptor gives the same rows or a clear error', () => {
  const amount = fc.oneof(fc.nat(60), fc.maxSafeNat());
  const text = fc.oneof(fc.string({ unit: 'binary' }), fc.string({ minLength: 20, maxLength: 25 }), fc.webUrl());
  const fields = { storageType: fc.constantFrom('i', 'u', 'p', ''), pathOrInlineDv: text };
  const damage = fc.record(
    { ...fields, offset: amount, sizeInBytes: amount, cardinality: amount },
    { requiredKeys: [] },
  );
  const data = vectorData([3, 70_000]);
  const vectors = [inline(data, 2), stored('u', data, 2), stored('p', data, 2)];
  return fc.assert(
    fc.asyncProperty(fc.constantFrom(...vectors), damage, async (vector, fields) => {
      expect((await outcome({ ...vector, ...fields })) ?? [3, 70_000]).toEqual([3, 70_000]);
    }),
    RUNS,
  );
});

test('a vector longer than the decoder takes at once is whole', async () => {
  const rows = Array.from({ length: 1_100_000 }, (_, at) => at);
  const found = await deletedRows(source, inline(vectorData(rows), rows.length), rows.length);
  expect([found.length, found.at(-1)]).toEqual([1_100_000, 1_099_999]);
});

test('a small bitmap that stands for every row below 2^32 is refused before it is expanded', async () => {
  const blocks = Array.from({ length: 65_536 }, (_, key) => key);
  const shorts = (values: number[]) => Buffer.from(Uint16Array.from(values).buffer);
  const data = Buffer.concat([
    vectorData([0]).subarray(0, 16),
    shorts([12347, 65_535]),
    Buffer.alloc(8192, 0xff),
    shorts(blocks.flatMap((key) => [key, 65_535])),
    Buffer.alloc(4 * 65_536),
    shorts(blocks.flatMap(() => [1, 0, 65_535])),
  ]);
  for (const cardinality of [5, 2 ** 32]) {
    await expect(read(stored('u', data, cardinality))).rejects.toThrow(/holds 4294967296 rows|past its data file/);
  }
});

test('a character outside the alphabet is not read as zero', async () => {
  const vector = inline(vectorData([3, 4]), 2);
  const pathOrInlineDv = vector.pathOrInlineDv.replace('00000', '00,00');
  await expect(read({ ...vector, pathOrInlineDv })).rejects.toMatchObject({ code: 'corrupt_file' });
});

test("the protocol's example of a relative path is found, and no prefix leads from a store to the disk", () => {
  const vector = { storageType: 'u', pathOrInlineDv: 'ab^-aqEH.-t@S}K{vb[*k^', sizeInBytes: 40, cardinality: 6 };
  const remote = copiedSource('s3://lake/t', []);
  expect(vectorPath(remote, vector)).toBe(`ab/deletion_vector_${UUID}.bin`);
  expect(() => vectorPath(remote, { ...vector, pathOrInlineDv: `/${vector.pathOrInlineDv}` })).toThrow('local disk');
});
