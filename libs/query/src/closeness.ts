import { sql, type Sql } from '#engine';
import { areNear, covers, EXACT_WHOLES, isExact, isExactNumber, isNested, isRounded, leavesOf } from '#model';
import type { FloatGauge, Form, Gauge, Leaf, Tolerance } from '#model';
import type { Dialect } from './dialect.js';
import { all, double, field, same, unlessNull } from './expressions.js';

/** Whether two canonical values are equal under a tolerance: their outlines are the same and their measures near. */
export function close(left: Sql, right: Sql, form: Form, tolerance: Tolerance, dialect: Dialect): Sql {
  if (isExact(tolerance)) return same(left, right);
  const [only] = tolerance.gauges;
  if (only && !isNested(form))
    return near(measure(left, form, only, dialect), measure(right, form, only, dialect), only, dialect);
  const allNear = tolerance.gauges.map((gauge) => {
    const lists = [measures(left, form, gauge, dialect), measures(right, form, gauge, dialect)] as const;
    return sql`coalesce(${dialect.everyPair(...lists, (one, other) => near(one, other, gauge, dialect))}, true)`;
  });
  const alike = same(outline(left, form, tolerance, dialect), outline(right, form, tolerance, dialect));
  return sql`case when ${same(left, right)} then true else ${all([alike, ...allNear])} end`;
}

/** True only where `close` is, and in a third of its time for floats. */
export function plainlyClose(left: Sql, right: Sql, form: Form, { gauges: [gauge] }: Tolerance): Sql {
  if (form.kind !== 'float' || gauge?.kind !== 'float') return same(left, right);
  // Anything that is not finite makes this infinite or NaN, and neither is below 0.
  const limit = limitOf(sql`${right}::double`, gauge);
  return sql`abs(${left}::double - ${right}::double) - ${gauge.noiseOf ? sql`least(${limit}, 1)` : limit} < 0`;
}

/** The part of a value that must match exactly: rounded where that is asked, and of a gauged leaf only its NULLness. */
export function outline(value: Sql, form: Form, tolerance: Tolerance, dialect: Dialect): Sql {
  const { gauges, decimals } = tolerance;
  const isLoose = (leaf: Leaf): boolean =>
    decimals === undefined ? gauges.some((gauge) => covers(gauge, leaf)) : isRounded(leaf, decimals);
  if (!leavesOf(form).some(isLoose)) return value;
  switch (form.kind) {
    case 'list':
      return dialect.eachItem(value, (item) => outline(item, form.element, tolerance, dialect));
    case 'map':
      return dialect.eachItem(value, (entry) =>
        dialect.struct([field(entry, 0), outline(field(entry, 1), form.value, tolerance, dialect)]),
      );
    case 'struct': {
      const fields = form.fields.map((inner, index) => outline(field(value, index), inner.form, tolerance, dialect));
      return unlessNull(value, dialect.struct(fields));
    }
    default:
      return decimals === undefined ? sql`(${value} is null)` : rounded(value, form, decimals, dialect);
  }
}

/** The leaves that a gauge covers, as one flat list. Values with the same outline have lists that line up. */
export function measures(value: Sql, form: Form, gauge: Gauge, dialect: Dialect): Sql {
  const ofItems = (inner: (item: Sql) => Sql): Sql => dialect.flatten(dialect.eachItem(value, inner));
  switch (form.kind) {
    case 'list':
      return ofItems((item) => measures(item, form.element, gauge, dialect));
    case 'map':
      return ofItems((entry) => measures(field(entry, 1), form.value, gauge, dialect));
    case 'struct': {
      const lists = form.fields.flatMap((inner, index) =>
        leavesOf(inner.form).some((leaf) => covers(gauge, leaf))
          ? [measures(field(value, index), inner.form, gauge, dialect)]
          : [],
      );
      return dialect.flatten(dialect.list(lists));
    }
    default:
      return dialect.list([measure(value, form, gauge, dialect)]);
  }
}

/** A measure as `Connection.tuples` gives it: whole numbers, NaN and the infinities are strings. */
export type Measure = number | string | null;

/** `near`, for measures that were read out of the engine. */
export function isNear(left: Measure, right: Measure, gauge: Gauge): boolean {
  if (left === right) return true;
  if (left === null || right === null) return false;
  if (gauge.kind !== 'float') {
    const gap = BigInt(left) - BigInt(right);
    return -gauge.limit <= gap && gap <= gauge.limit;
  }
  if (typeof left === 'string' || typeof right === 'string') return false;
  return areNear(left, right, gauge);
}

function near(left: Sql, right: Sql, gauge: Gauge, dialect: Dialect): Sql {
  const within =
    gauge.kind === 'float'
      ? sql`${dialect.isFinite(left)} and ${dialect.isFinite(right)} and ${floatsNear(left, right, gauge, dialect)}`
      : dialect.within(left, right, gauge.limit);
  return sql`coalesce(${same(left, right)} or (${within}), false)`;
}

/** `areNear`, in SQL. */
function floatsNear(left: Sql, right: Sql, gauge: FloatGauge, dialect: Dialect): Sql {
  const gap = dialect.gap?.(left, right) ?? sql`abs(${left} - ${right})`;
  const within = sql`${gap} <= ${limitOf(right, gauge)}`;
  if (!gauge.noiseOf) return within;
  const isWhole = (float: Sql): Sql => sql`abs(${float}) < ${double(EXACT_WHOLES)} and ${float} = floor(${float})`;
  return sql`${within} and (${gap} <= ${double(gauge.atol)} or not (${isWhole(left)} and ${isWhole(right)}))`;
}

function limitOf(right: Sql, { atol, rtol }: FloatGauge): Sql {
  return sql`(${double(atol)} + ${double(rtol)} * abs(${right}))`;
}

function measure(value: Sql, leaf: Leaf, gauge: Gauge, dialect: Dialect): Sql {
  if (leaf.kind === 'mixed') return field(value, 0);
  if (gauge.kind === 'number' && isExactNumber(leaf)) return dialect.unscaled(value, leaf, gauge.scale);
  return gauge.kind === 'time' ? dialect.wholeNumber(dialect.nanos(value, leaf)) : sql`${value}::double`;
}

function rounded(value: Sql, leaf: Leaf, decimals: number, dialect: Dialect): Sql {
  if (leaf.kind !== 'mixed') return dialect.round(value, leaf, decimals);
  // From 2^53 on a double loses whole units, which no rounding of places may hide.
  const lostDigits = sql`case when abs(${field(value, 0)}) >= ${double(EXACT_WHOLES)} then ${field(value, 1)} end`;
  return dialect.struct([dialect.round(field(value, 0), leaf, decimals), lostDigits]);
}
