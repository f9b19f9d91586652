import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { inspect } from 'node:util';
import { liveSource, summarize } from '../../libs/sources/src/formats/delta/log/index.js';
import { Engine } from '#engine';
import { listObjects, putObject, readObject, readRange, statObject, streamObject } from '#storage';
import { field, metaData, protocol } from '../support/delta-commits.js';
import { s3EnvAt, withEnv } from '../support/object-stores.js';

type Answer = [status: number, headers?: Record<string, string>, body?: string];

const OBJECT = 's3://lake/t/a';
const FOUND: Answer = [200, { etag: '"1"' }, '0123456789'];
const fault = (code: string, more = '') => `<Error><Code>${code}</Code>${more}</Error>`;
const regionOf = ({ headers }: IncomingMessage) => headers.authorization?.split('/')[2];

/** Runs `work` against a server that gives the answers of S3 which SeaweedFS never does. Returns the requests. */
async function against(answer: (request: IncomingMessage) => Answer, work: () => Promise<unknown>, env = {}) {
  const seen: string[] = [];
  const server = createServer((request, response) => {
    const [status, headers, body = ''] = answer(request);
    seen.push(`${request.method} ${regionOf(request)}`);
    request
      .resume()
      .on('end', () => response.writeHead(status, { ...headers, 'content-length': body.length }).end(body));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  try {
    // With a token of its own, it gets no client that an earlier server on this port has taught.
    await withEnv(
      {
        ...s3EnvAt(`http://127.0.0.1:${(server.address() as AddressInfo).port}`),
        AWS_SESSION_TOKEN: randomUUID(),
        ...env,
      },
      work,
    );
    return seen;
  } finally {
    server.close().closeAllConnections();
  }
}

describe('a bucket in another region', () => {
  const named = { 'x-amz-bucket-region': 'eu-south-1' };
  const isBucket = ({ url }: IncomingMessage) => url === '/lake/';
  const refusals: [string, (request: IncomingMessage) => Answer][] = [
    ['a permanent redirect', () => [301, named, fault('PermanentRedirect')]],
    ['a temporary redirect', () => [307, named, fault('TemporaryRedirect')]],
    ['a bad request', () => [400, named, fault('IllegalLocationConstraintException')]],
    [
      'an answer that names it only in its body, or for the bucket',
      (request) => [
        400,
        isBucket(request) ? named : {},
        fault('AuthorizationHeaderMalformed', '<Region>eu-south-1</Region>'),
      ],
    ],
  ];

  test.each(refusals)('is followed after %s, by requests at once, and is remembered', async (_, refuse) => {
    const answer = (request: IncomingMessage) => (regionOf(request) === 'eu-south-1' ? FOUND : refuse(request));
    const seen = await against(answer, async () => {
      const found = await Promise.all([statObject(OBJECT), readObject(OBJECT), statObject(OBJECT)]);
      expect(found).toMatchObject([{ bytes: 10 }, { length: 10 }, { bytes: 10 }]);
      await putObject(OBJECT, Buffer.from('new'));
    });
    expect(seen.filter((request) => request.startsWith('PUT'))).toEqual(['PUT eu-south-1']);
    expect((await against(answer, () => putObject(OBJECT, Buffer.from('new')))).at(-1)).toBe('PUT eu-south-1');
  });

  test('is asked there at once if AWS_DEFAULT_REGION names it', async () => {
    const seen = await against(
      () => FOUND,
      () => statObject(OBJECT),
      { AWS_DEFAULT_REGION: 'eu-south-1' },
    );
    expect(seen).toEqual(['HEAD eu-south-1']);
  });

  test('is not followed round in a circle', async () => {
    const onward = (request: IncomingMessage): Answer => [301, { 'x-amz-bucket-region': `${regionOf(request)}a` }];
    const seen = await against(onward, () => expect(statObject(OBJECT)).rejects.toThrow('HTTP 301'));
    expect(seen).toEqual(['HEAD us-east-1', 'HEAD us-east-1a']);
  });
});

test('an expired token is named, though the answer to a HEAD has no body', () =>
  against(
    () => [400, {}, fault('ExpiredToken')],
    () =>
      expect(statObject(OBJECT)).rejects.toMatchObject({
        code: 'access_denied',
        message: expect.stringContaining('ExpiredToken'),
      }),
  ));

test('a session token that the store repeats is in no error', () =>
  against(
    ({ headers }) => [400, {}, fault('InvalidToken', `<Message>${String(headers['x-amz-security-token'])}</Message>`)],
    async () => {
      for (const operation of [() => readObject(OBJECT), () => putObject(OBJECT, Buffer.from('a'))]) {
        const error = inspect(await operation().catch((thrown: unknown) => thrown), { depth: null });
        expect([error.includes('HTTP 400 InvalidToken'), error.includes('hunter2')]).toEqual([true, false]);
      }
    },
    { AWS_SESSION_TOKEN: 'hunter2' },
  ));

test('an archived object is not blamed on the credentials', () =>
  against(
    () => [403, {}, fault('InvalidObjectState')],
    () =>
      expect(readObject(OBJECT)).rejects.toMatchObject({
        code: 'file_unreadable',
        message: expect.stringContaining('archive'),
      }),
  ));

test('a store that ignores a range gives the right bytes all the same', () =>
  against(
    () => FOUND,
    async () => {
      const reads = [
        readRange(OBJECT, 2, 3),
        readRange(OBJECT, 0, 2),
        readRange(OBJECT, 12, 1),
        buffer(streamObject(OBJECT, 7)),
      ];
      expect((await Promise.all(reads)).map(String)).toEqual(['234', '01', '', '789']);
    },
  ));

test.each([
  ['gives no way on', ''],
  ['gives the same page for ever', '<NextContinuationToken>x</NextContinuationToken>'],
])('a listing that is cut off and %s is an error', async (_, token) => {
  const page = `<ListBucketResult><IsTruncated>true</IsTruncated>${token}<Contents><Key>t/a</Key></Contents></ListBucketResult>`;
  await against(
    () => [200, {}, page],
    () =>
      expect(listObjects('s3://lake/t')).rejects.toMatchObject({
        code: 'file_unreadable',
        message: expect.stringContaining('page'),
      }),
  );
});

test('a Delta table with no checksums is read under a policy that denies every absent key', () => {
  const key = `t/_delta_log/${'0'.repeat(20)}.json`;
  const commit = [protocol(), metaData([field('n', 'long')])].map((action) => JSON.stringify(action)).join('\n');
  function answer({ url = '' }: IncomingMessage): Answer {
    if (url.includes('list-type'))
      return [200, {}, `<ListBucketResult><Contents><Key>${key}</Key></Contents></ListBucketResult>`];
    return url.includes(key) ? [200, {}, commit] : [403, {}, fault('AccessDenied')];
  }
  return against(answer, async () => {
    const { summaries } = await Engine.with({}, async (engine) =>
      summarize(engine, await liveSource('s3://lake/t'), [0]),
    );
    expect(summaries).toMatchObject([{ version: 0, totals: { files: 0 } }]);
  });
});
