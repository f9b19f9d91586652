import { Type, type Batch } from '@uwdata/flechette';
import { INFINITE_NANOS, isInLegacyCalendar, meantMs, momentNanos, MS_AT_1900, partsOf, typeName } from '#model';
import type { DataType, LegacyCalendar, ScalarType } from '#model';
import { byteString, bytesIn, type Reader, type Value } from './value.js';

const NANOS = { ms: 1_000_000n, us: 1000n, ns: 1n };
const DAY_NANOS = 86_400_000_000_000n;
const JULIAN_1970 = 2_440_588n;

/** The values of `type` in a batch of physical ones. Struct fields and map entries are in the file's order. */
export function storedValues(batch: Batch<unknown>, type: DataType, calendar?: LegacyCalendar): Reader {
  if (type.kind === 'null') return () => null;
  const read = presentValues(batch, type, calendar);
  return batch.nullCount ? (row) => (batch.isValid(row) ? read(row) : null) : read;
}

function presentValues(batch: Batch<unknown>, type: DataType, calendar?: LegacyCalendar): Reader {
  const children = (batch.children ?? []) as Batch<unknown>[];
  switch (type.kind) {
    case 'struct': {
      requireShape(type, batch.type.typeId === Type.Struct && children.length === type.fields.length);
      const fields = type.fields.map((field, index) => storedValues(children[index]!, field.type, calendar));
      return (row) => fields.map((field) => field(row));
    }
    case 'list':
    case 'map': {
      requireShape(type, batch.type.typeId === (type.kind === 'list' ? Type.List : Type.Map));
      const item = storedValues(
        children[0]!,
        type.kind === 'list' ? type.element : { kind: 'struct', fields: partsOf(type) },
        calendar,
      );
      const offsets = batch.offsets as Int32Array;
      return (row) => {
        const items: Value[] = [];
        for (let at = offsets[row]!; at < offsets[row + 1]!; at++) items.push(item(at));
        return items;
      };
    }
    default: {
      requireShape(type, children.length === 0);
      const read = scalars(physicalValues(batch), type);
      if (!calendar || !isInLegacyCalendar(type, calendar)) return read;
      return inGregorian(read, type.kind === 'date' ? undefined : calendar.zone);
    }
  }
}

function inGregorian(read: Reader, zone: string | undefined): Reader {
  // A zone's rules are slow to ask, and old values are mostly one placeholder.
  const shifts = new Map<number, bigint>();
  return (row) => {
    const nanos = read(row) as bigint;
    const ms = Number((nanos - 999_999n) / NANOS.ms);
    if (ms >= MS_AT_1900 || nanos === -INFINITE_NANOS) return nanos;
    const shift = shifts.get(ms) ?? BigInt(meantMs(ms, zone) - ms) * NANOS.ms;
    shifts.set(ms, shift);
    return nanos + shift;
  };
}

function requireShape(type: DataType, fits: boolean): void {
  if (!fits) throw new Error(`this way of storing ${typeName(type)} is not supported`);
}

function physicalValues(batch: Batch<unknown>): Reader {
  const { type } = batch;
  if (type.typeId === Type.Bool) return (row) => batch.value(row) as boolean;
  if (type.typeId === Type.Int || type.typeId === Type.Float) {
    const numbers = batch.values as Int32Array | BigInt64Array | Float32Array | Float64Array;
    return (row) => numbers[row]!;
  }
  // Slicing one long string is many times faster than decoding each value.
  const all = byteString(batch.values as Uint8Array);
  if (type.typeId === Type.FixedSizeBinary) return (row) => all.slice(row * type.stride, (row + 1) * type.stride);
  const offsets = batch.offsets as Int32Array;
  return (row) => all.slice(offsets[row], offsets[row + 1]);
}

function scalars(read: Reader, type: ScalarType): Reader {
  switch (type.kind) {
    case 'integer':
      if (type.signed) return read;
      return type.bits === 64 ? (row) => BigInt.asUintN(64, read(row) as bigint) : (row) => (read(row) as number) >>> 0;
    case 'float':
      return type.bits === 16 ? (row) => halfFloat(viewOf(read(row)).getUint16(0, true)) : read;
    case 'decimal':
      return (row) => unscaled(read(row));
    case 'date':
      return (row) => momentNanos(BigInt(read(row) as number), DAY_NANOS, 2n ** 31n - 1n);
    case 'time':
      return (row) => BigInt(read(row) as number | bigint) * NANOS[type.unit];
    case 'timestamp':
      if (type.wide) return (row) => int96Nanos(viewOf(read(row)));
      return (row) => momentNanos(read(row) as bigint, NANOS[type.unit]);
    case 'interval':
      return (row) => {
        const view = viewOf(read(row));
        return [view.getInt32(0, true), view.getInt32(4, true), view.getUint32(8, true) * 1000];
      };
    default:
      return read;
  }
}

const viewOf = (bytes: Value): DataView => new DataView(bytesIn(bytes as string).buffer);

/** From an integer, or from big-endian two's complement. */
function unscaled(stored: Value): bigint {
  if (typeof stored !== 'string') return BigInt(stored as number | bigint);
  let whole = stored.charCodeAt(0) > 127 ? -1n : 0n;
  for (let at = 0; at < stored.length; at++) whole = (whole << 8n) | BigInt(stored.charCodeAt(at));
  return whole;
}

function int96Nanos(view: DataView): bigint {
  const nanos = (BigInt(view.getInt32(8, true)) - JULIAN_1970) * DAY_NANOS + view.getBigInt64(0, true);
  // Spark adds the Julian offset in 64-bit microseconds, which wrap around for its last 6,000 years.
  return nanos < -(2n ** 63n) * 1000n ? nanos + 2n ** 64n * 1000n : nanos;
}

function halfFloat(bits: number): number {
  const [sign, exponent, fraction] = [bits >> 15 ? -1 : 1, (bits >> 10) & 31, (bits & 1023) / 1024];
  if (exponent === 31) return fraction ? NaN : sign * Infinity;
  return sign * (exponent ? 2 ** (exponent - 15) * (1 + fraction) : 2 ** -14 * fraction);
}
