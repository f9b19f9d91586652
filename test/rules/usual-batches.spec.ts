import { join } from 'node:path';
import { listFindings } from '#history';
import { writeParquet } from '../support/parquet.js';
import { findingsOf, newProject } from '../support/project.js';

/** 200 sales a day, from day 0 (1 December 2025) to `last`. Each has the same values whenever it is written. */
const sales = (last: number, where = 'true') => `
  select * from (
    select i as id, date '2025-12-01' + (i // 200)::int as day, ['DE', 'FR', 'JP', 'US'][1 + (hash(i) % 4)::int] as country,
      round(20 + hash(i, 1) % 6000 / 100, 2) as price, 'c' || hash(i, 2) % 5000 || '@example.org' as contact
    from range(${200 * (last + 1)}) t(i)) where ${where}`;

/** Run n starts on n January, and has the sales up to the day before. */
const dayOf = (run: number) => 29 + run;
const inRun = (run: number) => `id // 200 = ${dayOf(run)}`;
const spoiled = (run: number, column: string, value: string, last = run) =>
  `select * replace (if(${inRun(run)}, ${value}, ${column}) as ${column}) from (${sales(dayOf(last))})`;

async function afterRuns(runs: number, config: object = {}, queryOf = (run: number) => sales(dayOf(run))) {
  const shop = await newProject('', config);
  for (let run = 1; run <= runs; run++) expect(findingsOf(await shop.run({ sales: queryOf(run) }))).toEqual([]);
  return shop;
}
const ofSales = (settings: object) => ({ pipelines: { shop: { nodes: { sales: settings } } } });
const told = ({ findings }: any) => findings.map(({ severity, column, rule }: any) => `${severity} ${column} ${rule}`);

describe('on the second run, with the earlier batches from the date column', () => {
  test.each([
    [
      'cents',
      spoiled(2, 'price', 'price * 100'),
      'fail price columnMean',
      /^price in the 200 new rows is about 100 times its usual size, with a median of [\d,]+ \(usually [\d.]+ to [\d.]+\)$/,
    ],
    [
      'NULLs',
      spoiled(2, 'price', 'if(id % 3 = 0, null, price)'),
      'fail price nullRate',
      /^price is NULL in 3\d(\.\d)?% of the 200 new rows \(usually 0%\)$/,
    ],
    ['NaN', spoiled(2, 'price', "if(id % 3 = 0, 'nan', price)"), 'fail price nullRate', /NaN/],
    ['a filler', spoiled(2, 'contact', "if(id % 2 = 0, 'N/A', contact)"), 'fail contact nullRate', /filler/],
    [
      'capitals',
      spoiled(2, 'contact', 'upper(contact)'),
      'fail contact textShape',
      /^contact has .* in (all|none) of the 200 new rows/,
    ],
    ['a turned sign', spoiled(2, 'price', '-price'), 'fail price columnMean', /^price is negative in all of/],
    [
      'a lost country',
      sales(dayOf(2), `not (${inRun(2)} and country = 'JP')`),
      /country categoryVanished/,
      /^country is 'JP' in none of/,
    ],
    ['no batch', sales(dayOf(1)), 'fail null rowCount', /^no new rows came \(usually 200\)$/],
    [
      'a batch twice',
      `${sales(dayOf(2))} union all ${sales(dayOf(2), inRun(2))}`,
      'fail null repeatedKeys',
      /^200 of the 400 new rows are exact copies/,
    ],
  ])('%s', async (_, query, finding, message) => {
    const report = await (await afterRuns(1)).run({ sales: query });
    const index = told(report).findIndex((one: string) => one.match(finding));
    expect(report.findings[index]?.message ?? told(report)).toMatch(message);
  });

  test.each([
    ['a key', { key: 'id' }],
    ['no rows kept', { snapshot: 'profile' }],
    ['a named time', { time: 'day' }],
  ])('with %s', async (_, settings) => {
    const report = await (await afterRuns(1, ofSales(settings))).run({ sales: spoiled(2, 'price', 'price * 1.6') });
    expect(told(report)).toEqual(['fail price columnMean']);
  });
});

test('with no rows kept and no time column, the batch is the files that came', async () => {
  const shop = await newProject('', ofSales({ snapshot: 'profile' }));
  const folder = join(shop.folder, 'parts');
  const statuses = [];
  for (const [run, factor] of [1, 1, 1, 100].entries()) {
    await writeParquet(
      join(folder, `${run}.parquet`),
      `select id, price * ${factor} as price from (${sales(run, `id // 200 = ${run}`)})`,
    );
    statuses.push(told(await shop.run({ sales: { table: 'parts' } })));
  }
  expect(statuses).toEqual([[], [], [], ['fail price columnMean']]);
});

