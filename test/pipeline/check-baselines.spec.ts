import { openFindings, openIncidents } from '#history';
import { describeDatabases } from '../support/databases.js';
import { findingsOf, FIXED_ROW_COUNT, newProject, orders } from '../support/project.js';

const scope = { pipeline: 'shop', environment: 'default' };

describeDatabases('baselines and incidents', (newDatabaseUrl) => {
  const project = async (config?: object) => newProject(await newDatabaseUrl(), config);

  /** The status of each run of one table with these row counts. */
  async function statuses(counts: number[]) {
    const shop = await project({ rules: FIXED_ROW_COUNT });
    const seen = [];
    for (const rows of counts) seen.push((await shop.run({ orders: orders(rows) })).status);
    return seen.join(' ');
  }

  test.each([
    ['past a threshold', FIXED_ROW_COUNT, { observed: -0.62, threshold: 0.5, thresholdSource: 'rules.rowCount.fail' }],
    ['with no config', {}, { message: 'rows fell 62%, from 1,000 to 380', thresholdSource: 'rules.rowCount' }],
  ])('a fault %s keeps failing under one id until it is mended', async (_, rules, finding) => {
    const shop = await project({ rules });
    expect(await shop.run({ orders: orders(1000) })).toMatchObject({ status: 'ok', baseline: null });
    const second = await shop.run({ orders: orders(380) });
    expect(second.findings).toMatchObject([{ rule: 'rowCount', severity: 'fail', ...finding }]);
    const third = await shop.run({ orders: orders(380) });
    expect(third).toMatchObject({
      status: 'fail',
      baseline: { id: '1' },
      findings: second.findings.map((one) => ({ ...one, message: expect.stringContaining(one.message) })),
    });
    expect(await shop.history.read((db) => openIncidents(db, scope))).toMatchObject([
      { id: second.findings[0]!.incidentId, source: 'orders', openedRun: '2', lastRun: '3' },
    ]);
    expect(await shop.run({ orders: orders(1020) })).toMatchObject({ status: 'ok', baseline: { id: '1' } });
    expect(await shop.history.read((db) => openIncidents(db, scope))).toEqual([]);
  });

  test.each([
    ['growth does not mend a drop', [1000, 480, 510, 540], 'ok fail fail fail'],
    ['a partial mend is judged afresh', [1000, 300, 800], 'ok fail warn'],
    ['the return from a warning raises nothing', [1000, 800, 1000], 'ok warn ok'],
    ['nor does a mend after days of growth', [1000, 2000, 2100, 2200, 1150], 'ok fail fail fail ok'],
    ['but swinging from a drop to a doubling does', [1000, 300, 2000], 'ok fail fail'],
  ])('%s', async (_, counts, expected) => {
    expect(await statuses(counts)).toBe(expected);
  });

  test('ordinary growth raises nothing while another fault holds the baseline', async () => {
    const shop = await project();
    await shop.run({ broken: orders(500), growing: orders(1000) });
    for (const rows of [1080, 1160, 1250]) {
      const report = await shop.run({ broken: orders(500, 100), growing: orders(rows) });
      expect(findingsOf(report)).toEqual(['fail broken columnMean']);
    }
  });

  test('an accepted run is the next baseline, and keeps its verdict', async () => {
    const shop = await project();
    await shop.run({ orders: orders(1000) });
    await shop.run({ orders: orders(100) });
    expect(await shop.accept(2)).toMatchObject({
      run: { status: 'fail', accepted: true },
      resolved: [{ rule: 'rowCount' }],
    });
    expect(await shop.history.read((db) => openIncidents(db, scope))).toEqual([]);
    expect(await shop.run({ orders: orders(100) })).toMatchObject({ status: 'ok', baseline: { id: '2' } });
  });

  test('accepting a milder run does not hide a worse one after it', async () => {
    const shop = await project();
    for (const rows of [1000, 400, 10]) await shop.run({ orders: orders(rows) });
    await shop.accept(2);
    expect(findingsOf(await shop.run({ orders: orders(10) }))).toEqual(['fail orders rowCount']);
  });

  test.each([
    ['is skipped', { orders: { status: 'skipped' } }, [], 1],
    ['cannot be read', { orders: { table: 'nowhere' } }, ['fail orders tableUnreadable'], 2],
    ['is left out', {}, ['warn orders nodeRemoved'], 1],
  ])('a fault outlasts a run in which its node %s', async (_, partial, raised, stillOpen) => {
    const shop = await project();
    await shop.run({ other: orders(5), orders: orders(1000) });
    await shop.run({ other: orders(5), orders: orders(100) });
    expect(findingsOf(await shop.run({ other: orders(5), ...partial }))).toEqual(raised);
    expect(await shop.history.read((db) => openFindings(db, scope))).toHaveLength(stillOpen);
    const report = await shop.run({ other: orders(5), orders: orders(100) });
    expect(findingsOf(report)).toEqual(['fail orders rowCount']);
    expect([report.baseline!.id, report.nodes[1]!.baseline!.id]).toEqual(['3', '1']);
  });

  test('a node that has always failed does not leave the others unchecked', async () => {
    const shop = await project();
    await shop.run({ broken: { status: 'failed' }, orders: orders(1000) });
    const report = await shop.run({ broken: { status: 'failed' }, orders: orders(10) });
    expect(findingsOf(report)).toEqual(['fail broken nodeFailed', 'fail orders rowCount']);
  });

  test('taking back an added column or a changed query raises nothing', async () => {
    const shop = await project();
    const plain = { orders: { query: orders(200), sql: 'select id, price' } };
    await shop.run(plain);
    const changed = await shop.run({
      orders: { query: `select *, true as gift from (${orders(200)})`, sql: 'select *' },
    });
    expect(findingsOf(changed)).toEqual(['warn orders columnAdded', 'warn orders logicChanged']);
    expect(await shop.run(plain)).toMatchObject({ status: 'ok', baseline: { id: '2' } });
  });

  test('a late run is compared with the one before it, and opens nothing', async () => {
    const shop = await project();
    await shop.run({ orders: orders(1000) });
    await shop.run({ orders: orders(1000) });
    const late = await shop.run({ orders: orders(10) }, { startedAt: '2026-01-01T13:00:00+01:00' });
    expect(late).toMatchObject({ status: 'fail', late: true, baseline: { id: '1' }, findings: [{ incidentId: null }] });
    expect(await shop.history.read((db) => openFindings(db, scope))).toEqual([]);
    expect((await shop.find('latest')).id).toBe('2');
  });

  test('a pinned baseline stays, and environments have their own', async () => {
    const shop = await project({ pipelines: { shop: { baseline: 1 } } });
    for (const rows of [100, 101]) await shop.run({ orders: orders(rows) });
    expect((await shop.run({ orders: orders(102) })).baseline).toEqual({ pipeline: 'shop', id: '1' });
    await expect(shop.run({ orders: orders(5) }, { environment: 'dev' })).rejects.toThrow('"dev" has no run shop/1');
    shop.configure({});
    expect(await shop.run({ orders: orders(5) }, { environment: 'dev' })).toMatchObject({
      status: 'ok',
      baseline: null,
    });
  });

  test('the same description twice is one run, and another under its id is refused', async () => {
    const shop = await project();
    const identity = { id: 'a/b', startedAt: '2026-01-01T00:00:00Z' };
    const first = await shop.run({ orders: orders(10) }, identity);
    expect(await shop.run({ orders: orders(10) }, identity)).toEqual({ ...first, stored: true });
    await expect(shop.run({ orders: { owner: 'other' } }, identity)).rejects.toMatchObject({ code: 'run_conflict' });
    expect((await shop.find('a/b')).id).toBe('a/b');
    await expect(shop.find('previous')).rejects.toMatchObject({ code: 'run_not_found' });
  });
});
