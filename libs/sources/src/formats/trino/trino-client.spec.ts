import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import fc from 'fast-check';
import { sql, type Engine } from '#engine';
import { DriftlineError } from '#model';
import { useCredentials } from '../../database/server-url.js';
import { addressOf, type TrinoAddress } from './trino-address.js';
import { trinoResult } from './trino-client.js';
import { held, spelled } from './trino-types.js';

// What a proxy or a broken server may answer, which a real Trino cannot be made to.
let answers: (object | string | ((response: ServerResponse) => unknown))[];
let asked: string[];
let address: TrinoAddress;
const server = createServer(({ method, url }, response) => {
  asked.push(`${method} ${url}`);
  const answer = answers.shift() ?? '';
  if (typeof answer === 'function') answer(response);
  else response.end(typeof answer === 'string' ? answer : JSON.stringify(answer));
});
beforeAll(async () => {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  address = addressFrom(`trino://ana@127.0.0.1:${(server.address() as AddressInfo).port}/lake`);
});
afterAll(() => server.close().closeAllConnections());

/** Makes no connection. */
function addressFrom(url: string) {
  const engine = {} as Engine;
  useCredentials(engine, url);
  return addressOf(engine, url);
}

function resultOf(...given: typeof answers) {
  [answers, asked] = [given, []];
  return trinoResult(address, sql`select 1`);
}

const columns = [{ name: 'a', typeSignature: { rawType: 'integer', arguments: [] } }];
const pageOf = (row: number, nextUri?: string) => ({ id: 'q', columns, data: [[row]], nextUri });

test('a page is asked for again after a busy proxy or a broken connection, and counts once', async () => {
  const busy = (response: ServerResponse) => response.writeHead(429, { 'retry-after': '0.001' }).end();
  const cut = (response: ServerResponse) => response.write('{"id"', () => response.destroy());
  const { rows } = await resultOf(busy, pageOf(1, `${address.origin}/next`), cut, pageOf(2));
  expect(rows).toEqual([[1], [2]]);
  expect(asked).toEqual(['POST /v1/statement', 'POST /v1/statement', 'GET /next', 'GET /next']);
});

test.each([
  ['rows with no columns', { id: 'q', data: [[1]] }],
  ['a short row', { id: 'q', columns, data: [[]] }],
  ['spooled rows', { id: 'q', columns, data: { encoding: 'json', segments: [] } }],
  ['broken JSON', '{"id": "q", "data": [[hunter2'],
])('an answer of %s is refused, unquoted, and its query is cancelled', async (_, answer) => {
  const result = resultOf(pageOf(1, `${address.origin}/next`), answer);
  await expect(result).rejects.toThrow('(the answer is not from Trino)');
  expect(asked.at(-1)).toBe('DELETE /next');
});

test("any answer gives rows and types, or a DriftlineError, and no field's name becomes SQL", async () => {
  const junk = fc.jsonValue({ maxDepth: 1 });
  const mostly = (good: fc.Arbitrary<unknown>) =>
    fc.oneof({ arbitrary: good, weight: 12 }, { arbitrary: junk, weight: 1 });
  const { type } = fc.letrec((tie) => ({
    type: fc.record({
      rawType: fc.constantFrom('array', 'map', 'row', 'decimal', 'char', 'time', 'timestamp', 'double', 'planted'),
      arguments: mostly(fc.array(tie('argument'), { maxLength: 2 })),
    }),
    argument: fc.oneof(
      { maxDepth: 3 },
      fc.record({ kind: fc.constant('LONG'), value: mostly(fc.nat(40)) }),
      fc.record({ kind: fc.constantFrom('TYPE', 'TYPE', 'VARIABLE'), value: mostly(tie('type')) }),
      tie('type').map((typeSignature) => ({
        kind: 'NAMED_TYPE',
        value: { fieldName: { name: 'planted' }, typeSignature },
      })),
    ),
  }));
  const answer = fc.record({
    id: fc.constant('q'),
    columns: mostly(type.map((typeSignature) => [{ name: 'a', typeSignature }])),
    data: mostly(fc.array(mostly(fc.tuple(junk)), { maxLength: 2 })),
    error: mostly(fc.constant(undefined)),
  });
  const outcomes = new Set<string>();
  const property = fc.asyncProperty(answer, async (given) => {
    const result = await resultOf(given).catch((error: unknown) => {
      if (!(error instanceof DriftlineError)) throw error;
    });
    outcomes.add(result ? 'read' : 'refused');
    if (!result) return;
    expect(result.rows.length).toBe((given.data as unknown[] | null)?.length ?? 0);
    for (const { typeSignature } of result.columns)
      for (const finish of [undefined, spelled])
        expect(held(sql`a`, typeSignature, finish).value.compile().text).not.toMatch(/planted|NaN/);
  });
  await fc.assert(property, { seed: 22, numRuns: 300 });
  expect(outcomes.size).toBe(2);
});

test('any address gives headers that can be sent, or a DriftlineError, and its password is never shown', () => {
  const part = fc.constantFrom(...'ab:@/?#&=% é語'.split(''), '%0A', '%3A', '%C3%A9', '%E8%AA%9E', '%FF', 'ssl=true');
  const texts = fc.array(fc.oneof(fc.constant('a'), part), { maxLength: 3 }).map((parts) => parts.join(''));
  let taken = 0;
  const property = fc.property(texts, texts, texts, (user, password, catalog) => {
    let found;
    try {
      found = addressFrom(`trino://u${user.replaceAll(/[/?#]/g, '')}:${password}hunter2@127.0.0.1:1/${catalog}`);
    } catch (error) {
      if (!(error instanceof DriftlineError) || error.message.includes('hunter2')) throw error;
      return;
    }
    taken++;
    const { url, origin, headers } = found;
    expect([url.includes('hunter2'), origin]).toEqual([false, 'https://127.0.0.1:1']);
    const [sent, secret] = /^([^:]*):(.*)$/.exec(atob(new Headers(headers).get('authorization')!.slice(6)))!.slice(1);
    expect([sent, secret?.endsWith('hunter2')]).toEqual([headers['X-Trino-User'], true]);
  });
  fc.assert(property, { seed: 22, numRuns: 1000 });
  expect(taken).toBeGreaterThan(100);
});
