import { cpSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { deliverNow } from '#alerts';
import { pageOfDifferingRows, sweepLineage } from '#pipeline';
import { pruneHistory } from '#retention';
import { changesBefore, comparisonState, connectHistory } from '#history';
import { FindingEvent, RunDiff, RunEvent, TOPICS } from '#model';
import { checkRun, diffRuns, openHistory } from '../../index.js';
import { startApi, type Api } from '../support/api.js';
import { describeDatabases } from '../support/databases.js';
import { tempFolder } from '../support/folders.js';
import { projectRoot } from '../support/needs.js';
import { writeParquet } from '../support/parquet.js';
import { findingsOf } from '../support/project.js';
import { newReceiver } from '../support/receiver.js';
import { loadIntoPostgres, tablesIn, type Tables } from '../support/stored-history.js';

// Each folder is a project as one release left it. If this fails, mend the code: the folders never change.
const FIXTURES = join(projectRoot, 'test/fixtures/history');
const releases = readdirSync(FIXTURES).filter((name) => /^\d/.test(name));
const SHOP = '/v1/pipelines/shop';
const MUCH_LATER = new Date('2100-01-01');

/** A row as either database gives it, with only the columns of `like`. */
const cellsOf = (row: Record<string, unknown>, like: object) =>
  JSON.stringify(Object.keys(like).map((name) => String(typeof row[name] === 'boolean' ? +row[name] : row[name])));

const countsOf = ({ nodes }: RunDiff) =>
  Object.fromEntries(
    nodes.map(({ name, table }) => [name, table?.rows && [table.rows.added, table.rows.removed, table.rows.changed]]),
  );

/** A copy of a release's project. */
function projectOf(release: string, databaseUrl: string) {
  const folder = tempFolder();
  const store = join(folder, '.driftline');
  cpSync(join(FIXTURES, release), folder, { recursive: true });
  cpSync(join(folder, 'store'), store, { recursive: true });
  return { folder, options: { store, databaseUrl, config: join(folder, 'driftline.yaml') } };
}

describe.each(releases)('the history of release %s', (release) => {
  const hasDepot = release !== '0.1.0';

  test('a failure that it holds stands until its table is mended', async () => {
    const { folder, options } = projectOf(release, '');
    const { clicks } = parse(readFileSync(options.config, 'utf8')).pipelines.shop.nodes;
    writeFileSync(options.config, JSON.stringify({ pipelines: { shop: { nodes: { clicks } } } }));
    const table = join(folder, 'lake/clicks.parquet');
    const found = [];
    for (const [day, rows] of [10, 10, 100, 100].entries()) {
      await writeParquet(table, `select i % 5 as page from range(${rows}) t(i)`);
      const run = { pipeline: 'shop', startedAt: `2026-01-0${5 + day}T00:00:00Z`, nodes: [{ name: 'clicks', table }] };
      found.push(findingsOf(await checkRun(run, options)).filter((line) => line.includes('clicks')));
    }
    expect(found).toEqual([['fail clicks rowCount'], ['fail clicks rowCount'], [], []]);
  });

  // Its tests are the steps of one upgrade.
  describeDatabases('in another folder', (newDatabaseUrl) => {
    let api: Api;
    let stored: Tables;
    let options: { store: string; databaseUrl: string; config: string };
    const items = async (path: string): Promise<any[]> => (await api.get(path)).json.items;
    const lines = async (path: string, ...fields: string[]) =>
      (await items(path)).map((item) => fields.map((field) => String(item[field])).join(' '));

    beforeAll(async () => {
      const project = projectOf(release, await newDatabaseUrl());
      options = project.options;
      stored = tablesIn(join(project.folder, 'store/history.db'));
      if (options.databaseUrl) await loadIntoPostgres(options.databaseUrl, stored);
    });

    test('every row of every table survives opening', async () => {
      const history = await connectHistory(options);
      const lost = [];
      for (const [name, rows] of Object.entries(stored)) {
        const now: Tables[string] = await history.read((db) => db.query(`select * from "${name}"`));
        const kept = new Set(now.map((row) => cellsOf(row, rows[0]!)));
        lost.push(...rows.filter((row) => !kept.has(cellsOf(row, rows[0]!))).map((row) => ({ name, row })));
      }
      await history.close();
      expect(lost).toEqual([]);
      expect(Object.keys(stored).filter((name) => stored[name]!.length === 0)).toEqual([]);
    });

    test('the library reads its runs, and each report fits the schema', async () => {
      const history = await openHistory(options);
      const runs = (await history.listRuns('shop')).items;
      const reports = await Promise.all(runs.map(({ id }) => history.getRun('shop', id)));
      await history.close();
      expect(runs.map(({ id, status, baseline, accepted }) => [id, status, baseline?.id, accepted])).toEqual([
        ['4', 'fail', '3', false],
        ['3', 'fail', '1', true],
        ['2', 'fail', '1', false],
        ['1', 'ok', undefined, false],
      ]);
      expect(reports.map((report) => findingsOf(RunDiff.parse(report)).toSorted())).toEqual([
        ['fail clicks rowCount'],
        ['fail customers rowCount'],
        ['fail orders rowCount', 'warn orders measures.revenue'],
        [],
      ]);
      expect(reports[2]!.summary).toBe('The cause is orders: rows fell 80%, from 200 to 40.');
    });

    test('its queued events fit their schemas', () => {
      const bodies = (topic: string) =>
        stored.outbox!.filter((row) => row.topic === topic).map(({ body }) => JSON.parse(body as string));
      expect(bodies(TOPICS.runs).map((body) => RunEvent.parse(body).subject)).toEqual([
        '1',
        '1',
        '2',
        '3',
        '4',
        ...(hasDepot ? ['1', '2', '3', '4'] : []),
      ]);
      expect(bodies(TOPICS.findings).map((body) => FindingEvent.parse(body))).toHaveLength(7);
    });

    test('two of its runs are compared row by row, from their copies', async () => {
      const diff = await diffRuns('shop/1', 'shop/3', options);
      expect(countsOf(diff)).toMatchObject({ orders: [0, 0, 1], customers: [0, 80, 0], prices: [1, 0, 0] });
      expect(JSON.stringify(diff)).not.toContain('@example.com');
    });

    test('the API lists its pipelines, incidents, findings and silences', async () => {
      api = await startApi({ folder: join(options.store, '..'), databaseUrl: options.databaseUrl, working: false });
      expect(await lines('/v1/pipelines', 'name', 'environment', 'openIncidents')).toEqual([
        ...(hasDepot ? ['depot default 0'] : []),
        'shop default 1',
        'shop prod 0',
      ]);
      expect(await lines(`${SHOP}/runs?environment=prod`, 'id', 'status')).toEqual(['2 pending', '1 ok']);
      expect(await lines('/v1/incidents', 'source', 'owner', 'openedAt', 'resolution')).toEqual([
        'clicks null 2026-01-04T00:00:00.000Z null',
        'customers null 2026-01-03T00:00:00.000Z accepted',
        'orders sales 2026-01-02T00:00:00.000Z mended',
      ]);
      expect((await lines('/v1/findings?node=orders', 'rule', 'severity', 'status')).toSorted()).toEqual([
        'measures.revenue warn resolved',
        'rowCount fail resolved',
      ]);
      expect(await lines('/v1/silences', 'node', 'comment', 'active')).toEqual(['stock stocktaking true']);
      expect((await api.get('/metrics')).text).toMatch(/^driftline_table_rows\{.*node="clicks".*\} 10$/m);
    });

    if (hasDepot)
      test('its differences, its long list of files, its mask and its audit log are read', async () => {
        const diff = await diffRuns('depot/1', 'depot/4', options);
        expect(stored.file_differences).toHaveLength(2);
        expect(countsOf(diff)).toEqual({ parcels: [0, 0, 3], scans: [0, 0, 0] });
        const { columns } = (await api.get('/v1/pipelines/depot/runs/1/nodes/parcels/profile')).json;
        expect(columns[1]).toMatchObject({ name: 'label', min: null });
        expect(await lines('/v1/audit?pipeline=depot', 'action', 'actor', 'comment')).toEqual([
          'pipeline.retired admin closed',
        ]);
      });

    test.each([
      ['clicks/metrics/rows', ['10', '100', '100', '100']],
      ['stock/metrics/max?column=id', ['100', '100', '99', '99']],
      ['customers/metrics/distinct?column=email', ['20', '20', '100', '100']],
      ['orders/metrics/measures.revenue', ['2301', '2301', '460', '2300']],
      ['orders/metrics/measures.revenue?segment={"country":"JP"}', ['1201', '1201', '240', '1200']],
    ])('the API gives %s', async (path, values) => {
      expect(await lines(`${SHOP}/nodes/${path}`, 'value')).toEqual(values);
    });

    test('a masked column has only its counts', async () => {
      const { columns } = (await api.get(`${SHOP}/runs/1/nodes/customers/profile`)).json;
      expect(columns[1]).toMatchObject({ name: 'email', nulls: 0, distinct: 100, min: null, top: [] });
    });

    const CHANGED_ROW = { change: 'changed', key: { id: 7 }, before: { amount: 13 }, after: { amount: 14 } };

    test('its kept comparison has its rows', async () => {
      const { history } = api.runtime;
      const kept = await history.read((db) => comparisonState(db, stored.comparisons![0]!.id as string));
      const page = await pageOfDifferingRows(history, (kept!.state as any).result, { limit: 10 });
      expect(page.items).toMatchObject([CHANGED_ROW]);
    });

    test('its undelivered alert is sent, and no other', async () => {
      const receiver = await newReceiver();
      const scope = { pipeline: 'shop', environment: 'default' };
      expect(await deliverNow(api.runtime, scope, { HOOK_URL: receiver.url })).toEqual([]);
      expect(receiver.heard()).toEqual(['opened fail clicks']);
      expect(receiver.requests[0]!.body.id).toBe(stored.deliveries!.find(({ status }) => status === 'pending')!.id);
    });

    test('a worker concludes its pending run, and takes its OpenLineage run', async () => {
      api.work();
      const report = (await api.get(`${SHOP}/runs/2?environment=prod&wait=60`)).json;
      expect([report.status, countsOf(report)]).toEqual(['ok', { orders: [0, 0, 1] }]);
      expect(await items(`${SHOP}/compare/rows?from=1&to=3&node=orders&wait=60`)).toMatchObject([CHANGED_ROW]);

      await sweepLineage(api.runtime, MUCH_LATER, api.runtime.logger);
      const { nodes } = (await api.get('/v1/pipelines/export/runs/first?wait=60')).json;
      expect(nodes).toMatchObject([{ name: 'export', status: { after: 'failed' } }]);
    });

    test('a new run is compared with its baseline, and mends its open incident', async () => {
      await writeParquet(join(api.folder, 'lake/clicks.parquet'), 'select i % 5 as page from range(100) t(i)');
      const nodes = [
        ...['orders', 'customers', 'clicks'].map((name) => ({ name, table: `lake/${name}.parquet` })),
        // The baseline pinned version 1, at a path that is no longer there.
        { name: 'stock', table: 'lake/stock', version: 0 },
        { name: 'prices', table: 'lake/prices' },
      ];
      const run = { pipeline: 'shop', id: '5', startedAt: '2026-01-05T00:00:00Z', commit: 'c4', nodes };
      const report = (await api.post('/v1/runs?wait=60', run)).json;
      // Release 0.1.0 kept no changes, so its history cannot say that stock had never lost a row.
      const findings = release === '0.1.0' ? [] : ['warn stock rowsRemoved'];
      expect([report.baseline.id, findingsOf(report)]).toEqual(['3', findings]);
      expect(countsOf(report)).toMatchObject({
        orders: [0, 0, 0],
        customers: [0, 0, 0],
        stock: [0, 1, 0],
        prices: [0, 0, 0],
      });
      expect(await lines('/v1/incidents?source=clicks', 'resolution')).toEqual(['mended']);
    });

    if (release === '0.1.0')
      test('that run has worked out the earlier changes from the kept rows, without those of a failed run', async () => {
        const earlierOf = async (name: string) => {
          const next = { pipeline: 'shop', environment: 'default', name, startedAt: MUCH_LATER.toISOString() };
          const [last] = await api.runtime.history.read((db) => changesBefore(db, next, 1));
          return last?.change.earlier?.map(({ at, added, removed }) => [at.slice(0, 10), added.rows, removed.rows]);
        };
        expect(await earlierOf('prices')).toEqual([
          ['2026-01-02', 0, 0],
          ['2026-01-03', 1, 0],
          ['2026-01-04', 0, 0],
        ]);
        expect(await earlierOf('orders')).toEqual([['2026-01-04', 0, 0]]);
      });

    test('pruning it leaves the latest run its rows', async () => {
      await pruneHistory(api.runtime, MUCH_LATER);
      // In runs 4 and 2 only other nodes failed, which makes them some node's second choice of baseline.
      expect(await lines(`${SHOP}/runs`, 'id')).toEqual(['5', '4', '2']);
      expect(countsOf(await diffRuns('shop/5', 'shop/5', options))).toMatchObject({ orders: [0, 0, 0] });
      await api.close();
    });
  });
});
