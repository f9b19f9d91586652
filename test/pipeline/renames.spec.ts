import { join } from 'node:path';
import { blame } from '#blame';
import { metricHistory, openIncidents } from '#history';
import { nodeProfile } from '#pipeline';
import type { RunDiff } from '#model';
import { startApi } from '../support/api.js';
import { describeDatabases } from '../support/databases.js';
import { findingsOf, newProject } from '../support/project.js';
import { queuedRuns, sales, sqlNodes } from '../support/sql-nodes.js';

const SHOP = { pipeline: 'shop', environment: 'default' };

/** The reader has a column that is named like its input. */
const chain = (raw: string, [first, second, third] = ['raw', 'orders', 'totals']) =>
  sqlNodes({
    [first!]: raw,
    [second!]: `select id, region, amount from ${first}`,
    [third!]: `select region, count(*) as orders from ${second} group by 1`,
  });
const renamesIn = ({ nodes }: RunDiff) =>
  nodes.flatMap(({ name, renamedFrom }) => (renamedFrom ? `${renamedFrom} ${name}` : []));

describeDatabases('a renamed node', (newDatabaseUrl) => {
  test('keeps its history, with several at once and twice over, and its reader has not changed', async () => {
    const shop = await newProject(await newDatabaseUrl());
    for (const day of [2, 3]) await shop.run(chain(sales(day)));
    const report = await shop.run(chain(sales(4), ['landed', 'sold', 'totals']));
    expect([findingsOf(report), renamesIn(report)]).toEqual([[], ['raw landed', 'orders sold']]);
    expect(report.nodes.map(({ logic, table }) => [logic, table!.rows!.added])).toEqual([
      [[], 200],
      [[], 200],
      [[], 0],
    ]);
    expect(renamesIn(await shop.run(chain(sales(5), ['landed', 'paid', 'totals'])))).toEqual(['sold paid']);

    const rowsOf = async (node: string) =>
      (
        await metricHistory(shop.history, { ...SHOP, node, metric: 'rows', mask: [], levels: [] }, { limit: 9 })
      ).items.map(({ value }) => value);
    expect([await rowsOf('paid'), await rowsOf('orders')]).toEqual([
      [1000, 800, 600, 400],
      [600, 400],
    ]);
    const context = await shop.context();
    expect((await nodeProfile(context, await shop.find(1), 'orders')).rows).toBe(400);
    const across = await shop.compare(1, 4);
    expect([renamesIn(across), across.nodes.flatMap(({ logic }) => logic)]).toEqual([
      ['raw landed', 'orders paid'],
      [],
    ]);
    const blamed = await blame(context, join(shop.folder, 'paid.parquet'), { where: 'id = 450', key: ['id'] });
    expect(JSON.stringify(blamed)).toContain('"id":"2"');
  });

  test('keeps its open incident until it is mended', async () => {
    const shop = await newProject(await newDatabaseUrl(), { rules: { rowCount: { fail: '50%', direction: 'down' } } });
    const nodesOf = (name: string, days: number) => ({ [name]: { query: sales(days) } });
    await shop.run(nodesOf('raw', 9));
    const { findings } = await shop.run(nodesOf('raw', 2));
    const renamed = await shop.run(nodesOf('landed', 2));
    expect(renamed.findings.map(({ id, node }) => [id, node])).toEqual(findings.map(({ id }) => [id, 'landed']));
    expect(await shop.history.read((db) => openIncidents(db, SHOP))).toMatchObject([
      { id: findings[0]!.incidentId, source: 'landed' },
    ]);
    expect((await shop.run(nodesOf('landed', 9))).status).toBe('ok');
  });
});

test('a renamed node is judged by what it has learned, and a new node under its old name is not', async () => {
  const shop = await newProject('');
  for (let day = 1; day <= 7; day++) await shop.run({ raw: sales(day) });
  const spoiled = `select * replace (if(batch = 7, amount * 100, amount) as amount) from (${sales(8)})`;
  expect((await shop.run({ landed: spoiled })).findings).toMatchObject([{ node: 'landed', column: 'amount' }]);
  const reused = await shop.run({ landed: sales(9), raw: 'select 1 as other' });
  expect(reused.nodes.find(({ name }) => name === 'raw')).toMatchObject({ change: 'added', baseline: null });
});

