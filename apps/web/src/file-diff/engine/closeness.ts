import { areNear, covers, isRounded, type Gauge, type Form, type Leaf, type Tolerance } from '#model';
import { withoutPlaces } from './canonical.js';
import { compareValues, type Value, partOf } from './value.js';

/** Whether two canonical values are equal under a tolerance. */
export function isClose(left: Value, right: Value, form: Form, tolerance: Tolerance): boolean {
  if (tolerance.gauges.length > 0) return isNear(left, right, form, tolerance.gauges);
  return compareValues(outline(left, form, tolerance), outline(right, form, tolerance)) === 0;
}

/** The part of a value that must match exactly: rounded where that is asked, or else without its floats. */
export function outline(value: Value, form: Form, tolerance: Tolerance): Value {
  if (value === null) return null;
  const parts = value as Value[];
  switch (form.kind) {
    case 'list':
      return parts.map((item) => outline(item, form.element, tolerance));
    case 'map':
      return (parts as [Value, Value][]).map(([key, item]) => [key, outline(item, form.value, tolerance)]);
    case 'struct':
      return form.fields.map((field, index) => outline(partOf(value, index), field.form, tolerance));
    default:
      return leafOutline(value, form, tolerance);
  }
}

function leafOutline(value: Value, form: Leaf, { decimals, gauges }: Tolerance): Value {
  if (decimals === undefined) return gauges.length > 0 && (form.kind === 'float' || form.kind === 'mixed') ? 0 : value;
  if (!isRounded(form, decimals)) return value;
  if (form.kind === 'decimal') return withoutPlaces(value as bigint, form.scale - decimals);
  if (form.kind === 'float') return rounded(value as number, decimals);
  // From 2^53 on a double loses whole units, which no rounding of places may hide.
  const [nearest, digits] = value as [number, Value];
  return [rounded(nearest, decimals), Math.abs(nearest) >= 2 ** 53 ? digits : null];
}

function isNear(left: Value, right: Value, form: Form, gauges: Gauge[]): boolean {
  if (left === null || right === null) return left === right;
  const [lefts, rights] = [left as Value[], right as Value[]];
  switch (form.kind) {
    case 'list':
      return (
        lefts.length === rights.length &&
        lefts.every((item, at) => isNear(item, partOf(right, at), form.element, gauges))
      );
    case 'map':
      return (
        lefts.length === rights.length &&
        (lefts as [Value, Value][]).every(([key, item], at) => {
          const [otherKey, other] = rights[at] as [Value, Value];
          return compareValues(key, otherKey) === 0 && isNear(item, other, form.value, gauges);
        })
      );
    case 'struct':
      return form.fields.every((field, at) => isNear(partOf(left, at), partOf(right, at), field.form, gauges));
    case 'mixed':
    case 'float': {
      const [one, other] = (form.kind === 'mixed' ? [lefts[0], rights[0]] : [left, right]) as [number, number];
      if (!Number.isFinite(one) || !Number.isFinite(other)) return Object.is(one, other);
      return gauges.some((gauge) => gauge.kind === 'float' && covers(gauge, form) && areNear(one, other, gauge));
    }
    default:
      return compareValues(left, right) === 0;
  }
}

/** As DuckDB rounds: through the product, so that both engines draw the line at the same doubles. */
function rounded(float: number, decimals: number): number {
  const factor = Number(`1e${decimals}`);
  const result = (Math.sign(float) * Math.round(Math.abs(float) * factor)) / factor;
  return Number.isFinite(result) ? result : float;
}
