import { nodesOf, pendingComparisonsBefore, pendingRunsBefore, updateComparison } from '#history';
import type { Context } from '../context.js';
import { maskHistory } from '../masks/mask-history.js';
import { abandonNode } from './node-tasks.js';

const OVERDUE_MS = 12 * 3_600_000;

/** Ends as errors the tasks that have waited too long, as when Kafka lost their messages, so that later runs go on. */
export async function sweepOverdue(context: Context, now: Date): Promise<void> {
  const { history } = context;
  // A run that was pending when a mask was set, or that a check with another config stored, may lack it.
  await maskHistory(history, context.config, context.signal);
  const deadline = new Date(now.getTime() - OVERDUE_MS);
  const error = {
    code: 'overdue',
    message: `No worker finished this in ${OVERDUE_MS / 3_600_000} hours. Check that workers are running.`,
  };
  for (const run of await history.read((db) => pendingRunsBefore(db, deadline))) {
    for (const record of await history.read((db) => nodesOf(db, run))) await abandonNode(context, record, error);
  }
  for (const { id } of await history.read((db) => pendingComparisonsBefore(db, deadline))) {
    await history.write((db) => updateComparison(db, id, { status: 'error', state: { status: 'error', error } }));
  }
}
