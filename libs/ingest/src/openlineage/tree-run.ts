import { groupBy, type Run, type RunNode } from '#model';
import { lineageOf } from './column-lineage.js';
import type { Dataset } from './event.js';
import type { Test } from './facets.js';
import { mergedDatasets, placeOf, type Job, type JobTree } from './job-trees.js';
import { jobsAfterEnd } from './sequels.js';

/** What the config and the disk say of a dataset. */
export interface Place {
  node: string;
  relation: string;
  table?: string;
  isReadable: boolean;
  /** False where its table is known to have none. */
  hasVersions: boolean;
  overwritten?: boolean;
}

/**
 * The run that a tree of jobs made. Its nodes are datasets, and there may be none. A job with no output is a node only
 * if it failed, or is among the `earlier` nodes, so that its recovery shows too.
 */
export function runOfTree(tree: JobTree, places: ReadonlyMap<string, Place>, earlier: ReadonlySet<string>): Run {
  const jobs = withoutRetried(tree);
  const placeOfDataset = ({ name }: Dataset): Place => places.get(name)!;
  const nodeOf = (dataset: Dataset): string => placeOfDataset(dataset).node;
  const inputsOf = (readers: Job[], node: string): string[] =>
    [...new Set(readers.flatMap(({ inputs }) => inputs.map(nodeOf)))].filter((input) => input !== node).sort();
  const tableOf = (mentions: Dataset[]): Omit<RunNode, 'status'> => {
    const last = mergedDatasets(mentions).at(-1)!;
    const { name, owner, rowsWritten } = last;
    // An earlier job's version lacks what the last one did.
    const version = mentions.findLast((mention) => mention.name === name)?.version;
    const { node, relation, table, hasVersions, overwritten } = placeOfDataset(last);
    return { name: node, relation, table, version: hasVersions ? version : undefined, overwritten, owner, rowsWritten };
  };

  const nodes = new Map<string, RunNode>();
  const inputs = jobs.flatMap((job) => job.inputs);
  for (const [name, reads] of groupBy(inputs, nodeOf)) {
    const { isReadable } = placeOfDataset(mergedDatasets(reads).at(-1)!);
    nodes.set(name, { ...tableOf(reads), status: isReadable ? 'success' : 'skipped', rowsWritten: undefined });
  }
  const writes = jobs
    .toSorted((a, b) => a.lastTime.localeCompare(b.lastTime))
    .flatMap((job) => job.outputs.map((dataset) => ({ job, dataset })));
  for (const [name, own] of groupBy(writes, ({ dataset }) => nodeOf(dataset))) {
    const writers = own.map(({ job }) => job);
    const table = tableOf(own.map(({ dataset }) => dataset));
    const work = workOf(writers, jobs);
    const named = [...own.map(({ dataset }) => dataset), ...writers.flatMap((job) => job.inputs)];
    const nodeNamed = (wanted: string): string | undefined =>
      named.filter((dataset) => [dataset.name, ...dataset.aliases].includes(wanted)).map(nodeOf)[0];
    const edges = own.flatMap(({ dataset }) => dataset.edges ?? []);
    const lineage = lineageOf(edges, name, nodeNamed);
    nodes.set(name, {
      ...table,
      ...work,
      owner: table.owner ?? work.owner,
      dependsOn: inputsOf(writers, name),
      lineage,
    });
  }
  const tested = jobs.flatMap((job) => testedBy(job).map((dataset) => ({ job, dataset })));
  for (const [name, own] of groupBy(tested, ({ dataset }) => nodeOf(dataset))) {
    const node = nodes.get(name)!;
    const latest = new Map(own.flatMap(({ job, dataset }) => byTest(job, dataset.tests)));
    // dbt reports the tests that it skipped after a failure as failed.
    if (node.status !== 'failed') node.tests = [...latest.values()].flat();
  }
  for (const job of jobs) {
    const name = nodeNameOf(job, tree);
    const tests = testedBy(job).length === 0 ? job.tests : undefined;
    const isShown =
      earlier.has(name) || hasUnseenFailure(job, jobs) || tests?.some(({ status }) => status !== 'passed');
    const other = nodes.get(name);
    if (!isShown || other?.relation !== undefined || other?.status === 'failed') continue;
    const work = workOf([job], jobs);
    if (job.outputs.length > 0) {
      // Its datasets tell the rest.
      if (work.status === 'success') nodes.set(name, { name, status: 'success' });
      continue;
    }
    const status = work.status === 'failed' && tests?.some(hasFailed) ? 'success' : work.status;
    nodes.set(name, { name, ...work, status, tests, dependsOn: inputsOf([job], name) });
  }
  return {
    pipeline: tree.top.job,
    namespace: tree.top.namespace,
    id: tree.top.id,
    startedAt: new Date(tree.jobs[0]!.firstTime).toISOString(),
    commit: (jobs.find(({ run, commit }) => run.id === tree.top.id && commit) ?? jobs.find((job) => job.commit))
      ?.commit,
    partial: true,
    nodes: [...nodes.values()],
  };
}

