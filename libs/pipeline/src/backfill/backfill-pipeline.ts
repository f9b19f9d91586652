import { createHash } from 'node:crypto';
import { Engine } from '#engine';
import { nodesOf, runsOf, type NodeRecord, type RunRecord } from '#history';
import { configuredRun, withOverrides, type DescribedRun } from '#ingest';
import { DriftlineError, type BackfillReport } from '#model';
import { versionName, versionOf } from '#sources';
import type { Context } from '../context.js';
import { planRun } from '../intake/plan-run.js';
import { versionedNodes, type VersionedNode } from './versioned-nodes.js';
import { pastRuns, type PastRun } from './past-runs.js';
import { recordPastRun, type Backfill } from './record-past-run.js';
import { countUnjudged } from './unjudged.js';
import { withDeclaredMasks } from '../masks/declared-masks.js';
import { listRun } from '../watched/list-run.js';

export interface ReplayOptions {
  environment?: string;
  /** Only runs that started at or after this time. */
  since?: Date;
  /** Only the newest so many runs. */
  limit: number;
  onRun?: (startedAt: string, done: number, total: number) => void;
}

/**
 * Adds the runs that the versions of the pipeline's tables show it to have had before it was first checked. Each is one
 * transaction, oldest first, so a backfill that was interrupted goes on where it stopped.
 */
export async function backfillPipeline(
  caller: Context,
  name: string | undefined,
  { environment: given, since, limit, onRun }: ReplayOptions,
): Promise<BackfillReport> {
  const context = await withDeclaredMasks(caller);
  const { history, config } = context;
  const { described } = await listRun(context, withOverrides(configuredRun(config, name), { environment: given }));
  for (const { error } of described.listings?.values() ?? [])
    if (error) throw new DriftlineError(error.code, error.message);
  const { run: scope, nodes } = planRun(described, config, new Date());
  const { pipeline, environment } = scope;
  const { tables, leftOut } = await Engine.with(context, (engine) => versionedNodes(engine, nodes));
  if (tables.length === 0) throw noVersionedTable(pipeline, leftOut);

  const stored = await history.read((db) => runsOf(db, scope));
  const first = stored.find((run) => !run.backfilled);
  const firstNodes = first ? await history.read((db) => nodesOf(db, first)) : [];
  const all = pastRuns(tables);
  // A run among the checked ones would become the baseline without having been looked at, and could close an incident.
  const unchecked = all.filter((past) => !first || isBefore(past, first, firstNodes, tables));
  const chosen = unchecked.filter(({ untilMs }) => !since || untilMs >= since.getTime()).slice(-limit);
  const ids = new Set(stored.map(({ id }) => id));
  // Since an earlier backfill the pipeline may have gained a node, and with it each run another last commit.
  const times = stored.filter(({ backfilled }) => backfilled).map(({ startedAt }) => Date.parse(startedAt));
  const missing = chosen.filter(
    (past) => !ids.has(idOf(past, tables)) && !times.some((time) => time >= past.fromMs && time <= past.untilMs),
  );

  const report: BackfillReport = {
    reportVersion: 1,
    pipeline,
    environment,
    runs: [],
    alreadyStored: chosen.length - missing.length,
    sinceFirstCheck: all.length - unchecked.length,
    older: unchecked.length - chosen.length,
    passedOver: [],
    leftOut,
    unjudged: [],
  };
  const backfill: Backfill = {
    context: { ...context, onProgress: undefined },
    report,
    unjudged: [],
    latest: new Map(),
  };
  for (const [done, past] of missing.entries()) {
    context.signal?.throwIfAborted();
    const description = describe(described, past, idOf(past, tables));
    onRun?.(new Date(past.untilMs).toISOString(), done, missing.length);
    await recordPastRun(backfill, description, past);
  }
  return { ...report, unjudged: countUnjudged(backfill.unjudged) };
}

/** It ended before the first checked run, and has some table at an earlier version than that run saw. */
function isBefore(past: PastRun, first: RunRecord, nodes: NodeRecord[], tables: VersionedNode[]): boolean {
  const isEarlier = ({ node, tableId }: VersionedNode): boolean => {
    const pin = versionOf(nodes.find(({ name }) => name === node)?.pin ?? null);
    if (pin?.tableId !== tableId) return true;
    return (past.states.get(node)?.through ?? -1) < pin.version;
  };
  const loaded = tables.filter(({ commits }) => commits.length > 0);
  return past.untilMs < Date.parse(first.startedAt) && loaded.some(isEarlier);
}

/** From the run's last commit, so it is the same in any history and for any copy of the table. */
function idOf({ last, states }: PastRun, tables: VersionedNode[]): string {
  const { tableId } = tables.find(({ node }) => node === last)!;
  const table = createHash('sha256').update(`${tableId} ${last}`).digest('hex').slice(0, 6);
  return `backfill-${table}-v${versionName(states.get(last)!.pins[0])}`;
}

function describe(described: DescribedRun, { untilMs, states }: PastRun, id: string): DescribedRun {
  const nodes = described.run.nodes.map((node) => ({
    ...node,
    version: versionName(states.get(node.name)?.pins[0]) ?? undefined,
  }));
  return { ...described, run: { ...described.run, id, startedAt: new Date(untilMs).toISOString(), nodes } };
}

function noVersionedTable(pipeline: string, leftOut: BackfillReport['leftOut']): DriftlineError {
  const broken = leftOut.find(({ reason }) => reason.code !== 'not_delta');
  if (broken) return new DriftlineError(broken.reason.code, `${broken.node}: ${broken.reason.message}`);
  return new DriftlineError(
    'no_delta_table',
    `No node of ${pipeline} has a Delta or Iceberg table, and other tables keep no past versions. ` +
      'Run "driftline check" after each run, and the history grows from there.',
  );
}
