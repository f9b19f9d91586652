import { once } from 'node:events';
import { get } from 'node:http';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';
import { join } from 'node:path';
import { problemIn, startApi, type Api } from '../support/api.js';
import { describeDatabases, newPostgresDatabase, postgresUrl } from '../support/databases.js';
import { describeIf } from '../support/needs.js';
import { writeParquet } from '../support/parquet.js';
import { orders } from '../support/project.js';
import { until } from '../support/server.js';

const RUN = { pipeline: 'shop', nodes: [{ name: 'a' }] };
const bearer = (token: string) => ({ authorization: `Bearer ${token}` });

// fetch does not let a caller set Host.
async function statusAsHost({ url }: Api, host: string, headers = {}) {
  const [response] = await once(
    get(`${url}/v1/pipelines`, { headers: { host, ...headers }, agent: false }),
    'response',
  );
  return response.resume().statusCode;
}

describe('starting', () => {
  test.each([
    [{ host: '0.0.0.0' }, 'tokens_required'],
    [{ env: { DRIFTLINE_TOKENS: 'raed:s3cret' } }, 'invalid_config'],
    [{ env: { DRIFTLINE_TOKENS: 's3cret,read:' } }, 'invalid_config'],
    [{ env: { DRIFTLINE_MAX_WAITS: 'many' } }, 'invalid_config'],
  ])('%j is refused as %s', async (options, code) => {
    await expect(startApi(options)).rejects.toMatchObject({ code, message: expect.not.stringContaining('s3cret') });
  });

  test('a port in use is refused', async () => {
    const port = Number(new URL((await startApi()).url).port);
    await expect(startApi({ port })).rejects.toMatchObject({ code: 'address_unavailable' });
  });

  test('without the API, a process serves only its probes and its own metrics', async () => {
    const api = await startApi({ api: false });
    for (const path of ['/healthz', '/readyz']) expect((await api.get(path)).json).toEqual({ status: 'ok' });
    const { text } = await api.get('/metrics');
    expect(text).toContain('driftline_task_duration_seconds');
    expect(text).not.toContain('driftline_table_rows');
    expect(problemIn(await api.post('/v1/runs', RUN))).toBe('404 route_not_found');
  });
});

