import type { Threshold, Total } from '#model';

/** Sums of the same floats in two orders agree to one part in this many. */
const FLOAT_PRECISION = 10n ** 11n;

/** Every double is a whole number of these places, and so is every decimal that a table can hold. */
const PLACES = 400;
const ONE = 10n ** BigInt(PLACES);

export interface Disagreement {
  /** The right total less the left one, in the tolerance's unit. Null where one of them is not a number. */
  observed: number | null;
}

/**
 * Undefined where two totals agree. Integers and decimals are compared with every digit, and a share is of the left
 * total. A NULL, which a sum of no rows gives, counts as 0.
 */
export function compareTotals(left: Total, right: Total, tolerance: Threshold): Disagreement | undefined {
  const [from, to] = [scaled(left.digits ?? '0'), scaled(right.digits ?? '0')];
  if (from === undefined || to === undefined) return { observed: null };
  const gap = to - from;
  const base = tolerance.unit === 'share' ? magnitude(from) : ONE;
  const areWhole = [from, to].every((total) => total % ONE === 0n && magnitude(total) < 2n ** 53n * ONE);
  const noise = (left.exact && right.exact) || areWhole ? 0n : magnitude(from) / FLOAT_PRECISION;
  if (magnitude(gap) <= (scaled(String(tolerance.value))! * base) / ONE + noise) return undefined;
  // As in the rules, a share of 0 is taken as a share of 1.
  const observed = Number(`${(gap * ONE) / (base || ONE)}e-${PLACES}`);
  return { observed: Number.isFinite(observed) ? observed : null };
}

function scaled(digits: string): bigint | undefined {
  const [, whole, fraction = '', exponent = '0'] = /^(-?\d*)(?:\.(\d+))?(?:e([+-]?\d+))?$/.exec(digits) ?? [];
  if (whole === undefined) return undefined;
  return BigInt(whole + fraction) * 10n ** BigInt(PLACES + Number(exponent) - fraction.length);
}

const magnitude = (number: bigint): bigint => (number < 0n ? -number : number);
