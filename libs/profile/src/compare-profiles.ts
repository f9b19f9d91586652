import { isDeepStrictEqual } from 'node:util';
import { diffSchemas, sameType, schemaChanged, settingsUsed, tableDiffOf } from '#model';
import type { ColumnProfile, DiffOptions, NumericProfile, Problem, Profile, TableDiff, TableSide } from '#model';
import { sourceOf } from '#sources';
import { hasExactSum } from './numeric.js';

export interface ProfiledSide {
  side: TableSide;
  profile: Profile;
}

/** A sum of doubles is trusted to this share of the magnitudes that went into it. */
const SUM_NOISE = 1e-12;

/**
 * What two profiles show when the rows are gone. They can prove that tables differ, but never that they are identical.
 * A `statistics_differ` warning names each column that proves it, and gives none of its values.
 */
export function compareProfiles(
  name: string,
  left: ProfiledSide,
  right: ProfiledSide,
  options: DiffOptions,
): TableDiff {
  const schema = diffSchemas(left.profile.columns, right.profile.columns);
  // A CSV column's type is inferred from its values, so it moves as they grow.
  if ([left, right].some(({ side }) => sourceOf(side).types === 'inferred')) schema.retyped = [];
  schema.retyped = schema.retyped.filter(({ name: column }) => !isGuessed(left, column) && !isGuessed(right, column));
  const sameCount = left.profile.rows === right.profile.rows;
  const warnings = sameCount ? columnWarnings(left.profile, right.profile, options) : [];
  const settings = settingsUsed(options, 'profile');
  const known = { name, basis: 'profile' as const, left: left.side, right: right.side, schema, settings, warnings };
  if (schemaChanged(schema) || !sameCount || warnings.length > 0) return tableDiffOf({ ...known, status: 'different' });
  const skippedReason = 'The rows are not available. The profiles agree, which does not prove that the rows do.';
  return tableDiffOf({ ...known, status: 'skipped', skippedReason });
}

/** The writer of a Parquet file guesses the type of a column that holds only NULL. */
function isGuessed({ side, profile: { rows, columns } }: ProfiledSide, column: string): boolean {
  return (
    sourceOf(side).types === 'written' &&
    rows > 0 &&
    columns.some(({ name, nulls }) => name === column && nulls === rows)
  );
}

function columnWarnings(left: Profile, right: Profile, { exclude = [] }: DiffOptions): Problem[] {
  const leftColumns = new Map(left.columns.map((column) => [column.name, column]));
  return right.columns.flatMap((after) => {
    const before = leftColumns.get(after.name);
    if (!before || exclude.includes(after.name)) return [];
    // Only the count of NULLs means the same under two types.
    const isAlike = sameType(before.type, after.type);
    const statistics = differingStatistics(before, after).filter((statistic) => isAlike || statistic === 'nulls');
    if (statistics.length === 0) return [];
    return [{ code: 'statistics_differ', message: `Column "${after.name}" differs in: ${statistics.join(', ')}.` }];
  });
}

// A statistic that one side lacks proves nothing: the column may have been masked then.
function differingStatistics(before: ColumnProfile, after: ColumnProfile): string[] {
  const differ = (one: unknown, other: unknown): boolean =>
    one !== null && other !== null && !isDeepStrictEqual(one, other);
  const verdicts = {
    nulls: before.nulls !== after.nulls,
    'distinct values': before.distinctIsExact && after.distinctIsExact && before.distinct !== after.distinct,
    minimum: differ(before.min, after.min),
    maximum: differ(before.max, after.max),
    'commonest values': before.top.length > 0 && after.top.length > 0 && differ(before.top, after.top),
    sum:
      before.numeric !== null &&
      after.numeric !== null &&
      sumsDiffer(before.numeric, after.numeric, !hasExactSum(after.type)),
  };
  return Object.entries(verdicts).flatMap(([statistic, differs]) => (differs ? [statistic] : []));
}

function sumsDiffer(before: NumericProfile, after: NumericProfile, isRounded: boolean): boolean {
  const noise = isRounded ? (SUM_NOISE * Math.abs(after.mean) + SUM_NOISE * after.stddev) * after.count : 0;
  return before.count !== after.count || Math.abs(before.sum - after.sum) > noise;
}