describeDatabases('guarding the API', (newDatabaseUrl) => {
  describe('with no tokens', () => {
    let api: Api;
    beforeAll(async () => {
      const env = { DRIFTLINE_MAX_BODY_BYTES: '2000', DRIFTLINE_MAX_NODES: '2' };
      api = await startApi({ databaseUrl: await newDatabaseUrl(), env });
    });
    const withNode = (node: object) => ({ ...RUN, nodes: [{ name: 'a', ...node }] });

    test.each([
      ['broken JSON', '{"pipeline":', '400 invalid_json'],
      ['no body', undefined, '400 invalid_request'],
      ['null', 'null', '400 invalid_request'],
      ['a misspelt field', { ...RUN, node: [] }, '400 invalid_request'],
      ['a NUL', withNode({ table: 'a\0' }), '400 invalid_request'],
      ['half a surrogate pair', { ...RUN, pipeline: '\ud800' }, '400 invalid_request'],
      [
        'deep nesting',
        withNode({ transformations: JSON.parse('['.repeat(200) + ']'.repeat(200)) }),
        '400 invalid_request',
      ],
      ['a start past the year 9999', { ...RUN, startedAt: '9999-12-31T23:00:00-05:00' }, '400 invalid_request'],
      ['too many bytes', withNode({ sql: 'x'.repeat(2000) }), '413 body_too_large'],
      ['too many nodes', { ...RUN, nodes: [{ name: 'a' }, { name: 'b' }, { name: 'c' }] }, '413 too_many_nodes'],
    ])('a run with %s is refused', async (_, body, problem) => {
      expect(problemIn(await api.post('/v1/runs', body))).toBe(problem);
    });

    test.each([
      ['/nothing', '404 route_not_found'],
      ['/v1/pipelines/%E0%A4%A/runs', '400 invalid_url'],
      ['/v1/findings?node=%ff', '400 invalid_url'],
      ['/v1/pipelines/a%00/runs', '400 invalid_url'],
      ['/v1/tables/compare?left=a%00&right=b', '400 invalid_url'],
      ['/v1/findings?limit=0', '400 invalid_request'],
      ['/v1/findings?node=a&node=b', '400 invalid_request'],
      ['/v1/findings?until=9999-12-31T23:00:00-05:00', '400 invalid_request'],
      ['/v1/pipelines/shop/runs/1?wait=soon', '400 invalid_request'],
      ['/v1/pipelines/shop/compare?from=1', '400 invalid_request'],
    ])('GET %s is %s', async (path, problem) => {
      expect(problemIn(await api.get(path))).toBe(problem);
    });

    test('every route refuses a query parameter that it does not take', async () => {
      const { paths } = (await api.get('/openapi.json')).json;
      expect(Object.keys(paths).length).toBeGreaterThan(15);
      for (const [path, operations] of Object.entries<object>(paths)) {
        // Providers add parameters of their own.
        if (path === '/v1/session/callback') continue;
        for (const method of Object.keys(operations)) {
          const answer = await api.send(method.toUpperCase(), `${path.replaceAll(/[{}]/g, '')}?enviroment=prod`);
          expect([path, problemIn(answer)]).toEqual([path, '400 invalid_request']);
          expect(answer.json.detail).toContain('"enviroment" is not a parameter');
        }
      }
      expect((await api.get('/v1/runs?enviroment=prod')).json.detail).toContain('Did you mean "environment"?');
    });

    test("another site's GET starts no work, and its link still opens the pages", async () => {
      await writeParquet(join(api.folder, 'linked.parquet'), orders(3));
      const path = '/v1/tables/compare?left=linked.parquet&right=linked.parquet';
      const comparisons = () => api.runtime.history.read((db) => db.query('select id from comparisons'));
      for (const headers of [{ 'sec-fetch-site': 'cross-site' }, { 'sec-fetch-site': 'same-site' }, { origin: 'null' }])
        expect(problemIn(await api.get(path, headers as never))).toBe('403 cross_site_read');
      expect(await comparisons()).toEqual([]);
      expect((await api.get('/', { 'sec-fetch-site': 'cross-site' })).status).toBe((await api.get('/')).status);
      expect((await api.get(`${path}&wait=60`, { 'sec-fetch-site': 'same-origin' })).status).toBe(200);
    });

    test('another method is told which are allowed', async () => {
      const answer = await api.send('PUT', '/v1/silences');
      expect([problemIn(answer), answer.headers.allow]).toEqual(['405 method_not_allowed', 'POST, GET, HEAD']);
    });

    test('a body must say that it is JSON', async () => {
      const answer = await api.post('/v1/runs', RUN, { 'content-type': 'text/plain' });
      expect(problemIn(answer)).toBe('415 unsupported_media_type');
    });

    test('only a loopback name is answered', async () => {
      const hosts = ['localhost:8080', '[::1]:1', 'example.test', '127.0.0.1.example.test'];
      expect(await Promise.all(hosts.map((host) => statusAsHost(api, host)))).toEqual([200, 200, 403, 403]);
    });

    test("a browser writes only from the server's own pages", async () => {
      for (const headers of [{ origin: 'http://example.test' }, { origin: 'null' }, { 'sec-fetch-site': 'cross-site' }])
        expect(problemIn(await api.post('/v1/runs', RUN, headers as never))).toBe('403 cross_site_write');
      expect((await api.post('/v1/runs', RUN, { origin: api.url, 'sec-fetch-site': 'same-origin' })).status).toBe(202);
    });

    test('a bug is logged, and its cause is not in the answer', async () => {
      await api.runtime.history.write((db) => db.query('drop table silences'));
      const answer = await api.get('/v1/silences');
      expect(problemIn(answer)).toBe('500 internal');
      expect(answer.text).not.toContain('silences');
      expect(api.logs.find(({ level }) => level === 50).err.message).toContain('silences');
    });
  });

  describe('with tokens', () => {
    let api: Api;
    beforeAll(async () => {
      const DRIFTLINE_TOKENS = 'read:r-secret, write:w-secret,bare-secret';
      api = await startApi({
        databaseUrl: await newDatabaseUrl(),
        env: { DRIFTLINE_TOKENS, DRIFTLINE_MAX_WRITES_PER_MINUTE: '2' },
      });
    });

    test('every route but the probes and the sign-in needs a token, and every write a write token', async () => {
      const { paths } = (await api.get('/openapi.json', bearer('r-secret'))).json;
      const open = [];
      for (const [path, operations] of Object.entries<object>(paths)) {
        for (const method of Object.keys(operations).map((name) => name.toUpperCase())) {
          if ((await api.send(method, path)).status !== 401) open.push(path);
          const { status } = await api.send(method, path, undefined, bearer('r-secret'));
          expect([method, path, status === 403]).toEqual([method, path, method !== 'GET' && path !== '/v1/session']);
        }
      }
      expect(open.filter((path) => !path.startsWith('/v1/session/'))).toEqual(['/healthz', '/readyz']);
    });

    test('a wrong token is refused before the body is read', async () => {
      const answer = await api.post('/v1/runs', '{', bearer('w-secre'));
      expect([problemIn(answer), answer.headers['www-authenticate']]).toEqual([
        '401 unauthorized',
        'Bearer realm="driftline"',
      ]);
    });

    test('a write token reads, under any host name', async () => {
      expect(await statusAsHost(api, 'example.test', bearer('w-secret'))).toBe(200);
    });

    test("one token's rate of writes holds up neither reads nor another token, and no token is logged", async () => {
      for (const _ of [1, 2]) expect((await api.post('/v1/runs', RUN, bearer('w-secret'))).status).toBe(202);
      const refused = await api.post('/v1/runs', RUN, bearer('w-secret'));
      expect(problemIn(refused)).toBe('429 rate_limited');
      expect(refused.headers['retry-after']).toMatch(/^[1-9]\d?$/);
      expect((await api.get('/v1/pipelines', bearer('w-secret'))).status).toBe(200);
      expect((await api.post('/v1/runs', RUN, bearer('bare-secret'))).status).toBe(202);
      expect(JSON.stringify(api.logs)).not.toContain('secre');
    });
  });

  test('a wait past the limit is answered at once, and the others when the server closes', async () => {
    const api = await startApi({
      databaseUrl: await newDatabaseUrl(),
      env: { DRIFTLINE_MAX_WAITS: '1' },
      working: false,
    });
    await writeParquet(join(api.folder, 'a.parquet'), orders(1));
    const run = { ...RUN, nodes: [{ name: 'a', table: 'a.parquet' }] };
    const waits = [api.post('/v1/runs?wait=300', run), api.post('/v1/runs?wait=300', run)];
    expect(await Promise.race(waits)).toMatchObject({ status: 202, headers: { 'retry-after': '1' } });
    await api.close();
    expect((await Promise.all(waits)).map(({ status }) => status)).toEqual([202, 202]);
  });
});