/** The datasets that a job tested. A run's own `test` facet is of its dataset, if it has just one. */
function testedBy({ inputs, outputs, tests }: Job): Dataset[] {
  const tested = [...inputs, ...outputs].filter((dataset) => dataset.tests?.length);
  if (tested.length > 0 || !tests?.length) return tested;
  const subjects = outputs.length > 0 ? outputs : inputs;
  return subjects.length === 1 ? subjects.map((dataset) => ({ ...dataset, tests })) : [];
}

/** A job that runs a test again replaces its result. Tests of one run may share a name. */
function byTest(job: Job, tests: Test[] = []): [string, Test[]][] {
  return [...groupBy(tests, ({ name, column }) => JSON.stringify([placeOf(job), name, column]))];
}

function hasFailed({ status }: Test): boolean {
  return status === 'failed';
}

/** Of the jobs that share a name, those outside the top job's namespace add theirs. */
function nodeNameOf({ run }: Job, { top, jobs }: JobTree): string {
  const isShared =
    run.namespace !== top.namespace &&
    jobs.some((other) => other.run.job === run.job && other.run.namespace !== run.namespace);
  return isShared ? `${run.job}@${run.namespace}` : run.job;
}

/** Leaves out an attempt that failed or was cleared, and was followed by another of the same job, and the jobs below it. */
function withoutRetried(tree: JobTree): Job[] {
  const { jobs } = tree;
  const cleared = jobsAfterEnd(tree).filter(({ kind }) => kind !== 'streaming');
  const follows = (job: Job, later: Job): boolean => later.firstTime > job.lastTime && placeOf(later) === placeOf(job);
  const isRetried = (job: Job): boolean =>
    (job.ending === 'failed' &&
      jobs.some(
        (later) => follows(job, later) && (later.sql === job.sql || later.sql === undefined || job.sql === undefined),
      )) ||
    cleared.some(
      (later) => follows(job, later) && job.outputs.every(({ name }) => later.outputs.some((own) => own.name === name)),
    );
  const retried = new Set(jobs.filter(isRetried).map(({ run }) => run.id));
  return jobs.filter(({ run, above }) => ![run.id, ...above].some((id) => retried.has(id)));
}

/** What some jobs did, with the statements below them. */
function workOf(
  writers: Job[],
  jobs: Job[],
): Pick<RunNode, 'status' | 'sql' | 'dialect' | 'error' | 'owner' | 'durationMs'> {
  const ids = new Set(writers.map(({ run }) => run.id));
  const family = jobs.filter(
    ({ run, above, outputs }) => ids.has(run.id) || (outputs.length === 0 && above.some((id) => ids.has(id))),
  );
  const endings = writers.map((job) => endingOf(job, jobs));
  const status = endings.includes('failed') ? 'failed' : endings.includes(undefined) ? 'skipped' : 'success';
  const statements = [...new Set(family.flatMap(({ sql }) => sql?.trim() || []))];
  const [first, last] = [family.find(({ run }) => ids.has(run.id)), writers.at(-1)];
  const isTimed = first?.hasStart && last && writers.every(({ ending }) => ending);
  return {
    status,
    sql: statements.length > 1 ? statements.map((sql) => sql.replace(/;$/, '')).join('\n;\n') : statements[0],
    dialect: family.find(({ dialect }) => dialect)?.dialect,
    error: status === 'failed' ? family.find(({ error }) => error)?.error : undefined,
    owner: writers.findLast(({ owner }) => owner)?.owner,
    durationMs: isTimed ? Date.parse(last.lastTime) - Date.parse(first.firstTime) : undefined,
  };
}

/** A stream is sound while it runs. Another job whose last event is missing ended as the nearest one above it did. */
function endingOf(job: Job, jobs: Job[]): Job['ending'] {
  if (job.ending) return job.ending;
  const above = job.above.flatMap((id) => jobs.find(({ run }) => run.id === id) ?? []);
  const inherited = above.find(
    ({ ending, lastTime }) => ending && lastTime >= (job.restartTime ?? job.firstTime),
  )?.ending;
  const isStreaming = (other: Job): boolean => other.kind === 'streaming';
  // The writes of `foreachBatch` are batch jobs beside a streaming one, and one of them is always under way.
  const isRepeated = (): boolean => jobs.some((other) => other.ending === 'success' && placeOf(other) === placeOf(job));
  return inherited ?? (isStreaming(job) || (jobs.some(isStreaming) && isRepeated()) ? 'success' : undefined);
}

/** Whether no output or test of its own, no job below it, and no dataset above or below it, tells of its failure. */
function hasUnseenFailure(job: Job, jobs: Job[]): boolean {
  if (job.ending !== 'failed' || job.outputs.length > 0) return false;
  if (testedBy(job).some(({ tests }) => tests?.some(hasFailed))) return false;
  return !jobs.some((other) => {
    const hasFailedOutput = other.outputs.length > 0 && endingOf(other, jobs) === 'failed';
    if (other.above.includes(job.run.id)) return other.ending === 'failed' || hasFailedOutput;
    return job.above.includes(other.run.id) && hasFailedOutput;
  });
}
