import { randomUUID } from 'node:crypto';
import type { Alert } from '#model';
import { alertmanager } from '../../libs/alerts/src/channels/alertmanager.js';
import { alertingProject, BY_ROW_COUNT } from '../support/alerts.js';
import { describeDatabases } from '../support/databases.js';
import { describeIf } from '../support/needs.js';
import { orders } from '../support/project.js';

const url = process.env.TEST_ALERTMANAGER_URL;

describeIf(url, 'Alertmanager', 'Alertmanager', () => {
  test.each([
    ['a resolution', { type: 'driftline.incident.resolved', resolution: 'mended' }],
    ['an escalation', { type: 'driftline.incident.escalated', severity: 'fail' }],
  ])("%s ends the warning even if Driftline's clock is ahead of Alertmanager's", async (_, change) => {
    const [incidentId, openedAt] = [randomUUID(), new Date(Date.now() - 1000).toISOString()];
    const opened = {
      type: 'driftline.incident.opened',
      incidentId,
      openedAt,
      timestamp: openedAt,
      severity: 'warn',
      pipeline: 'shop',
      environment: 'default',
      source: 'orders',
      summary: 's',
      command: 'c',
      findings: [],
      findingCount: 0,
      owner: null,
      url: null,
      resolution: null,
    };
    const ahead = new Date(Date.now() + 60_000);
    for (const alert of [opened, { ...opened, ...change, timestamp: ahead.toISOString() }] as Alert[]) {
      const request = alertmanager.request(alert, { url: new URL(url!), headers: new Headers() }, ahead);
      const headers = { 'content-type': 'application/json' };
      expect((await fetch(request.url, { method: 'POST', headers, body: request.body })).status).toBe(200);
    }
    const query = `filter=incident_id="${incidentId}"&filter=severity="warn"`;
    const warnings = (await (await fetch(`${url}/api/v2/alerts?${query}`)).json()) as any[];
    expect(warnings.map(({ endsAt }) => endsAt)).toEqual([ahead.toISOString()]);
  });

  describeDatabases('an incident', (newDatabaseUrl) => {
    test('fires as one alert for as long as it stands, and comes back if Alertmanager loses it', async () => {
      const scope = { pipeline: `shop "é" ${randomUUID()}`, environment: 'default' };
      const project = await alertingProject(await newDatabaseUrl(), [{ channel: 'alertmanager', url }], BY_ROW_COUNT);
      const firing = async () => {
        const alerts = (await (await fetch(`${url}/api/v2/alerts`)).json()) as any[];
        return alerts.filter(({ labels }) => labels.pipeline === scope.pipeline);
      };
      const check = async (rows: number, columns = '*') => {
        await project.run({ orders: { query: `select ${columns} from (${orders(rows)})`, owner: 'ana' } }, scope);
        expect(await project.deliver({ DRIFTLINE_PUBLIC_URL: 'https://d.example' }, scope)).toEqual([]);
        return firing();
      };

      expect(await check(1000)).toEqual([]);
      const [warning] = await check(800);
      expect(warning.labels).toEqual({
        alertname: 'DriftlineIncident',
        ...scope,
        node: 'orders',
        owner: 'ana',
        severity: 'warn',
        incident_id: (await project.rows('incidents'))[0].id,
      });
      expect(warning.annotations.summary).toMatch(/^The cause is orders: /);
      expect(warning.generatorURL).toBe(`https://d.example/#view=incident&incident=${warning.labels.incident_id}`);
      expect(Date.parse(warning.endsAt) - Date.parse(warning.startsAt)).toBeGreaterThan(300 * 86_400_000);

      const failing = [{ labels: { ...warning.labels, severity: 'fail' } }];
      expect(await check(100)).toMatchObject(failing);
      const body = JSON.stringify([{ ...failing[0], startsAt: warning.startsAt, endsAt: new Date() }]);
      await fetch(`${url}/api/v2/alerts`, { method: 'POST', headers: { 'content-type': 'application/json' }, body });
      expect(await firing()).toEqual([]);
      expect(await check(100)).toMatchObject(failing);

      expect(await check(100, 'id')).toMatchObject([
        { labels: { severity: 'fail', revision: '1' }, annotations: { summary: expect.stringContaining('price') } },
      ]);

      expect(await check(1000)).toEqual([]);
      expect(await check(1000)).toEqual([]);
    });
  });
});
