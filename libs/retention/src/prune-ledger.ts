import { deleteResolved, findingKeysOf, resolvedBefore, storedRunIds } from '#history';
import type { LedgerTable, Resolved, Scope } from '#history';
import { ago, CATCH_UP_MS, pages, remove, type Pruning } from './pruning.js';

/** A resolved finding goes with the last run that raised it, and a resolved incident with its last finding. */
export async function pruneLedger(pruning: Pruning, scope: Scope, removedRuns: ReadonlySet<string>): Promise<void> {
  const { history, report } = pruning;
  const time = ago(pruning, CATCH_UP_MS);
  const resolved = (table: LedgerTable): AsyncIterable<Resolved[]> =>
    pages<Resolved>(pruning, (db, last) => resolvedBefore(db, table, scope, time, last?.pk));
  const drop = async (table: LedgerTable, records: Resolved[]): Promise<void> => {
    if (records.length > 0) await remove(pruning, (db) => deleteResolved(db, table, records));
    report[table] += records.length;
  };

  // A dry run still finds in the history what it has counted as removed.
  const removedFindings = new Set<number>();
  for await (const page of resolved('findings')) {
    const lastRuns = page.map(({ lastRun }) => lastRun);
    const stored = new Set(await history.read((db) => storedRunIds(db, scope, lastRuns)));
    const gone = page.filter(({ lastRun }) => !stored.has(lastRun) || removedRuns.has(lastRun));
    await drop('findings', gone);
    for (const { pk } of gone) removedFindings.add(pk);
  }
  for await (const page of resolved('incidents')) {
    const findings = await history.read((db) => findingKeysOf(db, page));
    const inUse = new Set(findings.filter(({ pk }) => !removedFindings.has(pk)).map(({ incidentId }) => incidentId));
    const gone = page.filter(({ id }) => !inUse.has(id));
    await drop('incidents', gone);
  }
}
