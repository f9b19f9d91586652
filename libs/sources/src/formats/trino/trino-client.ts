import type { IncomingMessage } from 'node:http';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import type { Sql } from '#engine';
import { codeOf, DriftlineError, messageOf, retryAfterMs, type Cell } from '#model';
import type { TrinoAddress } from './trino-address.js';
import { partsIn, Signature } from './trino-types.js';

// https://trino.io/docs/current/develop/client-protocol.html

export interface TrinoColumn {
  name: string;
  typeSignature: Signature;
}

/** Some rows of a result. A ROW's field n is `fn`. A BIGINT past 2^53 is rounded, so select it as text. */
export interface Page {
  columns: TrinoColumn[];
  rows: Cell[][];
}

/** The `cause` of the error for a query that the server took, and failed. */
export interface TrinoFailure {
  message: string;
  errorName: string;
  errorType: string;
}

/** Rows that do not fit their columns are refused: to drop or pad them would give a wrong count. */
const Results = z
  .object({
    id: z.string(),
    nextUri: z.string().nullish(),
    columns: z.array(z.object({ name: z.string(), typeSignature: Signature })).nullish(),
    data: z.array(z.custom<Cell[]>(Array.isArray)).nullish(),
    error: z.object({ message: z.string(), errorName: z.string(), errorType: z.string() }).nullish(),
  })
  .refine(({ columns, data }) => !data?.some((row) => row.length !== columns?.length));
type Results = z.infer<typeof Results>;

const BUSY = new Set([429, 502, 503, 504]);
const BROKEN = new Set(['ECONNRESET', 'EPIPE']);
const TRIES = 8;
/** The server answers each request within seconds, however long its query takes. */
const SILENCE_MS = 120_000;
const CANCEL_MS = 5000;

/** Runs a query, which may hold `name` and `literal`. It is cancelled on the server unless it is read to its end. */
export async function* trinoPages(address: TrinoAddress, query: Sql, signal?: AbortSignal): AsyncGenerator<Page> {
  let next: string | undefined;
  try {
    let results = await ask(address, 'POST', '/v1/statement', signal, query.compile().text);
    for (;;) {
      const { nextUri, columns, data, error } = results;
      // Only the path is followed: behind a proxy the server may not know its address, and credentials go to no other.
      next = nextUri?.replace(/^\w+:\/\/[^/]*/, '');
      if (error) throw cannotRead(address, error.message, 'Check that this user may select from the table.', error);
      if (columns) {
        const types = columns.map(({ typeSignature }) => typeSignature);
        yield { columns, rows: (data ?? []).map((row) => types.map((type, at) => withFields(row[at] ?? null, type))) };
      }
      if (next === undefined) return;
      results = await ask(address, 'GET', next, signal);
    }
  } finally {
    // If this fails too, the server drops the query once nobody has asked for it for some minutes.
    if (next !== undefined) await send(address, 'DELETE', next, AbortSignal.timeout(CANCEL_MS)).catch(() => {});
  }
}

/** A whole result. */
export async function trinoResult(address: TrinoAddress, query: Sql, signal?: AbortSignal): Promise<Page> {
  const pages = [];
  for await (const page of trinoPages(address, query, signal)) pages.push(page);
  return { columns: pages[0]?.columns ?? [], rows: pages.flatMap(({ rows }) => rows) };
}

function withFields(cell: Cell, type: Signature): Cell {
  if (!Array.isArray(cell)) return cell;
  const parts = partsIn(type);
  const inner = (item: Cell, part = parts[0]): Cell => (part ? withFields(item, part.type) : item);
  if (type.rawType !== 'row') return cell.map((item) => inner(item));
  return Object.fromEntries(cell.map((item, at) => [`f${at}`, inner(item, parts[at])]));
}

async function ask(
  address: TrinoAddress,
  method: string,
  path: string,
  signal?: AbortSignal,
  statement?: string,
): Promise<Results> {
  try {
    for (let tries = 1; ; tries++) {
      const answer = await send(address, method, path, signal, statement).catch((error: unknown) => {
        // A proxy may close a kept connection at any time. Asked for the same page again, the server gives the same rows.
        if (method !== 'GET' || tries === TRIES || !BROKEN.has(codeOf(error) ?? '')) throw error;
        return { status: 502, body: '', waitMs: undefined };
      });
      const { status, body, waitMs } = answer;
      if (status === 200) return resultsOf(body);
      if (status === 401 || status === 403)
        throw cannotRead(address, `HTTP ${status}`, 'Check the user, and the password or the token.');
      if (method === 'GET' && (status === 404 || status === 410))
        throw cannotRead(address, 'the server has dropped the query', 'Try again.');
      if (!BUSY.has(status) || tries === TRIES) throw new Error(`HTTP ${status}`);
      await sleep(Math.min(waitMs ?? 50 * 2 ** tries, SILENCE_MS), undefined, { signal });
    }
  } catch (cause) {
    signal?.throwIfAborted();
    if (cause instanceof DriftlineError) throw cause;
    const advice = 'Check the address, and whether the server takes TLS (ssl=true).';
    throw cannotRead(address, messageOf(cause).trim() || codeOf(cause), advice, cause);
  }
}

function resultsOf(body: string): Results {
  try {
    return Results.parse(JSON.parse(body));
  } catch {
    // The parsers' own errors quote the answer, which may hold masked values.
    throw new Error('the answer is not from Trino');
  }
}

async function send(
  { origin, headers, ca }: TrinoAddress,
  method: string,
  path: string,
  signal?: AbortSignal,
  statement?: string,
): Promise<{ status: number; body: string; waitMs?: number }> {
  const { request } = await (origin.startsWith('https:') ? import('node:https') : import('node:http'));
  // Without this capability, times are cut to milliseconds, and their types do not tell their precision.
  const all = { ...headers, 'X-Trino-Source': 'driftline', 'X-Trino-Client-Capabilities': 'PARAMETRIC_DATETIME' };
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    const sent = request(origin, { method, path, headers: all, ca, signal, timeout: SILENCE_MS }, resolve);
    sent.on('timeout', () => sent.destroy(new Error('no answer'))).on('error', reject);
    // With a string for a body, Node would write the headers as UTF-8 too.
    sent.end(statement && Buffer.from(statement));
  });
  const waitMs = retryAfterMs(response.headers['retry-after'], new Date());
  return { status: response.statusCode ?? 0, body: await text(response), waitMs };
}

function cannotRead(
  { url }: TrinoAddress,
  reason: string | undefined,
  advice: string,
  cause?: unknown,
): DriftlineError {
  return new DriftlineError('database_error', `Cannot read from ${url} (${reason}). ${advice}`, { cause });
}
