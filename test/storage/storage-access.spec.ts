import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, type IncomingMessage } from 'node:http';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { inspect } from 'node:util';
import { gzipSync } from 'node:zlib';
import { ContainerSASPermissions } from '@azure/storage-blob';
import { jest } from '@jest/globals';
import fc from 'fast-check';
import { diffDatasets, diffTables } from '../../index.js';
import { clock } from '../../libs/storage/src/remote/retries.js';
import { matchTables } from '#datasets';
import {
  grantAccess,
  httpAgents,
  listObjects,
  localCopy,
  putObject,
  readObject,
  readRange,
  removeObject,
  statObject,
  type StoreCredentials,
  waitingForStoresUntil,
  withinRoots,
} from '#storage';
import { driftline, start } from '../support/cli.js';
import { tempFolder } from '../support/folders.js';
import { damaged, seeded } from '../support/fuzz.js';
import { azureContainer, describeStores, gcsLogin, type TestStore, withEnv } from '../support/object-stores.js';
import {
  type Answer,
  listening,
  overTls,
  PROXY_PASSWORD,
  throughProxy,
  withForwardProxy,
} from '../support/store-proxies.js';

const text = async (location: string) => String(await readObject(location));
const failure = (work: Promise<unknown>) => work.catch((error: unknown) => error);
const refusal = (code: string, part: string) => ({ code, message: expect.stringContaining(part) });
const s3Fault = (code: string) => `<Error><Code>${code}</Code></Error>`;
const TWO_PARTS = randomBytes(17 << 20);

afterEach(() => void jest.restoreAllMocks());

/** Pauses take no time, and are added up. */
function skipPauses() {
  const time = { ms: 0 };
  jest.spyOn(clock, 'pause').mockImplementation(async (ms) => void (time.ms += ms));
  return time;
}

const THROTTLED: Record<TestStore['name'], Answer> = {
  S3: [503, { 'x-amz-request-id': '1' }, s3Fault('SlowDown')],
  Azure: [503, { 'x-ms-error-code': 'ServerBusy' }],
  GCS: [429, {}, '{"error": {"errors": [{"reason": "rateLimitExceeded"}]}}'],
};

