import { join } from 'node:path';
import type { Context } from '#pipeline';
import { deploymentOf, LiveConfig } from '#config';
import { connectHistory } from '#history';
import { usage } from '../arguments.js';
import { loggerAt, serveUntilStopped } from './serve.js';
import type { Terminal } from '../terminal.js';

const ROLES = ['api', 'worker'];

/** Listens first, so that the pages can be opened while the month is checked. */
export async function serveMonth(terminal: Terminal, folder: string, port: number | undefined): Promise<number> {
  const { signal, options } = terminal;
  // The worker would prune another history by the demo's config.
  if (options.store !== undefined)
    throw usage('"driftline demo --serve" keeps its history in its own folder. Leave --store out');
  const { createMonthProject } = await import('../../../demo/src/index.js');
  const liveConfig = await LiveConfig.open(await createMonthProject(folder));
  // Never the shared database, snapshots or brokers: sample runs do not belong in a team's history.
  const history = await connectHistory({ store: join(folder, '.driftline'), databaseUrl: '', snapshotUrl: '' });
  const logger = loggerAt(options.loglevel === 'info' ? 'warn' : options.loglevel);
  const context = { history, config: liveConfig.current, signal };
  try {
    const parts = { history, liveConfig, signal, logger, deployment: deploymentOf({}) };
    return await serveUntilStopped(parts, ROLES, { host: '127.0.0.1', port }, (url) =>
      fillHistory(terminal, context, url!),
    );
  } catch (error) {
    if (signal.aborted) return 0;
    throw error;
  } finally {
    await history.close();
  }
}

async function fillHistory(terminal: Terminal, context: Context, url: string): Promise<void> {
  const { DAYS, playMonth } = await import('../../../demo/src/index.js');
  if (!terminal.options.json)
    terminal.write(`Checking a month of a sample shop's runs. They appear at ${url} one by one.\n`);
  for await (const { day, report } of playMonth(context, new Date())) {
    terminal.progress(`Checked ${report.run.id} (day ${day + 1} of ${DAYS})`);
  }
  terminal.report({ url, roles: ROLES }, (paint) => [
    `The month is ready, and today's run has an open incident. Open ${paint.bold(url)}`,
    paint.dim('Ctrl-C stops the server.'),
  ]);
}
