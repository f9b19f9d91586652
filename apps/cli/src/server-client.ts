import { setTimeout as sleep } from 'node:timers/promises';
import { DriftlineError, messageOf } from '#model';
import type {
  Acceptance,
  Incident,
  Page,
  TrackedFinding,
  RowsProfile,
  Run,
  RunDiff,
  RunReference,
  RunSummary,
} from '#model';
import { usage } from './arguments.js';
import type { Terminal } from './terminal.js';

/** Under the minute after which many proxies give up. */
const WAIT_SECONDS = 30;
const RETRIES = 5;
const MAX_PAUSE_SECONDS = 60;

type Query = Record<string, string | number | undefined>;

interface Request {
  query?: Query;
  body?: object;
  /** Set where sending it twice could record two runs. */
  once?: boolean;
}

/** The id of a run is its label. */
export interface AcceptRequest {
  kind: 'run' | 'incident' | 'finding';
  id: string;
  pipeline?: string;
  comment?: string;
}

export interface ServerOptions {
  server?: string;
  environment?: string;
}

/** The server that a command should use in place of the history, if any. */
export function serverFor(terminal: Terminal, { server, environment }: ServerOptions): ServerClient | undefined {
  if (!server) return undefined;
  terminal.progress('Waiting for the server');
  return new ServerClient(server, environment, terminal.signal);
}

/** The commands' work, done by a Driftline server. It sends `DRIFTLINE_TOKEN`, if that is set. */
class ServerClient {
  private readonly base: URL;

  constructor(
    address: string,
    private readonly environment: string | undefined,
    private readonly signal: AbortSignal,
  ) {
    const base = URL.parse(address.replace(/\/*$/, '/'));
    if (base === null || !/^https?:$/.test(base.protocol) || base.username || base.password) {
      const message = '--server must be a URL such as http://localhost:8080. Put a token in DRIFTLINE_TOKEN.';
      throw new DriftlineError('invalid_option', message);
    }
    this.base = base;
  }

  /** Checks a described run, or one of a pipeline as the server's config lists it, and waits for the verdict. */
  async check(run: Run | string): Promise<RunDiff> {
    const taken =
      typeof run === 'string'
        ? await this.send<RunDiff>(`${pipelinePath(run)}/runs`, { body: {}, once: true })
        : await this.send<RunDiff>('v1/runs', { body: run, once: run.id === undefined && run.startedAt === undefined });
    const report = await this.settled(runPath(taken.run), { environment: taken.environment });
    return taken.stored ? { ...report, stored: true } : report;
  }

  async runs(pipeline: string | undefined, query: Query): Promise<Page<RunSummary>> {
    return this.send(pipeline === undefined ? 'v1/runs' : `${pipelinePath(pipeline)}/runs`, { query });
  }

  async compare(from: string, to: string, node?: string): Promise<RunDiff> {
    const [left, right] = [await this.resolve(from), await this.resolve(to)];
    if (left.pipeline !== right.pipeline) {
      throw usage('A server compares runs of one pipeline. Name two runs of the same one');
    }
    return this.settled(`${pipelinePath(right.pipeline)}/compare`, { from: left.id, to: right.id, node });
  }

  async profile(run: RunReference & { environment: string }, node: string): Promise<RowsProfile> {
    return this.send(`${runPath(run)}/nodes/${encodeURIComponent(node)}/profile`, {
      query: { environment: run.environment },
    });
  }

  async incidents(query: Query): Promise<Page<Incident>> {
    return this.send('v1/incidents', { query });
  }

  async findings(query: Query): Promise<Page<TrackedFinding>> {
    return this.send('v1/findings', { query });
  }

  async accept({ kind, id, pipeline, comment }: AcceptRequest): Promise<Acceptance> {
    const body = { comment };
    if (kind === 'run') return this.send(`${runPath(await this.resolve(id))}/accept`, { body });
    return this.send(`v1/${kind}s/${encodeURIComponent(id)}/accept`, {
      body,
      query: { pipeline, environment: undefined },
    });
  }

  /** Either part of `PIPELINE/ID` may itself hold a `/`. */
  private async resolve(label: string): Promise<RunReference> {
    let failure: unknown = usage(`"${label}" names no run. Write PIPELINE/ID, or PIPELINE/latest`);
    for (const { index } of label.matchAll(/\//g)) {
      try {
        return (await this.send<RunDiff>(runPath({ pipeline: label.slice(0, index), id: label.slice(index + 1) }))).run;
      } catch (error) {
        failure = error;
      }
    }
    throw failure;
  }

  private async settled(path: string, query: Query): Promise<RunDiff> {
    for (;;) {
      const report = await this.send<RunDiff>(path, { query: { ...query, wait: WAIT_SECONDS } });
      if (report.status !== 'pending') return report;
      await sleep(250, undefined, { signal: this.signal });
    }
  }

  private async send<T>(path: string, { query, body, once }: Request = {}): Promise<T> {
    const url = new URL(path, this.base);
    const { environment } = this;
    for (const [name, given] of Object.entries({ environment, ...query })) {
      if (given !== undefined) url.searchParams.set(name, String(given));
    }
    for (let tries = 0; ; tries++) {
      const isLast = tries === RETRIES;
      const response = await this.fetch(url, body).catch((cause: unknown) => {
        this.signal.throwIfAborted();
        if (!isLast && !once) return undefined;
        const reason = messageOf((cause as Error).cause ?? cause) || 'no connection';
        const message = `Cannot reach ${this.base.href} (${reason}). Check --server, and that it is running.`;
        throw new DriftlineError('server_unavailable', message, { cause });
      });
      const mayPass =
        response === undefined || response.status === 429 || (!once && [502, 503, 504].includes(response.status));
      if (response && (isLast || !mayPass)) return this.read(response);
      const seconds = Number(response?.headers.get('retry-after')) || 0.25 * 2 ** tries;
      await sleep(Math.min(seconds, MAX_PAUSE_SECONDS) * 1000, undefined, { signal: this.signal });
    }
  }

  private fetch(url: URL, body: object | undefined): Promise<Response> {
    const token = process.env.DRIFTLINE_TOKEN;
    return fetch(url, {
      ...(body && { method: 'POST', body: JSON.stringify(body) }),
      headers: { 'content-type': 'application/json', ...(token && { authorization: `Bearer ${token}` }) },
      signal: AbortSignal.any([this.signal, AbortSignal.timeout(4 * WAIT_SECONDS * 1000)]),
    });
  }

  private async read<T>(response: Response): Promise<T> {
    const document = (await response.json().catch(() => undefined)) as { code?: string; detail?: string } | undefined;
    if (response.ok && document) return document as T;
    const stranger = `${this.base.href} answered ${response.status}, and not as Driftline does. Check --server.`;
    const advice = response.status === 401 ? ' The command takes its token from DRIFTLINE_TOKEN.' : '';
    throw new DriftlineError(document?.code ?? 'server_unavailable', (document?.detail ?? stranger) + advice);
  }
}

const pipelinePath = (pipeline: string): string => `v1/pipelines/${encodeURIComponent(pipeline)}`;
const runPath = ({ pipeline, id }: RunReference): string => `${pipelinePath(pipeline)}/runs/${encodeURIComponent(id)}`;
