import { findFindings, listAudit, openFindings } from '#history';
import type { RunDiff } from '#model';
import { acceptChanges, backtestPipeline, requireTarget } from '#pipeline';
import { describeDatabases } from '../support/databases.js';
import { findingsOf, FIXED_ROW_COUNT, newProject, orders } from '../support/project.js';

const SHOP = { pipeline: 'shop', environment: 'default' };

async function shopWith(databaseUrl: string, config: object = {}) {
  const shop = await newProject(databaseUrl, config);
  const acceptOne = async (kind: 'incident' | 'finding', { findings }: RunDiff, node: string, rule?: string) => {
    const found = findings.find((one) => one.node === node && one.rule === (rule ?? one.rule));
    const id = (kind === 'incident' ? found?.incidentId : found?.id) ?? '';
    const target = await shop.history.read((db) => requireTarget(db, { kind, id }));
    return acceptChanges(shop.history, target, await shop.context());
  };
  const open = async () => findingsOf({ findings: await shop.history.read((db) => openFindings(db, SHOP)) });
  return { ...shop, acceptOne, open };
}

const failures = (report: RunDiff) => findingsOf(report).filter((text) => text.startsWith('fail'));

describeDatabases('accepting a part of a run', (newDatabaseUrl) => {
  test('one incident becomes its own baseline, the other keeps failing, and the last accepts the run', async () => {
    const shop = await shopWith(await newDatabaseUrl(), { rules: FIXED_ROW_COUNT });
    await shop.run({ a: orders(1000), b: orders(1000) });
    const broken = { a: orders(300), b: orders(200) };
    const second = await shop.run(broken);
    expect((await shop.acceptOne('incident', second, 'a')).run.accepted).toBe(false);
    expect((await shop.acceptOne('incident', second, 'a')).resolved).toEqual([]);

    const third = await shop.run(broken);
    expect(findingsOf(third)).toEqual(['fail b rowCount']);
    expect(third.findings[0]).toMatchObject({ id: second.findings.find(({ node }) => node === 'b')?.id, before: 1000 });
    expect(third.nodes.map(({ baseline }) => baseline?.id)).toEqual(['2', '1']);
    expect(third.sources).toEqual(['b']);

    expect((await shop.acceptOne('incident', third, 'b')).run.accepted).toBe(true);
    expect(await shop.run(broken)).toMatchObject({ status: 'ok', baseline: { id: '3' } });
    expect((await shop.history.read((db) => listAudit(db, {}, { limit: 9 }))).items).toHaveLength(2);
    const { runs } = await backtestPipeline(await shop.context(), 'shop', { limit: 9 });
    expect(runs.map(({ findings }) => findings.length)).toEqual([0, 2, 1, 0]);
  });
});

test('of two findings on one node, the accepted one stays away until it grows, and the other can be mended', async () => {
  const shop = await shopWith('', { rules: { ...FIXED_ROW_COUNT, columnRemoved: 'fail' } });
  const table = (rows: number, more = '') => ({
    a: { query: `select id ${more} from (${orders(rows)})`, key: ['id'] },
  });
  await shop.run(table(1000, ', price'));
  const second = await shop.run(table(400));
  await shop.acceptOne('finding', second, 'a', 'rowCount');
  expect(findingsOf(await shop.run(table(400)))).toEqual(['fail a columnRemoved']);
  expect(findingsOf(await shop.run(table(400)))).toEqual(['fail a columnRemoved']);
  const grown = await shop.run(table(100));
  expect(grown.findings.find(({ rule }) => rule === 'rowCount')).toMatchObject({ before: 400, after: 100 });
  await shop.acceptOne('finding', grown, 'a', 'rowCount');
  expect(findingsOf(await shop.run(table(100, ', price')))).toEqual([]);
  const id = second.findings.find(({ rule }) => rule === 'columnRemoved')?.id ?? '';
  expect(await shop.history.read((db) => findFindings(db, { id }))).toMatchObject([{ resolution: 'mended' }]);
});

test('an accepted change of schema and an accepted removal stay away while another finding stands', async () => {
  const shop = await shopWith('', { rules: FIXED_ROW_COUNT });
  await shop.run({ a: orders(1000), gone: orders(10) });
  const broken = { a: { query: `select id from (${orders(400)})`, key: ['id'] } };
  const second = await shop.run(broken);
  await shop.acceptOne('finding', second, 'a', 'columnRemoved');
  await shop.acceptOne('incident', second, 'gone');
  for (const _ of [3, 4]) expect(findingsOf(await shop.run(broken))).toEqual(['fail a rowCount']);
});

test('accepting what a partial run raised leaves the fault of a node that it did not build', async () => {
  const shop = await shopWith('');
  const keyed = (rows: number) => ({ query: orders(rows), key: ['id'] });
  await shop.run({ a: keyed(1000), b: keyed(1000) });
  const [fault] = failures(await shop.run({ a: keyed(1000), b: keyed(0) }));
  const skipped = { status: 'skipped' };
  await shop.run({ a: keyed(0), b: skipped });
  await shop.accept(3);
  expect(await shop.open()).toContain(fault);
  expect(failures(await shop.run({ a: keyed(0), b: keyed(0) }))).toEqual([fault]);
});

test('the model learns the accepted column of a node, and not its other column or another node', async () => {
  const shop = await shopWith('');
  // From day 8 on, prices are in cents and most names are missing.
  const days = (count: number, isMended = false) => ({
    key: ['id'],
    query: `select i as id, (10 + i * 37 % 90) * (case when i >= 7 * 300 then 100 else 1 end)::double as price,
      case when i >= 7 * 300 and i % 10 < 8 and not ${isMended} then null else 'n' || i * 7 % 5 end as name from range(${count * 300}) t(i)`,
  });
  const run = (count: number, isMended = false) => shop.run({ a: days(count, isMended), b: days(count, isMended) });
  const columns = ({ findings }: RunDiff) => findings.map(({ node, column }) => `${node}.${column}`).toSorted();
  for (let day = 1; day <= 7; day++) await run(day);
  const broken = await run(8);
  expect(columns(broken)).toEqual(['a.name', 'a.price', 'b.name', 'b.price']);
  await shop.acceptOne('finding', broken, 'a', broken.findings.find(({ column }) => column === 'price')?.rule);
  for (const day of [9, 10]) expect(columns(await run(day))).toEqual(['a.name', 'b.name', 'b.price']);
  for (const day of [11, 12]) expect(columns(await run(day, true))).toEqual(['b.price']);
}, 120_000);
