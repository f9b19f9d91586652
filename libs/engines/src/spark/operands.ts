import { literal, only, sql, type Engine, type Sql } from '#engine';
import { typeName, type ScalarType } from '#model';
import { engineType } from '#sources';
import { nanos } from '../duckdb/expressions.js';
import { instantNanos } from '../duckdb/user-sql/operand.js';
import { mapOperands, printExpression, type Expression } from '../duckdb/user-sql/syntax.js';
import { SPARK, whole } from './dialect.js';
import { sparkType } from './types.js';

export interface Constant {
  /** To be compared with a `comparable` column. */
  value: Sql;
  /** How the user wrote it: in the column's own type, in quotes, or in another type. */
  kind: 'own' | 'text' | 'other';
}

const EXACT_NUMBER = /^(U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|DECIMAL.*)$/;

/** Only a constant that a column of this type could hold, so that Spark never has to choose a type for the two. */
export async function constant(
  engine: Engine,
  node: Expression,
  type: ScalarType,
  refused: (what: string) => Error,
): Promise<Constant> {
  if (holds(node, (part) => part.class === 'COLLATE')) throw refused('COLLATE');
  const given = await printExpression(engine, node);
  const isMoment = type.kind === 'date' || type.kind === 'timestamp';
  const isNanos = type.kind === 'timestamp' && type.unit === 'ns';
  const typed = sql`try_cast(${given} as ${type.kind === 'timestamp' && type.zoned ? sql`timestamptz` : engineType(type)})`;
  const exact = isNanos ? instantNanos(given) : isMoment ? nanos(typed, type) : typed;
  const found = await engine.rows<{
    text: string | null;
    absent: boolean;
    fits: boolean;
    from: string;
    to: string;
  }>(sql`
    select (${exact})::varchar as text, ${given} is null as absent, typeof(${given}) as "from", typeof(${typed}) as "to",
      ${isNanos ? sql`true` : sql`try(${typed} = ${given})`} as fits`);
  const { text, absent, fits, from, to } = only(found);
  const kind = from === to || from.includes('NULL') ? 'own' : from === 'VARCHAR' ? 'text' : 'other';
  // Against any other type DuckDB would convert the column, which may lose something.
  const isAkin = isMoment
    ? /^(DATE|TIMESTAMP)/.test(from)
    : ['integer', 'decimal', 'float'].includes(type.kind) && EXACT_NUMBER.test(from);
  if (absent && (kind !== 'other' || isAkin)) return { value: sql`null`, kind };
  if (!fits || text === null || (kind === 'other' && !isAkin))
    throw refused(`${given.compile().text} as ${typeName(type)}`);
  if (isMoment) return { value: whole(BigInt(text)), kind };
  const spelled = literal(type.kind === 'float' ? text.replace('-nan', 'nan') : text);
  return { value: comparable(sql`${spelled}::${sparkType(type)}`, type), kind };
}

export function comparable(value: Sql, type: ScalarType): Sql {
  if (type.kind === 'date' || type.kind === 'timestamp') return SPARK.nanos(value, type);
  // Given a bare column, Spark skips files by statistics that do not count NaN. The sum also makes -0.0 into 0.0.
  return type.kind === 'float' ? sql`(${value} + 0::${sparkType(type)})` : value;
}

export function holds(node: Expression, test: (part: Expression) => boolean): boolean {
  let found = test(node);
  mapOperands(node, (part) => ((found ||= holds(part, test)), part));
  return found;
}
