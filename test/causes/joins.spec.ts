import { join } from 'node:path';
import type { Proof, Question } from '#model';
import { prove, type NodeVersion } from '#replay';
import { joinSentence } from '#report';
import { Engine } from '#engine';
import { openTable, pinTable } from '#sources';
import { tempFolder } from '../support/folders.js';
import { writeParquet } from '../support/parquet.js';
import { newProject } from '../support/project.js';

interface Trial {
  /** The inputs' rows at the baseline, and those that differ today. */
  before?: Record<string, string>;
  after?: Record<string, string>;
  sql?: string;
  oldSql?: string;
  masks?: Record<string, string[]>;
  /** Nodes with SQL and no table. */
  views?: Record<string, string>;
}

/** A hundred sales a day, in ten shops. No list has shop S9, so a tenth of the sales never match. */
const sales = (days: number): string => `
  select i as id, date '2026-01-01' + (i // 100)::int as day, 'S' || (i % 10) as shop, i % 7 as amount
  from range(${days * 100}) t(i)`;
const salesWith = (shop: string): string =>
  `select * replace (if(id >= 300, ${shop}, shop) as shop) from (${sales(4)})`;
const shops = `select 'S' || i as code, 'Shop ' || i as title, i % 2 as region from range(9) t(i)`;
const shopTwice = `${shops} union all select 'S3', 'Old shop', 1`;
const rates = (days: number): string =>
  `select date '2026-01-01' + d::int as day, 'S' || s as shop, 1.5 as rate from range(${days}) a(d), range(10) b(s)`;
const items = (days: number): string => `select i // 3 as sale, i as item from range(${days * 300}) t(i)`;

const LEFT = 'select s.*, h.title from sales s left join shops h on h.code = s.shop';
const INNER = LEFT.replace('left join', 'join');
const RATED = 'select id, rate from sales s left join rates r on r.day = s.day and r.shop = s.shop';
const withRates = { sales: sales(3), rates: rates(3) };
const withItems = { sales: sales(3), items: items(3) };

const overTables = (tables: Record<string, string>, select: string): string =>
  `with ${Object.entries(tables)
    .map(([name, rows]) => `${name} as (${rows})`)
    .join(', ')} from (${select})`;

/** Replays a node `out`. By default it joins shops to sales, which have gained an ordinary day. */
async function proofOf(trial: Trial, inputs: Question['inputs'] = []): Promise<Proof> {
  const { before = { sales: sales(3), shops }, sql = LEFT, oldSql = sql, masks = {}, views = {} } = trial;
  const after: Record<string, string> = { ...before, sales: sales(4), ...trial.after };
  const folder = tempFolder();
  const versionsOf =
    (when: string, tables: Record<string, string>, select: string, engine: Engine) =>
    async (name: string): Promise<NodeVersion> => {
      const text = name === 'out' ? select : views[name];
      const dependsOn = text === undefined ? [] : Object.keys({ ...tables, ...views }).filter((one) => one !== name);
      const version = {
        node: { name, status: 'success' as const, dependsOn },
        sql: text,
        options: { mask: masks[name] },
      };
      if (name in views) return version;
      const [path, stamp] = [
        join(folder, `${name}-${when}.parquet`),
        tables[name] ?? overTables({ ...tables, ...views }, select),
      ];
      await writeParquet(path, stamp);
      const open = async (reader: Engine) => openTable(reader, await pinTable(reader, path));
      return { ...version, rows: { stamp, open, columns: (await open(engine)).columns.map((column) => column.name) } };
    };
  const run = new Map<string, Record<'now' | 'baseline', NodeVersion>>();
  await Engine.with({}, async (engine) => {
    const [now, baseline] = [versionsOf('now', after, sql, engine), versionsOf('baseline', before, oldSql, engine)];
    for (const name of [...Object.keys({ ...after, ...views }), 'out'])
      run.set(name, { now: await now(name), baseline: await baseline(name) });
  });
  const question = { edit: oldSql !== sql, joins: inputs.length === 0, inputs };
  return prove({ run, name: 'out', question, hasOtherEdit: false }, {});
}

