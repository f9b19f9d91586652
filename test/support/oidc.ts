import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import Provider from 'oidc-provider';
import type { Page } from 'playwright-core';

const servers: Server[] = [];
const stop = (server: Server) => server.close().closeAllConnections();

afterAll(() => servers.forEach(stop));

/**
 * A real provider on loopback, until the test file ends. It has these people, each with their groups, and asks for no
 * password. Put `oidc` under the config's `access`, and `env` in the server's environment.
 */
export async function startProvider(people: Record<string, string[]>) {
  const server = createServer();
  servers.push(server);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const issuer = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const secret = 'the-client-secret';
  const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  const provider = new Provider(issuer, {
    clients: [{ client_id: 'driftline', client_secret: secret, redirect_uris: [`${issuer}/unused`] }],
    jwks: { keys: [privateKey.export({ format: 'jwk' })] },
    cookies: { keys: ['a key for tests'] },
    claims: { email: ['email'], profile: ['groups'] },
    pkce: { required: () => true },
    features: { devInteractions: { enabled: false } },
    ttl: { AccessToken: 600, Grant: 600, IdToken: 600, Interaction: 600, Session: 600 },
    findAccount: (_, sub) => ({
      accountId: sub,
      claims: () => ({ sub, email: `${sub}@example.com`, groups: people[sub] }),
    }),
  });
  // The API's port is not known until it listens.
  provider.Client.prototype.redirectUriAllowed = (uri: string) => uri.endsWith('/v1/session/callback');
  const answer = provider.callback();
  server.on('request', (request, response) => void serve(request, response));
  async function serve(request: IncomingMessage, response: ServerResponse) {
    if (!request.url?.startsWith('/interaction/')) return answer(request, response);
    if (request.method === 'GET') {
      const form = '<form method="post"><label>Name <input name="name"></label></form>';
      return response.setHeader('Content-Type', 'text/html').end(`<link rel="icon" href="data:,">${form}`);
    }
    const accountId = new URLSearchParams(await text(request)).get('name') ?? '';
    if (!Object.hasOwn(people, accountId))
      return provider.interactionFinished(request, response, { error: 'access_denied' });
    const grant = new provider.Grant({ accountId, clientId: 'driftline' });
    grant.addOIDCScope('openid profile email');
    const result = { login: { accountId }, consent: { grantId: await grant.save() } };
    return provider.interactionFinished(request, response, result);
  }
  return {
    oidc: { issuer, clientId: 'driftline', clientSecret: '${OIDC_SECRET}' },
    env: { OIDC_SECRET: secret },
    stop: () => stop(server),
  };
}

/** From a page that asks for a sign-in, through the provider and back. They are then `NAME@example.com`. */
export async function signIn(page: Page, name: string) {
  await page.getByRole('button', { name: 'Continue with single sign-on' }).click();
  await page.getByLabel('Name', { exact: true }).fill(name);
  await page.keyboard.press('Enter');
  await page.getByRole('button', { name: 'Sign out' }).waitFor();
}
