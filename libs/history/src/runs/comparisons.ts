import { LessThan } from 'typeorm';
import type { Comparison, DiffOptions, RuleLevel, TablePin } from '#model';
import { entity, integer, json, primary, text } from '../database/columns.js';
import { updateRows, type Db } from '../database/database.js';
import type { Scope } from '../records.js';
import { select } from '../database/select.js';

export type ComparisonRequest =
  | (Scope & { kind: 'runs'; from: string; to: string; node?: string })
  | (Scope & { kind: 'rows'; from: string; to: string; node: string })
  | {
      kind: 'tables';
      left: PinnedReference;
      right: PinnedReference;
      options: DiffOptions;
      roots: string[];
      /** Set where the rules judge the diff: those that win over the config's. */
      rules?: RuleLevel[];
    };

interface PinnedReference {
  /** As the request gave it. */
  reference: string;
  pin: TablePin;
}

export interface ComparisonRecord {
  /** A hash of all that the result depends on. It also holds any file that the result has in the snapshot store. */
  id: string;
  request: ComparisonRequest;
  state: Comparison<unknown>;
  status: Comparison<unknown>['status'];
  attempts: number;
  changedAt: string;
}

export const Comparisons = entity<ComparisonRecord>('comparisons', {
  id: primary(text),
  request: json,
  state: json,
  status: text,
  attempts: integer,
  changedAt: text,
});

export function findComparison(db: Db, id: string): Promise<ComparisonRecord | null> {
  return db.findOneBy(Comparisons, { id });
}

/** All that a request needs of it. */
export async function comparisonState(
  db: Db,
  id: string,
): Promise<Pick<ComparisonRecord, 'state' | 'changedAt'> | null> {
  const [row] = await select<{ state: string; changedAt: string }>(
    db,
    'select state, "changedAt" from comparisons where id = :id',
    { id },
  );
  return row ? { state: JSON.parse(row.state), changedAt: row.changedAt } : null;
}

/** Adds it as pending, or starts one that failed afresh. True for exactly one of the requests that race to do so. */
export async function startComparison(db: Db, id: string, request: ComparisonRequest): Promise<boolean> {
  const fresh = { request, state: { status: 'pending' as const }, attempts: 0, changedAt: new Date().toISOString() };
  // It goes in as failed, so that the one update decides the race on both databases.
  await db
    .createQueryBuilder()
    .insert()
    .into(Comparisons)
    .values({ id, ...fresh, status: 'error' } as never)
    .orIgnore()
    .execute();
  return (await updateRows(db, Comparisons, { id, status: 'error' }, { ...fresh, status: 'pending' })) === 1;
}

/** Changes a comparison only while it is pending. */
export async function updateComparison(db: Db, id: string, changes: Partial<ComparisonRecord>): Promise<boolean> {
  return (
    (await updateRows(
      db,
      Comparisons,
      { id, status: 'pending' },
      { ...changes, changedAt: new Date().toISOString() },
    )) === 1
  );
}

export function pendingComparisonsBefore(db: Db, changedAt: Date): Promise<ComparisonRecord[]> {
  return db.findBy(Comparisons, { status: 'pending', changedAt: LessThan(changedAt.toISOString()) });
}
