import { z } from 'zod';
import { byName, jsonOf, type DataType } from '#model';
import type { StateColumn, StateFile } from '#sources';
import type { Comparison, Constant } from './comparisons.js';

const Values = z.record(z.string(), z.unknown()).catch({});
const Statistics = z.object({ minValues: Values, maxValues: Values }).catch({ minValues: {}, maxValues: {} });
type Statistics = z.infer<typeof Statistics>;

const parsed = new WeakMap<StateFile, Statistics>();

/** False only where the file's partition values or statistics prove that no row of it passes all the comparisons. */
export function mayHold(file: StateFile, columns: StateColumn[], comparisons: Comparison[]): boolean {
  return comparisons.every(({ column: name, operator, constants }) => {
    const column = columns.find((candidate) => candidate.name === name);
    if (column?.id === undefined) return true;
    const bounds = boundsOf(file, column, column.id);
    if (bounds === null) return false;
    // The constants of a list take one type together, which may not be the column's.
    if (!constants.every((constant) => suits(constant, column.type))) return true;
    return constants.some(({ text }) => {
      const low = order(bounds.min, text, column.type);
      const high =
        bounds.isCut && isCutFrom(bounds.max, text, column.type) ? NaN : order(bounds.max, text, column.type);
      // NaN, for an order that is not known, excludes nothing.
      const excluded = { '=': low > 0 || high < 0, '<': low >= 0, '<=': low > 0, '>': high <= 0, '>=': high < 0 };
      return !excluded[operator];
    });
  });
}

/** Null where the column is NULL throughout the file. */
function boundsOf(
  file: StateFile,
  column: StateColumn,
  id: string,
): { min?: string; max?: string; isCut: boolean } | null {
  const lookUp = (values: Record<string, unknown>): string | undefined => {
    const found = Object.entries(values).find(([name]) => name.toLowerCase() === id)?.[1];
    if (typeof found === 'string') return found;
    const isPlain = typeof found === 'number' || typeof found === 'boolean';
    return isPlain && column.type.kind !== 'text' ? String(found) : undefined;
  };
  if (column.isPartition) {
    const value = lookUp(file.partitionValues);
    // With no offset, an instant is in its writer's zone, which the log does not give.
    const isWallClock = column.type.kind === 'timestamp' && column.type.zoned && !MOMENT.exec(value ?? '')?.[3];
    if (value && isWallClock) return { isCut: false };
    return value ? { min: value, max: value, isCut: false } : null;
  }
  const { minValues, maxValues } = statisticsOf(file);
  return { min: lookUp(minValues), max: lookUp(maxValues), isCut: true };
}

function statisticsOf(file: StateFile): Statistics {
  const statistics = parsed.get(file) ?? Statistics.parse(jsonOf(file.statistics ?? ''));
  parsed.set(file, statistics);
  return statistics;
}

const DATE = /^\d{4}-\d\d-\d\d$/;
const MOMENT = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d:\d\d(?:\.\d+)?)(Z|[+-]\d\d(?::\d\d)?)?)?$/;

/** Whether SQL reads the constant as `order` does. No constant suits a float: writers disagree on bounds with NaN. */
function suits({ kind, text }: Constant, type: DataType): boolean {
  switch (type.kind) {
    case 'integer':
    case 'decimal':
      return kind === 'number' || (kind === 'text' && /^-?\d+$/.test(text));
    case 'text':
    case 'boolean':
      return kind === type.kind;
    case 'date':
      return DATE.test(text);
    case 'timestamp':
      return kind === 'date' ? DATE.test(text) : ['Z', undefined].includes(MOMENT.exec(text)?.[3]);
    default:
      return false;
  }
}

/** Below 0 where the bound is surely less than the constant, 0 where it is surely equal, and NaN where in doubt. */
function order(bound: string | undefined, constant: string, type: DataType): number {
  if (!bound) return NaN;
  const beyond = (difference: number, slack: number): number => (Math.abs(difference) > slack ? difference : NaN);
  switch (type.kind) {
    case 'text':
      return byName(bound, constant);
    case 'boolean':
      return ['true', 'false'].includes(constant) ? Number(bound === 'true') - Number(constant === 'true') : NaN;
    case 'date':
      return epochMs(bound) - epochMs(constant);
    case 'timestamp':
      // Writers cut timestamps to milliseconds, and some to seconds.
      return beyond(epochMs(bound) - epochMs(constant), 1000);
    default: {
      const [left, right] = [Number(bound), Number(constant)];
      const isExact = type.kind === 'integer' && Number.isSafeInteger(left) && /^-?\d{1,15}$/.test(constant);
      // Both have been through a double.
      return isExact ? left - right : beyond(left - right, Math.abs(left) * 1e-12);
    }
  }
}

/** A text's maximum may be a prefix of the true one, with or without a last character that is meant to top it. */
function isCutFrom(max: string | undefined, constant: string, type: DataType): boolean {
  if (type.kind !== 'text' || max === undefined) return false;
  return constant.startsWith(max.replace(/[\u007f\ufffd\u{10ffff}]+$/u, ''));
}

/** NaN before 1900, where writers' calendars and zones differ. */
function epochMs(text: string): number {
  const [, day = '', time = '00:00:00', zone = 'Z'] = MOMENT.exec(text) ?? [];
  return day >= '1900' ? Date.parse(`${day}T${time}${zone.length === 3 ? `${zone}:00` : zone}`) : NaN;
}
