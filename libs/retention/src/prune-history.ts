import { comparisonsBefore, deleteComparisons, deleteMessages, deleteTicksBefore, eventsBefore } from '#history';
import { pruneAlerts, pruneAudit, pruneLineageEvents, runScopes } from '#history';
import { codeOf, type PruneReport } from '#model';
import type { Context } from '#pipeline';
import { policyOf, type Policy } from '#pipeline';
import { pruneFiles } from './prune-files.js';
import { pruneLedger } from './prune-ledger.js';
import { pruneRuns } from './prune-runs.js';
import { ago, CATCH_UP_MS, pages, remove, type Pruning } from './pruning.js';

/**
 * Applies its own retention to every pipeline and environment. It works in short transactions, so it may run
 * beside checks or another pruning, and may be stopped at any point.
 */
export async function pruneHistory(context: Context, now: Date, { dryRun = false } = {}): Promise<PruneReport> {
  try {
    return await pass(context, now, dryRun, !dryRun);
  } catch (error) {
    if (codeOf(error) !== 'store_full') throw error;
    // Even a deletion needs room in the database, so the expired files go before their records.
    const freed = await pass(context, now, true, true);
    const report = await pass(context, now, false, true);
    return { ...report, files: report.files + freed.files, bytes: report.bytes + freed.bytes };
  }
}

async function pass(context: Context, now: Date, dryRun: boolean, deletesFiles: boolean): Promise<PruneReport> {
  const counts = { runs: 0, snapshots: 0, findings: 0, incidents: 0, comparisons: 0, events: 0, files: 0, bytes: 0 };
  const report: PruneReport = { reportVersion: 1, dryRun, ...counts };
  const pruning: Pruning = { ...context, now, report, released: new Set(), deletesFiles };
  const policies: Pick<Policy, 'rows' | 'history'>[] = [];
  for (const scope of await context.history.read(runScopes)) {
    const policy = await policyOf(context, scope);
    if (policy === undefined) {
      report.skipped = [...new Set([...(report.skipped ?? []), scope.pipeline])];
      continue;
    }
    policies.push(policy);
    await pruneLedger(pruning, scope, await pruneRuns(pruning, scope, policy));
  }
  // What belongs to no one pipeline stays for as long as any asks.
  if (policies.length === 0) policies.push(context.config.retention);
  const longest = (kind: 'rows' | 'history'): number =>
    report.skipped ? now.getTime() : Math.max(...policies.map((policy) => policy[kind].maxAge));
  await pruneComparisons(pruning, ago(pruning, Math.min(longest('rows'), longest('history'))));
  await pruneEvents(pruning);
  await pruneFiles(pruning);
  const start = ago(pruning, Math.max(longest('history'), CATCH_UP_MS));
  await remove(pruning, (db) => pruneAlerts(db, start));
  await remove(pruning, (db) => pruneAudit(db, start));
  await remove(pruning, (db) => deleteTicksBefore(db, start));
  await remove(pruning, (db) => pruneLineageEvents(db, ago(pruning, CATCH_UP_MS)));
  return pruning.report;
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
