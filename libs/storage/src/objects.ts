import { createHash } from 'node:crypto';
import * as localDisk from './local-disk.js';
import { isRemote } from './location.js';
import type { Content, Entry, ListedObject, ListFilter, ObjectInfo } from './store.js';

/** Undefined when nothing is there, or a folder is. */
export async function statObject(location: string): Promise<ObjectInfo | undefined> {
  return (await storeOf(location)).statObject(location);
}

/** Whether an object or a folder is there. A bucket that is denied or missing is an error. */
export async function exists(location: string): Promise<boolean> {
  return (await storeOf(location)).exists(location);
}

export async function isFolder(location: string): Promise<boolean> {
  return (await storeOf(location)).isFolder(location);
}

/** Every object under a folder, in the byte order of their paths. */
export async function listObjects(folder: string, wanted: ListFilter = () => true): Promise<ListedObject[]> {
  return (await storeOf(folder)).listObjects(folder, wanted);
}

/** What lies directly in a folder, in the byte order of the names. */
export async function listEntries(folder: string): Promise<Entry[]> {
  return (await storeOf(folder)).listEntries(folder);
}

export async function readObject(location: string): Promise<Buffer> {
  return (await storeOf(location)).readObject(location);
}

/** Shorter than `length` only where the object ends. */
export async function readRange(location: string, offset: number, length: number): Promise<Buffer> {
  return (await storeOf(location)).readRange(location, offset, length);
}

export async function* streamObject(location: string, start = 0): AsyncIterable<Buffer> {
  yield* (await storeOf(location)).streamObject(location, start);
}

/** SHA-256, in hex. */
export async function hashObject(
  location: string,
  signal?: AbortSignal,
  count?: (bytes: number) => void,
): Promise<string> {
  const hash = createHash('sha256');
  for await (const chunk of streamObject(location)) {
    signal?.throwIfAborted();
    hash.update(chunk);
    count?.(chunk.length);
  }
  return hash.digest('hex');
}

/** The object appears whole or not at all. What `content` throws is thrown as it is. */
export async function putObject(location: string, content: Content): Promise<void> {
  return (await storeOf(location)).putObject(location, content);
}

/** An object that is not there is no error. */
export async function removeObject(location: string): Promise<void> {
  return (await storeOf(location)).removeObject(location);
}

/** The object stores have the same operations as the local disk. */
type Store = typeof localDisk;

let remote: Promise<Store> | undefined;

async function storeOf(location: string): Promise<Store> {
  return isRemote(location) ? (remote ??= import('./remote/object-store.js')) : localDisk;
}
