import { literal, sql, type Sql } from '#engine';
import type { Form } from '#model';
import type { Dialect } from './dialect.js';

/** True when all conditions are. It nests as a balanced tree, so any number stays within DuckDB's depth limit. */
export function all(conditions: Sql[]): Sql {
  if (conditions.length < 2) return conditions[0] ?? sql`true`;
  const half = conditions.length >> 1;
  return sql`(${all(conditions.slice(0, half))} and ${all(conditions.slice(half))})`;
}

/** Exact equality: NULL equals NULL, NaN equals NaN and -0.0 equals 0.0, at any depth. */
export function same(left: Sql, right: Sql): Sql {
  return sql`(${left} is not distinct from ${right})`;
}

export function field(struct: Sql, index: number): Sql {
  return sql`${struct}[${literal(`f${index}`)}]`;
}

export function unlessNull(source: Sql, result: Sql): Sql {
  return sql`case when ${source} is not null then ${result} end`;
}

/** A bare literal would be read as a decimal, and rounded twice. */
export function double(constant: number): Sql {
  return sql`${literal(String(constant))}::double`;
}

/** The aggregate that gives the least or the greatest of some canonical values. */
export function boundOf(dialect: Dialect, end: 'min' | 'max', value: Sql, form: Form): Sql {
  return dialect.bound?.(end, value, form) ?? (end === 'min' ? sql`min(${value})` : sql`max(${value})`);
}

/** A double, or NULL where it is NaN or infinite. */
export function ifFinite(number: Sql, dialect: Dialect): Sql {
  return sql`(case when ${dialect.isFinite(number)} then ${number} end)`;
}
