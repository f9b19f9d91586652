import { join } from 'node:path';
import { diffReport } from '#datasets';
import { profileNode, profileTable } from '#profile';
import { NodeConfig } from '#model';
import { writeParquet } from '../support/parquet.js';
import { newProject } from '../support/project.js';
import { queryTables } from '../support/query-tables.js';

const node = (settings: object) => ({ pipelines: { shop: { nodes: { orders: settings } } } });
const project = (settings: object) => newProject('', node(settings));
const told = ({ findings }: any) =>
  findings.map(({ severity, rule, segment }: any) =>
    [severity, rule, ...Object.values(segment ?? {}).map(String)].join(' '),
  );

/** 40 countries of 50 rows each, the last of them NULL, and one of 2 rows. */
const sales = (where = 'true') => `select * from (
  select i as id, case when i >= 2000 then 'rare' else nullif('c' || i % 40, 'c39') end as country,
    10::decimal(9, 2) as amount, 'secret' || i as email from range(2002) t(i)) where ${where}`;

describe('segments', () => {
  test('a country that vanishes fails, NULL too, and a rare one stays quiet', async () => {
    const shop = await project({ key: 'id', by: 'country' });
    await shop.run({ orders: sales() });
    const report = await shop.run({ orders: sales(`country not in ('c7', 'rare')`) });
    expect(
      told(report)
        .filter((line: string) => line.includes('rowCount'))
        .sort(),
    ).toEqual(['fail rowCount c7', 'fail rowCount null']);
    expect(JSON.stringify(report.findings.map(({ segment }) => segment))).not.toContain('rare');
  });

  test('past the bound it warns, and a large segment is still seen to vanish or shrink', async () => {
    const shop = await project({ by: 'country', maxSegments: 3, rules: { categoryVanished: 'off' } });
    const first = await shop.run({ orders: sales() });
    expect(first.nodes[0]!.table!.error).toBeNull();
    expect(first.nodes[0]!.table!.warnings).toEqual([
      { code: 'too_many_segments', message: expect.stringContaining('41 segments by country, and only the largest 3') },
    ]);
    const broken = sales(`coalesce(country, '') not in ('c0', 'c1', 'c9') or id = 1`);
    for (const _ of [1, 2])
      expect(told(await shop.run({ orders: broken })).sort()).toEqual(['fail rowCount c0', 'fail rowCount c1']);
  });

  test('a misspelt column is an error, and a dropped one a finding', async () => {
    const shop = await project({ by: 'contry' });
    const typo = await shop.run({ orders: sales() });
    expect(typo.status).toBe('error');
    expect(typo.nodes[0]!.table!.error!.message).toMatch(/yaml:5:9: "by" names "contry".*Did you mean "country"/);
    shop.configure(node({ by: 'country' }));
    const dropped = await shop.run({ orders: `select * exclude country from (${sales()})` });
    expect([dropped.status, ...told(dropped)]).toEqual(['fail', 'fail columnRemoved']);
    expect(dropped.nodes[0]!.table!.warnings.map(({ code }) => code)).toContain('segments_unavailable');
  });

  test('a masked column names no segment, even in runs from before the mask', async () => {
    const shop = await project({ by: 'country' });
    await shop.run({ orders: sales() });
    await shop.run({ orders: sales(`country is distinct from 'c7'`) });
    shop.configure(node({ by: 'country', mask: 'country' }));
    await expect(shop.context()).rejects.toThrow('orders.by names the masked column "country"');
    shop.configure(node({ mask: 'country' }));
    expect(JSON.stringify(await shop.compare(1, 2))).not.toContain("'c7'");
  });

  test('diff --rules applies the segments and measures of the node that has the table', async () => {
    const measures = { revenue: { sql: 'sum(amount)', warn: '1%' } };
    const shop = await project({ table: 'new.parquet', by: 'country', measures, rules: { categoryVanished: 'off' } });
    const [left, right] = [join(shop.folder, 'old.parquet'), join(shop.folder, 'new.parquet')];
    await writeParquet(left, sales());
    await writeParquet(right, sales(`country is distinct from 'c7'`));
    const report = await diffReport(left, right, { rules: true, config: (await shop.context()).config });
    expect(told(report).sort()).toEqual(['fail rowCount c7', 'warn measures.revenue']);
  });
});

