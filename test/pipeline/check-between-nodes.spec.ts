import { join } from 'node:path';
import { maskHistory, runReport, runTask, takeRun } from '#pipeline';
import { openFindings, Outbox } from '#history';
import { Run, TOPICS } from '#model';
import { describeDatabases } from '../support/databases.js';
import { writeParquet } from '../support/parquet.js';
import { findingsOf, newProject } from '../support/project.js';

const config = (checks: object, nodes = {}, rest = {}) => ({ pipelines: { shop: { checks, nodes, ...rest } } });
const totals = { left: { node: 'orders', sql: 'sum(amount)' }, right: { node: 'daily', sql: 'sum(revenue)' } };
const keys = {
  child: { node: 'orders', key: ['shop', 'customer'] },
  parent: { node: 'customers', key: ['shop', 'id'] },
};
const orders = `select 'a' as shop, nullif(i % 5, 0)::int as customer, 10::decimal(9, 2) as amount from range(10) t(i)`;
const daily = (revenue: string) => `select ${revenue}::decimal(18, 2) as revenue`;
const customers = `select * from (values ('a', 1::bigint), ('a', 2), ('a', 3), ('b', 4), ('a', null)) t(shop, id)`;

test('each side of each threshold, on a first run', async () => {
  const shop = await newProject(
    '',
    config({
      within: { ...totals, tolerance: 1.5 },
      past: { ...totals, tolerance: 1.49 },
      withinShare: { ...totals, tolerance: '1.5%' },
      pastShare: { ...totals, tolerance: '1.4%', severity: 'warn' },
      allowed: { ...keys, maxOrphans: 2 },
      orphaned: { ...keys, maxOrphans: 1 },
      allowedShare: { ...keys, maxOrphans: '20%' },
      orphanedShare: { ...keys, maxOrphans: '19%' },
    }),
  );
  const report = await shop.run({ orders, customers, daily: daily('98.50') });
  expect(findingsOf(report).sort()).toEqual([
    'fail daily checks.past',
    'fail orders checks.orphaned',
    'fail orders checks.orphanedShare',
    'warn daily checks.pastShare',
  ]);
  const byRule = Object.fromEntries(report.findings.map((finding) => [finding.rule, finding]));
  expect(byRule['checks.past']).toMatchObject({
    observed: -1.5,
    threshold: 1.49,
    thresholdSource: 'pipelines.shop.checks.past.tolerance',
    message: 'sum(revenue) is 98.50, 1.5 under the 100.00 that sum(amount) is in orders',
  });
  expect(byRule['checks.orphaned']).toMatchObject({
    observed: 2,
    message: '2 rows have no parent in customers by shop and customer: (a, 4)',
  });
});

test('a finding stands while its check cannot run, and resolves when it passes', async () => {
  const shop = await newProject('', config({ agree: totals }));
  const open = async () =>
    (await shop.history.read((db) => openFindings(db, { pipeline: 'shop', environment: 'default' }))).map(
      ({ id }) => id,
    );
  const { findings } = await shop.run({ orders, daily: daily('99.99') });
  const skipped = await shop.run({ orders: { status: 'skipped' }, daily: daily('100') });
  expect(skipped.nodes.flatMap(({ table }) => table?.warnings ?? [])).toEqual([
    {
      code: 'check_not_run',
      message: expect.stringContaining('"checks.agree" did not run, because orders was skipped'),
    },
  ]);
  expect(await open()).toEqual([findings[0]!.id]);
  expect((await shop.run({ orders, daily: daily('100') })).status).toBe('ok');
  expect(await open()).toEqual([]);
});

test('masks hold, and a mistake in one check leaves the others running', async () => {
  const checks = { orphans: keys, peek: totals, typo: { ...totals, right: { node: 'dayly', sql: 'count(*)' } } };
  const shop = await newProject('', config(checks, { orders: { mask: ['customer', 'amount'] } }));
  const report = await shop.run({ orders, customers, daily: daily('1') });
  expect(report.status).toBe('error');
  expect(report.findings.map(({ message }) => message)).toEqual([
    '2 rows have no parent in customers by shop and customer',
    expect.stringContaining('"checks.typo.right" names "dayly"'),
    expect.stringContaining('"checks.peek.left" names the masked column'),
  ]);
  const errors = report.nodes.map(({ table }) => table?.error?.message).join();
  expect(errors).toContain('"checks.peek.left" names the masked column "amount"');
  expect(errors).toContain('"checks.typo.right" names "dayly", which is no node of this run. Did you mean "daily"?');
});

