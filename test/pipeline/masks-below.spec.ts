import { join } from 'node:path';
import { blame } from '#blame';
import { listFindings, listIncidents, nodesOf, reportOf, type History } from '#history';
import { maskHistory, nodeProfile } from '#pipeline';
import { startApi } from '../support/api.js';
import { newProject } from '../support/project.js';
import { queuedRuns, sqlNodes } from '../support/sql-nodes.js';

const VALUES = /secret|77,?7\d\d|7,?770,?\d\d\d|multiplied/i;
const MASKING = {
  pipelines: { shop: { nodes: { people: { mask: ['email', 'pay'] } } } },
  rules: { categoryAdded: 'warn' },
};

/** On day 2 a quarter of the addresses are others, which no longer join, and an edit scales the pay. */
const nodesOn = (day: number) =>
  sqlNodes(
    {
      people: `select i as id, 'secret' || if(${day} > 1 and i % 4 = 0, 9, i % 4) as email, 77700 + i % 7 as pay, 'open' || i % 3 as team from range(400) t(i)`,
      known: `select 'secret' || i as email, i as rank from range(4) t(i)`,
      inlined: 'select id, email as address, pay, team from people',
      contacts: `select id, 'to: ' || upper(address) as line, address as contact, pay * ${day > 1 ? 100 : 1} as wage, team from inlined`,
      joined: 'select c.*, rank from contacts c join known k on k.email = c.contact',
      totals: 'select contact as who, max(wage) as most from joined group by 1',
    },
    { inlined: { table: undefined }, contacts: { key: ['id'] } },
  );

/** Every row of every table. The copies of the users' files are no part of it. */
const everythingIn = (history: History) =>
  history.read(async (db) => {
    const tables: { name: string }[] = await db.query("select name from sqlite_master where type = 'table'");
    const rows = [];
    for (const { name } of tables) rows.push(await db.query(`select * from "${name}"`));
    // Hashes and ids have digits by chance.
    return JSON.stringify(rows).replaceAll(/[\da-f-]{12,}/g, '');
  });
const textOf = (shown: unknown) => JSON.stringify(shown).replaceAll(/[\da-f-]{12,}/g, '');

test('a mask follows its values under other names, so that the history never holds one', async () => {
  const shop = await newProject('', MASKING);
  const reports = [await shop.run(nodesOn(1)), await shop.run(nodesOn(2))];
  expect(reports[1]!.status).toBe('fail');
  const context = await shop.context();
  const blamed = await blame(context, join(shop.folder, 'contacts.parquet'), { where: 'id = 4' });
  const text = textOf([reports, await shop.compare(1, 2), blamed]) + (await everythingIn(shop.history));
  expect(text).not.toMatch(VALUES);
  expect(textOf(await nodeProfile(context, await shop.find(2), 'joined'))).toContain('open1');
});

test("it does so in the service's queue, and in its charts", async () => {
  const api = await startApi({ config: MASKING });
  const run = queuedRuns(api);
  const reports = [await run(nodesOn(1)), await run(nodesOn(2))];
  expect(reports[1].status).toBe('fail');
  expect(textOf(reports) + (await everythingIn(api.runtime.history))).not.toMatch(VALUES);
  expect((await api.get('/v1/pipelines/shop/nodes/totals/metrics/max?column=most')).json.code).toBe('column_masked');
});

test('a mask that is added later reaches what was stored of the columns below', async () => {
  const shop = await newProject('', { rules: MASKING.rules });
  await shop.run(nodesOn(1));
  expect(textOf(await shop.run(nodesOn(2)))).toMatch(VALUES);
  shop.configure(MASKING);
  const context = await shop.context();
  await maskHistory(shop.history, context.config);
  const [run, scope, page] = [await shop.find(2), { pipeline: 'shop', environment: 'default' }, { limit: 99 }];
  const shown = [
    await shop.history.read(async (db) => [
      await reportOf(db, run),
      (await nodesOf(db, run)).map(({ proof }) => proof),
      await listFindings(db, scope, page),
      await listIncidents(db, scope, page),
    ]),
    await shop.compare(1, 2),
    await nodeProfile(context, run, 'totals'),
    await blame(context, join(shop.folder, 'contacts.parquet'), { where: 'id = 4' }),
    await shop.run(nodesOn(2)),
  ];
  expect(textOf(shown)).not.toMatch(VALUES);
});

test('a masked column stays masked when it is renamed, and in a pipeline that reads it', async () => {
  const shop = await newProject('', MASKING);
  const nodesOf = (name: string) =>
    sqlNodes({
      people: `select i as id, 'secret' || i % 4 as ${name} from range(40) t(i)`,
      labels: `select id, ${name} as label from people`,
    });
  for (const name of ['email', 'contact', 'contact']) await shop.run(nodesOf(name));
  await shop.run({ theirs: { table: 'labels.parquet' } }, { pipeline: 'mail' });
  expect(await everythingIn(shop.history)).not.toMatch(VALUES);
});
