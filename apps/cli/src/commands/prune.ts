import { existsSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { pruneHistory, type PruneOptions } from '#retention';
import { counted } from '#model';
import { pruningText } from '#report';
import { withContext } from '../context.js';
import type { Terminal } from '../terminal.js';

export default async function prune(terminal: Terminal, { dryRun }: { dryRun?: boolean }): Promise<number> {
  // The store's own project comes before the working folder's.
  const project = dirname(resolve(terminal.options.store ?? '.driftline'));
  const beside = ['driftline.yaml', 'driftline.yml']
    .map((name) => join(project, name))
    .find((file) => existsSync(file));
  const config = terminal.options.config ?? beside;
  const onStep: PruneOptions['onStep'] = (step, soFar) =>
    terminal.progress(
      `Pruning ${step}`,
      () => `${counted(soFar.runs, 'run')} and ${counted(soFar.files, 'file')} so far`,
    );
  const report = await withContext(terminal, { config }, (context) =>
    pruneHistory(context, new Date(), { dryRun, onStep }),
  );
  terminal.report(report, () => pruningText(report));
  return 0;
}
