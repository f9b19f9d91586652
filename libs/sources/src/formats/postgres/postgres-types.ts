import { literal, sql, type Sql } from '#engine';
import type { DataType, Problem } from '#model';
import type { ExtractColumn } from '../../database/extract.js';
import { freeNumericType } from '../../database/free-numeric.js';
import { engineType } from '../../types/engine-type.js';
import type { PostgresColumn } from './postgres-catalog.js';

const TYPES = new Map<string | null, DataType>([
  ['bool', { kind: 'boolean' }],
  ['int2', { kind: 'integer', bits: 16, signed: true }],
  ['int4', { kind: 'integer', bits: 32, signed: true }],
  ['int8', { kind: 'integer', bits: 64, signed: true }],
  ['float4', { kind: 'float', bits: 32 }],
  ['float8', { kind: 'float', bits: 64 }],
  ['bytea', { kind: 'binary' }],
  ['uuid', { kind: 'uuid' }],
  ['date', { kind: 'date' }],
  ['time', { kind: 'time', unit: 'us' }],
  ['timestamp', { kind: 'timestamp', unit: 'us', zoned: false }],
  ['timestamptz', { kind: 'timestamp', unit: 'us', zoned: true }],
  ['interval', { kind: 'interval' }],
]);

/** The type of a column's values, or of its arrays' elements. Undefined for a numeric with no precision. */
export function declaredType({ baseType, modifier }: PostgresColumn): DataType | undefined {
  if (baseType !== 'numeric') return TYPES.get(baseType) ?? { kind: 'text' };
  if (modifier < 0) return undefined;
  // The scale has eleven bits and a sign. Since PostgreSQL 15 it may be negative, or exceed the precision.
  const [precision, scale] = [(modifier - 4) >> 16, (((modifier - 4) & 0x7ff) ^ 1024) - 1024];
  return { kind: 'decimal', precision: Math.max(precision, precision - scale, scale), scale: Math.max(scale, 0) };
}

/** What a column's values turned out to be. */
export interface Survey {
  /** Some value is beyond the declared type: a numeric NaN, an infinite interval, a year past 294,246. */
  unfit?: boolean | null;
  whole?: number | null;
  fraction?: number | null;
}

export interface TypedColumn {
  column: ExtractColumn;
  warning?: Problem;
}

/** A column under the type that holds all its values. They lie `depth` deep in lists. */
export function typedColumn(
  source: PostgresColumn & { depth: number },
  { unfit, whole, fraction }: Survey,
): TypedColumn {
  const { name, depth } = source;
  const columnOf = (element: DataType): ExtractColumn => ({ name, type: listsOf(element, depth) });
  const asText = (holds: string): TypedColumn => ({
    column: columnOf({ kind: 'text' }),
    warning: { code: 'compared_as_text', message: `The column "${name}" holds ${holds}, so it is compared as text.` },
  });
  if (source.isArray && depth === 0)
    return asText('arrays whose dimensions vary or whose subscripts do not start at 1');
  if (unfit) return asText('NaN, an infinity or a value out of range');
  const type = declaredType(source);
  if (type) return { column: columnOf(type) };
  const digits = { whole: whole ?? 0, fraction: fraction ?? 0 };
  return { column: { ...columnOf(freeNumericType(digits)), digits } };
}

function listsOf(element: DataType, depth: number): DataType {
  return depth === 0 ? element : { kind: 'list', element: listsOf(element, depth - 1) };
}

/** From the text that a session gives for a value to the `engineType` of `type`. */
export function parseValue(text: Sql, type: DataType): Sql {
  switch (type.kind) {
    case 'binary':
      return sql`from_hex(substr(${text}, 3))`;
    case 'date':
    case 'timestamp':
      return sql`regexp_replace(replace(${text}, '+00', ''), '^(\\S+)(.*) BC$', '\\1 (BC)\\2')::${engineType(type)}`;
    case 'interval':
      return parseInterval(text);
    default:
      return sql`${text}::${engineType(type)}`;
  }
}

/** From ISO 8601, such as `P1Y-2DT3.5S`. NULL for an infinite one. */
function parseInterval(text: Sql): Sql {
  const amount = (half: number, unit: string): Sql => sql`coalesce(nullif(
    regexp_extract(split_part(${text}, 'T', ${literal(half)}), ${literal(`(-?[\\d.]+)${unit}`)}, 1), ''), '0')`;
  return sql`case when starts_with(${text}, 'P') then
    to_months(${amount(1, 'Y')}::integer * 12 + ${amount(1, 'M')}::integer) + to_days(${amount(1, 'D')}::integer)
    + to_microseconds((${amount(2, 'H')}::bigint * 60 + ${amount(2, 'M')}::bigint) * 60000000
      + (${amount(2, 'S')}::decimal(18, 6) * 1000000)::bigint) end`;
}
