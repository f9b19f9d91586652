import { bare, folded, listOf, literalOf, nameIn, opened, pathOf, spellingOf, treeOf, type Tree } from '../tree.js';
import { Unreadable } from '../parser.js';
import { readExpression, readTerms } from './read-expression.js';
import { readFrom } from './read-from.js';
import { afterStep, allValues, listedValue, mapValues, rowsOf, valueIn } from './relation.js';
import type { Column, Relation, Unlisted } from './relation.js';
import { valueAt, type Context, type Scope } from './scope.js';
import { derived, derivedFromSet, marked, type Value } from './value.js';

type Selected = Pick<Relation, 'columns' | 'unlisted'>;

/** Reads the clauses in the order in which they take effect. */
export function readSelect(select: Tree, context: Context): Relation {
  const unsupported = ['connect', 'prewhere', 'limit_by', 'exclude', 'for_xml', 'for_json', 'into'];
  if (unsupported.some((clause) => !/^(null|\[\])$/.test(spellingOf(select[clause]))))
    throw new Unreadable('its SQL has a clause that is not followed');
  const windows = listOf(select.windows).map(treeOf);
  const from: Scope = {
    ...readFrom(listOf(treeOf(select.from).expressions), select, context),
    windows: new Map(windows.map(({ name, spec }) => [folded(nameIn(name)), treeOf(spec)])),
  };
  const items = listOf(select.expressions);
  // WHERE and GROUP BY may use the aliases, and a window in the list depends on both. So that list is read twice.
  const draft = readList(items, from);
  let rows = select.sample ? afterStep(from.joined, spellingOf(select.sample), []) : from.joined;
  rows = { ...rows, filters: [...rows.filters, ...readTerms(treeOf(select.where_clause).this, draft.scope)] };

  const isGrouped = select.group_by || select.having || allValues(draft).some(({ aggregates }) => aggregates);
  // An aggregate is told apart from one that is written alike at another level, or over another table.
  const level = derived(`grouped ${[...rows.tables].sort().join()}`, rows.order);
  const outward = (value: Value): Value => ({
    ...(isGrouped ? { ...marked(level.signature, value), from: derived('', [value, level]).from } : value),
    aggregates: false,
    hasWindow: false,
    expands: false,
  });
  const filtered = (clause: unknown, scope: Scope): Value[] =>
    readTerms(treeOf(clause).this, { ...scope, mayPreferAlias: true }).map(outward);
  if (isGrouped) {
    const { values, key } = readGroups(treeOf(select.group_by), items, draft);
    rows = { ...afterStep(rows, 'group', [values]), key, order: [], filters: filtered(select.having, draft.scope) };
  }
  const framed = { ...from, frame: rowsOf(rows) };
  const list = allValues(draft).some(({ hasWindow }) => hasWindow) ? readList(items, framed) : draft;
  const scope = { ...list.scope, frame: framed.frame };
  let result = mapValues({ ...rows, columns: list.columns, unlisted: list.unlisted, absent: undefined }, outward);
  result = { ...result, filters: [...result.filters, ...filtered(select.qualify, scope)] };

  const generators = allValues(list).filter(({ expands }) => expands);
  if (generators.length > 0) result = { ...afterStep(result, 'expand', generators), key: undefined };
  if (select.kind) result = mapValues(result, (value) => derived(spellingOf([select.kind, namesOf(list)]), [value]));
  const readKey = (key: unknown): Value => outward(readSortKey(key, list, scope));
  if (select.distinct_on) {
    const keys = derivedFromSet('on', listOf(select.distinct_on).map(readKey));
    result = afterStep(result, 'distinct on', [keys, ...orderOf(select, result, readKey)]);
  } else if (select.distinct) result = withoutRepeats(result);
  return sortedAndCut(result, select, readKey);
}

export function withoutRepeats(relation: Relation): Relation {
  return afterStep(relation, 'distinct', [derivedFromSet('row', allValues(relation))]);
}

