import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { openFindings } from '#history';
import type { EditProof, RunDiff } from '#model';
import { startApi } from '../support/api.js';
import { findingsOf, newProject } from '../support/project.js';
import { queuedRuns, sales, sqlNodes } from '../support/sql-nodes.js';

const ORDERS = `select i as id, i % 10 as shop, (1 + i * 37 % 100) / 4 as price, 'm' || i || '@example.com' as email from range(1, 201) t(i)`;
const SHOPS = "select i as shop, 'Shop ' || i as title from range(8) t(i)";
const WITH_INPUTS = `with orders as (${ORDERS}), shops as (${SHOPS})`;

/** A node's SQL, or a description of it. `gives` is the query of its real table, where that is not its SQL. */
type Version = string | { sql: string; gives?: string; [field: string]: unknown };

/** Checks two runs in which each node has first one version and then the other. The inputs stay the same. */
async function edited(
  edits: Record<string, [Version, Version]>,
  config: object = {},
): Promise<{ report: RunDiff; proofs: Record<string, EditProof | undefined> }> {
  const project = await newProject('', config);
  const run = (at: 0 | 1): Promise<RunDiff> => {
    const nodes = Object.entries(edits).map(([name, versions]) => {
      const version = versions[at];
      const { sql, gives = sql, ...rest } = typeof version === 'string' ? { sql: version } : version;
      const query = gives && `${WITH_INPUTS} from (${gives})`;
      return [name, { sql, query, dependsOn: ['orders', 'shops'], ...rest }];
    });
    return project.run({ orders: ORDERS, shops: SHOPS, ...Object.fromEntries(nodes) });
  };
  await run(0);
  const report = await run(1);
  return { report, proofs: Object.fromEntries(report.nodes.map(({ name, proof }) => [name, proof?.edit])) };
}

const NOTHING = { added: 0, removed: 0, changed: 0, columns: [] };

test('a real edit has its exact effect, and only the lines that had it', async () => {
  const joined = (list: string, kind: string): string =>
    `select ${list}\nfrom orders o\n-- Not every shop has a title.\n${kind} shops s on s.shop = o.shop`;
  const totals = 'select shop, sum(price) as total from orders group by shop';
  const { proofs } = await edited({
    inner: [joined('o.id, s.title', 'left join'), joined('o.id + 0 as id, s.title', 'join')],
    keyless: ['select id, price from orders', 'select id, price * 100 as price from orders'],
    factor: ['select id, round(id * 16.09, 1) as km from orders', 'select id, round(id * 18.52, 1) as km from orders'],
    repeated: [
      { sql: 'select id, price from orders', key: 'id' },
      { sql: 'select id, price from orders, range(2)', key: 'id' },
    ],
    widened: ['select id from orders', 'select id, price from orders'],
    oneRow: ['select sum(price) as total from orders', 'select avg(price) as total from orders'],
    stamped: ['select id, now() as seen from orders', 'select id, now() - interval 2 hour as seen from orders'],
    unordered: [
      'select shop, id from orders qualify row_number() over (partition by shop order by id desc) = 1',
      'select shop, id from orders qualify row_number() over (partition by shop) = 1',
    ],
    ephemeral: [
      { sql: totals, gives: '', table: undefined },
      { sql: totals.replace('sum', 'max'), gives: '', table: undefined },
    ],
    reader: [
      { sql: 'from ephemeral', gives: totals, dependsOn: ['ephemeral'] },
      { sql: 'from ephemeral', gives: totals.replace('sum', 'max'), dependsOn: ['ephemeral'] },
    ],
  });
  expect(proofs).toMatchObject({
    inner: {
      basis: 'replay',
      effect: { ...NOTHING, rowsWithout: 200, rowsWith: 160, removed: 40 },
      lines: [{ line: 4 }],
    },
    keyless: {
      effect: { ...NOTHING, changed: 200, columns: [{ name: 'price', rows: 200, how: 'multiplied by 100' }] },
    },
    factor: { effect: { columns: [{ name: 'km', rows: 200, how: 'multiplied by about 1.151' }] } },
    repeated: { effect: { ...NOTHING, added: 200 } },
    widened: { effect: { ...NOTHING, addedColumns: ['price'] } },
    oneRow: { effect: { ...NOTHING, changed: 1, columns: [{ name: 'total', rows: 1 }] } },
    stamped: { effect: { changed: 200, columns: [{ name: 'seen', how: 'shifted by -2 hours' }] }, leftOut: [] },
    unordered: { effect: { changed: 10, columns: [{ name: 'id', rows: 10 }] } },
    ephemeral: { effect: { changed: 10, columns: [{ name: 'total', rows: 10 }] } },
  });
});

