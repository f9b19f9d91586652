import { DriftlineError } from '#model';
import type { StoreCredentials } from '../credentials.js';
import type { Agents } from '../proxy.js';
import type { Content, ObjectInfo } from '../store.js';

export type OpenBucket = (opening: Opening) => Promise<Bucket>;

export interface Opening {
  origin: string;
  authority: string;
  /** Every request goes through these. */
  agents: Agents;
  /** A catalog's credentials, which take the place of the environment's. */
  granted?: StoreCredentials;
}

/** A bucket or an Azure container. Each method but `put` makes one try, and all throw their client's own errors. */
export interface Bucket {
  /** The variables that hold its credentials, for advice. */
  credentialAdvice: string;
  /** What else may lie behind a denial. */
  denialHint?: string;
  /** Whether requests go unsigned. */
  anonymous: boolean;
  head(key: string, signal: AbortSignal): Promise<StoredInfo | 'folder' | undefined>;
  list(query: ListQuery, signal: AbortSignal): Promise<Page>;
  get(key: string, range: Range, signal: AbortSignal): Promise<Download>;
  put(key: string, content: Content): Promise<void>;
  remove(key: string, signal: AbortSignal): Promise<void>;
  failureOf: (error: unknown) => Failure;
}

export interface StoredInfo extends ObjectInfo {
  /** `get` unpacks it, and `bytes` is its size before that. */
  isPacked?: true;
}

export interface ListQuery {
  prefix: string;
  /** Only what lies directly under the prefix. */
  shallow?: boolean;
  pageSize?: number;
  token?: string;
}

export interface Page {
  /** The key of a folder, or of a folder's marker, ends in `/` and has no `info`. */
  items: { key: string; info?: StoredInfo }[];
  isLast: boolean;
  next?: string;
}

export interface Range {
  offset: number;
  /** To the end, without it. */
  length?: number;
  /** The version that is wanted. */
  stamp?: string;
}

export interface Download {
  stamp: string;
  /** The body is the whole object. A server may answer so whatever range was asked for (RFC 9110, 14.2). */
  isWhole: boolean;
  /** Of the body. */
  bytes?: number;
  body: NodeJS.ReadableStream;
}

/** All that is kept of a client's error, whose other fields and message may hold signatures and tokens. */
export interface Failure {
  /** Absent if no answer came. */
  status?: number;
  code?: string;
  /** The header of that name. */
  retryAfter?: string;
}

export function grantedFor<S extends StoreCredentials['store']>(
  store: S,
  { origin, granted }: Opening,
): Extract<StoreCredentials, { store: S }> | undefined {
  if (!granted || granted.store === store) return granted as Extract<StoreCredentials, { store: S }> | undefined;
  const message = `The catalog gave credentials for another kind of store than ${origin}. Check its storage settings.`;
  throw new DriftlineError('access_denied', message);
}

/** Azure quotes an ETag in a header but not in a listing. */
export function stampOf(etag = ''): string {
  return etag.replaceAll('"', '');
}
