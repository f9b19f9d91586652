import { asDuckDb, editedLines, groupKey, readLineage, tablesRead, touchedBy, type NodeSql } from './index.js';

const inputs = [
  { node: 'o', relation: '"shop"."main"."orders"', columns: ['id', 'cid', 'Amount', 'day'] },
  { node: 'model.shop.customers', columns: ['cid', 'name', 'tags'] },
  { node: 'fx', table: '/lake/fx.parquet', columns: ['day', 'rate'] },
];
const q = (sql: string, dialect?: string): NodeSql => ({ sql, dialect, inputs });

/** `=` marks a copy, `~` a volatile column, and the row edges follow the bar. */
async function edges(sql: string, dialect?: string, output?: string[]): Promise<string | undefined> {
  const lineage = await readLineage(q(sql, dialect), output);
  const names = (refs: { column: string }[]): string => refs.map(({ column }) => column).join(',');
  const columns = lineage?.columns.map((c) => `${c.name}${c.isVolatile ? '~' : c.isCopy ? '=' : '<'}${names(c.from)}`);
  return lineage && `${columns?.join(' ')} | ${names(lineage.rows)}`.trim();
}

test.each([
  ['select id, amount * rate as eur from orders join fx using (day)', 'id=id eur<rate,Amount | day,day'],
  ['with a as (select * exclude (day, cid) from orders where day > 1) from a', 'id=id Amount=Amount | day'],
  [
    'select * replace (amount + cid as id) rename (day as d) from orders',
    'id<Amount,cid cid=cid Amount=Amount d=day |',
  ],
  [
    'select cid, sum(amount) filter (where id > 1) s from orders group by all having max(day) > 1',
    'cid=cid s<Amount,id | cid,day',
  ],
  ['select sum(amount) over w s from orders window w as (partition by cid order by day)', 's<Amount,cid,day |'],
  ['select id from orders qualify row_number() over (partition by cid) = 1', 'id=id | cid'],
  ['select amount // 2 as h, h + id as g from orders', 'h<Amount g<Amount,id |'],
  ['select (select max(rate) from fx where fx.day = o.day) r from orders o', 'r<day,rate,day |'],
  ['select id from orders where cid in (select cid from customers where name > 1)', 'id=id | cid,name,cid'],
  ['select id from orders o where exists (select * from fx where day = o.id)', 'id=id | day,id'],
  ['select id from orders union all select rate from fx', 'id=rate,id |'],
  ['select id from orders union all by name select rate from fx', 'id<id rate<rate |'],
  ['select cid, from orders group by cid,', 'cid=cid | cid'],
  ['select * exclude (o.day, id, cid, amount) from orders o, fx', 'day=day rate=rate |'],
  ['select distinct cid from orders', 'cid=cid | cid'],
  ['select id from orders order by day', 'id=id |'],
  ['select id from orders order by day limit 1', 'id=id | day'],
  ['with a as (select now() t, random() r, current_date d from fx) select t::date x, r, d from a', 'x~ r~ d~ |'],
  ['select list_transform(tags, x -> x || name) l, c w from customers c', 'l<name,tags w<cid,name,tags |'],
  ['select unnest(tags) t from customers', 't<tags | tags'],
  ["select rate from read_parquet('/lake/fx.parquet')", 'rate=rate |'],
  ['with recursive r(a, b) as (select id, 0 from orders union all select b, a from r) select b from r', 'b<id | id'],
  ['with __dbt__cte__customers as (select x as name from raw) select name from __dbt__cte__customers', 'name=name |'],
  ['select 1 as id', undefined],
  ['select id from orders; select 1', undefined],
  ['select {{ a }} from', undefined],
])('readLineage: %s', async (sql, expected) => {
  expect(await edges(sql)).toBe(expected);
});

test.each([
  [
    'snowflake',
    'select AMOUNT as x, f.value y from SHOP.MAIN.ORDERS, lateral flatten(input => cid) f',
    'X=Amount Y<cid | cid',
  ],
  ['bigquery', 'select date_trunc(name, month) x, t y from `p.d.customers` c, c.tags t', 'X<name Y<tags | tags'],
  ['databricks', 'select name x, t y from customers lateral view explode(tags) e as t', 'X=name Y<tags | tags'],
  ['postgres', 'select distinct on (cid) id x, amount::int y from orders order by cid, day', 'X=id Y<Amount | cid,day'],
  ['trino', 'select name x, t y from customers cross join unnest(tags) u(t)', 'X=name Y<tags | tags'],
  ['spark', 'insert into t select id, day from orders', 'X=id Y=day |'],
  ['duckdb', 'select day as x, sum(amount) from orders group by 1', 'X=day Y<Amount | day'],
  ['duckdb', 'pivot orders on day using sum(amount) group by cid', expect.stringMatching(/^X<Amount,cid,day/)],
])('readLineage in %s: %s', async (dialect, sql, expected) => {
  expect(await edges(sql, dialect, ['X', 'Y'])).toEqual(expected);
});