describe('measures', () => {
  test('bad SQL hides no other finding, loses no snapshot and mends nothing', async () => {
    const revenue = { sql: `sum(amount) filter (where country <> 'rare')`, warn: 'off', fail: '10%' };
    const shop = await project({ measures: { revenue } });
    await shop.run({ orders: sales() });
    const open = await shop.run({ orders: sales('id < 1000') });
    expect(told(open)).toContain('fail measures.revenue');
    shop.configure(node({ measures: { revenue: { ...revenue, sql: 'sum(amont)' } } }));
    const bad = await shop.run({ orders: sales('id < 1000') });
    expect([bad.status, ...told(bad)]).toEqual(['error', 'fail rowCount', 'fail checkFailed']);
    expect(bad.nodes[0]!.table).toMatchObject({ status: 'error', rows: { added: 0 } });
    expect(bad.nodes[0]!.table!.error!.message).toMatch(/yaml:6:11: "measures.revenue" names "amont".*"amount"/);
    shop.configure(node({ measures: { revenue } }));
    const again = await shop.run({ orders: sales('id < 1000') });
    expect(again.findings.map(({ id }) => id)).toEqual(open.findings.map(({ id }) => id));
  });
});

describe('profileNode', () => {
  const { engine, tableOf } = queryTables();
  const profile = async (query: string, settings: object) =>
    profileNode(engine(), await tableOf(query), NodeConfig.parse(settings));

  test.each([
    ['(select count(*) from duckdb_settings())', 'may not hold a subquery'],
    [`count(*) from read_text('driftline.yaml')`, 'holds more than one expression'],
    ['count(*); select 1', 'holds more than one expression'],
    [`max(length(current_setting('threads')))`, 'may not call current_setting()'],
    [`count(*) filter (where getenv('HOME') > '')`, 'may not call getenv()'],
    ['sum(amount order by (select 1))', 'may not hold a subquery'],
    ['max(length(email))', 'names the masked column "email"'],
    [`count(*) filter (where email < 'm')`, 'names the masked column "email"'],
    ['count(columns(*))', 'may not hold * or COLUMNS'],
    ['count(c3)', 'names "c3", which is no column'],
    ['sum(amount) over ()', 'may not hold a window function'],
    ['amount', 'holds no aggregate'],
    ['sum(amount) + id', 'a column stands outside any aggregate'],
    ['max(country)', 'gives VARCHAR, not a number'],
  ])('refuses the measure %s', async (sql, reason) => {
    const found = await profile(sales('id < 9'), { mask: 'email', measures: { m: { sql } } });
    expect(found.measures).toBeUndefined();
    expect(found.unmeasured![0]!.message).toMatch(/^"measures.m" /);
    expect(found.unmeasured![0]!.message).toContain(reason);
  });

  test('a segment has the profile that its rows would have alone, and its own measures', async () => {
    const rows = `select i % 50 as id, i % 2 as a, nullif(i % 3, 0) as b, i * 1000.0::double ** (i % 2 * 4) as x,
      'secret' as email from range(300) t(i)`;
    const settings = { key: ['id'], mask: ['email'] };
    const measures = { n: { sql: 'count(*)' }, none: { sql: 'sum(x) filter (where x < 0)' } };
    const { segments } = await profile(rows, { ...settings, by: ['a', 'b'], measures });
    const { profile: part } = segments!.items.find(({ values }) => values.a === '0' && values.b === null)!;
    const alone = await profileTable(engine(), await tableOf(`from (${rows}) where a = 0 and b is null`), settings);
    alone.columns[3]!.top = [];
    const values = { n: { ...measures.n, value: 50 }, none: { ...measures.none, value: null } };
    expect(part).toEqual({ ...alone, repeatedKeys: 25, measures: values });
    expect(JSON.stringify(segments)).not.toContain('secret');
  });

  test('a large table is counted exactly where the config sets distinctCount', async () => {
    const rows = `select i as a, i as b, (i < 10) as few, i::varchar as email from range(100001) t(i)`;
    const columns = { a: { rules: { distinctCount: { warn: '1%' } } } };
    const found = await profile(rows, { columns, by: 'few', mask: 'email' });
    const counts = [found, ...found.segments!.items.map((item) => item.profile)].map((part) =>
      part.columns.map(({ distinct, distinctIsExact }) => distinctIsExact && distinct),
    );
    expect(counts).toEqual([
      [100_001, false, 2, false],
      [99_991, false, 1, false],
      [10, 10, 1, 10],
    ]);
  });

  test('an empty table has no segments', async () => {
    const found = await profile(sales('false'), { by: 'country', measures: { n: { sql: 'count(*)' } } });
    expect([found.segments, found.measures!.n!.value]).toEqual([{ by: ['country'], total: 0, items: [] }, 0]);
  });
});
