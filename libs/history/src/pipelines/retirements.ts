import type { Act } from '#model';
import { recordDeed } from '../service/audit.js';
import { entity, primary, text } from '../database/columns.js';
import { insertRows, type Db } from '../database/database.js';
import type { Scope } from '../records.js';
import { findRun, lockPipeline, scopeOf } from '../runs/runs.js';

type Retirement = Scope & { at: string };

export const Retirements = entity<Retirement>('retirements', {
  pipeline: primary(text),
  environment: primary(text),
  at: text,
});

/** A retirement ends by itself when the pipeline runs again. */
export const isRetired = (retiredAt: string | undefined, lastRun: { recordedAt: string } | null): boolean =>
  retiredAt !== undefined && (lastRun === null || lastRun.recordedAt <= retiredAt);

/** Says that a pipeline was meant to stop, or takes that back. Saying it twice changes nothing. */
export async function setRetired(db: Db, given: Scope, retired: boolean, act: Act): Promise<void> {
  const scope = scopeOf(given);
  await lockPipeline(db, scope.pipeline);
  const stored = await db.findOneBy(Retirements, scope);
  if (isRetired(stored?.at, await findRun(db, scope, 'latest')) === retired) return;
  await db.delete(Retirements, scope);
  if (retired) await insertRows(db, Retirements, [{ ...scope, at: act.now.toISOString() }]);
  await recordDeed(db, act, {
    ...scope,
    action: retired ? 'pipeline.retired' : 'pipeline.restored',
    target: scope.pipeline,
    summary: `${retired ? 'Retired' : 'Restored'} ${scope.pipeline}`,
  });
}

export const listRetirements = (db: Db): Promise<Retirement[]> => db.find(Retirements);