test('readLineage follows columns that each CTE reads twice, without doubling its work', async () => {
  const columns = Array.from({ length: 10 }, (_, at) => `c${at}`);
  const list = columns.map((name) => `${name} + ${name} as ${name}`).join();
  const ctes = Array.from({ length: 30 }, (_, at) => `t${at + 1} as (select ${list} from t${at})`);
  const lineage = await readLineage({ sql: `with ${ctes.join()} from t30`, inputs: [{ node: 't0', columns }] });
  expect(lineage?.columns.at(-1)).toEqual({ name: 'c9', from: [{ node: 't0', column: 'c9' }] });
});

test('SQL that is nested too deeply is unreadable, and the next is read', async () => {
  expect(await edges(`select ${'('.repeat(5000)}1${')'.repeat(5000)} a`)).toBeUndefined();
  expect(await edges('select id from orders')).toBe('id=id |');
});

const BASE =
  'select o.cid, sum(amount) s from orders o join fx f on f.day = o.day where id > 1 and rate > 0 group by o.cid';

test.each([
  [BASE, `with x as (${BASE}) select s, cid from x`, ''],
  [
    BASE,
    'select cid, SUM(a.amount) as s from fx b inner join orders a using (day) where (rate > 0) and id > 1 group by 1',
    '',
  ],
  [
    BASE,
    'with a as (from orders where id > 1) select cid, sum(amount) s from a join fx on a.day = fx.day and rate > 0 group by all',
    '',
  ],
  ['select (id + 1) * 2 x from orders', 'select y * 2 x from (select id + 1 y from orders)', ''],
  [BASE, BASE.replace('sum', 'avg'), 's'],
  [BASE, BASE.replace('join', 'left join'), 'rows'],
  [BASE, BASE.replace('> 1', '>= 1'), 'rows'],
  ['select id, cid from orders', 'select id, day from orders', 'day cid'],
  ['select (id + 1) * 2 x from orders', 'select id + 1 * 2 x from orders', 'x'],
  ['select id // 2 x from orders', 'select id / 2 x from orders', 'x'],
  ["select id = 'a' x from orders", "select id = 'A' x from orders", 'x'],
  ['select id::decimal(9,2) x from orders', 'select id::decimal(9,1) x from orders', 'x'],
  ['select 1 x from orders', 'select 1 x, count(*) n from orders', 'x n rows'],
  [
    'select a.id from orders a join orders b on a.cid = b.id',
    'select b.id from orders a join orders b on a.cid = b.id',
    'id',
  ],
  [
    'from (select id, rank() over (order by day) r from orders) where id > 1',
    'select id, rank() over (order by day) r from orders where id > 1',
    'r',
  ],
  ['from (from orders limit 5) where id > 1', 'from orders where id > 1 limit 5', 'rows'],
  [
    'select coalesce(rate, 0) r from orders left join fx using (day)',
    'select r from orders left join (select day, coalesce(rate, 0) r from fx) using (day)',
    'r',
  ],
  [
    'select id from orders left join fx on id = rate and rate > 1',
    'select id from orders left join fx on id = rate where rate > 1',
    'rows',
  ],
  [
    'select id from orders o where exists (from orders i where i.id = o.cid)',
    'select id from orders o where exists (from orders i where i.id = i.cid)',
    'rows',
  ],
  ['select list(id) l from (from orders order by day)', 'select list(id) l from (from orders order by cid)', 'l'],
  ['select id from orders union all select 1', 'select id from orders union select 1', 'rows'],
  ['select name from a.customers', 'select name from b.customers', 'name rows'],
  ['select id from orders', 'select id from orders using sample 5', 'rows'],
])('touchedBy: %s, to %s', async (before, after, expected) => {
  const touched = await touchedBy(q(before), q(after));
  expect(touched && [...touched.columns, ...(touched.rows ? ['rows'] : [])].join(' ')).toBe(expected);
});

test.each([
  ['select a, b, sum(c) s from t group by 1, 2', ['a', 'b']],
  ['select lower(a) x, now() n, sum(c) s, product(c) p from t group by all', ['x']],
  [
    'with f as (select t.a + 1 x, count(*) n from t group by x), g as (select * from f) select x y from g where n > 1 limit 3',
    ['y'],
  ],
  ['select t.a, count(*) n from t join u on t.k = u.k group by a', ['a']],
  ['select a, sum(c) s from t group by a, b', undefined],
  ['select lower(a) a, sum(c) s from t group by a', undefined],
  ['select a, sum(c) s from t group by rollup (a)', undefined],
  ['select a from t group by a union all select a from u group by a', undefined],
  ['select g.a from (select a from t group by a) g join u using (a)', undefined],
  ['select a, unnest(list(b)) b from t group by a', undefined],
])('groupKey: %s', async (sql, expected) => {
  expect(await groupKey({ sql })).toEqual(expected);
});

test('tablesRead tells tables from CTEs, and leaves a name in another schema unresolved', async () => {
  const sql = "with orders as (from MAIN.Orders) from orders, mart.orders, customers, 'fx.parquet'";
  expect(await tablesRead(q(sql))).toEqual([
    { parts: ['MAIN', 'Orders'], node: 'o' },
    { parts: ['mart', 'orders'], node: undefined },
    { parts: ['customers'], node: 'model.shop.customers' },
    { parts: ['fx.parquet'], node: 'fx' },
  ]);
});

