import { join } from 'node:path';
import { compareTables, diffTables } from '#diff';
import { sql } from '#engine';
import { MASKED, type DiffOptions } from '#model';
import { tempFolder } from '../support/folders.js';
import { writeParquet } from '../support/parquet.js';
import { queryTables } from '../support/query-tables.js';

const { engine, tableOf } = queryTables();

async function diff(left: string, right: string, options: DiffOptions = {}) {
  return compareTables(engine(), 't', await tableOf(left), await tableOf(right), options);
}

const rowsOf = (values: string[]) => values.map((value, id) => `select ${id} as id, ${value} as v`).join(' union all ');

describe('two values', () => {
  const NINES = '9'.repeat(38);
  const own = (v: string | number) => ({ tolerance: { v } });

  // Each is tried by key and without one, since the two apply a tolerance in different places.
  test.each<[string, string, DiffOptions, 'equal' | 'close' | 'unequal']>([
    ['9007199254740993::bigint', '9007199254740992::double', {}, 'close'],
    ['9007199254740993::bigint', '9007199254740992::double', { rtol: 0, atol: 0 }, 'unequal'],
    ['9007199254740993::bigint', '9007199254740992::double', { decimals: 2 }, 'unequal'],
    ['1000000.5::double', '1000009.5::double', {}, 'unequal'],
    ['0.1::double + 0.2::double', '0.3::double', {}, 'close'],
    ['1e-9::double', '2e-9::double', {}, 'unequal'],
    ['0.1::float', '0.1::double', {}, 'close'],
    ['0.1::double', '0.1::float', {}, 'close'],
    ['0.1', '0.1::float', {}, 'close'],
    ['1.5::float', '1.500001::float', {}, 'close'],
    ['1.5::float', '1.500001::float', { rtol: 1e-9 }, 'unequal'],
    ['1.5::float', '1.50001::float', {}, 'unequal'],
    ['{a: 1.5::float, b: 1.5::double}', '{a: 1.500001::float, b: 1.5::double}', {}, 'close'],
    ['{a: 1.5::float, b: 1.5::double}', '{a: 1.5::float, b: 1.500001::double}', {}, 'unequal'],
    ['8000000::float', '8000001::float', {}, 'unequal'],
    ['[1e15::double]', '[1e15::double + 1]', {}, 'unequal'],
    ['1000000000000001', '1e15::double', { atol: 0.5 }, 'unequal'],
    ['1e15::double', '1e15::double + 1', { atol: 1 }, 'close'],
    ['1e15::double', '1e15::double + 1', { rtol: 1e-12 }, 'close'],
    ['1e17::double', '1e17::double + 16', {}, 'close'],
    ['0.1::decimal(38,30)', '0.1::double', {}, 'equal'],
    ['-1::bigint', '18446744073709551615::ubigint', {}, 'unequal'],
    ['9.50', '9.51', own('0.01'), 'close'],
    ['9.50', '9.52', own(0.019), 'unequal'],
    ['9.50', 'null::decimal(3,2)', own(100), 'unequal'],
    [`'${NINES}'::decimal(38,0)`, `'-${NINES}'::decimal(38,0)`, own(1), 'unequal'],
    ['[1::ubigint]', '[3::ubigint]', own(2), 'close'],
    ['1000000::double', '1000001::double', own(0.5), 'unequal'],
    [`date '2026-01-01'`, `date '2026-01-02'`, own('1d'), 'close'],
    [`date '2026-01-01'`, `date '2026-01-02'`, own('23h'), 'unequal'],
    [`timestamp '2026-01-01'`, `timestamp_ns '2026-01-01 00:00:02'`, own('2s'), 'close'],
    [`timestamp '2026-01-01'`, `timestamp_ns '2026-01-01 00:00:02.000000001'`, own('2s'), 'unequal'],
    [`timestamp 'infinity'`, `timestamp '-infinity'`, own('2s'), 'unequal'],
    [`time '10:00:00'`, `time '10:00:00.5'`, own('0.5s'), 'close'],
    ['-1.005', '-1.010', { decimals: 2 }, 'close'],
    ['{a: [0.125::double]}', '{a: [0.13::double]}', { decimals: 2 }, 'close'],
    ['-2::decimal(38,0)', '-1.5::decimal(38,30)', { decimals: 0 }, 'close'],
    ['0::decimal(38,0)', '-0.4::decimal(38,30)', { decimals: 0 }, 'close'],
    ['2::decimal(38,0)', '2.5::decimal(38,30)', { decimals: 0 }, 'unequal'],
    ['[{a: 1}]', '[{a: 1, b: null::text}]', {}, 'equal'],
    ['[{a: 1}]', `[{a: 1, b: map {'x': 2}}]`, {}, 'unequal'],
    ['[{a: 1::double}, null]', '[null, {a: 1::double}]', {}, 'unequal'],
    ['[[1::double], []]', '[[], [1::double]]', {}, 'unequal'],
    [`{a: [1, null], b: map {'k': 'x'}}`, `'{"a":[1,null],"b":{"k":"x"}}'`, {}, 'equal'],
    [`encode('é')`, `'é'`, {}, 'equal'],
    [`interval '1 month'`, `interval '30 days'`, {}, 'unequal'],
    ['1::variant', `'1'::variant`, {}, 'unequal'],
  ])('%s and %s with %j are %s', async (left, right, options, verdict) => {
    const tables = await Promise.all([tableOf(rowsOf([left])), tableOf(rowsOf([right]))]);
    for (const key of [['id'], []]) {
      const { rows } = await compareTables(engine(), 't', ...tables, { ...options, key });
      expect(rows).toMatchObject({
        unchanged: Number(verdict !== 'unequal'),
        withinTolerance: Number(verdict === 'close'),
      });
    }
  });

  test('a naive timestamp is read as UTC, with a warning', async () => {
    const result = await diff(`select timestamp '2026-01-01' t`, `select timestamptz '2026-01-01 01:00:00+01' t`);
    expect(result).toMatchObject({ status: 'different', rows: { unchanged: 1 }, warnings: [{ code: 'assumed_utc' }] });
  });
});

