import { join, literal, sql, type Sql } from '#engine';
import { INFINITE_NANOS, isExactNumber, isWideDecimal, type PlannedColumn } from '#model';
import { both, changedIn, field, sideValueOf, type Both, type Connection, type Dialect } from '#query';
import type { Edits } from './claim.js';

/** A column's two sides as quantities. */
export interface Measures {
  near: Both<Sql>;
  /** The same without loss, where the type allows it. Times are in nanoseconds. NULL for what does not fit. */
  exact?: Both<Sql>;
  isTime: boolean;
}

export function measuresOf(column: PlannedColumn, dialect: Dialect): Measures | undefined {
  const { form } = column;
  const of = (measure: (value: Sql) => Sql): Both<Sql> => both((side) => measure(sideValueOf(column, side)));
  if (form.kind === 'float') return { near: of((value) => sql`${value}::double`), isTime: false };
  if (form.kind === 'mixed') return { near: of((value) => field(value, 0)), isTime: false };
  if (isExactNumber(form) && !isWideDecimal(form)) {
    const exact = of((value) => dialect.roomy(value, form));
    return { near: of((value) => sql`${value}::double`), exact, isTime: false };
  }
  if (form.kind !== 'date' && form.kind !== 'timestamp' && form.kind !== 'time') return undefined;
  const exact = of((value) => {
    const moment = sql`(${dialect.nanos(value, form)})`;
    return sql`(case when abs(${moment}) < ${literal(INFINITE_NANOS)} then ${moment} end)`;
  });
  return { near: both((side) => sql`${exact[side]}::double`), exact, isTime: true };
}

/** One finite change of a quantity. `step` is the exact difference, where there is one. */
export interface Move {
  /** The column's. */
  id: number;
  before: number;
  after: number;
  step: string | null;
}

const SAMPLE_ROWS = 200;

/** Some of each column's changes, from which to guess a factor or a step. */
export async function sampleMoves(connection: Connection, { only, columns }: Edits): Promise<Move[]> {
  const { dialect } = connection;
  const samples = columns.flatMap(({ column }) => {
    const measures = measuresOf(column, dialect);
    if (!measures) return [];
    const { near, exact } = measures;
    const step = exact ? dialect.attempt(sql`${exact.right} - ${exact.left}`) : sql`null`;
    const sides = [sideValueOf(column, 'left'), sideValueOf(column, 'right')];
    const finite = only(
      sides,
      sql`${changedIn(column)} and ${dialect.isFinite(near.left)} and ${dialect.isFinite(near.right)}`,
    );
    return sql`(
      select ${literal(column.id)} as id, ${near.left} as before, ${near.right} as after, ${textOf(step, dialect)} as step
      from (${dialect.sample(sql`select * from ${finite}`, SAMPLE_ROWS)}))`;
  });
  if (samples.length === 0) return [];
  const moves = await connection.values(
    sql`select * from (${join(samples, sql` union all `)}) order by abs(before), before, after`,
  );
  return moves.map(({ id, before, after, step }) => ({
    id: Number(id),
    before: Number(before),
    after: Number(after),
    step: typeof step === 'string' ? step : null,
  }));
}

export const textOf = (number: Sql, dialect: Dialect): Sql => sql`(${number})::${dialect.scalarType({ kind: 'text' })}`;
