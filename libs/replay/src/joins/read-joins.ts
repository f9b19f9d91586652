import { join, name, sql, type Sql } from '#engine';
import { hasNameInAnyCase } from '#model';
import type { Bench } from './bench.js';
import { conjunctsOf, partsOf, printerOn, tablesUnder, walk } from './syntax-tree.js';
import type { Printer, Scope, Tree } from './syntax-tree.js';

/** One side of a join. */
export interface Side {
  from: Sql;
  /** The inputs under it, and those under the tables that give it its key. */
  inputs: string[];
  keyInputs: string[];
  /** What the condition sets equal to the other side's key. With no equality, the columns that it reads. */
  key: { name: string; value: Sql }[];
  /** Its columns that the condition reads. */
  read: Sql[];
  /** The terms of the query's `WHERE` that read this side alone. */
  filters: Sql[];
}

/** A join seen from one side: each of `rows` looks for its matches in `lookup`. */
export interface Lookup {
  rows: Side;
  lookup: Side;
  condition: Sql;
  /** The terms of the query's `WHERE` that read both sides. */
  filters: Sql[];
  /** Whether the two keys are the two halves of equalities. */
  isEquality: boolean;
  drops: boolean;
  /** Whether a row comes out once for each match. */
  repeats: boolean;
  /** Puts a query where it sees the join's CTEs. */
  scoped: (query: Sql) => Sql;
}

/** An inner join has no direction, so it can also be seen from its right side. */
export interface Join {
  forward: Lookup;
  backward?: Lookup;
}

/** A table, CTE or subquery in a `FROM`. */
interface Source {
  alias: string;
  columns: string[];
  inputs: string[];
}

/** An expression, with the columns that it reads. One that no source has, such as a lambda's, has no `source`. */
interface Term {
  value: Sql;
  columns: { name: string; value: Sql; source: Source | undefined }[];
  /** Of an equality. */
  halves?: [Term, Term];
  tree?: Tree;
}

interface Select {
  sources: Map<Tree, Source>;
  where: Term[];
  printer: Printer;
  scoped: Lookup['scoped'];
}

/** A query's joins, each after those that feed it. One that cannot stand alone, as a lateral one, is left out. */
export async function readJoins(bench: Bench, query: Tree): Promise<Join[]> {
  const printer = await printerOn(bench.engine);
  const joins: Join[] = [];
  for (const [{ from_table: from, where_clause: where }, scope] of walk(query)) {
    if (from?.type !== 'JOIN') continue;
    const clauses: Sql[] = [];
    for (const ctes of scope) clauses.push(await printer.ctes(ctes));
    const scoped = (inner: Sql): Sql =>
      clauses.reduceRight((rest, ctes) => sql`${ctes} select * from (${rest})`, inner);
    const select: Select = { sources: new Map(), where: [], printer, scoped };
    await readSources(bench, select, from, scope);
    for (const term of conjunctsOf(where)) select.where.push(await termOf(select, term));
    for (const tree of joinsIn(from)) joins.push(...(await readJoin(select, tree)));
  }
  return joins;
}

const sidesOf = ({ type, left, right }: Tree): [Tree, Tree] | [] =>
  type === 'JOIN' && left && right ? [left, right] : [];
const joinsIn = (tree: Tree): Tree[] => (tree.type === 'JOIN' ? [...sidesOf(tree).flatMap(joinsIn), tree] : []);
const leavesOf = (tree: Tree): Tree[] => (tree.type === 'JOIN' ? sidesOf(tree).flatMap(leavesOf) : [tree]);
const distinct = (names: string[]): string[] => [...new Set(names)];

async function readSources(bench: Bench, select: Select, from: Tree, scope: Scope): Promise<void> {
  for (const [index, leaf] of leavesOf(from).entries()) {
    if (leaf.type === 'SUBQUERY') leaf.alias ||= `subquery ${index}`;
    const empty = await bench.run(select.scoped(sql`select * from ${await select.printer.table(leaf)} limit 0`), []);
    select.sources.set(leaf, {
      alias: leaf.alias || (leaf.table_name ?? ''),
      columns: empty?.columns ?? [],
      inputs: distinct(tablesUnder(leaf, scope).flatMap((table) => bench.inputOf(table) ?? [])),
    });
  }
}

async function termOf(select: Select, tree: Tree): Promise<Term> {
  const term: Term = { value: await select.printer.expression(tree), columns: columnsIn(select, tree, false), tree };
  const { type, left, right } = tree;
  if ((type === 'COMPARE_EQUAL' || type === 'COMPARE_NOT_DISTINCT_FROM') && left && right)
    term.halves = [await termOf(select, left), await termOf(select, right)];
  return term;
}

/** Inside a subquery, only a name that one of the sources qualifies is taken to be theirs. */
function columnsIn(select: Select, tree: Tree, isNested: boolean): Term['columns'] {
  if (tree.class !== 'COLUMN_REF')
    return partsOf(tree).flatMap((part) => columnsIn(select, part, isNested || part.type === 'SELECT_NODE'));
  const path = tree.column_names ?? [];
  const sources = [...select.sources.values()];
  const qualified = sources.find(({ alias }) => hasNameInAnyCase(path.slice(0, -1), alias));
  if (isNested && !qualified) return [];
  const source = qualified ?? sources.find(({ columns }) => hasNameInAnyCase(columns, path[0] ?? ''));
  const written = path.at(-1) ?? '';
  const spelt = source?.columns.find((column) => hasNameInAnyCase([column], written));
  return [{ name: spelt ?? written, value: join(path.map(name), sql`.`), source }];
}

