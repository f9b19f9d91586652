import { join } from 'node:path';
import { pino } from 'pino';
import { stringify } from 'yaml';
import { runTask, runtimeOf } from '#pipeline';
import { deploymentOf, LiveConfig } from '#config';
import { openEventLog } from '#events';
import { connectHistory } from '#history';
import { ServiceMetrics } from '#metrics';
import { Task, TOPICS } from '#model';
import { startHttp } from '../../apps/api/src/index.js';
import { tempFolder } from './folders.js';
import { writeParquet } from './parquet.js';

interface ApiOptions {
  databaseUrl?: string;
  folder?: string;
  config?: object;
  env?: Record<string, string>;
  host?: string;
  port?: number;
  api?: boolean;
  /** Without it, runs and comparisons stay pending until `work()`. */
  working?: boolean;
}

const open = new Set<() => Promise<void>>();

afterAll(async () => {
  for (const close of open) await close();
});

/** The API in this process, with a worker's handlers. It is closed when the test file ends, if not before. */
export async function startApi(options: ApiOptions = {}) {
  const { databaseUrl = '', config = {}, env = {}, host = '127.0.0.1', port = 0, api = true, working = true } = options;
  const { folder = tempFolder({ 'driftline.yaml': stringify(config) }) } = options;
  const logs: any[] = [];
  const logger = pino({ level: 'debug' }, { write: (line) => logs.push(JSON.parse(line)) });
  const history = await connectHistory({ store: join(folder, '.driftline'), databaseUrl });
  const stopping = new AbortController();
  const runtime = runtimeOf({
    history,
    liveConfig: await LiveConfig.open(join(folder, 'driftline.yaml')),
    events: await openEventLog(history, { kafkaBrokers: [], logger }),
    metrics: new ServiceMetrics(),
    deployment: deploymentOf(env),
    logger,
    signal: stopping.signal,
  });
  const parts = [runtime.events, history] as { close(): Promise<void> }[];
  const close = async () => {
    open.delete(close);
    stopping.abort();
    for (const part of parts) await part.close();
  };
  open.add(close);
  const server = await startHttp(runtime, { host, port, api }, env);
  parts.unshift(server);

  const work = () => {
    for (const topic of [TOPICS.snapshots, TOPICS.diffs])
      runtime.events.subscribe(topic, (task) => runTask({ ...runtime }, Task.parse(task)));
  };
  if (working) work();

  async function send(method: string, path: string, body?: unknown, headers: Record<string, string> = {}) {
    const response = await fetch(server.url + path, {
      method,
      headers: { 'content-type': 'application/json', ...headers },
      ...(body !== undefined && { body: typeof body === 'string' ? body : JSON.stringify(body) }),
    });
    const text = await response.text();
    const json = /[/+]json/.test(response.headers.get('content-type') ?? '') ? JSON.parse(text) : undefined;
    return { status: response.status, headers: Object.fromEntries(response.headers), text, json };
  }

  let day = 0;
  return {
    url: server.url,
    folder,
    runtime,
    logs,
    work,
    close,
    send,
    get: (path: string, headers?: Record<string, string>) => send('GET', path, undefined, headers),
    post: (path: string, body?: unknown, headers?: Record<string, string>) => send('POST', path, body, headers),
    /** Writes each query as a node's table, keyed by `id`, and gives the verdict. Run n of `shop` has the id `n`. */
    async run(queries: Record<string, string>, fields: object = {}) {
      const nodes = [];
      const startedAt = new Date(Date.UTC(2026, 0, ++day)).toISOString();
      for (const [name, query] of Object.entries(queries)) {
        await writeParquet(join(folder, `${name}.parquet`), query);
        nodes.push({ name, table: `${name}.parquet`, key: ['id'], durationMs: day * 10, owner: 'sales' });
      }
      const run = { pipeline: 'shop', id: String(day), startedAt, nodes, ...fields };
      const answer = await send('POST', '/v1/runs?wait=60', run);
      if (answer.status !== 200) throw new Error(answer.text);
      return answer.json;
    },
    /** Every page's items. `path` has a query. */
    async pages(path: string) {
      const pages: any[][] = [];
      for (let cursor = ''; ;) {
        const { items, next } = (await send('GET', path + cursor)).json;
        pages.push(items);
        if (next === null) return pages;
        cursor = `&cursor=${next}`;
      }
    },
  };
}

export type Api = Awaited<ReturnType<typeof startApi>>;

/** A problem document as `404 run_not_found`. */
export function problemIn({ status, headers, json }: Awaited<ReturnType<Api['get']>>) {
  expect(headers['content-type']).toMatch(/^application\/problem\+json/);
  expect(json).toMatchObject({ type: 'about:blank', status, title: expect.any(String), detail: expect.any(String) });
  return `${status} ${json.code}`;
}
