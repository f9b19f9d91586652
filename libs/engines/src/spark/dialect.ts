import { join, literal, sql, type Sql } from '#engine';
import { INFINITE_NANOS, isNested, MAX_DECIMAL_DIGITS, scaleOf, typeName } from '#model';
import type { DataType, Form, Leaf, NumberType, ScalarType } from '#model';
import { double, field, unlessNull, type Dialect } from '#query';
import { notOnSpark } from './refusal.js';
import { formType, sparkType, WHOLE_NUMBER } from './types.js';

/** For a session in UTC with ANSI casts. It throws `notOnSpark` where Spark's answer could differ from DuckDB's. */
export const SPARK: Dialect = {
  scalarType: sparkType,
  typeOf: formType,
  struct,
  list: (items) => sql`array(${join(items)})`,
  eachItem,
  flatten: (lists) => sql`flatten(filter(${lists}, item -> item is not null))`,
  everyPair: (left, right, test) =>
    sql`forall(zip_with(${left}, ${right}, (one, other) -> ${test(sql`one`, sql`other`)}), passed -> passed)`,
  sortEntries(entries, key) {
    if (!isNested(key)) return sql`sort_array(${entries})`;
    const keyed = eachItem(entries, (entry) => struct([nullsLast(field(entry, 0), key), entry]));
    return eachItem(sql`sort_array(${keyed})`, (item) => field(item, 1));
  },
  sortKey: (value, form) =>
    isNested(form) || form.kind === 'mixed' ? nullsLast(value, form) : sql`${value} nulls last`,
  asText,
  isFinite,
  nearestDouble,
  unscaled,
  nanos,
  wholeNumber: (count) => count,
  within: (left, right, limit) => sql`abs(try_subtract(${left}, ${right})) <= ${whole(limit)}`,
  round,
  anyValue: (value) => sql`any_value(${value}, true)`,
  copies: (count) => sql`explode(sequence(0, ${count} - 1))`,
  unite({ left, right }, shared, own) {
    const nulls = (columns: Sql[]): Sql[] => columns.map((column) => sql`null as ${column}`);
    return sql`select ${join([...shared, ...own.left, ...nulls(own.right)])} from (${left})
      union all select ${join([...shared, ...nulls(own.left), ...own.right])} from (${right})`;
  },
  readable,
  toDouble: (number) => sql`${number}::double`,
  toText: (value) => sql`${value}::string`,
  random: sql`rand()`,
  // Spark's hash passes over a NULL.
  hash: (values) => sql`shiftrightunsigned(xxhash64(${join(values.map((one) => sql`${one}, ${one} is null`))}), 1)`,
  eachHash: (list) =>
    sql`aggregate(${list}, ${whole(0n)}, (total, item) -> total + item) as total, posexplode(${list}) as (place, part)`,
  numberAt: (numbers, index) => sql`array(${join(numbers.map(double))})[(${index})::int]`,
  sample: (query, rows) => sql`select * from (${query}) order by rand(1) limit ${literal(rows)}`,
  // With a digit to spare, only a product can overflow.
  roomy: (number, type) => sql`try_cast(${number} as decimal(37, ${literal(Math.min(scaleOf(type), 37))}))`,
  times: (number, factor) => sql`try_multiply(${number}, ${literal(factor)})`,
  attempt: (arithmetic) => sql`(${arithmetic})`,
  aggregates: {
    exactSum: (number, scale) => sql`sum(${number}::decimal(38, ${literal(scale)}))::string`,
    roundedSum: (number) => sql`sum(rint(${number})::bigint::${WHOLE_NUMBER})::string`,
    estimate: (value) => sql`approx_count_distinct(${value})`,
    quantiles: (number, shares) =>
      sql`transform(array(sort_array(collect_list(${number}))), sorted -> transform(array(${join(shares.map(literal))}),
        share -> get(sorted, ceil(share * size(sorted))::int - 1)))[0]`,
    // A rank is off by at most one row in 10,000.
    ofMany: {
      estimated: (number, shares) => sql`percentile_approx(${number}, array(${join(shares.map(double))}), 10000)`,
    },
  },
};

/** A double gives back any decimal of this many digits. Past them, Java 17 may print it with other digits than DuckDB. */
const DOUBLE_DIGITS = 15;
const INTEGER_DIGITS = 20;

export function whole(constant: bigint): Sql {
  if (String(constant).replace('-', '').length > MAX_DECIMAL_DIGITS) {
    throw notOnSpark(`hold a tolerance of more than ${MAX_DECIMAL_DIGITS} digits`);
  }
  return sql`${literal(String(constant))}::${WHOLE_NUMBER}`;
}

function struct(fields: Sql[]): Sql {
  return sql`named_struct(${join(fields.map((value, index) => sql`${literal(`f${index}`)}, ${value}`))})`;
}

function eachItem(list: Sql, change: (item: Sql) => Sql): Sql {
  return sql`transform(${list}, item -> ${change(sql`item`)})`;
}

