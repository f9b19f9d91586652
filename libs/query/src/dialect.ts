import type { Sql } from '#engine';
import type { DataType, Form, Leaf, NumberType, ScalarType, Side } from '#model';

/** What a query cannot say in the same words to every engine. A struct's field n is `fn`. */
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
  anyValue(value: Sql, form: Form): Sql;
  /** Set where `min` and `max` do not take every type. */
  bound?(end: 'min' | 'max', value: Sql, form: Form): Sql;
  /** Set where an overflow is an error: how far apart two finite doubles are, which may be infinitely. */
  gap?(left: Sql, right: Sql): Sql;
  /** Set where `upper` and `lower` change other letters than DuckDB's. */
  recase?: (to: 'upper' | 'lower', text: Sql) => Sql;
  /** Set where a relation's interval is not DuckDB's: the list of its months, days and microseconds. */
  intervalParts?(interval: Sql): Sql;
  /** Set where there is no `semi join` or `anti join`, and a join cannot hash `is not distinct from`. */
  plainJoins?: {
    /** `same`, for two values of one type. Those with no `form` are never NULL. */
    equate(left: Sql, right: Sql, form?: Form): Sql;
    /** Set where it costs less than a join on values that never agree: the condition of a full join that pairs no rows. */
    never?: Sql;
  };
  /** In a select list: repeats the row, and numbers its copies from 0. */
  copies(count: Sql): Sql;
  /** The rows of two queries. Both have the `shared` columns, and each has NULL in the other's `own`. */
  unite(queries: Record<Side, Sql>, shared: Sql[], own: Record<Side, Sql[]>): Sql;
  /** A canonical value, to be selected for `Connection.values`. */
  readable(value: Sql, form: Form): Sql;
  /** A canonical number as the nearest double. */
  toDouble(number: Sql, type: DataType): Sql;
  /** Any value as text. Unlike `asText`, engines may spell it differently. */
  toText(value: Sql, type: DataType): Sql;
  /** A double from 0 up to 1, drawn anew for each row. */
  random: Sql;
  /** A whole number from 0 up to 2^64. Engines hash differently. */
  hash(values: Sql[]): Sql;
  /** In a select list: repeats the row for each `part` of a list of hashes, with its `place` from 0 and their `total`. */
  eachHash(list: Sql): Sql;
  /** The number at an index from 0. */
  numberAt(numbers: number[], index: Sql): Sql;
  /** At most so many of a query's rows, chosen at random, and alike each time that they come in the same order. */
  sample(query: Sql, rows: number): Sql;
  /** A relation in an order that its values alone decide, where the engine's `sample` keeps to that. */
  steady?(relation: Sql): Sql;
  /** A number in a type with room for exact differences, or NULL if it does not fit. */
  roomy(number: Sql, type: NumberType): Sql;
  /** The product of a `roomy` number and a whole one. */
  times(number: Sql, factor: number): Sql;
  /** Arithmetic on doubles and `roomy` numbers, with NULL in place of an overflow. */
  attempt(arithmetic: Sql): Sql;
  aggregates: Aggregators;
}

/** The aggregates of a profile. Where an optional one is absent, the profile takes another way to the same answer. */
export interface Aggregators {
  /** A `readable` sum with every digit. */
  exactSum(number: Sql, scale: number): Sql;
  /** The same, of doubles that are each rounded to 64 bits, halves to the even side. */
  roundedSum(double: Sql): Sql;
  /** About how many distinct values there are. */
  estimate: (value: Sql, type: DataType) => Sql;
  /** The first value with at least that share at or below it, for each share. */
  quantiles(double: Sql, shares: number[]): Sql;
  /** Estimates of `quantiles` over all rows, or the means to take `points` even ones from the rows of a sample. */
  ofMany:
    { estimated(double: Sql, shares: number[]): Sql } | { sampled(double: Sql, chosen: Sql, points: number): Sql };
  /** The registers behind `estimate`, with which a profile can be added to. */
  sketch?: (value: Sql, type: DataType) => Sql;
  /** A map of each value to its rows, in the order of the values. */
  histogram?: (value: Sql) => Sql;
  /** For values that fit in memory: how many are distinct, and a `histogram` that is worked out only where it is read. */
  listed?: (value: Sql) => { distinct: Sql; histogram: Sql };
}
