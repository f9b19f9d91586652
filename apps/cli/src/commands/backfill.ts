import { backfillPipeline, type ReplayOptions } from '#pipeline';
import { backfillText } from '#report';
import { withContext } from '../context.js';
import type { Terminal } from '../terminal.js';

export default async function backfill(
  terminal: Terminal,
  pipeline: string | undefined,
  options: ReplayOptions & { memoryLimit?: string },
): Promise<number> {
  const onRun: ReplayOptions['onRun'] = (startedAt, done, total) =>
    terminal.progress(`Reading the run of ${startedAt} (${done + 1} of ${total})`);
  terminal.progress('Finding the versions of the tables');
  const report = await withContext(terminal, options, (context) =>
    backfillPipeline(context, pipeline, { ...options, onRun }),
  );
  terminal.report(report, (paint) => backfillText(report, paint));
  const hasBrokenTable = report.leftOut.some(({ reason }) => reason.code !== 'not_delta');
  return hasBrokenTable || report.runs.some(({ status }) => status === 'error') ? 2 : 0;
}