describeStores('throttling', (store) => {
  test('is outlasted for a minute by every operation', async () => {
    const [root, time] = [store.root(), skipPauses()];
    const operations = [
      () => putObject(`${root}/a`, Buffer.from('a')),
      async () => expect(await statObject(`${root}/a`)).toMatchObject({ bytes: 1 }),
      async () => expect(await listObjects(root)).toHaveLength(1),
      async () => expect(await text(`${root}/a`)).toBe('a'),
      () => removeObject(`${root}/a`),
    ];
    await throughProxy(
      store,
      () => (time.ms < 60_000 ? THROTTLED[store.name] : undefined),
      async () => {
        for (const operation of operations) {
          time.ms = 0;
          await operation();
          expect(time.ms).toBeGreaterThanOrEqual(60_000);
        }
      },
    );
  });

  test('in the middle of an upload is waited out for as long as Retry-After says', async () => {
    const [object, time] = [`${store.root()}/a`, skipPauses()];
    await throughProxy(store, [undefined, [503, { 'retry-after': '61' }]], () =>
      putObject(object, Readable.from([TWO_PARTS])),
    );
    expect([time.ms, (await readObject(object)).equals(TWO_PARTS)]).toEqual([61_000, true]);
  });

  test('that does not end is an error, and a store that is down fails soon', async () => {
    const [object, time] = [`${store.root()}/a`, skipPauses()];
    for (const operation of [() => text(object), () => putObject(object, Buffer.from('a'))]) {
      time.ms = 0;
      await throughProxy(
        store,
        () => [429, { 'retry-after': '86400' }],
        () => expect(operation()).rejects.toMatchObject(refusal('file_unreadable', 'throttled')),
      );
      expect(time.ms).toBe(120_000);
      const tries = await throughProxy(
        store,
        () => 'reset',
        () => expect(operation()).rejects.toMatchObject(refusal('file_unreadable', 'the network')),
      );
      expect([tries.length, time.ms - 120_000 <= 3000]).toEqual([5, true]);
    }
  });

  test("is not waited for once the work's signal aborts", async () => {
    const object = `${store.root()}/a`;
    for (const operation of [
      () => statObject(object),
      () => listObjects(object),
      () => putObject(object, Buffer.from('a')),
      () => putObject(object, Readable.from([TWO_PARTS])),
    ]) {
      const stop = new AbortController();
      jest.spyOn(clock, 'pause').mockImplementation(async (_, signal) => {
        stop.abort();
        signal.throwIfAborted();
      });
      const work = () => waitingForStoresUntil<unknown>(stop.signal, operation);
      await throughProxy(
        store,
        () => THROTTLED[store.name],
        () => expect(work()).rejects.toMatchObject({ name: 'AbortError' }),
      );
    }
  });

  if (store.name === 'S3') {
    test.each<(root: string, signal: AbortSignal) => Promise<unknown>>([
      (root, signal) => diffTables(root, root, { signal }),
      (root, signal) => diffDatasets(root, root, { signal }),
      (root, signal) => matchTables([`${root}/*`], { folder: '.', known: new Set(), limit: 9, signal }),
    ])("does not hold up a program's abort: %#", async (call) => {
      const stop = new AbortController();
      const time = { ms: 0 };
      jest.spyOn(clock, 'pause').mockImplementation(async (ms, signal) => {
        stop.abort();
        signal.throwIfAborted();
        time.ms += ms;
      });
      const work = () => call(store.root(), stop.signal);
      await throughProxy(
        store,
        () => THROTTLED.S3,
        () => expect(work()).rejects.toMatchObject({ name: 'AbortError' }),
      );
      expect(time.ms).toBe(0);
    });

    test('does not hold up Ctrl-C', async () => {
      const cwd = tempFolder({ 'driftline.yaml': `pipelines: {shop: {nodes: {t: {table: "${store.root()}"}}}}` });
      let command: ReturnType<typeof start> | undefined;
      const seen = await throughProxy(
        store,
        () => (command?.kill('SIGINT'), [429, { 'retry-after': '600' }]),
        async () => {
          command = start(['check'], { cwd, env: process.env });
          const [stderr, [exit]] = await Promise.all([buffer(command.stderr), once(command, 'exit')]);
          expect([exit, String(stderr)]).toEqual([130, expect.stringContaining('SIGINT')]);
        },
      );
      expect(seen).toHaveLength(1);
    });
  }
});

