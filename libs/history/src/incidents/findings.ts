import { In, IsNull } from 'typeorm';
import { insertRows, updateRows, type Db } from '../database/database.js';
import { Findings, Incidents } from '../entities.js';
import type { FindingRecord, IncidentRecord, Scope, Unsaved } from '../records.js';
import { scopeOf } from '../runs/runs.js';
import { select } from '../database/select.js';

export function openFindings(db: Db, scope: Scope): Promise<FindingRecord[]> {
  return db.find(Findings, { where: { ...scopeOf(scope), resolution: IsNull() }, order: { pk: 'ASC' } });
}

/** The findings that `run` was the last to raise, and that were closed without being seen to be mended. */
export function unmendedFindings(db: Db, scope: Scope, lastRun: string): Promise<FindingRecord[]> {
  return db.findBy(Findings, { ...scopeOf(scope), lastRun, resolution: In(['accepted', 'removed']) });
}

/** A finding, with the starts of the first and the last run that raised it. That of a pruned run is empty. */
export interface FindingSpan extends Pick<FindingRecord, 'finding' | 'resolution' | 'lastRun'> {
  firstStart: string;
  lastStart: string;
}

/** The findings that are open, or were raised by a run that started at `since` or later. Oldest first. */
export async function findingsSince(db: Db, scope: Scope, since: string): Promise<FindingSpan[]> {
  const startOf = (run: string): string => `coalesce((
    select "startedAt" from runs where pipeline = :pipeline and environment = :environment and id = f."${run}"), '')`;
  const rows = await select<Omit<FindingSpan, 'finding'> & { finding: string }>(
    db,
    `select finding, resolution, "lastRun", ${startOf('openedRun')} as "firstStart", ${startOf('lastRun')} as "lastStart"
     from findings f where pipeline = :pipeline and environment = :environment and (resolution is null or "lastRun" in (
       select id from runs where pipeline = :pipeline and environment = :environment and "startedAt" >= :since))
     order by pk`,
    { ...scopeOf(scope), since },
  );
  return rows.map((row) => ({ ...row, finding: JSON.parse(row.finding) }));
}

export function findIncident(db: Db, id: string): Promise<IncidentRecord | null> {
  return db.findOneBy(Incidents, { id });
}

export function findFindings(
  db: Db,
  where: { id: string } | { incidentId: string } | (Scope & { lastRun: string }),
): Promise<FindingRecord[]> {
  return db.findBy(Findings, where);
}

export function openIncidents(db: Db, scope: Scope): Promise<IncidentRecord[]> {
  return db.findBy(Incidents, { ...scopeOf(scope), resolution: IsNull() });
}

/** Inserts those that are new, and updates the others. */
export async function saveFindings(
  db: Db,
  findings: readonly (Unsaved<FindingRecord> | FindingRecord)[],
): Promise<void> {
  for (const finding of findings) if ('pk' in finding) await updateRows(db, Findings, { pk: finding.pk }, finding);
  await insertRows(
    db,
    Findings,
    findings.filter((finding) => !('pk' in finding)),
  );
}

export async function saveIncidents(
  db: Db,
  incidents: readonly (Unsaved<IncidentRecord> | IncidentRecord)[],
): Promise<void> {
  for (const incident of incidents)
    if ('pk' in incident) await updateRows(db, Incidents, { pk: incident.pk }, incident);
  await insertRows(
    db,
    Incidents,
    incidents.filter((incident) => !('pk' in incident)),
  );
}
