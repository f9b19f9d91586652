import { z } from 'zod';

const TimeUnit = z.enum(['ms', 'us', 'ns']);
export type TimeUnit = z.infer<typeof TimeUnit>;

/** How many digits of a second each unit holds. */
export const FRACTION_DIGITS = { ms: 3, us: 6, ns: 9 };

const ScalarType = z.union([
  z.object({
    kind: z.enum(['null', 'boolean', 'text', 'binary', 'uuid', 'date', 'interval', 'geometry', 'variant']),
  }),
  z.object({ kind: z.literal('integer'), bits: z.literal([8, 16, 32, 64, 128]), signed: z.boolean() }),
  z.object({ kind: z.literal('float'), bits: z.literal([16, 32, 64]) }),
  z.object({
    kind: z.literal('decimal'),
    precision: z.int(),
    scale: z.int(),
    /** A length of time, as its exact number of seconds. */
    duration: z.boolean().optional(),
  }),
  z.object({ kind: z.literal('time'), unit: TimeUnit }),
  z.object({
    kind: z.literal('timestamp'),
    unit: TimeUnit,
    zoned: z.boolean(),
    /** Nanoseconds over a range that 64 bits cannot hold, as in Parquet's INT96. */
    wide: z.boolean().optional(),
  }),
]);

/** What a column holds, as its file or log declares it and whatever engine reads it. */
export type DataType =
  | z.infer<typeof ScalarType>
  | { kind: 'list'; element: DataType }
  | { kind: 'struct'; fields: Field[] }
  | { kind: 'map'; key: DataType; value: DataType };

export interface Field {
  name: string;
  type: DataType;
}

export const DataType: z.ZodType<DataType> = z
  .lazy(() =>
    z.union([
      ScalarType,
      z.object({ kind: z.literal('list'), element: DataType }),
      z.object({ kind: z.literal('struct'), fields: z.array(z.object({ name: z.string(), type: DataType })) }),
      z.object({ kind: z.literal('map'), key: DataType, value: DataType }),
    ]),
  )
  .meta({ id: 'DataType' });

const INTEGER_NAMES = { 8: 'TINYINT', 16: 'SMALLINT', 32: 'INTEGER', 64: 'BIGINT', 128: 'HUGEINT' };
const FLOAT_NAMES = { 16: 'FLOAT16', 32: 'FLOAT', 64: 'DOUBLE' };
const DURATION_UNITS = ['S', 'MS', 'US', 'NS'];
const UNIT_SUFFIXES = { ms: '_MS', us: '', ns: '_NS' };

/** The name that reports give a type, such as `BIGINT` or `DECIMAL(9,2)[]`. */
export function typeName(type: DataType): string {
  switch (type.kind) {
    case 'integer':
      return `${type.signed ? '' : 'U'}${INTEGER_NAMES[type.bits]}`;
    case 'float':
      return FLOAT_NAMES[type.bits];
    case 'decimal':
      if (type.duration) return `DURATION_${DURATION_UNITS[type.scale / 3]}`;
      return `DECIMAL(${type.precision},${type.scale})`;
    case 'text':
      return 'VARCHAR';
    case 'binary':
      return 'BLOB';
    case 'time':
      return `TIME${UNIT_SUFFIXES[type.unit]}`;
    case 'timestamp':
      return `TIMESTAMP${type.zoned ? 'TZ' : ''}${UNIT_SUFFIXES[type.unit]}`;
    case 'list':
      return `${typeName(type.element)}[]`;
    case 'struct':
      return `STRUCT(${type.fields.map((field) => `${field.name} ${typeName(field.type)}`).join(', ')})`;
    case 'map':
      return `MAP(${typeName(type.key)}, ${typeName(type.value)})`;
    default:
      return type.kind.toUpperCase();
  }
}

export function isDuration(type: DataType): boolean {
  return type.kind === 'decimal' && type.duration === true;
}

export function isNumeric(type: DataType): boolean {
  return type.kind === 'integer' || type.kind === 'float' || type.kind === 'decimal';
}

/** What a nested type holds, under the names that paths give it. */
export function partsOf(type: DataType): Field[] {
  if (type.kind === 'list') return [{ name: 'element', type: type.element }];
  if (type.kind === 'struct') return type.fields;
  return type.kind === 'map' ? (['key', 'value'] as const).map((name) => ({ name, type: type[name] })) : [];
}

/** The type with each scalar in it changed. */
export function mapLeaves(type: DataType, change: (leaf: DataType) => DataType): DataType {
  const inner = (part: DataType): DataType => mapLeaves(part, change);
  if (type.kind === 'list') return { ...type, element: inner(type.element) };
  if (type.kind === 'map') return { ...type, key: inner(type.key), value: inner(type.value) };
  if (type.kind === 'struct') return { ...type, fields: type.fields.map((one) => ({ ...one, type: inner(one.type) })) };
  return change(type);
}

/** DuckDB's widest DECIMAL. */
export const MAX_DECIMAL_DIGITS = 38;
