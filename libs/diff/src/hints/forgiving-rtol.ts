import { sql, type Sql } from '#engine';
import { TINY_RTOLS, withRtol, type Counts, type Plan, type PlannedColumn } from '#model';
import { aggregateEach, changedIn, close, sideValueOf, type Connection } from '#query';

/** For each column of a table of `differences` whose changes are all tiny, the least `--rtol` that forgives them. */
export async function forgivingRtols(
  connection: Connection,
  plan: Plan,
  table: Sql,
  { changedByColumn }: Counts,
): Promise<Record<string, number>> {
  const isLeftBy = (column: PlannedColumn, rtol: number): Sql[] => {
    const tolerance = withRtol(column.tolerance, rtol);
    if (!tolerance) return [];
    const [left, right] = [sideValueOf(column, 'left'), sideValueOf(column, 'right')];
    const isClose = close(left, right, column.form, tolerance, connection.dialect);
    return [sql`count_if(${changedIn(column)} and not ${isClose})`];
  };
  const areNone = async (counts: Sql[]): Promise<boolean[]> => {
    const found = await aggregateEach(connection, counts, (count) => count, sql`${table} where outcome = 'changed'`);
    return found.map(([, count]) => Number(count) === 0);
  };

  const loosest = Math.max(...TINY_RTOLS);
  const floats = plan.values.filter(
    ({ name, tolerance }) => Object.hasOwn(changedByColumn, name) && withRtol(tolerance, loosest),
  );
  const isTiny = await areNone(floats.flatMap((column) => isLeftBy(column, loosest)));
  const tiny = floats.filter((_, index) => isTiny[index]);
  const forgiven = await areNone(tiny.flatMap((column) => TINY_RTOLS.flatMap((rtol) => isLeftBy(column, rtol))));
  return Object.fromEntries(
    tiny.map(({ name }, index) => [
      name,
      TINY_RTOLS.find((_, at) => forgiven[index * TINY_RTOLS.length + at]) ?? loosest,
    ]),
  );
}
