import type { DiffOptions } from '../diff-options.js';
import type { Problem } from '../error.js';
import { schemaChanged, type DiffSettings, type RowDiff, type TableDiff } from '../table-diff.js';
import type { Plan, Side } from './plan.js';
import { DEFAULT_ATOL, DEFAULT_RTOL } from './tolerance.js';

export type Counts = Pick<
  RowDiff,
  'added' | 'removed' | 'changed' | 'withinTolerance' | 'changedByColumn' | 'forgivingRtol'
>;

/** What a report says of the options that a diff on this basis used. */
export function settingsUsed(options: DiffOptions, basis: TableDiff['basis']): DiffSettings {
  const { where = null, exclude = [], tolerance: columns = {}, atol = DEFAULT_ATOL, rtol, decimals } = options;
  if (basis !== 'rows') return { where, exclude, tolerance: null };
  const relative = rtol === undefined ? { rtol: DEFAULT_RTOL.double, singleRtol: DEFAULT_RTOL.single } : { rtol };
  return { where, exclude, tolerance: { ...(decimals === undefined ? { ...relative, atol } : { decimals }), columns } };
}

export function verdictOf({
  left,
  right,
  schema,
  rows,
  warnings,
}: TableDiff): Pick<TableDiff, 'status' | 'skippedReason'> {
  const rowsDiffer = rows ? rows.added + rows.removed + rows.changed > 0 : left?.rows !== right?.rows;
  if (rowsDiffer || schemaChanged(schema)) return { status: 'different' };
  if (!rows) return { status: 'skipped', skippedReason: 'No column is left to compare.' };
  if (warnings.some(({ code }) => code === 'precision_lost')) {
    return { status: 'skipped', skippedReason: 'No difference was found, but some values could not be read exactly.' };
  }
  return { status: 'identical' };
}

export function rowDiffOf(
  plan: Plan,
  counts: Counts,
  unchanged: number,
  multiplicityChanged: number | undefined,
): RowDiff {
  const { added, removed, changed, withinTolerance, changedByColumn, forgivingRtol = {} } = counts;
  return {
    mode: plan.mode,
    key: plan.key.map((column) => column.name),
    added,
    removed,
    changed,
    unchanged,
    withinTolerance,
    changedByColumn,
    ...(Object.keys(forgivingRtol).length > 0 && { forgivingRtol }),
    ...(plan.mode === 'multiset' ? { multiplicityChanged } : percentMatching(plan, counts, changed + unchanged)),
  };
}

function percentMatching(plan: Plan, counts: Counts, paired: number): Pick<RowDiff, 'percentMatching'> {
  if (paired === 0 || plan.values.length === 0) return {};
  const changes = new Map(Object.entries(counts.changedByColumn));
  const names = plan.columns.filter((column) => !plan.key.includes(column)).map(({ name }) => name);
  const percents = names.map((name) => [name, (100 * (paired - (changes.get(name) ?? 0))) / paired] as const);
  return { percentMatching: Object.fromEntries(percents) };
}

export function duplicateKeys(key: string[], { left, right }: Record<Side, number>): Problem {
  return {
    code: 'duplicate_keys',
    message: `The key (${key.join(', ')}) is not unique. Keys that repeat: ${left} on the left, ${right} on the right. Their equal rows were paired first, and the rest in value order.`,
  };
}
