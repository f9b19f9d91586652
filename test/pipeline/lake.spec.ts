import { mkdirSync, renameSync, rmSync, symlinkSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { matchTables } from '#datasets';
import { openFindings } from '#history';
import { configuredRun } from '#ingest';
import { backfillPipeline, checkDescribedRun, runReport, takeRun } from '#pipeline';
import { alertingProject } from '../support/alerts.js';
import { describeDatabases } from '../support/databases.js';
import { addRows, commit, field, metaData, operation, protocol } from '../support/delta-commits.js';
import { tempFolder } from '../support/folders.js';
import { describeStores, withEnv } from '../support/object-stores.js';
import { writeParquet } from '../support/parquet.js';
import { findingsOf, FIXED_ROW_COUNT, orders } from '../support/project.js';
import { newReceiver } from '../support/receiver.js';
import { tickOf, workOff } from '../support/ticks.js';

const HOUR_MS = 3_600_000;
const CSV = 'id\n1\n';
const scope = { pipeline: 'shop', environment: 'default' };

async function newLake(settings: object, databaseUrl = '') {
  const hook = await newReceiver();
  const alerts = [{ channel: 'webhook', url: hook.url }];
  const pipelines = { shop: { tables: ['gold/*'], settle: '0s', ...settings } };
  const lake = await alertingProject(databaseUrl, alerts, { pipelines });
  const startMs = Date.UTC(2026, 2, 2);
  const at = (path: string) => {
    mkdirSync(dirname(join(lake.folder, path)), { recursive: true });
    return join(lake.folder, path);
  };
  return {
    ...lake,
    hook,
    at,
    write: (name: string, rows: number) => writeParquet(at(`gold/${name}.parquet`), orders(rows)),
    /** Appends 100 rows to a Delta table, as its nth batch. */
    async load(name: string, nth: number) {
      const table = dirname(at(`gold/${name}/_`));
      const head = nth === 0 ? [protocol(), metaData([field('id', 'long')], { id: name })] : [];
      commit(
        table,
        ...head,
        await addRows(table, `${nth}.parquet`, `select i + ${nth * 100} as id from range(100) t(i)`),
      );
    },
    async check() {
      const context = await lake.context();
      return checkDescribedRun(context, configuredRun(context.config));
    },
    open: async () => findingsOf({ findings: await lake.history.read((db) => openFindings(db, scope)) }),
    /** The report of the run that a tick at this hour records. `between` comes before and between its looks. */
    async tick(hour: number, between?: () => Promise<unknown>) {
      const context = { ...(await lake.context()), now: new Date(startMs + hour * HOUR_MS) };
      const run = await tickOf(context, between);
      await lake.deliver();
      return run && runReport(lake.history, run);
    },
  };
}

const checkedIn = (report: { nodes: { name: string; change: string }[] } | null) =>
  report?.nodes.filter(({ change }) => change !== 'skipped').map(({ name }) => name);

describe('a pattern', () => {
  const folder = tempFolder({
    'lake/gold/delta/_delta_log/00000000000000000000.json': '',
    'lake/gold/delta/a.parquet': '',
    'lake/gold/file.parquet': '',
    'lake/gold/file.parquet.tmp': 'PAR1',
    'lake/gold/text.csv': CSV,
    'lake/gold/parts/part-0.parquet': '',
    'lake/gold/days/day=1/a.parquet': '',
    'lake/gold/a[1]/part-0.parquet': '',
    'lake/gold/README.md': 'Read me',
    'lake/gold/_staging/part-0.parquet': '',
    'lake/gold/eu/sales/part-0.parquet': '',
    'lake/silver/x.csv': CSV,
    'lake/silver/y.csv': CSV,
    [`lake/gold/ab/ab${'0'.repeat(62)}`]: 'PAR1',
    '.driftline/kept/x.csv': CSV,
  });
  symlinkSync(join(folder, '.driftline/kept'), join(folder, 'lake/gold/link'));
  const match = (patterns: string[], limit = 100) => matchTables(patterns, { folder, known: new Set(), limit });

  test.each([
    [['lake/gold/*'], ['a[1]', 'days', 'delta', 'file', 'parts', 'text']],
    [['lake/gold/d*', '!lake/gold/days'], ['delta']],
    [['lake/*/*.csv'], ['gold/text', 'silver/x', 'silver/y']],
    [['lake/gold/*/*'], ['eu/sales']],
    [
      ['lake/**', '!d*', '!lake/gold/*e'],
      ['gold/a[1]', 'gold/eu/sales', 'gold/parts', 'gold/text', 'silver/x', 'silver/y'],
    ],
    [['lake/**/sales'], ['gold/eu/sales']],
    [['lake/gold/a[1]', './lake/gold/a*'], ['a[1]']],
  ])('%j finds %j', async (patterns, names) => {
    const matches = await match(patterns);
    expect(matches.flatMap(({ tables }) => tables.map(({ name }) => name))).toEqual(names);
    expect(matches.flatMap(({ problem }) => problem ?? [])).toEqual([]);
  });

  test.each([
    ['lake/glod/*', 'There is no folder'],
    ['lake/gold/z*', 'No table matches lake/gold/z*'],
    ['lake/gold/delta/*', 'is one table'],
    ['.driftline/**', 'No table matches'],
    ['${NO_SUCH_LAKE}/*', 'Set the environment variable NO_SUCH_LAKE'],
    ['s3://*/gold', 'name its bucket'],
  ])('%s is told why it finds nothing', async (pattern, reason) => {
    expect(await match([pattern])).toMatchObject([
      { tables: [], problem: { message: expect.stringContaining(reason) } },
    ]);
  });

  test('is refused past the limit, and not at it', async () => {
    expect((await match(['lake/silver/*'], 2))[0]!.tables).toHaveLength(2);
    expect(await match(['lake/silver/*'], 1)).toMatchObject([{ tables: [], problem: { code: 'too_many_nodes' } }]);
  });
});

describe('a check of a lake', () => {
  test('keeps a name when a namesake appears or goes, and gives a node its entry', async () => {
    const nodes = { orders: { key: 'id', mask: 'price' }, sales: { table: 'gold/fct.parquet' } };
    const lake = await newLake({ tables: ['gold/*', 'silver/*.csv'], nodes });
    await lake.write('orders', 10);
    await lake.write('fct', 10);
    writeFileSync(lake.at('silver/other.csv'), CSV);
    expect(checkedIn(await lake.check())).toEqual(['orders', 'sales', 'other']);
    writeFileSync(lake.at('silver/orders.csv'), 'id,price\n1,2\n');
    await lake.write('fct', 11);
    const second = await lake.check();
    expect(checkedIn(second)).toEqual(['orders', 'sales', 'silver/orders.csv', 'other']);
    expect(second.nodes[0]).toMatchObject({ change: 'unchanged', key: { columns: ['id'] } });
    expect(second.nodes[1]!.table!.samples.added).toEqual([{ id: expect.anything(), price: '***' }]);
    rmSync(lake.at('gold/orders.parquet'));
    const third = await lake.check();
    expect(checkedIn(third)).toContain('silver/orders.csv');
    expect(third.findings).toMatchObject([{ node: 'orders', message: expect.stringContaining('no table that') }]);
  });

  test('waits for a table that is being created, but not for one that stays broken', async () => {
    const lake = await newLake({});
    await lake.write('orders', 10);
    writeFileSync(lake.at('gold/spark/_temporary/0/part-0.parquet'), '');
    mkdirSync(lake.at('gold/delta/_delta_log'));
    writeFileSync(lake.at('gold/cut.parquet'), 'PAR1 and the first rows');
    expect(await lake.check()).toMatchObject({ status: 'ok', nodes: [{ name: 'orders' }] });
    utimesSync(lake.at('gold/cut.parquet'), 1, 1);
    expect(findingsOf(await lake.check())).toEqual(['fail cut tableUnreadable']);
  });

  test('through the queue reads outside the roots, and a described run removes nothing', async () => {
    const elsewhere = tempFolder({ 'a.csv': CSV, 'b.csv': CSV });
    const context = await (await newLake({ tables: [`${elsewhere}/*`] })).context();
    const { run } = configuredRun(context.config);
    await expect(takeRun(context, run, { isConfigured: true, maxNodes: 1 })).rejects.toThrow('past 1 matching');
    const listed = await takeRun(context, run, { isConfigured: true });
    const posted = await takeRun(context, { pipeline: 'shop', nodes: [{ name: 'job', status: 'success' }] });
    await workOff(context);
    expect(await runReport(context.history, listed)).toMatchObject({
      status: 'ok',
      nodes: [{ name: 'a' }, { name: 'b' }],
    });
    expect(await runReport(context.history, posted)).toMatchObject({ status: 'ok', nodes: { length: 3 } });
  });

  test('is backfilled with each table at its own commits, and the schedule goes on from there', async () => {
    const lake = await newLake({ schedule: '* * * * *' });
    for (const nth of [0, 1, 2]) await lake.load('fast', nth);
    await lake.load('slow', 0);
    const { runs } = await backfillPipeline(await lake.context(), 'shop', { limit: 10 });
    expect(runs.map(({ versions }) => versions)).toEqual([{ fast: 0, slow: 0 }, { fast: 1 }, { fast: 2 }]);
    expect(await lake.tick(0)).toBeNull();
  });
});

describeDatabases('a schedule over a lake', (newDatabaseUrl) => {
  const scheduled = async (settings = {}) => newLake({ schedule: '* * * * *', ...settings }, await newDatabaseUrl());

  test('checks each table apart from one that fails and one that never settles', async () => {
    const lake = await scheduled({ rules: FIXED_ROW_COUNT });
    let rows = 1000;
    const flow = () => lake.write('stream', rows++);
    await lake.write('a', 100);
    await lake.write('b', 100);
    const first = await lake.tick(0, flow);
    expect(checkedIn(first)).toEqual(['a', 'b']);
    await lake.write('a', 10);
    await lake.write('b', 108);
    const second = await lake.tick(0.1, flow);
    expect(findingsOf(second!)).toEqual(['fail a rowCount']);
    // Against the first run, this would be past 10%.
    await lake.write('b', 116);
    const third = await lake.tick(0.2, flow);
    expect(third).toMatchObject({ status: 'ok', summary: 'No findings. b changed, within the rules.' });
    expect(await lake.tick(0.3, flow)).toBeNull();
    expect(await lake.open()).toEqual(['fail a rowCount']);
    await lake.write('a', 101);
    expect(checkedIn(await lake.tick(0.4, flow))).toEqual(['a']);
    const last = await lake.tick(1, flow);
    expect(checkedIn(last)).toEqual(['stream']);
    expect(lake.hook.heard()).toEqual(['opened fail a', 'resolved fail a']);
    const { nodes } = await lake.compare(third!.run.id as never, last!.run.id as never);
    expect(nodes.map(({ table }) => table?.rows?.added)).toEqual([91, undefined, undefined]);
  });

  test('tells once of a table that is gone, and of a listing that fails', async () => {
    const lake = await scheduled();
    for (const name of ['a', 'b']) await lake.write(name, 100);
    await lake.tick(0);
    renameSync(lake.at('gold'), lake.at('away'));
    expect(findingsOf((await lake.tick(1))!)).toEqual(['fail gold/* tableUnreadable']);
    expect(await lake.tick(2)).toBeNull();
    renameSync(lake.at('away'), lake.at('gold'));
    expect(await lake.tick(3)).toMatchObject({ status: 'ok', nodes: [{ resting: true }, { resting: true }] });
    rmSync(lake.at('gold/b.parquet'));
    expect((await lake.tick(4))!.summary).toContain('its table gold/b.parquet is gone');
    expect(await lake.tick(5)).toBeNull();
    await lake.write('a', 101);
    expect(await lake.tick(6)).toMatchObject({ status: 'ok', nodes: [{ name: 'a' }] });
    expect(lake.hook.heard()).toEqual(['opened fail gold/*', 'resolved fail gold/*', 'opened warn b']);
    expect(lake.hook.requests[1]!.body.resolution).toBe('mended');
    await lake.write('b', 100);
    await lake.tick(7);
    expect(await lake.open()).toEqual([]);
  });
});

test('each table of a lake keeps its own pace, and only the one that stops is told of', async () => {
  const lake = await newLake({ schedule: '* * * * *' });
  for (let day = 0; day <= 11; day++) {
    await lake.load('daily', day);
    if (day % 4 === 0) await lake.load('slow', day / 4);
    if (day <= 8) await lake.load('stops', day);
    const report = await lake.tick(day * 24);
    expect([day, findingsOf(report!)]).toEqual([day, day === 10 ? ['warn stops freshness'] : []]);
    expect(checkedIn(report)!.includes('slow')).toBe(day % 4 === 0);
  }
  commit(lake.at('gold/daily'), operation('OPTIMIZE'));
  expect(await lake.tick(11.9 * 24)).toMatchObject({ status: 'ok' });
  expect(lake.hook.heard()).toEqual(['opened warn stops']);
}, 120_000);

describeStores('a lake', (store) => {
  test('is listed, and a listing that is denied removes no table', async () => {
    const local = await newLake({});
    await local.write('file', 10);
    await local.load('delta', 0);
    const url = await store.upload(local.at('gold'));
    const lake = await newLake({ tables: [`${url}/*`] });
    expect(await lake.check()).toMatchObject({ status: 'ok', nodes: [{ name: 'delta' }, { name: 'file' }] });
    await store.upload(tempFolder({ 'new/part-0.csv': CSV }), url);
    expect((await lake.check()).summary).toBe('No findings. new joined the pipeline.');
    const denied = await withEnv(store.deniedEnv, () => lake.check());
    expect(findingsOf(denied)).toEqual([`fail ${url}/* tableUnreadable`]);
  });
});
