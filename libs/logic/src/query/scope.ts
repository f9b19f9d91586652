import { Unreadable } from '../parser.js';
import { folded, type Tree } from '../tree.js';
import { listedValue, unlistedValue, valueIn, wholeRow, type Relation } from './relation.js';
import { derived, eitherOf, marked, type Value } from './value.js';

/** What a query can see from outside itself. */
export interface Context {
  dialect: string;
  table: (parts: string[]) => Relation;
  /** The table that is to stand for a CTE, if one is. */
  inPlaceOf?: (cte: string) => Relation | undefined;
  query: (query: unknown, context: Context) => Relation;
  ctes: ReadonlyMap<string, Relation>;
  outer?: Scope;
}

/** What an expression can see. */
export interface Scope {
  context: Context;
  /** The FROM clause: each table by its alias, and all of them joined. */
  sources: { alias: string; relation: Relation }[];
  joined: Relation;
  /** The SELECT's own columns so far. */
  aliases?: ReadonlyMap<string, Value>;
  /** Engines differ on whether an alias hides a column in HAVING and QUALIFY. */
  mayPreferAlias?: boolean;
  parameters?: ReadonlyMap<string, Value>;
  windows?: ReadonlyMap<string, Tree>;
  /** The rows that a window sees. */
  frame?: Value;
}

const DATE_PART =
  /^((nano|micro|milli)?second|minute|hour|day|dayof(week|year)|(iso)?week|month|quarter|(iso)?year|epoch|date|(mon|tues|wednes|thurs|fri|satur|sun)day|dd|mm|yy|yyyy|hh|dow|doy)s?$/i;

/** The value of a name such as `amount`, `o.amount` or `shop.orders.address.zip`. */
export function valueAt(path: string[], scope: Scope): Value {
  const found = find(path, scope);
  if (found) return found;
  const name = path.at(-1) ?? '';
  if (path.length === 1 && DATE_PART.test(name)) return derived(`part ${folded(name)}`);
  const sources = scope.sources.filter(({ alias }) => path.length === 1 || alias === folded(path.at(-2) ?? ''));
  const guess = eitherOf(
    sources.flatMap(({ relation }) => listedValue(relation.columns, '') ?? relation.absent?.(name) ?? []),
  );
  if (!guess) throw new Unreadable(`its SQL has the unknown name ${path.join('.')}`);
  return derived(`guess ${name}`, [guess]);
}

export function find(path: string[], scope: Scope): Value | undefined {
  const [first = '', ...fields] = path;
  const fieldOf = (value: Value, names: string[]): Value =>
    names.reduce((struct, name) => derived(`field ${name}`, [struct]), value);
  const parameter = scope.parameters?.get(folded(first));
  if (parameter) return fieldOf(parameter, fields);
  const outside = (): Value | undefined => {
    const value = scope.context.outer && find(path, scope.context.outer);
    return value && { ...marked('outer', value), aggregates: false, hasWindow: false, expands: false };
  };
  for (const [at, qualifier] of path.slice(0, -1).entries()) {
    const named = scope.sources.filter(({ alias }) => alias === folded(qualifier));
    const value = eitherOf(named.flatMap(({ relation }) => valueIn(relation, path[at + 1] ?? '') ?? []));
    if (!value || (at > 0 && listedValue(scope.joined.columns, first))) continue;
    const place = named.length > 1 ? derived(path.join('.'), [value]) : value;
    return fieldOf(place, path.slice(at + 2));
  }
  if (fields.length > 0 && hasSource(first, scope.context.outer) && !listedValue(scope.joined.columns, first))
    return outside();
  const alias = scope.aliases?.get(folded(first));
  const listed = listedValue(scope.joined.columns, first);
  if (listed) return fieldOf((scope.mayPreferAlias && alias && eitherOf([listed, alias])) || listed, fields);
  const source = scope.sources.find((each) => each.alias === folded(first));
  const unlisted = unlistedValue(scope.joined.unlisted, first);
  const row = source && fields.length === 0 && !unlisted && !alias ? wholeRow(source.relation) : undefined;
  const own = eitherOf([alias, unlisted, row].flatMap((value) => value ?? []));
  // A name that an unlisted column may have could be the outer query's too.
  const outer = alias || row ? undefined : outside();
  return eitherOf([own && fieldOf(own, fields), outer].flatMap((value) => value ?? []));
}

export function hasSource(name: string, scope: Scope | undefined): boolean {
  return !!scope && (scope.sources.some(({ alias }) => alias === folded(name)) || hasSource(name, scope.context.outer));
}
