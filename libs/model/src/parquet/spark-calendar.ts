import type { FileMetaData } from 'hyparquet';
import type { DataType } from '../data-type.js';
import { schemaElements } from './parquet-schema.js';

/** Which of a file's values Spark counted in the calendar of `java.util`, which is Julian before 15 October 1582. */
export interface LegacyCalendar {
  /** Dates, and instants other than INT96. */
  dates: boolean;
  int96: boolean;
  zone: string | undefined;
}

type Written = Pick<FileMetaData, 'key_value_metadata' | 'created_by'>;

const sparkNote = (footer: Written, name: string): { value?: string } | undefined =>
  footer.key_value_metadata?.find(({ key }) => key === `org.apache.spark.${name}`);

/** As Spark's own reader decides it, in `DataSourceUtils.getRebaseSpec`. Undefined for any other file. */
export function legacyCalendarOf(footer: Written): LegacyCalendar | undefined {
  const version = sparkNote(footer, 'version')?.value;
  const isLegacy = (mark: string, since: string): boolean =>
    sparkNote(footer, mark) !== undefined || (version?.localeCompare(since, 'en', { numeric: true }) ?? 0) < 0;
  const [dates, int96] = [isLegacy('legacyDateTime', '3.0.0'), isLegacy('legacyINT96', '3.1.0')];
  return dates || int96 ? { dates, int96, zone: sparkNote(footer, 'timeZone')?.value } : undefined;
}

/** The time zone of a file's writer, where the footer names it, or a writer that knows only UTC. */
export function writerZoneOf(footer: Written): string | undefined {
  const knowsOnlyUtc = /^(?:delta-rs|parquet-rs)\b/.test(footer.created_by ?? '');
  return sparkNote(footer, 'timeZone')?.value ?? (knowsOnlyUtc ? 'UTC' : undefined);
}

export function isInLegacyCalendar(type: DataType, { dates, int96 }: LegacyCalendar): boolean {
  if (type.kind !== 'timestamp') return dates && type.kind === 'date';
  return schemaElements.get(type)?.type === 'INT96' ? int96 : dates && type.zoned && type.unit !== 'ns';
}

export const FIRST_GREGORIAN_DAY = -141_427;
/** 1 March of the year 0 in the Julian calendar, whose centuries all have 36,525 days. */
export const JULIAN_START_DAY = -719_470;
/** No later date or instant needs a shift. */
export const MS_AT_1900 = Date.UTC(1900, 0);
const DAY_MS = 86_400_000;

/** The instant that a writer in `zone` meant by one that it counted in the legacy calendar. A date's zone is UTC. */
export function meantMs(storedMs: number, zone = 'UTC'): number {
  const legacy = legacyOffsetMs(zone);
  const day = Math.floor((storedMs + legacy) / DAY_MS);
  const century = Math.floor((day - JULIAN_START_DAY) / 36_525);
  const local = storedMs + legacy + (day < FIRST_GREGORIAN_DAY ? 2 - century + Math.floor(century / 4) : 0) * DAY_MS;
  return local - (offsetMsAt(zone, local - legacy) ?? 0);
}

/** Before 1900 `java.util` gives a zone its present standard offset, where `java.time` gives it local mean time. */
export const legacyOffsetMs = (zone: string): number =>
  Math.min(...[0, 6].map((month) => offsetMsAt(zone, Date.UTC(2025, month)) ?? 0));

/** How far a zone's clocks are ahead of UTC at an instant. Undefined if there is no such zone. */
export function offsetMsAt(zone: string, epochMs: number): number | undefined {
  const fixed = fixedOffsetMs(zone);
  if (fixed !== undefined) return fixed;
  try {
    const parts = new Intl.DateTimeFormat('en', { timeZone: zone, timeZoneName: 'longOffset' }).formatToParts(epochMs);
    return fixedOffsetMs(parts.find(({ type }) => type === 'timeZoneName')?.value ?? '');
  } catch {
    return undefined;
  }
}

/** Of a zone such as `UTC`, `GMT+2` or `-03:30`. */
export function fixedOffsetMs(zone: string): number | undefined {
  if (/^(?:Z|UTC?|GMT)$/.test(zone)) return 0;
  const [, sign, hours, minutes = 0, seconds = 0] =
    /^(?:UTC?|GMT)?([+-])(\d\d?)(?::?(\d\d)(?::?(\d\d))?)?$/.exec(zone) ?? [];
  if (sign === undefined) return undefined;
  return Number(`${sign}1000`) * (Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds));
}
