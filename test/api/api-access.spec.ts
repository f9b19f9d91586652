import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pino } from 'pino';
import { parse, stringify } from 'yaml';
import { Role } from '#model';
import { sweepLineage } from '#pipeline';
import { problemIn, startApi, type Api } from '../support/api.js';
import { describeDatabases } from '../support/databases.js';
import { lineageEvent } from '../support/lineage-events.js';
import { writeParquet } from '../support/parquet.js';

/** A cell of both teams' tables. */
const PLANTED = 'Plantedcell';
const PLANTED_NUMBER = '7654321';
/** In every name of the other team. */
const HR = 'zzhr';

const tokens = {
  metrics: { role: 'metrics', pipelines: 'sales-*' },
  read: { role: 'read', pipelines: 'sales-*' },
  rows: { role: 'rows', owners: 'sales' },
  write: { role: 'write', pipelines: 'sales-*', roots: 'sales' },
  admin: { role: 'admin' },
  odd: { role: 'read', pipelines: ['SALES-*', 'sales_*', 'sales%*', 'sale?-*', '[s]ales*', "o'dd\\*"] },
};
const env = {
  ...Object.fromEntries(Object.keys(tokens).map((name) => [name, `${name}-secret`])),
  DRIFTLINE_TOKENS: 'read:old-read-secret,write:old-write-secret,metrics:old-metrics-secret',
};
const as = (name: string) => ({ authorization: `Bearer ${name}-secret` });

const pipelineOf = (team: string) => ({
  owner: team,
  rules: { categoryAdded: 'fail', columnMean: { fail: '50%' }, rowCount: { fail: '1%' } },
  nodes: {
    [`${team}_orders`]: { table: `${team}/orders.parquet`, key: 'id', by: 'country' },
    [`${team}_countries`]: { table: `${team}/countries.parquet` },
  },
  checks: {
    known: { child: { node: `${team}_orders`, key: 'country' }, parent: { node: `${team}_countries`, key: 'country' } },
  },
});
const config = {
  access: { tokens: Object.entries(tokens).map(([name, grant]) => ({ name, token: `\${${name}}`, ...grant })) },
  pipelines: { 'sales-shop': pipelineOf('sales'), [`${HR}-shop`]: pipelineOf(HR) },
};

interface Team {
  name: string;
  pipeline: string;
  node: string;
  incident: string;
  finding: string;
  silence: string;
}

interface Known {
  role: Role | 'anyone' | 'known';
  /** The role is needed for every pipeline. */
  spans?: true;
  id?: (team: Team) => string;
  query?: (team: Team) => string;
  body?: (team: Team) => object;
}

const P = '/v1/pipelines/{pipeline}';
const run = () => '2';
const incident = (team: Team) => team.incident;
const finding = (team: Team) => team.finding;
const pair = ({ node }: Team) => `from=1&to=2&node=${node}&wait=60`;
const table = ({ name }: Team) => `${name}/orders.parquet`;

/** Reads come first, as the writes close what they look at. */
const ROUTES: Record<string, Known> = {
  'GET /healthz': { role: 'anyone' },
  'GET /readyz': { role: 'anyone' },
  'GET /v1/session/methods': { role: 'anyone' },
  'GET /v1/session/start': { role: 'anyone' },
  'GET /v1/session/callback': { role: 'anyone' },
  'GET /v1/me': { role: 'known' },
  'GET /metrics': { role: 'metrics' },
  'GET /openapi.json': { role: 'read' },
  'GET /v1/pipelines': { role: 'read' },
  'GET /v1/runs': { role: 'read' },
  'GET /v1/findings': { role: 'read' },
  'GET /v1/incidents': { role: 'read' },
  'GET /v1/incidents/{id}': { role: 'read', id: incident },
  'GET /v1/incidents/{id}/acceptance': { role: 'read', id: incident },
  'GET /v1/findings/{id}/acceptance': { role: 'read', id: finding },
  [`GET ${P}/runs/{id}/acceptance`]: { role: 'read', id: run },
  'GET /v1/attention': { role: 'read' },
  'GET /v1/audit': { role: 'read' },
  'GET /v1/config': { role: 'read' },
  'GET /v1/silences': { role: 'read' },
  [`GET ${P}/runs`]: { role: 'read' },
  [`GET ${P}/runs/{id}`]: { role: 'read', id: run },
  [`GET ${P}/runs/{id}/nodes/{node}/profile`]: { role: 'read', id: run },
  [`GET ${P}/nodes/{node}/batch-measures`]: { role: 'read', query: () => 'column=country' },
  [`GET ${P}/nodes/{node}/metrics/{metric}`]: { role: 'read' },
  [`GET ${P}/compare`]: { role: 'read', query: pair },
  [`GET ${P}/compare/rows`]: { role: 'rows', query: pair },
  [`GET ${P}/compare/rows/download`]: { role: 'rows', query: pair },
  'GET /v1/tables/compare': { role: 'rows', spans: true, query: (team) => `left=${table(team)}&right=${table(team)}` },
  'DELETE /v1/session': { role: 'known' },
  'POST /v1/silences': { role: 'write', body: ({ pipeline }) => ({ pipeline, duration: '1h' }) },
  'DELETE /v1/silences/{id}': { role: 'write', id: (team) => team.silence },
  [`POST ${P}/retirement`]: { role: 'write' },
  [`DELETE ${P}/retirement`]: { role: 'write' },
  'POST /v1/findings/{id}/accept': { role: 'write', id: finding },
  'POST /v1/incidents/{id}/accept': { role: 'write', id: incident },
  [`POST ${P}/runs/{id}/accept`]: { role: 'write', id: run },
  [`POST ${P}/runs`]: { role: 'write', query: () => 'wait=60' },
  'POST /v1/runs': { role: 'write', body: ({ name }) => ({ pipeline: `${name}-new`, nodes: [{ name: 'a' }] }) },
  'POST /api/v1/lineage': { role: 'write', body: ({ name }) => lineageEvent('START', 0, `${name}-job#1`) },
  'POST /v1/tasks/requeue': { role: 'admin' },
};

