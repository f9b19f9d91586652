import { sql } from '#engine';
import type { Target } from '../duckdb/user-sql/rebuild.js';
import { SPARK, whole } from './dialect.js';
import { notOnSpark } from './refusal.js';
import { sparkType, WHOLE_NUMBER } from './types.js';

export const SPARK_TARGET: Target = {
  dialect: SPARK,
  refuse: notOnSpark,
  wholeType: WHOLE_NUMBER,
  whole,
  moment: whole,
  comparable(value, type) {
    if (type.kind === 'date' || type.kind === 'timestamp') return SPARK.nanos(value, type);
    // Given a bare column, Spark skips files by statistics that do not count NaN. The sum also makes -0.0 into 0.0.
    return type.kind === 'float' ? sql`(${value} + 0::${sparkType(type)})` : value;
  },
};
