import type { JobTree } from './job-trees.js';
import { topJobOf } from './sequels.js';

const MINUTE_MS = 60_000;
const HOUR_MS = 60 * MINUTE_MS;
const DAY_MS = 24 * HOUR_MS;

/** How long a run that looks whole waits for events that were overtaken, as those of another Kafka partition may be. */
export const SETTLING_MS = 5000;

/** How long no event must have come before a run is taken as it stands. 0 if nothing is known to be missing. */
export function quietTimeMs(tree: JobTree): number {
  const { jobs } = tree;
  const topJob = topJobOf(tree);
  const haveAllEnded = jobs.every(({ ending }) => ending);
  if (!topJob) return haveAllEnded ? HOUR_MS : DAY_MS;
  if (!topJob.ending) return DAY_MS;
  const hasNews = jobs.some(
    ({ inputs, outputs, ending, tests }) =>
      outputs.length > 0 || ending === 'failed' || tests || inputs.some((input) => input.tests),
  );
  // A task that was cleared may be followed by those below it.
  const isRerun = jobs.some((job) => job.hasStart && (job.restartTime ?? job.firstTime) > topJob.lastTime);
  if (!haveAllEnded || !hasNews || isRerun) return MINUTE_MS;
  const isLoneWriter = jobs.length === 1 && topJob.outputs.length > 0;
  return isLoneWriter || topJob.hasStart ? 0 : SETTLING_MS;
}

/** How long an event waits at most, though others keep coming. */
export function longestWaitMs(tree: JobTree): number {
  return isStream(tree) ? 5 * MINUTE_MS : DAY_MS;
}

/** Whether no end can be waited for. A DAG that is under way will have one, whatever its tasks do. */
export function isStream(tree: JobTree): boolean {
  const topJob = topJobOf(tree);
  return tree.jobs.some(({ kind }) => kind === 'streaming') && !(topJob?.kind === 'dag' && !topJob.ending);
}
