import { literal, sql, type Sql } from '#engine';
import { MAX_DECIMAL_DIGITS, unwrappedStructs } from '#model';
import { digitsWithPoint, type Decoder } from '../types/convert.js';

/** How DuckDB hands over a file's INT96 values: as one of its timestamps, or as the twelve stored bytes. */
export type Int96Reading = 'timestamp' | 'timestamp_ns' | 'bytes';

/** Bridges what `read_parquet` gives for a type and that type's `engineType`. */
export function parquetDecoder(int96: Int96Reading): Decoder {
  return (value, type) => {
    if (unwrappedStructs.has(type)) return sql`struct_pack(f0 := ${value})`;
    if (type.kind === 'geometry') return sql`st_aswkb(${value})`;
    if (type.kind === 'decimal' && type.duration) return seconds(value, type.scale);
    if (type.kind === 'decimal' && type.precision > MAX_DECIMAL_DIGITS) return decimalText(value, type.scale);
    if (type.kind !== 'timestamp') return undefined;
    if (type.wide) return int96 === 'bytes' ? int96Nanos(value) : sql`epoch_ns(${value})::hugeint`;
    if (!type.zoned) return undefined;
    if (type.unit === 'ns') return sql`${value}::timestamp_ns`;
    // The cast alone goes through ICU's calendar, which takes ten times as long in DuckDB 2.0.0.
    return sql`case when isfinite(${value}) then make_timestamp(epoch_us(${value})) else ${value}::timestamp end`;
  };
}

function seconds(count: Sql, digits: number): Sql {
  const unit = sql`${literal((10 ** -digits).toFixed(digits))}::decimal(10, ${literal(digits)})`;
  return sql`(${count}::decimal(19, 0) * ${unit})`;
}

/** From big-endian two's complement. BIGNUM has no exact multiplication, so the bits are summed by doubling. */
function decimalText(bytes: Sql, scale: number): Sql {
  const bits = sql`list_transform(string_split(${bytes}::bit::varchar, ''), lambda digit: digit::integer::bignum)`;
  const sign = sql`(-get_bit(${bytes}::bit, 0))::bignum`;
  const integer = sql`list_reduce(${bits}, lambda total, digit: total + total + digit, ${sign})::varchar`;
  return digitsWithPoint(integer, scale);
}

/** From little-endian nanoseconds of the day and a Julian day. */
function int96Nanos(bytes: Sql): Sql {
  const days = sql`${littleEndian(bytes, 9, 4)}::integer::hugeint - 2440588`;
  const nanos = sql`((${days}) * 86400000000000 + ${littleEndian(bytes, 1, 8)}::bigint)`;
  // Spark adds the Julian offset in 64-bit microseconds, which wrap around for its last 6,000 years.
  return sql`(${nanos} + if(${nanos} < -9223372036854775808000, 18446744073709551616000, 0))`;
}

function littleEndian(bytes: Sql, start: number, length: number): Sql {
  const places = Array.from({ length }, (_, index) => literal(start + length - 1 - index));
  return sql`(${places.map((at) => sql`(${bytes})[${at}:${at}]`).reduce((a, b) => sql`${a} || ${b}`)})::bit`;
}
