import { createHash } from 'node:crypto';
import { stringify } from 'safe-stable-stringify';
import type { Logger } from 'pino';
import { rootsOf } from '#config';
import {
  dueLineageEvents,
  findRun,
  insertLineageEvent,
  setLineageDue,
  type LineageRecord,
  type RunRecord,
} from '#history';
import {
  isEnding,
  isStream,
  jobEventOf,
  placesOf,
  quietTimeMs,
  runOfTree,
  sequelId,
  SETTLING_MS,
  type JobTree,
  type LineageEvent,
} from '#ingest';
import { codeOf, DEFAULT_ENVIRONMENT, DriftlineError, messageOf, parseInput, Run } from '#model';
import { withinRoots } from '#storage';
import type { Context } from '../context.js';
import { nodesBefore } from '../intake/plan-run.js';
import { withoutSecrets } from '../intake/secrets.js';
import { pipelineOf } from '../intake/settle-run.js';
import { lastArrival, markDone, newsAround, readyAt, sequelOf, startOf, type News } from './lineage-news.js';
import { overtakenDatasets, recordUses } from './lineage-uses.js';
import type { Runtime } from '../runtime.js';
import { takeRun } from '../queued/take-run.js';

const RETRY_MS = 60_000;
/** An event that took longer than this to arrive is part of a backlog. */
const BACKLOG_MS = 60_000;
const LONGEST_CATCH_UP_MS = 3_600_000;

/**
 * Keeps an OpenLineage event. If it comes from a source that is `inOrder` and completes its run, the run is taken at
 * once, which throws as `takeRun` does. Any other run is left to `sweepLineage`. `roots` are kept with it, and stand in
 * for the config's whenever its run is taken.
 */
export async function takeLineageEvent(
  context: Context,
  sent: LineageEvent,
  { now, inOrder, roots }: { now: Date; inOrder: boolean; roots?: string[] },
): Promise<void> {
  const given = jobEventOf(sent);
  if (!given) return;
  const { sql, error } = withoutSecrets({ name: given.run.job, status: 'success', sql: given.sql, error: given.error });
  const event = { ...given, sql, error, ...(roots && { roots }) };
  const record = {
    id: createHash('sha256').update(stringify(event)).digest('hex'),
    runId: event.run.id,
    parentId: event.parent?.id ?? null,
    rootId: event.root?.id ?? null,
    event,
    receivedAt: now.toISOString(),
    dueAt: new Date(now.getTime() + SETTLING_MS).toISOString(),
  };
  await context.history.write(async (db) => {
    await insertLineageEvent(db, record);
    if (isEnding(event)) await recordUses(db, context.config, record);
  });
  // Looking at the whole run for each of its events would take quadratic time.
  if (!inOrder || event.parent || !isEnding(event)) return;
  const news = await newsAround(context.history, event.run.id);
  if (!news || quietTimeMs(news.tree) > 0) return;
  await takeNews(context, news);
  await markDone(context.history, news, now);
}

type Sweeper = Context & Partial<Pick<Runtime, 'events' | 'deployment'>>;

/** Takes the runs that have waited long enough, oldest first. One that is refused is recorded as failed, with why. */
export async function sweepLineage(context: Sweeper, now: Date, logger: Logger): Promise<void> {
  const { history, signal } = context;
  for (const runId of await readyRuns(context, now)) {
    if (signal?.aborted) return;
    const news = await newsAround(history, runId);
    if (!news || readyAt(news) > now) continue;
    const facts = (error: unknown): object => ({
      pipeline: news.tree.top.job,
      run: news.tree.top.id,
      error: messageOf(error),
    });
    try {
      await takeNews(context, news).catch((error: unknown) => {
        if (!['outside_roots', 'invalid_run'].includes(codeOf(error) ?? '')) throw error;
        logger.error(facts(error), 'refused an OpenLineage run');
        return takeRefusal(context, news, error);
      });
      await markDone(history, news, now);
    } catch (error) {
      logger.error(facts(error), 'could not take an OpenLineage run yet');
      await history.write((db) => setLineageDue(db, news.waiting, new Date(now.getTime() + RETRY_MS)));
    }
  }
}

