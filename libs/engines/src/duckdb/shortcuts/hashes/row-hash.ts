import { join, sql, type Sql } from '#engine';
import type { Form, PlannedColumn } from '#model';
import { valueOf } from '#query';

/** 64 bits of these columns of `comparedRows`. Unequal values get unequal hashes, but for a chance of about 2^-64. */
export function hashOf(columns: readonly PlannedColumn[]): Sql {
  if (columns.length === 0) return sql`0::ubigint`;
  // DuckDB mixes the last argument in by XOR alone, so that two hashes which are XORed could cancel each other.
  // Without the leading 1, a row of zeros would have the hash 0, and leave no trace in a checksum.
  return sql`hash(hash(1, ${join(columns.flatMap((column) => hashable(valueOf(column), column.form)))}))`;
}

/**
 * In DuckDB 2.0.0 `hash` confuses nested and 128-bit values, so those go in as their sort keys. It also gives two
 * strings that differ only in every eighth byte the same hash once in 256 times, so each goes in again, moved by four.
 */
function hashable(value: Sql, form: Form): Sql[] {
  if (form.kind === 'text') return [value, sql`'1234' || ${value}`];
  if (isNarrow(form)) return [value];
  const bytes = form.kind === 'binary' ? value : sql`create_sort_key(${value}, 'asc nulls last')`;
  return [bytes, sql`'1234'::blob || ${bytes}`];
}

function isNarrow(form: Form): boolean {
  if (form.kind === 'integer') return form.bits <= 64;
  if (form.kind === 'decimal') return form.precision <= 18;
  return form.kind === 'timestamp' ? !form.wide : ['null', 'boolean', 'float', 'date', 'time'].includes(form.kind);
}
