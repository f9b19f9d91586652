import type { ColumnRef } from '#model';
import { matchInput } from '../match-input.js';
import { dialectOf, type NodeSql } from '../node-sql.js';
import { Unreadable, type Statement } from '../parser.js';
import { isRecursive } from '../tables-read.js';
import { bare, folded, listOf, nameIn, opened, treeOf, type Tree } from '../tree.js';
import { readExpression } from './read-expression.js';
import { readFrom, readPivot } from './read-from.js';
import { readSelect, readSortKey, sortedAndCut, withoutRepeats } from './read-select.js';
import { afterStep, allValues, listedValue, rowsFrom, rowsOf, tableRelation, valueIn, withNames } from './relation.js';
import type { Relation } from './relation.js';
import type { Context } from './scope.js';
import { derived, marked, type Value } from './value.js';

/**
 * Follows every name in a statement back to the inputs. The parser's own lineage would not do: it has no row edges, and
 * reads the whole query again for each column.
 */
export function readStatement(
  { query, columns }: Statement,
  { dialect, inputs }: NodeSql,
  tables: Partial<Pick<Context, 'table' | 'inPlaceOf'>> = {},
): Relation {
  const context = { dialect: dialectOf(dialect), table: inputTables(inputs), query: readQuery, ctes: new Map() };
  return withNames(readQuery(query, { ...context, ...tables }), columns);
}

/** Gives the table that a name stands for. One that is no input may be any of `suspects`. */
export function inputTables(inputs: NodeSql['inputs'], suspects: NodeSql['inputs'] = []): Context['table'] {
  const refs = new Map<string, ColumnRef>();
  const refTo = (node: string, column: string): ColumnRef => {
    const key = JSON.stringify([node, column]);
    const ref = refs.get(key) ?? { node, column };
    refs.set(key, ref);
    return ref;
  };
  return (parts) => {
    const match = matchInput(parts, inputs);
    if (match) {
      const { node, columns } = match.input;
      return tableRelation(JSON.stringify([node, match.unconfirmed]), columns, (name) => [refTo(node, name)]);
    }
    return tableRelation(JSON.stringify(parts), undefined, (name) => {
      const found = suspects.flatMap(({ node, columns = [name] }) =>
        columns.filter((column) => folded(column) === folded(name)).map((column) => refTo(node, column)),
      );
      if (found.length === 0 && suspects.length > 0) throw new Unreadable('its SQL reads a table that is not known');
      return found;
    });
  };
}

function readQuery(query: unknown, outer: Context): Relation {
  const [kind, fields] = opened(bare(query));
  const context = withCtes(treeOf(fields.with), outer);
  switch (kind) {
    case 'select':
      return readSelect(fields, context);
    case 'union':
    case 'intersect':
    case 'except':
      return withModifiers(readSetOperation(kind, fields, context), fields, context);
    case 'subquery':
      return withModifiers(readQuery(fields.this, context), fields, context);
    case 'values':
      return readValues(fields, context);
    case 'pivot':
      return readPivot(kind, fields, context);
    case 'table':
    case 'joined_table':
      return readFrom([query], {}, context).joined;
    default:
      throw new Unreadable('its SQL is not one SELECT');
  }
}

function withCtes(clause: Tree, outer: Context): Context {
  let context = outer;
  for (const cte of listOf(clause.ctes).map(treeOf)) {
    const name = folded(nameIn(cte.alias));
    const before = context;
    const seeing = (relation: Relation): Context => ({ ...before, ctes: new Map(before.ctes).set(name, relation) });
    const read = (query: unknown, seen: Context): Relation =>
      withNames(readQuery(query, seen), listOf(cte.columns).map(nameIn));
    const recursive = (): Relation =>
      fixedPoint(read(opened(cte.this)[1].left, before), (soFar) => read(cte.this, seeing(soFar)));
    context = seeing(outer.inPlaceOf?.(name) ?? (isRecursive(clause, cte) ? recursive() : read(cte.this, before)));
  }
  return context;
}

/** Any column of a recursive CTE can decide which rows follow, so all of them count for its rows. */
function fixedPoint(start: Relation, step: (soFar: Relation) => Relation): Relation {
  const edges = (relation: Relation): number => allValues(relation).reduce((sum, { from }) => sum + from.size, 0);
  const columns = start.columns.map(({ name, value }, at) => ({ name, value: marked(`place ${at}`, value) }));
  let [before, after] = [start, step({ ...start, columns })];
  while (edges(after) > edges(before)) [before, after] = [after, step(after)];
  return afterStep(after, 'recursive', allValues(after));
}

function withModifiers(relation: Relation, clauses: Tree, context: Context): Relation {
  const scope = { context, sources: [], joined: relation };
  return sortedAndCut(relation, clauses, (key) => readSortKey(key, relation, scope));
}

function readSetOperation(kind: string, fields: Tree, context: Context): Relation {
  const [left, right] = [readQuery(fields.left, context), readQuery(fields.right, context)];
  const tables = new Set([...left.tables, ...right.tables]);
  const pair = (a: Value | undefined, b: Value | undefined): Value => {
    const sides = [a, b].map((side) => side ?? derived('absent'));
    const value = { ...derived(`${kind} ${[...tables].sort().join()}`, sides), varies: true };
    return { ...value, isCopy: a?.isCopy && b?.isCopy };
  };
  const isByName = fields.by_name === true || fields.corresponding === true;
  const isOpen = left.unlisted.length + right.unlisted.length > 0;
  // Where places are not known, a column may be any of the other side's.
  const anyOfRight = derived('any', [...allValues(left), ...allValues(right)]);
  const rightOf = (name: string, at: number): Value | undefined =>
    isByName ? valueIn(right, name) : isOpen ? anyOfRight : right.columns[at]?.value;
  const onlyRight = isByName ? right.columns.filter(({ name }) => !listedValue(left.columns, name)) : [];
  const get = (name: string): Value => pair(valueIn(left, name), rightOf(name, -1));
  const combined: Relation = {
    ...rowsFrom(derived(JSON.stringify([kind, isByName, fields.side, fields.kind]), [rowsOf(left), rowsOf(right)])),
    columns: [
      ...left.columns.map(({ name, value }, at) => ({ name, value: pair(value, rightOf(name, at)) })),
      ...onlyRight.map(({ name }) => ({ name, value: get(name) })),
    ],
    unlisted: (isByName ? isOpen : left.unlisted.length > 0) ? [{ signature: anyOfRight.signature, get }] : [],
    order: [...left.order, ...right.order],
    tables,
    reads: left.reads + right.reads,
  };
  const compared = kind === 'union' ? combined : afterStep(combined, kind, allValues(combined));
  return fields.all ? compared : withoutRepeats(compared);
}

function readValues({ expressions }: Tree, context: Context): Relation {
  const scope = readFrom([], {}, context);
  const rows = listOf(expressions).map((row) => listOf(treeOf(row).expressions));
  const columns = (rows[0] ?? []).map((_, at) => {
    const cells = rows.map((row) => readExpression(row[at], scope));
    return { name: '', value: { ...derived('values', cells), varies: true } };
  });
  return { ...rowsFrom(derived(`values ${rows.length}`)), columns };
}