describeDatabases('who may call what', (newDatabaseUrl) => {
  let api: Api;
  let sales: Team;
  let hr: Team;
  const post = async (body: object, name = 'admin') => api.post('/v1/runs?wait=60', body, as(name));

  async function teamOf(name: string): Promise<Team> {
    const [pipeline, node] = [`${name}-shop`, `${name}_orders`];
    mkdirSync(join(api.folder, name));
    await writeParquet(join(api.folder, name, 'countries.parquet'), "select 'JP' as country");
    const failure = { name: `${name}_load`, status: 'failed', error: `Cannot cast "${PLANTED}"` };
    let report;
    for (const [id, rows, more] of [
      ['1', 100, []],
      ['2', 200, [failure]],
    ] as const) {
      const orders = `select i as id, if(i < 100, 'JP', '${PLANTED}') as country,
        if(i < 150, i, ${PLANTED_NUMBER}) as cents from range(${rows}) t(i)`;
      await writeParquet(join(api.folder, name, 'orders.parquet'), orders);
      report = (await post({ pipeline, id, nodes: [{ name: node }, { name: `${name}_countries` }, ...more] })).json;
    }
    const { id, incidentId } = report.findings.find((one: any) => one.node === node);
    const silence = await api.post('/v1/silences', { pipeline, rule: 'duration', duration: '1h' }, as('admin'));
    return { name, pipeline, node, incident: incidentId, finding: id, silence: silence.json.id };
  }

  function call(route: string, team: Team, name: string) {
    const [method = '', pattern = ''] = route.split(' ');
    const { id, query, body } = ROUTES[route]!;
    const parts: Record<string, unknown> = { ...team, metric: 'rows', id: id?.(team) };
    const path = pattern.replaceAll(/\{(\w+)\}/g, (_, part) => String(parts[part]));
    return api.send(method, `${path}?${query?.(team) ?? ''}`, body?.(team), as(name));
  }

  const reads = Object.keys(ROUTES).filter((route) => route.startsWith('GET'));

  beforeAll(async () => {
    api = await startApi({ databaseUrl: await newDatabaseUrl(), config, env });
    sales = await teamOf('sales');
    hr = await teamOf(HR);
  });

  test('this test knows every route', async () => {
    const { paths } = (await api.get('/openapi.json', as('read'))).json;
    const routes = Object.entries<object>(paths).flatMap(([path, operations]) =>
      Object.keys(operations).map((method) => `${method.toUpperCase()} ${path}`),
    );
    expect(routes.toSorted()).toEqual(Object.keys(ROUTES).toSorted());
  });

  test('no answer to `read` holds a cell, even when `rows` asks the same at once', async () => {
    const showing: Record<string, string[]> = { read: [], rows: [] };
    for (const route of reads) {
      const ask = async (name: string) => {
        const { text } = await call(route, sales, name);
        if (new RegExp(`${PLANTED}|\\b${PLANTED_NUMBER}\\b`).test(text.replaceAll(/(?<=\d),(?=\d{3})/g, '')))
          showing[name]!.push(route);
      };
      await Promise.all([ask('rows'), ask('read')]);
    }
    expect(showing.read).toEqual([]);
    expect(showing.rows).toEqual(
      expect.arrayContaining(['GET /v1/runs', 'GET /v1/findings', 'GET /v1/incidents', `GET ${P}/compare`]),
    );
    const metrics = `/v1/pipelines/sales-shop/nodes/${sales.node}/metrics`;
    const ofCents = ['max', 'median', 'batch.min', 'batch.max', 'batch.size'].map((name) => `${name}?column=cents`);
    for (const metric of [...ofCents, 'rows?segment={"country":"JP"}', 'batch.share?column=country&of=JP'])
      expect(problemIn(await api.get(`${metrics}/${metric}`, as('read')))).toBe('403 forbidden');
    const { json } = await call(`GET ${P}/runs/{id}`, sales, 'read');
    expect(json.findings.map(({ message }: any) => message)).toContain('country has a new value');
    expect(json.findings).toContainEqual(
      expect.objectContaining({ message: 'the numbers in cents moved', observed: null }),
    );
    expect(json.nodes.find(({ name }: any) => name === sales.node).table.rows.added).toBe(100);
  });

  test("no answer names another team's pipeline, even when an admin asks the same at once", async () => {
    for (const route of reads) {
      const [, ...answers] = await Promise.all(
        ['admin', 'metrics', 'read', 'write'].map((name) => call(route, sales, name)),
      );
      expect([route, answers.some(({ text }) => text.includes(HR))]).toEqual([route, false]);
    }
    expect((await api.get('/metrics', as('metrics'))).text).toContain('pipeline="sales-shop"');
    expect((await api.get('/metrics', as('old-metrics'))).text).toContain(`pipeline="${HR}-shop"`);
    for (const list of [`findings?incidentId=${hr.incident}`, `incidents?pipeline=${hr.pipeline}`])
      expect((await api.get(`/v1/${list}`, as('write'))).json.items).toEqual([]);
  });

  test('pages are full, and no character of a pattern but * is special', async () => {
    const first = (await api.get('/v1/runs?limit=1', as('rows'))).json;
    const second = (await api.get(`/v1/runs?limit=1&cursor=${first.next}`, as('rows'))).json;
    expect([first.items[0].id, second.items[0].id, second.next]).toEqual(['2', '1', null]);
    for (const list of ['runs', 'pipelines']) expect((await api.get(`/v1/${list}`, as('odd'))).json.items).toEqual([]);
  });

  test("whatever names another team's pipeline, or an id of it, is refused", async () => {
    for (const [route, { id, body, spans }] of Object.entries(ROUTES)) {
      if (!route.includes('{') && !body && !spans) continue;
      const { status, text } = await call(route, hr, 'write');
      const isById = id !== undefined && !route.includes('{pipeline}');
      expect([route, status, text.includes(hr.node)]).toEqual([route, isById ? 404 : 403, false]);
    }
    const everywhere = await api.post('/v1/silences', { rule: 'rowCount', duration: '1h' }, as('write'));
    expect(problemIn(everywhere)).toBe('403 forbidden');
    const byIncident = await api.post('/v1/silences', { incidentId: hr.incident, duration: '1h' }, as('write'));
    expect([403, 404]).toContain(byIncident.status);
  });

  test("a posted run reaches no other team's table or node", async () => {
    const withNode = (node: object) => post({ pipeline: 'sales-try', nodes: [{ name: 'a', ...node }] }, 'write');
    symlinkSync(join(api.folder, table(hr)), join(api.folder, 'sales/link.parquet'));
    for (const named of [table(hr), `sales/../${table(hr)}`, 'sales/link.parquet', `${HR}/none.parquet`]) {
      const answer = await withNode({ table: named, mask: 'other' });
      expect([problemIn(answer), answer.text.includes(HR)]).toEqual(['403 outside_roots', false]);
    }
    for (const input of [`${hr.pipeline}/${hr.node}`, 'nobody/nothing'])
      expect(problemIn(await withNode({ dependsOn: input }))).toBe('403 forbidden');
    expect((await withNode({ table: table(sales), dependsOn: `sales-shop/${sales.node}` })).status).toBe(200);
  });

  test("an OpenLineage event reaches no other team's table or run, however late its run is taken", async () => {
    const send = (event: object, name = 'write') => api.post('/api/v1/lineage', event, as(name));
    const outputs = [join(api.folder, table(hr))];
    expect(problemIn(await send(lineageEvent('COMPLETE', 0, 'sales-now#1', { outputs })))).toBe('403 outside_roots');
    await send(lineageEvent('COMPLETE', 0, 'task#1', { parent: 'sales-later#1', outputs }));
    await sweepLineage(api.runtime, new Date(Date.now() + 7 * 86_400_000), pino({ enabled: false }));
    const { json } = await api.get('/v1/pipelines/sales-later/runs/latest?wait=60', as('write'));
    expect([json.summary, json.nodes.map(({ table: diff }: any) => diff)]).toEqual([
      expect.stringContaining('refused to check it'),
      [null],
    ]);

    await send(lineageEvent('START', 0, `${HR}-dag#1`), 'admin');
    const adopted = lineageEvent('RUNNING', 1, `${HR}-dag#1`, { parent: 'sales-dag#1' });
    const joining = lineageEvent('START', 1, 'sales-task#1', { parent: `${HR}-dag#1` });
    for (const event of [adopted, joining]) expect(problemIn(await send(event))).toBe('403 forbidden');
  });

  test("of a fault upstream, a team learns only the cause's name and owner", async () => {
    const [upstream, downstream] = [`${HR}-up`, 'sales-down'];
    for (const [id, rows] of [
      ['1', 100],
      ['2', 0],
    ] as const) {
      await writeParquet(join(api.folder, 'sales/fed.parquet'), `select i as id from range(${rows}) t(i)`);
      const fed = { name: 'fed', table: 'sales/fed.parquet' };
      const below = { name: 'unseen', table: 'sales/fed.parquet', dependsOn: 'fed' };
      await post({ pipeline: upstream, id, nodes: [{ ...fed, sql: 'select 1', owner: 'people' }, below] });
      await post({
        pipeline: downstream,
        id,
        nodes: [{ name: 'copy', table: fed.table, dependsOn: `${upstream}/fed` }],
      });
    }
    const [shared] = (await api.get(`/v1/incidents?pipeline=${downstream}`, as('write'))).json.items;
    expect(shared.source).toBe(`${upstream}/fed`);
    expect((await api.get(`/v1/incidents/${shared.id}`, as('admin'))).text).toContain('unseen');
    for (const route of reads) {
      const { text } = await call(route, { ...sales, incident: shared.id }, 'write');
      expect([route, text.includes('unseen')]).toEqual([route, false]);
    }
    expect((await api.get(`/v1/incidents/${shared.id}`, as('write'))).json.pipeline).toBe(downstream);
    const theirs = await api.post(`/v1/incidents/${shared.id}/accept?pipeline=${upstream}`, {}, as('write'));
    expect(theirs.status).toBe(404);
    const listed = (await api.get('/v1/incidents', as('write'))).json.items;
    expect(listed.filter(({ id }: any) => id === shared.id)).toMatchObject([{ pipeline: downstream }]);
  });

  test('each role passes exactly the routes that it is enough for', async () => {
    const callers = [
      ...Role.options.map((role) => ({ name: role, role, all: role === 'admin' })),
      { name: 'old-metrics', role: 'metrics', all: true },
      { name: 'old-read', role: 'rows', all: true },
      { name: 'old-write', role: 'admin', all: true },
    ] as const;
    for (const [route, { role: needed, spans }] of Object.entries(ROUTES)) {
      expect([route, (await call(route, sales, 'wrong')).status === 401]).toEqual([route, needed !== 'anyone']);
      for (const { name, role, all } of callers) {
        const isEnough = Role.options.indexOf(role) >= Role.options.indexOf(needed as Role) && (all || !spans);
        const { status, json } = await call(route, sales, name);
        // What one has accepted, the next cannot. Nor is there a provider to sign in with.
        const passes = status < 300 || ['not_acceptable', 'provider_not_found'].includes(json?.code);
        expect([route, name, passes ? 'passes' : status]).toEqual([route, name, isEnough ? 'passes' : 403]);
      }
    }
    expect(JSON.stringify(api.logs)).not.toContain('-secret');
  });
});