test('a fault gives its input, rows and keys', async () => {
  expect((await proofOf({ after: { shops: shopTwice } })).joins).toEqual([
    {
      kind: 'fannedOut',
      input: 'shops',
      on: ['code'],
      rows: 40,
      drops: false,
      keyCount: 1,
      keys: [{ code: 'S3' }],
      by: 'shops',
    },
  ]);
});

test.each<[string, Trial, string[]]>([
  ['the usual misses', {}, []],
  ['a row that was always there twice', { before: { sales: sales(3), shops: shopTwice } }, []],
  [
    'one to many by design',
    { before: withItems, after: { items: items(4) }, sql: 'from sales join items on sale = id' },
    [],
  ],
  [
    'a search for rows with no match',
    { after: { sales: salesWith('lower(shop)') }, sql: `${LEFT} where h.code is null` },
    [],
  ],
  [
    'a lookup lost keys',
    { after: { shops: `${shops} where i > 1` }, sql: INNER },
    ['shops: 80 rows have no match in shops on code (S0 and S1), so they are dropped'],
  ],
  [
    'keys in lower case, and NULL',
    { after: { sales: salesWith(`if(id % 10 < 3, null, lower(shop))`) } },
    ['sales: 100 rows have no match in shops on code (NULL, s3 and 6 more keys)'],
  ],
  [
    'bad keys in a table whose every row is rewritten',
    { after: { sales: `select * replace (amount + 1 as amount) from (${salesWith(`if(id % 10 < 2, 'X', shop)`)})` } },
    ['sales: 30 rows have no match in shops on code (X and S9)'],
  ],
  [
    'a fault on each side',
    { after: { sales: salesWith(`shop || ' '`), shops: `${shops} where i > 0` } },
    [
      'shops: 30 rows have no match in shops on code (S0)',
      'sales: 100 rows have no match in shops on code ("S0 ", "S1 " and 8 more keys)',
    ],
  ],
  [
    "today's rates are missing",
    { before: withRates, sql: 'select id, rate from sales left join rates using (day, shop)' },
    ['rates: 100 rows have no match in rates on day and shop ((2026-01-04, S0), (2026-01-04, S1) and 8 more keys)'],
  ],
  [
    'the lookup is written first',
    { after: { shops: shopTwice }, sql: 'select id, title from shops, sales where code = shop' },
    ['shops: shops has code S3 more than once, so the join adds 40 rows'],
  ],
  [
    'a right join, of which a filter keeps one day',
    {
      after: { shops: shopTwice },
      sql: 'select id, title from shops right join sales on upper(code) = upper(shop) where day = (select max(day) from sales)',
    },
    ['shops: shops has code S3 more than once, so the join adds 10 rows'],
  ],
  ['a filter removes the second copy', { after: { shops: shopTwice }, sql: `${INNER} where title like 'Shop%'` }, []],
  [
    'one of two inputs of a CTE',
    {
      before: { sales: sales(3), shops, regions: `select i as region, 'R' as label from range(2) t(i)` },
      after: {
        shops: `${shops} union all select 'S20', 'New shop', 0`,
        regions: `select i as region, 'R' as label from range(2) t(i) union all select 1, 'Again'`,
      },
      sql: `with places as (select code, label from shops natural join regions)
        select * from (select id, label from sales left join places on code = shop)`,
    },
    ['regions: regions has region 1 more than once, so the join adds 4 rows'],
  ],
  [
    'the lookup is a view',
    { after: { shops: shopTwice }, views: { places: 'select * from shops' }, sql: LEFT.replace('shops', 'places') },
    ['places: places has code S3 more than once, so the join adds 40 rows'],
  ],
  [
    'left became inner',
    { oldSql: LEFT, sql: INNER },
    ['out: 40 rows have no match in shops on code (S9), so they are dropped'],
  ],
  [
    'a filter made it inner',
    { oldSql: LEFT, sql: `${LEFT} where h.region >= 0` },
    ['out: 40 rows have no match in shops on code (S9), so they are dropped'],
  ],
  [
    'a condition was lost',
    { before: withRates, after: { rates: rates(4) }, oldSql: RATED, sql: RATED.replace(' and r.shop = s.shop', '') },
    ['out: rates has day 2026-01-01, 2026-01-02 and 2 others more than once, so the join adds 3,600 rows'],
  ],
  [
    'a condition was added',
    { oldSql: LEFT, sql: `${LEFT} and h.title <> 'Shop 2'` },
    ['out: 40 rows have no match in shops on code (S2)'],
  ],
  [
    'an edit elsewhere',
    { oldSql: INNER, sql: 'select s.*, title from shops join sales s on code = shop where amount > 0' },
    [],
  ],
  [
    'a mask on the other side, under another name',
    {
      after: { shops: shopTwice },
      masks: { sales: ['shop'] },
      sql: 'with s as (select id, shop as place from sales) select id, title from s left join shops on code = place',
    },
    ['shops: shops has 1 value of code more than once, so the join adds 40 rows'],
  ],
  [
    'a mask on a column that is renamed by its place',
    {
      after: { shops: shopTwice },
      masks: { shops: ['code'] },
      sql: 'select id, b from sales left join shops h(a, b) on a = shop',
    },
    ['shops: shops has 1 value of a more than once, so the join adds 40 rows'],
  ],
  [
    'a mask on another column',
    { after: { shops: shopTwice }, masks: { shops: ['title'] } },
    ['shops: shops has code S3 more than once, so the join adds 40 rows'],
  ],
])('%s', async (_, trial, expected) => {
  const { joins } = await proofOf(trial);
  expect(joins?.map((fault) => `${fault.by}: ${joinSentence(fault)}`)).toEqual(expected);
});

