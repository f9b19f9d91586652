import { findingsOf, newProject } from '../support/project.js';

const HOUR_MS = 3_600_000;
const price = 'round(20 + hash(i, 1) % 6000 / 100, 2)';
const at = (hours: number) => ({ startedAt: new Date(Date.UTC(2026, 0, 1) + hours * HOUR_MS).toISOString() });

/** Checks runs 1 to `runs`, and gives those that raised anything. */
async function noisyRuns(runs: number, nodesOf: (run: number) => object, hoursOf = (run: number) => 24 * run) {
  const shop = await newProject('');
  const noisy = [];
  for (let run = 1; run <= runs; run++) {
    const report = await shop.run(nodesOf(run), at(hoursOf(run)));
    noisy.push(...report.findings.map(({ message }, index) => `${run}: ${findingsOf(report)[index]}: ${message}`));
  }
  return { shop, noisy };
}

/** 100 rows for each day up to the one before run `run`, which is on 1 + `run` January. */
const days = (run: number, where = 'true') => `
  from (select i as id, date '2025-12-01' + (i // 100)::int as day, ${price} as price from range(${100 * (31 + run)}) t(i))
  where ${where}`;

test('a shop that is closed on Sundays is quiet then, and not on a Tuesday', async () => {
  const open = (run: number) => days(run, 'dayofweek(day) <> 0');
  const { shop, noisy } = await noisyRuns(12, (run) => ({ sales: open(run) }));
  expect(noisy).toEqual([]);
  expect(findingsOf(await shop.run({ sales: open(12) }, at(24 * 13)))).toEqual(['fail sales rowCount']);
});

test('a rerun, a run that was missed and late rows are no faults', async () => {
  // A tenth of the rows come two days late.
  const late = (day: number) => days(day, `id % 10 > 0 or id // 100 < ${29 + day}`);
  const schedule = [
    [1, 24],
    [2, 48],
    [3, 72],
    [3, 73],
    [4, 96],
    [7, 168],
    [8, 192],
  ] as const;
  const { noisy } = await noisyRuns(
    7,
    (run) => ({ sales: late(schedule[run - 1]![0]) }),
    (run) => schedule[run - 1]![1],
  );
  expect(noisy).toEqual([]);
});

test('hourly runs know the night from the day', async () => {
  const hours = (last: number) => `
    select i as id, timestamp '2025-12-22' + to_seconds(i * 18) as sold_at, ${price} as price from range(${200 * (240 + last)}) t(i)
    where hour(sold_at) between 6 and 20 or i % 20 = 0`;
  const { shop, noisy } = await noisyRuns(
    6,
    (run) => ({ sales: hours(3 + run) }),
    (run) => 3 + run,
  );
  expect(noisy).toEqual([]);
  const nightly = hours(10).replace('between 6 and 20', `between 6 and 20 and i < ${200 * 249}`);
  expect(findingsOf(await shop.run({ sales: nightly }, at(10)))).toEqual(['fail sales rowCount']);
});

test.each([
  ['with a key', ['id'], ''],
  ['with no key', undefined, ''],
  ['with no key and a load id too', undefined, ', RUN as load_id'],
])('a load time that changes in every row is no cause, and hides no bad batch, %s', async (_, key, more) => {
  const loaded = (run: number, factor = 1) => ({
    key,
    query: `select * replace (if(id // 100 = ${30 + run}, price * ${factor}, price) as price),
      timestamp '2026-01-01' + to_days(${run}) as loaded_at${more.replace('RUN', String(run))} ${days(run)}`,
  });
  const { shop, noisy } = await noisyRuns(3, (run) => ({ sales: loaded(run) }));
  expect(noisy).toEqual([]);
  const { findings } = await shop.run({ sales: loaded(4, 3) }, at(96));
  expect(findings.map(({ column }) => column)).toEqual(['price']);
});