test.each([
  ['two joined that are like it', { b: sales(1), c: sales(1) }, {}, ['warn a nodeRemoved']],
  [
    'the rows are others',
    { b: `select * replace (amount + 1 as amount) from (${sales(1)})` },
    {},
    ['warn a nodeRemoved'],
  ],
  ['it only did not run', { b: sales(1) }, { partial: true }, []],
])('a node is not renamed where %s', async (_, nodes, fields, findings) => {
  const shop = await newProject('');
  await shop.run({ a: sales(1) });
  const report = await shop.run(nodes, fields);
  expect([findingsOf(report), renamesIn(report)]).toEqual([findings, []]);
});

test("a reader's edit shows without its input's new name, in dbt's spelling too", async () => {
  const shop = await newProject('');
  const nodesOf = (name: string, filter: string) => ({
    [`model.p.${name}`]: {
      query: sales(1),
      table: `model.p.${name}.parquet`,
      sql: 'select * from landing',
      relation: `"db"."${name}"`,
    },
    reader: {
      query: `select 1 as n`,
      dependsOn: [`model.p.${name}`],
      sql: `select count(*) as n\nfrom {{ ref('${name}') }}\n${filter}`,
      compiledSql: `select count(*) as n\nfrom "db"."${name}"\n${filter}`,
    },
  });
  await shop.run(nodesOf('orders', 'where true'));
  const { nodes } = await shop.run(nodesOf('sold', 'where id > 0'));
  expect(nodes[1]!.logic[0]!.diff.match(/^[-+].*/gm)).toEqual(['-where true', '+where id > 0']);
});

describe('a renamed column', () => {
  const renamed = (query: string, to = 'price') => `select * rename (amount as ${to}) from (${query})`;
  const latest = (day: number) => `from (${sales(day)}) where batch = ${day - 1}`;
  const told = ({ findings }: RunDiff) =>
    findings.map(({ node, rule, column }) => `${node} ${rule} ${column}`).toSorted();

  test.each([
    ['gained rows', sales, { key: ['id'] }, renamed],
    ['has no key', sales, {}, renamed],
    ['was replaced', latest, {}, renamed],
    [
      'has it in another place',
      sales,
      {},
      (query: string) => `select amount as price, id, batch, region from (${query})`,
    ],
  ])('is one finding in a table that %s', async (_, rowsOn, fields, change) => {
    const shop = await newProject('');
    for (const day of [1, 2]) await shop.run({ raw: { query: rowsOn(day), ...fields } });
    expect(told(await shop.run({ raw: { query: change(rowsOn(3)), ...fields } }))).toEqual(['raw columnRenamed price']);
    expect(told(await shop.run({ raw: { query: change(rowsOn(4)), ...fields } }))).toEqual([]);
  });

  test('is not one that only took the place of another', async () => {
    const shop = await newProject('');
    await shop.run({ raw: sales(1) });
    const other = `select id, batch, region, (1 + hash(id + 99) % 100)::int as price from (${sales(2)})`;
    expect(told(await shop.run({ raw: other }))).toEqual(['raw columnAdded price', 'raw columnRemoved amount']);
  });

  test('keeps what was learned of it', async () => {
    const shop = await newProject('');
    for (let day = 1; day <= 7; day++) await shop.run({ raw: sales(day) });
    await shop.run({ raw: renamed(sales(8)) });
    const spoiled = `select * replace (if(batch = 8, amount * 100, amount) as amount) from (${sales(9)})`;
    expect((await shop.run({ raw: renamed(spoiled) })).findings).toMatchObject([{ column: 'price', severity: 'fail' }]);
  });

  test('is told by its SQL, and traced to one source from the readers that pass it on', async () => {
    const shop = await newProject('');
    const nodesOn = (day: number, name: string) =>
      sqlNodes({
        raw: sales(day),
        staged: `select id, batch, amount * 2 as ${name} from raw`,
        newest: 'select * from staged where batch = (select max(batch) from staged)',
      });
    await shop.run(nodesOn(2, 'gross'));
    const report = await shop.run(nodesOn(3, 'total'));
    expect(told(report)).toEqual(['newest columnRenamed total', 'staged columnRenamed total']);
    expect(report.findings.map(({ source }) => source)).toEqual(['staged', 'staged']);
  });
});

test("the service's queue follows renamed nodes and keys by GROUP BY", async () => {
  const run = queuedRuns(await startApi());
  await run(chain(sales(2)));
  const report = await run(chain(sales(3), ['landed', 'sold', 'totals']));
  expect([findingsOf(report), renamesIn(report)]).toEqual([[], ['raw landed', 'orders sold']]);
  expect(report.nodes[2]).toMatchObject({ logic: [], key: { from: 'groupBy' } });
});
