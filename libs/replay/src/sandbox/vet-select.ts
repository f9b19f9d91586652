import { notReplayed } from './not-replayed.js';

/** The members of DuckDB's syntax tree that are read here. */
interface Syntax {
  type?: unknown;
  class?: string;
  function_name?: string;
  function?: Syntax;
  table_name?: string;
  qualified_name?: { path?: string[] };
  cte_name?: string;
  cte_map?: { map?: { key: string; value: unknown }[] };
}

export interface ParsedSql {
  statements?: unknown[];
}

const QUERIES = new Set(['SELECT_NODE', 'SET_OPERATION_NODE', 'RECURSIVE_CTE_NODE', 'CTE_NODE']);

/** They make rows of their arguments alone. */
const TABLE_FUNCTIONS = new Set(['range', 'generate_series', 'unnest', 'json_each', 'json_tree']);

/** They read or change the engine's state, wait, or take SQL. */
const REFUSED_FUNCTIONS =
  /^(__|pg_|duckdb|json_(de)?serialize|sleep|(current_(setting|query)|getenv|getvariable|get_block_size|nextval|setval|setseed|write_log)$)/;

/** Throws unless the tree is one SELECT that reads only `tables`, which are in lower case. */
export function vetSelect({ statements }: ParsedSql, tables: ReadonlySet<string>): void {
  if (statements?.length !== 1) throw notReplayed('the SQL is not one SELECT that DuckDB can read');
  visit(statements, tables);
}

function visit(member: unknown, outer: ReadonlySet<string>): void {
  if (typeof member !== 'object' || member === null) return;
  const { cte_map: ctes, ...node } = member as Syntax;
  let tables = outer;
  for (const { key, value } of ctes?.map ?? []) {
    visit(value, tables);
    tables = new Set([...tables, key.toLowerCase()]);
  }
  if (node.cte_name !== undefined) tables = new Set([...tables, node.cte_name.toLowerCase()]);
  vetNode(node, tables);
  for (const inner of Object.values(node)) visit(inner, tables);
}

function vetNode(node: Syntax, tables: ReadonlySet<string>): void {
  const { type } = node;
  if (typeof type !== 'string') return;
  if ((type.endsWith('_NODE') && !QUERIES.has(type)) || type === 'SHOW_REF') {
    throw notReplayed('the SQL does more than select');
  }
  const readsOther =
    type === 'BASE_TABLE'
      ? node.qualified_name?.path?.length !== 1 || !tables.has(node.table_name?.toLowerCase() ?? '')
      : type === 'TABLE_FUNCTION' && !TABLE_FUNCTIONS.has(node.function?.function_name?.toLowerCase() ?? '');
  if (readsOther) throw notReplayed("the SQL reads something other than the node's inputs");
  const called = node.function_name?.toLowerCase() ?? '';
  if (REFUSED_FUNCTIONS.test(called)) throw notReplayed(`the SQL calls ${called}(), which a replay may not`);
}
