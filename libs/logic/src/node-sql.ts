import type { RunNode } from '#model';

/** A node that another depends on. Without `columns`, it may have any. */
export interface SqlInput {
  node: string;
  relation?: string;
  table?: string;
  columns?: string[];
}

export interface NodeSql {
  sql: string;
  dialect?: string;
  inputs: SqlInput[];
}

/** The text that is nearest to what ran. */
export function sqlOf(node: RunNode): string | undefined {
  return node.executedSql ?? node.compiledSql ?? node.sql;
}

/**
 * A text that changes when `sqlOf` does, but not with the time of the run, which the executed SQL may hold. The SQL of a
 * node with steps leaves out what they generate.
 */
export function steadySqlOf(node: RunNode): string | undefined {
  return node.transformations ? sqlOf(node) : (node.compiledSql ?? node.sql ?? node.executedSql);
}

const OTHER_NAMES = new Map([
  ['postgres', 'postgresql'],
  ['alloydb', 'postgresql'],
  ['motherduck', 'duckdb'],
  ['sparksql', 'spark'],
  ['glue', 'spark'],
  ['sqlserver', 'tsql'],
  ['mssql', 'tsql'],
  ['synapse', 'tsql'],
  ['mariadb', 'mysql'],
  ['awsathena', 'athena'],
]);

/** The parser's name for a dialect that dbt or OpenLineage names. */
export function dialectOf(given = 'duckdb'): string {
  const name = given.toLowerCase();
  return OTHER_NAMES.get(name) ?? name;
}
