import { renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { newPostgresDatabase, postgresUrl } from '../support/databases.js';
import { tempFolder } from '../support/folders.js';
import { describeIf } from '../support/needs.js';
import { writeParquet } from '../support/parquet.js';
import { newReceiver } from '../support/receiver.js';
import { serve, until, type Server } from '../support/server.js';

const MAIN = { include: ['teams/*.yaml'] };
const REFUSED = 'refused the config';
const RELOADED = 'reloaded the config';

function newProject() {
  const cwd = tempFolder({ 'driftline.yaml': stringify(MAIN), 'teams/README.md': '' });
  const save = (file: string, settings: object) => {
    writeFileSync(join(cwd, '.saving'), stringify(settings));
    renameSync(join(cwd, '.saving'), join(cwd, file));
  };
  return { cwd, save };
}

/** Does `act`, and gives the next log line that holds `words`. */
async function logged(server: Server, words: string, act: () => unknown) {
  const from = server.logs.length;
  act();
  return JSON.parse(await until(() => server.logs.slice(from).find((line) => line.includes(words))));
}

const gaugeOf = async (server: Server, headers?: Record<string, string>) =>
  /^driftline_config_refused (\d)/m.exec((await server.call('/metrics', undefined, headers)).text)?.[1];

test('a server follows schedules, routes, masks and roots, and keeps its config when a change is bad', async () => {
  const { cwd, save } = newProject();
  const receiver = await newReceiver();
  const table = join(cwd, 'teams/people.parquet');
  await writeParquet(table, "select i as id, 'old' || i as email from range(10) t(i)");
  const server = await serve({ cwd });
  const team = (schedule: string, mask?: string, alerts: object[] = []) => {
    const people = { table: 'people.parquet', key: 'id', mask };
    save('teams/crm.yaml', {
      pipelines: { crm: { owner: 'crm', schedule, settle: '1ms', nodes: { people } } },
      alerts,
    });
  };

  await logged(server, 'recorded a scheduled run', () => team('* * * * * *'));
  await logged(server, RELOADED, () => team('0 0 29 2 *', undefined, [{ channel: 'webhook', url: receiver.url }]));
  await writeParquet(table, "select i as id, 'secret' || i as email from range(2) t(i)");
  const nodes = [{ name: 'people', table: 'teams/people.parquet' }];
  expect((await server.call('/v1/runs?wait=60', { pipeline: 'crm', id: 'bad', nodes })).text).toContain('secret1');
  expect((await receiver.received(1))[0]?.body).toMatchObject({ pipeline: 'crm', owner: 'crm' });

  const { error } = await logged(server, REFUSED, () => team('0 0 30 2 *', 'email'));
  expect(error).toMatch(/^teams\/crm\.yaml:4:5: "0 0 30 2 \*" is not a schedule \(that day never comes\)/);
  expect((await server.call('/v1/config')).json).toMatchObject({ status: 'refused', error: { message: error } });
  expect(await gaugeOf(server)).toBe('1');
  expect((await server.call('/v1/pipelines/crm/runs/bad')).text).toContain('secret1');

  await logged(server, RELOADED, () => team('0 0 29 2 *', 'email'));
  const report = await server.call('/v1/pipelines/crm/runs/bad');
  expect([report.status, report.text.includes('secret1'), await gaugeOf(server)]).toEqual([200, false, '0']);
  await until(async () => (await server.call('/v1/config')).json.status === 'ok');

  await logged(server, RELOADED, () => save('driftline.yaml', { ...MAIN, roots: 'lake' }));
  expect((await server.call('/v1/runs', { pipeline: 'crm', nodes })).json.code).toBe('outside_roots');
  expect((await server.call('/v1/runs', { pipeline: 'crm', nodes: [{ name: 'people' }] })).json.code).toBe(
    'outside_roots',
  );

  // No file has changed, so only the signal can be the cause.
  await logged(server, RELOADED, () => process.kill(server.pid, 'SIGHUP'));
  expect([await server.stop(), receiver.requests.length]).toEqual([0, 1]);
}, 120_000);

describeIf(postgresUrl, 'PostgreSQL', 'roles in separate processes', () => {
  test('the API tells of a config that only the alerter refuses, and why only to an admin', async () => {
    const { cwd, save } = newProject();
    const [admin, reader] = ['a'.repeat(32), 'r'.repeat(32)];
    const env = { DRIFTLINE_DATABASE_URL: await newPostgresDatabase(), ADMIN: admin, READER: reader };
    const place = { cwd, env };
    const [api, alerter] = await Promise.all([serve(place, ['--role', 'api']), serve(place, ['--role', 'alerter'])]);
    const statusFor = (token: string) => api.call('/v1/config', undefined, { authorization: `Bearer ${token}` });
    const tokens = [
      { name: 'admin', token: '${ADMIN}', role: 'admin' },
      { name: 'reader', token: '${READER}', role: 'read', pipelines: 'ads' },
    ];
    await logged(api, RELOADED, () => save('driftline.yaml', { ...MAIN, access: { tokens } }));
    expect((await api.call('/v1/config')).status).toBe(401);

    save('teams/crm.yaml', { pipelines: { crm: {} }, alerts: [{ channel: 'slack', url: '${CRM_SLACK_UNSET}' }] });
    await until(async () => (await statusFor(admin)).json.status === 'refused');
    expect((await statusFor(admin)).json.error.message).toMatch(/^teams\/crm\.yaml:5:5: .* CRM_SLACK_UNSET/);
    const told = await statusFor(reader);
    expect([told.json.status, /crm/i.test(told.text)]).toEqual(['refused', false]);

    await alerter.stop();
    expect((await statusFor(admin)).json.status).toBe('ok');
  }, 120_000);
});
