import { randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { endSilence, openFindings } from '#history';
import { alertingProject, FAILED, WELL } from '../support/alerts.js';
import { driftline } from '../support/cli.js';
import { describeDatabases, newPostgresDatabase, onServer, postgresUrl } from '../support/databases.js';
import { tempFolder } from '../support/folders.js';
import { describeIf } from '../support/needs.js';
import { findingsOf, FIXED_ROW_COUNT, orders } from '../support/project.js';
import { newReceiver } from '../support/receiver.js';

const only = (columns: string, rows: number) => `select ${columns} from (${orders(rows)})`;

describeDatabases('what an owner is told', (newDatabaseUrl) => {
  async function hooked(pipeline: object = {}, route: object = {}) {
    const hook = await newReceiver();
    const alerts = [{ channel: 'webhook', url: hook.url, ...route }];
    const project = await alertingProject(await newDatabaseUrl(), alerts, { pipelines: { shop: pipeline } });
    return {
      ...project,
      hook,
      last: () => hook.requests.at(-1)!.body,
      open: () => project.history.read((db) => openFindings(db, { pipeline: 'shop', environment: 'default' })),
      async check(node: unknown, others: object = {}) {
        const report = await project.run({ ...others, orders: node });
        await project.deliver();
        return report;
      },
    };
  }

  test('a table that cannot be read, with each new reason, until it is read again', async () => {
    const shop = await hooked({ nodes: { orders: { owner: 'ana', dependsOn: ['raw'] } } }, { owner: 'ana' });
    await shop.check(orders(100), { raw: orders(100) });
    const missing = await shop.check({ table: 'gone.parquet' }, { raw: orders(101) });
    expect(missing).toMatchObject({ status: 'error', findings: [{ rule: 'tableUnreadable', source: 'orders' }] });
    expect(shop.last().summary).toMatch(/^The cause is orders: the table could not be read: .*gone\.parquet/);
    expect((await shop.accept(2)).resolved).toEqual([]);
    await shop.check({ table: 'gone.parquet' }, { raw: orders(102) });
    writeFileSync(join(shop.folder, 'gone.parquet'), 'no table');
    await shop.check({ table: 'gone.parquet' }, { raw: orders(103) });
    const report = await shop.check(orders(100), { raw: orders(104) });
    expect(report).toMatchObject({ status: 'ok', baseline: { id: '4' } });
    expect(shop.hook.heard()).toEqual(['opened fail orders', 'updated fail orders', 'resolved fail orders']);
    expect(shop.last().resolution).toBe('mended');
  });

  test('each change of schema and each new kind of failure in an open incident, once', async () => {
    const shop = await hooked();
    const steps = [
      [only('*', 1000), undefined],
      [only('*', 100), 'fell 90%'],
      [only('*', 90), undefined],
      [only('id', 90), 'New in orders: column price'],
      [only('id', 90), undefined],
      [only('id, price::varchar as price', 90), 'New in orders: column price changed'],
      [only('id, price > 0 as price', 90), 'New in orders: column price changed'],
      [only('id', 90), 'New in orders: column price'],
      [only('id, null::double as price', 90), 'NULL'],
    ];
    for (const [query, news] of steps) {
      const before = shop.hook.requests.length;
      await shop.check(query);
      const summaries = shop.hook.requests.slice(before).map(({ body }) => body.summary);
      expect(summaries.map((summary) => summary.includes(news))).toEqual(news ? [true] : []);
    }
    expect(new Set(shop.hook.requests.map(({ body }) => body.id)).size).toBe(6);
  });

  test('Slack leads with the new finding', async () => {
    const shop = await hooked({}, { channel: 'slack' });
    for (const query of [orders(1000), orders(100), only('id', 100)]) await shop.check(query);
    expect(shop.last().text).toMatch(/^🔴 shop has a new finding. New in orders: column price .* was removed/);
  });

  test.each([
    ['stays', [orders(800), orders(800)], 'adopted'],
    ['is undone', [orders(800), orders(1000)], 'mended'],
    ['grows and is half undone', [orders(800), orders(700), orders(760)], 'adopted'],
    ['is a column that stays', [only('*, 1 as a', 1000), only('*, 1 as a', 1000)], 'adopted'],
    ['is a column that goes again', [only('*, 1 as a', 1000), orders(1000)], 'mended'],
  ])('a warning whose change %s', async (_, queries, resolution) => {
    const shop = await hooked({ rules: FIXED_ROW_COUNT });
    for (const query of [orders(1000), ...queries]) await shop.check(query);
    expect(shop.hook.requests.map(({ body }) => body.resolution)).toEqual([null, resolution]);
  });

  test('a warning past a limit is mended when the limit is kept', async () => {
    const shop = await hooked({ rules: { duration: { warn: '1m' } } });
    for (const durationMs of [1000, 90_000, 90_000, 1000]) await shop.check({ ...WELL, durationMs });
    expect(shop.hook.requests.map(({ body }) => body.resolution)).toEqual([null, 'mended']);
  });

  test('a run whose table is out of sight mends nothing', async () => {
    const shop = await hooked();
    for (const node of [orders(1000), orders(100), { table: undefined, relation: 'db.orders' }]) await shop.check(node);
    expect(shop.hook.heard()).toEqual(['opened fail orders']);
  });

  test.each([
    ['worse', orders(400), orders(10), 1],
    ['the same', orders(400), orders(400), 0],
    ['milder', orders(400), orders(410), 0],
    ['the other way', orders(400), orders(3000), 1],
    ['a failure after a warning', orders(800), orders(10), 1],
    ['another type', only('id, price::varchar as price', 1000), only('id, price > 0 as price', 1000), 1],
  ])('accepting an older run, where the latest is %s', async (_, accepted, latest, stillOpen) => {
    const shop = await hooked();
    for (const query of [orders(1000), accepted, latest]) await shop.run({ orders: query });
    await shop.accept(2);
    expect(await shop.open()).toHaveLength(stillOpen);
  });

  test('accept is refused where a pinned baseline would undo it', async () => {
    const shop = await hooked({ baseline: 1, rules: FIXED_ROW_COUNT });
    for (const rows of [1000, 100]) await shop.check(orders(rows));
    await expect(shop.accept(2)).rejects.toThrow(/driftline.yaml:\d+:\d+ pins the baseline .* Set "baseline" to "2"/);
    expect([(await shop.find(2)).acceptedAt, (await shop.open()).length]).toEqual([null, 1]);
  });

  test('accept ends what is only unusual under a pinned baseline too', async () => {
    const shop = await hooked({ baseline: 1 });
    for (const rows of [1000, 100]) await shop.check(orders(rows));
    expect((await shop.accept(2)).resolved).toMatchObject([{ rule: 'rowCount' }]);
    expect(findingsOf(await shop.check(orders(100)))).toEqual([]);
  });

  /** A project whose receiver has refused the alert about `node`, and would take it now. */
  async function waiting(first: unknown, node: unknown) {
    const shop = await hooked();
    shop.hook.answer = (response) => response.writeHead(403).end();
    for (const each of [first, node]) await shop.check(each);
    expect(shop.hook.requests.splice(0)).toHaveLength(1);
    shop.hook.answer = (response) => response.end();
    return shop;
  }

  test('a silence takes from a waiting alert what it covers, which is told when it ends', async () => {
    const shop = await waiting(orders(1000), only('id', 100));
    const { id } = await shop.silence({ column: 'price', duration: '1h' });
    expect(await shop.deliver()).toEqual([]);
    expect(shop.hook.requests.map(({ body }) => findingsOf(body))).toEqual([['fail orders rowCount']]);
    await shop.history.write((db) => endSilence(db, id, new Date()));
    await shop.deliver();
    expect(shop.hook.heard()).toEqual(['opened fail orders', 'updated fail orders']);
  });

  test('a silence withdraws a waiting alert, and the resolution behind it', async () => {
    const shop = await waiting(WELL, FAILED);
    await shop.run({ orders: WELL });
    await shop.silence({ node: 'orders', duration: '1h' });
    expect([await shop.deliver(), shop.hook.requests]).toEqual([[], []]);
  });

  test('rules on a column that the table has never had are an error', async () => {
    const shop = await hooked({ nodes: { orders: { columns: { prise: { rules: { nullRate: { max: '0%' } } } } } } });
    for (const rows of [1000, 1000]) expect((await shop.check(orders(rows))).status).toBe('error');
    expect(shop.last().summary).toMatch(/driftline.yaml:\d+:\d+: "columns" names "prise".*"price"/);
    expect(findingsOf(await shop.check(orders(10)))).toEqual(['fail orders rowCount', 'fail orders checkFailed']);
    expect(shop.hook.heard()).toEqual(['opened fail orders', 'updated fail orders']);
  });

  test.each([
    [{ columns: { price: { rules: { nullRate: { max: '0%' } } } } }],
    [{ by: ['price'] }],
    [{ exclude: ['price'] }],
    [{ mask: ['price'] }],
    [{ key: ['price'] }],
    [{ tolerance: { price: 1 } }],
  ])('a lost column that %j names is schema drift', async (settings) => {
    const shop = await hooked({ nodes: { orders: settings } });
    await shop.run({ orders: orders(50) });
    expect(findingsOf(await shop.run({ orders: only('id', 50) }))).toEqual(['fail orders columnRemoved']);
    await shop.accept(2);
    for (const rows of [50, 51]) expect((await shop.run({ orders: only('id', rows) })).status).toBe('ok');
  });
});

test('`diff --rules` refuses rules on a column that neither side has', async () => {
  const config = 'pipelines: {p: {nodes: {t: {table: b.csv, columns: {amuont: {rules: {nullRate: {max: 0%}}}}}}}}';
  const cwd = tempFolder({ 'driftline.yaml': config, 'a.csv': 'id,amount\n1,2\n', 'b.csv': 'id,amount\n1,3\n' });
  const { exit, stdout, stderr } = await driftline(['diff', 'a.csv', 'b.csv', '--rules'], { cwd });
  expect([exit, stdout + stderr]).toEqual([2, expect.stringContaining('"amuont", which neither side has')]);
});

describeIf(postgresUrl, 'PostgreSQL', 'lost access to a table', () => {
  test('is told by `check`, which exits 2, and resolves when it is back', async () => {
    const [database, hook] = [await newPostgresDatabase(), await newReceiver()];
    const role = `reader_${randomUUID().slice(0, 8)}`;
    await onServer(`create role ${role} login; create table t as select 1 as id`, database);
    const table = `${Object.assign(new URL(database), { username: role }).href}#t`;
    const config = { pipelines: { p: { nodes: { t: { table } } } }, alerts: [{ channel: 'webhook', url: hook.url }] };
    const cwd = tempFolder({ 'driftline.yaml': JSON.stringify(config) });
    const exits = [];
    for (const change of ['grant select on t to', 'revoke select on t from', 'grant select on t to']) {
      await onServer(`${change} ${role}`, database);
      exits.push((await driftline(['check'], { cwd })).exit);
    }
    await onServer(`drop owned by ${role}; drop role ${role}`, database);
    expect(exits).toEqual([0, 2, 0]);
    expect(hook.heard()).toEqual(['opened fail t', 'resolved fail t']);
    expect(hook.requests[0]!.body.summary).toContain('permission denied');
  });
});