describeIf(postgresUrl, 'PostgreSQL', 'the API while its database is away', () => {
  test('it asks clients to come back, is still scraped, and recovers', async () => {
    const database = new URL(await newPostgresDatabase());
    const sockets: Socket[] = [];
    const relay = createServer((client) => {
      const server = connect(Number(database.port), database.hostname);
      for (const socket of [client, server]) sockets.push(socket.on('error', () => socket.destroy()));
      client.pipe(server).pipe(client);
    }).unref();
    await once(relay.listen(0, '127.0.0.1'), 'listening');
    const { port } = relay.address() as AddressInfo;
    const databaseUrl = Object.assign(new URL(database), { host: `127.0.0.1:${port}` }).href;
    const api = await startApi({ databaseUrl, working: false });

    relay.close();
    for (const socket of sockets) socket.destroy();
    for (const answer of [await api.get('/v1/findings'), await api.post('/v1/runs', RUN), await api.get('/readyz')])
      expect([problemIn(answer), answer.headers['retry-after']]).toEqual(['503 history_unavailable', '5']);
    expect((await api.get('/healthz')).status).toBe(200);
    expect((await api.get('/metrics')).text).toContain('driftline_source_up{source="history"} 0');

    relay.listen(port, '127.0.0.1');
    await until(async () => (await api.get('/readyz')).status === 200);
    expect((await api.post('/v1/runs', RUN)).status).toBe(202);
    await api.close();
    relay.close();
  });
});