/** What `USING` means. After a full join, the shared column is whichever side has a value. */
function usingTerm(column: string, left: Source[], right: Source[]): Term {
  const half = (sources: Source[]): Term => {
    const columns = sources.flatMap((source) =>
      source.columns
        .filter((own) => hasNameInAnyCase([own], column))
        .map((own) => ({ name: own, value: sql`${name(source.alias)}.${name(own)}`, source })),
    );
    return { value: sql`coalesce(${join(columns.map(({ value }) => value))})`, columns };
  };
  const [first, second] = [half(left), half(right)];
  return {
    value: sql`(${first.value} = ${second.value})`,
    columns: [...first.columns, ...second.columns],
    halves: [first, second],
  };
}

const readsOnly = ({ columns }: Term, sources: Source[]): boolean =>
  columns.every(({ source }) => source !== undefined && sources.includes(source));
const reads = ({ columns }: Term, sources: Source[]): boolean =>
  columns.some(({ source }) => source !== undefined && sources.includes(source));

async function readJoin(select: Select, tree: Tree): Promise<Join[]> {
  const { join_type: type, ref_type: form } = tree;
  const [first, second] = sidesOf(tree);
  if (!first || !second || type === 'ANTI' || form === 'POSITIONAL') return [];
  const sourcesOf = (side: Tree): Source[] => leavesOf(side).flatMap((leaf) => select.sources.get(leaf) ?? []);
  const [left, right] = [sourcesOf(first), sourcesOf(second)];
  const columnsOf = (sources: Source[]): string[] => sources.flatMap(({ columns }) => columns);
  const shared = distinct(columnsOf(right)).filter((column) => hasNameInAnyCase(columnsOf(left), column));
  const where = select.where.filter((term) => readsOnly(term, [...left, ...right]));
  const across = where.filter((term) => reads(term, left) && reads(term, right));

  const terms = (form === 'NATURAL' ? shared : (tree.using_columns ?? [])).map((one) => usingTerm(one, left, right));
  for (const term of conjunctsOf(tree.condition)) terms.push(await termOf(select, term));
  if (form === 'CROSS') terms.push(...across);
  if (terms.length === 0) return [];

  async function seenFrom(near: Tree, far: Tree): Promise<Lookup[]> {
    const [own, other] = [sourcesOf(near), sourcesOf(far)];
    // A query that keeps only the rows with no match means them to have none.
    if (type !== 'INNER' && keepsMisses(terms, where, other)) return [];
    const pairs = terms.flatMap(({ halves }) => {
      const half = (sources: Source[]): Term | undefined =>
        halves?.find((one) => reads(one, sources) && readsOnly(one, sources));
      const [mine, theirs] = [half(own), half(other)];
      return mine && theirs ? [{ mine, theirs }] : [];
    });
    const side = async (table: Tree, halves: Term[]): Promise<Side> =>
      sideOf(await select.printer.table(table), sourcesOf(table), halves, [...terms, ...across], where);
    return [
      {
        rows: await side(
          near,
          pairs.map(({ mine }) => mine),
        ),
        lookup: await side(
          far,
          pairs.map(({ theirs }) => theirs),
        ),
        condition: join(
          terms.map(({ value }) => value),
          sql` and `,
        ),
        filters: across.map(({ value }) => value),
        isEquality: pairs.length > 0,
        drops: type === 'INNER' || type === 'SEMI' || where.some((term) => refusesNull(select, term, other)),
        repeats: type !== 'SEMI' && form !== 'ASOF',
        scoped: select.scoped,
      },
    ];
  }
  const [forward] = type === 'RIGHT' ? await seenFrom(second, first) : await seenFrom(first, second);
  const [backward] = type === 'INNER' && form !== 'ASOF' ? await seenFrom(second, first) : [];
  return forward ? [{ forward, backward }] : [];
}

function sideOf(from: Sql, sources: Source[], halves: Term[], terms: Term[], where: Term[]): Side {
  const read = terms.flatMap(({ columns }) => columns).filter(({ source }) => source && sources.includes(source));
  const alone = [...new Map(read.map((column) => [column.name, { value: column.value, columns: [column] }])).values()];
  const key: Term[] = halves.length > 0 ? halves : alone;
  return {
    from,
    inputs: distinct(sources.flatMap(({ inputs }) => inputs)),
    keyInputs: distinct(key.flatMap(({ columns }) => columns.flatMap(({ source }) => source?.inputs ?? []))),
    key: key.map(({ value, columns }) => ({ name: distinct(columns.map((one) => one.name)).join(' and '), value })),
    read: read.map(({ value }) => value),
    filters: where.filter((term) => reads(term, sources) && readsOnly(term, sources)).map(({ value }) => value),
  };
}

const FALSE_OF_NULL = /^COMPARE_(?!.*DISTINCT)|^OPERATOR_IS_NOT_NULL$/;

/** Whether a term of a `WHERE` drops the rows in which an outer join left these sources NULL. */
function refusesNull(select: Select, { tree }: Term, sources: Source[]): boolean {
  if (!tree || !FALSE_OF_NULL.test(tree.type ?? '')) return false;
  return [...partsOf(tree), ...(tree.children ?? [])]
    .filter((operand) => operand.class === 'COLUMN_REF')
    .some((operand) => columnsIn(select, operand, false).some(({ source }) => source && sources.includes(source)));
}

/** Whether the `WHERE` asks for NULL in a column that the condition reads. */
function keepsMisses(condition: Term[], where: Term[], sources: Source[]): boolean {
  const joined = condition.flatMap(({ columns }) => columns);
  return where
    .filter((term) => term.tree?.type === 'OPERATOR_IS_NULL' && readsOnly(term, sources))
    .flatMap(({ columns }) => columns)
    .some((column) => joined.some((other) => other.source === column.source && other.name === column.name));
}
