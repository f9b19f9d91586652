import { comparisonsBefore, deleteComparisons, deleteMessages, deleteTicksBefore, eventsBefore } from '#history';
import {
  markPruned,
  pruneAlerts,
  pruneAudit,
  pruneLineageEvents,
  runScopes,
  scopesAwaitingPrune,
  type Scope,
} from '#history';
import { codeOf, type PruneReport } from '#model';
import type { Context } from '#pipeline';
import { policyOf, type Policy } from '#pipeline';
import { pruneFiles } from './prune-files.js';
import { pruneLedger } from './prune-ledger.js';
import { pruneRuns } from './prune-runs.js';
import { ago, CATCH_UP_MS, pages, remove, type Checked, type Pruning } from './pruning.js';

export interface PruneOptions {
  dryRun?: boolean;
  /** Hears what is being pruned, and what has been counted so far. */
  onStep?: (step: string, report: PruneReport) => void;
}

/**
 * Applies its own retention to every pipeline and environment. It works in short transactions, so it may run
 * beside checks or another pruning, and may be stopped at any point.
 */
export async function pruneHistory(context: Context, now: Date, options: PruneOptions = {}): Promise<PruneReport> {
  const { dryRun = false, onStep } = options;
  try {
    return await pass(begin(context, now, dryRun), onStep);
  } catch (error) {
    if (codeOf(error) !== 'store_full') throw error;
    // Even a deletion needs room in the database, so the expired files go before their records.
    const freed = await pass({ ...begin(context, now, true), deletesFiles: true }, onStep);
    const report = await pass(begin(context, now, false), onStep);
    return { ...report, files: report.files + freed.files, bytes: report.bytes + freed.bytes };
  }
}

/**
 * The same for the pipeline of one check, and without the service's records. Undefined where none of its runs has
 * expired, and then it has only read.
 */
export async function pruneChecked(
  context: Context,
  now: Date,
  checked: Checked,
  { dryRun }: { dryRun: boolean },
): Promise<PruneReport | undefined> {
  const pruning = { ...begin(context, now, dryRun), checked };
  const { report } = pruning;
  const policy = await policyOf(context, checked.scope);
  const removed = policy && (await pruneRuns(pruning, checked.scope, policy));
  if (!removed || report.runs + report.snapshots === 0) return undefined;
  await pruneLedger(pruning, checked.scope, removed);
  await pruneFiles(pruning);
  // What all pipelines share waits for the last of them to be pruned on purpose.
  if ((await context.history.read(scopesAwaitingPrune)).length > 0) return report;
  await pruneEvents(pruning);
  if (report.incidents === 0) return report;
  const policies = await policiesOf(context);
  await remove(pruning, (db) =>
    pruneAlerts(db, ago(pruning, Math.max(longest(pruning, policies, 'history'), CATCH_UP_MS))),
  );
  return report;
}

function begin(context: Context, now: Date, dryRun: boolean): Pruning {
  const counts = { runs: 0, snapshots: 0, findings: 0, incidents: 0, comparisons: 0, events: 0, files: 0, bytes: 0 };
  const report: PruneReport = { reportVersion: 1, dryRun, ...counts };
  return { ...context, now, report, released: new Set(), deletesFiles: !dryRun };
}

async function pass(pruning: Pruning, onStep: PruneOptions['onStep']): Promise<PruneReport> {
  const { report } = pruning;
  const policies = await policiesOf(pruning);
  for (const [done, [scope, policy]] of [...policies].entries()) {
    if (policy === undefined) {
      report.skipped = [...new Set([...(report.skipped ?? []), scope.pipeline])];
      continue;
    }
    onStep?.(`${scope.pipeline} (${done + 1} of ${policies.size})`, report);
    await pruneLedger(pruning, scope, await pruneRuns(pruning, scope, policy));
    await remove(pruning, (db) => markPruned(db, scope));
  }
  const [rowsAge, historyAge] = [longest(pruning, policies, 'rows'), longest(pruning, policies, 'history')];
  await pruneComparisons(pruning, ago(pruning, Math.min(rowsAge, historyAge)));
  await pruneEvents(pruning);
  onStep?.('stored files', report);
  await pruneFiles(pruning);
  const start = ago(pruning, Math.max(historyAge, CATCH_UP_MS));
  await remove(pruning, (db) => pruneAlerts(db, start));
  await remove(pruning, (db) => pruneAudit(db, start));
  await remove(pruning, (db) => deleteTicksBefore(db, start));
  await remove(pruning, (db) => pruneLineageEvents(db, ago(pruning, CATCH_UP_MS)));
  return report;
}

type Policies = Map<Scope, Policy | undefined>;

async function policiesOf(context: Context): Promise<Policies> {
  const policies: Policies = new Map();
  for (const scope of await context.history.read(runScopes)) policies.set(scope, await policyOf(context, scope));
  return policies;
}

/** What belongs to no one pipeline stays for as long as any asks, and one with no known policy may ask for ever. */
function longest({ config, now }: Pruning, policies: Policies, kind: 'rows' | 'history'): number {
  const all = policies.size === 0 ? [config.retention] : [...policies.values()];
  return Math.max(...all.map((policy) => policy?.[kind].maxAge ?? now.getTime()));
}

/** A comparison holds rows, so it lasts as long as they do. */
async function pruneComparisons(pruning: Pruning, time: Date): Promise<void> {
  for await (const ids of pages<string>(pruning, (db, last) => comparisonsBefore(db, time, last))) {
    await remove(pruning, (db) => deleteComparisons(db, ids, time));
    if (pruning.report.dryRun) for (const id of ids) pruning.released.add(id);
    pruning.report.comparisons += ids.length;
  }
}

/** Where only `driftline check` runs, nothing takes its events from the outbox. */
async function pruneEvents(pruning: Pruning): Promise<void> {
  const time = ago(pruning, CATCH_UP_MS);
  for await (const page of pages<{ pk: number | string }>(pruning, (db, last) => eventsBefore(db, time, last?.pk))) {
    await remove(pruning, (db) => deleteMessages(db, page));
    pruning.report.events += page.length;
  }
}
