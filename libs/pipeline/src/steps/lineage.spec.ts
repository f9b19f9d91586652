import type { UnsavedNode } from '#history';
import { knownLineage, type RunNode } from '#model';
import { withLineage } from './lineage.js';

const TABLES: Record<string, string[]> = { orders: ['Id', 'Amount'], totals: ['TOTAL'] };

function run(totals: Partial<RunNode>, baseline: UnsavedNode[] = [], tables = TABLES): Promise<UnsavedNode[]> {
  const nodes = [
    { name: 'totals', dependsOn: ['paid'], ...totals },
    { name: 'paid', dependsOn: ['orders'], sql: 'select * from orders' },
    { name: 'orders' },
  ];
  const records = nodes.map((node) => ({ name: node.name, node, lineage: null, snapshot: null }) as UnsavedNode);
  return withLineage(records, new Map(baseline.map((record) => [record.name, record])), ({ name }) => tables[name]);
}

const sql = 'select sum(amount) as total from paid where id > 0';
const EDGES = {
  columns: [{ name: 'TOTAL', from: [{ node: 'paid', column: 'Amount' }] }],
  rows: [{ node: 'paid', column: 'Id' }],
};

test("a view's columns come from its own lineage", async () => {
  const [totals, , orders] = await run({ sql });
  expect(totals?.lineage).toMatchObject({ basis: 'sql', ...EDGES });
  expect(orders?.lineage).toBeNull();
});

test("a described lineage gets the tables' spelling, and the SQL's row edges if it has none", async () => {
  const [totals] = await run({
    sql,
    lineage: { columns: [{ name: 'total', from: [{ node: 'paid', column: 'amount.net' }] }] },
  });
  expect(totals?.lineage).toMatchObject({ basis: 'described', ...EDGES });
});

test.each([
  [sql, true],
  ['merge into', false],
])('the answer for "%s" is kept until a column changes', async (compiledSql, isKnown) => {
  const first = await run({ compiledSql });
  const [same] = await run({ compiledSql, executedSql: `${compiledSql} -- 02:00` }, first);
  const [wider] = await run({ compiledSql }, first, { ...TABLES, orders: ['Id', 'Amount', 'Tax'] });
  expect(knownLineage(same?.lineage) !== undefined).toBe(isKnown);
  expect(same?.lineage).toBe(first[0]?.lineage);
  expect(wider?.lineage?.hash).not.toBe(first[0]?.lineage?.hash);
});

test('the answer is read again when a step generates other SQL', async () => {
  const steps = { sql: 'select * from paid', transformations: ['aggregate'] };
  const first = await run({ ...steps, executedSql: 'select count(id) as total from paid' });
  const [totals] = await run({ ...steps, executedSql: sql }, first);
  expect(totals?.lineage).toMatchObject(EDGES);
});
