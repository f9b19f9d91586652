import { join } from 'node:path';
import { compareTables, diffTables } from '#diff';
import type { DiffOptions } from '#model';
import { tempFolder } from '../support/folders.js';
import { describeShared, shared } from '../support/needs.js';
import { writeParquet } from '../support/parquet.js';
import { queryTables } from '../support/query-tables.js';

const { engine, tableOf } = queryTables();

async function diff(left: string, right: string, options: DiffOptions = {}) {
  return compareTables(engine(), 't', await tableOf(left), await tableOf(right), options);
}

describe('where', () => {
  let table: Awaited<ReturnType<typeof tableOf>>;
  beforeAll(async () => {
    table = await tableOf(`select i as id, 'secret' || i as pin, 'é' || i as "a.b ""c""", {'Zip': i, l: [{x: i}]} as s,
      map {'k': i} as m, if(i = 3, 'nan'::double, i) as f, nullif(i, 0) as c0, '{"a": ' || i || '}' as j,
      timestamptz '2026-01-01' + to_hours(i) as z, ('2026-01-01 00:00:00.00000000' || i)::timestamptz_ns as zn,
      ('2026-01-01 00:00:00.00000000' || i)::timestamp_ns as n from range(4) t(i)`);
  });
  const filtered = (where: string) => compareTables(engine(), 't', table, table, { where, key: ['id'], mask: ['pin'] });

  test.each([
    ['id < 2 or id = 3 -- a comment', 3],
    ['true;', 4],
    ['false', 0],
    ['c0 <> 1', 2],
    ['not (c0 is null) and -(-id) between 1 and 2', 2],
    ['(id + 1) * 2 = 4 and id - (1 - 1) = 1', 1],
    [`"a.b ""c""" in ('é1', 'it''s; $1')`, 1],
    [`upper("a.b ""c""") like 'É_' and "a.b ""c""" not ilike '%1' and "a.b ""c""" similar to '.[0-2]'`, 2],
    [`s.Zip = 1 or s.l[1].x = 2 or s['Zip'] = 3`, 3],
    ['len(list_filter(s.l, lambda c1: c1.x > id - 1 and c1.x > 1)) > 0', 2],
    [`m['k'] = 1 or j->>'a' = '2' or (j->'a')::int = 3`, 3],
    ['isnan(f)', 1],
    ['f > 2', 1],
    ['case when id = 1 then true else coalesce(nullif(id, 2), 9) = 9 end', 2],
    [`(id, c0) in ((1, 1), (2, 3)) or {a: id} = {a: 3} or id in [0]`, 3],
    ['id < 99999999999999999999999 and id > 0.5e0', 3],
    [`z >= '2026-01-01 03:00:00+01'`, 2],
    [`z + interval 1 hour < timestamp '2026-01-01 02:00' and extract(year from z) = 2026`, 1],
    [`zn > '2026-01-01 01:00:00.000000001+01'`, 2],
    [`zn > timestamptz '2026-01-01' and zn = n and year(zn) = 2026 and zn::date = '2026-01-01'`, 3],
    [`n between date '2026-01-01' and '9999-12-31' and n not in ('2026-01-01 00:00:00.000000002')`, 3],
  ])('%s leaves %i rows', async (where, rows) => {
    expect(await filtered(where)).toMatchObject({ left: { rows }, right: { rows }, rows: { unchanged: rows } });
  });

  test.each([
    ['', 'invalid_where'],
    ['id =', 'invalid_where'],
    ['id', 'invalid_where'],
    ['id = 1, id = 2', 'invalid_where'],
    ['id = 1 as x', 'invalid_where'],
    ['true; select 1', 'invalid_where'],
    ['true) or (true', 'invalid_where'],
    ['true from range(1)', 'invalid_where'],
    ['true union select true', 'invalid_where'],
    ['true limit 1', 'invalid_where'],
    ['distinct true', 'invalid_where'],
    ['id in (select 1)', 'invalid_where'],
    ['id = $1', 'invalid_where'],
    ['#2 is null', 'invalid_where'],
    ['columns(*) is null', 'invalid_where'],
    [`current_setting('threads') > 0`, 'invalid_where'],
    [`getenv('TZ') = ''`, 'invalid_where'],
    [`pg_get_viewdef(1) = ''`, 'invalid_where'],
    [`json_serialize_plan('select 1') is null`, 'invalid_where'],
    ['random() < 2', 'invalid_where'],
    ['z < now()', 'invalid_where'],
    ['count(*) > 0', 'invalid_where'],
    ['row_number() over () = 1', 'invalid_where'],
    ['unnest([true, true])', 'invalid_where'],
    [`"a.b ""c"""::int = 1`, 'invalid_where'],
    ['pin::int = 1', 'invalid_where'],
    [`lower(pin) = ''`, 'invalid_where'],
    [`pin.lower() = ''`, 'invalid_where'],
    ['c1::int = 1', 'unknown_column'],
    ['ID = 1', 'unknown_column'],
    ['s.zip = 1', 'unknown_column'],
    ['current_date > z', 'unknown_column'],
  ])('"%s" is refused as %s', async (where, code) => {
    await expect(filtered(where)).rejects.toMatchObject({ code, message: expect.not.stringContaining('secret') });
  });

  test('one that is too long or too deep is refused', async () => {
    await expect(filtered(`true${' '.repeat(10_000)}`)).rejects.toMatchObject({ code: 'limit_exceeded' });
    await expect(filtered(`id${' + 1'.repeat(200)} > 0`)).rejects.toMatchObject({ code: 'limit_exceeded' });
  });

  test('rows are numbered after the filter', async () => {
    const options = { mode: 'position', where: 'v > 0' } as const;
    const { samples } = await diff('select unnest([0, 1, 2]) v', 'select unnest([1, 0, 0, 3]) v', options);
    expect(samples.changed).toEqual([{ key: { row: 2 }, before: { v: 2 }, after: { v: 3 } }]);
  });
});

