import { join } from 'node:path';
import { pipelineConfigOf } from '#config';
import { Engine } from '#engine';
import { connectHistory, deedsSince, findRun, nodesOf, openFindings, reportOf, runBefore, runScopes } from '#history';
import { runsOf, type History, type RunRecord, type Scope } from '#history';
import { configuredRun } from '#ingest';
import {
  DEFAULT_ENVIRONMENT,
  DriftlineError,
  findingLabel,
  suggestion,
  type AuditEntry,
  type BacktestReport,
  type RunDiff,
} from '#model';
import { acceptChanges, acceptRun } from '../verdict/accept-run.js';
import type { ReplayOptions } from '../backfill/backfill-pipeline.js';
import { concludePast } from '../backfill/conclude-past.js';
import { countUnjudged, type Unjudged } from '../backfill/unjudged.js';
import { baselineRunOf } from '../steps/baseline.js';
import { concludeRun } from '../verdict/conclude-run.js';
import type { Context } from '../context.js';
import { takeTurn, type Turn } from '../inline/drive.js';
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
  const latest = stored.at(-1);
  if (latest === undefined) throw await noRuns(context, scope);
  // It refuses a pinned baseline that the history lacks.
  await history.read((db) => baselineRunOf(db, config, latest));
  const shown = new Set(stored.filter(({ startedAt }) => !since || new Date(startedAt) >= since).slice(-limit));

  const runs: BacktestReport['runs'] = [];
  const unjudged: Unjudged[] = [];
  await withScratchHistory(context, async (scratch) => {
    // Backfill's own acceptances come with the verdict, and the replay makes its own.
    const acceptances = new Set<RunRecord>();
    const deeds = await history.read((db) => deedsSince(db, scope.pipeline, ''));
    const parts = deeds.filter((deed) => deed.environment === environment && deed.action !== 'run.accepted');
    for (const [done, run] of stored.entries()) {
      context.signal?.throwIfAborted();
      onRun?.(run.startedAt, done, stored.length);
      // An acceptance counts from when it was given: the runs checked before then were judged without it.
      for (const accepted of [...acceptances].filter(({ acceptedAt }) => acceptedAt && acceptedAt <= run.recordedAt)) {
        await acceptRun(scratch, accepted);
        acceptances.delete(accepted);
      }
      for (let part = parts[0]; part && part.at <= run.recordedAt; part = parts[0]) {
        await acceptAlike(scratch, scope, part);
        parts.shift();
      }
      const replay = await replayRun(context, scratch, run, run === latest);
      if (run.acceptedAt !== null && !(run.backfilled && run.acceptedAt === run.concludedAt)) acceptances.add(run);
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

/** Under another config a finding may open in another run, and so have another id. */
async function acceptAlike(scratch: History, scope: Scope, { findings }: AuditEntry): Promise<void> {
  const labels = new Set(findings.map(findingLabel));
  for (const { id, finding } of await scratch.read((db) => openFindings(db, scope)))
    if (labels.has(findingLabel(finding))) await acceptChanges(scratch, { ...scope, kind: 'finding', id });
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
  const { pk: _, ...unsaved } = run;
  const pinned = run.backfilled ? undefined : pipelineConfigOf(config, run.pipeline)?.baseline;
  const turn: Turn = {
    run: { ...unsaved, status: 'pending', concludedAt: null, acceptedAt: null },
    records,
    // Runs before the pinned one have the usual baseline.
    baselineRun: async (db) =>
      (pinned === undefined ? null : await findRun(db, run, pinned)) ?? runBefore(db, run, { failing: false }),
    compare: (baseline) => replayTables(context, { nodes, report: stored }, records, baseline),
    conclude: (db, compared) =>
      (run.backfilled ? concludePast : concludeRun)(db, config, { ...compared, predatesConfig: !isLatest }),
  };
  const report = await takeTurn(context, turn, scratch);
  return 'holder' in report ? null : { stored, report, unjudged };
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
    : '"driftline check" records a run, and "driftline backfill" builds a history from Delta and Iceberg tables.';
  return new DriftlineError('no_runs', `${pipeline} has no runs in the environment "${environment}". ${advice}`);
}
