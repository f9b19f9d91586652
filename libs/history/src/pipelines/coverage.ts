import type { Db } from '../database/database.js';

/** Keeps a query to some pipelines. */
export interface Coverage {
  /** The condition that a column names one of them. */
  covers: (column: string) => string;
  /** To be passed with the query's own values. */
  values: Record<string, string>;
}

/** In a pattern, `*` stands for any text. Undefined covers all. The SQL is the same however many patterns there are. */
export function coverageOf(db: Db, patterns: readonly string[] | undefined): Coverage {
  if (patterns === undefined) return { covers: () => 'true', values: {} };
  const dialect = db.dataSource.options.type === 'postgres' ? POSTGRES : SQLITE;
  const values = {
    coveredNames: JSON.stringify(patterns.filter((pattern) => !pattern.includes('*'))),
    coveredPatterns: JSON.stringify(patterns.filter((pattern) => pattern.includes('*')).map(dialect.patternOf)),
  };
  return { covers: dialect.covers, values };
}

const POSTGRES = {
  patternOf: (pattern: string): string => pattern.replaceAll(/[\\%_]/g, '\\$&').replaceAll('*', '%'),
  covers: (column: string): string =>
    `(${column} in (select json_array_elements_text(cast(:coveredNames as json)))
      or ${column} like any (array(select json_array_elements_text(cast(:coveredPatterns as json)))))`,
};

// SQLite's `like` ignores case.
const SQLITE = {
  patternOf: (pattern: string): string => pattern.replaceAll(/[[?]/g, '[$&]'),
  covers: (column: string): string =>
    `(${column} in (select value from json_each(:coveredNames))
      or exists (select 1 from json_each(:coveredPatterns) where ${column} glob value))`,
};