test('a refactor changes nothing, whatever the clock, chance, ties and the order of sums do', async () => {
  const backwards = '(from orders order by id desc)';
  const both = (sql: string): [string, string] => [sql, sql.replace('from orders', `from ${backwards}`)];
  const { proofs } = await edited({
    sums: both('select shop, sum(price / 7) as total, sum(id) as ids from orders group by shop'),
    rounded: both('select id // 4 as bucket, round(avg(price / 10), 2) as mean from orders group by 1'),
    clock: both('select id, current_timestamp as built_at, uuid() as token from orders'),
    ties: both('select id from orders order by id > 20, id < 11 limit 14'),
  });
  const harmless = { basis: 'replay', effect: NOTHING, lines: [] };
  expect(proofs).toMatchObject({
    sums: harmless,
    rounded: harmless,
    clock: { ...harmless, leftOut: ['built_at', 'token'] },
    ties: harmless,
  });
});

test('any type and another dialect are replayed', async () => {
  const typed = `select id, to_hours(id) as took, {tags: [email], price: price} as item, map {shop: price} as prices,
    (id * 1e15)::hugeint as wide, if(id = 3, 'nan'::double, price) as odd, to_timestamp(id) as seen, price::decimal(9, 2) as exact
    from orders`;
  const gives = 'select id as "ID", if(price > 5, price, 0) as "DEAR" from orders';
  const snowflake = (sql: string): Version => ({ sql, gives, dialect: 'snowflake' });
  const { proofs } = await edited({
    typed: [typed, `${typed} where id > 0`],
    reader: [
      {
        sql: 'select id, took * 2 as twice, item.tags[1] as tag from typed',
        gives: `select id, took * 2 as twice, item.tags[1] as tag from (${typed})`,
        dependsOn: ['typed'],
      },
      {
        sql: 'select id, took + took as twice, item.tags[1] as tag from typed',
        gives: `select id, took * 2 as twice, item.tags[1] as tag from (${typed})`,
        dependsOn: ['typed'],
      },
    ],
    framed: [
      { sql: 'select id from df', gives: 'select id from orders', dependsOn: ['orders'] },
      { sql: 'select df.id from df', gives: 'select id from orders', dependsOn: ['orders'] },
    ],
    far: [
      snowflake('select id, iff(price > 5, price, 0) as dear from orders'),
      snowflake('select id, case when price > 5 then price else 0 end as dear from orders'),
    ],
  });
  const harmless = { basis: 'replay', effect: NOTHING };
  expect(proofs).toMatchObject({ typed: harmless, reader: harmless, framed: harmless, far: harmless });
});

