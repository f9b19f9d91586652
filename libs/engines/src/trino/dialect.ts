import { join, literal, sql, type Sql } from '#engine';
import { DAY_NANOS, isNested, scaleOf, typeName } from '#model';
import type { DataType, Form, Leaf, NumberType, ScalarType } from '#model';
import { double, field, type Dialect } from '#query';
import { notOnTrino } from './refusal.js';
import { eachItem, eachScalar, filled, row, total, trinoType, WHOLE_NUMBER } from './types.js';

/** It throws `notOnTrino` where Trino's answer could differ from DuckDB's. */
export const TRINO: Dialect = {
  scalarType: trinoType,
  typeOf: trinoType,
  struct: row,
  list: (items) => sql`array[${join(items)}]`,
  eachItem,
  flatten: (lists) => sql`flatten(${lists})`,
  everyPair: (left, right, test) =>
    sql`all_match(zip_with(${left}, ${right}, (one, other) -> ${test(sql`one`, sql`other`)}), passed -> passed)`,
  sortEntries(entries, key) {
    const keyed = eachItem(entries, (entry) => row([total(field(entry, 0), key), entry]));
    const sorted = sql`array_sort(${keyed}, (one, other) -> if(one[1] < other[1], -1, if(one[1] > other[1], 1, 0)))`;
    return eachItem(sorted, (item) => field(item, 1));
  },
  sortKey: (value, form) => (hasOwnOrder(form) ? value : total(value, form)),
  asText,
  bound(end, value, form) {
    const pick = end === 'min' ? sql`min` : sql`max`;
    if (hasOwnOrder(form)) return sql`${pick}(${value})`;
    return sql`${pick}_by(${value}, if(${value} is not null, ${total(value, form)}))`;
  },
  plainJoins: { equate },
  isFinite: (number) => sql`is_finite(${number})`,
  nearestDouble,
  unscaled,
  nanos,
  wholeNumber: (count) => count,
  within: (left, right, limit) => sql`try(abs(${left} - ${right})) <= ${whole(limit)}`,
  round,
  anyValue: (value) => sql`arbitrary(${value})`,
  // One `sequence` has at most 10,000 items.
  copies: (count) =>
    sql`unnest(flatten(transform(sequence(0, ${count} - 1, 10000), low -> sequence(low, least(low + 10000, ${count}) - 1))))`,
  unite({ left, right }, shared, own) {
    const nulls = (columns: Sql[]): Sql[] => columns.map((column) => sql`null as ${column}`);
    return sql`select ${join([...shared, ...own.left, ...nulls(own.right)])} from (${left})
      union all select ${join([...shared, ...nulls(own.left), ...own.right])} from (${right})`;
  },
  readable: (value, form) => eachScalar(value, form, readable),
  toDouble: (number, type) => (type.kind === 'decimal' ? sql`${number}::varchar::double` : sql`${number}::double`),
  toText: (value, type) => (isNested(type) ? json([value]) : sql`${value}::varchar`),
  random: sql`random()`,
  hash: (values) => sql`bitwise_right_shift(from_big_endian_64(xxhash64(to_utf8(${json(values)}))), 1)`,
  eachHash: (list) => sql`reduce(${list}, ${whole(0n)}, (total, item) -> total + item, total -> total) as total,
    unnest(${list}) as part, unnest(sequence(0, cardinality(${list}) - 1)) as place`,
  numberAt: (numbers, index) => sql`array[${join(numbers.map(double))}][${index} + 1]`,
  sample: (query, rows) => sql`select * from (${query}) order by random() limit ${literal(rows)}`,
  roomy: (number, type) => sql`try_cast(${number} as decimal(37, ${literal(Math.min(scaleOf(type), 37))}))`,
  times: (number, factor) => sql`try(${number} * ${literal(factor)})`,
  attempt: (arithmetic) => sql`try(${arithmetic})`,
  aggregates: {
    exactSum: (number, scale) => sql`sum(${number}::decimal(38, ${literal(scale)}))::varchar`,
    roundedSum: (number) =>
      sql`sum(if(abs((${number}) % 1) = 0.5, 2 * round((${number}) / 2), ${number})::bigint::${WHOLE_NUMBER})::varchar`,
    estimate: (value) => sql`approx_distinct(${value})`,
    quantiles: (number, shares) =>
      sql`transform(array[array_sort(array_agg(${number}) filter (where ${number} is not null))], sorted ->
        transform(array[${join(shares.map(literal))}], share -> sorted[ceil(share * cardinality(sorted))::bigint]))[1]`,
    ofMany: { estimated: (number, shares) => sql`approx_percentile(${number}, array[${join(shares.map(double))}])` },
  },
};

