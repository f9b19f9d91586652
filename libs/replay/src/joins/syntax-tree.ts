import { only, printedSql, sql, value, type Engine, type Sql } from '#engine';

/** A part of DuckDB's own syntax tree, with the members that are read here. */
export interface Tree {
  type?: string;
  class?: string;
  alias?: string;
  cte_map?: { map: Cte[] };
  select_list?: Tree[];
  from_table?: Tree;
  where_clause?: Tree | null;
  table_name?: string;
  column_name_alias?: string[];
  join_type?: string;
  ref_type?: string;
  condition?: Tree | null;
  using_columns?: string[];
  left?: Tree | null;
  right?: Tree | null;
  children?: Tree[];
  column_names?: string[];
  function_name?: string;
  relation_name?: string;
  expr?: Tree | null;
  rename_list?: unknown[];
  replace_list?: unknown[];
}

export interface Cte {
  key: string;
  value: { query_node: Tree; aliases: string[] };
}

/** The tree of one query. */
export async function parseQuery(engine: Engine, text: string): Promise<Tree> {
  const { json } = only(
    await engine.rows<{ json: string }>(sql`select json_serialize_sql(${value(text)}::varchar)::varchar as json`),
  );
  const parsed: { statements?: { node: Tree }[] } = JSON.parse(json, (key, member: unknown) =>
    key.startsWith('query_location') ? undefined : member,
  );
  return only(parsed.statements ?? []).node;
}

/** Turns parts of a tree back into SQL. */
export interface Printer {
  expression: (tree: Tree) => Promise<Sql>;
  table: (tree: Tree) => Promise<Sql>;
  /** A `WITH` clause. */
  ctes: (ctes: Cte[]) => Promise<Sql>;
}

export async function printerOn(engine: Engine): Promise<Printer> {
  const bare = await parseQuery(engine, 'select 1');
  async function print(clause: Tree, around: RegExp): Promise<Sql> {
    const json = JSON.stringify({ error: false, statements: [{ node: { ...bare, ...clause }, named_param_map: [] }] });
    const printed = await engine.rows<{ text: string }>(sql`select json_deserialize_sql(${value(json)}::json) as text`);
    return printedSql(only(printed).text.replace(around, ''));
  }
  return {
    expression: async (tree) => sql`(${await print({ select_list: [tree] }, /^SELECT /)})`,
    table: (tree) => print({ from_table: tree }, /^SELECT 1 FROM /),
    ctes: (map) => print({ cte_map: { map } }, /SELECT 1$/),
  };
}

/** The parts directly below one, other than its CTEs. */
export function partsOf(tree: Tree): Tree[] {
  return Object.entries(tree).flatMap(([key, member]: [string, unknown]) =>
    key !== 'cte_map' && typeof member === 'object' && member !== null ? [member] : [],
  );
}

/** The terms that `AND` joins. */
export function conjunctsOf(tree: Tree | null | undefined): Tree[] {
  if (!tree) return [];
  return tree.type === 'CONJUNCTION_AND' ? (tree.children ?? []).flatMap(conjunctsOf) : [tree];
}

/** The `WITH` clauses that a part can see, the outermost first. */
export type Scope = Cte[][];

/** Every part of a query, with each CTE before what may read it. */
export function* walk(tree: Tree, outer: Scope = []): Generator<[Tree, Scope]> {
  const ctes = tree.cte_map?.map ?? [];
  const upTo = (count: number): Scope => (count > 0 ? [...outer, ctes.slice(0, count)] : outer);
  for (const [index, cte] of ctes.entries()) yield* walk(cte.value.query_node, upTo(index));
  const parts = new Set([...(tree.from_table ? [tree.from_table] : []), ...partsOf(tree)]);
  for (const part of parts) yield* walk(part, upTo(ctes.length));
  yield [tree, upTo(ctes.length)];
}

/** The names of the tables that a part reads, also through CTEs, with those of a `FROM` first. */
export function tablesUnder(tree: Tree, scope: Scope, followed = new Set<Cte>()): string[] {
  return [...walk(tree, scope)].flatMap(([part, seen]) => {
    const table = part.type === 'BASE_TABLE' ? part.table_name : undefined;
    if (table === undefined) return [];
    const isNamed = ({ key }: Cte): boolean => key.toLowerCase() === table.toLowerCase();
    const depth = seen.findLastIndex((ctes) => ctes.some(isNamed));
    const ctes = seen[depth] ?? [];
    const cte = ctes.find(isNamed);
    if (!cte) return [table];
    if (followed.has(cte)) return [];
    const earlier = [...seen.slice(0, depth), ctes.slice(0, ctes.indexOf(cte))];
    return tablesUnder(cte.value.query_node, earlier, followed.add(cte));
  });
}
