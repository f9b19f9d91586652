import { backtestPipeline, type ReplayOptions } from '#pipeline';
import { backtestText } from '#report';
import { withContext } from '../context.js';
import type { Terminal } from '../terminal.js';

export default async function backtest(
  terminal: Terminal,
  pipeline: string | undefined,
  options: ReplayOptions & { memoryLimit?: string },
): Promise<number> {
  const onRun: ReplayOptions['onRun'] = (startedAt, done, total) =>
    terminal.progress(`Replaying the run of ${startedAt} (${done + 1} of ${total})`);
  const report = await withContext(terminal, options, (context) =>
    backtestPipeline({ ...context, onProgress: undefined }, pipeline, { ...options, onRun }),
  );
  terminal.report(report, (paint) => backtestText(report, paint));
  // An error that a run had in its day is history. One that today's config brings is not.
  return report.runs.some(({ status, storedStatus }) => status === 'error' && storedStatus !== 'error') ? 2 : 0;
}
