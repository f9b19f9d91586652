import pLimit from 'p-limit';
import pTimeout from 'p-timeout';
import { DriftlineError } from '#model';
import type { StoreCredentials } from '../credentials.js';
import { type Grant, grantFor } from '../grants.js';
import { parseRemote, type RemoteLocation } from '../location.js';
import { httpAgents, proxyVariables } from '../proxy.js';
import { requireWithinRoots } from '../roots.js';
import type { Bucket } from './bucket.js';
import { type Action, isDenial, isExpiry, storeError } from './failures.js';
import { isInterruption, withRetries } from './retries.js';
import { timeoutMs } from './settings.js';

export interface Target extends RemoteLocation {
  location: string;
  grant?: Grant;
}

const awaitingAnswer = pLimit(32);
const buckets = new Map<string, Promise<Bucket>>();
const REOPEN_MS = 60_000;
const SETTING = /^(AWS_(?!SDK_JS)|AZURE_|GOOGLE_|STORAGE_EMULATOR_HOST$)/;

/** The way to every request, and so the place of the check against the roots. A catalog's credentials only read. */
export async function locate(location: string, purpose: 'read' | 'change' = 'read'): Promise<Target> {
  const remote = parseRemote(location);
  await requireWithinRoots(location);
  return { ...remote, location, grant: purpose === 'read' ? grantFor(location) : undefined };
}

/** Sends a request that is safe to repeat, until it is answered or fails for good. */
export async function request<T>(
  action: Action,
  target: Target,
  send: (bucket: Bucket, signal: AbortSignal) => Promise<T>,
  signal?: AbortSignal,
): Promise<T> {
  const milliseconds = timeoutMs();
  async function attempt(bucket: Bucket): Promise<T> {
    signal?.throwIfAborted();
    const stop = new AbortController();
    try {
      return await pTimeout(send(bucket, stop.signal), { milliseconds, signal });
    } catch (error) {
      stop.abort();
      throw error;
    }
  }
  for (let mayRenew = true; ; mayRenew = false) {
    const granted = await target.grant?.credentials();
    const bucket = await bucketOf(target, granted);
    try {
      return await withRetries(() => awaitingAnswer(attempt, bucket), bucket.failureOf, signal);
    } catch (error) {
      signal?.throwIfAborted();
      if (isInterruption(error)) throw error;
      const failure = bucket.failureOf(error);
      if (granted && mayRenew && isDenial(failure) && target.grant?.discard(granted, isExpiry(failure))) continue;
      throw storeError(action, target.location, failure, granted ? 'catalog' : bucket);
    }
  }
}

/** One client serves a bucket for as long as its settings and credentials stay the same. */
export function bucketOf(remote: RemoteLocation, granted?: StoreCredentials): Promise<Bucket> {
  const names = [...Object.keys(process.env).filter((name) => SETTING.test(name)), ...proxyVariables()];
  const id = JSON.stringify([remote.origin, granted, names.map((name) => [name, process.env[name]])]);
  let bucket = buckets.get(id);
  if (!bucket) {
    bucket = open(remote, granted);
    buckets.set(id, bucket);
    // A catalog's credentials pass, and a service must not stay anonymous for good because its source of credentials
    // was once out of reach.
    bucket.then(
      ({ anonymous }) => (granted || anonymous) && setTimeout(() => buckets.delete(id), REOPEN_MS).unref(),
      () => buckets.delete(id),
    );
  }
  return bucket;
}

async function open({ store, origin, authority }: RemoteLocation, granted?: StoreCredentials): Promise<Bucket> {
  const [client, agents] = [await store.load(), await httpAgents()];
  return client.open({ origin, authority, agents, granted }).catch((error: Error) => {
    if (error instanceof DriftlineError) throw error;
    // The error's message can quote what a credential helper printed.
    const advice = granted ? 'Check what the catalog hands out.' : `Check ${store.login}, or log in again.`;
    throw new DriftlineError('access_denied', `Cannot get credentials for ${origin} (${error.name}). ${advice}`);
  });
}
