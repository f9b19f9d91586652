import { createHash } from 'node:crypto';
import type { Pool } from 'pg';
import { codeOf } from '#model';
import type { Db } from './database.js';

export type Values = Record<string, string | number | undefined>;

/** Each connection keeps every named statement that it has run. */
const MAX_STATEMENTS = 500;
const statementNames = new Map<string, string>();
/** A named statement is missing, or is already there: a pooler is handing sessions around without tracking names. */
const POOLER_CODES = ['26000', '42P05'];
const behindPooler = new WeakSet<Pool>();

/**
 * Runs SQL that both databases understand, with `:name` for each value. The queries that answer requests use it, as
 * TypeORM takes longer to build a query and its entities than the database takes to answer.
 */
export async function select<Row>(db: Db, query: string, named: Values = {}): Promise<Row[]> {
  const { driver, options } = db.dataSource;
  // With a limit that it cannot see, PostgreSQL plans a statement anew each time.
  const limited = query.replace('limit :take', `limit ${Math.trunc(Number(named['take']))}`);
  const [text, values] = driver.escapeQueryWithParameters(limited, named);
  if (options.type !== 'postgres' || db.queryRunner) return db.query(text, values);
  return selectPrepared((driver as unknown as { master: Pool }).master, text, values);
}

/** Planning is most of what PostgreSQL spends on these queries, and a statement with a name is planned once. */
async function selectPrepared<Row>(pool: Pool, text: string, values: unknown[]): Promise<Row[]> {
  if (!statementNames.has(text) && statementNames.size < MAX_STATEMENTS)
    statementNames.set(text, createHash('sha1').update(text).digest('hex'));
  const name = behindPooler.has(pool) ? undefined : statementNames.get(text);
  try {
    return (await pool.query({ name, text, values })).rows as Row[];
  } catch (error) {
    if (name === undefined || !POOLER_CODES.includes(codeOf(error) ?? '')) throw error;
    behindPooler.add(pool);
    return selectPrepared(pool, text, values);
  }
}

/** The conditions whose values are given, joined by `and`. Each is listed under the name of its value. */
export function allOf<Given extends object>(values: Given, conditions: { [Name in keyof Given]?: string }): string {
  const names = Object.keys(conditions) as (keyof Given)[];
  const given = names.filter((name) => values[name] !== undefined).map((name) => conditions[name]);
  return given.join(' and ') || 'true';
}
