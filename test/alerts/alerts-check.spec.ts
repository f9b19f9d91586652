import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Webhook } from 'standardwebhooks';
import { endSilence, listSilences, pruneAlerts } from '#history';
import { Alert } from '#model';
import { alertingProject, BY_ROW_COUNT, FAILED, SECRET, WELL } from '../support/alerts.js';
import { driftline } from '../support/cli.js';
import { describeDatabases } from '../support/databases.js';
import { tempFolder } from '../support/folders.js';
import { newReceiver } from '../support/receiver.js';

describeDatabases('alerts with no server', (newDatabaseUrl) => {
  async function hooked(route: object = {}, settings: object = {}) {
    const hook = await newReceiver();
    const alerts = [{ channel: 'webhook', url: hook.url, ...route }];
    return { hook, project: await alertingProject(await newDatabaseUrl(), alerts, settings) };
  }

  test('an incident is told once, again when it becomes a failure, and when it resolves', async () => {
    const { hook, project } = await hooked({ secret: SECRET }, BY_ROW_COUNT);
    for (const rows of [1000, 800, 640, 100, 100, 640]) expect(await project.check(rows)).toEqual([]);
    await project.deliver();

    expect(hook.heard()).toEqual(['opened warn orders', 'escalated fail orders', 'resolved fail orders']);
    const alerts = hook.requests.map(({ text, headers }) => Alert.parse(new Webhook(SECRET).verify(text, headers)));
    expect(alerts.map(({ id }) => id)).toEqual(hook.requests.map(({ headers }) => headers['webhook-id']));
    expect(new Set(alerts.map(({ incidentId }) => incidentId)).size).toBe(1);
    expect(alerts[0]).toMatchObject({
      summary: expect.stringMatching(/^The cause is orders: /),
      url: null,
      pageUrl: null,
      command: 'driftline compare shop/1 shop/2',
    });
  });

  test('links to the incident and its run, and keeps URLs and secrets out of the history', async () => {
    const { hook, project } = await hooked({ url: '${HOOK}', secret: '${KEY}', headers: { 'X-Key': 'k ${PASS}' } });
    const scope = { pipeline: 'a/b c', environment: 'eu&1' };
    await project.run({ load: FAILED }, { ...scope, id: '#1' });
    const outbox = await project.rows('outbox');
    const HOOK = hook.url.replace('//', '//me:p%40ss@');
    await project.deliver({ HOOK, KEY: SECRET, PASS: 'hunter2', DRIFTLINE_PUBLIC_URL: 'https://d.example/' }, scope);

    expect(hook.requests).toMatchObject([
      {
        headers: { 'x-key': 'k hunter2', authorization: `Basic ${btoa('me:p@ss')}` },
        body: {
          url: 'https://d.example/v1/pipelines/a%2Fb%20c/runs/%231?environment=eu%261',
          pageUrl: `https://d.example/#view=incident&incident=${(await project.rows('incidents'))[0].id}`,
        },
      },
    ]);
    const stored = JSON.stringify([await project.rows('deliveries'), await project.rows('alert_routes')]);
    expect(stored).not.toMatch(/t0ken|whsec_|hunter2|127\.0\.0\.1/);
    expect(await project.rows('outbox')).toEqual(outbox);
  });

  test('only the routes that were told hear of the resolution, and a new route hears no history', async () => {
    const [ana, bo, late] = await Promise.all([newReceiver(), newReceiver(), newReceiver()]);
    const alerts = [
      { channel: 'webhook', url: ana.url, owner: 'ana' },
      { channel: 'webhook', url: ana.url, rule: 'nodeFailed' },
      { channel: 'webhook', url: bo.url, owner: 'bo' },
    ];
    const project = await alertingProject(await newDatabaseUrl(), alerts);
    await project.run({ load: { ...FAILED, owner: 'ana' } });
    await project.deliver();
    await project.run({ load: WELL });
    project.configure({ alerts: [...alerts, { channel: 'webhook', url: late.url }] });
    await project.deliver();
    expect([ana.heard(), bo.heard(), late.heard()]).toEqual([['opened fail load', 'resolved fail load'], [], []]);
  });

  test('a silenced finding is told when its silence ends', async () => {
    const { hook, project } = await hooked();
    const silence = await project.silence({ node: 'load', duration: '1h' });
    await project.silence({ node: 'other', duration: '1h' });
    await project.run({ load: FAILED });
    await project.deliver();
    expect(hook.heard()).toEqual([]);

    await project.history.write((db) => endSilence(db, silence.id, new Date()));
    await project.deliver();
    expect(hook.heard()).toEqual(['opened fail load']);
    const list = (active: boolean) =>
      project.history.read((db) => listSilences(db, { active }, { limit: 5 }, new Date()));
    expect([await list(true), await list(false)]).toMatchObject([
      { items: [{ node: 'other', active: true }] },
      { items: [{ node: 'load', active: false }] },
    ]);
    await expect(project.history.write((db) => endSilence(db, 'x', new Date()))).rejects.toMatchObject({
      code: 'silence_not_found',
    });
  });

  test('what was refused goes out with the next check, in order and with the same id', async () => {
    const { hook, project } = await hooked();
    const elsewhere = await newReceiver();
    hook.answer = (response) => response.writeHead(307, { location: elsewhere.url }).end();
    await project.run({ load: FAILED });
    expect(await project.deliver()).toEqual([
      '1 alert could not be delivered to alerts[0] (webhook) (HTTP 307, and redirects are not followed). The next check tries again.',
    ]);
    hook.answer = (response) => response.end();
    await project.run({ load: WELL });
    expect(await project.deliver()).toEqual([]);
    expect(hook.heard()).toEqual(['opened fail load', 'opened fail load', 'resolved fail load']);
    expect(hook.requests[1]!.text).toBe(hook.requests[0]!.text);
    expect(elsewhere.requests).toEqual([]);
  });

  test('keeps an alert for a receiver that refuses it, until its token is mended', async () => {
    const { hook, project } = await hooked();
    hook.answer = (response) => response.writeHead(401).end();
    await project.run({ load: FAILED });
    for (let check = 0; check < 9; check++) await project.deliver();
    hook.answer = (response) => response.end();
    expect(await project.deliver()).toEqual([]);
    expect(hook.heard()).toEqual(Array(10).fill('opened fail load'));
  });

  test('gives up on a receiver that is gone, and does not tell it of the resolution', async () => {
    const { hook, project } = await hooked();
    hook.answer = (response) => response.writeHead(410).end();
    await project.run({ load: FAILED });
    expect(await project.deliver()).toEqual([expect.stringMatching(/^Gave up telling alerts\[0\].*HTTP 410/)]);
    await project.run({ load: WELL });
    expect(await project.deliver()).toEqual([]);
    expect(hook.heard()).toEqual(['opened fail load']);
  });

  test('Retry-After holds back the whole route, also in the next check', async () => {
    const { hook, project } = await hooked();
    hook.answer = (response) => response.writeHead(429, { 'retry-after': '3600' }).end();
    await project.run({ a: FAILED, b: FAILED });
    await project.deliver();
    expect(await project.deliver()).toEqual([expect.stringMatching(/^2 alerts could not be delivered.*HTTP 429/)]);
    expect(hook.requests).toHaveLength(1);
  });

  test('pruning keeps what stops a repeat, until the incident itself is gone', async () => {
    const { hook, project } = await hooked();
    const prune = () => project.history.write((db) => pruneAlerts(db, new Date(Date.now() + 7_200_000)));
    await project.silence({ node: 'other', duration: '1h' });
    await project.silence({ node: 'other', duration: '3h' });
    await project.run({ load: FAILED });
    await project.deliver();
    await prune();
    await project.deliver();
    expect(hook.heard()).toEqual(['opened fail load']);
    await project.history.write((db) => db.query('delete from incidents'));
    await prune();
    expect(await project.rows('deliveries')).toEqual([]);
    expect(await project.rows('silences')).toHaveLength(1);
  });
});

