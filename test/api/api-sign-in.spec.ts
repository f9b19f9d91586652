import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer, request } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { problemIn, startApi, type Api } from '../support/api.js';
import { barriersOf, describeInBrowser, visit } from '../support/browser.js';
import { describeDatabases } from '../support/databases.js';
import { signIn, startProvider } from '../support/oidc.js';

const PEOPLE = { ana: ['sales'], bo: [] };
const groups = [{ name: 'sales', role: 'write', pipelines: 'sales-*' }];
const ADMIN = { authorization: 'Bearer admin-secret' };

let provider: Awaited<ReturnType<typeof startProvider>>;
beforeAll(async () => {
  provider = await startProvider(PEOPLE);
});

const start = (options: object = {}, { oidc, env } = provider, more: object = {}) =>
  startApi({
    config: { access: { oidc, groups } },
    env: { ...env, DRIFTLINE_TOKENS: 'admin-secret', ...more },
    ...options,
  });

/** A browser's cookies and nothing else of it. It takes one step at a time. */
function visitor() {
  const jar = new Map<string, string>();
  const cookie = () => [...jar].map((pair) => pair.join('=')).join('; ');
  async function go(url: string, init: RequestInit = {}) {
    const { headers } = await fetch(url, { ...init, redirect: 'manual', headers: { cookie: cookie() } });
    for (const set of headers.getSetCookie()) jar.set(...(/^(.*?)=([^;]*)/.exec(set)!.slice(1) as [string, string]));
    return { next: new URL(headers.get('location') ?? '', url).href, cookies: headers.getSetCookie() };
  }
  /** The URL to which the provider sends them back. */
  async function answerFor(api: Api, name: string, fragment = '') {
    const { next } = await go(`${api.url}/v1/session/start?fragment=${encodeURIComponent(fragment)}`);
    const resumed = await go((await go(next)).next, { method: 'POST', body: `name=${name}` });
    return (await go(resumed.next)).next;
  }
  return { go, answerFor, headers: () => ({ cookie: cookie() }) };
}

async function signedIn(api: Api, name: string) {
  const person = visitor();
  await person.go(await person.answerFor(api, name));
  return person.headers();
}

describeDatabases('a session', (newDatabaseUrl) => {
  test('outlasts its process, follows the config, and ends on the server', async () => {
    const databaseUrl = await newDatabaseUrl();
    const first = await start({ databaseUrl });
    const ana = await signedIn(first, 'ana');
    expect(JSON.stringify(first.logs)).not.toMatch(/secret|eyJ/);
    await first.close();
    const api = await start({ databaseUrl, folder: first.folder });
    const grants = [{ role: 'write', pipelines: ['sales-*'] }];
    expect((await api.get('/v1/me', ana)).json).toMatchObject({ name: 'ana@example.com', via: 'session', grants });

    const access = { oidc: provider.oidc, groups: [{ ...groups[0], role: 'read' }] };
    writeFileSync(join(api.folder, 'driftline.yaml'), stringify({ access }));
    await api.runtime.liveConfig.reload();
    expect((await api.get('/v1/me', ana)).json.grants).toMatchObject([{ role: 'read' }]);

    await api.send('DELETE', '/v1/session', undefined, ana);
    expect(problemIn(await api.get('/v1/me', ana))).toBe('401 unauthorized');
  });
});