/** A job run of each run that is ready. The others are put off until they may be. */
async function readyRuns(context: Sweeper, now: Date): Promise<string[]> {
  const { history, signal } = context;
  const due = await history.read((db) => dueLineageEvents(db, now));
  const isOfBacklog = ({ event, receivedAt }: LineageRecord): boolean =>
    Date.parse(receivedAt) - Date.parse(event.time) > BACKLOG_MS &&
    now.getTime() - Date.parse(receivedAt) < LONGEST_CATCH_UP_MS;
  // The rest of such a run, and the runs that have overwritten its tables, may be further on in the topic.
  const isHeld = due.some(isOfBacklog) && (await isBehind(context));
  const seen = new Set<string>();
  const ready: { runId: string; start: string }[] = [];
  for (const record of due) {
    if (signal?.aborted || seen.has(record.id) || (isHeld && isOfBacklog(record))) continue;
    const news = await newsAround(history, record.runId);
    if (!news) continue;
    for (const { id } of news.waiting) seen.add(id);
    const at = readyAt(news);
    if (at > now) await history.write((db) => setLineageDue(db, news.waiting, at));
    else ready.push({ runId: record.runId, start: startOf(news) });
  }
  return ready.sort((a, b) => a.start.localeCompare(b.start)).map(({ runId }) => runId);
}

/** Brokers that cannot say may hold more. */
async function isBehind({ events, deployment }: Sweeper): Promise<boolean> {
  const lags = await events?.lag(deployment?.lineageTopic).catch(() => null);
  return lags === null || Boolean(lags?.find(({ topic }) => topic === deployment?.lineageTopic)?.messages);
}

/**
 * Events that come after their run was taken make it a new attempt, if it is still its pipeline's latest and its tables
 * were rewritten. Otherwise the jobs that they tell of are a run of their own.
 */
async function takeNews(given: Context, news: News): Promise<void> {
  const { tree, waiting, done } = news;
  const limits = [...done, ...waiting].flatMap(({ event }) => (event.roots ? [event.roots] : []));
  const context =
    limits.length > 0 ? { ...given, config: { ...given.config, roots: [...new Set(limits.flat())] } } : given;
  const whole = (): Promise<Run> => describe(context, tree, lastArrival(news));
  const sequel = sequelOf(news);
  const identity = { id: sequelId(tree), startedAt: new Date(startOf(news)).toISOString() };
  if (done.length === 0) {
    if (await takeOnce(context, await whole())) return;
    // The run's own events have been pruned, and these began later. Otherwise another process has just taken them.
    const holder = await storedRun(context, tree, tree.top.id);
    if (holder && holder.startedAt >= identity.startedAt) return;
  } else if (!isStream(tree) && done.some(({ runId, event }) => runId === tree.top.id && isEnding(event))) {
    if (sequel.jobs.length === 0 && !waiting.some(({ event }) => isEnding(event))) return;
    const isLatest = (await storedRun(context, tree, 'latest'))?.id === tree.top.id;
    if (isLatest && (await takeOnce(context, await whole()))) return;
  }
  if (sequel.jobs.length > 0)
    await takeOnce(context, { ...(await describe(context, sequel, lastArrival(news))), ...identity });
}

function pipelineOfTree(context: Context, { top }: JobTree): Promise<string> {
  return pipelineOf(context, { pipeline: top.job, namespace: top.namespace });
}

async function storedRun(context: Context, tree: JobTree, id: string): Promise<RunRecord | null> {
  const scope = { pipeline: await pipelineOfTree(context, tree), environment: DEFAULT_ENVIRONMENT };
  return context.history.read((db) => findRun(db, scope, id));
}

async function describe(context: Context, tree: JobTree, arrival: Date): Promise<Run> {
  const { history, config } = context;
  const pipeline = await pipelineOfTree(context, tree);
  const places = await withinRoots(rootsOf(config), () => placesOf(tree, config, pipeline));
  const earlier = await history.read((db) => nodesBefore(db, { pipeline, partial: true, nodes: [] }));
  const overtaken = await history.read((db) => overtakenDatasets(db, config, tree, arrival));
  for (const [name, place] of places) if (overtaken.has(name)) place.overwritten = true;
  return runOfTree(tree, places, new Set(earlier.map(({ name }) => name)));
}

/** Nobody may be there to read the answer or the log, so the top job fails. Its next run that is taken mends that. */
async function takeRefusal(context: Context, news: News, refusal: unknown): Promise<void> {
  const { job, namespace } = news.tree.top;
  const nodes = [
    { name: job, status: 'failed' as const, error: `Driftline refused to check it: ${messageOf(refusal)}` },
  ];
  const id = news.done.length === 0 ? news.tree.top.id : sequelId(news.tree);
  const startedAt = new Date(startOf(news)).toISOString();
  await takeOnce(context, { pipeline: job, namespace, id, startedAt, partial: true, nodes });
}

/** False if the history holds another description under its id, as when a process with other events was first. */
async function takeOnce(context: Context, run: Run): Promise<boolean> {
  const invalid = ({ message }: { message: string }): DriftlineError =>
    new DriftlineError('invalid_run', `In the OpenLineage run ${run.id}, ${message}`);
  try {
    if (run.nodes.length > 0) await takeRun(context, parseInput(Run, run, invalid));
    return true;
  } catch (error) {
    if (codeOf(error) !== 'run_conflict') throw error;
    return false;
  }
}
