import { only, sql, type Engine, type Sql } from '#engine';
import type { Explanation, PlannedColumn } from '#model';
import { both, changedIn, sideValueOf } from '#query';

const OF_VALUES = new Set(['nulled', 'filled', 'caseChanged', 'trimmed', 'rounded', 'shifted', 'scaled']);

/** What an explanation that holds in all of a column's changed rows says of them, such as `multiplied by 100`. */
export function explained(name: string, rows: number, explanations: Explanation[]): string | undefined {
  const found = explanations.find((one) => one.column === name && one.rows === rows && OF_VALUES.has(one.pattern));
  return /^ (?:was )?(.*?) in (?:all )?[\d,]+ rows?/.exec(found?.message.slice(name.length) ?? '')?.[1];
}

/**
 * The numbers that grew by one factor, give or take a hundredth, in all their changed rows. No exact factor fits where
 * both versions round their result. `pairs` is in the shape of a table of differences.
 */
export async function roughFactors(engine: Engine, columns: PlannedColumn[], pairs: Sql): Promise<Map<string, string>> {
  const factors = new Map<string, string>();
  for (const column of columns) {
    if (column.masked || !['integer', 'float', 'decimal'].includes(column.form.kind)) continue;
    const { left, right } = both((side) => sql`try_cast(${sideValueOf(column, side)} as double)`);
    const found = await engine.rows<{ factor: number; fits: boolean | null }>(sql`
      select median(ratio) as factor,
        count(ratio) = count(*) and count(distinct before) >= 8 and max(ratio) - min(ratio) <= 0.01 * abs(median(ratio)) as fits
      from (select ${left} as before, ${right} / nullif(${left}, 0) as ratio from ${pairs} where ${changedIn(column)})`);
    const { factor, fits } = only(found);
    if (!fits || !Number.isFinite(factor) || factor === 0 || Math.abs(factor - 1) < 0.05) continue;
    factors.set(column.name, `multiplied by about ${Number(factor.toPrecision(4))}`);
  }
  return factors;
}