test("a later mask on the parent's key hides an old run's orphans, in any letter case and whichever node sets it", async () => {
  const shop = await newProject('', config({ orphans: keys }));
  for (const _ of [1, 2]) await shop.run({ orders, customers, daily: daily('1') });
  const messageUnder = async (nodes: object) => {
    shop.configure(config({ orphans: keys }, nodes));
    return (await shop.compare(1, 2)).findings[0]?.message;
  };
  const counted = '2 rows have no parent in customers by shop and customer';
  expect(await messageUnder({})).toBe(`${counted}: (a, 4)`);
  expect([
    await messageUnder({ customers: { mask: ['ID'] } }),
    await messageUnder({ daily: { mask: ['id'] } }),
  ]).toEqual([counted, counted]);
});

test("a later mask that the parent's key only inherits hides an old run's orphans too", async () => {
  const shop = await newProject('', config({ orphans: keys }));
  const raw = `select shop, id as card from (${customers})`;
  const renamed = { query: customers, sql: 'select shop, card as id from raw', dependsOn: ['raw'] };
  for (const _ of [1, 2]) await shop.run({ raw, orders, customers: renamed });
  shop.configure(config({ orphans: keys }, { raw: { mask: ['card'] } }));
  await maskHistory(shop.history, (await shop.context()).config);
  for (const node of [undefined, 'orders'])
    expect((await shop.compare(1, 2, node)).findings[0]?.message).toBe(
      '2 rows have no parent in customers by shop and customer',
    );
});

test.each([
  [config({ c: { ...totals, tolerence: 1 } }), 'Did you mean "tolerance"?'],
  [config({ c: { left: totals.left } }), 'checks.c must have either "left" and "right"'],
  [config({ c: { ...keys, parent: { node: 'p', key: 'id' } } }), 'parent.key must have as many columns'],
  [config({ c: totals }, { orders: { snapshot: 'profile' } }), 'c.left names "orders", whose rows are not kept'],
  [config({ c: totals }, { order: {}, daily: {} }, { schedule: '0 * * * *' }), '(Did you mean "order"?)'],
])('the config %# is refused', async (settings, message) => {
  await expect((await newProject('', settings)).context()).rejects.toThrow(message);
});

describeDatabases('in the service', (newDatabaseUrl) => {
  test('workers run checks on a first run, and segments and measures on the next', async () => {
    const node = { by: 'shop', measures: { revenue: { sql: 'sum(amount)', fail: '10%' } } };
    const shop = await newProject(
      await newDatabaseUrl(),
      config({ agree: { ...totals, severity: 'warn' } }, { orders: node }),
    );
    const context = await shop.context();
    const run = async (id: number, tables: Record<string, string>) => {
      for (const [name, query] of Object.entries(tables))
        await writeParquet(join(shop.folder, `${name}.parquet`), query);
      const nodes = Object.keys(tables).map((name) => ({ name, table: `${name}.parquet` }));
      await takeRun(context, Run.parse({ pipeline: 'shop', id: String(id), nodes }));
      for (const topic of [TOPICS.snapshots, TOPICS.diffs]) {
        const queued = await shop.history.read((db) => db.find(Outbox, { where: { topic } }));
        for (const { body } of queued) await runTask(context, JSON.parse(body));
      }
      return runReport(shop.history, await shop.find(id));
    };
    const sales = (last: number) =>
      `select 's' || i % 20 as shop, if(i % 20 = 0, ${last}, 1) as amount from range(400) t(i)`;
    expect(findingsOf(await run(1, { orders: sales(1), daily: daily('420') }))).toEqual(['warn daily checks.agree']);
    const { findings } = await run(2, { orders: sales(2), daily: daily('420') });
    expect(findings.filter(({ rule }) => rule.includes('.'))).toMatchObject([
      { rule: 'measures.revenue', segment: { shop: 's0' }, before: 20, after: 40 },
    ]);
  });
});