/** A double gives back any decimal of this many digits. */
const DOUBLE_DIGITS = 15;

export function whole(constant: bigint): Sql {
  return sql`${literal(String(constant))}::${WHOLE_NUMBER}`;
}

const json = (values: Sql[]): Sql => sql`json_format(${row(values)}::json)`;

/** Trino joins by hash only on `=`, which fails for NULL and NaN. */
function equate(left: Sql, right: Sql, form?: Form): Sql {
  if (!form) return sql`${left} = ${right}`;
  if (!hasOwnOrder(form)) return sql`${json([left])} = ${json([right])}`;
  return sql`(${filled(left, form)} = ${filled(right, form)} and (${left} is null) = (${right} is null))`;
}

function hasOwnOrder(form: Form): boolean {
  return !isNested(form) && form.kind !== 'mixed' && form.kind !== 'float';
}

/** The two engines spell other types differently. */
function asText(value: Sql, type: DataType): Sql {
  const isAlike =
    type.kind === 'decimal' ? type.precision > type.scale : ['text', 'integer', 'boolean', 'uuid'].includes(type.kind);
  if (!isAlike) throw notOnTrino(`compare ${typeName(type)} as text`);
  return sql`${value}::varchar`;
}

function nearestDouble(number: Sql, type: NumberType): Sql[] {
  const digits = sql`${number}::varchar`;
  const nearest = sql`${digits}::double`;
  if (type.kind === 'integer') {
    const isLost = sql`if(${nearest} < ${double(2 ** 63)}, ${nearest}::bigint <> ${number}, true)`;
    return [nearest, sql`if(${isLost}, ${digits})`];
  }
  if (type.precision > DOUBLE_DIGITS) throw notOnTrino(`compare ${typeName(type)} with a float exactly`);
  return [nearest, sql`null::varchar`];
}

// A number with too many digits fails its query, which is a refusal too.
function unscaled(number: Sql, type: NumberType, scale: number): Sql {
  return sql`(replace(${number}::varchar, '.', '') || ${literal('0'.repeat(scale - scaleOf(type)))})::${WHOLE_NUMBER}`;
}

function nanos(moment: Sql, type: ScalarType): Sql {
  if (type.kind !== 'date') return moment;
  return sql`(date_diff('day', date '1970-01-01', ${moment}) * ${whole(DAY_NANOS)})`;
}

// This is DuckDB's arithmetic. From 2^52 on, every double is whole.
function round(number: Sql, leaf: Leaf, decimals: number): Sql {
  if (leaf.kind === 'decimal') return sql`round(${number}, ${literal(decimals)})`;
  const factor = double(Number(`1e${decimals}`));
  const scaled = sql`${number}::double * ${factor}`;
  return sql`case when abs(${scaled}) < ${double(2 ** 52)} then round(${scaled}) / ${factor}
    when is_finite(${scaled}) then ${scaled} / ${factor} else ${number}::double end`;
}

/** A scalar that arrives as `readValues` gives it on DuckDB. */
function readable(value: Sql, form: Form): Sql {
  switch (form.kind) {
    case 'integer':
      return form.bits < 64 ? value : sql`${value}::varchar`;
    case 'float':
      return sql`${value}::double`;
    case 'date':
      return nanos(value, form);
    case 'binary':
      return sql`'0x' || ${value}`;
    default:
      return value;
  }
}
