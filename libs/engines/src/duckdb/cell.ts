import { DuckDBTypeId, JsonDuckDBValueConverter } from '@duckdb/node-api';
import type { DuckDBBlobValue, DuckDBDateValue, DuckDBTimeNSValue, DuckDBTimeValue } from '@duckdb/node-api';
import type { DuckDBTimestampNanosecondsValue, DuckDBTimestampValue } from '@duckdb/node-api';
import type { DuckDBValueConverter, Json } from '@duckdb/node-api';
import type { Engine, Sql } from '#engine';
import { momentNanos, type Row } from '#model';

/** A query's rows for `cellOf`: the driver's JSON, with dates and times as nanoseconds and bytes as hexadecimal. */
export async function readValues(engine: Engine, query: Sql): Promise<Row[]> {
  return (await engine.read(query)).convertRowObjects(plainValue) as Row[];
}

/** The same, a few thousand rows at a time. */
export async function* streamValues(engine: Engine, query: Sql): AsyncGenerator<Row[]> {
  for await (const rows of (await engine.stream(query)).yieldConvertedRowObjects(plainValue)) {
    engine.signal?.throwIfAborted();
    yield rows as Row[];
  }
}

const plainValue: DuckDBValueConverter<Json> = (value, type, converter) => {
  if (value === null) return null;
  switch (type.typeId) {
    case DuckDBTypeId.DATE:
      return String(momentNanos(BigInt((value as DuckDBDateValue).days), 86_400_000_000_000n, 2n ** 31n - 1n));
    case DuckDBTypeId.TIME:
    case DuckDBTypeId.TIMESTAMP:
      return String(momentNanos((value as DuckDBTimeValue | DuckDBTimestampValue).micros, 1000n));
    case DuckDBTypeId.TIME_NS:
    case DuckDBTypeId.TIMESTAMP_NS:
      return String(momentNanos((value as DuckDBTimeNSValue | DuckDBTimestampNanosecondsValue).nanos, 1n));
    case DuckDBTypeId.BLOB:
      return `0x${Buffer.from((value as DuckDBBlobValue).bytes).toString('hex')}`;
    case DuckDBTypeId.VARIANT:
      return JsonDuckDBValueConverter(value, type, JsonDuckDBValueConverter);
    default:
      return JsonDuckDBValueConverter(value, type, converter);
  }
};
