import { join, literal, sql, type Sql } from '#engine';
import { EXACT_WHOLES, INFINITE_NANOS, isNested, isWideDecimal, scaleOf, typeName } from '#model';
import type { DataType, Form, Leaf, NumberType, ScalarType } from '#model';
import { double, field, unlessNull, type Dialect } from '#query';
import { notOnPostgres } from './refusal.js';

/**
 * Nothing here hangs on a session's settings, which are a view's to use. Text is in the collation "C", an instant is
 * its UTC reading, an interval is its three counts, and a decimal past 38 digits is a whole number of its last place.
 */
export const POSTGRES: Dialect = {
  scalarType,
  typeOf,
  // Only a `mixed` number is a struct. A double's shortest text names it exactly.
  struct: (fields) => sql`array[${join(fields.map((part) => sql`(${part})::text::numeric`))}]`,
  list: (items) => sql`array[${join(items)}]`,
  eachItem,
  flatten: (lists) => sql`array(select unnest(${lists}))`,
  everyPair: (left, right, test) =>
    sql`(select bool_and(${test(sql`one`, sql`other`)}) from unnest(${left}, ${right}) pair(one, other))`,
  sortEntries() {
    throw notOnPostgres('sort a map');
  },
  sortKey: (value, form) => (form.kind === 'mixed' ? sql`${field(value, 0)}, ${text(sql`${field(value, 1)}`)}` : value),
  asText,
  isFinite: (number) => sql`(abs(${number}) < ${double(Infinity)})`,
  gap: (
    left,
    right,
  ) => sql`(case when (${left} < 0) <> (${right} < 0) and abs(${left}) >= ${double(Number.MAX_VALUE)} - abs(${right})
    then ${double(Infinity)} else abs(${left} - ${right}) end)`,
  nearestDouble,
  unscaled,
  nanos,
  wholeNumber: (count) => count,
  within: (left, right, limit) => sql`abs(${left} - ${right}) <= ${literal(limit)}`,
  round,
  anyValue: (value, form) => bound('min', value, form),
  bound,
  intervalParts: (value) => value,
  plainJoins: {
    // Arrays take NULL for equal to NULL, and a join can hash them. An array of a NULL array is an empty one.
    equate: (left, right, form) =>
      !form
        ? sql`${left} = ${right}`
        : sql`(array[${left}] = array[${right}] and (${left} is null) = (${right} is null))`,
    never: sql`false`,
  },
  copies: (count) => sql`generate_series(0, ${count} - 1)`,
  unite({ left, right }, shared, own) {
    const selected = (mine: Sql[], isLeft: boolean): Sql => {
      const nulls = (isLeft ? own.right : own.left).map((column) => sql`null as ${column}`);
      return join([...shared, ...(isLeft ? [...mine, ...nulls] : [...nulls, ...mine])]);
    };
    return sql`select ${selected(own.left, true)} from (${left}) union all select ${selected(own.right, false)} from (${right})`;
  },
  readable,
  toDouble: (number, type) =>
    type.kind === 'decimal' && isWideDecimal(type)
      ? sql`(${number}::text || ${literal(`e-${type.scale}`)})::double`
      : sql`${number}::double`,
  toText(value, type) {
    if (type.kind === 'float') return sql`regexp_replace(${value}::text, '^-?[0-9]+$', ${literal('\\&.0')})`;
    return type.kind === 'timestamp' && type.zoned ? sql`(${value}::text || '+00')` : sql`${value}::text`;
  },
  random: sql`random()`,
  // The types' own hashes drop a numeric's sign, and half the bits of a bigint or a timestamp.
  hash: (values) => sql`(hashtextextended(row(${join(values)})::text, 0) & ${literal(2n ** 63n - 1n)})`,
  eachHash: (list) =>
    sql`(select sum(item) from unnest(${list}) item) as total, unnest(${list}) as part, generate_subscripts(${list}, 1) - 1 as place`,
  numberAt: (numbers, index) => sql`(array[${join(numbers.map(double))}])[${index} + 1]`,
  sample: (query, rows) =>
    sql`select * from (${query}) order by hashint8extended(row_number() over (), 1) limit ${literal(rows)}`,
  roomy: (number) => sql`${number}::numeric`,
  times: (number, factor) => sql`${number} * ${literal(factor)}`,
  // Exact numbers have no end here. A double that overflows fails the query, which is a refusal.
  attempt: (arithmetic) => sql`(${arithmetic})`,
  aggregates: {
    exactSum: (number) => sql`sum(${number})::text`,
    roundedSum: (number) => sql`sum((${number})::int8)::text`,
    estimate: (value) => sql`count(distinct ${value})`,
    quantiles,
    ofMany: { estimated: quantiles },
  },
};

const PLAIN: Partial<Record<DataType['kind'], Sql>> = {
  boolean: sql`boolean`,
  text: sql`text`,
  binary: sql`bytea`,
  uuid: sql`uuid`,
  date: sql`date`,
  time: sql`time`,
  interval: sql`int8[]`,
};

function scalarType(type: ScalarType): Sql {
  if (type.kind === 'integer') return type.bits <= 16 ? sql`int2` : type.bits === 32 ? sql`int4` : sql`int8`;
  if (type.kind === 'float') return type.bits === 64 ? sql`float8` : sql`float4`;
  if (type.kind === 'decimal')
    return isWideDecimal(type) ? sql`numeric` : sql`numeric(${literal(type.precision)}, ${literal(type.scale)})`;
  if (type.kind === 'timestamp') return type.wide ? sql`numeric` : sql`timestamp`;
  const plain = PLAIN[type.kind];
  if (!plain) throw notOnPostgres(`hold ${typeName(type)}`);
  return plain;
}

