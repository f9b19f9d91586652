import {
  openFindings,
  openIncidents,
  saveFindings,
  saveIncidents,
  scopeOf,
  type Db,
  type RunRecord,
  type Scope,
} from '#history';
import { kindOf, type EventDraft, type Finding } from '#model';
import type { Ledger } from './incidents.js';

export async function loadLedger(db: Db, scope: Scope): Promise<Ledger> {
  return { findings: await openFindings(db, scope), incidents: await openIncidents(db, scope) };
}

/** Saves what `run` made of the open findings, and gives the events that tell of it. */
export async function saveLedger(db: Db, run: RunRecord, before: Ledger, after: Ledger): Promise<EventDraft[]> {
  await saveIncidents(db, after.incidents);
  await saveFindings(db, after.findings);
  const gistOf = (finding: Finding): string => finding.severity + kindOf(finding);
  const known = new Map(before.findings.map(({ id, finding }) => [id, gistOf(finding)]));
  return after.findings.flatMap(({ id, resolution, finding }): EventDraft[] => {
    if (resolution === null && known.get(id) === gistOf(finding)) return [];
    const change = resolution !== null ? 'resolved' : known.has(id) ? 'updated' : 'opened';
    return [
      {
        type: `driftline.finding.${change}`,
        subject: id,
        data: { ...finding, ...scopeOf(run), runId: run.id, resolution },
      },
    ];
  });
}
