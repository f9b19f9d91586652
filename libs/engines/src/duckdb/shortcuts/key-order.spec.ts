import fc from 'fast-check';
import { printedSql, sql } from '#engine';
import { planDiff } from '#model';
import { queryTables } from '../../../../../test/support/query-tables.js';
import { comparedRows } from '#query';
import { DUCKDB } from '../dialect.js';
import { beginKeyOrder } from './key-order.js';

const { engine, tableOf } = queryTables();

async function orderOf(query: string) {
  const table = await tableOf(query, 'row_group_size 2048');
  const schema = { uri: table.pin.uri, columns: table.columns };
  const plan = planDiff(schema, schema, { key: table.columns.map(({ name }) => name) });
  return (await beginKeyOrder(engine(), plan, comparedRows(DUCKDB, plan, 'left', table.relation()), false))();
}

test.each([
  ['[1]', 'rising'],
  ['[1, 2, 5]', 'rising'],
  ['[7, 8, 1, 2, 4]', 'runs'],
  ['[3, 2, 1]', 'runs'],
  ['[1, 3, 2, 4]', 'unknown'],
  ['[1, 2, 2]', 'unknown'],
  ['[2, 3, 1, 2]', 'unknown'],
  ['[1, 9, 4, 5]', 'unknown'],
  ['[null, 1]', 'unknown'],
  ['[1, null]', 'unknown'],
  ['[null, null]::int[]', 'unknown'],
  [`['b', 'c', 'B', 'a']`, 'runs'],
  [`['1', 'nan', 'nan']::double[]`, 'unknown'],
  [`['-0.0', '0.0']::double[]`, 'unknown'],
  ['[[0, null], [0, null]]', 'unknown'],
  ['[{a: 1, b: null::int}, {a: 2, b: 1}, {a: 1, b: null}]', 'unknown'],
])('the keys %s are %s', async (keys, order) => {
  expect(await orderOf(`select unnest(${keys}) as k`)).toBe(order);
});

test.each([
  ['two columns', 'select (i + 5000) % 9000 // 7, (i + 5000) % 9000 % 7 from range(9000) t(i)', 'runs'],
  ['a repeat at the edge of a row group', 'select i - (i >= 2048)::int from range(9000) t(i)', 'unknown'],
  ['a repeat past the most runs', 'select if(i = 20000, 0, -i) from range(20001) t(i)', 'unknown'],
])('%s', async (_, query, order) => {
  expect(await orderOf(query)).toBe(order);
});

test('keys in sorted files are known to be unique just where the files do not overlap', async () => {
  const table = await tableOf('select 1 as k');
  const schema = { uri: table.pin.uri, columns: table.columns };
  const plan = planDiff(schema, schema, { key: ['k'] });
  const parts = fc.array(fc.tuple(fc.nat(12), fc.nat(3)), { minLength: 1, maxLength: 4 });
  const property = fc.asyncProperty(parts, async (ranges) => {
    const union = ranges
      .map(
        ([from, size], file) =>
          `select *, ${file}::bigint << 40 as address from range(${from}, ${from + size}) t(value0)`,
      )
      .join(' union all ');
    const keys = ranges.flatMap(([from, size]) => Array.from({ length: size }, (_, at) => from + at));
    const order = await (await beginKeyOrder(engine(), plan, sql`(${printedSql(union)})`, true))();
    expect(order !== 'unknown').toBe(keys.length > 0 && new Set(keys).size === keys.length);
  });
  await fc.assert(property, { seed: 8, numRuns: 100, endOnFailure: true });
});
