import { join, literal, name, sql, type Sql } from '#engine';
import { MAX_DECIMAL_DIGITS, type DataType } from '#model';
import { engineType, fieldAt } from './engine-type.js';

/** Turns a value as it was read into the `engineType` of its type. Undefined where a cast is enough. */
export type Decoder = (value: Sql, type: DataType) => Sql | undefined;

/**
 * A value of type `from` as the `engineType` of `to`. It is exact when `to` is what `widen` gave. Struct fields are
 * found by name, and those that `from` lacks are NULL unless `defaults` has their name.
 */
export function convert(
  value: Sql,
  from: DataType,
  to: DataType,
  decode: Decoder = () => undefined,
  defaults?: ReadonlyMap<string, Sql>,
): Sql {
  /** Undefined where a cast is enough. */
  function rebuild(value: Sql, from: DataType, to: DataType, depth: number): Sql | undefined {
    const inner = (part: Sql, partFrom: DataType, partTo: DataType): Sql =>
      cast(rebuild(part, partFrom, partTo, depth + 1) ?? part, partTo);
    const item = name(`item${depth}`);
    if (from.kind === 'null') return sql`null`;
    if (from.kind === 'list' && to.kind === 'list') {
      const element = rebuild(item, from.element, to.element, depth + 1);
      return element && sql`list_transform(${value}, lambda ${item}: ${cast(element, to.element)})`;
    }
    if (from.kind === 'map' && to.kind === 'map') {
      const [oldKey, oldValue] = [sql`struct_extract_at(${item}, 1)`, sql`struct_extract_at(${item}, 2)`];
      const newKey = rebuild(oldKey, from.key, to.key, depth + 1);
      const newValue = rebuild(oldValue, from.value, to.value, depth + 1);
      if (!newKey && !newValue) return undefined;
      const entry = sql`{'key': ${cast(newKey ?? oldKey, to.key)}, 'value': ${cast(newValue ?? oldValue, to.value)}}`;
      return sql`map_from_entries(list_transform(map_entries(${value}), lambda ${item}: ${entry}))`;
    }
    if (from.kind === 'struct' && to.kind === 'struct') {
      const struct = decode(value, from) ?? value;
      const fields = to.fields.map((field, index) => {
        const at = from.fields.findIndex((candidate) => candidate.name === field.name);
        const initial = at < 0 && defaults?.get(field.name);
        if (initial) return sql`${fieldAt(index)} := ${initial}`;
        const part = sql`struct_extract_at(${struct}, ${literal(at + 1)})`;
        return sql`${fieldAt(index)} := ${inner(part, from.fields[at]?.type ?? { kind: 'null' }, field.type)}`;
      });
      return sql`case when ${struct} is not null then struct_pack(${join(fields)}) end`;
    }
    const decoded = decode(value, from);
    return convertScalar(decoded ?? value, from, to) ?? decoded;
  }
  return cast(rebuild(value, from, to, 0) ?? value, to);
}

/** A partition value as the `engineType` of `type`. A timestamp with no offset is UTC. */
export function fromText(text: Sql, type: DataType): Sql {
  if (type.kind === 'binary') return sql`encode(${text})`;
  if (type.kind !== 'timestamp') return cast(text, type);
  // A cast straight to TIMESTAMP would drop the offset without applying it.
  if (type.unit !== 'ns') return sql`${text}::timestamptz::timestamp`;
  const nanos = sql`${text}::timestamptz_ns::timestamp_ns`;
  return type.wide ? sql`epoch_ns(${nanos})::hugeint` : nanos;
}

function cast(value: Sql, type: DataType): Sql {
  return sql`cast(${value} as ${engineType(type)})`;
}

function convertScalar(value: Sql, from: DataType, to: DataType): Sql | undefined {
  if (from.kind === 'binary' && to.kind === 'text') return sql`decode(${value})`;
  if (from.kind === 'text' && to.kind === 'binary') return sql`encode(${value})`;
  if (to.kind === 'decimal' && to.precision > MAX_DECIMAL_DIGITS) {
    const scale = from.kind === 'decimal' ? from.scale : 0;
    const padding = (scale === 0 && to.scale > 0 ? '.' : '') + '0'.repeat(to.scale - scale);
    // DuckDB writes a decimal that is all fraction as ".5".
    return sql`(regexp_replace((${value})::varchar, '^(-?)[.]', '\\10.') || ${literal(padding)})`;
  }
  if (to.kind === 'timestamp' && to.wide && from.kind !== 'text' && !(from.kind === 'timestamp' && from.wide)) {
    const isNanos = from.kind === 'timestamp' && from.unit === 'ns';
    const nanos = isNanos ? sql`epoch_ns(${value})::hugeint` : sql`epoch_us(${value})::hugeint * 1000`;
    // The infinities have no epoch. They take the place just past every finite timestamp.
    const infinity = sql`9223372036854775807000::hugeint`;
    return sql`case when isfinite(${value}) then ${nanos}
      when ${value} > date '1970-01-01' then ${infinity} when ${value} is not null then -${infinity} end`;
  }
  return undefined;
}

/** The text of a whole number, with a point before its last `scale` digits. */
export function digitsWithPoint(digits: Sql, scale: number): Sql {
  if (scale === 0) return digits;
  const padded = sql`regexp_replace(${digits}, '^(-?)', ${literal(`\\1${'0'.repeat(scale)}`)})`;
  return sql`regexp_replace(${padded}, ${literal(`^(-?)0*(\\d+)(\\d{${scale}})$`)}, '\\1\\2.\\3')`;
}
