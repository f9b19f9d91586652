import { QUERY_KINDS, Unreadable } from '../parser.js';
import { filesRead, partsOf, pivotedTable, stemOf } from '../tables-read.js';
import { folded, listOf, nameIn, opened, spellingOf, treeOf, type Tree } from '../tree.js';
import { readExpression, readTerms } from './read-expression.js';
import { afterStep, listedValue, mapValues, rowsFrom, rowsOf, valueIn, wholeRow, withNames } from './relation.js';
import type { Column, Relation } from './relation.js';
import { hasSource, valueAt, type Context, type Scope } from './scope.js';
import { derived, derivedFromSet, marked, type Value } from './value.js';

type From = Pick<Scope, 'sources' | 'joined'>;

/** The scope that a FROM clause, its joins and its lateral views make. */
export function readFrom(tables: unknown[], { joins, lateral_views: views }: Tree, context: Context): Scope {
  const steps: Tree[] = [
    ...tables.map((table) => ({ this: table, kind: 'Cross' })),
    ...listOf(joins).map(treeOf),
    ...listOf(views).map((view) => {
      const { table_alias: alias, outer, ...call } = treeOf(view);
      return { this: { lateral: { ...call, alias } }, kind: outer ? 'Left' : 'Cross' };
    }),
  ];
  let scope: Scope = { context, sources: [], joined: rowsFrom(derived('one row')) };
  for (const [at, step] of steps.entries()) {
    if (step.deferred_condition || listOf(step.pivots).length > 0) throw new Unreadable('its SQL has nested joins');
    const right = readSource(step.this, scope);
    scope = at === 0 ? { context, ...right } : join(scope, right, { ...step, commas: tables.length });
  }
  return scope;
}

function readSource(source: unknown, left: Scope): From {
  const { context } = left;
  const [kind, fields] = opened(source);
  const names = listOf(fields.column_aliases).map(nameIn);
  const named = (relation: Relation, name = ''): From => {
    const joined = withNames(relation, names);
    return { sources: [{ alias: folded(nameIn(fields.alias) || name), relation: joined }], joined };
  };
  const lateral = left.sources.length > 0 ? { ...context, outer: left } : context;
  if (kind === 'table') {
    const parts = partsOf(fields, context.dialect);
    const isNested = parts.length > 1 && context.dialect === 'bigquery' && hasSource(parts[0] ?? '', left);
    if (isNested) return named(generated(valueAt(parts, left), []), parts.at(-1));
    return named(readTable(parts, fields, context), stemOf(parts.at(-1) ?? ''));
  }
  if (kind === 'joined_table') {
    const inner = readFrom([fields.left], fields, lateral);
    return fields.alias ? named(inner.joined) : inner;
  }
  if (kind === 'pivot' || kind === 'unpivot') return named(readPivot(kind, fields, context));
  if (QUERY_KINDS.has(kind)) return named(context.query(source, lateral));
  if (kind === 'paren') return readSource(fields.this, left);
  const call = kind === 'alias' || kind === 'lateral' ? fields.this : source;
  const [callKind, callFields] = opened(call);
  if (QUERY_KINDS.has(callKind) || callKind === 'table') return named(readSource(call, left).joined);
  const files = filesRead(call);
  if (files.length > 0) {
    const [table, ...others] = files.map((path) => context.table([path]));
    if (!table || others.length > 0) throw new Unreadable('its SQL reads several files in one call');
    const options = listOf(callFields.args).slice(1);
    const mark = spellingOf([callFields.name, options]);
    if (options.length === 0) return named(table);
    return named(mapValues(afterStep(table, mark, []), (value) => marked(mark, value)));
  }
  if (/^(query|query_table|identifier)$/i.test(nameIn(callFields.name))) throw new Unreadable('its SQL is dynamic');
  const { alias: _, ...unnamed } = callFields;
  const relation = generated(readExpression({ [callKind]: unnamed }, left), names);
  return named(afterStep(relation, spellingOf([fields.outer, fields.ordinality, fields.cross_apply]), []));
}

function readTable(parts: string[], fields: Tree, context: Context): Relation {
  if (fields.identifier_func) throw new Unreadable('its SQL is dynamic');
  const table = (parts.length === 1 && context.ctes.get(folded(parts.join()))) || context.table(parts);
  const naming = ['name', 'schema', 'catalog', 'alias', 'column_aliases'];
  const modifiers = Object.entries(JSON.parse(spellingOf(fields)) as Tree).filter(
    ([field, value]) => !naming.includes(field) && (Array.isArray(value) ? value.length > 0 : value),
  );
  return modifiers.length > 0 ? afterStep(table, JSON.stringify(modifiers), []) : table;
}

/** The rows of a table function, such as `unnest(tags)`. */
function generated(call: Value, names: string[]): Relation {
  const column = (place: string): Value => ({ ...derived(place, [call]), varies: true, expands: false });
  return {
    ...rowsFrom(call),
    columns: names.map((name, at) => ({ name, value: column(`place ${at}`) })),
    unlisted: names.length > 0 ? [] : [{ signature: call.signature, get: (name) => column(`name ${folded(name)}`) }],
  };
}