test('a config that lacks a secret is refused, and so is one that would open the server', async () => {
  const access = { tokens: [{ name: 'ci', token: '${CI_TOKEN}', role: 'read', pipelines: 'sales-*' }] };
  await expect(startApi({ config: { access } })).rejects.toThrow(
    /driftline.yaml:\d+:\d+: the variable CI_TOKEN is not set/,
  );
  const api = await startApi({ config: { access, pipelines: { [HR]: {} } }, env: { CI_TOKEN: 'ci-secret' } });
  const file = join(api.folder, 'driftline.yaml');
  const written = parse(readFileSync(file, 'utf8'));
  const reload = (changes: object) => {
    writeFileSync(file, stringify({ ...written, ...changes }));
    return api.runtime.liveConfig.reload();
  };
  expect(await reload({ access: undefined })).toBe('refused');
  expect(await reload({ access: { tokens: [{ ...access.tokens[0], token: '${OTHER}' }] } })).toBe('refused');
  expect([(await api.get('/v1/me')).status, (await api.get('/v1/me', as('ci'))).status]).toEqual([401, 200]);

  expect(await reload({ access: { tokens: [{ ...access.tokens[0], role: 'write', pipelines: `${HR}x` }] } })).toBe(
    'taken',
  );
  const misspelt = await api.post(`/v1/pipelines/${HR}x/runs`, undefined, as('ci'));
  expect([problemIn(misspelt), /zzhr(?!x)/.test(misspelt.text)]).toEqual(['404 unknown_pipeline', false]);
});
