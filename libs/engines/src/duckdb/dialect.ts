import { join, literal, sql, value, type Sql } from '#engine';
import { isNested, isWideDecimal, scaleOf, type DataType, type Form, type Leaf, type NumberType } from '#model';
import type { Dialect } from '#query';
import { engineType, fieldAt } from '#sources';
import { asText } from './as-text.js';
import { bignum, eachItem, nanos, struct, unscaled } from './expressions.js';

export const DUCKDB: Dialect = {
  scalarType: engineType,
  typeOf: storedType,
  struct,
  list: (items) => sql`[${join(items)}]`,
  eachItem,
  flatten: (lists) => sql`flatten(${lists})`,
  everyPair: (left, right, test) =>
    sql`list_bool_and(${eachItem(sql`list_zip(${left}, ${right})`, (pair) => test(sql`${pair}[1]`, sql`${pair}[2]`))})`,
  sortEntries: (entries) => sql`list_sort(${entries})`,
  sortKey: (value) => value,
  asText,
  isFinite: (double) => sql`isfinite(${double})`,
  nearestDouble,
  unscaled,
  nanos,
  wholeNumber: (count) => sql`(${count})::varchar::bignum`,
  within: (left, right, limit) => sql`${left} - ${right} between ${bignum(-limit)} and ${bignum(limit)}`,
  round,
  anyValue: (value) => sql`any_value(${value})`,
  copies: (count) => sql`unnest(range(${count}))`,
  unite: ({ left, right }) => sql`${left} union all by name ${right}`,
  readable: (value) => value,
  toDouble: (number, type) =>
    type.kind === 'decimal' && isWideDecimal(type)
      ? sql`try_cast(${number}::varchar || ${literal(`e-${type.scale}`)} as double)`
      : sql`${number}::double`,
  toText: asText,
  random: sql`random()`,
  hash: (values) => sql`hash(${join(values)})`,
  eachHash: (list) =>
    sql`list_sum(${list}) as total, unnest(${list}) as part, generate_subscripts(${list}, 1) - 1 as place`,
  numberAt: (numbers, index) => sql`(${value(numbers.map(String))}::double[])[${index} + 1]`,
  sample: (query, rows) => sql`from (${query}) using sample reservoir(${literal(rows)} rows) repeatable (1)`,
  steady: (relation) => sql`(from (from ${relation}) unordered order by hash(unordered))`,
  roomy: (number, type) =>
    sql`try_cast(${number} as ${type.kind === 'integer' ? sql`hugeint` : sql`decimal(38, ${literal(scaleOf(type))})`})`,
  times: (number, factor) => sql`${number} * ${literal(factor)}`,
  attempt: (arithmetic) => sql`try(${arithmetic})`,
  aggregates: {
    exactSum: (number) => sql`sum(${number})`,
    roundedSum: (double) => sql`sum((${double})::bigint)`,
    estimate,
    quantiles: (double, shares) => sql`quantile_disc(${double}, [${join(shares.map(literal))}])`,
    ofMany: { sampled: evenlySpaced },
    sketch: (value, type) => sql`${estimate(value, type)} export_state`,
    histogram: (value) => sql`histogram(${value})`,
    // An aggregate is worked out once, however often a query names it.
    listed: (value) => ({
      distinct: sql`list_unique(list(${value}))`,
      histogram: sql`list_aggregate(list(${value}), 'histogram')`,
    }),
  },
};

function estimate(value: Sql, type: DataType): Sql {
  // DuckDB's hash, which its estimate rests on, confuses nested values that their text tells apart.
  return sql`approx_count_distinct(${isNested(type) ? sql`${value}::varchar` : value})`;
}

/** As `quantile_disc` at 1/`points`, 2/`points`, … 1, which takes several times as long for so many. */
function evenlySpaced(double: Sql, chosen: Sql, points: number): Sql {
  const list = sql`list(${double}) filter (where ${double} is not null and ${chosen})`;
  const places = sql`list_transform(range(1, ${literal(points + 1)}), lambda step: (step * len(sorted) + ${literal(points - 1)}) // ${literal(points)})`;
  return sql`list_transform([list_sort(${list})], lambda sorted: list_select(sorted, ${places}))[1]`;
}

function nearestDouble(value: Sql, type: NumberType): Sql[] {
  const digits = sql`${value}::varchar`;
  const nearest = sql`${digits}::double`;
  const back =
    type.kind === 'decimal' && isWideDecimal(type)
      ? sql`printf(${literal(`%.${type.scale}f`)}, ${nearest})`
      : sql`try_cast(${type.kind === 'decimal' ? sql`${nearest}::varchar` : nearest} as ${engineType(type)})`;
  return [nearest, sql`case when ${back} is distinct from ${value} then ${digits} end`];
}

function storedType(form: Form): Sql {
  const structOf = (forms: Form[]): Sql =>
    sql`struct(${join(forms.map((inner, index) => sql`${fieldAt(index)} ${storedType(inner)}`))})`;
  switch (form.kind) {
    case 'list':
      return sql`${storedType(form.element)}[]`;
    case 'struct':
      return structOf(form.fields.map((inner) => inner.form));
    case 'map':
      return sql`${structOf([form.key, form.value])}[]`;
    case 'mixed':
      return sql`struct(f0 double, f1 varchar)`;
    case 'interval':
      return sql`bigint[]`;
    default:
      return isWideDecimal(form) ? sql`bignum` : engineType(form);
  }
}

function round(value: Sql, leaf: Leaf, decimals: number): Sql {
  const places = literal(decimals);
  if (leaf.kind !== 'decimal') return sql`round(${value}::double, ${places})`;
  if (!isWideDecimal(leaf)) return sql`round(${value}, ${places})`;
  // BIGNUM has no division: add half a unit to the magnitude, and drop the last digits of its text.
  const dropped = leaf.scale - decimals;
  const half = bignum(5n * 10n ** BigInt(dropped - 1));
  const cut = (magnitude: Sql): Sql => sql`left((${magnitude})::varchar, ${literal(-dropped)})`;
  return sql`(case when ${value} < ${bignum(0n)} then '-0' || ${cut(sql`${half} - ${value}`)}
    else '0' || ${cut(sql`${half} + ${value}`)} end)::bignum`;
}