/** Applies ORDER BY, and LIMIT and its kin. */
export function sortedAndCut(relation: Relation, clauses: Tree, readKey: (key: unknown) => Value): Relation {
  const order = orderOf(clauses, relation, readKey);
  const cuts = [clauses.limit, clauses.offset, clauses.fetch, clauses.top];
  return { ...(cuts.some(Boolean) ? afterStep(relation, spellingOf(cuts), order) : relation), order };
}

function orderOf(clauses: Tree, { order }: Relation, readKey: (key: unknown) => Value): Value[] {
  const keys = listOf(treeOf(clauses.order_by ?? clauses.sort_by).expressions).map(treeOf);
  return keys.length > 0 ? keys.map(({ this: key, ...way }) => derived(spellingOf(way), [readKey(key)])) : order;
}

/** In ORDER BY, a column of the result hides one of the FROM clause. */
export function readSortKey(key: unknown, selected: Selected, scope: Scope): Value {
  const name = pathOf(key)?.join('.');
  if (name !== undefined && folded(name) === 'all') return derived('all', allValues(selected));
  const named = name === undefined ? undefined : listedValue(selected.columns, name);
  return named ?? columnAt(key, selected) ?? readExpression(key, { ...scope, mayPreferAlias: true });
}

function columnAt(ordinal: unknown, selected: Selected): Value | undefined {
  const place = literalOf(ordinal, 'number');
  if (place === undefined) return undefined;
  return selected.unlisted.length > 0
    ? derived(place, allValues(selected))
    : selected.columns[Number(place) - 1]?.value;
}

function namesOf({ columns }: Selected): string[] {
  return columns.map(({ name }) => name);
}

function readList(items: unknown[], from: Scope): Selected & { scope: Scope } {
  const aliases = new Map<string, Value>();
  const scope = { ...from, aliases };
  const columns: Column[] = [];
  const unlisted: Unlisted[] = [];
  for (const item of items) {
    const { name, expression, isAliased } = itemOf(item);
    const [kind, fields] = opened(expression);
    if (kind === 'star') {
      const star = readStar(fields, scope);
      columns.push(...star.columns);
      unlisted.push(...star.unlisted);
      continue;
    }
    const value = readExpression(expression, scope);
    if (kind === 'aliases' || /"name":"columns"/i.test(kind === 'column' ? '' : spellingOf(expression))) {
      const many = derived(spellingOf([name, fields.expressions]), [value]);
      unlisted.push({ signature: many.signature, get: (each) => derived(folded(each), [many]) });
      continue;
    }
    columns.push({ name, value });
    if (isAliased) aliases.set(folded(name), value);
  }
  return { columns, unlisted, scope };
}

function itemOf(item: unknown): { name: string; expression: unknown; isAliased: boolean } {
  const [kind, fields] = opened(bare(item));
  if (kind === 'alias') return { name: nameIn(fields.alias), expression: bare(fields.this), isAliased: true };
  // A subquery holds its own alias.
  const alias = kind === 'subquery' ? nameIn(fields.alias) : '';
  return { name: alias || (pathOf(bare(item))?.at(-1) ?? ''), expression: bare(item), isAliased: alias !== '' };
}

