import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { blame } from '#blame';
import { checkDescribedRun, maskHistory, nodeProfile } from '#pipeline';
import { diffDatasets } from '#datasets';
import { defaultConfig } from '#config';
import { listFindings, listIncidents, listRuns, reportOf } from '#history';
import { Run } from '#model';
import { startApi } from '../support/api.js';
import { describeDatabases } from '../support/databases.js';
import { tempFolder } from '../support/folders.js';
import { writeParquet } from '../support/parquet.js';
import { findingsOf, newProject } from '../support/project.js';

/** On day 2 one of four values of `email` is another, and `pay` is a hundred times as much. */
const people = (day: number, email = 'email') =>
  `select i as id, 'secret' || case when ${day} > 1 and i % 4 = 0 then 9 else i % 4 end as "${email}",
     (77700 + i % 7) * ${day > 1 ? 100 : 1} as pay from range(400) t(i)`;
const VALUES = /secret|77,?7\d\d|7,770,/;
const masking = (nodes: object) => ({ pipelines: { shop: { nodes } }, rules: { categoryAdded: 'warn' } });
const below = (query: string) => ({ query, key: ['id'], dependsOn: ['people'] });

describeDatabases('a mask', (newDatabaseUrl) => {
  test('holds in the nodes below, in any letter case and inside a struct', async () => {
    const shop = await newProject(await newDatabaseUrl(), masking({ people: { key: 'id', mask: ['Email', 'pay'] } }));
    const nodesOn = (day: number) => ({
      people: people(day),
      copy: below(people(day, 'EMAIL')),
      nested: below(`select id, [{email: email}] as contacts from (${people(day)})`),
    });
    await shop.run(nodesOn(1));
    const report = await shop.run(nodesOn(2));
    expect(report.nodes.map(({ table }) => table!.rows!.changedByColumn)).toEqual([
      { email: 100, pay: 400 },
      { EMAIL: 100, pay: 400 },
      { contacts: 100 },
    ]);
    const context = await shop.context();
    const shown = [
      report,
      await shop.compare(1, 2),
      await nodeProfile(context, await shop.find(2), 'copy'),
      await blame(context, join(shop.folder, 'copy.parquet'), { where: 'id = 4' }),
    ];
    expect(JSON.stringify(shown)).not.toMatch(VALUES);

    const run = Run.parse({ pipeline: 'shop', nodes: [{ name: 'copy', table: 'copy.parquet', key: 'id' }] });
    for (const day of [1, 2]) {
      await writeParquet(join(shop.folder, 'copy.parquet'), people(day, 'EMAIL'));
      const unconfigured = { ...context, config: defaultConfig() };
      expect(JSON.stringify(await checkDescribedRun(unconfigured, { run, baseFolder: shop.folder }))).not.toMatch(
        VALUES,
      );
    }
  });

  test('is lifted for a node that only shares the name', async () => {
    const config = masking({ people: { mask: 'email' }, campaigns: { key: 'id', unmask: 'email' } });
    const shop = await newProject(await newDatabaseUrl(), config);
    await shop.run({ people: people(1), campaigns: people(1) });
    const { nodes } = await shop.run({ people: people(2), campaigns: people(2) });
    expect(nodes.map((node) => /secret/.test(JSON.stringify(node)))).toEqual([false, true]);
  });

  test('holds in what was stored before it was set, and changes no verdict', async () => {
    const shop = await newProject(await newDatabaseUrl(), masking({ people: { key: 'id', by: 'email' } }));
    await shop.run({ people: people(1), copy: below(people(1, 'EMAIL')) });
    const before = await shop.run({ people: people(2), copy: below(people(2, 'EMAIL')) });
    const run = await shop.find(2);
    const stored = () =>
      shop.history.read(async (db) => ({
        report: (await reportOf(db, run))!,
        runs: await listRuns(db, { environment: 'default' }, { limit: 10 }),
        findings: await listFindings(db, {}, { limit: 100 }),
        incidents: await listIncidents(db, {}, { limit: 10 }),
      }));
    for (const part of Object.values(await stored())) expect(JSON.stringify(part)).toMatch(VALUES);

    shop.configure(masking({ people: { key: 'id', mask: ['email', 'pay'] } }));
    await maskHistory(shop.history, (await shop.context()).config);
    const after = await stored();
    expect(JSON.stringify(after)).not.toMatch(VALUES);
    expect([after.report.status, findingsOf(after.report)]).toEqual([before.status, findingsOf(before)]);
    expect(after.report.nodes[1]!.table!.samples.changed[0]).toEqual({
      key: { id: '0' },
      before: { EMAIL: '***', pay: '***' },
      after: { EMAIL: '***', pay: '***' },
    });
    expect(JSON.stringify(await shop.compare(1, 2))).not.toMatch(VALUES);
  });
});

test('a later mask does not make a table that could not be read the cause', async () => {
  const shop = await newProject('');
  await shop.run({ people: people(1), lost: people(1) });
  const { summary } = await shop.run({ people: people(1), lost: { table: 'nowhere.parquet' } });
  expect(summary).toBe('lost could not be checked.');
  shop.configure(masking({ people: { mask: ['pay'] } }));
  await maskHistory(shop.history, (await shop.context()).config);
  expect((await shop.find(2)).summary).toBe(summary);
});

test('a posted run cannot read a masked column as another node, nor chart what was measured before', async () => {
  const measures = { most: { sql: 'max(pay)' } };
  const open = await startApi({ config: { pipelines: { other: { nodes: { spy: { measures } } } } } });
  for (const day of [1, 2]) await open.run({ spy: people(day, 'EMAIL') }, { pipeline: 'other' });
  const spy = '/v1/pipelines/other/nodes/spy/metrics';
  expect((await open.get(`${spy}/measures.most`)).text).toMatch(VALUES);
  await open.close();

  const shop = masking({ people: { mask: ['email', 'pay'] } });
  writeFileSync(join(open.folder, 'driftline.yaml'), JSON.stringify(shop));
  const api = await startApi({ folder: open.folder });
  await maskHistory(api.runtime.history, api.runtime.config);
  const posted = await api.run({ spy: people(2, 'EMAIL') }, { pipeline: 'other', id: '3', startedAt: undefined });
  const paths = ['runs/2', 'runs/1/nodes/spy/profile', 'compare?from=1&to=2&wait=60'];
  const answers = await Promise.all(
    [...paths, 'compare/rows?from=1&to=2&node=spy&wait=60', 'nodes/spy/metrics/measures.most'].map((path) =>
      api.get(`/v1/pipelines/other/${path}`),
    ),
  );
  expect(answers.map(({ status }) => status)).toEqual([200, 200, 200, 200, 200]);
  expect(JSON.stringify([posted, answers.map(({ json }) => json)])).not.toMatch(VALUES);
  expect((await api.get(`${spy}/max?column=EMAIL`)).json.code).toBe('column_masked');
});

test("a dataset's diff hides a masked name in every table, in any letter case", async () => {
  const folder = tempFolder({ 'driftline.yaml': JSON.stringify(masking({ people: { mask: 'pay' } })) });
  for (const day of [1, 2]) {
    await writeParquet(join(folder, `${day}/a.parquet`), people(day));
    await writeParquet(join(folder, `${day}/b.parquet`), people(day, 'Email'));
  }
  const options = { mask: ['email'], config: join(folder, 'driftline.yaml') };
  const report = await diffDatasets(join(folder, '1'), join(folder, '2'), options);
  expect(report.tables.map(({ status }) => status)).toEqual(['different', 'different']);
  expect(JSON.stringify(report)).not.toMatch(VALUES);
});
