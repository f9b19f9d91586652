import type { Sql } from '#engine';
import type { Cell, DataType, Form, Leaf, NumberType, Row, ScalarType, Side } from '#model';

/** What the reference query cannot say in the same words to every engine. A struct's field n is `fn`. */
export interface Dialect {
  /** The type of a `Table`'s scalar in a relation. */
  scalarType(type: ScalarType): Sql;
  /** The type of a canonical value. */
  typeOf(form: Form): Sql;
  struct(fields: Sql[]): Sql;
  list(items: Sql[]): Sql;
  /** `change` may refer only to its item, which hides the item of an enclosing list. */
  eachItem(list: Sql, change: (item: Sql) => Sql): Sql;
  /** The items of a list's lists. A list that is NULL has none. */
  flatten(lists: Sql): Sql;
  /** Whether the nth items of two lists pass `test` for every n. True or NULL where there are none. */
  everyPair(left: Sql, right: Sql, test: (left: Sql, right: Sql) => Sql): Sql;
  /** A list of (key, value) structs in the order of its keys. */
  sortEntries(entries: Sql, key: Form): Sql;
  /** A term of `order by` that puts NaN after the numbers and NULL last, at any depth. */
  sortKey(value: Sql, form: Form): Sql;
  asText(value: Sql, type: DataType): Sql;
  isFinite(double: Sql): Sql;
  /** The nearest double, and the digits where it does not lead back to the number: 2^53 + 1 is not the double 2^53. */
  nearestDouble(number: Sql, type: NumberType): Sql[];
  /** A number times 10^`scale`, as a whole number. `scale` is at least the type's own. */
  unscaled(number: Sql, type: NumberType, scale: number): Sql;
  /** A date, time or timestamp as nanoseconds since 1970, or since midnight. */
  nanos(moment: Sql, type: ScalarType): Sql;
  /** `nanos` in the type that `unscaled` gives. */
  wholeNumber(nanos: Sql): Sql;
  /** Whether two such numbers are at most `limit` apart. */
  within(left: Sql, right: Sql, limit: bigint): Sql;
  /** A float or a decimal to so many places, halves away from zero. */
  round(number: Sql, leaf: Leaf, decimals: number): Sql;
  /** The aggregate that gives some value other than NULL. */
  anyValue(value: Sql): Sql;
  /** In a select list: repeats the row, and numbers its copies from 0. */
  copies(count: Sql): Sql;
  /** The rows of two queries. Both have the `shared` columns, and each has NULL in the other's `own`. */
  unite(queries: Record<Side, Sql>, shared: Sql[], own: Record<Side, Sql[]>): Sql;
  /** A canonical value, to be selected for `Workbench.values`. */
  readable(value: Sql, form: Form): Sql;
}

/** An engine for the length of one diff. */
export interface Workbench {
  dialect: Dialect;
  /** Stores a query's rows, and gives the name of their table. */
  store(hint: string, query: Sql): Promise<Sql>;
  /** A table of the whole numbers (`place`, `partner`). */
  storePairs(pages: AsyncIterable<[string, string][]>): Promise<Sql>;
  /** A query's rows for `cellOf`. A count may be a string. */
  values(query: Sql): Promise<Row[]>;
  /** The rows of a query of numbers, text and lists of them, as JSON. */
  tuples(query: Sql): Promise<Cell[][]>;
}