test.each([
  ['channel_is_archived', 'HTTP 410 channel_is_archived'],
  ['no such hook: /hook/t0ken', 'HTTP 410'],
])('Slack\'s refusal "%s" is told as %s', async (body, reason) => {
  const slack = await newReceiver((response) => response.writeHead(410).end(body));
  const project = await alertingProject('', [{ channel: 'slack', url: slack.url }]);
  await project.run({ load: FAILED });
  expect(await project.deliver()).toEqual([expect.stringContaining(`(${reason}). Check the route's settings.`)]);
});

test('Alertmanager is reminded of a resolution for five minutes, and gets no link that it would refuse', async () => {
  const manager = await newReceiver();
  const project = await alertingProject('', [{ channel: 'alertmanager', url: manager.url }]);
  for (const load of [FAILED, WELL, WELL]) {
    await project.run({ load });
    await project.deliver({ DRIFTLINE_PUBLIC_URL: 'd.example' });
  }
  const backdate = `update deliveries set alert = json_set(alert, '$.timestamp', '2026-01-01T00:00:00.000Z')`;
  await project.history.write((db) => db.query(backdate));
  await project.deliver();
  expect(manager.requests.map(({ body }) => 'resolution' in body[0].annotations)).toEqual([false, true, true]);
  expect(manager.requests[0]!.body[0]).not.toHaveProperty('generatorURL');
  expect(await project.rows('deliveries')).toMatchObject([{ status: 'delivered' }, { status: 'delivered' }]);
});

