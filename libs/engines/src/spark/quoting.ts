import type { Quoting, Sql } from '#engine';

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
