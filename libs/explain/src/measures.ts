import { join, literal, sql, type Engine, type Sql } from '#engine';
import { INFINITE_NANOS, isExactNumber, isWideDecimal, scaleOf, type PlannedColumn } from '#model';
import { changedIn, sideValueOf } from '#query';
import { field, nanos } from '#query';
import { both, type Both } from '#query';
import type { Edits } from './claim.js';

/** A column's two sides as quantities. */
export interface Measures {
  near: Both<Sql>;
  /** The same without loss, where the type allows it. Times are in nanoseconds. NULL for what does not fit. */
  exact?: Both<Sql>;
  isTime: boolean;
}

export function measuresOf(column: PlannedColumn): Measures | undefined {
  const { form } = column;
  const of = (measure: (value: Sql) => Sql): Both<Sql> => both((side) => measure(sideValueOf(column, side)));
  if (form.kind === 'float') return { near: of((value) => sql`${value}::double`), isTime: false };
  if (form.kind === 'mixed') return { near: of((value) => field(value, 0)), isTime: false };
  if (isExactNumber(form) && !isWideDecimal(form)) {
    const type = form.kind === 'integer' ? sql`hugeint` : sql`decimal(38, ${literal(scaleOf(form))})`;
    const exact = of((value) => sql`try_cast(${value} as ${type})`);
    return { near: of((value) => sql`${value}::double`), exact, isTime: false };
  }
  if (form.kind !== 'date' && form.kind !== 'timestamp' && form.kind !== 'time') return undefined;
  const exact = of((value) => {
    const moment = sql`(${nanos(value, form)})`;
    return sql`(case when abs(${moment}) < ${literal(INFINITE_NANOS)} then ${moment} end)`;
  });
  return { near: both((side) => sql`${exact[side]}::double`), exact, isTime: true };
}

/** One finite change of a quantity. `step` is the exact difference, where there is one. */
export interface Move {
  before: number;
  after: number;
  step: string | null;
}

const SAMPLE_ROWS = 200;

/** Some of each column's changes, by column id, from which to guess a factor or a step. */
export async function sampleMoves(engine: Engine, { relation, columns }: Edits): Promise<Map<number, Move[]>> {
  const samples = columns.flatMap(({ column }) => {
    const measures = measuresOf(column);
    if (!measures) return [];
    const { near, exact } = measures;
    const step = exact ? sql`try(${exact.right} - ${exact.left})` : sql`null`;
    return sql`(
      select ${literal(column.id)} as id, ${near.left} as before, ${near.right} as after, ${step}::varchar as step
      from (
        from (
          select ${sideValueOf(column, 'left')}, ${sideValueOf(column, 'right')} from ${relation}
          where ${changedIn(column)} and isfinite(${near.left}) and isfinite(${near.right}))
        using sample reservoir(${literal(SAMPLE_ROWS)} rows) repeatable (1)))`;
  });
  const byColumn = new Map(columns.map(({ column }): [number, Move[]] => [column.id, []]));
  if (samples.length === 0) return byColumn;
  const moves = await engine.rows<Move & { id: number }>(
    sql`from (${join(samples, sql` union all `)}) order by abs(before), before, after`,
  );
  for (const move of moves) byColumn.get(move.id)!.push(move);
  return byColumn;
}
