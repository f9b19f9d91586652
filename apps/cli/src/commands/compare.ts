import { compareRuns, nodeProfile } from '#pipeline';
import { resolveRun } from '#history';
import { DEFAULT_ENVIRONMENT, type Severity } from '#model';
import { runDiffMarkdown, runDiffText } from '#report';
import { exitCodeOf, withContext } from '../context.js';
import { saveRunAsHtml } from '../run-html.js';
import { serverFor, type ServerOptions } from '../server-client.js';
import type { Terminal } from '../terminal.js';

interface CompareOptions extends ServerOptions {
  node?: string;
  html?: string;
  format?: 'text' | 'markdown';
  failOn: Severity;
  memoryLimit?: string;
}

export default async function compare(
  terminal: Terminal,
  from: string,
  to: string,
  options: CompareOptions,
): Promise<number> {
  const { node, environment = DEFAULT_ENVIRONMENT, failOn } = options;
  const server = serverFor(terminal, options);
  const report =
    (await server?.compare(from, to, node)) ??
    (await withContext(terminal, options, async (context) => {
      const left = await context.history.read((db) => resolveRun(db, from, environment));
      const right = await context.history.read((db) => resolveRun(db, to, environment));
      const diff = await compareRuns(context, left, right, node);
      await saveRunAsHtml(options, diff, (run, name) => nodeProfile(context, run, name));
      return diff;
    }));
  if (server) await saveRunAsHtml(options, report, (run, name) => server.profile(run, name));
  terminal.report(report, (paint) =>
    options.format === 'markdown'
      ? [runDiffMarkdown(report)]
      : runDiffText(report, paint, node === undefined ? report.sources.slice(0, 3) : [node]),
  );
  return exitCodeOf(report, failOn);
}
