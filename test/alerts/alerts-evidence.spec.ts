import { FindingEvent, RunEvent } from '#model';
import { alertingProject, BY_ROW_COUNT, FAILED } from '../support/alerts.js';
import { newMailbox } from '../support/mailbox.js';
import { newReceiver } from '../support/receiver.js';

const RAW = 'select i as id, i % 10 as shop from range(1000) t(i)';

/** `orders` is built from `raw` by this SQL, and `report` from `orders`. */
const nodesWith = (sql: string) => ({
  raw: RAW,
  orders: { sql, query: `with raw as (${RAW}) ${sql}`, dependsOn: ['raw'], owner: 'ana' },
  report: { query: `with raw as (${RAW}) ${sql}`, dependsOn: ['orders'], owner: 'bo' },
});

test("every channel carries a replay's evidence and opens the incident, and events say whose tables they are", async () => {
  const [hook, slack, teams, box] = [await newReceiver(), await newReceiver(), await newReceiver(), await newMailbox()];
  const alerts = [
    { channel: 'webhook', url: hook.url },
    { channel: 'slack', url: slack.url },
    { channel: 'teams', url: teams.url },
    { channel: 'email', url: box.url(), from: 'dl@example.org', to: 'ana@example.com' },
  ];
  const project = await alertingProject('', alerts, BY_ROW_COUNT);
  await project.run(nodesWith('select id, shop\nfrom raw'));
  const { findings } = await project.run(nodesWith('select id, shop\nfrom raw\nwhere shop = 1'));
  expect(await project.deliver({ DRIFTLINE_PUBLIC_URL: 'https://d.example' })).toEqual([]);

  const pageUrl = `https://d.example/#view=incident&incident=${findings[0]!.incidentId}`;
  const alert = hook.requests[0]!.body;
  expect(alert).toMatchObject({ pageUrl, owner: 'ana', table: 'orders.parquet' });
  expect(alert.evidence).toEqual(expect.arrayContaining([expect.stringMatching(/replay.*900/i), '+ where shop = 1']));
  const { text, html } = box.mails[0]!;
  for (const message of [slack.requests[0]!.text, teams.requests[0]!.text, text, html]) {
    const plain = String(message)
      .replaceAll(/&(amp|#38);/g, '&')
      .replaceAll('&#39;', "'");
    for (const part of [...alert.evidence, pageUrl]) expect(plain).toContain(part);
  }

  await project.accept(2);
  const events = (await project.rows('outbox')).map(({ body }: any) => JSON.parse(body));
  const incident = { owner: 'ana', table: 'orders.parquet' };
  for (const type of ['driftline.finding.opened', 'driftline.finding.resolved']) {
    const changes = events
      .filter((event: any) => event.type === type)
      .map((event: any) => FindingEvent.parse(event).data);
    expect(['orders', 'report'].map((name) => changes.find(({ node }: any) => node === name))).toMatchObject([
      { node: 'orders', ...incident, incident },
      { node: 'report', owner: 'bo', table: 'report.parquet', incident },
    ]);
  }
});

test("events have neither a table's password nor its signature, and a run's has its pipeline's owner", async () => {
  const project = await alertingProject('', [], { pipelines: { shop: { owner: 'sales' } } });
  await project.run({
    a: { ...FAILED, table: 'postgres://me:hunter2@127.0.0.1/shop?password=hunter2#public.a' },
    b: { ...FAILED, table: 'abfss://lake@127.0.0.1/b?sv=1&sig=hunter2' },
  });
  const [a, b, run] = (await project.rows('outbox')).map(({ body }: any) => JSON.parse(body)).slice(-3);
  expect([a.data.table, b.data.table]).toEqual(['postgres://me@127.0.0.1/shop#public.a', 'abfss://lake@127.0.0.1/b']);
  expect(JSON.stringify([a, b, run])).not.toContain('hunter2');
  expect(RunEvent.parse(run).data.owner).toBe('sales');
});

test("Teams' Retry-After holds its route back, and its signed URL is not stored", async () => {
  const teams = await newReceiver((response) => response.writeHead(429, { 'retry-after': '3600' }).end());
  const project = await alertingProject('', [{ channel: 'teams', url: `${teams.url}?sp=%2Frun&sig=hunter2` }]);
  await project.run({ load: FAILED });
  await project.deliver();
  expect(await project.deliver()).toEqual([expect.stringContaining('alerts[0] (teams) (HTTP 429)')]);
  expect(teams.requests).toMatchObject([{ path: '/hook/t0ken?sp=%2Frun&sig=hunter2' }]);
  expect(JSON.stringify([await project.rows('deliveries'), await project.rows('alert_routes')])).not.toContain(
    'hunter2',
  );
});

test('Teams gets 25 cards in five minutes, and the rest wait', async () => {
  const teams = await newReceiver();
  const project = await alertingProject('', [{ channel: 'teams', url: teams.url }]);
  await project.run(Object.fromEntries(Array.from({ length: 27 }, (_, index) => [`load${index}`, FAILED])));
  expect(await project.deliver()).toEqual([expect.stringMatching(/^2 alerts could not be delivered/)]);
  expect(teams.requests).toHaveLength(25);
  const arrivals = await project.rows('deliveries where status = \'delivered\' order by "dueAt"');
  const [{ notBefore }] = await project.rows('alert_routes');
  expect(Date.parse(notBefore) - Date.parse(arrivals[0].dueAt)).toBe(300_000);
});
