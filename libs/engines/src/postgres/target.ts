import { literal, sql } from '#engine';
import { DAY_NANOS, INFINITE_NANOS, isWideDecimal, typeName } from '#model';
import type { Target } from '../duckdb/user-sql/rebuild.js';
import { POSTGRES } from './dialect.js';
import { notOnPostgres } from './refusal.js';

export const POSTGRES_TARGET: Target = {
  dialect: POSTGRES,
  refuse: notOnPostgres,
  wholeType: sql`numeric`,
  whole: (constant) => sql`${literal(constant)}::numeric`,
  // In the column's own type, so that an index or a partition's bounds can serve.
  moment(nanos, type) {
    const own = POSTGRES.scalarType(type);
    if (nanos % INFINITE_NANOS === 0n && nanos !== 0n)
      return sql`${literal(nanos > 0n ? 'infinity' : '-infinity')}::${own}`;
    const day = sql`(date '1970-01-01' + ${literal(nanos / DAY_NANOS)})`;
    if (type.kind === 'date') return day;
    return sql`(${day} + ${literal((nanos % DAY_NANOS) / 1000n)} * interval '1 microsecond')`;
  },
  comparable(value, type) {
    if (type.kind === 'interval' || isWideDecimal(type)) throw notOnPostgres(`filter by ${typeName(type)}`);
    return value;
  },
};