describeStores('a proxy', (store) => {
  test('carries plain requests, unless NO_PROXY names the host', async () => {
    const object = `${store.root('public')}/a`;
    const methods = await withForwardProxy((HTTP_PROXY) =>
      withEnv({ HTTP_PROXY }, async () => {
        await putObject(object, TWO_PARTS.subarray(0, 3 << 20));
        expect(await readRange(object, 5, 5)).toEqual(TWO_PARTS.subarray(5, 10));
      }),
    );
    expect(methods.slice(-2)).toEqual([store.name === 'GCS' ? 'POST' : 'PUT', 'GET']);
    const unused = await withForwardProxy(async (url) => {
      for (const env of [
        { HTTP_PROXY: url, NO_PROXY: 'a,127.0.0.1' },
        { http_proxy: url, no_proxy: '*' },
        { HTTPS_PROXY: url },
      ])
        expect(await withEnv({ ...store.anonymousEnv, ...env }, () => listObjects(object.slice(0, -2)))).toHaveLength(
          1,
        );
    });
    expect(unused).toEqual([]);
  });

  test('that refuses its password, or is no URL, is named without the password', async () => {
    const object = `${store.root()}/a`;
    await withForwardProxy(async (url) => {
      for (const [HTTP_PROXY, expected] of [
        [url.replace('ann', 'bob'), refusal('file_unreadable', 'The proxy wants a valid user and password')],
        [url.replace('http://', ''), refusal('invalid_config', 'HTTP_PROXY')],
      ] as const) {
        const error = await withEnv({ HTTP_PROXY }, () => failure(text(object)));
        expect(error).toMatchObject(expected);
        expect(inspect(error, { depth: null })).not.toContain('proxy-p');
      }
    });
  });

  test('tunnels TLS, and no credential reaches the report, the log or the history', async () => {
    const lake = await store.upload(tempFolder({ 'a.csv': 'id\n1\n' }));
    const nodes = `{a: {table: "${lake}/a.csv"}, b: {table: "${store.root('absent')}"}}`;
    const cwd = tempFolder({ 'driftline.yaml': `pipelines: {shop: {nodes: ${nodes}}}` });
    const methods = await withForwardProxy((HTTPS_PROXY) =>
      overTls(store, async (env) => {
        const { json, stdout, stderr } = await driftline(['check', '--json', '--loglevel', 'debug'], {
          cwd,
          env: { ...env, HTTPS_PROXY, DRIFTLINE_SNAPSHOT_URL: `${lake}/snapshots` },
        });
        expect(json.nodes.map(({ table }: any) => table?.error?.code)).toEqual([undefined, 'file_unreadable']);
        const written = stdout + stderr + readFileSync(join(cwd, '.driftline/history.db'), 'latin1');
        const secrets = [...store.secrets, PROXY_PASSWORD, encodeURIComponent(PROXY_PASSWORD)];
        expect(secrets.filter((secret) => written.includes(secret))).toEqual([]);
      }),
    );
    expect([[...new Set(methods)], (await listObjects(`${lake}/snapshots`)).length]).toEqual([['CONNECT'], 1]);
  });

  if (store.name !== 'S3') return;

  test.each([
    ['IP:127.0.0.1', undefined],
    ['DNS:localhost', expect.stringContaining('ERR_TLS_CERT_ALTNAME_INVALID')],
  ])("holds a store that is named by its IP address to that address's certificate: %s", async (certified, message) => {
    const table = `${await store.upload(tempFolder({ 'a.csv': 'id\n1\n' }))}/a.csv`;
    await withForwardProxy((HTTPS_PROXY) =>
      overTls(
        store,
        async (env) => {
          const { json } = await driftline(['diff', table, table, '--json'], { env: { ...env, HTTPS_PROXY } });
          expect((json.error ?? json.tables[0].error)?.message).toEqual(message);
        },
        '127.0.0.1',
        certified,
      ),
    );
  });
});

test.each([
  ['corp.test', 'minio.corp.test', false],
  ['.corp.test', 'corp.test', false],
  ['minio.corp.test:443', 'minio.corp.test', false],
  ['corp.test', 'notcorp.test', true],
])('with NO_PROXY=%s, %s takes the proxy: %s', (no_proxy, host, isProxied) =>
  withEnv({ https_proxy: 'http://127.0.0.1:1', no_proxy }, async () => {
    const { httpsAgent } = await httpAgents();
    expect(Boolean((httpsAgent as any).getProxyForUrl(`https://${host}/a`))).toBe(isProxied);
  }),
);

