import { QUERY_KINDS, Unreadable } from '../parser.js';
import { bare, folded, isCosmetic, isTree, listOf, nameIn, opened, pathOf, termsOf, treeOf } from '../tree.js';
import { spellingOf, type Tree } from '../tree.js';
import { isAggregate, isVolatile, makesRows } from './functions.js';
import { allValues, rowsOf, wholeRow } from './relation.js';
import { find, valueAt, type Scope } from './scope.js';
import { derived, derivedFromSet, type Value } from './value.js';

/** The parser is trusted to rank these as every engine does. Brackets around anything else count. */
const WELL_RANKED = /^(add|sub|mul|div|and|or|n?eq|[lg]te?|column|literal|case|function|cast|subquery|paren)$/;

/** Reads any part of an expression. A kind that has no case here depends on all that it holds. */
export function readExpression(part: unknown, scope: Scope): Value {
  const read = (inner: unknown): Value => readExpression(inner, scope);
  if (Array.isArray(part)) return derived('list', part.map(read));
  if (!isTree(part)) return derived(JSON.stringify(part ?? null));
  const [kind, fields] = opened(part);
  const path = pathOf(part);
  if (path) return readName(path, scope);
  if (QUERY_KINDS.has(kind) && isTree(part[kind])) return readSubquery(part, scope, true);
  switch (kind) {
    case '':
      return readFields('', part, scope);
    case 'annotated':
      return read(fields.this);
    case 'paren':
      return WELL_RANKED.test(opened(fields.this)[0]) ? read(fields.this) : derived(kind, [read(fields.this)]);
    case 'and':
    case 'or':
      return derivedFromSet(kind, termsOf(part, kind).map(read));
    case 'eq':
    case 'neq':
      return derivedFromSet(kind, [read(fields.left), read(fields.right)]);
    case 'exists':
      return derived(`exists ${String(fields.not)}`, [readSubquery(fields.this, scope, false)]);
    case 'star': {
      const source = scope.sources.find(({ alias }) => alias === folded(nameIn(fields.table)));
      return derived(kind, [
        wholeRow(source?.relation ?? scope.joined),
        readFields('', { ...fields, table: 0 }, scope),
      ]);
    }
    case 'identifier':
      return derived(`identifier ${nameIn(fields)}`, [find([nameIn(fields)], scope) ?? derived('')]);
    case 'lambda':
      return readWithParameters(fields.body, listOf(fields.parameters).map(nameIn), scope);
    case 'comprehension': {
      const { iterator, expression, position, ...body } = fields;
      const names = [expression, position].flatMap((name) => pathOf(name) ?? []);
      return derived(kind, [read(iterator), readWithParameters(body, names, scope)]);
    }
    case 'method_call': {
      // `a.f(x)` is a function of the column `a`, or one in the schema `a`.
      const owner = pathOf(fields.this);
      const isSchema = owner && !find(owner, scope);
      return readCall(kind, { ...fields, name: nameIn(fields.method), this: isSchema ? owner : fields.this }, scope);
    }
    case 'window_function':
      return readWindow(fields, scope);
    case 'parameter':
      // Snowflake's `$1` is a column.
      return derived(kind, [readFields('', fields, scope), ...(fields.index ? [wholeRow(scope.joined)] : [])]);
    case 'table':
    case 'raw':
    case 'command':
    case 'pipe_operator':
      throw new Unreadable('its SQL has a part that was not parsed');
    default:
      return isTree(part[kind]) || !part[kind] ? readCall(kind, fields, scope) : derived(kind, [read(part[kind])]);
  }
}

/** A condition's terms. */
export function readTerms(condition: unknown, scope: Scope): Value[] {
  return termsOf(condition).map((term) => readExpression(bare(term), scope));
}

function readName(path: string[], scope: Scope): Value {
  const name = path.join('.');
  if (/^[#$]\d+$/.test(name)) return derived(name, [wholeRow(scope.joined)]);
  if (/^(current_(date|time|timestamp)|localtime(stamp)?|sysdate)$/i.test(name))
    return readCall(folded(name), {}, scope);
  return valueAt(path, scope);
}

function readFields(label: string, fields: Tree, scope: Scope): Value {
  const entries = Object.entries(fields).filter(([field]) => !isCosmetic(field));
  const holdsMore = (value: unknown): boolean => isTree(value) || listOf(value).length > 0;
  return derived(
    JSON.stringify([label, entries.map(([field, value]) => (holdsMore(value) ? field : [field, value]))]),
    entries.flatMap(([, value]) => (holdsMore(value) ? readExpression(value, scope) : [])),
  );
}

function readCall(kind: string, fields: Tree, scope: Scope): Value {
  const isNamed = /function$|^method_call$/.test(kind);
  const name = folded(isNamed ? nameIn(fields.name) : kind);
  const aggregates = isAggregate(name, fields);
  const spellings = ['name', 'original_name'].filter((field) => typeof fields[field] === 'string');
  const plain = { ...fields, ...Object.fromEntries(spellings.map((field) => [field, folded(nameIn(fields[field]))])) };
  const seen = aggregates ? { ...scope, mayPreferAlias: false } : scope;
  if (name === 'columns') return derived(spellingOf(fields), [wholeRow(scope.joined)]);
  const value = readFields(kind, isNamed || aggregates ? plain : fields, seen);
  return {
    ...value,
    isVolatile: value.isVolatile || isVolatile(name, fields),
    aggregates: value.aggregates || aggregates,
    varies: value.varies || aggregates,
    expands: value.expands || makesRows(name, scope.context.dialect),
  };
}

function readWithParameters(body: unknown, names: string[], scope: Scope): Value {
  const parameters = new Map(scope.parameters);
  const outer = [...parameters.values()];
  names.forEach((name, at) => parameters.set(folded(name), derived(`parameter ${at}`, outer)));
  return derived(`lambda ${names.length}`, [readExpression(body, { ...scope, parameters })]);
}

function readWindow({ over, ...call }: Tree, scope: Scope): Value {
  const specs: Value[] = [];
  const unused = new Map(scope.windows);
  for (let spec: Tree | undefined = treeOf(over); spec;) {
    const { window_name: named, ...own }: Tree = spec;
    if (Object.values(own).some((field) => isTree(field) || listOf(field).length > 0))
      specs.push(readFields('over', own, scope));
    spec = unused.get(folded(nameIn(named)));
    unused.delete(folded(nameIn(named)));
  }
  // The frame's filters and joins are row edges already.
  const frame: Value = { signature: scope.frame?.signature ?? '', from: new Set() };
  const value = derived('window', [readFields('', call, scope), ...specs, frame, ...scope.joined.order]);
  return { ...value, aggregates: false, hasWindow: true, varies: true };
}

function readSubquery(query: unknown, scope: Scope, readsColumns: boolean): Value {
  const relation = scope.context.query(query, { ...scope.context, outer: scope });
  const values = readsColumns ? [...allValues(relation), ...relation.order] : [];
  return { ...derived('subquery', [rowsOf(relation), ...values]), aggregates: false, hasWindow: false, expands: false };
}
