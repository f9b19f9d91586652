import { join } from 'node:path';
import { problemIn, startApi, type Api } from '../support/api.js';
import { describeDatabases } from '../support/databases.js';
import { writeParquet } from '../support/parquet.js';
import { orders } from '../support/project.js';

const SHOP = '/v1/pipelines/shop';
const idsOf = (items: { id: string }[]) => items.map(({ id }) => id);

describeDatabases('the API', (newDatabaseUrl) => {
  describe('taking runs in', () => {
    let api: Api;
    beforeAll(async () => {
      api = await startApi({ databaseUrl: await newDatabaseUrl(), working: false });
      await writeParquet(join(api.folder, 'orders.parquet'), orders(10));
    });

    test('a run is pending at its URL until a worker has checked it', async () => {
      const run = { pipeline: 'a/b c', id: '1?', environment: 'é', nodes: [{ name: 'o', table: 'orders.parquet' }] };
      const url = '/v1/pipelines/a%2Fb%20c/runs/1%3F?environment=%C3%A9';
      const compare = '/v1/pipelines/a%2Fb%20c/compare?from=latest&to=latest&environment=%C3%A9';
      const pending = { status: 202, headers: { location: url }, json: { status: 'pending', url } };
      expect(await api.post('/v1/runs', run)).toMatchObject(pending);
      expect(await api.post('/v1/runs?wait=0.05', run)).toMatchObject(pending);
      expect(await api.get(url)).toMatchObject({ status: 200, json: { status: 'pending' } });
      expect(await api.get(compare)).toMatchObject({ status: 202, json: { status: 'pending' } });
      expect(problemIn(await api.post(url.replace('?', '/accept?')))).toBe('409 run_pending');

      const waiting = [api.get(`${url}&wait=60`), api.get(`${compare}&wait=60`), api.post('/v1/runs?wait=1e9', run)];
      api.work();
      for (const answer of await Promise.all(waiting))
        expect(answer).toMatchObject({ status: 200, json: { status: 'ok', run: { id: '1?' } } });
      expect(await api.post('/v1/runs', run)).toMatchObject({ status: 202, json: { status: 'ok' } });
    });

    test('the query gives the environment of a description that has none', async () => {
      const run = { pipeline: 'p', nodes: [{ name: 'n' }] };
      expect((await api.post('/v1/runs?environment=qa', run)).json.environment).toBe('qa');
      expect((await api.post('/v1/runs?environment=qa', { ...run, environment: 'prod' })).json.environment).toBe(
        'prod',
      );
    });

    test('another description under the same id is refused', async () => {
      await api.post('/v1/runs', { pipeline: 'p', id: '1', nodes: [{ name: 'a' }] });
      const other = await api.post('/v1/runs', { pipeline: 'p', id: '1', nodes: [{ name: 'b' }] });
      expect(problemIn(other)).toBe('409 run_conflict');
    });

    test('a table outside the roots is refused, and nothing is kept', async () => {
      const run = { pipeline: 'out', nodes: [{ name: 'a', table: '../elsewhere.parquet' }] };
      expect(problemIn(await api.post('/v1/runs', run))).toBe('403 outside_roots');
      expect((await api.get('/v1/pipelines/out/runs')).json).toEqual({ items: [], next: null });
    });
  });

  describe('a history in which run 2 lost rows, 3 mended that, 4 lost them again and 5 is in staging', () => {
    let api: Api;
    let verdicts: any[];
    const listed = async (path: string, field = 'id') =>
      (await api.get(path)).json.items.map((item: any) => item[field]);

    beforeAll(async () => {
      api = await startApi({ databaseUrl: await newDatabaseUrl() });
      verdicts = [];
      for (const rows of [1000, 300, 1000, 200]) verdicts.push(await api.run({ orders: orders(rows) }));
      await api.run({ orders: orders(5) }, { environment: 'staging' });
      await api.run({ ads: orders(5) }, { pipeline: 'ads' });
    });

    test('a run is found by its id, and as latest and previous', async () => {
      const { url, ...verdict } = verdicts[1];
      expect((await api.get(url)).json).toEqual(verdict);
      expect((await api.get(`${SHOP}/runs/latest`)).json.run.id).toBe('4');
      expect((await api.get(`${SHOP}/runs/previous`)).json.run.id).toBe('3');
      expect((await api.get(`${SHOP}/runs/latest?environment=staging`)).json.run.id).toBe('5');
      expect(problemIn(await api.get(`${SHOP}/runs/5`))).toBe('404 run_not_found');
    });

    test('runs are paged and filtered', async () => {
      expect((await api.pages(`${SHOP}/runs?limit=3`)).map(idsOf)).toEqual([['4', '3', '2'], ['1']]);
      expect(await listed(`${SHOP}/runs?status=fail`)).toEqual(['4', '2']);
      expect(await listed(`${SHOP}/runs?environment=staging`)).toEqual(['5']);
      expect(await listed(`${SHOP}/runs?since=2026-01-02T01:00:00%2B01:00&until=2026-01-04T00:00:00Z`)).toEqual([
        '3',
        '2',
      ]);
      expect((await api.get(`${SHOP}/runs?limit=1`)).json.items[0]).toMatchObject({
        summary: verdicts[3].summary,
        baseline: { pipeline: 'shop', id: '3' },
        sources: ['orders'],
        accepted: false,
      });
    });

    test('pipelines come with their latest run and open incidents', async () => {
      const pages = await api.pages('/v1/pipelines?limit=2');
      expect(pages.map((page) => page.map((p) => [p.name, p.environment, p.latestRun.id, p.openIncidents]))).toEqual([
        [
          ['ads', 'default', '6', 0],
          ['shop', 'default', '4', 1],
        ],
        [['shop', 'staging', '5', 0]],
      ]);
      expect(await listed('/v1/pipelines?environment=staging', 'name')).toEqual(['shop']);
    });

    test.each([
      ['findings', '', ['4', '2']],
      ['findings', 'status=open', ['4']],
      ['findings', 'status=resolved', ['2']],
      ['findings', 'pipeline=shop&environment=default&node=orders&rule=rowCount&severity=fail', ['4', '2']],
      ['findings', 'pipeline=ads', []],
      ['findings', 'environment=staging', []],
      ['findings', 'node=ads', []],
      ['findings', 'rule=columnAdded', []],
      ['findings', 'severity=warn', []],
      ['findings', 'since=2999-01-01T00:00:00Z', []],
      ['findings', 'until=2000-01-01T00:00:00Z', []],
      ['incidents', 'source=orders&owner=sales', ['4', '2']],
      ['incidents', 'status=open', ['4']],
      ['incidents', 'source=ads', []],
      ['incidents', 'owner=nobody', []],
    ])('%s?%s were opened by the runs %j', async (list, query, runs) => {
      const pages = await api.pages(`/v1/${list}?limit=1&${query}`);
      expect(pages.flat().map(({ openedRun }) => openedRun)).toEqual(runs);
    });

    test('an incident comes with its findings', async () => {
      const [finding] = verdicts[1].findings;
      const { json } = await api.get(`/v1/incidents/${finding.incidentId}`);
      expect(json).toMatchObject({ status: 'resolved', resolution: 'mended', source: 'orders', findings: [finding] });
      expect((await api.get(`/v1/findings?incidentId=${json.id}`)).json.items).toEqual(json.findings);
      expect(problemIn(await api.get('/v1/incidents/none'))).toBe('404 incident_not_found');
    });

    test.each([
      ['rows?', [200, 1000, 300, 1000]],
      ['rows?since=2026-01-03T00:00:00Z', [200, 1000]],
      ['rows?environment=staging', [5]],
      ['durationMs?', [40, 30, 20, 10]],
      ['max?column=id', ['199', '999', '299', '999']],
      ['sum?column=price', [10_100, 50_500, 15_150, 50_500]],
      ['nulls?column=price', [0, 0, 0, 0]],
      ['mean?column=absent', [null, null, null, null]],
    ])('the history of %s is %j', async (metric, values) => {
      const pages = await api.pages(`${SHOP}/nodes/orders/metrics/${metric}&limit=3`);
      expect(pages.flat().map(({ value }) => value)).toEqual(values);
    });

    test("a metric is a node's or a column's, and a column masked since shows only its counts", async () => {
      const metrics = `${SHOP}/nodes/orders/metrics`;
      expect(problemIn(await api.get(`${metrics}/mean`))).toBe('400 invalid_option');
      expect(problemIn(await api.get(`${metrics}/rows?column=id`))).toBe('400 invalid_option');
      api.runtime.config.pipelines.shop = { nodes: { orders: { mask: ['price'] } } };
      for (const metric of ['min', 'max', 'sum', 'mean', 'median', 'stddev'])
        expect(problemIn(await api.get(`${metrics}/${metric}?column=price`))).toBe('403 column_masked');
      expect(await listed(`${metrics}/distinct?column=price`, 'value')).toEqual([100, 100, 100, 100]);
      delete api.runtime.config.pipelines.shop;
    });

    test("a profile is a node's in one run, and a column masked since shows only its counts", async () => {
      const priceIn = async (run: string) =>
        (await api.get(`${SHOP}/runs/${run}/nodes/orders/profile`)).json.columns[1];
      expect(await priceIn('1')).toMatchObject({ name: 'price', distinct: 100, min: 1, max: 100 });
      api.runtime.config.pipelines.shop = { nodes: { orders: { mask: ['price'] } } };
      expect(await priceIn('1')).toMatchObject({ distinct: 100, min: null, max: null, numeric: null, top: [] });
      delete api.runtime.config.pipelines.shop;
      expect(problemIn(await api.get(`${SHOP}/runs/1/nodes/absent/profile`))).toBe('404 node_not_found');
    });

    test('a comparison is computed once and kept', async () => {
      const path = `${SHOP}/compare?from=2&to=latest&node=orders`;
      expect(await api.get(path)).toMatchObject({ status: 202, headers: { 'retry-after': '1' } });
      const { json } = await api.get(`${path}&wait=60`);
      expect(json.nodes[0].table.rows).toMatchObject({ removed: 100, unchanged: 200 });
      expect(await api.get(path)).toMatchObject({ status: 200, json });
      expect(problemIn(await api.get(`${SHOP}/compare?from=1&to=9`))).toBe('404 run_not_found');
      expect(problemIn(await api.get(`${SHOP}/compare?from=1&to=2&node=x&wait=60`))).toBe('404 node_not_found');
    });

    test('differing rows are paged', async () => {
      const path = `${SHOP}/compare/rows?from=2&to=4&node=orders&wait=60&limit=60`;
      const pages = await api.pages(path);
      expect(pages.map((page) => page.length)).toEqual([60, 40]);
      expect(new Set(pages.flat().map(({ key }) => key.id)).size).toBe(100);
      expect((await api.get(path)).json).toMatchObject({ total: 100, truncated: false, columns: ['id', 'price'] });
    });

    test('accepting a run resolves its incident', async () => {
      expect(await api.post(`${SHOP}/runs/latest/accept`)).toMatchObject({
        status: 200,
        json: { run: { id: '4', accepted: true }, resolved: [{ rule: 'rowCount' }] },
      });
      expect(await listed('/v1/incidents', 'resolution')).toEqual(['accepted', 'mended']);
    });

    test('silences are made, listed and ended', async () => {
      const first = await api.post('/v1/silences', { pipeline: 'shop', duration: '1h' });
      const second = await api.post('/v1/silences', { rule: 'rowCount', until: '2999-01-01T00:00:00Z' });
      expect(first).toMatchObject({ status: 201, json: { pipeline: 'shop', active: true } });
      expect(await api.send('DELETE', `/v1/silences/${first.json.id}`)).toMatchObject({
        status: 200,
        json: { active: false },
      });
      expect((await api.pages('/v1/silences?limit=1')).map(idsOf)).toEqual([[second.json.id], [first.json.id]]);
      expect(await listed('/v1/silences?active=true')).toEqual([second.json.id]);
      expect(problemIn(await api.send('DELETE', '/v1/silences/none'))).toBe('404 silence_not_found');
      expect(problemIn(await api.post('/v1/silences', { duration: '1h' }))).toBe('400 invalid_request');
    });

    test.each(['/v1/pipelines', `${SHOP}/runs`, '/v1/findings', '/v1/incidents', `${SHOP}/nodes/orders/metrics/rows`])(
      '%s refuses a cursor that it did not give',
      async (path) => {
        const cursor = Buffer.from('["\\u0000",99999999999]').toString('base64url');
        expect(problemIn(await api.get(`${path}?cursor=${cursor}`))).toBe('400 invalid_cursor');
      },
    );
  });

  describe('tables', () => {
    let api: Api;
    beforeAll(async () => {
      api = await startApi({ databaseUrl: await newDatabaseUrl() });
    });

    test('differing rows download as CSV that runs no formula, and as JSON lines', async () => {
      const notes = (rows: string) => ({ 'a"b': `from (values ${rows}) t(id, note, amount)` });
      await api.run(notes(`(1, '', -1.50)`));
      await api.run(notes(`(1, '=1+1', -1.50)`));
      await api.run(notes(`(1, '-2,"x"', null)`));
      const path = `${SHOP}/compare/rows/download?node=a%22b&wait=60`;
      expect(await api.get(`${path}&from=1&to=2`)).toMatchObject({
        status: 200,
        headers: {
          'content-type': 'text/csv; charset=utf-8',
          'content-disposition': expect.stringMatching(/^attachment; filename="?a_b-1-2\.csv"?$/),
          'driftline-total-rows': '1',
          'driftline-truncated': 'false',
        },
        text:
          'status,id,changedColumns,before.note,after.note,before.amount,after.amount\r\n' +
          `changed,1,note,"",'=1+1,-1.50,-1.50\r\n`,
      });
      expect((await api.get(`${path}&from=2&to=3`)).text).toContain(`,'=1+1,"'-2,""x""",-1.50,\r\n`);
      expect(JSON.parse((await api.get(`${path}&from=1&to=2&format=jsonl`)).text)).toEqual({
        change: 'changed',
        key: { id: 1 },
        before: { id: 1, note: '', amount: '-1.50' },
        after: { id: 1, note: '=1+1', amount: '-1.50' },
        changedColumns: ['note'],
      });
    });

    test('rows that were cut at the limit say so', async () => {
      const kept = `update comparisons set state = replace(state, '"total":1', '"total":7')`;
      await api.runtime.history.write((db) => db.query(kept));
      const query = 'node=a%22b&from=1&to=2';
      expect((await api.get(`${SHOP}/compare/rows?${query}`)).json).toMatchObject({ total: 7, truncated: true });
      expect((await api.get(`${SHOP}/compare/rows/download?${query}`)).headers).toMatchObject({
        'content-disposition': expect.stringContaining('a_b-1-2-first-1-of-7.csv'),
        'driftline-truncated': 'true',
      });
    });

    test('two tables under the roots are compared', async () => {
      await writeParquet(join(api.folder, 'left.parquet'), orders(10));
      await writeParquet(join(api.folder, 'right.parquet'), orders(12, 2));
      const compare = (query: string) => api.get(`/v1/tables/compare?left=left.parquet&${query}`);
      expect((await compare('right=right.parquet&key=id')).status).toBe(202);
      expect((await compare('right=right.parquet&key=id&wait=60')).json.rows).toMatchObject({ added: 2, changed: 10 });
      expect((await compare('right=right.parquet&key=id&key=price&wait=60')).json.rows.key).toEqual(['id', 'price']);
      expect(problemIn(await compare('right=right.parquet&key=nope&wait=60'))).toBe('422 missing_key_column');
      const judged = async (query: string) => (await compare(`right=right.parquet&key=id&wait=60&${query}`)).json;
      expect((await judged('rules=true')).findings).toContainEqual(
        expect.objectContaining({ rule: 'rowCount', severity: 'warn' }),
      );
      expect((await judged('rowThreshold=5%25')).findings).toContainEqual(
        expect.objectContaining({ rule: 'rowCount', severity: 'fail', threshold: 0.05 }),
      );
      expect(await judged('metadataOnly=true')).toMatchObject({
        status: 'different',
        basis: 'metadata',
        rows: null,
        right: { uri: 'right.parquet', rows: 12 },
      });
      expect((await judged('metadataOnly=true&rules=true')).code).toBe('invalid_option');
      expect(problemIn(await compare('right=../x.parquet&metadataOnly=true'))).toBe('403 outside_roots');
      expect(problemIn(await compare('right=none.parquet'))).toBe('404 table_not_found');
      expect(problemIn(await compare('right=../x.parquet'))).toBe('403 outside_roots');
    });
  });
});
