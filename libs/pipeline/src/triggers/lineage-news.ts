import { forgetLineageEvents, lineageAround, renewLineageEvents, setLineageDue } from '#history';
import type { History, LineageRecord } from '#history';
import { changedJobs, isStream, jobTreesOf, longestWaitMs, MAX_JOB_DEPTH, quietTimeMs, SETTLING_MS } from '#ingest';
import type { JobTree } from '#ingest';

/** The events of one top job's run, split by whether a run was made of them. */
export interface News {
  tree: JobTree;
  waiting: LineageRecord[];
  done: LineageRecord[];
}

/** Undefined if no event of that run waits. */
export async function newsAround(history: History, runId: string): Promise<News | undefined> {
  const linked = await history.read((db) => lineageAround(db, runId, MAX_JOB_DEPTH));
  const tree = treesOf(linked).find(({ jobs }) => jobs.some(({ run }) => run.id === runId));
  const ids = new Set(tree?.jobs.map(({ run }) => run.id));
  const records = linked.filter((record) => ids.has(record.runId));
  const waiting = records.filter(({ dueAt }) => dueAt !== null);
  return tree && waiting.length > 0
    ? { tree, waiting, done: records.filter(({ dueAt }) => dueAt === null) }
    : undefined;
}

function treesOf(records: readonly LineageRecord[]): JobTree[] {
  return jobTreesOf(records.map(({ event }) => event));
}

export function lastArrival({ waiting }: News): Date {
  return new Date(waiting.reduce((last, { receivedAt }) => Math.max(last, Date.parse(receivedAt)), 0));
}

export function readyAt(news: News): Date {
  const firstMs = news.waiting.reduce((first, { receivedAt }) => Math.min(first, Date.parse(receivedAt)), Infinity);
  const quietMs = lastArrival(news).getTime() + Math.max(SETTLING_MS, quietTimeMs(news.tree));
  return new Date(Math.min(quietMs, firstMs + longestWaitMs(news.tree)));
}

/** When the first of the waiting events happened. */
export function startOf({ waiting }: News): string {
  return waiting.map(({ event }) => event.time).reduce((first, time) => (time < first ? time : first));
}

/** The jobs that the waiting events add to what was taken before. */
export function sequelOf({ tree, done }: News): JobTree {
  const before = treesOf(done).flatMap(({ jobs }) => jobs);
  return { top: tree.top, jobs: changedJobs(before, tree.jobs) };
}

/** A stream's events never stop, so of the earlier ones only those stay that later ones build on, and do not expire. */
export function markDone(history: History, { tree, waiting, done }: News, now: Date): Promise<void> {
  return history.write(async (db) => {
    await setLineageDue(db, waiting, null);
    if (!isStream(tree)) return;
    const above = new Set(tree.jobs.flatMap((job) => job.above));
    const open = new Set(tree.jobs.flatMap(({ run, ending }) => (ending ? [] : run.id)));
    const isNeeded = ({ runId }: LineageRecord): boolean => above.has(runId) || open.has(runId);
    const shapeOf = ({ runId, event }: LineageRecord): string =>
      JSON.stringify([runId, event.type, event.inputs.map(({ name }) => name), event.outputs.map(({ name }) => name)]);
    const kept = new Set(new Map(done.filter(isNeeded).map((record) => [shapeOf(record), record])).values());
    await renewLineageEvents(db, [...kept], now);
    await forgetLineageEvents(
      db,
      done.filter((record) => !kept.has(record)),
    );
  });
}
