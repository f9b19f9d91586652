import { literal, sql } from '#engine';
import { DAY_NANOS } from '#model';
import { boundOf } from '#query';
import type { Target } from '../duckdb/user-sql/rebuild.js';
import { TRINO, whole } from './dialect.js';
import { notOnTrino } from './refusal.js';
import { total, WHOLE_NUMBER } from './types.js';

export const TRINO_TARGET: Target = {
  dialect: TRINO,
  refuse: notOnTrino,
  wholeType: WHOLE_NUMBER,
  whole,
  maxFloat: (value) => boundOf(TRINO, 'max', value, { kind: 'float', bits: 64 }),
  // A date stays one, so that a connector can skip partitions by it.
  moment: (nanos, type) =>
    type.kind === 'date' ? sql`date_add('day', ${literal(nanos / DAY_NANOS)}, date '1970-01-01')` : whole(nanos),
  comparable(value, type) {
    if (type.kind === 'time') throw notOnTrino('compare a time of day in a condition');
    return type.kind === 'float' ? sql`if(${value} is not null, ${total(value, type)})` : value;
  },
};
