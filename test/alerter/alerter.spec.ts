import { join } from 'node:path';
import { pino } from 'pino';
import { LiveConfig } from '#config';
import type { Role } from '#pipeline';
import { openEventLog } from '#events';
import { claimDelivery, endSilence, type History } from '#history';
import { ServiceMetrics } from '#metrics';
import { AlerterModule } from '../../apps/alerter/src/index.js';
import { startRoles } from '../../apps/core/src/index.js';
import { alertingProject, FAILED, WELL } from '../support/alerts.js';
import { describeDatabases } from '../support/databases.js';
import { newReceiver } from '../support/receiver.js';

type Project = Awaited<ReturnType<typeof alertingProject>>;

/** Runs `work` beside an alerter, and resolves to what it logged and counted. */
async function withAlerter(project: Project, work: () => Promise<unknown>, history: History = project.history) {
  const lines: string[] = [];
  const logger = pino({}, { write: (line) => lines.push(line) });
  const events = await openEventLog(project.history, { kafkaBrokers: [], logger });
  const metrics = new ServiceMetrics();
  const deployment = { kafkaBrokers: [], lineageTopic: 'openlineage.events', publicUrl: undefined };
  const { signal } = new AbortController();
  let role: Role | undefined;
  try {
    const liveConfig = await LiveConfig.open(join(project.folder, 'driftline.yaml'));
    role = await startRoles(
      { config: liveConfig.current, liveConfig, history, events, metrics, logger, deployment, signal },
      [AlerterModule],
    );
    await work();
  } finally {
    await Promise.all([events.close(), role?.close()]);
  }
  return { log: lines.join(''), metrics: await metrics.registry.metrics() };
}

describeDatabases('the alerter', (newDatabaseUrl) => {
  const projectFor = async (...hooks: { url: string }[]) =>
    alertingProject(
      await newDatabaseUrl(),
      hooks.map(({ url }) => ({ channel: 'webhook', url })),
    );

  test('tells, in order, an incident that came and went while it was down, and retries with the same id', async () => {
    const hook = await newReceiver((response, count) => response.writeHead(count === 1 ? 503 : 200).end());
    const project = await projectFor(hook);
    await project.run({ load: FAILED });
    await project.run({ load: WELL });
    const { log, metrics } = await withAlerter(project, () => hook.received(3));

    expect(hook.heard()).toEqual(['opened fail load', 'opened fail load', 'resolved fail load']);
    expect(hook.requests[1]!.headers['webhook-id']).toBe(hook.requests[0]!.headers['webhook-id']);
    expect(metrics).toContain('driftline_alert_deliveries_total{channel="webhook"} 2');
    expect(metrics).toContain('driftline_alert_delivery_failures_total{channel="webhook"} 1');
    expect(log).toContain('HTTP 503');
    expect(log).not.toContain('t0ken');
  });

  test('two alerters send each message once', async () => {
    const hook = await newReceiver();
    const project = await projectFor(hook);
    const nodes = (node: object) => Object.fromEntries(Array.from({ length: 10 }, (_, index) => [`n${index}`, node]));
    await withAlerter(project, () =>
      withAlerter(project, async () => {
        await project.run(nodes(FAILED));
        await project.run(nodes(WELL));
        await hook.received(20);
      }),
    );
    expect(hook.requests).toHaveLength(20);
    for (const name of Object.keys(nodes(WELL))) {
      expect(hook.heard().filter((line) => line.endsWith(name))).toEqual([
        `opened fail ${name}`,
        `resolved fail ${name}`,
      ]);
    }
  });

  test('a hanging channel holds up no other', async () => {
    const held: { end(): void }[] = [];
    const [hanging, hook] = await Promise.all([newReceiver((response) => held.push(response)), newReceiver()]);
    const project = await projectFor(hanging, hook);
    await withAlerter(project, async () => {
      await project.run({ a: FAILED, b: FAILED, c: FAILED });
      await Promise.all([hook.received(3), hanging.received(1)]);
      expect(hanging.requests).toHaveLength(1);
      hanging.answer = (response) => response.end();
      held[0]!.end();
      await hanging.received(3);
    });
    expect(hanging.heard().toSorted()).toEqual(hook.heard().toSorted());
  });

  test('tells an open incident when its silence ends, with no event', async () => {
    const hook = await newReceiver();
    const project = await projectFor(hook);
    const { id } = await project.silence({ node: 'quiet', duration: '1h' });
    await withAlerter(project, async () => {
      await project.run({ quiet: FAILED, loud: FAILED });
      await hook.received(1);
      await project.history.write((db) => endSilence(db, id, new Date()));
      await hook.received(2);
    });
    expect(hook.heard()).toEqual(['opened fail loud', 'opened fail quiet']);
  });

  test('takes over the lease of a process that died, once the database is back', async () => {
    const hook = await newReceiver((response, count) => response.writeHead(count === 1 ? 400 : 200).end());
    const project = await projectFor(hook);
    await project.run({ load: FAILED });
    await project.deliver();
    const [{ route }] = await project.rows('deliveries');
    await project.history.write((db) => db.query(`update deliveries set "dueAt" = "createdAt"`));
    const claim = () =>
      project.history.write((db) => claimDelivery(db, route, new Date(), new Date(Date.now() + 1000)));
    expect(await claim()).toMatchObject({ id: hook.requests[0]!.body.id });

    let outages = 2;
    const read: History['read'] = (work) =>
      outages-- > 0 ? Promise.reject(new Error('the database is away')) : project.history.read(work);
    const { log } = await withAlerter(project, () => hook.received(2), { ...project.history, read });
    expect(hook.requests[1]!.text).toBe(hook.requests[0]!.text);
    expect(log).toContain('the database is away');
  });
});

test('Slack gets one message a second', async () => {
  const slack = await newReceiver();
  const project = await alertingProject('', [{ channel: 'slack', url: slack.url }]);
  await project.run({ a: FAILED, b: FAILED });
  await withAlerter(project, () => slack.received(2));
  expect(slack.requests[1]!.atMs - slack.requests[0]!.atMs).toBeGreaterThanOrEqual(1000);
});

test('the alerter does not start with a variable unset', async () => {
  const project = await alertingProject('', [{ channel: 'slack', url: '${NOT_SET_ANYWHERE}' }]);
  await expect(withAlerter(project, async () => {})).rejects.toThrow(
    /driftline\.yaml:3:5: alerts\[0\]\.url needs the environment variable NOT_SET_ANYWHERE/,
  );
});
