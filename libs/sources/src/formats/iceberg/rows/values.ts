import { join, literal, sql, type Sql } from '#engine';
import { FRACTION_DIGITS, withPoint, type DataType } from '#model';
import { partitionValue } from '../../../stored/relation.js';
import { engineType, fieldAt } from '../../../types/engine-type.js';
import type { PartitionValue } from '../metadata/manifests.js';
import type { IcebergField } from '../metadata/schema.js';

const DAY_MS = 86_400_000;

/** A manifest's value as the spec's "JSON single-value serialization" spells it. Undefined if it is not of this type. */
export function partitionText(value: PartitionValue, type: DataType): string | null | undefined {
  if (value === null) return null;
  if (Buffer.isBuffer(value)) {
    return type.kind === 'text'
      ? value.toString()
      : ['binary', 'uuid'].includes(type.kind)
        ? value.toString('hex')
        : undefined;
  }
  if (type.kind === 'binary') return typeof value === 'string' ? Buffer.from(value).toString('hex') : undefined;
  if (typeof value === 'string' || typeof value === 'boolean') return String(value);
  if (type.kind === 'float' || type.kind === 'integer') return Object.is(value, -0) ? '-0' : String(value);
  if (!Number.isInteger(Number(value))) return undefined;
  if (type.kind === 'decimal') return withPoint(String(BigInt(value)), type.scale);
  if (type.kind === 'date') return isoTime(Number(value) * DAY_MS)?.split('T')[0];
  if (type.kind !== 'time' && type.kind !== 'timestamp') return undefined;
  // An int is a date, from before the column was widened.
  if (typeof value === 'number') return isoTime(value * DAY_MS);
  const digits = FRACTION_DIGITS[type.unit];
  const perSecond = 10n ** BigInt(digits);
  const fraction = ((value % perSecond) + perSecond) % perSecond;
  const second = isoTime(Number((value - fraction) / perSecond) * 1000);
  const text = second && `${second}.${String(fraction).padStart(digits, '0')}`;
  return type.kind === 'time' ? text?.split('T')[1] : text && type.zoned ? `${text}+00:00` : text;
}

/** A scalar's default as text. Undefined where the JSON is no scalar. */
export function defaultText(json: unknown): string | null | undefined {
  if (json === null) return null;
  return typeof json === 'string' || typeof json === 'number' || typeof json === 'boolean' ? String(json) : undefined;
}

/** The value that such a text spells. */
export function constantOf(text: string | null, type: DataType): Sql {
  return text !== null && type.kind === 'binary' ? sql`unhex(${literal(text)})` : partitionValue(text, type);
}

/** A default of any type. The spec's "Default values". */
export function defaultOf(field: IcebergField, json: unknown, invalid: () => Error): Sql {
  const { type, parts } = field;
  const [first, second] = parts;
  if (json === null || !first) {
    const text = defaultText(json);
    if (text === undefined || (text !== null && type.kind === 'struct')) throw invalid();
    return constantOf(text, type);
  }
  function listOf(part: IcebergField, items: unknown): Sql {
    if (!Array.isArray(items)) throw invalid();
    return sql`[${join(items.map((item) => defaultOf(part, item, invalid)))}]::${engineType(part.type)}[]`;
  }
  if (typeof json !== 'object') throw invalid();
  const given = json as Record<string, unknown>;
  if (type.kind === 'list') return listOf(first, json);
  if (type.kind === 'map') return sql`map(${listOf(first, given.keys)}, ${listOf(second!, given.values)})`;
  const values = parts.map((part) => defaultOf(part, part.id in given ? given[part.id] : part.initial, invalid));
  return sql`struct_pack(${join(values.map((value, at) => sql`${fieldAt(at)} := ${value}`))})`;
}

/** To the second. */
function isoTime(timeMs: number): string | undefined {
  const date = new Date(timeMs);
  return Number.isNaN(date.getTime()) ? undefined : date.toISOString().slice(0, -5).replace(/^\+0*/, '');
}