describeStores("a catalog's credentials", (store) => {
  async function credentials(kind: 'good' | 'expired', expiresMs?: number): Promise<StoreCredentials> {
    const isGood = kind === 'good';
    if (store.name === 'GCS') return { store: 'gcs', token: isGood ? 'test-access-token' : 'old-secret', expiresMs };
    if (store.name === 'S3') {
      const accessKeyId = isGood ? 'driftline' : 'old-secret';
      return { store: 's3', accessKeyId, secretAccessKey: 'test-secret-key', endpoint: store.endpoint, expiresMs };
    }
    const signed = await azureContainer(store).generateSasUrl({
      permissions: ContainerSASPermissions.parse('rlwd'),
      expiresOn: new Date(Date.now() + (isGood ? 3_600_000 : -60_000)),
    });
    return { store: 'azure', sasToken: new URL(signed).search, expiresMs };
  }
  const lake = () => store.upload(tempFolder({ 't/a': 'a', 't/inner/a': 'inner', t2: 'other' }));
  const asStranger = <T>(work: () => Promise<T>) => withEnv(store.deniedEnv, work);

  test('read under the longest prefix, and neither beside it nor to write', async () => {
    const root = await lake();
    await grantAccess(`${root}/t/inner`, () => credentials('expired'));
    await grantAccess(`${root}/t/`, () => credentials('good'));
    await asStranger(async () => {
      expect([await text(`${root}/t/a`), (await listObjects(`${root}/t`)).length]).toEqual(['a', 2]);
      for (const work of [
        () => text(`${root}/t2`),
        () => putObject(`${root}/t/b`, Buffer.from('b')),
        () => removeObject(`${root}/t/a`),
      ])
        await expect(work()).rejects.toMatchObject(refusal('access_denied', 'Check that the credentials'));
    });
    const error = await failure(text(`${root}/t/inner/a`));
    expect(error).toMatchObject(refusal('access_denied', "came from the table's catalog"));
    expect(inspect(error, { depth: null })).not.toMatch(/old-secret|test-secret-key|sig=/);
  });

  test('are asked for once more when the store says that they have expired, by all requests together', async () => {
    const root = await lake();
    let calls = 0;
    await grantAccess(root, () => credentials(calls++ === 0 ? 'expired' : 'good'));
    expect(calls).toBe(0);
    const texts = await asStranger(() => Promise.all([text(`${root}/t/a`), text(`${root}/t2`), text(`${root}/t/a`)]));
    expect([texts, calls]).toEqual([['a', 'other', 'a'], 2]);
  });

  if (store.name !== 'S3') return;

  test('are renewed before they expire, and serve until then if the catalog is away', async () => {
    const [root, startMs] = [await lake(), Date.now()];
    const now = jest.spyOn(Date, 'now');
    const provide = jest.fn(() => credentials('good', Date.now() + 60_000));
    now.mockReturnValue(startMs);
    await grantAccess(root, provide);
    async function callsAfter(seconds: number) {
      now.mockReturnValue(startMs + seconds * 1000);
      await asStranger(() => text(`${root}/t2`));
      return provide.mock.calls.length;
    }
    expect([await callsAfter(0), await callsAfter(20), await callsAfter(40)]).toEqual([1, 1, 2]);
    provide.mockRejectedValue(new Error('The catalog is away.'));
    expect(await callsAfter(90)).toBe(3);
    await expect(callsAfter(101)).rejects.toThrow('The catalog is away.');
  });

  test('open a table to the caller who named it, and neither it nor its cached copy to another', async () => {
    const [root, folder] = [await lake(), tempFolder({ a: 'local' })];
    const object = `${root}/t/a`;
    await asStranger(async () => {
      const version = await withinRoots([], async () => {
        await grantAccess(`${root}/t`, () => credentials('good'));
        await grantAccess(folder);
        const info = (await statObject(object))!;
        await localCopy(object, info).fetch();
        expect(await text(`${folder}/a`)).toBe('local');
        await expect(text(`${root}/t2`)).rejects.toMatchObject({ code: 'outside_roots' });
        return info;
      });
      for (const work of [() => text(object), () => text(`${folder}/a`), () => localCopy(object, version).fetch()])
        await expect(withinRoots<unknown>([], work)).rejects.toMatchObject({ code: 'outside_roots' });
      await expect(withinRoots([root], () => text(object))).rejects.toMatchObject({ code: 'access_denied' });
    });
  });
});

describeStores(
  'who pays',
  (store) => {
    test('a bucket that has the requester pay names the setting, and works with it', async () => {
      const object = `${store.root()}/a`;
      const [setting, value, refused]: [string, string, Answer] =
        store.name === 'S3'
          ? ['AWS_REQUEST_PAYER', 'requester', [403, {}, s3Fault('AccessDenied')]]
          : [
              'GOOGLE_BILLING_PROJECT',
              'acme',
              [400, {}, 'Bucket is a requester pays bucket but no user project provided.'],
            ];
      const pays = ({ headers, url = '' }: IncomingMessage) =>
        headers['x-amz-request-payer'] === 'requester' || url.includes('userProject=acme');
      const operations = [
        () => putObject(object, Buffer.from('a')),
        () => putObject(object, Readable.from([TWO_PARTS])),
        () => statObject(object),
        () => listObjects(object.slice(0, -2)),
        () => readRange(object, 0, 1),
        () => removeObject(object),
      ];
      await throughProxy(
        store,
        (request) => (pays(request) ? undefined : refused),
        async () => {
          for (const operation of operations) {
            await expect(operation()).rejects.toMatchObject(refusal('access_denied', setting));
            await withEnv<unknown>({ [setting]: value }, operation);
          }
        },
      );
    });
  },
  ['S3', 'GCS'],
);

