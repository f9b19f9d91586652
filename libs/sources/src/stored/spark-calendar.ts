import { literal, sql, type Sql } from '#engine';
import { FIRST_GREGORIAN_DAY, fixedOffsetMs, isInLegacyCalendar, JULIAN_START_DAY, legacyOffsetMs } from '#model';
import { MS_AT_1900, offsetMsAt, type LegacyCalendar } from '#model';
import type { Decoder } from '../types/convert.js';

const MICROS_A_DAY = sql`86400000000`;

/** Gives old dates and instants the year, month, day and time that their writer meant. */
export function inGregorian(decode: Decoder, calendar: LegacyCalendar | undefined): Decoder {
  if (calendar === undefined) return decode;
  return (stored, type) => {
    const decoded = decode(stored, type);
    if (!isInLegacyCalendar(type, calendar)) return decoded;
    const value = decoded ?? stored;
    if (type.kind !== 'timestamp') {
      return sql`(${value} + coalesce(${daysToAdd(sql`(${value} - date '1970-01-01')`)}, 0)::integer)`;
    }
    const micros = type.wide ? sql`try_cast(${value} // 1000 as bigint)` : sql`epoch_us(${value})`;
    const shift = sql`(${meantMicros(micros, calendar.zone)} - ${micros})`;
    const meant = type.wide ? sql`${value} + ${shift}::hugeint * 1000` : sql`make_timestamp(${micros} + ${shift})`;
    return sql`case when ${micros} < ${literal(MS_AT_1900 * 1000)} then ${meant} else ${value} end`;
  };
}

/** The calendars agree in the third century, and part by a day in three centuries out of four. */
function daysToAdd(day: Sql): Sql {
  const century = sql`floor((${day} - (${literal(JULIAN_START_DAY)})) / 36525)`;
  return sql`(case when ${day} < ${literal(FIRST_GREGORIAN_DAY)} then 2 - ${century} + floor(${century} / 4) else 0 end)::bigint`;
}

/** As `meantMs` does. */
function meantMicros(micros: Sql, zone = 'UTC'): Sql {
  const offsetMs = legacyOffsetMs(zone);
  const local = sql`(${micros} + ${literal(offsetMs * 1000)})`;
  const meant = sql`(${local} + ${daysToAdd(sql`floor(${local} / ${MICROS_A_DAY})`)} * ${MICROS_A_DAY})`;
  return fixedOffsetMs(zone) === undefined && offsetMsAt(zone, 0) !== undefined
    ? sql`epoch_us(timezone(${literal(zone)}, make_timestamp(${meant})))`
    : sql`(${meant} - (${literal(offsetMs * 1000)}))`;
}