const formsOf = (fields: { form: Form }[]): Form[] => fields.map(({ form }) => form);

// NaN is greater than infinity.
function isFinite(number: Sql): Sql {
  return sql`(abs(${number}) < ${double(Infinity)})`;
}

/** Within a list or a struct Spark sorts NULL first, whatever `order by` says. */
function nullsLast(value: Sql, form: Form): Sql {
  const flagged = (inner: Sql): Sql => struct([sql`${value} is null`, inner]);
  const fields = (of: Sql, forms: Form[]): Sql => struct(forms.map((inner, at) => nullsLast(field(of, at), inner)));
  switch (form.kind) {
    case 'list':
      return flagged(eachItem(value, (item) => nullsLast(item, form.element)));
    case 'map':
      return flagged(eachItem(value, (entry) => fields(entry, [form.key, form.value])));
    case 'struct':
      return flagged(fields(value, formsOf(form.fields)));
    case 'mixed':
      return flagged(fields(value, [{ kind: 'float', bits: 64 }, { kind: 'text' }]));
    default:
      return flagged(value);
  }
}

/** The two engines spell other types differently. */
function asText(value: Sql, type: DataType): Sql {
  if (type.kind === 'text') return value;
  const isAlike = type.kind === 'decimal' ? type.precision > type.scale : ['integer', 'boolean'].includes(type.kind);
  if (!isAlike) throw notOnSpark(`compare ${typeName(type)} as text`);
  return sql`${value}::string`;
}

function nearestDouble(number: Sql, type: NumberType): Sql[] {
  const digits = sql`${number}::string`;
  const nearest = sql`${digits}::double`;
  if (type.kind === 'decimal') {
    if (type.precision > DOUBLE_DIGITS) throw notOnSpark(`compare ${typeName(type)} with a float exactly`);
    return [nearest, sql`null::string`];
  }
  // Spark makes a decimal of a double's shortest digits, not of its value. These two halves are exact.
  const unit = 2 ** 32;
  const high = sql`floor(${nearest} / ${double(unit)})`;
  const back = sql`${high}::decimal(20, 0) * ${literal(unit)} + (${nearest} - ${high} * ${double(unit)})::bigint`;
  return [nearest, sql`case when ${back} <> ${number} then ${digits} end`];
}

function unscaled(number: Sql, type: NumberType, scale: number): Sql {
  const zeros = scale - scaleOf(type);
  if ((type.kind === 'decimal' ? type.precision : INTEGER_DIGITS) + zeros > MAX_DECIMAL_DIGITS) {
    throw notOnSpark(`hold the ${typeName(type)} to ${scale} places in ${MAX_DECIMAL_DIGITS} digits`);
  }
  return sql`(replace(${number}::string, '.', '') || ${literal('0'.repeat(zeros))})::${WHOLE_NUMBER}`;
}

function nanos(moment: Sql, type: ScalarType): Sql {
  if (type.kind === 'timestamp' && type.wide) return moment;
  const [count, unit, largest] =
    type.kind !== 'timestamp'
      ? [sql`unix_date(${moment})`, 86_400_000_000_000n, 2n ** 31n - 1n]
      : type.unit === 'ns'
        ? [moment, 1n, 2n ** 63n - 1n]
        : [sql`unix_micros(${moment})`, 1000n, 2n ** 63n - 1n];
  // The largest count is how DuckDB writes an infinity.
  return sql`case ${count} when ${literal(largest)} then ${whole(INFINITE_NANOS)}
    when ${literal(-largest)} then ${whole(-INFINITE_NANOS)} else ${count} * ${whole(unit)} end`;
}

// Spark would round a double's shortest digits, and so take 1.005 for a half. This is DuckDB's arithmetic.
function round(number: Sql, leaf: Leaf, decimals: number): Sql {
  if (leaf.kind === 'decimal') return sql`round(${number}, ${literal(decimals)})`;
  const factor = double(Number(`1e${decimals}`));
  const scaled = sql`${number}::double * ${factor}`;
  return sql`case when ${isFinite(scaled)} then round(${scaled}) / ${factor} else ${number}::double end`;
}

/** A value whose JSON is what `readValues` gives on DuckDB. */
function readable(value: Sql, form: Form): Sql {
  const fields = (of: Sql, forms: Form[]): Sql => struct(forms.map((inner, at) => readable(field(of, at), inner)));
  switch (form.kind) {
    case 'list':
      return eachItem(value, (item) => readable(item, form.element));
    case 'map':
      return eachItem(value, (entry) => fields(entry, [form.key, form.value]));
    case 'struct':
      return unlessNull(value, fields(value, formsOf(form.fields)));
    case 'integer':
      return form.bits < 64 ? value : sql`${value}::string`;
    case 'float':
      return sql`${value}::double`;
    case 'decimal':
      return sql`${value}::string`;
    case 'date':
    case 'timestamp':
      return sql`(${nanos(value, form)})::string`;
    case 'binary':
      return sql`'0x' || lower(hex(${value}))`;
    default:
      return value;
  }
}
