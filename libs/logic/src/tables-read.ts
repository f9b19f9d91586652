import { matchInput } from './match-input.js';
import { dialectOf, type NodeSql } from './node-sql.js';
import { parseStatement, unlessUnreadable } from './parser.js';
import { folded, isTree, listOf, literalOf, nameIn, opened, treeOf, type Tree } from './tree.js';

/** Each table or file that the SQL names, once, with the input that it is. Undefined unless the SQL is one query. */
export function tablesRead(q: NodeSql): Promise<{ parts: string[]; node: string | undefined }[] | undefined> {
  return unlessUnreadable(async () => {
    const { query } = await parseStatement(q);
    const names = new Map(
      referencesIn(query, dialectOf(q.dialect)).map(({ parts }) => [folded(parts.join('\0')), parts]),
    );
    return [...names.values()].map((parts) => ({ parts, node: matchInput(parts, q.inputs)?.input.node }));
  });
}

export interface Reference {
  parts: string[];
  /** Absent where a function reads a file. */
  table?: Tree;
  /** The names that a CTE has taken there. */
  ctes: ReadonlySet<string>;
}

export const FILE_READER = /^(read_(parquet|csv|json|ndjson|xlsx|avro)(_auto)?|(parquet|delta|iceberg)_scan)$/i;

export function referencesIn(query: unknown, dialect: string): Reference[] {
  const references: Reference[] = [];
  const visit = (part: unknown, outer: ReadonlySet<string>): void => {
    if (Array.isArray(part)) part.forEach((item) => visit(item, outer));
    if (!isTree(part)) return;
    const [kind, fields] = opened(part);
    const table = kind === 'table' ? fields : kind === 'pivot' && pivotedTable(fields);
    if (table) {
      const parts = partsOf(table, dialect);
      if (parts.length > 1 || !outer.has(folded(parts.join()))) references.push({ parts, table, ctes: outer });
    }
    for (const path of filesRead(part)) references.push({ parts: [path], ctes: outer });
    const { with: clause, ...rest } = part;
    let ctes = outer;
    for (const cte of listOf(treeOf(clause).ctes).map(treeOf)) {
      const withOwn = new Set([...ctes, folded(nameIn(cte.alias))]);
      visit(cte.this, isRecursive(treeOf(clause), cte) ? withOwn : ctes);
      ctes = withOwn;
    }
    for (const child of Object.values(rest)) visit(child, ctes);
  };
  visit(query, new Set());
  return references;
}

export function isRecursive(clause: Tree, cte: Tree): boolean {
  return clause.recursive === true && opened(cte.this)[0] === 'union';
}

/** The parser takes the table of DuckDB's `PIVOT orders ON …` for a column. */
export function pivotedTable(pivot: Tree): Tree | undefined {
  const [kind, { name, table }] = opened(pivot.this);
  return kind === 'column' ? { name, schema: table } : undefined;
}

export function partsOf({ catalog, schema, name }: Tree, dialect: string): string[] {
  const parts = [catalog, schema, name].filter(Boolean).map(nameIn);
  return dialect === 'bigquery' ? parts.flatMap((part) => part.split('.')) : parts;
}

/** The paths in a call such as `read_parquet('orders.parquet')`. A path that is computed counts as an empty one. */
export function filesRead(expression: unknown): string[] {
  const [kind, { name, args }] = opened(expression);
  if (kind !== 'function' || !FILE_READER.test(nameIn(name))) return [];
  const [first] = listOf(args);
  const paths = listOf(opened(first)[1].expressions);
  return (paths.length > 0 ? paths : [first]).map((path) => literalOf(path, 'string') ?? '');
}

/** DuckDB knows the file `data/orders.parquet` as `orders`. */
export function stemOf(name: string): string {
  return name.replace(/^.*\//, '').replace(/\..*/, '');
}
