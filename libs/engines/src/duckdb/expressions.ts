import { join, literal, sql, type Sql } from '#engine';
import { INFINITE_NANOS, scaleOf, type NumberType, type ScalarType } from '#model';
import { fieldAt } from '#sources';

export function struct(fields: Sql[]): Sql {
  return sql`struct_pack(${join(fields.map((value, index) => sql`${fieldAt(index)} := ${value}`))})`;
}

/** `change` may refer only to its item, which hides the item of an enclosing list. */
export function eachItem(list: Sql, change: (item: Sql) => Sql): Sql {
  return sql`list_transform(${list}, lambda item: ${change(sql`item`)})`;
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