test('a merged table has its usual updates and deletes, and not ten times as many', async () => {
  const merged = (run: number, gone = 'false') => ({
    key: ['id'],
    query: `select *, if(id // 100 + id % 3 < ${29 + run}, 'shipped', 'open') as status,
      if(status = 'shipped', day + (1 + id % 3)::int, null) as shipped_on
      ${days(run, `not (id % 25 = 0 and id // 100 < ${28 + run}) and not ${gone}`)}`,
  });
  const { shop, noisy } = await noisyRuns(6, (run) => ({ orders: merged(run) }));
  expect(noisy).toEqual([]);
  expect(findingsOf(await shop.run({ orders: merged(7, 'id % 12 = 1') }, at(168)))).toEqual([
    'fail orders rowsRemoved',
  ]);
});

test('a table that starts empty grows quietly, and so does a window of it that fills', async () => {
  const young = (run: number) => days(run, 'id >= 3300');
  const recent = (run: number) => ({
    dependsOn: ['sales'],
    query: `from (${young(run)}) where id // 100 > ${26 + run}`,
  });
  expect((await noisyRuns(9, (run) => ({ sales: young(run), recent: recent(run) }))).noisy).toEqual([]);
});

test('a monthly table is judged by its months', async () => {
  const months = (run: number, factor = 1) => `
    select i as id, (date '2024-01-01' + to_months((i // 100)::int) + to_days((i % 28)::int))::date as day,
      ${price} * if(i // 100 = ${22 + run}, ${factor}, 1) as price from range(${100 * (23 + run)}) t(i)`;
  const hoursOf = (run: number) => (Date.UTC(2026, run - 1, 1) - Date.UTC(2026, 0, 1)) / HOUR_MS;
  const { shop, noisy } = await noisyRuns(3, (run) => ({ sales: months(run) }), hoursOf);
  expect(noisy).toEqual([]);
  expect(findingsOf(await shop.run({ sales: months(4, 2) }, at(hoursOf(4))))).toEqual(['fail sales columnMean']);
});

test('a slow leak is caught, and fails before a half is gone', async () => {
  const { noisy } = await noisyRuns(9, (run) => ({
    stock: `select i as id from range(${Math.round(3000 * 0.92 ** Math.max(0, run - 3))}) t(i)`,
  }));
  expect([noisy.at(0), noisy.at(-1)]).toEqual([
    '7: warn stock rowCount: it has been losing rows run by run, and has 2,149 left (before: 3,000)',
    expect.stringMatching(/^9: fail stock rowCount/),
  ]);
});

test('a bad batch is the fault of the node where it enters, also above a refactor', async () => {
  const nodes = (run: number, factor: number, sql: string) => {
    const raw = `select * replace (if(id // 100 = ${30 + run}, price * ${factor}, price) as price) ${days(run)}`;
    return {
      raw,
      clean: { dependsOn: ['raw'], sql, query: raw },
      daily: {
        dependsOn: ['clean'],
        key: ['day'],
        sql: 'select 1',
        query: `select day, sum(price) as total from (${raw}) group by day`,
      },
    };
  };
  const { shop, noisy } = await noisyRuns(3, (run) => nodes(run, 1, 'from raw'));
  expect(noisy).toEqual([]);
  const report = await shop.run(nodes(4, 60, 'select * from raw'), at(96));
  expect(report.sources[0]).toBe('raw');
  expect(report.findings.map(({ node, rule, source }) => `${node} ${rule} ${source}`)).toEqual([
    'raw columnMean raw',
    'clean columnMean raw',
    'daily columnMean raw',
  ]);
});

test.each([
  ['its SQL', { sql: 'from raw' }, []],
  ['only its compiled SQL', { compiledSql: 'from raw' }, []],
  ['no logic', {}, ['fail fees columnMean']],
])('a node that gives %s is judged by whether it is known to do what it did', async (_, logic, findings) => {
  // The new rate was always in its logic, and comes into force on the day that run 4 brings.
  const fees = (run: number) => `select id, day, price * if(id < 3400, 1, 60) as fee from (${days(run)})`;
  const nodes = (run: number) => ({ raw: days(run), fees: { dependsOn: ['raw'], ...logic, query: fees(run) } });
  const { shop, noisy } = await noisyRuns(3, nodes);
  expect(noisy).toEqual([]);
  expect(findingsOf(await shop.run(nodes(4), at(96)))).toEqual(findings);
});

test('a derived node speaks when it stops passing on every row', async () => {
  const nodes = (run: number, where = 'true') => ({
    raw: days(run),
    clean: { dependsOn: ['raw'], sql: 'from raw', query: days(run, where) },
  });
  const { shop } = await noisyRuns(4, (run) => nodes(run));
  const { summary } = await shop.run(nodes(5, 'id < 3570'), at(120));
  expect(summary).toMatch(/^The cause is clean: raw brought 100 new rows and it gained 70 rows/);
});

test('a node that leaves its pipeline is a finding, and one that is renamed is not', async () => {
  const shop = await newProject('');
  await shop.run({ a: 'select 1 as x', b: 'select 1 as y', c: 'select 1 as z' });
  expect(findingsOf(await shop.run({ a: 'select 1 as x', d: 'select 1 as y' }))).toEqual(['warn c nodeRemoved']);
});