describe('a serious fault', () => {
  const resolutions = async (shop: any) =>
    (await shop.history.read((db: any) => listFindings(db, {}, { limit: 9 }))).items.map((one: any) => one.resolution);

  test.each([
    ['with no key', {}],
    ['with a key', { key: 'id' }],
  ])('stays open while its rows are in the table, and its mending raises nothing, %s', async (_, settings) => {
    const shop = await afterRuns(3, ofSales(settings));
    for (const run of [4, 5, 6])
      expect(told(await shop.run({ sales: spoiled(4, 'price', 'price * 100', run) }))).toEqual([
        'fail price columnMean',
      ]);
    expect(told(await shop.compare(1, 6))).toEqual(['fail price columnMean']);
    for (const run of [7, 8]) expect(told(await shop.run({ sales: sales(dayOf(run)) }))).toEqual([]);
    expect(await resolutions(shop)).toEqual(['mended']);
    expect(told(await shop.compare(1, 8))).toEqual([]);
  });

  test('ends when it is accepted, and what was accepted is then usual', async () => {
    const shop = await afterRuns(2);
    const inCents = (run: number) =>
      `select * replace (if(id // 200 >= ${dayOf(3)}, price * 100, price) as price) from (${sales(dayOf(run))})`;
    expect((await shop.run({ sales: inCents(3) })).status).toBe('fail');
    await shop.accept(3);
    for (const run of [4, 5]) expect(told(await shop.run({ sales: inCents(run) }))).toEqual([]);
  });

  test('in the old rows is told with its column or its days, and ends when they are restored', async () => {
    const shop = await afterRuns(6);
    const gone = await shop.run({ sales: sales(dayOf(7), 'id // 200 not in (3, 4)') });
    expect(gone.summary).toMatch(
      /400 old rows vanished \(day 2025-12-04 to 2025-12-05\), which never happened in the last 5 runs/,
    );
    expect(told(await shop.run({ sales: sales(dayOf(8), 'id // 200 not in (3, 4)') }))).toEqual([
      'fail null rowsRemoved',
    ]);
    expect(told(await shop.run({ sales: sales(dayOf(9)) }))).toEqual([]);
    const rewritten = `select * replace (if(id < 150, price + 1, price) as price) from (${sales(dayOf(10))})`;
    expect(told(await shop.run({ sales: rewritten }))).toEqual(['fail price rowsChanged']);
  });

  test('in over half of the old rows is not told as if those were the whole table', async () => {
    const withNote = (run: number, lost = 'false') =>
      `select * exclude (id), if(${lost}, null, 'sold') as note, if(${lost}, null, 'shop') as place from (${sales(dayOf(run))})`;
    const shop = await afterRuns(3, {}, withNote);
    const { findings } = await shop.run({ sales: withNote(4, "country != 'DE'") });
    expect(findings.find(({ rule }) => rule === 'nullRate')!.message).toMatch(/ is NULL in .* of the 5,\d+ new rows/);
  });

  test('leaves a window with its rows', async () => {
    const window = (run: number, query = sales(dayOf(run))) => `from (${query}) where id // 200 > ${dayOf(run) - 4}`;
    const shop = await afterRuns(4, {}, window);
    const statuses = [];
    for (let run = 5; run <= 10; run++)
      statuses.push((await shop.run({ sales: window(run, spoiled(5, 'price', 'null', run)) })).status);
    expect(statuses).toEqual(['fail', 'fail', 'fail', 'fail', 'ok', 'ok']);
  });

  test('that is a missing batch ends when the rows come, though they come late', async () => {
    const shop = await afterRuns(3);
    expect(told(await shop.run({ sales: sales(dayOf(3)) }))).toEqual(['fail null rowCount']);
    for (const run of [5, 6]) expect(told(await shop.run({ sales: sales(dayOf(run)) }))).toEqual([]);
    expect(await resolutions(shop)).toEqual(['mended']);
  });
});

test('a warning that persists is raised on every run, and `sensitivity` moves its edge', async () => {
  const dearer = (run: number) =>
    `select * replace (if(id // 200 >= ${dayOf(2)}, round(price * 1.25, 2), price) as price) from (${sales(dayOf(run))})`;
  const shop = await afterRuns(1);
  for (let run = 2; run <= 10; run++)
    expect(told(await shop.run({ sales: dearer(run) }))).toEqual(['warn price columnMean']);
  shop.configure(ofSales({ columns: { price: { sensitivity: 'low' } } }));
  expect(told(await shop.run({ sales: dearer(11) }))).toEqual([]);
});

test('a day that is loaded twice does not pass as the rows that an earlier short day owed', async () => {
  const shop = await afterRuns(5);
  const withShortDay = (run: number) => sales(dayOf(run), `not (${inRun(6)} and id % 5 < 2)`);
  expect(told(await shop.run({ sales: withShortDay(6) }))).toEqual(['warn null rowCount']);
  expect(told(await shop.run({ sales: withShortDay(7) }))).toEqual([]);

  const twice = await shop.run({ sales: `${withShortDay(8)} union all ${sales(dayOf(8), inRun(8))}` });

  expect(told(twice)).toEqual(['fail null repeatedKeys']);
  expect(twice.findings[0].message).toMatch(/^200 of the 400 new rows are exact copies/);
});
