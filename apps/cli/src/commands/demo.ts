import { join, resolve } from 'node:path';
import { loadConfig } from '#config';
import { aligned, indented, printable, runDiffText, spaced, type Paint } from '#report';
import { usage } from '../arguments.js';
import { withContext } from '../context.js';
import type { Terminal } from '../terminal.js';

interface DemoOptions {
  serve?: boolean;
  port?: number;
}

export default async function demo(
  terminal: Terminal,
  given: string | undefined,
  { serve, port }: DemoOptions,
): Promise<number> {
  const folder = given ?? (serve ? 'driftline-demo-month' : 'driftline-demo');
  if (serve) return (await import('./demo-month.js')).serveMonth(terminal, folder, port);
  if (port !== undefined) throw usage('--port needs --serve. Add it, or leave --port out');
  const { createDemoProject, playTwoRuns } = await import('../../../demo/src/index.js');
  const config = await loadConfig(await createDemoProject(folder));
  const store = terminal.options.store ?? join(folder, '.driftline');
  // Never the shared database or snapshots: sample runs do not belong in a team's history.
  const report = await withContext(terminal, { config, store, databaseUrl: '', snapshotUrl: '' }, (context) =>
    playTwoRuns(context, folder),
  );
  terminal.report(report, (paint) => {
    const introduction = paint.dim(
      'A sample pipeline ran twice. The second run has a bad batch, a harmless refactor just below it, and a harmful edit.',
    );
    return spaced([introduction], runDiffText(report, paint), nextSteps(folder, terminal.options.store, paint));
  });
  return 0;
}

function nextSteps(folder: string, store: string | undefined, paint: Paint): string[] {
  const storeFlag = store === undefined ? '' : ` --store ${resolve(store)}`;
  const steps: [command: string, purpose: string][] = [
    [`driftline runs${storeFlag}`, 'the history'],
    [`driftline compare demo/previous demo/latest --node revenue${storeFlag}`, "one node's rows"],
    ['driftline diff lake/orders@v0 lake/orders@v1 --key id', 'two Delta versions'],
    [`driftline accept demo/latest${storeFlag}`, 'call the change intended'],
  ];
  const lines = aligned(steps.map(([command, purpose]) => [printable(command), paint.dim(`# ${purpose}`)]));
  const month = `${paint.dim('Or see a month of runs in the browser:')} driftline demo --serve`;
  return [paint.bold('Try next'), ...indented([`cd ${printable(folder)}`, ...lines, month])];
}
