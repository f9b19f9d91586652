import { changesValues, type Effect, type TableDiff } from '#model';
import { changesAnything } from '#replay';
import { covers, effectOf, EVERYTHING, outside, reachOf, united, within, type Reach } from './reach.js';

export interface Split {
  /** What only the edits can have done. */
  effect: Effect;
  /** What no edit can have done. */
  apart: Effect;
  /** What the edits or the inputs may have done. */
  mixed: Effect;
  /** The edits' reach, as it shows in the diff. */
  shown: (reach: Reach) => Reach;
}

/**
 * Shares out the differences of two tables where there is no replay. `edited` is what the edits can change, and
 * `drift` what the inputs' known differences can. `mayBeFresher` says that both sides read one table at different times.
 */
export function splitByLineage(diff: TableDiff, edited: Reach, drift: Reach, mayBeFresher: boolean): Split {
  const seen = effectOf(diff);
  const { mode, key = [] } = diff.rows ?? {};
  // A changed value shows as a removed and an added row where no key, or that very column, pairs the rows.
  const isUnpaired = (reach: Reach): boolean =>
    Math.min(seen.added, seen.removed) > 0 && (mode === 'multiset' || key.some((name) => covers(reach, name)));
  const shown = (reach: Reach): Reach => ({ ...reach, rows: reach.rows || isUnpaired(reach) });
  const [own, apart] = [within(seen, shown(edited)), outside(seen, shown(edited))];
  const hasOtherRows = edited.rows ? mayBeFresher && seen.added > seen.removed : seen.added !== seen.removed;
  const doubted = shown(united([drift, reachOf(apart), ...(hasOtherRows ? [EVERYTHING] : [])]));

  // Other rows give a table no other columns.
  const ofSchema = {
    ...outside(own, { columns: doubted.columns, rows: false }),
    added: 0,
    removed: 0,
    changed: 0,
    columns: [],
  };
  const values = outside(own, doubted);
  const { addedColumns, removedColumns, retypedColumns } = ofSchema;
  const mixed = within(own, doubted);
  return {
    effect: { ...values, addedColumns, removedColumns, retypedColumns },
    apart,
    mixed: changesValues(mixed) || !changesAnything(ofSchema) ? mixed : outside(mixed, EVERYTHING),
    shown,
  };
}