describeStores(
  'what only Google has',
  (store) => {
    test('an object with gzip content encoding is read unpacked, unless its name says .gz', async () => {
      const root = store.root();
      const plain = `id\n${'1\n'.repeat(500)}9\n`;
      for (const name of ['a.csv', 'b.csv.gz']) {
        const query = `uploadType=media&contentEncoding=gzip&name=${root.split('/').at(-1)}/${name}`;
        await fetch(`${store.endpoint}/upload/storage/v1/b/private/o?${query}`, {
          method: 'POST',
          headers: { authorization: 'Bearer test-access-token' },
          body: gzipSync(plain),
        });
      }
      const listed = await listObjects(root);
      expect(listed.map(({ bytes }) => bytes)).toEqual([1005, gzipSync(plain).length]);
      const copy = localCopy(`${root}/a.csv`, (await statObject(`${root}/a.csv`))!);
      await copy.fetch();
      const ranges = [0, 1003, 2000].map(async (offset) => String(await readRange(`${root}/a.csv`, offset, 2)));
      expect([readFileSync(copy.path, 'utf8'), ...(await Promise.all(ranges))]).toEqual([plain, 'id', '9\n', '']);
      expect(await readObject(`${root}/b.csv.gz`)).toEqual(gzipSync(plain));
    });

    test('credentials that are set up and fail are an error, even for a public bucket', async () => {
      const object = `${await store.upload(tempFolder({ a: 'a' }), store.root('public'))}/a`;
      const broken = join(tempFolder({ key: '{"private_key": "revoked' }), 'key');
      for (const file of [gcsLogin(store.endpoint, 'revoked'), broken, `${broken}-absent`]) {
        const error = await withEnv({ GOOGLE_APPLICATION_CREDENTIALS: file }, () => failure(text(object)));
        expect(error).toMatchObject(refusal('access_denied', 'GOOGLE_APPLICATION_CREDENTIALS'));
        expect(inspect(error, { depth: null })).not.toContain('revoked');
      }
    });

    test('a damaged answer gives sound facts or an error', async () => {
      skipPauses();
      const object = { name: 't/a', size: '5', generation: '17', updated: '2026-01-01T00:00:00Z' };
      const whole = JSON.stringify({ ...object, items: [object], prefixes: ['t/b/'] });
      const texts = fc.oneof(damaged(whole, ['null', '[', '}', '"', '-', 'x', '","y":"', '":1,"y']), fc.json());
      const isSound = (found: any) =>
        found instanceof Error
          ? found.name === 'DriftlineError' && found.message.includes('gs://b/t')
          : found.bytes >= 0 && /^\d+$/.test(found.stamp);
      let body = '';
      const property = fc.asyncProperty(texts, async (given) => {
        body = given;
        const found = await Promise.all([statObject('gs://b/t/a'), listObjects('gs://b/t')].map(failure));
        expect(found.flat().filter((one) => !isSound(one))).toEqual([]);
      });
      await listening(
        createServer((_, response) => response.end(body)),
        (port) =>
          withEnv({ GOOGLE_STORAGE_ENDPOINT: undefined, STORAGE_EMULATOR_HOST: `127.0.0.1:${port}` }, () =>
            fc.assert(property, { ...seeded(60), examples: [['null'], ['{"items": [{}]}'], ['{"items": 1}']] }),
          ),
      );
    });

    test.each([
      ['no size', { name: 't/a', generation: '1' }],
      ['a name outside the folder', { name: 'other/a', size: '5', generation: '1' }],
    ])('a listed object with %s is refused', async (_, object) => {
      skipPauses();
      await throughProxy(
        store,
        () => [200, {}, JSON.stringify({ items: [object] })],
        () => expect(listObjects('gs://b/t')).rejects.toMatchObject(refusal('file_unreadable', 'MalformedAnswer')),
      );
    });

    test('an emulator is sent no credentials', async () => {
      const emulator = createServer(({ url, headers }, response) => response.end(`${url} ${headers.authorization}`));
      await listening(emulator, (port) =>
        withEnv({ GOOGLE_STORAGE_ENDPOINT: undefined, STORAGE_EMULATOR_HOST: `127.0.0.1:${port}` }, async () =>
          expect(await text('gs://b/x/y')).toBe('/storage/v1/b/b/o/x%2Fy?alt=media undefined'),
        ),
      );
    });
  },
  ['GCS'],
);
