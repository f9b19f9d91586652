import { EVENT_TYPES, isEnding, type Dataset, type JobEvent, type JobRun } from './event.js';

/** A top job's run and all the job runs below it. */
export interface JobTree {
  /** Known only from its children's facets, if it sent no event. */
  top: JobRun;
  /** At least one, in the order in which they began. */
  jobs: Job[];
}

/** The events of one run of one job, merged. */
export interface Job extends Omit<JobEvent, 'type' | 'time'> {
  /** The ids of the runs above it, nearest first. */
  above: string[];
  firstTime: string;
  lastTime: string;
  hasStart: boolean;
  firstEndTime: string | undefined;
  /** When it last started again, having ended. */
  restartTime: string | undefined;
  ending: 'success' | 'failed' | undefined;
}

/** Oldest first. Neither the order of the events nor their repetition matters. */
export function jobTreesOf(events: readonly JobEvent[]): JobTree[] {
  const jobs = new Map<string, Job>();
  const seen = new Set<string>();
  for (const event of events.toSorted(inTimeOrder)) {
    const before = jobs.get(event.run.id);
    jobs.set(event.run.id, merged(before, event));
    const parent = event.parent && jobs.get(event.parent.id);
    const isRerun = event.type === 'START' && (before ? before.ending !== undefined : seen.has(placeOf(event)));
    // A DAG whose task is cleared may send no new start. From then on its jobs alone tell how it went.
    if (isRerun && parent?.ending === 'failed' && parent.outputs.length === 0) parent.ending = 'success';
    seen.add(placeOf(event));
  }
  const trees = new Map<string, JobTree>();
  for (const job of jobs.values()) {
    const above = runsAbove(job, jobs);
    const top = above.at(-1) ?? job.run;
    const tree = trees.get(top.id) ?? { top, jobs: [] };
    tree.jobs.push({ ...job, above: above.map(({ id }) => id) });
    trees.set(top.id, tree);
  }
  return [...trees.values()];
}

/** The same for each attempt of a job in one run. */
export function placeOf({ run, parent }: Pick<JobEvent, 'run' | 'parent'>): string {
  return JSON.stringify([parent?.id, run.namespace, run.job]);
}

function inTimeOrder(a: JobEvent, b: JobEvent): number {
  if (a.time !== b.time) return a.time < b.time ? -1 : 1;
  return EVENT_TYPES.indexOf(a.type) - EVENT_TYPES.indexOf(b.type) || a.run.id.localeCompare(b.run.id);
}

function merged(job: Job | undefined, { type, time, ...event }: JobEvent): Job {
  const isRestart = type === 'START' && job?.ending !== undefined;
  const ends = isEnding({ type });
  // Until a job ends, the version of its output is the one that it found there.
  const written = ends ? event.outputs : event.outputs.map(withoutVersion);
  const known = isRestart ? job.outputs.map(withoutVersion) : (job?.outputs ?? []);
  return {
    ...accumulated(job, event),
    inputs: mergedDatasets([...(job?.inputs ?? []), ...event.inputs]),
    outputs: mergedDatasets([...known, ...written]),
    above: [],
    firstTime: job?.firstTime ?? time,
    lastTime: time,
    hasStart: job?.hasStart === true || type === 'START',
    firstEndTime: job?.firstEndTime ?? (ends ? time : undefined),
    restartTime: isRestart ? time : job?.restartTime,
    ending: isRestart ? undefined : endingAfter(job?.ending, type),
  };
}

/** Spark follows a FAIL with a COMPLETE, which says only that the statement is over. */
function endingAfter(before: Job['ending'], type: JobEvent['type']): Job['ending'] {
  if (!isEnding({ type })) return before;
  return type === 'COMPLETE' ? (before ?? 'success') : 'failed';
}

function withoutVersion(dataset: Dataset): Dataset {
  return { ...dataset, version: undefined };
}

/** One for each name, with the last value that each facet had. */
export function mergedDatasets(mentions: readonly Dataset[]): Dataset[] {
  const datasets = new Map<string, Dataset>();
  for (const mention of mentions) {
    const known = datasets.get(mention.name);
    const aliases = [...new Set([...(known?.aliases ?? []), ...mention.aliases])];
    datasets.set(mention.name, { ...accumulated(known, mention), aliases });
  }
  return [...datasets.values()];
}

function accumulated<T extends object>(before: T | undefined, after: T): T {
  return { ...before, ...Object.fromEntries(Object.entries(after).filter(([, value]) => value !== undefined)) } as T;
}

/** Bounds the work that a circle or an endless chain of parents can cause. */
export const MAX_JOB_DEPTH = 32;

/** The `root` facet bridges a parent that sent no event. */
function runsAbove(job: Job, jobs: ReadonlyMap<string, Job>): JobRun[] {
  const above: JobRun[] = [];
  for (let at = job; at.parent && above.length < MAX_JOB_DEPTH;) {
    const next = jobs.has(at.parent.id) ? at.parent : (at.root ?? at.parent);
    const known = jobs.get(next.id);
    above.push(known?.run ?? next);
    if (!known) break;
    at = known;
  }
  return above;
}