test('a reminder of an escalation does not end the warning again', async () => {
  const manager = await newReceiver();
  const project = await alertingProject('', [{ channel: 'alertmanager', url: manager.url }], BY_ROW_COUNT);
  for (const rows of [1000, 800, 100]) await project.check(rows);
  await project.deliver();
  const severities = manager.requests.map(({ body }) => body.map(({ labels }: any) => labels.severity).join(' '));
  expect(severities).toEqual(['warn', 'fail warn warn', 'fail']);
});

test("a masked column's values reach no alert", async () => {
  const [hook, slack, manager] = await Promise.all([newReceiver(), newReceiver(), newReceiver()]);
  const alerts = [
    { channel: 'webhook', url: hook.url },
    { channel: 'slack', url: slack.url },
    { channel: 'alertmanager', url: manager.url },
  ];
  const project = await alertingProject('', alerts, {
    rules: { columnMean: { warn: 1, fail: 3 } },
    pipelines: { shop: { nodes: { staff: { key: 'email', mask: ['salary', 'email'] } } } },
  });
  const staff = (rows: number, salary: number, bonus: number) =>
    `select 'hidden' || i as email, ${salary}::double as salary, ${bonus}::double as bonus from range(${rows}) t(i)`;
  await project.run({ staff: staff(1000, 71.25, 12.75) });
  await project.run({ staff: staff(300, 934.5, 866.5) });
  await project.deliver();
  for (const { requests } of [hook, slack, manager]) {
    expect(requests).toHaveLength(1);
    expect(requests[0]!.text).toContain('from 12.75 to 866.5');
    expect(requests[0]!.text).not.toMatch(/hidden|71\.25|934\.5/);
  }
});

test('the commands deliver, and an unset variable costs neither the run nor the exit code', async () => {
  const hook = await newReceiver();
  const cwd = tempFolder({
    'driftline.yaml': 'alerts:\n  - channel: webhook\n    url: ${HOOK_URL}\n',
    'run.json': JSON.stringify({ pipeline: 'shop', id: '1', nodes: [{ name: 'load', status: 'failed' }] }),
  });
  const checked = await driftline(['check', '--run', 'run.json', '--json'], { cwd });
  expect(checked).toMatchObject({ exit: 1, json: { status: 'fail' } });
  expect(checked.stderr).toContain('driftline.yaml:3:5: alerts[0].url needs the environment variable HOOK_URL');

  const accepted = await driftline(['accept', 'shop/1'], { cwd, env: { HOOK_URL: hook.url } });
  expect(accepted).toMatchObject({ exit: 0, stderr: '' });
  expect(hook.heard()).toEqual(['opened fail load', 'resolved fail load']);
  expect(readFileSync(join(cwd, '.driftline/history.db')).includes('t0ken')).toBe(false);
});
