import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { oldestOutboxMessage } from '#history';
import { ClientCredentials } from '../../libs/events/src/kafka/tokens.js';
import { drained, newEventLogs, until } from '../support/event-logs.js';
import { tempFolder } from '../support/folders.js';
import { describeIf } from '../support/needs.js';

const { TEST_KAFKA_OAUTH_BROKERS: brokers, TEST_KAFKA_CERT } = process.env;
const SECRET = 'hunter2 &+~';
const OAUTH = { TLS_CA_FILE: TEST_KAFKA_CERT, SASL_MECHANISM: 'oauthbearer' };

function jwtOf(scope: string | null, lifeSeconds: number, jti = 0) {
  const claims = { sub: 'driftline', scope, exp: Date.now() / 1000 + lifeSeconds, jti };
  return `${[{ alg: 'none' }, claims].map((part) => Buffer.from(JSON.stringify(part)).toString('base64url')).join('.')}.`;
}

const servers: Server[] = [];

afterAll(() => {
  for (const server of servers) server.close().closeAllConnections();
});

async function newTokenEndpoint(lifeSeconds: number) {
  const state = { asked: 0, isDown: false };
  const server = createServer((request, response) => {
    void text(request).then((body) => {
      const form = new URLSearchParams(body);
      const isKnown =
        ['grant_type', 'client_id', 'client_secret'].map((name) => form.get(name)).join() ===
        `client_credentials,app,${SECRET}`;
      const token = {
        access_token: jwtOf(form.get('scope'), lifeSeconds, ++state.asked),
        token_type: 'Bearer',
        expires_in: lifeSeconds,
      };
      response.writeHead(state.isDown ? 503 : isKnown ? 200 : 401, { 'content-type': 'application/json' });
      response.end(
        state.isDown ? '' : JSON.stringify(isKnown ? token : { error: 'invalid_client', error_description: body }),
      );
    });
  });
  servers.push(server);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/token`;
  const variables = { ...OAUTH, SASL_TOKEN_URL: url, SASL_USERNAME: 'app', SASL_PASSWORD: SECRET, SASL_SCOPE: 'kafka' };
  return { state, url, variables };
}

test('one token serves until four fifths of its life are over, and then while no other can be had', async () => {
  const { state, url } = await newTokenEndpoint(1000);
  let seconds = 0;
  const tokens = new ClientCredentials(
    { url: new URL(url), id: 'app', secret: SECRET, scope: undefined },
    () => seconds * 1000,
  );
  const at = (time: number) => {
    seconds = time;
    return tokens.current();
  };
  const [first, ...others] = [...(await Promise.all([at(0), at(0)])), await at(799)];
  expect([others, state.asked]).toEqual([[first, first], 1]);
  state.isDown = true;
  expect([await at(800), await at(801), state.asked]).toEqual([first, first, 2]);
  await expect(at(990)).rejects.toThrow('DRIFTLINE_KAFKA_SASL_TOKEN_URL gave no token (HTTP 503).');
  state.isDown = false;
  const second = await at(995);
  expect(second).not.toBe(first);
  tokens.refused();
  expect(await at(999)).toBe(second);
  expect(await at(1000)).not.toBe(second);
});

describeIf(brokers, 'Kafka', 'OAUTHBEARER', () => {
  test('connections outlive their tokens without a failure', async () => {
    const { open, send, listen, seen, logged } = await newEventLogs('', brokers);
    const { variables } = await newTokenEndpoint(15);
    const log = await open({ ...variables, SASL_EXTENSIONS: 'logicalCluster=lkc-1, identityPoolId=pool-1' });
    listen(log);
    await send('a');
    await drained(log);
    const [before, expiredMs] = [logged(), Date.now() + 15_000];
    await until(() => Date.now() > expiredMs);
    await send('b');
    await until(() => seen.includes('b'));
    expect(logged()).toBe(before);
  });

  test('a token file is read again once it has been replaced', async () => {
    const { open, send, listen, seen, logged } = await newEventLogs('', brokers);
    const expired = jwtOf('kafka', -60);
    const file = join(tempFolder({ token: expired }), 'token');
    listen(await open({ ...OAUTH, SASL_TOKEN_FILE: file }));
    await send('a');
    await until(logged);
    expect(logged()).toContain('The broker refused the OAuth token (invalid_token)');
    expect(logged()).not.toContain(expired);
    writeFileSync(file, `${jwtOf('kafka', 600)}\n`);
    await until(() => seen.length > 0);
    expect(seen).toEqual(['a']);
  });

  test.each([
    [{ SASL_PASSWORD: 'hunter3' }, 'gave no token (HTTP 401 invalid_client)'],
    [{ SASL_SCOPE: 'other' }, 'refused the OAuth token (insufficient_scope)'],
  ])('%j is logged without a secret, and the outbox keeps its messages', async (wrong, reason) => {
    const { open, send, logged, history } = await newEventLogs('', brokers);
    await send('a');
    await open({ ...(await newTokenEndpoint(600)).variables, ...wrong });
    await until(logged);
    expect(logged()).toContain(reason);
    expect(logged()).not.toMatch(/hunter|eyJ/);
    expect(await history.read(oldestOutboxMessage)).not.toBeNull();
  });
});
