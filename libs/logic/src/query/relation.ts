import { groupBy, type ColumnRef } from '#model';
import { Unreadable } from '../parser.js';
import { folded } from '../tree.js';
import { derived, derivedFromSet, eitherOf, type Value } from './value.js';

/** What is known of a table, or of a query's result. */
export interface Relation {
  columns: Column[];
  /** Columns whose names are not known, as those of `*` from a table that was not read. */
  unlisted: Unlisted[];
  /** Its rows are those of `base` that pass every filter. Where a filter is written then makes no difference. */
  base: Value;
  filters: Value[];
  /** The order of its rows, which matters only to what reads them. */
  order: Value[];
  /** The tables that its rows come from, and how many times a table is read for them. */
  tables: ReadonlySet<string>;
  reads: number;
  /** Values that a GROUP BY made unique together. */
  key?: Value[];
  /** For a table: a column that its snapshot lacks, as when it was dropped. */
  absent?: (name: string) => Value;
}

export interface Column {
  /** Empty where the engine makes one up. */
  name: string;
  value: Value;
}

export interface Unlisted {
  signature: string;
  get: (name: string) => Value | undefined;
}

/** A table that is known as `identity`. `refsOf` gives the input columns that a name may be. */
export function tableRelation(
  identity: string,
  columns: readonly string[] | undefined,
  refsOf: (name: string) => ColumnRef[],
): Relation {
  const get = (name: string): Value => {
    const from = new Set(refsOf(name));
    // Only where two columns differ in case alone does case tell them apart.
    const isTwin = twins.has(folded(name));
    const { signature } = derived(JSON.stringify([identity, isTwin ? name : folded(name)]));
    return { signature, from, isCopy: from.size === 1, varies: true };
  };
  const twins = new Set([...groupBy(columns ?? [], folded)].flatMap(([name, all]) => (all.length > 1 ? name : [])));
  return {
    ...rowsFrom(derived(`table ${identity}`), identity),
    columns: columns?.map((name) => ({ name, value: get(name) })) ?? [],
    unlisted: columns ? [] : [{ signature: identity, get }],
    absent: get,
  };
}

/** Rows with no columns yet. All that come from no table count as coming from the same one. */
export function rowsFrom(base: Value, table = ''): Relation {
  return { columns: [], unlisted: [], base, filters: [], order: [], tables: new Set([table]), reads: 1 };
}

export function rowsOf({ base, filters }: Pick<Relation, 'base' | 'filters'>): Value {
  return derived('rows', [base, derivedFromSet('and', filters)]);
}

/** After a step that filters cannot be moved across, such as a LIMIT. */
export function afterStep(relation: Relation, step: string, operands: readonly Value[]): Relation {
  return { ...relation, base: derived(step, [rowsOf(relation), ...operands]), filters: [] };
}

export function mapValues(relation: Relation, map: (value: Value) => Value): Relation {
  const { columns, unlisted, key, absent } = relation;
  return {
    ...relation,
    columns: columns.map(({ name, value }) => ({ name, value: map(value) })),
    unlisted: unlisted.map(({ signature, get }) => ({
      signature: map(derived(signature)).signature,
      get: (name) => {
        const value = get(name);
        return value && map(value);
      },
    })),
    key: key?.map(map),
    absent: absent && ((name) => map(absent(name))),
  };
}

const indexes = new WeakMap<readonly Column[], Map<string, Column[]>>();

export function listedValue(columns: readonly Column[], name: string): Value | undefined {
  const index = indexes.get(columns) ?? groupBy(columns, (column) => folded(column.name));
  indexes.set(columns, index);
  const found = eitherOf(index.get(folded(name))?.map(({ value }) => value) ?? []);
  const isSpelt = (index.get(folded(name))?.length ?? 0) > 1;
  return found && isSpelt ? derived(name, [found]) : found;
}

export function unlistedValue(unlisted: readonly Unlisted[], name: string): Value | undefined {
  return eitherOf(unlisted.flatMap(({ get }) => get(name) ?? []));
}

export function valueIn(
  { columns, unlisted }: Pick<Relation, 'columns' | 'unlisted'>,
  name: string,
): Value | undefined {
  return listedValue(columns, name) ?? unlistedValue(unlisted, name);
}

/** Stands for the columns of an input whose names are not known. No lineage can be given that holds it. */
export const UNKNOWN_COLUMNS: ColumnRef = { node: '', column: '' };

/** Every column's value, for what reads a whole row. */
export function allValues({ columns, unlisted }: Pick<Relation, 'columns' | 'unlisted'>): Value[] {
  const unknown = unlisted.map(({ signature, get }): Value => {
    const from = [...(get('')?.from ?? [])].map((ref) => (ref.column === '' ? UNKNOWN_COLUMNS : ref));
    return { signature, from: new Set(from), varies: true };
  });
  return [...columns.map(({ value }) => value), ...unknown];
}

/** As a struct, in which names count. */
export function wholeRow(relation: Pick<Relation, 'columns' | 'unlisted'>): Value {
  return derived(JSON.stringify(relation.columns.map(({ name }) => name)), allValues(relation));
}

/** Gives the first columns other names, as `t(a, b)` does. */
export function withNames(relation: Relation, names: readonly string[]): Relation {
  if (names.length === 0) return relation;
  if (relation.unlisted.length > 0) throw new Unreadable('its SQL renames columns that are not known');
  return { ...relation, columns: relation.columns.map(({ name, value }, at) => ({ name: names[at] ?? name, value })) };
}