describe("each input's effect", () => {
  const retitled = `select * replace (if(code = 'S1', 'Closed', title) as title) from (${shops})`;
  const inTitles = { rowsWithout: 400, rowsWith: 400, added: 0, changed: 40, columns: [{ name: 'title', rows: 40 }] };

  test('is free of what the others did', async () => {
    const { inputs } = await proofOf({ after: { shops: retitled } }, ['sales', 'shops']);
    expect(inputs).toMatchObject([
      { node: 'sales', effect: { rowsWithout: 300, rowsWith: 400, added: 100, removed: 0, changed: 0 } },
      { node: 'shops', effect: inTitles },
    ]);
  });

  test('of a view is that of the tables under it', async () => {
    const views = { places: 'select * from shops' };
    const { inputs } = await proofOf({ after: { shops: retitled }, views, sql: LEFT.replace('shops', 'places') }, [
      'places',
    ]);
    expect(inputs).toMatchObject([{ node: 'places', effect: inTitles }]);
  });

  test('is left out where the SQL cannot read the input as it was', async () => {
    const after = { shops: `select *, 1 as floor from (${shops})` };
    const { inputs } = await proofOf({ after, oldSql: LEFT, sql: LEFT.replace('title', 'floor') }, ['shops', 'sales']);
    expect(inputs).toMatchObject([{ node: 'sales', effect: { added: 100 } }]);
  });
});

test.each([
  [[], 'In out, shops has code S3 more than once, so the join adds 30 rows.'],
  [['shop'], 'In out, shops has 1 value of code more than once, so the join adds 30 rows.'],
])("a check's summary names the join, with the mask %j", async (mask, sentence) => {
  const project = await newProject('', { pipelines: { shop: { nodes: { sales: { mask } } } } });
  const run = (lookup: string) =>
    project.run({
      sales: sales(3),
      shops: { query: lookup, key: 'code' },
      out: {
        sql: LEFT,
        query: overTables({ sales: sales(3), shops: lookup }, LEFT),
        key: 'id',
        dependsOn: ['sales', 'shops'],
      },
    });
  await run(shops);
  const { summary, sources } = await run(shopTwice);
  expect(sources).toEqual(['shops']);
  expect(summary).toContain(sentence);
});
