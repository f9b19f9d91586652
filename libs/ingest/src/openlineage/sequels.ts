import { createHash } from 'node:crypto';
import type { Job, JobTree } from './job-trees.js';

/** The id of a run that is not all of its top job's, or not its first telling. The same jobs give the same id. */
export function sequelId({ top, jobs }: JobTree): string {
  const told = jobs.map(({ run, lastTime }) => [run.id, lastTime]);
  return `${top.id}+${createHash('sha256').update(JSON.stringify(told)).digest('hex').slice(0, 8)}`;
}

/** The jobs that later events have told something new of. A straggler of a job that had ended tells nothing. */
export function changedJobs(before: readonly Job[], after: readonly Job[]): Job[] {
  const known = new Map(before.map((job) => [job.run.id, stateOf(job)]));
  return after.filter((job) => known.get(job.run.id) !== stateOf(job));
}

function stateOf({ ending, lastTime, restartTime, inputs, outputs, tests }: Job): string {
  const datasets = [...inputs.filter((input) => input.tests), ...outputs].map((each) => [each.name, each.tests]);
  return JSON.stringify([ending ?? lastTime, restartTime, datasets, tests]);
}

/** The jobs that were started after their top job had ended, as a task is that someone clears in Airflow. */
export function jobsAfterEnd(tree: JobTree): Job[] {
  const endTime = topJobOf(tree)?.firstEndTime;
  if (endTime === undefined) return [];
  return tree.jobs.filter((job) => job.hasStart && (job.restartTime ?? job.firstTime) > endTime);
}

export function topJobOf({ top, jobs }: JobTree): Job | undefined {
  return jobs.find(({ run }) => run.id === top.id);
}
