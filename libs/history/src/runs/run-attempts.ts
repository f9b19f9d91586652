import { updateRows, type Db } from '../database/database.js';
import { Findings, Incidents, Nodes, Runs } from '../entities.js';
import type { RunRecord } from '../records.js';
import { findRun, reportOf, scopeOf, updateRun } from './runs.js';

/**
 * Frees a run's id for its next attempt. The run becomes `ID~1`, or `ID~2` and so on, wherever the history names it.
 * The transaction holds the pipeline's lock.
 */
export async function retireAttempt(db: Db, run: RunRecord): Promise<string> {
  let attempt = 1;
  while (await findRun(db, run, `${run.id}~${attempt}`)) attempt++;
  const id = `${run.id}~${attempt}`;
  const scope = scopeOf(run);
  const report = await reportOf(db, run);
  await updateRun(db, run, { id, report: report && { ...report, run: { ...report.run, id } } });
  await updateRows(db, Runs, { ...scope, baselineId: run.id }, { baselineId: id });
  await updateRows(db, Nodes, { runPk: run.pk }, { runId: id });
  for (const column of ['openedRun', 'lastRun']) {
    await updateRows(db, Findings, { ...scope, [column]: run.id }, { [column]: id });
    await updateRows(db, Incidents, { ...scope, [column]: run.id }, { [column]: id });
  }
  return id;
}