/** Columns that it does not mention pass through. Any other name is one that it makes. */
export function readPivot(kind: string, fields: Tree, context: Context): Relation {
  const { this: source, alias: _, with: __, ...clauses } = fields;
  const table = pivotedTable(fields);
  const scope = readFrom([table ? { table } : source], {}, context);
  const { joined } = scope;
  const pivot = derived(kind, [readExpression(clauses, { ...scope, aliases: madeBy(clauses) }), rowsOf(joined)]);
  const get = (name: string): Value => {
    const own = valueIn(joined, name);
    const isUsed = !own || !listedValue(joined.columns, name) || [...own.from].some((ref) => pivot.from.has(ref));
    const value = isUsed ? derived(folded(name), [pivot, ...(own ? [own] : [])]) : marked(pivot.signature, own);
    return { ...value, aggregates: false, varies: true };
  };
  const pivoted = afterStep(joined, kind, [pivot, wholeRow(joined)]);
  return { ...pivoted, columns: [], unlisted: [{ signature: pivot.signature, get }], key: undefined };
}

/** The names after DuckDB's `UNPIVOT … INTO` are parsed as columns. */
function madeBy({ into }: Tree): Map<string, Value> {
  const names = [...spellingOf(into).matchAll(/"name":"([^"]*)"/g)].map(([, name = '']) => folded(name));
  return new Map(names.map((name) => [name, derived(`made ${name}`)]));
}

function join(before: Scope, added: From, step: Tree): Scope {
  const kind = String(step.kind);
  const isInner = /^(Inner|Cross|Implicit|Natural)$/.test(kind);
  const isLeft = /^(Natural)?Left$/.test(kind);
  const isSemi = /^(Left)?(Semi|Anti)$/.test(kind);
  const isRepeat = [...added.joined.tables].some((table) => before.joined.tables.has(table));
  const second = (value: Value): Value => (isRepeat ? marked(`read ${before.joined.reads}`, value) : value);
  const mapped = (from: From, map: (value: Value) => Value): From => ({
    sources: from.sources.map(({ alias, relation }) => ({ alias, relation: mapValues(relation, map) })),
    joined: mapValues(from.joined, map),
  });
  // What is computed below an outer join is NULL in rows with no match. Computed above it, it may not be.
  const padded = (from: From): From => {
    const mark = `padded ${[...from.joined.tables].sort().join()}`;
    return mapped(from, (value) => (value.isCopy ? value : marked(mark, value)));
  };
  const left = isInner || isLeft || isSemi ? before : padded(before);
  const own = isRepeat ? mapped(added, second) : added;
  const right = isInner ? own : padded(own);
  const [a, b] = [left.joined, right.joined];

  const shared = kind.startsWith('Natural') ? commonNames(a, b) : listOf(step.using).map(nameIn);
  const context = { ...before.context, outer: undefined };
  const pairs = shared.map((name) => ({
    name,
    l: valueAt([name], { ...left, context }),
    r: valueAt([name], { ...right, context }),
  }));
  const merged = new Map(
    pairs.map(({ name, l, r }) => [folded(name), isInner || isLeft || isSemi ? l : derived(`using ${kind}`, [l, r])]),
  );
  const columns: Column[] = [
    ...shared.filter((name) => !listedValue(a.columns, name)).map((name) => ({ name, value: derived('') })),
    ...a.columns,
  ].map(({ name, value }) => ({ name, value: merged.get(folded(name)) ?? value }));
  // The standard puts the shared columns first.
  if (before.context.dialect !== 'duckdb')
    columns.sort((x, y) => placeAmong(shared, x.name) - placeAmong(shared, y.name));
  const both: Relation = {
    ...a,
    columns: [...columns, ...b.columns.filter(({ name }) => !merged.has(folded(name)))],
    unlisted: [...a.unlisted, ...b.unlisted],
    order: [...a.order, ...b.order],
    tables: new Set([...a.tables, ...b.tables]),
    reads: a.reads + b.reads,
    key: undefined,
    absent: undefined,
  };
  const scope: Scope = { context: before.context, sources: [...left.sources, ...right.sources], joined: both };
  const on = [
    ...pairs.map(({ l, r }) => derivedFromSet('eq', [l, r])),
    ...readTerms(step.on, scope),
    ...readTerms(step.match_condition, scope),
  ];
  const matched = [rowsOf(b), derivedFromSet('on', on)];
  const rows = isInner
    ? {
        base: isRepeat ? derived('product', [a.base, b.base]) : derivedFromSet('product', [a.base, b.base]),
        filters: [...a.filters, ...b.filters.map(second), ...on],
      }
    : isLeft || isSemi
      ? { base: derived(isLeft ? 'left' : kind, [a.base, ...matched]), filters: a.filters }
      : { base: derived(`${kind} ${String(step.commas)}`, [rowsOf(a), ...matched]), filters: [] };
  if (isSemi) return { ...before, joined: { ...a, ...rows, tables: both.tables, reads: both.reads } };
  return { ...scope, joined: { ...both, ...rows } };
}

function commonNames(a: Relation, b: Relation): string[] {
  if (a.unlisted.length + b.unlisted.length > 0) throw new Unreadable('its SQL joins by columns that are not known');
  return a.columns.map(({ name }) => name).filter((name) => listedValue(b.columns, name));
}

function placeAmong(names: string[], name: string): number {
  const at = names.findIndex((each) => folded(each) === folded(name));
  return at < 0 ? names.length : at;
}
