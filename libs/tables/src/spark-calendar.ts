import type { FileMetaData } from 'hyparquet';
import { literal, sql, type Sql } from '#engine';
import { schemaElements, type DataType } from '#model';
import type { Decoder } from './convert.js';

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

const FIRST_GREGORIAN_DAY = literal(-141_427);
/** 1 March of the year 0 in the Julian calendar, whose centuries all have 36,525 days. */
const JULIAN_START_DAY = literal(-719_470);
const MICROS_A_DAY = sql`86400000000`;
const MICROS_AT_1900 = Date.UTC(1900, 0) * 1000;

/** Gives old dates and instants the year, month, day and time that their writer meant. */
export function inGregorian(decode: Decoder, calendar: LegacyCalendar | undefined): Decoder {
  if (calendar === undefined) return decode;
  return (stored, type) => {
    const decoded = decode(stored, type);
    if (!isAffected(type, calendar)) return decoded;
    const value = decoded ?? stored;
    if (type.kind !== 'timestamp') {
      return sql`(${value} + coalesce(${daysToAdd(sql`(${value} - date '1970-01-01')`)}, 0)::integer)`;
    }
    const micros = type.wide ? sql`try_cast(${value} // 1000 as bigint)` : sql`epoch_us(${value})`;
    const shift = sql`(${meantMicros(micros, calendar.zone)} - ${micros})`;
    const meant = type.wide ? sql`${value} + ${shift}::hugeint * 1000` : sql`make_timestamp(${micros} + ${shift})`;
    return sql`case when ${micros} < ${literal(MICROS_AT_1900)} then ${meant} else ${value} end`;
  };
}

function isAffected(type: DataType, { dates, int96 }: LegacyCalendar): boolean {
  if (type.kind !== 'timestamp') return dates && type.kind === 'date';
  return schemaElements.get(type)?.type === 'INT96' ? int96 : dates && type.zoned && type.unit !== 'ns';
}

/** The calendars agree in the third century, and part by a day in three centuries out of four. */
function daysToAdd(day: Sql): Sql {
  const century = sql`floor((${day} - (${JULIAN_START_DAY})) / 36525)`;
  return sql`(case when ${day} < ${FIRST_GREGORIAN_DAY} then 2 - ${century} + floor(${century} / 4) else 0 end)::bigint`;
}

/** Before 1900 `java.util` gives a zone its present standard offset, where `java.time` gives it local mean time. */
function meantMicros(micros: Sql, zone = 'UTC'): Sql {
  const offsetMs = Math.min(...[0, 6].map((month) => offsetMsAt(zone, Date.UTC(2025, month)) ?? 0));
  const local = sql`(${micros} + ${literal(offsetMs * 1000)})`;
  const meant = sql`(${local} + ${daysToAdd(sql`floor(${local} / ${MICROS_A_DAY})`)} * ${MICROS_A_DAY})`;
  return fixedOffsetMs(zone) === undefined && offsetMsAt(zone, 0) !== undefined
    ? sql`epoch_us(timezone(${literal(zone)}, make_timestamp(${meant})))`
    : sql`(${meant} - (${literal(offsetMs * 1000)}))`;
}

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
function fixedOffsetMs(zone: string): number | undefined {
  if (/^(?:Z|UTC?|GMT)$/.test(zone)) return 0;
  const [, sign, hours, minutes = 0, seconds = 0] =
    /^(?:UTC?|GMT)?([+-])(\d\d?)(?::?(\d\d)(?::?(\d\d))?)?$/.exec(zone) ?? [];
  if (sign === undefined) return undefined;
  return Number(`${sign}1000`) * (Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds));
}
