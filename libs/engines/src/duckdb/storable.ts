import { join, sql, type Engine, type Sql } from '#engine';
import { byName, isWideDecimal, type DataType, type Field, type ScalarType } from '#model';
import { field, unlessNull } from '#query';
import { digitsWithPoint } from '#sources';
import { asText } from './as-text.js';
import { eachItem, struct } from './expressions.js';

/** How a column's wide timestamps and intervals are stored, since no one Parquet type holds all of them. */
export type Encoding = 'native' | 'microseconds' | 'text';

/** The first encoding that loses nothing of a canonical column. `rows` follows `from`. */
export async function exactEncoding(engine: Engine, rows: Sql, value: Sql, type: DataType): Promise<Encoding> {
  for (const encoding of ['native', 'microseconds'] as const) {
    const tests = losses(value, type, encoding);
    if (tests.length === 0) return encoding;
    const [found] = await engine.rows<{ lost: boolean | null }>(
      sql`select bool_or(${join(tests, sql` or `)}) as lost from ${rows}`,
    );
    if (!found?.lost) return encoding;
  }
  return 'text';
}

/** A value in the canonical form of its own type, as what DuckDB writes to Parquet exactly. */
export function storable(value: Sql, type: DataType, encoding: Encoding): Sql {
  switch (type.kind) {
    case 'list':
      return eachItem(value, (item) => storable(item, type.element, encoding));
    case 'map': {
      const entry = (item: Sql): Sql =>
        struct([storable(field(item, 0), type.key, encoding), storable(field(item, 1), type.value, encoding)]);
      return sql`map_from_entries(${eachItem(value, entry)})`;
    }
    case 'struct':
      return unlessNull(value, struct(fieldsOf(value, type.fields).map((part) => storable(...part, encoding))));
    default:
      return storableLeaf(value, type, encoding);
  }
}

function storableLeaf(value: Sql, type: ScalarType, encoding: Encoding): Sql {
  if (type.kind === 'null') return sql`null::integer`;
  // DuckDB would write these as doubles.
  if (type.kind === 'integer' && type.bits === 128) return sql`${value}::varchar`;
  if (type.kind === 'decimal' && isWideDecimal(type)) return digitsWithPoint(sql`${value}::varchar`, type.scale);
  if (type.kind === 'interval') {
    const interval = sql`(to_months(${value}[1]::integer) + to_days(${value}[2]::integer) + to_microseconds(${value}[3]))`;
    return encoding === 'text' ? sql`${interval}::varchar` : interval;
  }
  if (type.kind !== 'timestamp') return value;
  if (!type.wide) return type.unit === 'ms' ? sql`${value}::timestamp_ms` : value;
  if (encoding === 'text') return asText(value, type);
  return encoding === 'native'
    ? sql`make_timestamp_ns(${value}::bigint)`
    : sql`make_timestamp((${value} // 1000)::bigint)`;
}

/** One condition for each part of a value that the encoding may fail to hold. */
function losses(value: Sql, type: DataType, encoding: Encoding): Sql[] {
  const inAnyItem = (tests: Sql[]): Sql[] => tests.map((test) => sql`list_bool_or(${eachItem(value, () => test)})`);
  switch (type.kind) {
    case 'list':
      return inAnyItem(losses(sql`item`, type.element, encoding));
    case 'map':
      return [type.key, type.value].flatMap((part, at) => inAnyItem(losses(field(sql`item`, at), part, encoding)));
    case 'struct':
      return fieldsOf(value, type.fields).flatMap((part) => losses(...part, encoding));
    case 'interval':
      // Parquet's interval is three unsigned 32-bit numbers, the last of them milliseconds.
      return [sql`(list_min(${value}) < 0 or ${value}[3] % 1000 <> 0 or ${value}[3] >= 4294967296000)`];
    case 'timestamp':
      if (!type.wide) return [];
      return encoding === 'native'
        ? [sql`abs(${value}) >= 9223286400000000000`]
        : [sql`(${value} % 1000 <> 0 or abs(${value}) >= 9223372022400000000000)`];
    default:
      return [];
  }
}

/** A canonical struct has its fields in name order. This gives them in the order of `fields`. */
function fieldsOf(value: Sql, fields: Field[]): [Sql, DataType][] {
  const names = fields.map(({ name }) => name).sort(byName);
  return fields.map(({ name, type }) => [field(value, names.indexOf(name)), type]);
}
