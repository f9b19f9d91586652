import { join, literal, name, sql, type Sql } from '#engine';
import { isWideDecimal, MAX_DECIMAL_DIGITS, type DataType } from '#model';
import { field, unlessNull } from '#query';
import { eachItem, nanos } from '../expressions.js';
import { invalidExpression, type Usage } from './usage.js';

/** A value of a `Table.relation` as a user's SQL expects it: with its fields' real names, and a zone if it has one. */
export function operand(value: Sql, type: DataType, usage: Usage): Sql {
  switch (type.kind) {
    case 'null':
      return sql`null`;
    case 'list':
      return eachItem(value, (item) => operand(item, type.element, usage));
    case 'map': {
      const entry = (item: Sql): Sql =>
        sql`{'key': ${operand(sql`${item}['key']`, type.key, usage)}, 'value': ${operand(sql`${item}['value']`, type.value, usage)}}`;
      return sql`map_from_entries(${eachItem(sql`map_entries(${value})`, entry)})`;
    }
    case 'struct': {
      const fields = type.fields.map(
        (inner, index) => sql`${name(inner.name || ' ')} := ${operand(field(value, index), inner.type, usage)}`,
      );
      return unlessNull(value, sql`struct_pack(${join(fields)})`);
    }
    case 'decimal':
      if (!isWideDecimal(type)) return value;
      if (type.scale > MAX_DECIMAL_DIGITS)
        throw invalidExpression(usage, `cannot read more than ${MAX_DECIMAL_DIGITS} places`);
      return sql`${value}::decimal(${literal(MAX_DECIMAL_DIGITS)}, ${literal(type.scale)})`;
    case 'timestamp': {
      // Few of DuckDB's functions take zoned nanoseconds, and none takes wide ones.
      if (!type.wide && !type.zoned) return value;
      const whole = nanos(value, type);
      const micros = sql`(${whole} - (${whole} % 1000 + 1000) % 1000) // 1000`;
      const naive =
        type.unit !== 'ns'
          ? value
          : sql`coalesce(try(make_timestamp((${micros})::bigint)),
              case when ${whole} > 0 then timestamp 'infinity' when ${whole} < 0 then timestamp '-infinity' end)`;
      return type.zoned ? sql`${naive}::timestamptz` : naive;
    }
    default:
      return value;
  }
}

/** Any date, timestamp or text of one as `nanos`, with no limit on its range. Without an offset it is UTC. */
export function instantNanos(moment: Sql): Sql {
  const text = sql`${moment}::varchar`;
  const micros = sql`regexp_replace(${text}, '([.][0-9]{6})[0-9]+', '\\1')::timestamptz::timestamp`;
  const lastDigits = sql`rpad(regexp_extract(${text}, '[.][0-9]{6}([0-9]{1,3})', 1), 3, '0')::integer`;
  return sql`(${nanos(micros, { kind: 'timestamp', unit: 'us', zoned: false })} + ${lastDigits})`;
}