test('what a replay cannot show is no pass, and its reason holds no value', async () => {
  const gives = 'select id, price from orders';
  const { report, proofs } = await edited(
    {
      lying: [
        gives,
        { sql: 'select id, price * 1 as price from orders', gives: 'select id, -price as price from orders' },
      ],
      failing: [{ sql: 'select id, email::int as price from orders', gives }, gives],
      renamed: [{ sql: 'select id, cost as price from orders', gives }, gives],
      configured: [
        { sql: gives, gives: `${gives} limit 5`, config: { most: 5 } },
        { sql: gives, config: { most: null } },
      ],
    },
    { pipelines: { shop: { nodes: { orders: { mask: ['email'] } } } } },
  );
  expect(proofs).toMatchObject({
    lying: { basis: 'columns', reason: 'its SQL does not give its table in a replay', touches: { columns: ['price'] } },
    failing: { reason: 'the SQL fails in DuckDB (conversion error)' },
    renamed: { reason: 'the SQL names a column "cost" that its inputs do not have' },
    configured: { reason: 'its old SQL did not give its table in a replay' },
  });
  expect(JSON.stringify(proofs)).not.toContain('@example.com');
  expect(report.sources).toContain('configured');
});

test('SQL that writes or never ends changes nothing, and the check gives its verdict', async () => {
  const written = join((await newProject('')).folder, 'written.csv');
  const [all, none] = ['select id from orders', 'select id from orders where false'];
  const endless = 'with recursive n(id) as (select 1 union all select id from n) select max(id) as id from n';
  const { report, proofs } = await edited(
    {
      writes: [all, { sql: `copy orders to '${written}'`, gives: none }],
      loops: [all, { sql: endless, gives: none }],
    },
    { replays: { timeout: '2s' } },
  );
  expect(existsSync(written)).toBe(false);
  expect(proofs).toMatchObject({
    writes: { basis: 'none' },
    loops: { reason: expect.stringMatching(/took more than/) },
  });
  expect(findingsOf(report)).toEqual(expect.arrayContaining(['fail writes rowCount', 'fail loops rowCount']));
});

test.each([
  [{ enabled: false }, 'replays are turned off'],
  [{ maxRows: 100 }, 'orders has more than 100 rows'],
])('with %j, the parser speaks for the edit', async (replays, reason) => {
  const { proofs } = await edited(
    { t: ['select id, price from orders', 'select id, -price as price from orders'] },
    { replays },
  );
  expect(proofs['t']).toMatchObject({ basis: 'columns', reason, touches: { columns: ['price'], rows: false } });
});

test("the service's workers replay an edit and a refactor, and so does a comparison", async () => {
  const api = await startApi();
  const run = queuedRuns(api);
  const nodes = (days: number, from: string, factor: number) =>
    sqlNodes({
      raw: sales(days),
      clean: `select id, amount from ${from}`,
      priced: `select id,\n  amount * ${factor} as cents from clean`,
    });
  await run(nodes(2, 'raw', 100));
  const report = await run(nodes(3, '(select * from raw)', 10));
  const summary =
    'The cause is priced: line 2 changed 100 to 10, which changes cents in all 600 rows: divided by 10. ' +
    'A replay shows that the edit of clean changed nothing.';
  expect([findingsOf(report), report.summary]).toEqual([['fail priced logicChanged'], summary]);
  expect((await api.get('/v1/pipelines/shop/compare?from=1&to=2&wait=60')).json.summary).toBe(summary);
});

test('a slight edit warns, and an edit stays open through a run that describes no logic', async () => {
  const project = await newProject('');
  const nodes = (days: number, filter: string) => sqlNodes({ raw: sales(days), clean: `select * from raw${filter}` });
  for (const days of [2, 3, 4]) await project.run(nodes(days, ''));
  const slight = await project.run(nodes(5, ' where id > 2'));
  expect([findingsOf(slight), slight.findings[0]!.message]).toEqual([
    ['warn clean logicChanged'],
    'line 1 added the filter id > 2, which drops 3 of 1,000 rows (0.3%)',
  ]);
  const { raw, clean } = nodes(6, ' where id > 2');
  await project.run({ raw, clean: { ...clean, sql: undefined } });
  const open = await project.history.read((db) => openFindings(db, { pipeline: 'shop', environment: 'default' }));
  expect(open.map(({ rule }) => rule)).toEqual(['logicChanged']);
});
