import { inputsOf, type Manifest, type Resource } from './artefacts.js';

/** The adapters whose SQL takes double quotes for a string. */
const BACKTICKED = /^(bigquery|databricks|spark|mysql|hive)$/;

/**
 * A model's query as it ran. dbt pastes ephemeral models into it, but each is a node with edits of its own, so here
 * they are read by their names.
 */
export function executedSqlOf(node: Resource, { metadata }: Manifest): string | undefined {
  let sql = node.compiled_code ?? node.compiled_sql;
  if (!sql || node.language === 'python' || node.config?.incremental_strategy === 'microbatch') return undefined;
  const quote = BACKTICKED.test(metadata.adapter_type ?? '') ? '`' : '"';
  for (const { id, sql: pasted } of node.extra_ctes ?? []) {
    const head = /^[^(]*\(/.exec(pasted ?? '')?.[0];
    if (!id || !pasted || !head) continue;
    const body = inputsOf(node).includes(id) ? `select * from ${quote}${id}${quote}` : 'select 1 as unused';
    sql = sql.replace(pasted, () => `${head}${body})`);
  }
  return sql;
}
