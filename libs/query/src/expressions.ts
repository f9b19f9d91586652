import { join, literal, sql, type Sql } from '#engine';
import { INFINITE_NANOS, scaleOf, type NumberType, type ScalarType } from '#model';
import { fieldAt } from '#sources';

/** True when all conditions are. It nests as a balanced tree, so any number stays within DuckDB's depth limit. */
export function all(conditions: Sql[]): Sql {
  if (conditions.length < 2) return conditions[0] ?? sql`true`;
  const half = conditions.length >> 1;
  return sql`(${all(conditions.slice(0, half))} and ${all(conditions.slice(half))})`;
}

/** Exact equality: NULL equals NULL, NaN equals NaN and -0.0 equals 0.0, at any depth. */
export function same(left: Sql, right: Sql): Sql {
  return sql`(${left} is not distinct from ${right})`;
}

export function field(struct: Sql, index: number): Sql {
  return sql`${struct}[${literal(`f${index}`)}]`;
}

export function struct(fields: Sql[]): Sql {
  return sql`struct_pack(${join(fields.map((value, index) => sql`${fieldAt(index)} := ${value}`))})`;
}

export function unlessNull(source: Sql, result: Sql): Sql {
  return sql`case when ${source} is not null then ${result} end`;
}

/** `change` may refer only to its item, which hides the item of an enclosing list. */
export function eachItem(list: Sql, change: (item: Sql) => Sql): Sql {
  return sql`list_transform(${list}, lambda item: ${change(sql`item`)})`;
}

/** A bare literal would be read as a decimal, and rounded twice. */
export function double(constant: number): Sql {
  return sql`${literal(String(constant))}::double`;
}

export function bignum(constant: bigint): Sql {
  return sql`${literal(String(constant))}::bignum`;
}

/** A number times 10^`scale`, as a whole number of any width. `scale` is at least the type's own. */
export function unscaled(number: Sql, type: NumberType, scale: number): Sql {
  return sql`(replace(${number}::varchar, '.', '') || ${literal('0'.repeat(scale - scaleOf(type)))})::bignum`;
}

/** A date, time or timestamp as HUGEINT nanoseconds since 1970, or since midnight. */
export function nanos(moment: Sql, type: ScalarType): Sql {
  if (type.kind === 'time') return sql`epoch_ns(${moment})::hugeint`;
  if (type.kind === 'timestamp' && type.wide) return moment;
  const finite =
    type.kind !== 'timestamp'
      ? sql`(${moment} - date '1970-01-01')::hugeint * 86400000000000`
      : type.unit === 'ns'
        ? sql`epoch_ns(${moment})::hugeint`
        : sql`epoch_us(${moment})::hugeint * 1000`;
  return sql`case
    when isfinite(${moment}) then ${finite}
    when ${moment} > '1970-01-01' then ${literal(INFINITE_NANOS)}
    when ${moment} is not null then ${literal(-INFINITE_NANOS)} end`;
}
