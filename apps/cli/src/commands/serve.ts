import { once } from 'node:events';
import { destination, pino, stdTimeFunctions, type Logger } from 'pino';
import { ConfigFollower, runtimeOf, type Role, type Runtime } from '#pipeline';
import { deploymentOf, LiveConfig } from '#config';
import { shareMemoryAmong } from '#engine';
import { openEventLog } from '#events';
import { ServiceMetrics } from '#metrics';
import { DriftlineError, suggestion } from '#model';
import { withContext } from '../context.js';
import type { GlobalOptions, Terminal } from '../terminal.js';

interface ServeOptions {
  role?: string[];
  host: string;
  port?: number;
  environment?: string;
  memoryLimit?: string;
}

const ROLES = ['api', 'worker', 'alerter'];
const DEFAULT_PORT = 8080;

export default async function serve(terminal: Terminal, options: ServeOptions): Promise<number> {
  const roles = rolesOf(options);
  const logger = loggerAt(terminal.options.loglevel);
  // SIGHUP would end a process that is still starting, which sees a changed file by itself once it has started.
  process.on('SIGHUP', () => {});
  const liveConfig = await LiveConfig.open(terminal.options.config);
  return withContext(terminal, { ...options, config: liveConfig.current }, ({ history, memoryLimit }) => {
    const parts = { history, liveConfig, memoryLimit, logger, signal: terminal.signal, deployment: deploymentOf() };
    return serveUntilStopped(parts, roles, options, (url) =>
      terminal.report({ url, roles }, () => [
        `Driftline (${roles.join(', ')}) is ${url ? `listening on ${url}` : 'running'}`,
      ]),
    );
  });
}

export function loggerAt(level: GlobalOptions['loglevel']): Logger {
  return pino(
    { level, timestamp: stdTimeFunctions.isoTime, formatters: { level: (label) => ({ level: label }) } },
    destination({ dest: 2, sync: true }),
  );
}

/** Starts the roles, calls `onReady`, and closes them when the signal aborts or `onReady` throws. */
export async function serveUntilStopped(
  parts: Omit<Runtime, 'config' | 'events' | 'metrics'>,
  roles: string[],
  options: ServeOptions,
  onReady: (url: string | null) => void | Promise<void>,
): Promise<number> {
  // A worker takes a snapshot and runs a diff at once. The API's engines read only footers and logs.
  if (roles.includes('worker')) shareMemoryAmong(2);
  const { history, deployment, logger } = parts;
  const stopping = new AbortController();
  const signal = AbortSignal.any([parts.signal, stopping.signal]);
  const events = await openEventLog(history, { kafkaBrokers: deployment.kafkaBrokers, logger });
  const runtime = runtimeOf({ ...parts, signal, events, metrics: new ServiceMetrics() });
  let follower: ConfigFollower | undefined;
  let service: (Role & { url?: string }) | undefined;
  try {
    service = await startService(runtime, roles, options);
    follower = new ConfigFollower(runtime);
    process.on('SIGHUP', () => follower?.reloadNow());
    const { url = null } = service;
    logger.info({ url, roles }, 'ready');
    await onReady(url);
    if (!signal.aborted) await once(signal, 'abort');
    logger.info('shutting down');
    return 0;
  } finally {
    stopping.abort();
    await Promise.all([events.close(), service?.close(), follower?.close()]);
  }
}

/** One Nest application for all the roles. Only their own modules are loaded. */
async function startService(
  runtime: Runtime,
  names: string[],
  options: ServeOptions,
): Promise<Role & { url?: string }> {
  const api = names.includes('api');
  const { host, port = api ? DEFAULT_PORT : undefined, environment } = options;
  const roles = [
    names.includes('worker') && (await import('../../../worker/src/index.js')).WorkerModule.in(environment),
    names.includes('alerter') && (await import('../../../alerter/src/index.js')).AlerterModule,
  ].filter((role) => role !== false);
  if (port === undefined) return (await import('../../../core/src/index.js')).startRoles(runtime, roles);
  const onListening = (url: string): void => {
    // Nobody can open a link to every address.
    if (api && !['0.0.0.0', '::'].includes(host)) runtime.deployment.publicUrl ??= url;
  };
  return (await import('../../../api/src/index.js')).startHttp(runtime, { host, port, api, roles, onListening });
}

function rolesOf({ role = ROLES }: ServeOptions): string[] {
  const roles = [...new Set(role.flatMap((list) => list.split(',')))];
  const stranger = roles.find((name) => !ROLES.includes(name));
  if (stranger === undefined) return roles;
  throw new DriftlineError('invalid_option', `There is no role "${stranger}".${suggestion(stranger, ROLES)}`);
}
