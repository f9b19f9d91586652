import { randomUUID } from 'node:crypto';
import { after, name, sql, type Quoting, type Sql } from '#engine';
import type { SparkSession, ViewSource } from './client/session.js';

const SPARK_QUOTING: Quoting = {
  name: (text) => `\`${text.replaceAll('`', '``')}\``,
  // Spark reads backslashes, takes '' for two literals, and may substitute ${…} before it parses.
  text: (text) =>
    `'${text.replaceAll(/['\\$\p{Cc}]/gu, (one) => `\\u${one.charCodeAt(0).toString(16).padStart(4, '0')}`)}'`,
};

/** A query as Spark SQL. It may hold `name` and `literal`, and no `value`. */
export function sparkText(query: Sql): string {
  const { text, parameters } = query.compile(SPARK_QUOTING);
  if (parameters.length > 0) throw new Error('A query for Spark has a bound parameter.');
  return text;
}

/** A name that nothing else in any session has. */
export const uniqueName = (hint: string): string => `${hint}_${randomUUID().replaceAll('-', '')}`;

/** Runs a query, once the views that it reads exist. */
export async function sparkRows<T>(session: SparkSession, query: Sql): Promise<T[]> {
  await Promise.all(query.preparations().map((prepare) => prepare()));
  return session.rows(sparkText(query));
}

/** No text. The first query that holds it waits for `work`, which is done once. */
export function once(work: () => Promise<void>): Sql {
  let done: Promise<void> | undefined;
  return after(() => (done ??= work()));
}

/** The name of a view, which is made when a query first reads it. */
export function viewOf(session: SparkSession, source: ViewSource): Sql {
  const view = uniqueName(source.format);
  return sql`${once(() => session.createView(view, source))}${name(view)}`;
}
