import { request as plainRequest, type IncomingMessage } from 'node:http';
import { request as secureRequest } from 'node:https';
import { setTimeout as sleep } from 'node:timers/promises';
import { codeOf, messageOf } from '#model';
import { httpAgents } from '#storage';

export interface HttpRequest {
  method: 'GET' | 'POST';
  url: URL;
  headers: Record<string, string>;
  body?: string;
  signal?: AbortSignal;
}

export interface Patience {
  /** For one request, with its whole answer. */
  timeoutMs: number;
  /** Before each further try. */
  waitsMs: number[];
}

/** Without a `status`, the `text` says why no answer came. */
export interface HttpAnswer {
  status?: number;
  text: string;
  location?: string;
  /** Set where another try may go better: the least time to wait for it. */
  retryAfterMs?: number;
}

const MAX_ANSWER_BYTES = 256 * 2 ** 20;
const MAX_REDIRECTS = 5;
const MAX_WAIT_MS = 60_000;
const PASSING = /^(ECONNRESET|ECONNREFUSED|EPIPE|ETIMEDOUT|EAI_AGAIN)$/;

/** Sends a request that is safe to repeat. A redirect is followed only on the same server, as its headers hold secrets. */
export async function send(request: HttpRequest, { timeoutMs, waitsMs }: Patience): Promise<HttpAnswer> {
  for (let [url, tries, redirects] = [request.url, 0, 0]; ;) {
    const answer = await sendOnce({ ...request, url }, timeoutMs);
    const { location, retryAfterMs } = answer;
    if (location !== undefined && URL.canParse(location, url.href)) {
      url = new URL(location, url);
      if (url.origin !== request.url.origin)
        return { text: `it redirects to ${url.origin}, which is not sent the credentials` };
      if (++redirects > MAX_REDIRECTS) return { text: 'it redirects without end' };
      continue;
    }
    const waitMs = waitsMs[tries++];
    if (retryAfterMs === undefined || waitMs === undefined || retryAfterMs > MAX_WAIT_MS) return answer;
    await sleep(Math.max(retryAfterMs, waitMs * (0.5 + Math.random())), undefined, { signal: request.signal });
  }
}

async function sendOnce({ method, url, headers, body, signal }: HttpRequest, timeoutMs: number): Promise<HttpAnswer> {
  const { httpAgent, httpsAgent } = await httpAgents();
  const isSecure = url.protocol === 'https:';
  const timeout = AbortSignal.timeout(timeoutMs);
  const options = {
    method,
    agent: isSecure ? httpsAgent : httpAgent,
    headers: body === undefined ? headers : { ...headers, 'Content-Length': Buffer.byteLength(body) },
    signal: signal ? AbortSignal.any([signal, timeout]) : timeout,
  };
  try {
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      (isSecure ? secureRequest : plainRequest)(url, options, resolve).on('error', reject).end(body);
    });
    const chunks: Buffer[] = [];
    let bytes = 0;
    for await (const chunk of response as AsyncIterable<Buffer>) {
      if ((bytes += chunk.length) > MAX_ANSWER_BYTES) return { text: 'its answer is over the limit of 256 MB' };
      chunks.push(chunk);
    }
    const { statusCode: status = 0, headers: told } = response;
    const isPassing = status === 429 || (status >= 500 && status !== 501);
    return {
      status,
      text: Buffer.concat(chunks).toString(),
      location: status >= 300 && status < 400 ? told.location : undefined,
      retryAfterMs: isPassing ? Number(told['retry-after']) * 1000 || 0 : undefined,
    };
  } catch (error) {
    signal?.throwIfAborted();
    if (timeout.aborted) return { text: `no answer in ${timeoutMs / 1000} s` };
    const code = codeOf(error);
    // The message of a proxy's error may quote its address, with the password.
    const text = code ?? messageOf(error).replaceAll(/\/\/\S*@/g, '//');
    return { text, retryAfterMs: PASSING.test(code ?? '') ? 0 : undefined };
  }
}
