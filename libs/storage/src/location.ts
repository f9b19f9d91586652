import { dirname, join, posix, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { DriftlineError } from '#model';
import { type ObjectStore, STORES } from './stores.js';

// Not `new URL`: a key is raw text, in which `#`, `?` and `%` are ordinary.
const URL_PARTS = /^([a-z][a-z0-9+.-]+):\/\/([^/]*)(.*)$/is;
const SIGNED =
  /[?&](?:sig|signature|x-(?:amz|goog)-(?:signature|credential|security-token)|awsaccesskeyid|access_token)=/i;

/** Where an object lies in an object store. */
export interface RemoteLocation {
  store: ObjectStore;
  /** The URL of the bucket or container, without a closing slash. */
  origin: string;
  /** The bucket, `container` or `container@host`. */
  authority: string;
  /** Empty for the bucket itself. */
  key: string;
}

/** Whether it is a URL, other than a `file:` one. */
export function isRemote(location: string): boolean {
  return URL_PARTS.test(location) && !/^file:/i.test(location);
}

/** Whether it is a URL of one of the object stores that are read. */
export function isStoreUrl(location: string): boolean {
  return storeOf(schemeOf(location)) !== undefined;
}

/** The one spelling of what `reference` names: an absolute path, or a URL without a closing slash, `.` or `..`. */
export function resolveLocation(base: string, reference: string): string {
  if (isRemote(reference)) return urlOf(parseRemote(reference));
  if (/^file:\//i.test(reference)) return resolve(pathOfUrl(reference));
  return isRemote(base) && !reference.startsWith('/') ? joinLocation(base, reference) : resolve(base, reference);
}

/** As in a store's key, `#` and `?` are part of the name. */
function pathOfUrl(url: string): string {
  try {
    return fileURLToPath(url.replaceAll(/[#?]/g, encodeURIComponent));
  } catch (cause) {
    throw new DriftlineError('invalid_location', 'A file: URL names a host, or has a stray %. Write the path itself.', {
      cause,
    });
  }
}

export function joinLocation(folder: string, ...parts: string[]): string {
  return isRemote(folder) ? urlOf(parseRemote([folder, ...parts].join('/'))) : join(folder, ...parts);
}

/** A bucket is its own parent, as `/` is. */
export function parentOf(location: string): string {
  return isRemote(location) ? joinLocation(location, '..') : dirname(location);
}

/** Refuses a URL of an unknown store, and one that carries credentials. Neither error repeats the URL. */
export function parseRemote(location: string): RemoteLocation {
  const [, , authority = '', path = ''] = URL_PARTS.exec(location) ?? [];
  const scheme = schemeOf(location);
  const store = storeOf(scheme);
  if (!store) {
    const known = STORES.map(({ schemes }) => `${schemes[0]}://`).join(', ');
    throw new DriftlineError('invalid_location', `Cannot read ${scheme}:// URLs. Use a path, or one of ${known}.`);
  }
  if (SIGNED.test(path) || !store.authority.test(authority)) {
    throw new DriftlineError(
      'invalid_location',
      `A URL that starts with ${scheme}:// is malformed or carries credentials. Write it as ${store.form}, and put credentials in the environment.`,
    );
  }
  return { store, origin: `${scheme}://${authority}`, authority, key: posix.resolve('/', path).slice(1) };
}

function schemeOf(location: string): string {
  return (URL_PARTS.exec(location)?.[1] ?? '').toLowerCase().replace(/^s3[an]$/, 's3');
}

function storeOf(scheme: string): ObjectStore | undefined {
  return STORES.find(({ schemes }) => schemes.includes(scheme));
}

function urlOf({ origin, key }: Pick<RemoteLocation, 'origin' | 'key'>): string {
  return key === '' ? origin : `${origin}/${key}`;
}