function readStar({ table, except, replace, rename }: Tree, scope: Scope): Selected {
  const path = nameIn(table).split('.');
  const source = table
    ? scope.sources.find(({ alias }) => alias === folded(path.at(-1) ?? ''))?.relation
    : scope.joined;
  const struct = source ? derived('') : valueAt(path, scope);
  const all: Selected = source ?? {
    columns: [],
    unlisted: [{ signature: struct.signature, get: (name) => derived(`field ${name}`, [struct]) }],
  };
  const dropped = new Set(listOf(except).map((name) => folded(nameIn(name))));
  const qualified = [...dropped].filter((name) => name.includes('.') && !listedValue(all.columns, name));
  if (qualified.length > 0 && all.unlisted.length > 0) throw new Unreadable('its SQL excludes an unknown column');
  const droppedOfOne = new Set(
    qualified.map((name) => `${name.replace(/^.*\./, '')} ${valueAt(name.split('.'), scope).signature}`),
  );
  const changed = new Map<string, Column>();
  for (const { alias, this: expression } of listOf(replace).map(treeOf))
    changed.set(folded(nameIn(alias)), { name: nameIn(alias), value: readExpression(bare(expression), scope) });
  for (const [old = '', name = ''] of listOf(rename).map((pair) => listOf(pair).map(nameIn))) {
    const value = changed.get(folded(old))?.value ?? valueIn(all, old);
    if (value) changed.set(folded(old), { name, value });
  }
  const kept = all.columns.filter(
    ({ name, value }) => !dropped.has(folded(name)) && !droppedOfOne.has(`${folded(name)} ${value.signature}`),
  );
  const hidden = [...dropped, ...changed.keys()].sort();
  return {
    columns: [
      ...kept.map((column) => changed.get(folded(column.name)) ?? column),
      ...[...changed].flatMap(([name, column]) => (listedValue(all.columns, name) ? [] : column)),
    ],
    unlisted: all.unlisted.map(({ signature, get }) => ({
      signature: signature + hidden.map((name) => ` but ${name}`).join(''),
      get: (name) => (hidden.includes(folded(name)) ? undefined : get(name)),
    })),
  };
}

function readGroups(
  clause: Tree,
  items: unknown[],
  list: Selected & { scope: Scope },
): { values: Value; key?: Value[] } {
  const { scope } = list;
  const selected = items.map(itemOf);
  const readGroup = (group: unknown): Value => {
    const [name = '', ...more] = pathOf(group) ?? [];
    const alias = more.length === 0 ? scope.aliases?.get(folded(name)) : undefined;
    if (!alias) return columnAt(group, list) ?? readExpression(group, scope);
    // A column of the FROM clause hides an alias, but for BigQuery. An alias that is made from its own name shows one.
    const item = selected.find((each) => folded(each.name) === folded(name));
    const isHidden =
      listedValue(scope.joined.columns, name) ??
      folded(spellingOf(item?.expression)).includes(`{"column":{"name":{"name":${JSON.stringify(folded(name))}`);
    return isHidden && scope.context.dialect !== 'bigquery' ? valueAt([name], { ...scope, aliases: undefined }) : alias;
  };
  const groups = listOf(clause.expressions).map(bare);
  const hasSubtotals = groups.some((group) => {
    const [kind, { name }] = opened(group);
    return /^(rollup|cube|grouping.sets)$/i.test(kind === 'function' ? nameIn(name) : kind);
  });
  // Ordinals and aliases inside a ROLLUP are not followed, so it depends on the whole list.
  const plain = allValues(list).filter(({ aggregates, hasWindow }) => !aggregates && !hasWindow);
  if (hasSubtotals || clause.totals) return { values: derived('subtotals', [...groups.map(readGroup), ...plain]) };
  const flat = groups.flatMap((group) =>
    opened(group)[0] === 'tuple' ? listOf(opened(group)[1].expressions) : [group],
  );
  const isAll = clause.all === true && flat.length === 0;
  const values = isAll ? plain.filter(({ varies }) => varies) : flat.map(readGroup);
  // Where the tables' columns are not known, `id` and `o.id` are not known to be one, though a valid query makes them so.
  const asSelected = (value: Value, at: number): Value => {
    const path = pathOf(flat[at]) ?? [];
    const item = selected.find(({ expression }) => {
      const other = pathOf(expression) ?? [];
      return Math.min(path.length, other.length) === 1 && folded(path.at(-1) ?? '') === folded(other.at(-1) ?? '');
    });
    const isSelected = list.columns.some((column) => column.value.signature === value.signature);
    return (!isSelected && item && listedValue(list.columns, item.name)) || value;
  };
  const key = values.map(asSelected).filter(({ varies }) => varies);
  return { values: derivedFromSet('by', values), key: isAll && list.unlisted.length > 0 ? undefined : key };
}
