import { entity, primary, text } from '../database/columns.js';
import type { Db } from '../database/database.js';
import type { Scope } from '../records.js';
import { scopeOf } from '../runs/runs.js';

/** The pipelines that have runs from a release whose checks removed nothing, and have not been pruned since. */
export const AwaitingPrune = entity<Scope>('awaiting_prune', { pipeline: primary(text), environment: primary(text) });

export function scopesAwaitingPrune(db: Db): Promise<Scope[]> {
  return db.find(AwaitingPrune);
}

export async function markPruned(db: Db, scope: Scope): Promise<void> {
  await db.delete(AwaitingPrune, scopeOf(scope));
}
