import { DuckDBTypeId, JsonDuckDBValueConverter } from '@duckdb/node-api';
import type {
  DuckDBBlobValue,
  DuckDBDateValue,
  DuckDBListValue,
  DuckDBTimeNSValue,
  DuckDBTimeValue,
} from '@duckdb/node-api';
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

// In the command's bundle, each use of an import goes through several getters.
const { BLOB, DATE, DOUBLE, LIST, TIME, TIME_NS, TIMESTAMP, TIMESTAMP_NS, VARIANT } = DuckDBTypeId;
const asJson = JsonDuckDBValueConverter;

const plainValue: DuckDBValueConverter<Json> = (value, type, converter) => {
  if (value === null) return null;
  switch (type.typeId) {
    case DATE:
      return String(momentNanos(BigInt((value as DuckDBDateValue).days), 86_400_000_000_000n, 2n ** 31n - 1n));
    case TIME:
    case TIMESTAMP:
      return String(momentNanos((value as DuckDBTimeValue | DuckDBTimestampValue).micros, 1000n));
    case TIME_NS:
    case TIMESTAMP_NS:
      return String(momentNanos((value as DuckDBTimeNSValue | DuckDBTimestampNanosecondsValue).nanos, 1n));
    case BLOB:
      return `0x${Buffer.from((value as DuckDBBlobValue).bytes).toString('hex')}`;
    case VARIANT:
      return asJson(value, type, asJson);
    case LIST: {
      const { items } = value as DuckDBListValue;
      const isPlain = type.valueType.typeId === DOUBLE && items.every((item) => item === null || Number.isFinite(item));
      return isPlain ? (items as Json) : asJson(value, type, converter);
    }
    default:
      return asJson(value, type, converter);
  }
};
