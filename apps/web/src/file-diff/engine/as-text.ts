import {
  isNested,
  isNumeric,
  isWideDecimal,
  isoTime,
  isoTimestamp,
  shortestFloat,
  withPoint,
  type DataType,
} from '#model';
import { byteString, decoded, hexOf, uuidOf, type Value, partOf } from './value.js';

/** A stored value that is not NULL, spelled as the command line's engine spells it. The result is in bytes. */
export function asText(value: Value, type: DataType): string {
  switch (type.kind) {
    case 'text':
      return value as string;
    case 'binary':
    case 'geometry':
      return bytesText(value as string);
    case 'uuid':
      return uuidOf(value as string);
    case 'float':
      return floatText(type.bits === 64 ? (value as number) : shortestFloat(value as number));
    case 'decimal': {
      const text = withPoint(String(value as bigint), type.scale);
      return type.precision === type.scale && !isWideDecimal(type) ? text.replace('0.', '.') : text;
    }
    case 'date':
      return momentText(value as bigint).replace(' 00:00:00', '');
    case 'time':
      return trimmed(isoTime(value as bigint));
    case 'timestamp':
      return momentText(value as bigint) + (type.zoned ? '+00' : '');
    case 'interval':
      return intervalText(value as number[]);
    case 'list':
      return `[${(value as Value[]).map((item) => asJson(item, type.element)).join()}]`;
    case 'map': {
      const entries = (value as [Value, Value][]).map(
        ([key, item]) => `${quoted(asText(key, type.key))}:${asJson(item, type.value)}`,
      );
      return `{${entries.sort().join()}}`;
    }
    case 'struct': {
      const members = type.fields.map((field, index) => {
        const name = byteString(new TextEncoder().encode(JSON.stringify(field.name)));
        return `${name}:${asJson(partOf(value, index), field.type)}`;
      });
      return `{${members.join()}}`;
    }
    default:
      return String(value as boolean | number | bigint);
  }
}

function asJson(value: Value, type: DataType): string {
  if (value === null) return 'null';
  const text = asText(value, type);
  return isNested(type) || isNumeric(type) || type.kind === 'boolean' ? text : quoted(text);
}

function quoted(text: string): string {
  return JSON.stringify(text).replace(/\\(?:u(....)|.)/g, (all, hex?: string) =>
    hex ? `\\u${hex.toUpperCase()}` : all,
  );
}

function bytesText(bytes: string): string {
  try {
    decoded(bytes);
    return bytes;
  } catch {
    return bytes.replace(/[^ -~]|["'\\]/g, (byte) => `\\x${hexOf(byte).toUpperCase()}`);
  }
}

function floatText(float: number): string {
  if (!Number.isFinite(float)) return Number.isNaN(float) ? 'nan' : float > 0 ? 'inf' : '-inf';
  if (Object.is(float, -0)) return '-0.0';
  const size = Math.abs(float);
  if (size >= 1e16 || (size > 0 && size < 1e-4)) return float.toExponential().replace(/(?<=e[+-])\d$/, '0$&');
  return Number.isInteger(float) ? `${float}.0` : String(float);
}

function momentText(nanos: bigint): string {
  const iso = isoTimestamp(nanos);
  const [, year, day, time] = /^([+-]?\d+)(-\d\d-\d\d)T(.*)$/.exec(iso) ?? [];
  if (!time) return iso;
  const [number, era] = Number(year) > 0 ? [Number(year), ''] : [1 - Number(year), ' (BC)'];
  return `${String(number).padStart(4, '0')}${day}${era} ${trimmed(time)}`;
}

function intervalText([months = 0, days = 0, micros = 0]: number[]): string {
  const counts = Object.entries({ year: Math.trunc(months / 12), month: months % 12, day: days });
  const parts = counts.flatMap(([unit, count]) => (count ? `${count} ${unit}${Math.abs(count) === 1 ? '' : 's'}` : []));
  if (micros > 0 || parts.length === 0) parts.push(trimmed(isoTime(BigInt(micros) * 1000n)));
  return parts.join(' ');
}

const trimmed = (time: string): string => time.replace(/(\.\d*?)0+$/, '$1');
