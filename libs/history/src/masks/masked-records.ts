import { In, Not } from 'typeorm';
import type { RunStatus } from '#model';
import { updateRows, type Db } from '../database/database.js';
import { Deliveries } from '../messages/deliveries.js';
import { Findings, Incidents, Nodes, Runs } from '../entities.js';
import type { FindingRecord, IncidentRecord, NodeRecord, RunRecord, Scope } from '../records.js';
import { scopeOf } from '../runs/runs.js';
import { select } from '../database/select.js';

/** Up to `take` runs of one pipeline and environment whose verdicts were stored without some of these masks. */
export async function runsLackingMasks(db: Db, terms: readonly string[], take: number): Promise<RunRecord[]> {
  const lists = await select<{ masks: string }>(db, 'select distinct masks from runs');
  for (const { masks } of lists) {
    const held = new Set<string>(JSON.parse(masks));
    if (terms.every((term) => held.has(term))) continue;
    const runs = await db
      .createQueryBuilder(Runs, 'run')
      .where({ status: Not<RunStatus>('pending') })
      .andWhere('run.masks = :masks', { masks })
      .orderBy({ 'run.pipeline': 'ASC', 'run.environment': 'ASC', 'run.startedAt': 'DESC' })
      .limit(take)
      .getMany();
    const [first] = runs;
    if (first) return runs.filter((run) => run.pipeline === first.pipeline && run.environment === first.environment);
  }
  return [];
}

export async function saveMasked(
  db: Db,
  { uuid }: Pick<NodeRecord, 'uuid'>,
  changes: Pick<NodeRecord, 'carries' | 'proof'>,
): Promise<void> {
  await updateRows(db, Nodes, { uuid }, changes);
}

/** Every finding and incident of a pipeline, open or not. */
export async function ledgerOf(
  db: Db,
  scope: Scope,
): Promise<{ findings: FindingRecord[]; incidents: IncidentRecord[] }> {
  const where = scopeOf(scope);
  const findings = await db.find(Findings, { where, order: { pk: 'ASC' } });
  return { findings, incidents: await db.findBy(Incidents, where) };
}

/** Gives the alerts of an incident that may yet be sent a new summary, and their findings new messages, by id. */
export async function rewordDeliveries(
  db: Db,
  incidentId: string,
  summary: string,
  messages: ReadonlyMap<string, string>,
): Promise<void> {
  for (const { id, alert } of await db.findBy(Deliveries, { incidentId, status: In(['pending', 'standing']) })) {
    const findings = alert.findings.map((finding) => ({ ...finding, message: messages.get(finding.id) ?? '' }));
    await updateRows(db, Deliveries, { id }, { alert: { ...alert, summary, findings } });
  }
}