describeShared('where, on files of other writers', () => {
  test.each([
    ['fixed_length_decimal_legacy.parquet', 'value = 1', 1],
    ['fixed_length_decimal_legacy.parquet', 'value < 2 and value is not null', 1],
    ['int96_from_spark.parquet', `a > '9000-01-01'`, 2],
    ['int96_from_spark.parquet', 'year(a) = 2024', 3],
  ])('%s: %s', async (file, where, unchanged) => {
    const path = shared('corpus/parquet', file);
    expect(await diffTables(path, path, { where })).toMatchObject({ error: null, rows: { unchanged } });
  });
});

describe('map', () => {
  test.each([
    ['id', 'v'],
    ['no', 'w'],
  ])('options may name the mapped columns as %s and %s', async (key, value) => {
    const options = { map: { id: 'no', v: 'w' }, key: [key], mask: [value], where: `${key} = 1` };
    expect(await diff('select 1 id, 2 v', 'select 3 w, 1 "no"', options)).toMatchObject({
      schema: { added: [], removed: [], retyped: [] },
      left: { columns: [{ name: 'id' }, { name: 'v' }] },
      samples: { changed: [{ key: { no: 1 }, before: { w: '***' }, after: { w: '***' } }] },
    });
  });

  test('two columns can swap, and a mask then hides both', async () => {
    const map = { a: 'b', b: 'a' };
    expect((await diff('select 1 a, 2 b', 'select 2 a, 1 b', { map })).status).toBe('identical');
    const { samples } = await diff('select 1 a, 2 b', 'select 3 a, 1 b', { map, mask: ['a'] });
    expect(samples.removed).toEqual([{ a: '***', b: '***' }]);
  });

  test.each<[Record<string, string>, string]>([
    [{ x: 'c' }, 'unknown_column'],
    [{ a: 'x' }, 'unknown_column'],
    [{ a: 'b' }, 'invalid_option'],
    [{ a: 'c', b: 'c' }, 'invalid_option'],
  ])('%j is refused as %s', async (map, code) => {
    await expect(diff('select 1 a, 2 b', 'select 2 b, 1 c', { map })).rejects.toMatchObject({ code });
  });

  test('a partition folder takes the type of the column that it is mapped to', async () => {
    const folder = tempFolder();
    await writeParquet(join(folder, 'left/day=7/a.parquet'), 'select 1 v');
    const right = await writeParquet(join(folder, 'right.parquet'), 'select 1 v, 7 d');
    const result = await diffTables(join(folder, 'left'), right, { map: { day: 'd' }, where: 'day > 6' });
    expect(result).toMatchObject({ status: 'identical', rows: { unchanged: 1 } });
  });
});

test('past maxCompareRows a table is skipped, with its schema diff', async () => {
  const tables = ['from range(2)', 'select *, 1 as extra from range(3)'] as const;
  expect(await diff(...tables, { maxCompareRows: 2 })).toMatchObject({
    status: 'skipped',
    skippedReason: expect.stringContaining('3 rows'),
    rows: null,
    schema: { added: [{ name: 'extra' }] },
  });
  for (const options of [{ maxCompareRows: 3 }, { maxCompareRows: 0 }, { maxCompareRows: 2, where: 'range > 0' }]) {
    expect((await diff(...tables, options)).rows?.added).toBe(1);
  }
});
