import { join } from 'node:path';
import { tableFromArrays, tableToIPC, timestamp, TimeUnit } from '@uwdata/flechette';
import { parquetWriteFile } from 'hyparquet-writer';
import { compareTables, diffTables } from '#diff';
import type { DiffOptions } from '#model';
import { tempFolder } from '../support/folders.js';
import { queryTables } from '../support/query-tables.js';

const { engine, tableOf } = queryTables();

async function diff(left: string, right: string, options: DiffOptions = {}) {
  return compareTables(engine(), 't', await tableOf(left), await tableOf(right), options);
}

describe('the schema diff', () => {
  test('names nested changes by path, and does not repeat a retype as storage', async () => {
    const { schema } = await diff(
      `select 1 n, {a: 1, "b.c": [{x: 1}], gone: 'x'} s, map {1: 1} m`,
      `select 1::bigint n, {a: 1, "b.c": [{x: 1::bigint}], "new": true} s, map {1: 'x'} m`,
    );
    expect(schema.nested).toEqual([
      { path: 's."b.c".element.x', from: 'INTEGER', to: 'BIGINT' },
      { path: 's.new', from: null, to: 'BOOLEAN' },
      { path: 's.gone', from: 'VARCHAR', to: null },
      { path: 'm.value', from: 'INTEGER', to: 'VARCHAR' },
    ]);
    expect(schema).not.toHaveProperty('storage');
  });

  test('reports changes of storage, which are no difference', async () => {
    const folder = tempFolder();
    const write = (zone: string, isLeft: boolean) => {
      const filename = join(folder, `${zone.slice(0, 3)}.parquet`);
      const arrow = tableFromArrays({ at: [0] }, { types: { at: timestamp(TimeUnit.MILLISECOND, zone) } });
      parquetWriteFile({
        filename,
        rowGroupSize: isLeft ? 1 : 2,
        kvMetadata: [{ key: 'ARROW:schema', value: Buffer.from(tableToIPC(arrow, {})!).toString('base64') }],
        columnData: [
          { name: 'price', data: [1, 2] },
          { name: 'tag', data: ['a', 'b'] },
          { name: 'at', data: [0n, 1n] },
        ],
        schema: [
          { name: 'root', num_children: 3 },
          {
            name: 'price',
            type: isLeft ? 'INT32' : 'INT64',
            repetition_type: 'REQUIRED',
            converted_type: 'DECIMAL',
            precision: 5,
            scale: 0,
          },
          {
            name: 'tag',
            type: 'BYTE_ARRAY',
            repetition_type: isLeft ? 'REQUIRED' : 'OPTIONAL',
            converted_type: isLeft ? 'UTF8' : 'ENUM',
          },
          {
            name: 'at',
            type: 'INT64',
            repetition_type: 'REQUIRED',
            logical_type: { type: 'TIMESTAMP', unit: 'MILLIS', isAdjustedToUTC: true },
          },
        ],
      });
      return filename;
    };
    const result = await diffTables(write('UTC', true), write('Asia/Tokyo', false));
    expect(result).toMatchObject({ status: 'identical', left: { rowGroups: 2 }, right: { rowGroups: 1 } });
    expect(result.schema.storage).toEqual([
      { path: 'price', aspect: 'physicalType', from: 'INT32', to: 'INT64' },
      { path: 'tag', aspect: 'logicalType', from: 'STRING', to: 'ENUM' },
      { path: 'tag', aspect: 'nullability', from: 'required', to: 'nullable' },
      { path: 'at', aspect: 'timeZone', from: 'UTC', to: 'Asia/Tokyo' },
    ]);
  });

  const RENAMED = [{ from: 'a', to: 'b' }];
  test.each<[string, string, string, DiffOptions, typeof RENAMED | undefined]>([
    [
      'equal in the paired rows',
      'i id, i * 2 a from range(4)',
      'i id, i * 2 b from range(1, 6)',
      { key: ['id'] },
      RENAMED,
    ],
    ['equal by position', 'i id, [i] a from range(4)', 'i id, [i] b from range(6)', { mode: 'position' }, RENAMED],
    ['equal as multisets', 'i id, i a from range(4)', 'i id, 3 - i b from range(4)', {}, RENAMED],
    ['the only columns', 'i a from range(4)', 'i b from range(4)', {}, RENAMED],
    ['on other keys', 'i id, i a from range(4)', 'i id, 3 - i b from range(4)', { key: ['id'] }, undefined],
    ['all NULL', 'i id, null::int a from range(4)', 'i id, null::int b from range(4)', {}, undefined],
    ['twins', 'i id, i a from range(4)', 'i id, i b, i c from range(4)', {}, undefined],
  ])('a rename, with values that are %s', async (_, left, right, options, renamed) => {
    const { schema, status } = await diff(`select ${left} t(i)`, `select ${right} t(i)`, options);
    expect([status, schema.renamed]).toEqual(['different', renamed]);
  });
});

describe('the row summary', () => {
  test('gives the percentage of paired rows that match in each column', async () => {
    const { rows } = await diff(
      'select i id, i a, i b from range(5) t(i)',
      'select i id, i % 4 a, i b from range(1, 9) t(i)',
      { key: ['id'] },
    );
    expect(rows!.percentMatching).toEqual({ a: 75, b: 100 });
    expect(rows).not.toHaveProperty('suggestedKey');
  });

  test.each<[string, string, DiffOptions, string[] | undefined]>([
    ['an id before other unique columns', `'n' || i as name, i as qty, i as order_id from range(9)`, {}, ['order_id']],
    ['a column without NULL', 'nullif(i, 0) as id, i as n from range(9)', {}, ['n']],
    ['a pair', 'i // 3 as a, i % 2 as b, i % 3 as c from range(9)', {}, ['a', 'c']],
    [
      'a pair, though the first rows need one column',
      'i % 6000 as id, i // 6000 as day from range(13000)',
      {},
      ['id', 'day'],
    ],
    ['no float and no masked column', 'i::double as f, i as id from range(9)', { mask: ['id'] }, undefined],
    ['nothing when a late row repeats', 'least(i, 6000) as id from range(6002)', {}, undefined],
  ])('suggests %s', async (_, query, options, key) => {
    const { rows } = await diff(`select ${query} t(i)`, `select ${query} t(i)`, options);
    expect([rows!.mode, rows!.suggestedKey]).toEqual(['multiset', key]);
  });

  test('suggests no key that repeats on one side', async () => {
    const { rows } = await diff('select unnest([1, 2, 3]) id', 'select unnest([1, 1, 1, 2, 4, 4]) id');
    expect([rows!.suggestedKey, rows!.multiplicityChanged]).toEqual([undefined, 1]);
  });
});
