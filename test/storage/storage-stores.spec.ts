import { createHash, randomBytes } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { execFile, spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { inspect, promisify } from 'node:util';
import { S3 } from '@aws-sdk/client-s3';
import { ContainerSASPermissions } from '@azure/storage-blob';
import {
  exists,
  hashObject,
  isFolder,
  listEntries,
  listObjects,
  type LocalCopy,
  localCopy,
  putObject,
  readObject,
  readRange,
  removeObject,
  statObject,
  streamObject,
  withinRoots,
} from '#storage';
import { tempFolder } from '../support/folders.js';
import {
  AZURE_ACCOUNT_KEY,
  azureContainer,
  describeStores,
  type TestStore,
  withEnv,
} from '../support/object-stores.js';
import { throughProxy } from '../support/store-proxies.js';

const paths = (objects: { path: string }[]): string[] => objects.map(({ path }) => path);
const text = async (location: string): Promise<string> => String(await readObject(location));
const sha256 = (content: Buffer): string => createHash('sha256').update(content).digest('hex');
const failure = (work: Promise<unknown>): Promise<unknown> => work.catch((error: unknown) => error);

/** Through curl, which expands a range in `keys`, and is many times faster than the SDKs are under jest. */
async function putEmptyObjects(store: TestStore, keys: string): Promise<void> {
  const put = ['-fsS', '--parallel', '--parallel-max', '8', '--noproxy', '*', '-X', 'PUT', '-d', ''];
  if (store.name === 'S3') {
    const user = `${store.env.AWS_ACCESS_KEY_ID}:${store.env.AWS_SECRET_ACCESS_KEY}`;
    put.push(
      '--aws-sigv4',
      'aws:amz:us-east-1:s3',
      '-u',
      user,
      '-H',
      'x-amz-content-sha256: UNSIGNED-PAYLOAD',
      `${store.endpoint}/private/${keys}`,
    );
  } else if (store.name === 'GCS') {
    const url = `${store.endpoint}/upload/storage/v1/b/private/o?uploadType=media&name=${keys}`;
    put.push('-X', 'POST', '-H', 'Authorization: Bearer test-access-token', '-H', 'Content-Type: text/plain', url);
  } else {
    const signed = await azureContainer(store).generateSasUrl({
      permissions: ContainerSASPermissions.parse('w'),
      expiresOn: new Date(Date.now() + 3_600_000),
    });
    put.push('-H', 'x-ms-blob-type: BlockBlob', '-H', 'Content-Type: text/plain', signed.replace('?', `/${keys}?`));
  }
  await promisify(execFile)('curl', put);
}

async function* chunksOf(chunks: Buffer[], error?: Error): AsyncIterable<Buffer> {
  yield* chunks;
  if (error) throw error;
}

describeStores('objects', (store) => {
  test('are written, read and removed', async () => {
    const root = await store.upload(tempFolder({ 'a/b': '0123456789', empty: '' }));
    const object = `${root}/a/b`;
    expect(await listObjects(`${root}/a`)).toMatchObject([
      { path: 'b', location: object, bytes: 10, stamp: (await statObject(object))?.stamp },
    ]);
    expect([await exists(object), await exists(`${root}/a`), await exists(`${root}/em`)]).toEqual([true, true, false]);
    expect([await isFolder(object), await isFolder(root), await statObject(`${root}/a`)]).toEqual([
      false,
      true,
      undefined,
    ]);
    const ranges = [
      readRange(object, 2, 3),
      readRange(object, 8, 9),
      readRange(object, 10, 1),
      readRange(object, 20, 1),
      readRange(object, 1, 0),
      readRange(`${root}/empty`, 0, 4),
      readObject(`${root}/empty`),
      buffer(streamObject(object, 7)),
    ];
    expect((await Promise.all(ranges)).map(String)).toEqual(['234', '89', '', '', '', '', '', '789']);
    await removeObject(object);
    await removeObject(object);
    await expect(readObject(object)).rejects.toMatchObject({
      code: 'data_file_missing',
      message: expect.stringContaining(object),
    });
    await expect(listObjects(`${root}/none`)).rejects.toMatchObject({ code: 'data_file_missing' });
  });

  test('keys are raw text', async () => {
    const names = [' lead', '007', 'a b+c', 'a#b?c', 'p=%2F%25/x', "q&<'>", 'r&amp;', 'trail ', 'é', '～', '😀'];
    const listed = await listObjects(
      await store.upload(tempFolder(Object.fromEntries(names.map((name) => [name, name])))),
    );
    expect(paths(listed)).toEqual(names);
    expect(await Promise.all(listed.map(({ location }) => text(location)))).toEqual(names);
  });

  test('listings apply the filter and skip folder markers', async () => {
    const root = await store.upload(tempFolder({ '_log/a': '', 'p/_x': '', 'p/y': '', z: '' }));
    const key = root.split('/').at(-1);
    if (store.name === 'S3')
      await new S3({ region: 'us-east-1', forcePathStyle: true }).putObject({
        Bucket: 'private',
        Key: `${key}/m/`,
        Body: '',
        ContentLength: 0,
      });
    else if (store.name === 'GCS') await putEmptyObjects(store, `${key}/m/`);
    else await azureContainer(store).uploadBlockBlob(`${key}/m`, '', 0, { metadata: { hdi_isfolder: 'true' } });
    expect(paths(await listObjects(root, (name, kind) => kind === 'object' || !name.startsWith('_')))).toEqual([
      'p/_x',
      'p/y',
      'z',
    ]);
    expect((await listEntries(root)).map((entry) => entry.path + (entry.isFolder ? '/' : ''))).toEqual([
      '_log/',
      'm/',
      'p/',
      'z',
    ]);
    expect([await statObject(`${root}/m`), await isFolder(`${root}/m`), await listObjects(`${root}/m`)]).toEqual([
      undefined,
      true,
      [],
    ]);
  });

  test('listings are paged', async () => {
    const root = store.root();
    const names = Array.from({ length: 1005 }, (_, index) => String(10_000 + index));
    await putEmptyObjects(store, `${root.split('/').at(-1)}/[10000-11004]`);
    const requests = await throughProxy(store, [], async () => expect(paths(await listObjects(root))).toEqual(names));
    expect(requests).toEqual(['GET', 'GET']);
  });

  test('a streamed upload appears whole or not at all', async () => {
    const object = `${store.root()}/big`;
    const chunks = [randomBytes(17 << 20), randomBytes(1000)];
    const error = new Error('wrong hash');
    await expect(putObject(object, chunksOf(chunks, error))).rejects.toBe(error);
    await expect(putObject(object, chunksOf(chunks.slice(1), error))).rejects.toBe(error);
    expect(await exists(object)).toBe(false);
    await putObject(object, chunksOf(chunks));
    expect(await hashObject(object)).toBe(sha256(Buffer.concat(chunks)));
    await putObject(object, chunksOf([]));
    expect(await text(object)).toBe('');
  });

  test('passing faults are retried, and a broken download goes on where it stopped', async () => {
    const root = store.root();
    const object = `${root}/a`;
    expect(await throughProxy(store, ['busy', 'reset'], () => putObject(object, Buffer.from('01234567')))).toEqual(
      Array(3).fill(store.name === 'GCS' ? 'POST' : 'PUT'),
    );
    await throughProxy(store, ['busy', 'cut'], async () => expect(paths(await listObjects(root))).toEqual(['a']));
    const requests = await withEnv({ DRIFTLINE_STORE_TIMEOUT: '1' }, () =>
      throughProxy(store, ['reset', 'cut', 'stall'], async () => expect(await text(object)).toBe('01234567')),
    );
    expect([requests[0], requests.at(-1)]).toEqual(['GET', 'GET bytes=6-']);
  });

  test('a lasting fault names the object and the cause', async () => {
    const object = `${store.root()}/a`;
    const requests = await throughProxy(store, Array(9).fill('busy'), () =>
      expect(statObject(object)).rejects.toMatchObject({
        code: 'file_unreadable',
        message: expect.stringContaining(`${object} (HTTP 503`),
      }),
    );
    expect(requests).toHaveLength(5);
  });

  test('a denied bucket is an error from every operation, with no secret in it', async () => {
    const object = `${await store.upload(tempFolder({ a: 'a' }))}/a`;
    const put = (location: string): Promise<void> => putObject(location, chunksOf([Buffer.from('b')]));
    for (const env of [store.deniedEnv, store.anonymousEnv]) {
      for (const operation of [exists, isFolder, statObject, listObjects, readObject, put, removeObject]) {
        const error = await withEnv(env, () => failure(operation(object)));
        expect(error).toMatchObject({ code: 'access_denied', message: expect.stringContaining(object) });
        expect(inspect(error, { depth: null })).not.toMatch(
          new RegExp([...store.secrets, 'Signature=', 'SharedKey '].join('|')),
        );
      }
    }
  });

  test('a missing bucket is not an absent object', async () => {
    for (const operation of [exists, isFolder, statObject, readObject]) {
      await expect(operation(store.root('absent'))).rejects.toMatchObject({
        code: 'file_unreadable',
        message: expect.stringContaining('does not exist'),
      });
    }
  });

  test('a public bucket needs no credentials', async () => {
    const root = await store.upload(tempFolder({ a: 'open' }), store.root('public'));
    const switched = {
      ...store.deniedEnv,
      AWS_SECRET_ACCESS_KEY: 'wrong',
      AWS_SKIP_SIGNATURE: 'true',
      AZURE_SKIP_SIGNATURE: 'true',
      GOOGLE_SKIP_SIGNATURE: 'true',
    };
    for (const env of [store.anonymousEnv, switched]) {
      expect(await withEnv(env, async () => [paths(await listObjects(root)), await text(`${root}/a`)])).toEqual([
        ['a'],
        'open',
      ]);
    }
  });

  test('roots hold by prefix, before any request', async () => {
    const root = await store.upload(tempFolder({ 't/a': 'in' }));
    expect(await withinRoots([`${root}/t/`], () => text(`${root}/t/a`))).toBe('in');
    const requests = await throughProxy(store, [], async () => {
      for (const location of [`${root}/t2/a`, `${root}/t/../a`, '/etc/hostname']) {
        await expect(withinRoots([`${root}/t`], () => readObject(location))).rejects.toMatchObject({
          code: 'outside_roots',
        });
      }
    });
    expect(requests).toEqual([]);
  });

  if (store.name === 'Azure') {
    test('an account key or a SAS token gives access, under any scheme', async () => {
      const key = `${(await store.upload(tempFolder({ a: 'a' }))).split('/').at(-1)}/a`;
      const signed = await azureContainer(store).generateSasUrl({
        permissions: ContainerSASPermissions.parse('r'),
        expiresOn: new Date(Date.now() + 3_600_000),
      });
      const account = { AZURE_STORAGE_CONNECTION_STRING: undefined, AZURE_STORAGE_ACCOUNT_NAME: 'driftline' };
      expect(
        await withEnv({ ...account, AZURE_STORAGE_ACCOUNT_KEY: AZURE_ACCOUNT_KEY }, () => text(`az://private/${key}`)),
      ).toBe('a');
      await withEnv({ ...account, AZURE_STORAGE_SAS_TOKEN: new URL(signed).search }, async () => {
        const object = `wasbs://private@driftline.blob.core.windows.net/${key}`;
        expect([await text(object), await isFolder(object), await isFolder(`${object}/_delta_log`)]).toEqual([
          'a',
          false,
          false,
        ]);
        const error = await failure(removeObject(object));
        expect(error).toMatchObject({ code: 'access_denied' });
        expect(inspect(error, { depth: null })).not.toContain('sig=');
      });
    });

    test("a host that is not Azure's is refused", async () => {
      await expect(exists('abfss://private@127.0.0.1/a')).rejects.toMatchObject({ code: 'invalid_location' });
    });
  }
});

describeStores('the cache', (store) => {
  const copyOf = async (location: string): Promise<LocalCopy> => localCopy(location, (await statObject(location))!);

  test('downloads a version once, privately, and refuses one that was replaced', async () => {
    const object = `${await store.upload(tempFolder({ a: 'old' }))}/a`;
    const [left, right] = [await copyOf(object), await copyOf(object)];
    expect(await throughProxy(store, [], () => Promise.all([left.fetch(), left.fetch(), right.fetch()]))).toEqual([
      'GET',
    ]);
    await left.release();
    expect([existsSync(left.path), readFileSync(right.path, 'utf8'), statSync(right.path).mode & 0o777]).toEqual([
      false,
      'old',
      0o600,
    ]);

    await putObject(object, Buffer.from('mid'));
    const stale = await copyOf(object);
    await putObject(object, Buffer.from('new'));
    await expect(stale.fetch()).rejects.toMatchObject({ code: 'snapshot_superseded' });
    await expect(stale.fetch(AbortSignal.abort())).rejects.toMatchObject({ name: 'AbortError' });
    expect(existsSync(stale.path)).toBe(false);
  });

  test('evicts the least recently used, and leaves held copies readable', async () => {
    const root = await store.upload(
      tempFolder({ a: 'a'.repeat(400), b: 'b'.repeat(400), c: 'c'.repeat(400), d: 'd'.repeat(2000) }),
    );
    const cache = tempFolder();
    await withEnv({ DRIFTLINE_CACHE_DIR: cache, DRIFTLINE_CACHE_SIZE: '1KB' }, async () => {
      const copies = [];
      for (const name of 'abacd') {
        const copy = await copyOf(`${root}/${name}`);
        await copy.fetch();
        copies.push(copy);
      }
      const initial = (path: string): string => readFileSync(path, 'utf8').charAt(0);
      expect(
        readdirSync(join(cache, 'objects'))
          .map((name) => initial(join(cache, 'objects', name)))
          .sort(),
      ).toEqual(['a', 'c']);
      expect(copies.map(({ path }) => initial(path)).join('')).toBe('abacd');
      await Promise.all(copies.map((copy) => copy.release()));
      expect(readdirSync(join(cache, 'held'))).toEqual([]);
    });
  });

  test('removes what an ended process held, and nothing of a running one', async () => {
    const object = `${await store.upload(tempFolder({ a: 'a' }))}/a`;
    await withEnv({ DRIFTLINE_CACHE_DIR: tempFolder({ 'held/other': '' }) }, async () => {
      const running = (await copyOf(object)).path;
      const ended = running.replace(`-${process.pid}-`, `-${spawnSync('true').pid}-`);
      for (const path of [running, ended]) writeFileSync(path, 'a');
      await (await copyOf(object)).fetch();
      expect([running, ended].map((path) => existsSync(path))).toEqual([true, false]);
    });
  });
});