describe('samples', () => {
  test('cells keep every digit and the real names', async () => {
    const query = `select 1 a, 2::bigint b, 0.50::decimal(2,2) c, 0.1::float d, 'nan'::double e, '\\xFF'::blob f,
      timestamp_ns '1969-12-31 23:59:59.999999999' g, timestamptz '2026-01-01 01:00:00.5+01' h, date '12345-01-02' i,
      {"__proto__": [date 'infinity'], "Z z": map {1: time '01:02:03'}} j, interval '1 month 10 seconds' k`;
    const { samples } = await diff(`${query} limit 0`, query);
    expect(JSON.stringify(samples.added)).toBe(
      '[{"a":1,"b":"2","c":"0.50","d":0.1,"e":"NaN","f":"0xff","g":"1969-12-31T23:59:59.999999999",' +
        '"h":"2026-01-01T00:00:00.500Z","i":"+012345-01-02",' +
        '"j":{"Z z":[{"key":1,"value":"01:02:03"}],"__proto__":["infinity"]},"k":"P1M0DT10S"}]',
    );
  });

  test('a retyped cell is shown in the type of its side', async () => {
    const { samples } = await diff(rowsOf(['1']), rowsOf(['2.50']), { mode: 'position' });
    expect(samples.changed).toEqual([{ key: { row: 1 }, before: { v: 1 }, after: { v: '2.50' } }]);
  });

  test('a huge cell is cut, and says so', async () => {
    const query = `select repeat('x', 100000) a, range(100000) b`;
    const [row] = (await diff(query, `${query} limit 0`)).samples.removed;
    expect(row!['a']).toMatch(/^x{999}… \(cut: 100000 characters in all\)$/);
    expect((row!['b'] as string[]).at(-1)).toBe('… (cut: 100000 items in all)');
  });

  test('they are the first by key, and a masked key does not order them', async () => {
    const query = `select 'secret' || (9 - i) as id, i::int as v from range(10) t(i)`;
    const open = await diff(`${query} limit 0`, query, { key: ['id'], samples: 2 });
    const masked = await diff(`${query} limit 0`, query, { key: ['id'], samples: 2, mask: ['id'] });
    expect(open.samples.added).toEqual([
      { id: 'secret0', v: 9 },
      { id: 'secret1', v: 8 },
    ]);
    expect(masked.samples.added).toEqual([
      { id: MASKED, v: 0 },
      { id: MASKED, v: 1 },
    ]);
  });

  test('a change in a masked column is counted, not shown', async () => {
    const result = await diff(rowsOf([`'secret'`]), rowsOf(['null::text']), { key: ['id'], mask: ['id', 'v'] });
    expect(result.rows?.changedByColumn).toEqual({ v: 1 });
    expect(result.samples.changed).toEqual([{ key: { id: MASKED }, before: { v: MASKED }, after: { v: MASKED } }]);
  });
});

