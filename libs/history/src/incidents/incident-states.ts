import { In } from 'typeorm';
import type { Db } from '../database/database.js';
import { Deliveries, type DeliveryRecord } from '../messages/deliveries.js';
import { Findings, Incidents } from '../entities.js';
import type { FindingRecord, IncidentRecord, Scope } from '../records.js';
import { scopeOf } from '../runs/runs.js';

export interface IncidentState {
  incident: IncidentRecord;
  findings: FindingRecord[];
  deliveries: DeliveryRecord[];
}

/** For a few hundred ids at most. An id that names no incident is left out. */
export async function incidentStates(db: Db, ids: readonly string[]): Promise<IncidentState[]> {
  const incidents = await db.find(Incidents, { where: { id: In(ids) }, order: { pk: 'ASC' } });
  const findings = await db.find(Findings, { where: { incidentId: In(ids) }, order: { pk: 'ASC' } });
  const deliveries = await db.find(Deliveries, { where: { incidentId: In(ids) }, order: { step: 'ASC' } });
  return incidents.map((incident) => ({
    incident,
    findings: findings.filter(({ incidentId }) => incidentId === incident.id),
    deliveries: deliveries.filter(({ incidentId }) => incidentId === incident.id),
  }));
}

/** The record of an incident in the pipeline where it began, and then those in the pipelines that it impacts. */
export async function incidentParts(db: Db, id: string): Promise<string[]> {
  const parts = await db.find(Incidents, { select: { pk: true, id: true }, where: { upstreamId: id } });
  return [id, ...parts.map((part) => part.id)];
}

/** Oldest first: those that are open, that resolved since a time, or that a route was told of but not of their end. */
export async function incidentsToReview(db: Db, resolvedSince: string, scope?: Scope): Promise<string[]> {
  const query = db
    .createQueryBuilder(Incidents, 'i')
    .select('i.id', 'id')
    .where(
      `("i"."resolvedAt" is null or "i"."resolvedAt" >= :resolvedSince or exists (
        select 1 from deliveries d where d."incidentId" = "i"."id" group by d.route
        having count(case when d.kind = 'resolved' then 1 end) = 0))`,
      { resolvedSince },
    );
  if (scope !== undefined) query.andWhere(scopeOf(scope));
  return (await query.orderBy('i.pk').getRawMany<{ id: string }>()).map(({ id }) => id);
}
