import { codeOf, DriftlineError } from '#model';
import { joinLocation, parentOf } from '../location.js';
import {
  type Content,
  type Entry,
  inPathOrder,
  type ListedObject,
  type ListFilter,
  type ObjectInfo,
} from '../store.js';
import type { ListQuery, StoredInfo } from './bucket.js';
import { download } from './download.js';
import { objectMissing, storeError } from './failures.js';
import { bucketOf, locate, request, type Target } from './requests.js';
import { isInterruption } from './retries.js';
import { asRead } from './unpacked-sizes.js';

export async function statObject(location: string): Promise<ObjectInfo | undefined> {
  const target = await locate(location);
  try {
    const found = await head(target);
    return found === 'folder' ? undefined : found && (await asRead(location, found));
  } catch (error) {
    // Rights to `table/*` do not cover the key `table`.
    if (codeOf(error) === 'access_denied' && (await hasContent(target).catch(() => false))) return undefined;
    throw error;
  }
}

export async function exists(location: string): Promise<boolean> {
  return (await statObject(location)) !== undefined || isFolder(location);
}

export async function isFolder(location: string): Promise<boolean> {
  const target = await locate(location);
  try {
    return (await hasContent(target)) || (await isEmptyFolder(target));
  } catch (error) {
    if (codeOf(error) !== 'access_denied') throw error;
    // One may be allowed to read an object and list nothing. Neither it nor a path under it is a folder.
    for (const object of [location, parentOf(location)]) {
      if (await statObject(object).catch(() => undefined)) return false;
    }
    throw error;
  }
}

export async function listObjects(folder: string, wanted: ListFilter): Promise<ListedObject[]> {
  const found: { path: string; location: string; info: StoredInfo }[] = [];
  const base = joinLocation(folder);
  for await (const { path, info } of listFolder(await locate(folder), {})) {
    const names = path.split('/');
    if (!info || !names.every((name, index) => wanted(name, index === names.length - 1 ? 'object' : 'folder')))
      continue;
    const location = `${base}/${path}`;
    if (names.some((name) => ['', '.', '..'].includes(name))) {
      throw new DriftlineError(
        'file_unreadable',
        `The key of ${location} has an empty, "." or ".." part. Rename or remove the object.`,
      );
    }
    found.push({ path, location, info });
  }
  return Promise.all(
    inPathOrder(found).map(async ({ info, ...place }) => ({ ...place, ...(await asRead(place.location, info)) })),
  );
}

export async function listEntries(folder: string): Promise<Entry[]> {
  const entries = new Map<string, Entry>();
  for await (const { path, info } of listFolder(await locate(folder), { shallow: true })) {
    const name = path.replace(/\/$/, '');
    if (name !== '' && !entries.get(name)?.isFolder) entries.set(name, { path: name, isFolder: !info });
  }
  return inPathOrder([...entries.values()]);
}

export function readObject(location: string): Promise<Buffer> {
  return collect(download(location, { offset: 0 }));
}

export function readRange(location: string, offset: number, length: number): Promise<Buffer> {
  return collect(download(location, { offset, length }));
}

export function streamObject(location: string, start: number): AsyncIterable<Buffer> {
  return download(location, { offset: start });
}

export async function putObject(location: string, content: Content): Promise<void> {
  const target = await locate(location, 'change');
  const bucket = await bucketOf(target);
  const thrownByContent: unknown[] = [];
  async function* watched(chunks: AsyncIterable<Uint8Array>): AsyncIterable<Uint8Array> {
    const iterator = chunks[Symbol.asyncIterator]();
    try {
      for (;;) {
        const next = await iterator.next().catch((error: unknown) => {
          thrownByContent.push(error);
          throw error;
        });
        if (next.done) return;
        yield next.value;
      }
    } finally {
      await iterator.return?.();
    }
  }
  const chunks = ArrayBuffer.isView(content) ? undefined : watched(content);
  try {
    await bucket.put(target.key, chunks ?? content);
  } catch (error) {
    if (thrownByContent.length > 0) throw thrownByContent[0];
    throw isInterruption(error) ? error : storeError('write', location, bucket.failureOf(error), bucket);
  } finally {
    // A failed upload leaves its source open.
    await chunks?.[Symbol.asyncIterator]().return?.();
  }
}

export async function removeObject(location: string): Promise<void> {
  const target = await locate(location, 'change');
  await request('remove', target, (bucket, signal) => bucket.remove(target.key, signal));
}

async function head(target: Target): Promise<StoredInfo | 'folder' | undefined> {
  return target.key === '' ? 'folder' : request('read', target, (bucket, signal) => bucket.head(target.key, signal));
}

async function hasContent(target: Target): Promise<boolean> {
  return !(await list(target, { pageSize: 1, shallow: true }).next()).done;
}

/** For a target under which nothing is listed. */
async function isEmptyFolder(target: Target): Promise<boolean> {
  try {
    return (await head(target)) === 'folder';
  } catch (error) {
    // The listing was allowed, and showed nothing.
    if (codeOf(error) === 'access_denied') return false;
    throw error;
  }
}

interface Item {
  path: string;
  info?: StoredInfo;
}

async function* listFolder(target: Target, query: Omit<ListQuery, 'prefix'>): AsyncGenerator<Item> {
  let isEmpty = true;
  for await (const item of list(target, query)) {
    isEmpty = false;
    yield item;
  }
  if (isEmpty && !(await isEmptyFolder(target))) throw objectMissing(target.location);
}

async function* list(target: Target, query: Omit<ListQuery, 'prefix'>): AsyncGenerator<Item> {
  const prefix = target.key === '' ? '' : `${target.key}/`;
  let token: string | undefined;
  for (;;) {
    const page = await request('list', target, (bucket, signal) => bucket.list({ ...query, prefix, token }, signal));
    for (const { key, info } of page.items) yield { path: key.slice(prefix.length), info };
    if (page.isLast) return;
    // Part of a Delta log would pass for an older version, and part of a folder for fewer rows.
    if (!page.next || page.next === token) {
      const message = `Cannot list ${target.location}: the store gives no way to the next page. Check that it supports ListObjectsV2.`;
      throw new DriftlineError('file_unreadable', message);
    }
    token = page.next;
  }
}

async function collect(chunks: AsyncIterable<Buffer>): Promise<Buffer> {
  const all: Buffer[] = [];
  for await (const chunk of chunks) all.push(chunk);
  return Buffer.concat(all);
}