describe('size', () => {
  test('2,000 columns, with a repeated key', async () => {
    const wide = (last: number) =>
      `select 1 id, ${Array.from({ length: 1999 }, (_, at) => `i c${at}`).join()}, (i + ${last})::double z from range(2) t(i)`;
    const { rows } = await diff(wide(0), wide(5), { key: ['id'] });
    expect(rows).toMatchObject({ changed: 2, changedByColumn: { z: 2 } });
  }, 60_000);

  test('a retyped float under 20 levels of nesting', async () => {
    const deep = (leaf: string) => rowsOf([`${'{a: ['.repeat(10)}${leaf}${']}'.repeat(10)}`]);
    const { rows } = await diff(deep('1::float'), deep('1.000001::double'), { key: ['id'] });
    expect(rows).toMatchObject({ unchanged: 1, withinTolerance: 1 });
  }, 60_000);

  test('without a key, one extra row does not shift the merge of many close ones', async () => {
    const { rows } = await diff(
      'select i::double v from range(1, 30001) t(i)',
      'select i * (1 + 1e-13) v from range(30001) t(i)',
    );
    expect(rows).toMatchObject({ added: 1, removed: 0, unchanged: 30_000, withinTolerance: 30_000 });
  }, 60_000);

  test('no table is left in the engine', async () => {
    await diff(rowsOf(['1::double', '5']), rowsOf(['1.000001::double']));
    const left = await engine().rows(sql`select table_name from duckdb_tables()`);
    expect(left).toEqual([]);
  });
});

describe('verdicts', () => {
  test('a table that was not read exactly is never identical', async () => {
    const table = await tableOf(rowsOf(['1']));
    const inexact = { ...table, warnings: [{ code: 'precision_lost', message: 'v was rounded' }] };
    expect(await compareTables(engine(), 't', inexact, inexact, {})).toMatchObject({
      status: 'skipped',
      warnings: inexact.warnings,
    });
  });

  test('nor is one with every column excluded', async () => {
    expect(await diff('select 1 v', 'select 2 v', { exclude: ['v'] })).toMatchObject({ status: 'skipped', rows: null });
  });
});

describe('diffTables', () => {
  const path = join(tempFolder(), 'orders@v1.parquet');
  beforeAll(() => writeParquet(path, `select 1 id, 2.5 price, 'x' note, date '2026-01-01' seen`));

  test('names the table after its file', async () => {
    expect(await diffTables(path, path)).toMatchObject({
      name: 'orders@v1',
      status: 'identical',
      right: { uri: path },
    });
  });

  test.each<[DiffOptions, string, string]>([
    [{ key: ['ID'] }, 'missing_key_column', 'nearest are "id"'],
    [{ mode: 'keyed' }, 'missing_key', 'needs a key'],
    [{ key: ['id'], exclude: ['id'] }, 'excluded_key', '"id"'],
    [{ exclude: ['prise'] }, 'unknown_column', 'nearest columns are "price"'],
    [{ mask: ['notes'] }, 'unknown_column', 'nearest columns are "note"'],
    [{ tolerance: JSON.parse('{"__proto__": 1}') }, 'unknown_column', '__proto__'],
    [{ key: ['id'], tolerance: { id: 1 } }, 'invalid_option', 'key column "id"'],
    [{ tolerance: { price: '2s' } }, 'invalid_option', 'DECIMAL(2,1)'],
    [{ tolerance: { seen: 2 } }, 'invalid_option', 'DATE'],
    [{ tolerance: { note: 1 } }, 'invalid_option', 'VARCHAR'],
    [{ tolerance: { price: '-1' } }, 'invalid_option', 'not an amount'],
    [{ rtol: -1 }, 'invalid_option', 'rtol must be at least 0'],
  ])('%j is the error %s', async (options, code, text) => {
    const error = { code, message: expect.stringContaining(text) };
    expect(await diffTables(path, path, options)).toMatchObject({ status: 'error', rows: null, error });
  });
});
