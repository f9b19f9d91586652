import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { backfillPipeline, backtestPipeline, checkDescribedRun } from '#pipeline';
import { configuredRun } from '#ingest';
import { backfillText, backtestText, paintFor } from '#report';
import { addRows, commit, field, january, metaData, operation, protocol, remove } from '../support/delta-commits.js';
import { writeParquet } from '../support/parquet.js';
import { findingsOf, FIXED_ROW_COUNT, newProject, orders } from '../support/project.js';

const columns = [field('id', 'long'), field('price', 'double')];
const shop = (nodes: object = { orders: { table: 'orders' } }) => ({ pipelines: { shop: { nodes } } });

/** Overwrites a Delta table once a day from January 1 with so many orders. */
async function writeDays(table: string, counts: number[], from = 0) {
  for (const [index, count] of counts.entries()) {
    const version = from + index;
    const before = version === 0 ? [protocol(), metaData(columns)] : [remove(`${version - 1}.parquet`)];
    commit(table, ...before, await addRows(table, `${version}.parquet`, orders(count)));
  }
}

async function newShop(config: object = shop()) {
  const project = await newProject('', config);
  const { folder, history, context } = project;
  return {
    ...project,
    table: join(folder, 'orders'),
    backfill: async (options = {}, extra = {}) =>
      backfillPipeline({ ...(await context()), ...extra }, 'shop', { limit: 100, ...options }),
    backtest: async (options = {}) => backtestPipeline(await context(), 'shop', { limit: 100, ...options }),
    check: async () => checkDescribedRun(await context(), configuredRun((await context()).config, 'shop')),
    dump: (...tables: string[]) =>
      history.read(async (db) => (await Promise.all(tables.map((name) => db.query(`select * from ${name}`)))).flat()),
  };
}

const statusesOf = ({ runs }: { runs: { status: string }[] }) => runs.map(({ status }) => status).join(' ');
const versionsOf = ({ runs }: { runs: { versions: object }[] }) => runs.flatMap((run) => Object.values(run.versions));

describe('backfill', () => {
  test('`auto` works at the first check, and a past incident neither widens its band nor stays open', async () => {
    const project = await newShop(shop({ orders: { table: 'orders', rules: { rowCount: { fail: 'auto' } } } }));
    const counts = Array.from({ length: 20 }, (_, day) => (day === 16 || day === 17 ? 300 : 1000 + ((day * 7) % 11)));
    await writeDays(project.table, counts);
    const report = await project.backfill();
    expect(report.runs.map(({ startedAt }) => startedAt)).toEqual(
      counts.map((_, day) => january(day + 1).toISOString()),
    );
    expect(statusesOf(report)).toBe(`${'ok '.repeat(16)}fail fail ok ok`);
    expect(await project.dump('findings', 'incidents', 'outbox')).toEqual([]);

    await writeDays(project.table, [600], 20);
    const [finding] = (await project.check()).findings;
    expect(finding).toMatchObject({ rule: 'rowCount', severity: 'fail', observed: 600 / 1001 - 1 });
    expect(finding!.band!.low).toBeGreaterThan(-0.25);
  });

  test('a change that lasted, and a last-minute change of schema, become the baseline', async () => {
    const project = await newShop();
    await writeDays(project.table, [1000, 300, 300, 300, 300, 300, 300]);
    commit(project.table, operation('DROP COLUMNS'), metaData(columns.slice(0, 1)));
    const report = await project.backfill();
    expect(statusesOf(report)).toBe('ok fail fail fail fail fail ok fail');
    expect(await project.check()).toMatchObject({ status: 'ok', baseline: { id: report.runs.at(-1)!.id } });
    const replayed = await project.backtest();
    expect(statusesOf(replayed)).toBe(`${statusesOf(report)} ok`);
  });

  test('a fault in the newest version fails the first check', async () => {
    const project = await newShop();
    await writeDays(project.table, [1000, 1000, 300]);
    const { runs } = await project.backfill();
    expect(await project.check()).toMatchObject({ findings: [{ rule: 'rowCount' }], baseline: { id: runs[1]!.id } });
    expect(statusesOf(await project.backtest())).toBe('ok ok fail fail');
  });

  test('names vacuumed versions and other tables, and makes no run of a commit that changes no data', async () => {
    const project = await newShop(shop({ orders: { table: 'orders' }, rates: { table: 'rates.parquet' } }));
    const { table, folder } = project;
    await writeParquet(join(folder, 'rates.parquet'), orders(3));
    await writeDays(table, [100, 101, 102]);
    const { add } = await addRows(table, 'compact.parquet', orders(102));
    commit(table, remove('2.parquet', { dataChange: false }), { add: { ...add, dataChange: false } });
    commit(table, metaData(columns, { configuration: { owner: 'me' } }));
    for (const file of ['0.parquet', '2.parquet']) rmSync(join(table, file));

    const report = await project.backfill();
    expect(versionsOf(report)).toEqual([1, 4]);
    expect(backfillText(report, paintFor(false)).slice(0, 4)).toEqual([
      'Added 2 runs to shop, from 2026-01-02 00:00:00 to 2026-01-03 00:00:00 UTC.',
      '',
      'left out  rates: rates.parquet is not a Delta or Iceberg table, so it has no past versions.',
      'passed over  orders: version 0, whose files were vacuumed or deleted.',
    ]);
    expect(await project.check()).toMatchObject({ status: 'ok', findings: [] });
  });

  test('goes on after an interruption, adds nothing twice, and stays before the checked runs', async () => {
    const project = await newShop();
    await writeDays(project.table, [100, 101, 102, 103, 104]);
    const checked = await project.check();
    expect(versionsOf(await project.backfill({ limit: 1 }))).toEqual([3]);

    const stop = new AbortController();
    const onRun = (_: string, done: number) => done === 1 && stop.abort();
    await expect(project.backfill({ onRun }, { signal: stop.signal })).rejects.toThrow(/abort/i);
    expect(versionsOf(await project.backfill({ since: january(3) }))).toEqual([2]);
    expect(versionsOf(await project.backfill())).toEqual([1]);
    expect(await project.backfill()).toMatchObject({ runs: [], alreadyStored: 4, sinceFirstCheck: 1 });
    expect((await project.check()).baseline).toEqual(checked.run);
  });

  test("joins several tables' commits into one run", async () => {
    const project = await newShop(shop({ orders: { table: 'orders' }, sums: { table: 'sums', dependsOn: 'orders' } }));
    await writeDays(project.table, [100, 101, 102]);
    await writeDays(join(project.folder, 'sums'), [10, 10]);
    expect((await project.backfill()).runs.map(({ versions }) => versions)).toEqual([
      { orders: 0, sums: 0 },
      { orders: 1, sums: 1 },
      { orders: 2, sums: 1 },
    ]);

    const config = shop({ orders: { table: 'orders' }, sums: { table: 'sums' } });
    const [left, right] = ['orders', 'sums'].map((node) => ({ node, sql: 'count(*)' }));
    project.configure({
      pipelines: { shop: { ...config.pipelines.shop, checks: { all: { left, right, tolerance: 91 } } } },
    });
    expect((await project.backtest()).runs.map(findingsOf)).toEqual([[], [], ['fail sums checks.all']]);
  });

  test('refuses what it cannot work on', async () => {
    const project = await newShop(shop({ rates: { table: 'rates.parquet' } }));
    await expect(project.backfill()).rejects.toMatchObject({ code: 'table_not_found' });
    await writeParquet(join(project.folder, 'rates.parquet'), orders(3));
    await expect(project.backfill()).rejects.toMatchObject({ code: 'no_delta_table' });
    await expect(project.backtest()).rejects.toMatchObject({ code: 'no_runs' });
    project.configure({});
    await expect(project.backfill()).rejects.toMatchObject({ code: 'unknown_pipeline' });
    await expect(project.backtest()).rejects.toMatchObject({ code: 'unknown_pipeline' });
  });
});