function typeOf(form: Form): Sql {
  if (form.kind === 'list') return sql`${typeOf(form.element)}[]`;
  if (isNested(form)) throw notOnPostgres(`hold a ${form.kind}`);
  return form.kind === 'mixed' ? sql`numeric[]` : scalarType(form);
}

export const text = (value: Sql): Sql => sql`((${value})::text collate "C")`;

export function eachItem(list: Sql, change: (item: Sql) => Sql): Sql {
  const items = sql`select ${change(sql`item`)} from unnest(${list}) with ordinality items(item, place) order by place`;
  return sql`(${unlessNull(list, sql`array(${items})`)})`;
}

function bound(end: 'min' | 'max', value: Sql, { kind }: Form): Sql {
  if (kind === 'boolean') return end === 'min' ? sql`bool_and(${value})` : sql`bool_or(${value})`;
  const of = end === 'min' ? sql`min` : sql`max`;
  if (kind === 'uuid') return sql`${of}(${text(value)})::uuid`;
  return kind === 'binary' ? sql`decode(${of}(encode(${value}, 'hex') collate "C"), 'hex')` : sql`${of}(${value})`;
}

/** Fails the query, and so refuses, at the first row for which `test` holds. */
function unless(test: Sql, what: string, result: Sql): Sql {
  return sql`(case when ${test} then (${literal(what)} || left((${test})::text, 0))::int4::text else ${result} end)`;
}

/** DuckDB spells other types differently. */
function asText(value: Sql, type: DataType): Sql {
  if (type.kind === 'text') return value;
  if (type.kind === 'date' || type.kind === 'timestamp') {
    const spelt =
      type.kind !== 'timestamp'
        ? sql`to_char(${value}::timestamp, 'YYYY-MM-DD')`
        : sql`rtrim(rtrim(to_char(${value}, 'YYYY-MM-DD HH24:MI:SS.US'), '0'), '.') || ${literal(type.zoned ? '+00' : '')}`;
    const isFar = sql`${value} < '0001-01-01' or ${value} >= '10000-01-01'`;
    return text(unless(isFar, 'a date outside the years 1 to 9999 as text', spelt));
  }
  const isAlike =
    type.kind === 'decimal'
      ? type.precision > type.scale && !isWideDecimal(type)
      : ['integer', 'boolean', 'uuid', 'time'].includes(type.kind);
  if (!isAlike) throw notOnPostgres(`compare ${typeName(type)} as text`);
  return text(value);
}

function nearestDouble(number: Sql, type: NumberType): Sql[] {
  const nearest = sql`${number}::double`;
  if (type.kind === 'integer') {
    const isLost = sql`case when ${nearest} >= ${double(2 ** 63)} then true else ${nearest}::int8 <> ${number} end`;
    return [nearest, sql`case when ${isLost} then ${number} end`];
  }
  if (isWideDecimal(type)) throw notOnPostgres(`compare ${typeName(type)} with a float exactly`);
  const lost = sql`case when round(${nearest}::text::numeric, ${literal(type.scale)}) <> ${number} then ${number}::text end`;
  // From here on, the two engines do not always give a double the same shortest digits.
  return [
    nearest,
    unless(sql`abs(${number}) >= ${literal(EXACT_WHOLES)}`, 'a decimal past 2^53 against a float', lost),
  ];
}

function unscaled(number: Sql, type: NumberType, scale: number): Sql {
  return sql`trunc(${number}::numeric * ${literal(10n ** BigInt(scale - (isWideDecimal(type) ? scaleOf(type) : 0)))})`;
}

function nanos(moment: Sql, type: ScalarType): Sql {
  if (type.kind === 'timestamp' && type.wide) return moment;
  const finite = sql`trunc(extract(epoch from ${moment}) * 1000000000)`;
  if (type.kind === 'time') return finite;
  return sql`(case ${moment} when 'infinity' then ${literal(INFINITE_NANOS)}
    when '-infinity' then ${literal(-INFINITE_NANOS)} else ${finite} end)`;
}

// PostgreSQL would round a double's half to the even side. This is DuckDB's arithmetic.
function round(number: Sql, leaf: Leaf, decimals: number): Sql {
  if (leaf.kind === 'decimal')
    return sql`round(${number}, ${literal(decimals - (isWideDecimal(leaf) ? leaf.scale : 0))})`;
  const [float, factor] = [sql`${number}::double`, Number(`1e${Math.abs(decimals)}`)];
  const [up, down] = decimals < 0 ? [sql`/`, sql`*`] : [sql`*`, sql`/`];
  const scaled = sql`(${float} ${up} ${double(factor)})`;
  const whole = sql`(trunc(${scaled}) + trunc(2 * (${scaled} - trunc(${scaled}))))`;
  return sql`(case when abs(${float}) < ${double(Number.MAX_VALUE / factor)} then ${whole} ${down} ${double(factor)} else ${float} end)`;
}

/** A share times the count is rounded up, so a share that a double holds a little too large would pass a value. */
function quantiles(number: Sql, shares: number[]): Sql {
  const below = shares.map((share) => double(share * (1 - 1e-14)));
  return sql`percentile_disc(array[${join(below)}]) within group (order by ${number})`;
}

/** A value that arrives as `readValues` gives it on DuckDB. */
function readable(value: Sql, form: Form): Sql {
  switch (form.kind) {
    case 'list':
      return eachItem(value, (item) => readable(item, form.element));
    case 'float':
      return sql`${value}::double`;
    case 'date':
    case 'time':
    case 'timestamp':
      return nanos(value, form);
    case 'binary':
      return sql`'0x' || encode(${value}, 'hex')`;
    default:
      return value;
  }
}