describe('signing in', () => {
  let api: Api;
  beforeAll(async () => {
    api = await start();
  });

  test.each(['view=incident&incident=a%26b', '//example.test', '\r\nLocation: //example.test'])(
    'returns to the pages with the fragment %j',
    async (fragment) => {
      const person = visitor();
      const back = new URL((await person.go(await person.answerFor(api, 'ana', fragment))).next);
      expect([back.href.split('#')[0], back.hash.slice(-8)]).toEqual([`${api.url}/`, fragment.slice(-8)]);
    },
  );

  test('an answer signs in only the browser that asked for it, and only once', async () => {
    const [person, other] = [visitor(), visitor()];
    const answer = await person.answerFor(api, 'ana');
    const asked = person.headers();
    expect(await other.go(answer)).toEqual({ next: `${api.url}/?signIn=expired`, cookies: [] });
    expect((await person.go(`${answer}&session_state=1`)).next).toBe(`${api.url}/`);
    const again = await fetch(answer, { redirect: 'manual', headers: asked });
    expect(again.headers.get('location')).toBe(`${api.url}/?signIn=refused`);
  });

  test('one whom the provider refuses has no session, and one with no group has no role', async () => {
    expect(problemIn(await api.get('/v1/me', await signedIn(api, 'eve')))).toBe('401 unauthorized');
    expect(problemIn(await api.get('/v1/pipelines', await signedIn(api, 'bo')))).toBe('403 forbidden');
  });

  test("another site's page cannot use the cookie", async () => {
    const ana = await signedIn(api, 'ana');
    const silence = (headers: object) =>
      api.post('/v1/silences', { pipeline: 'sales-a', duration: '1h' }, { ...ana, ...headers });
    for (const headers of [{ origin: 'http://127.0.0.1:1' }, { origin: 'null' }, { 'sec-fetch-site': 'same-site' }])
      expect(problemIn(await silence(headers))).toBe('403 cross_site_write');
    expect((await silence({ origin: api.url, 'sec-fetch-site': 'same-origin' })).status).toBe(201);
  });

  test('a session expires', async () => {
    const brief = await start({ config: { access: { oidc: { ...provider.oidc, sessionLifetime: '1ms' }, groups } } });
    const ana = await signedIn(brief, 'ana');
    expect([ana.cookie, (await brief.get('/v1/me', ana)).status]).toEqual([
      expect.stringMatching(/driftline-session=[\w-]{43}/),
      401,
    ]);
  });

  test('under an https URL the cookie is secure, and keeps to the path', async () => {
    const proxied = await start({}, provider, { DRIFTLINE_PUBLIC_URL: 'https://example.test/drift' });
    const person = visitor();
    const answer = await person.answerFor(proxied, 'ana');
    const { next, cookies } = await person.go(answer.replace('https://example.test/drift', proxied.url));
    expect(next).toBe('https://example.test/drift/');
    expect(cookies.at(-1)).toMatch(/^__Secure-driftline-session=.*; Path=\/drift; .*HttpOnly; Secure; SameSite=Lax$/);
  });

  test('a provider that is down stops only new sign-ins', async () => {
    const failing = await startProvider(PEOPLE);
    const own = await start({}, failing);
    const ana = await signedIn(own, 'ana');
    failing.stop();
    const answers = [await own.get('/v1/runs', ana), await own.get('/v1/runs', ADMIN), await own.get('/readyz')];
    expect(answers.map(({ status }) => status)).toEqual([200, 200, 200]);
    const { next } = await visitor().go(`${own.url}/v1/session/start?fragment=view%3Daudit`);
    expect(next).toBe(`${own.url}/?signIn=unreachable#view=audit`);
  });
});

describeInBrowser('signing in through the pages', () => {
  test("behind a proxy's path it returns to an alert's page, and signing out empties every tab", async () => {
    const proxy = createServer((asked, answer) => {
      const { method, headers } = asked;
      const onward = request(api.url + asked.url?.replace(/^\/drift/, ''), { method, headers }, (given) =>
        given.pipe(answer.writeHead(given.statusCode ?? 502, given.headers)),
      );
      asked.pipe(onward.on('error', () => answer.destroy()));
    });
    await once(proxy.listen(0, '127.0.0.1').unref(), 'listening');
    const base = `http://127.0.0.1:${(proxy.address() as AddressInfo).port}/drift`;
    const api = await start({}, provider, { DRIFTLINE_PUBLIC_URL: base });
    await api.post(
      '/v1/runs?wait=60',
      { pipeline: 'sales-eu', id: '7', nodes: [{ name: 'a', status: 'failed' }] },
      ADMIN,
    );
    const link = `${base}/#view=run&pipeline=sales-eu&run=7`;
    const { page } = await visit(link);
    await page.getByText('Sign in to Driftline').waitFor();
    expect(await barriersOf(page)).toEqual([]);
    await signIn(page, 'ana');
    expect([page.url(), await page.evaluate('document.cookie')]).toEqual([link, '']);

    const other = await page.context().newPage();
    await other.goto(link);
    for (const tab of [page, other]) await tab.getByText('The cause is a').first().waitFor();
    await page.getByRole('button', { name: 'Sign out' }).click();
    for (const tab of [page, other]) {
      await tab.getByText('Sign in to Driftline').waitFor();
      expect(await tab.locator('body').innerText()).not.toMatch(/sales-eu|ana@/);
    }
    proxy.close().closeAllConnections();
  });
});
