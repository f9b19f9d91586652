import { join } from 'node:path';
import { pipelineConfigOf } from '#config';
import { Engine } from '#engine';
import { connectHistory, findRun, insertNodes, insertRun, nodesOf, reportOf, runBefore, runScopes } from '#history';
import { lockPipeline, runsOf, type History, type RunRecord, type Scope } from '#history';
import { configuredRun } from '#ingest';
import { DEFAULT_ENVIRONMENT, DriftlineError, suggestion, type BacktestReport, type RunDiff } from '#model';
import { acceptRun } from '../verdict/accept-run.js';
import type { ReplayOptions } from '../backfill/backfill-pipeline.js';
import { concludePast, isBackfilled } from '../backfill/conclude-past.js';
import { countUnjudged, type Unjudged } from '../backfill/unjudged.js';
import { baselineRunOf, loadBaseline } from '../steps/baseline.js';
import { concludeRun } from '../verdict/conclude-run.js';
import type { Context } from '../context.js';
import { backtestedRun, rulesOf } from './differences.js';
import { replayNodes, replayTables } from './replay-nodes.js';

/**
 * Replays a pipeline's stored runs under today's config, through the code that judges a check. The verdicts go to a
 * scratch history, so the real one is only read.
 */
export async function backtestPipeline(
  context: Context,
  name: string | undefined,
  { environment = DEFAULT_ENVIRONMENT, since, limit, onRun }: ReplayOptions,
): Promise<BacktestReport> {
  const { history, config } = context;
  const scope = { pipeline: name ?? configuredRun(config).run.pipeline, environment };
  const stored = (await history.read((db) => runsOf(db, scope))).filter(({ status }) => status !== 'pending');
  if (stored.length === 0) throw await noRuns(context, scope);
  // It refuses a pinned baseline that the history lacks.
  await history.read((db) => baselineRunOf(db, config, stored.at(-1)!));
  const shown = new Set(stored.filter(({ startedAt }) => !since || new Date(startedAt) >= since).slice(-limit));

  const runs: BacktestReport['runs'] = [];
  const unjudged: Unjudged[] = [];
  await withScratchHistory(context, async (scratch) => {
    // Backfill's own acceptances come with the verdict, and the replay makes its own.
    const acceptances = new Set<RunRecord>();
    for (const [done, run] of stored.entries()) {
      context.signal?.throwIfAborted();
      onRun?.(run.startedAt, done, stored.length);
      // An acceptance counts from when it was given: the runs checked before then were judged without it.
      for (const accepted of [...acceptances].filter(({ acceptedAt }) => acceptedAt! <= run.recordedAt)) {
        await acceptRun(scratch, accepted);
        acceptances.delete(accepted);
      }
      const replay = await replayRun(context, scratch, run, run === stored.at(-1));
      if (run.acceptedAt !== null && !(isBackfilled(run) && run.acceptedAt === run.concludedAt)) acceptances.add(run);
      if (replay === null || !shown.has(run)) continue;
      runs.push(backtestedRun(run, replay.stored, replay.report));
      unjudged.push(...replay.unjudged);
    }
  });
  return {
    reportVersion: 1,
    ...scope,
    replayed: stored.length,
    runs,
    rules: rulesOf(runs),
    unjudged: countUnjudged(unjudged),
  };
}

/** Null where the run has been pruned meanwhile. */
async function replayRun(
  context: Context,
  scratch: History,
  run: RunRecord,
  isLatest: boolean,
): Promise<{ stored: RunDiff; report: RunDiff; unjudged: Unjudged[] } | null> {
  const { history, config } = context;
  const [nodes, stored] = await history.read(async (db) => [await nodesOf(db, run), await reportOf(db, run)] as const);
  if (stored === null) return null;
  const { records, unjudged } = await replayNodes(context, nodes, isLatest);
  const baseline = await scratch.read(async (db) => {
    const pinned = isBackfilled(run) ? undefined : pipelineConfigOf(config, run.pipeline)?.baseline;
    // Runs before the pinned one have the usual baseline.
    const chosen = pinned === undefined ? null : await findRun(db, run, pinned);
    return loadBaseline(db, chosen ?? (await runBefore(db, run, { failing: false })), records);
  });
  const tables = await replayTables(context, { nodes, report: stored }, records, baseline.nodes);

  const report = await scratch.write(async (db) => {
    await lockPipeline(db, run.pipeline);
    const { pk: _, ...unsaved } = run;
    const saved = await insertRun(db, { ...unsaved, status: 'pending', concludedAt: null, acceptedAt: null });
    const copies = records.map((record) => ({ ...record, runPk: saved.pk }));
    await insertNodes(db, copies);
    const compared = copies.map((record, index) => ({ record, table: tables[index] ?? null }));
    return (isBackfilled(run) ? concludePast : concludeRun)(db, config, {
      run: saved,
      baseline,
      nodes: compared,
      predatesConfig: !isLatest,
    });
  });
  return { stored, report, unjudged };
}

/** The engine's scratch folder is removed however the work ends. */
function withScratchHistory(context: Context, work: (scratch: History) => Promise<void>): Promise<void> {
  return Engine.with(context, async ({ scratchFolder }) => {
    const scratch = await connectHistory({ store: join(scratchFolder, 'history'), databaseUrl: '', snapshotUrl: '' });
    await work(scratch).finally(() => scratch.close());
  });
}

async function noRuns({ history, config }: Context, { pipeline, environment }: Scope): Promise<DriftlineError> {
  const scopes = await history.read(runScopes);
  const names = [...new Set([...Object.keys(config.pipelines), ...scopes.map((scope) => scope.pipeline)])];
  if (!names.includes(pipeline)) {
    const message = `Neither the config nor the history has a pipeline "${pipeline}".${suggestion(pipeline, names)}`;
    return new DriftlineError('unknown_pipeline', message);
  }
  const other = scopes.find((scope) => scope.pipeline === pipeline && scope.environment !== environment);
  const advice = other
    ? `It has some in "${other.environment}": choose that with --environment.`
    : '"driftline check" records a run, and "driftline backfill" builds a history from Delta tables.';
  return new DriftlineError('no_runs', `${pipeline} has no runs in the environment "${environment}". ${advice}`);
}