describe('backtest', () => {
  test('repeats the stored verdicts under the same config, shows those of another, and stores nothing', async () => {
    const project = await newShop({});
    for (const rows of [1000, 1050, 400, 400]) await project.run({ orders: orders(rows) });
    await project.accept(3);
    await project.run({ orders: orders(400) });
    const tables = ['runs', 'nodes', 'findings', 'incidents', 'outbox', 'file_uses', 'latest_nodes'];
    const before = await project.dump(...tables);

    const same = await project.backtest();
    expect(statusesOf(same)).toBe('ok ok fail fail ok');
    expect(same.rules).toEqual([
      { rule: 'rowCount', runs: 2, warn: 0, fail: 2, stored: 2, newlyRaised: 0, noLongerRaised: 0 },
    ]);

    project.configure({ rules: { rowCount: { warn: '2%', fail: '90%' } } });
    const other = await project.backtest({ since: january(2), limit: 9 });
    expect(statusesOf(other)).toBe('warn warn ok ok');
    expect(other.runs[2]).toMatchObject({ storedStatus: 'fail', baseline: { id: '3' }, noLongerRaised: [{}] });
    expect(backtestText(other, paintFor(false))).toContain('As stored: 2 ok, 2 fail. The verdict differs in 3 runs.');
    expect(await project.dump(...tables)).toEqual(before);
  });

  test('computes new segments and measures where the rows are there, and counts the runs where not', async () => {
    const project = await newShop();
    const regions = (east: number) => `select i as id, (i < ${east})::int::double as price from range(1000) t(i)`;
    for (const [version, east] of [500, 500, 200].entries()) {
      const before = version === 0 ? [protocol(), metaData(columns)] : [remove(`${version - 1}.parquet`)];
      commit(project.table, ...before, await addRows(project.table, `${version}.parquet`, regions(east)));
    }
    await project.backfill();
    rmSync(join(project.table, '0.parquet'));
    const measures = { east: { sql: 'sum(price)', fail: '10%' } };
    project.configure(shop({ orders: { table: 'orders', by: ['price'], measures, rules: FIXED_ROW_COUNT } }));

    const { runs, unjudged } = await project.backtest();
    expect(findingsOf(runs[2]!)).toEqual(expect.arrayContaining(['fail orders measures.east', 'fail orders rowCount']));
    expect(unjudged).toMatchObject([
      { node: 'orders', setting: 'by', runs: 1, reason: { code: 'rows_unavailable' } },
      { node: 'orders', setting: 'measures.east', runs: 1 },
    ]);
  });
});
