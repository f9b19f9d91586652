import { isExactNumber, isWideDecimal, scaleOf, type DataType, type Form, type NumberType } from '#model';
import { asText } from './as-text.js';
import { compareValues, type Value, partOf } from './value.js';

type Conversion = (value: Value) => Value;

export const unchanged: Conversion = (value) => value;

/** Brings stored values of `type` into `form`, where `compareValues` is the diff's equality and order. */
export function canonical(type: DataType, form: Form): Conversion {
  const convert = type.kind === 'null' ? unchanged : conversionOf(type, form);
  return convert === unchanged ? unchanged : (value) => (value === null ? null : convert(value));
}

function conversionOf(type: DataType, form: Form): Conversion {
  if (type.kind === 'list' && form.kind === 'list') {
    const item = canonical(type.element, form.element);
    return item === unchanged ? unchanged : (list) => (list as Value[]).map(item);
  }
  if (type.kind === 'map' && form.kind === 'map') {
    const [key, value] = [canonical(type.key, form.key), canonical(type.value, form.value)];
    return (map) => (map as [Value, Value][]).map((entry) => [key(entry[0]), value(entry[1])]).sort(compareValues);
  }
  if (type.kind === 'struct' && form.kind === 'struct') {
    const fields = form.fields.map((wanted): ((struct: Value[]) => Value) => {
      const index = type.fields.findIndex(({ name }) => name === wanted.name);
      if (index < 0) return () => null;
      const convert = canonical(type.fields[index]!.type, wanted.form);
      return (struct) => convert(partOf(struct, index));
    });
    return (struct) => fields.map((field) => field(struct as Value[]));
  }
  if (form.kind === 'text') return type.kind === 'text' ? unchanged : (value) => asText(value, type);
  if (form.kind === 'mixed') {
    return isExactNumber(type) ? (value) => nearestDouble(BigInt(value as bigint), type) : (value) => [value, null];
  }
  if (isExactNumber(type) && isExactNumber(form)) {
    const factor = 10n ** BigInt(scaleOf(form) - scaleOf(type));
    return factor === 1n && isBig(type) === isBig(form) ? unchanged : (value) => BigInt(value as bigint) * factor;
  }
  return unchanged;
}

const isBig = (type: NumberType): boolean => type.kind === 'decimal' || type.bits > 32;

/** The nearest double, and the digits if that double does not lead back to them. */
function nearestDouble(unscaled: bigint, type: NumberType): Value {
  const scale = scaleOf(type);
  const nearest = Number(`${unscaled}e-${scale}`);
  const isShortest = type.kind === 'decimal' && !isWideDecimal(type);
  const isKept = Number.isFinite(nearest) && unscaledOf(nearest, scale, isShortest) === unscaled;
  return [nearest, isKept ? null : asText(unscaled, type)];
}

/** A double in units of 10^-`scale`: from the shortest digits that name it, or from its exact value. */
function unscaledOf(double: number, scale: number, isShortest: boolean): bigint {
  if (!isShortest && Number.isInteger(double)) return BigInt(double) * 10n ** BigInt(scale);
  const [mantissa, exponent] = double.toExponential(isShortest ? undefined : 100).split('e');
  const [whole, fraction = ''] = mantissa!.split('.');
  const shift = Number(exponent) - fraction.length + scale;
  const digits = BigInt(whole + fraction);
  return shift < 0 ? withoutPlaces(digits, -shift) : digits * 10n ** BigInt(shift);
}

/** Drops the last digits, rounding halves away from zero. */
export function withoutPlaces(digits: bigint, places: number): bigint {
  const unit = 10n ** BigInt(places);
  return (digits + (digits < 0n ? -unit : unit) / 2n) / unit;
}
