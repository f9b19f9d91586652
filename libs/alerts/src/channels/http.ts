import { unescape } from 'node:querystring';
import { Webhook } from 'standardwebhooks';
import { codeOf, type Alert } from '#model';
import { outcomeOf, type Outcome } from '../retry.js';
import type { Channel, RouteSettings } from './channel.js';

const MAX_REASON_BYTES = 60;

export interface HttpReceiver {
  url: URL;
  headers: Headers;
  /** Gives the Standard Webhooks signature, where the route has a secret. */
  sign?: (id: string, time: Date, body: string) => string;
}

/** A POST of JSON. */
export interface HttpRequest {
  url: URL;
  body: string;
  headers?: Record<string, string>;
}

export interface HttpChannel extends Channel {
  request(alert: Alert, receiver: HttpReceiver, now: Date, isReminder?: boolean): HttpRequest;
  /** Matches the body of a refusal that is only the name of its reason. Any other body may echo the URL. */
  reasons?: RegExp;
}

/** A channel that posts each alert as one request. */
export function overHttp(channel: Omit<HttpChannel, 'endpoint'>): HttpChannel {
  return {
    ...channel,
    endpoint(settings) {
      const receiver = receiverOf(settings);
      return {
        send: (alert, { isReminder, signal }) =>
          post(channel.request(alert, receiver, new Date(), isReminder), receiver.headers, channel.reasons, signal),
      };
    },
  };
}

function receiverOf({ written, read }: RouteSettings): HttpReceiver {
  const url = read(['url'], written.url, 'must be a URL that begins with https:// or http://.', httpUrl);
  const headers = new Headers();
  // fetch refuses a URL that holds credentials.
  if (url.username || url.password) {
    const credentials = Buffer.from(unescape(`${url.username}:${url.password}`));
    headers.set('authorization', `Basic ${credentials.toString('base64')}`);
    url.username = url.password = '';
  }
  for (const [name, value] of Object.entries(written.headers ?? {})) {
    read(['headers', name], value, 'must be an HTTP header: one line of Latin-1.', (text) => headers.set(name, text));
  }
  if (written.secret === undefined) return { url, headers };
  const requirement = 'must be whsec_ and a key in base64. "openssl rand -base64 32" makes a key.';
  const signer = read(['secret'], written.secret, requirement, (text) => new Webhook(text));
  return { url, headers, sign: (id, time, body) => signer.sign(id, time, body) };
}

function httpUrl(text: string): URL {
  const url = new URL(text);
  if (!/^https?:$/.test(url.protocol)) throw new TypeError('Not HTTP');
  return url;
}

/** Its error quotes nothing of the request, and of the answer's body only one of the channel's `reasons`. */
async function post(
  request: HttpRequest,
  configured: Headers,
  reasons: RegExp | undefined,
  signal: AbortSignal,
): Promise<Outcome> {
  const headers = new Headers(configured);
  const own = { 'content-type': 'application/json', ...request.headers };
  for (const [name, value] of Object.entries(own)) headers.set(name, value);
  try {
    const response = await fetch(request.url, {
      method: 'POST',
      headers,
      body: request.body,
      redirect: 'manual',
      signal,
    });
    const outcome = outcomeOf(response.status, response.headers.get('retry-after'), new Date());
    if (outcome.result === 'refused' && reasons) {
      const body = await startOf(response);
      return reasons.test(body) ? { ...outcome, error: `${outcome.error} ${body}` } : outcome;
    }
    // The status is the whole answer, whatever becomes of the body.
    await response.body?.cancel().catch(() => {});
    return outcome;
  } catch (error) {
    return { result: 'failed', error: `cannot connect: ${codeOf((error as Error).cause) ?? 'the request failed'}` };
  }
}

/** The body's first bytes, or nothing if it breaks off. The rest is not read. */
async function startOf({ body }: Response): Promise<string> {
  try {
    for await (const chunk of body ?? []) return Buffer.from(chunk).toString('latin1', 0, MAX_REASON_BYTES);
    return '';
  } catch {
    return '';
  }
}
