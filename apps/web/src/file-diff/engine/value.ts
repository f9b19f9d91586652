/**
 * A value, held exactly and so that JavaScript's `<` is value order:
 * - text, bytes and UUIDs are strings with one character for each byte;
 * - floats and integers of up to 32 bits are numbers;
 * - wider integers, decimals (in units of the last place), dates and times (in nanoseconds) are bigints;
 * - lists, structs, intervals, maps and their entries are arrays.
 */
export type Value = null | boolean | number | bigint | string | Value[];

/** A field of a struct or an item of a list, at a place that its form or its length vouches for. */
export const partOf = (nested: Value, at: number): Value => (nested as Value[])[at]!;

/** A column: its value in each row. */
export type Reader = (row: number) => Value;

/** Value order, for two values of one form. NaN follows the numbers, and NULL is last. 0 is exact equality. */
export function compareValues(one: Value, other: Value): number {
  if (one === other) return 0;
  if (one === null || other === null) return one === null ? 1 : -1;
  if (Array.isArray(one)) {
    const others = other as Value[];
    for (let at = 0; at < one.length && at < others.length; at++) {
      const order = compareValues(one[at]!, others[at]!);
      if (order !== 0) return order;
    }
    return one.length - others.length;
  }
  if (one < other) return -1;
  return one > other ? 1 : Number(Number.isNaN(one)) - Number(Number.isNaN(other));
}

export function compareRows(columns: Reader[], one: number, other: number): number {
  for (const read of columns) {
    const order = compareValues(read(one), read(other));
    if (order !== 0) return order;
  }
  return 0;
}

const FLOAT = new DataView(new ArrayBuffer(8));

/** Adds a value to a 32-bit hash. Equal values give equal hashes. */
export function hashValue(hash: number, value: Value): number {
  if (value === null || Number.isNaN(value)) return mix(hash, 0x4e554c4c);
  if (typeof value === 'string') {
    for (let at = 0; at < value.length; at++) hash = Math.imul(hash ^ value.charCodeAt(at), 0x01000193);
    return mix(hash, value.length);
  }
  if (Array.isArray(value)) return value.reduce<number>(hashValue, mix(hash, value.length));
  // Adding 0 turns -0 into 0.
  const nearest = Number(value) + 0;
  if (typeof value === 'bigint' && !Number.isSafeInteger(nearest)) hash = mix(hash, Number(value % 0x7fff_ffffn));
  FLOAT.setFloat64(0, nearest, true);
  return mix(mix(hash, FLOAT.getInt32(0, true)), FLOAT.getInt32(4, true));
}

function mix(hash: number, word: number): number {
  const once = Math.imul(hash ^ word ^ (word >>> 16), 0x85ebca6b);
  const twice = Math.imul(once ^ (once >>> 13), 0xc2b2ae35);
  return twice ^ (twice >>> 16);
}

const ARGUMENTS_AT_ONCE = 8192;

export function byteString(bytes: Uint8Array): string {
  const parts = [];
  for (let at = 0; at < bytes.length; at += ARGUMENTS_AT_ONCE) {
    parts.push(Reflect.apply(String.fromCharCode, null, bytes.subarray(at, at + ARGUMENTS_AT_ONCE)) as string);
  }
  return parts.join('');
}

export function bytesIn(text: string): Uint8Array {
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return bytes;
}

const UTF8 = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });

/** The text that a string of bytes spells. It throws if they are not UTF-8. */
export function decoded(bytes: string): string {
  return /[\x80-\xff]/.test(bytes) ? UTF8.decode(bytesIn(bytes)) : bytes;
}

export function hexOf(bytes: string): string {
  return Array.from(bytes, (byte) => byte.charCodeAt(0).toString(16).padStart(2, '0')).join('');
}

export function uuidOf(bytes: string): string {
  return hexOf(bytes).replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
}