test.each([
  [
    'duckdb',
    `create table x as (select '😀', main.orders.id // 2 from "shop"."main"."orders"); -- end`,
    { sql: `select '😀', orders.id // 2 from t_o as "orders"` },
  ],
  ['duckdb', "from read_parquet('/lake/fx.parquet') f, '/lake/fx.parquet'", { sql: 'from t_fx f, t_fx as "fx"' }],
  [
    'snowflake',
    'select iff(o.id > 1, 1, 0) from main.orders o',
    { sql: 'SELECT CASE WHEN o.id > 1 THEN 1 ELSE 0 END FROM t_o AS o' },
  ],
  ['bigquery', 'select id from `shop.main.orders`', { sql: 'SELECT id FROM t_o AS "orders"' }],
  ['duckdb', 'from other', { reason: 'its SQL reads other, which is not among its inputs' }],
  ['duckdb', 'delete from orders', { reason: 'its SQL is not one SELECT' }],
])('asDuckDb from %s: %s', async (dialect, sql, expected) => {
  expect(await asDuckDb(q(sql, dialect), (node) => `t_${node}`)).toEqual(expected);
});

const FLIGHTS = `select f.id,
  round(distance * 1.609, 1) as km,
  avg(arr_delay) as delay -- late
from {{ ref('flights') }} f
left join weather w on w.origin = f.origin
  and w.hour = f.hour
group by 1, 2`;

test.each([
  ['left join', 'join', 5, 'turned a left join into an inner one'],
  ['group by', 'where dep_delay is not null\ngroup by', 7, 'added the filter dep_delay is not null'],
  ['1.609', '1.852', 2, 'changed 1.609 to 1.852'],
  ['w.origin = f.origin\n  and ', '', 5, 'dropped the condition w.origin = f.origin'],
  ['arr_delay', 'dep_delay', 3, 'changed avg(arr_delay) to avg(dep_delay)'],
  ['as km,', 'as km,\n  f.dest,', 3, 'added the column f.dest'],
  ['select', 'select distinct', 1, 'added distinct'],
  ['group by', 'join planes p using (tail)\ngroup by', 7, 'added an inner join to planes p'],
])('editedLines: %s, to %s', async (old, now, line, did) => {
  const after = FLIGHTS.replace(old, now);
  expect(await editedLines(FLIGHTS, after)).toEqual([{ line, did, only: after, without: FLIGHTS }]);
});

test.each([
  ['a CTE', /totals/g, 'sums', 1, 'renamed totals to sums'],
  ['an alias', /\bo\b/g, 'ord', 3, 'renamed o to ord'],
])('editedLines takes the renaming of %s as one hunk, apart from an edit among it', async (_, old, now, line, did) => {
  const before = `with totals as (select id, sum(n) as n from items group by id)
    select o.id, totals.n
    from orders o
    left join totals on totals.id = o.id`;
  const [renamed, joined] = [before.replace(old, now), before.replace('left join', 'join')];
  const after = joined.replace(old, now);
  expect(await editedLines(before, after)).toEqual([
    { line, did, only: renamed, without: joined },
    { line: 4, did: 'turned a left join into an inner one', only: after, without: renamed },
  ]);
});

test.each([
  ['a table', 'select old.id from old'],
  ['a schema', 'select old.id from old.t old'],
  ['a CTE that hides a table', 'with old as (select * from old) select * from old'],
  ['an alias that is a column too', 'select old from t old'],
  ['a column', 'select 1 as old from t'],
])('editedLines takes another name for %s as no mere renaming', async (_, before) => {
  const hunks = await editedLines(before, before.replaceAll('old', 'fresh'));
  expect(hunks.map(({ did }) => did).join()).toMatch(/^(?!.*renamed).+/);
});

test('editedLines keeps two edits apart, and takes formatting for none', async () => {
  const [one, other] = [FLIGHTS.replace('1.609', '2'), FLIGHTS.replace('left join', 'join')];
  expect(await editedLines(FLIGHTS, one.replace('left join', 'join'))).toMatchObject([
    { only: one, without: other },
    { only: other, without: one },
  ]);
  expect(
    await editedLines(FLIGHTS, `/* new */ ${FLIGHTS.replace('select', 'SELECT\n').replace('{{ ', '{{')};`),
  ).toEqual([]);
});

test.each([
  ['asc', 'desc', 'changed by ordered_at asc to by ordered_at desc'],
  [' asc', ' asc, id', 'changed ordered_at asc to ordered_at asc, id'],
])('editedLines shows the difference at the end of a long expression: %s, to %s', async (old, now, did) => {
  const before = `select row_number() over (
    partition by customer_id
    order by ordered_at asc
  ) as number from orders`;
  expect(await editedLines(before, before.replace(old, now))).toMatchObject([{ line: 3, did }]);
});
