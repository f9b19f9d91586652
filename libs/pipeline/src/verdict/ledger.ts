import {
  entryOf,
  openFindings,
  openIncidents,
  saveFindings,
  saveIncidents,
  scopeOf,
  whereaboutsOf,
  type Db,
  type RunRecord,
  type Scope,
} from '#history';
import { kindOf, type EventDraft, type Finding, type Whereabouts } from '#model';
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
  const found = new Map<string, Whereabouts>();
  const at = async (node: string): Promise<Whereabouts> => {
    const whereabouts = found.get(node) ?? (await whereaboutsOf(db, run, node));
    found.set(node, whereabouts);
    return whereabouts;
  };
  const incidents = new Map(after.incidents.map((incident) => [incident.id, incident]));
  const events: EventDraft[] = [];
  for (const { id, incidentId, resolution, finding } of after.findings) {
    if (resolution === null && known.get(id) === gistOf(finding)) continue;
    const change = resolution !== null ? 'resolved' : known.has(id) ? 'updated' : 'opened';
    const { owner = null, source = finding.source } = incidents.get(incidentId) ?? {};
    const incident = { owner, table: (await at(entryOf({ ...finding, source }))).table };
    events.push({
      type: `driftline.finding.${change}`,
      subject: id,
      data: { ...finding, ...scopeOf(run), ...(await at(finding.node)), incident, runId: run.id, resolution },
    });
  }
  return events;
}
