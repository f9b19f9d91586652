import { isDuration, isNumeric, MAX_DECIMAL_DIGITS, type DataType } from '../data-type.js';

export type ScalarType = Exclude<DataType, { kind: 'list' | 'struct' | 'map' }>;
export type NumberType = Extract<DataType, { kind: 'integer' | 'decimal' }>;

/** `mixed` is an integer or decimal against a float: the nearest double, and the digits if that double loses any. */
export type Leaf = (ScalarType | { kind: 'mixed' }) & {
  /** Either side is a float of at most 32 bits. */
  single?: true;
};

/** The type in which a column's two sides are compared. Struct fields are in name order. */
export type Form =
  | Leaf
  | { kind: 'list'; element: Form }
  | { kind: 'struct'; fields: { name: string; form: Form }[] }
  | { kind: 'map'; key: Form; value: Form };

/** What had to be assumed to compare two types. Each is the code of a warning. */
export type Caveat = 'compared_as_text' | 'assumed_utc';

/** A form that holds every value of both types without loss. */
export function commonForm(left: DataType, right: DataType, caveats = new Set<Caveat>()): Form {
  if (left.kind === 'null' && right.kind !== 'null') return formOf(right);
  if (right.kind === 'null' && left.kind !== 'null') return formOf(left);
  if (left.kind === 'list' && right.kind === 'list') {
    return { kind: 'list', element: commonForm(left.element, right.element, caveats) };
  }
  if (left.kind === 'map' && right.kind === 'map') {
    const key = commonForm(left.key, right.key, caveats);
    return { kind: 'map', key, value: commonForm(left.value, right.value, caveats) };
  }
  if (left.kind === 'struct' && right.kind === 'struct') {
    const names = [...new Set([...left.fields, ...right.fields].map((field) => field.name))].sort(byName);
    const fields = names.map((name) => ({
      name,
      form: commonForm(fieldType(left, name), fieldType(right, name), caveats),
    }));
    return { kind: 'struct', fields };
  }
  const leaf = isNested(left) || isNested(right) ? undefined : commonLeaf(left, right, caveats);
  if (!leaf) caveats.add('compared_as_text');
  return leaf ?? { kind: 'text' };
}

/** The form of a type that is compared with itself. */
export function formOf(type: DataType): Form {
  return commonForm(type, type);
}

/** The scalars inside a form, without the keys of maps: those are always exact. */
export function leavesOf(form: Form): Leaf[] {
  switch (form.kind) {
    case 'list':
      return leavesOf(form.element);
    case 'struct':
      return form.fields.flatMap((field) => leavesOf(field.form));
    case 'map':
      return leavesOf(form.value);
    default:
      return [form];
  }
}

export function isNested<T extends DataType | Form>(type: T): type is Extract<T, { kind: 'list' | 'struct' | 'map' }> {
  return type.kind === 'list' || type.kind === 'struct' || type.kind === 'map';
}

/** Such a decimal arrives as text, and is compared as a whole number of its last place. */
export function isWideDecimal(type: DataType | Form): boolean {
  return type.kind === 'decimal' && type.precision > MAX_DECIMAL_DIGITS;
}

export function scaleOf(type: NumberType): number {
  return type.kind === 'decimal' ? type.scale : 0;
}

const UTF8 = new TextEncoder();

/** Name order is the order of the names' UTF-8 bytes, whatever the locale. */
export function byName(one: string, other: string): number {
  const [left, right] = [UTF8.encode(one), UTF8.encode(other)];
  const at = left.findIndex((byte, index) => byte !== right[index]);
  return at < 0 ? left.length - right.length : left[at]! - (right[at] ?? -1);
}

function fieldType(struct: Extract<DataType, { kind: 'struct' }>, name: string): DataType {
  return struct.fields.find((field) => field.name === name)?.type ?? { kind: 'null' };
}

function commonLeaf(left: ScalarType, right: ScalarType, caveats: Set<Caveat>): Leaf | undefined {
  const single = [left, right].some((type) => type.kind === 'float' && type.bits < 64) && { single: true as const };
  if (left.kind === 'float' && right.kind === 'float') return { ...(left.bits > right.bits ? left : right), ...single };
  if (isExactNumber(left) && isExactNumber(right)) return commonNumber(left, right);
  if (isNumeric(left) && isNumeric(right)) return { kind: 'mixed', ...single };
  if (left.kind === 'time' && right.kind === 'time') return left.unit === 'ns' ? left : right;
  const stamps = [left, right].filter((type) => type.kind === 'timestamp');
  const [stamp, otherStamp] = stamps;
  if (stamp && (otherStamp || left.kind === 'date' || right.kind === 'date')) {
    const zoned = stamps.some((type) => type.zoned);
    if (stamp.zoned !== (otherStamp?.zoned ?? false)) caveats.add('assumed_utc');
    const storedAlike =
      otherStamp && !stamp.wide && !otherStamp.wide && (stamp.unit === 'ns') === (otherStamp.unit === 'ns');
    return storedAlike ? { ...stamp, zoned } : { kind: 'timestamp', unit: 'ns', zoned, wide: true };
  }
  const bytes = [left, right].every((type) => type.kind === 'binary' || type.kind === 'geometry');
  return left.kind === right.kind || bytes ? left : undefined;
}

export function isExactNumber(type: DataType | Form): type is NumberType {
  return type.kind === 'integer' || type.kind === 'decimal';
}

const INTEGER_DIGITS = { 8: 3, 16: 5, 32: 10, 64: 20, 128: 39 };

function commonNumber(left: NumberType, right: NumberType): NumberType {
  if (left.kind === 'integer' && right.kind === 'integer') {
    if (left.signed === right.signed) return left.bits > right.bits ? left : right;
    if (left.bits < 128 && right.bits < 128) return { kind: 'integer', bits: 128, signed: true };
  }
  const wholeDigits = (type: NumberType): number =>
    type.kind === 'integer' ? INTEGER_DIGITS[type.bits] : type.precision - type.scale;
  const scale = Math.max(scaleOf(left), scaleOf(right));
  const precision = Math.max(wholeDigits(left), wholeDigits(right)) + scale;
  return { kind: 'decimal', precision, scale, ...(isDuration(left) && isDuration(right) && { duration: true }) };
}
