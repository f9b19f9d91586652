import { type IncomingMessage, request as httpRequest, type OutgoingHttpHeaders } from 'node:http';
import { request as httpsRequest } from 'node:https';
import { buffer, text } from 'node:stream/consumers';
import { Storage } from '@google-cloud/storage';
import { z } from 'zod';
import { codeOf, jsonOf } from '#model';
import type { Agents } from '../../proxy.js';
import type { Failure } from '../bucket.js';
import { withRetries } from '../retries.js';
import { timeoutMs } from '../settings.js';
import { GOOGLE, type Login } from './gcs-login.js';

export interface Call {
  url: string;
  method?: string;
  params?: Record<string, string | number | undefined>;
  headers?: OutgoingHttpHeaders;
  body?: Uint8Array;
  signal?: AbortSignal;
}

/** Makes one try. An answer that is no success is thrown. */
export type Send = (call: Call) => Promise<IncomingMessage>;

export class GcsError extends Error {
  constructor(readonly failure: Failure) {
    super('Google Cloud Storage refused a request.');
  }
}

export function failureOf(error: unknown): Failure {
  return error instanceof GcsError ? error.failure : { code: codeOf(error) ?? (error as Error).name };
}

/**
 * Google's client, with its requests sent through `send`. Its own transport (7.22) cannot be aborted, takes HTTP_PROXY
 * for https URLs, reads NO_PROXY in its own way, and ignores Retry-After.
 */
export function clientOver(send: Send): Storage {
  const storage = new Storage({ retryOptions: { autoRetry: false, retryableErrorFn: () => false } });
  type Options = Omit<Call, 'url'> & { uri: string; qs?: Call['params'] };
  type Step = Omit<Call, 'body'> & { body?: NodeJS.ReadableStream; data?: object };
  return Object.assign(storage, {
    // Told of another address, it would upload past `authClient`. `send` puts the address in.
    apiEndpoint: GOOGLE,
    baseUrl: `${GOOGLE}/storage/v1`,
    makeAuthenticatedRequest({ uri, qs, ...call }: Options, done: (error: unknown, body?: unknown) => void): void {
      send({ ...call, url: uri, params: qs })
        .then(bodyOf)
        // The client reads the body within `done`, and throws there if it has another shape.
        .then((body) => done(null, body))
        .catch(done);
    },
    // The steps of a resumable upload come this way.
    authClient: {
      async request({ body, data, ...step }: Step): Promise<object> {
        const headers = { ...(data && { 'content-type': 'application/json' }), ...step.headers };
        return upload(send, { ...step, headers, body: body ? await buffer(body) : Buffer.from(JSON.stringify(data)) });
      },
    },
  });
}

/** One request of an upload, with its retries. The limit is on a whole part, so it is generous. */
export function upload(send: Send, call: Call): Promise<object> {
  async function attempt(): Promise<object> {
    const answer = await send({ ...call, signal: AbortSignal.timeout(10 * timeoutMs()) });
    return { status: answer.statusCode, headers: answer.headers, data: await bodyOf(answer) };
  }
  return withRetries(attempt, failureOf);
}

/** "Resume Incomplete": a part has arrived. */
const PART_TAKEN = 308;

export function senderOf(login: Login, { httpAgent, httpsAgent }: Agents): Send {
  return async ({ url, method, params = {}, headers, body, signal }) => {
    const address = new URL(url.startsWith(`${GOOGLE}/`) ? login.endpoint + url.slice(GOOGLE.length) : url);
    for (const [name, value] of Object.entries(params))
      if (value !== undefined) address.searchParams.set(name, String(value));
    const identity = await login.headers?.().catch(loginFailure);
    const [request, agent] = address.protocol === 'http:' ? [httpRequest, httpAgent] : [httpsRequest, httpsAgent];
    const answer = await new Promise<IncomingMessage>((resolve, reject) => {
      request(address, { method, headers: { ...headers, ...identity }, agent, signal }, resolve)
        .on('error', reject)
        .end(body);
    });
    const status = answer.statusCode ?? 0;
    if (status < 300 || (status === PART_TAKEN && method === 'PUT')) return answer;
    throw new GcsError({ status, code: codeIn(await text(answer)), retryAfter: answer.headers['retry-after'] });
  };
}

async function bodyOf(answer: IncomingMessage): Promise<unknown> {
  const body = await text(answer);
  return body === '' && (answer.statusCode !== 200 || answer.headers.location) ? {} : JSON.parse(body);
}

/** A token service that is away may be back for the next try. One that refuses will not change its mind. */
function loginFailure(error: { response?: { status?: number }; code?: unknown }): never {
  const { status = 0 } = error.response ?? {};
  if (status === 407) throw new GcsError({ status });
  const isAway = status >= 500 || /^E(CONN|TIMEDOUT|AI_|NOTFOUND|NET|HOST)/.test(String(error.code));
  throw new GcsError({ code: isAway ? 'TokenServiceUnavailable' : 'CredentialsError' });
}

const Refusal = z.object({ error: z.object({ errors: z.array(z.object({ reason: z.string() })) }) });

/** A refused download has plain text in place of JSON. */
function codeIn(body: string): string | undefined {
  if (/requester pays bucket/i.test(body)) return 'UserProjectMissing';
  return Refusal.safeParse(jsonOf(body)).data?.error.errors[0]?.reason;
}
