import { isDuration, type DataType, type Field, type TimeUnit } from '#model';

type Of<Kind> = Extract<DataType, { kind: Kind }>;

const UNITS: TimeUnit[] = ['ms', 'us', 'ns'];
const INTEGER_BITS = [8, 16, 32, 64, 128] as const;
const SIGNIFICAND_BITS = { 16: 11, 32: 24, 64: 53 };

/**
 * The type that holds every value of both without loss, or undefined. Structs are united by field name. A zoned
 * timestamp has no common type with a naive one or a date, nor has a float with a decimal or a 64-bit integer.
 */
export function widen(a: DataType, b: DataType): DataType | undefined {
  if (a.kind === 'null') return b;
  if (b.kind === 'null') return a;
  if (a.kind === 'list' && b.kind === 'list') {
    const element = widen(a.element, b.element);
    return element && { kind: 'list', element };
  }
  if (a.kind === 'map' && b.kind === 'map') {
    const [key, value] = [widen(a.key, b.key), widen(a.value, b.value)];
    return key && value && { kind: 'map', key, value };
  }
  if (a.kind === 'struct' && b.kind === 'struct') return widenStructs(a.fields, b.fields);
  if (isDuration(a) !== isDuration(b)) return undefined;
  if (a.kind === 'integer' && b.kind === 'integer') return widenIntegers(a, b);
  if (a.kind === 'float') return widenFloat(a, b);
  if (b.kind === 'float') return widenFloat(b, a);
  if (a.kind === 'decimal' || b.kind === 'decimal') return widenDecimals(asDecimal(a), asDecimal(b));
  if (a.kind === 'timestamp' || b.kind === 'timestamp') return widenTimestamps(asTimestamp(a), asTimestamp(b));
  if (a.kind === 'time' && b.kind === 'time') return { kind: 'time', unit: finer(a.unit, b.unit) };
  return a.kind === b.kind ? a : undefined;
}

function widenStructs(a: Field[], b: Field[]): DataType | undefined {
  const fields = new Map(a.map((field) => [field.name, field.type]));
  for (const field of b) {
    const type = widen(fields.get(field.name) ?? { kind: 'null' }, field.type);
    if (!type) return undefined;
    fields.set(field.name, type);
  }
  return { kind: 'struct', fields: [...fields].map(([name, type]) => ({ name, type })) };
}

function widenIntegers(a: Of<'integer'>, b: Of<'integer'>): DataType | undefined {
  const signed = a.signed || b.signed;
  const needed = Math.max(...[a, b].map((type) => type.bits + (signed && !type.signed ? 1 : 0)));
  const bits = INTEGER_BITS.find((candidate) => candidate >= needed);
  return bits ? { kind: 'integer', bits, signed } : widenDecimals(asDecimal(a), asDecimal(b));
}

function widenFloat(float: Of<'float'>, other: DataType): DataType | undefined {
  if (other.kind === 'float') return float.bits >= other.bits ? float : other;
  if (other.kind !== 'integer') return undefined;
  const bits = ([16, 32, 64] as const).find((size) => size >= float.bits && SIGNIFICAND_BITS[size] >= other.bits);
  return bits && { kind: 'float', bits };
}

function widenDecimals(a: Of<'decimal'> | undefined, b: Of<'decimal'> | undefined): DataType | undefined {
  if (!a || !b) return undefined;
  const scale = Math.max(a.scale, b.scale);
  const precision = Math.max(a.precision - a.scale, b.precision - b.scale) + scale;
  return { kind: 'decimal', precision, scale, ...(a.duration && { duration: true }) };
}

function widenTimestamps(a: Of<'timestamp'> | undefined, b: Of<'timestamp'> | undefined): DataType | undefined {
  if (!a || !b || a.zoned !== b.zoned) return undefined;
  const unit = finer(a.unit, b.unit);
  // 64 bits of nanoseconds end in 2262, and the coarser units reach far past that.
  const wide = a.wide || b.wide || (unit === 'ns' && a.unit !== b.unit);
  return { kind: 'timestamp', unit, zoned: a.zoned, ...(wide && { wide }) };
}

function asDecimal(type: DataType): Of<'decimal'> | undefined {
  if (type.kind !== 'integer') return type.kind === 'decimal' ? type : undefined;
  const largest = 2n ** BigInt(type.bits - (type.signed ? 1 : 0));
  return { kind: 'decimal', precision: String(largest).length, scale: 0 };
}

function asTimestamp(type: DataType): Of<'timestamp'> | undefined {
  if (type.kind === 'date') return { kind: 'timestamp', unit: 'ms', zoned: false };
  return type.kind === 'timestamp' ? type : undefined;
}

function finer(a: TimeUnit, b: TimeUnit): TimeUnit {
  return UNITS.indexOf(a) >= UNITS.indexOf(b) ? a : b;
}
