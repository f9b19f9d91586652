import type { DiffOptions } from '../diff-options.js';
import { DriftlineError } from '../error.js';
import { isExactNumber, leavesOf, scaleOf, type Form, type Leaf } from './form.js';

/** How far apart one kind of leaf may be. A `limit` counts units of 10^-`scale`, or nanoseconds. */
export type Gauge = FloatGauge | { kind: 'number'; scale: number; limit: bigint } | { kind: 'time'; limit: bigint };

export interface FloatGauge {
  kind: 'float';
  atol: number;
  rtol: number;
  /**
   * Set where `rtol` is the default for arithmetic noise. It then holds only for floats of this precision, and never
   * between two whole numbers that a double holds exactly.
   */
  noiseOf?: Precision;
}

type Precision = keyof typeof DEFAULT_RTOL;

/** What makes a column's unequal values count as equal. With no gauge and no rounding, nothing does. */
export interface Tolerance {
  gauges: Gauge[];
  /** Floats and decimals are rounded to this many places. */
  decimals?: number;
  /** It is the column's own, so `--rtol` does not apply. */
  own?: true;
}

export const DEFAULT_ATOL = 1e-12;
export const DEFAULT_RTOL = { double: 1e-12, single: 1e-6 };

/** From here on a double cannot hold every whole number. */
export const EXACT_WHOLES = 2 ** 53;

/** The values of `--rtol` that a report may name, smallest first. A difference past the last is not tiny. */
export const TINY_RTOLS = [1e-15, 1e-14, 1e-13, 1e-12, 1e-11, 1e-10, 1e-9, 1e-8, 1e-7, 1e-6, 1e-5];

export const EXACT: Tolerance = { gauges: [] };

const NANOS_PER = new Map([
  ['ns', 1n],
  ['us', 1_000n],
  ['ms', 1_000_000n],
  ['s', 1_000_000_000n],
  ['m', 60_000_000_000n],
  ['min', 60_000_000_000n],
  ['h', 3_600_000_000_000n],
  ['d', 86_400_000_000_000n],
]);

/** The tolerance of a column that has none of its own. */
export function defaultTolerance(form: Form, { atol = DEFAULT_ATOL, rtol, decimals }: DiffOptions): Tolerance {
  const leaves = leavesOf(form);
  if (decimals !== undefined)
    return leaves.some((leaf) => isRounded(leaf, decimals)) ? { gauges: [], decimals } : EXACT;
  const floats = leaves.filter(isFloat);
  if (rtol !== undefined)
    return floats.length > 0 && atol + rtol > 0 ? { gauges: [{ kind: 'float', atol, rtol }] } : EXACT;
  const precisions = [...new Set(floats.map(precisionOf))];
  return { gauges: precisions.map((noiseOf) => ({ kind: 'float', atol, rtol: DEFAULT_RTOL[noiseOf], noiseOf })) };
}

/** What `--rtol` would make of a tolerance. Undefined where that flag has no say in it. */
export function withRtol({ gauges: [gauge], own }: Tolerance, rtol: number): Tolerance | undefined {
  return gauge?.kind === 'float' && !own ? { gauges: [{ kind: 'float', atol: gauge.atol, rtol }] } : undefined;
}

/** Whether two finite floats are equal under a gauge. */
export function areNear(left: number, right: number, { atol, rtol, noiseOf }: FloatGauge): boolean {
  const areCounts = noiseOf !== undefined && Number.isSafeInteger(left) && Number.isSafeInteger(right);
  return Math.abs(left - right) <= atol + (areCounts ? 0 : rtol * Math.abs(right));
}

/**
 * A column's own absolute tolerance, which replaces every other: a number for the numbers in it, or a duration for its
 * dates and times. Undefined when the column holds nothing that the amount could measure.
 */
export function ownTolerance(column: string, form: Form, amount: string | number): Tolerance | undefined {
  const { times, unit } = parseAmount(column, String(amount));
  const leaves = leavesOf(form);
  const gauges: Gauge[] = [];
  if (unit !== undefined) {
    if (leaves.some(isMoment)) gauges.push({ kind: 'time', limit: times(unit) });
    // A duration is a number of seconds.
    if (leaves.every((leaf) => leaf.kind === 'decimal' && leaf.duration)) {
      const scale = Math.max(...leaves.filter((leaf) => isExactNumber(leaf)).map(scaleOf));
      gauges.push({ kind: 'number', scale, limit: times(unit) / 10n ** BigInt(9 - scale) });
    }
    return gauges.length > 0 ? { gauges, own: true } : undefined;
  }
  if (Number(amount) === 0) return EXACT;
  if (leaves.some(isFloat)) gauges.push({ kind: 'float', atol: Number(amount), rtol: 0 });
  const scales = leaves.filter((leaf) => isExactNumber(leaf)).map(scaleOf);
  if (scales.length > 0) {
    const scale = Math.max(...scales);
    gauges.push({ kind: 'number', scale, limit: times(10n ** BigInt(scale)) });
  }
  return gauges.length > 0 ? { gauges, own: true } : undefined;
}

export function isExact({ gauges, decimals }: Tolerance): boolean {
  return gauges.length === 0 && decimals === undefined;
}

export function covers(gauge: Gauge, leaf: Leaf): boolean {
  if (gauge.kind === 'float' && gauge.noiseOf && gauge.noiseOf !== precisionOf(leaf)) return false;
  return { float: isFloat, number: isExactNumber, time: isMoment }[gauge.kind](leaf);
}

export function isRounded(leaf: Leaf, decimals: number): boolean {
  return isFloat(leaf) || (leaf.kind === 'decimal' && leaf.scale > decimals);
}

function isFloat(leaf: Leaf): boolean {
  return leaf.kind === 'float' || leaf.kind === 'mixed';
}

function precisionOf(leaf: Leaf): Precision {
  return 'single' in leaf || (leaf.kind === 'float' && leaf.bits < 64) ? 'single' : 'double';
}

function isMoment(leaf: Leaf): boolean {
  return leaf.kind === 'date' || leaf.kind === 'time' || leaf.kind === 'timestamp';
}

/** `times` multiplies the amount without passing through a float, and rounds down. */
function parseAmount(column: string, text: string): { times: (factor: bigint) => bigint; unit: bigint | undefined } {
  const match = /^(?=\.?\d)(\d*)(?:\.(\d*))?(?:[eE]([+-]?\d{1,3}))? ?([a-z]*)$/.exec(text.trim());
  const [, whole = '', fraction = '', exponent = '0', unitName = ''] = match ?? [];
  const unit = NANOS_PER.get(unitName);
  if (!match || (unitName !== '' && unit === undefined)) {
    throw new DriftlineError(
      'invalid_option',
      `The tolerance "${text}" for column "${column}" is not an amount. Write a number such as 0.01, or a duration such as 2s (${[...NANOS_PER.keys()].join(', ')}).`,
    );
  }
  const shift = BigInt(exponent) - BigInt(fraction.length);
  const digits = BigInt(whole + fraction);
  return { unit, times: (factor) => (shift < 0n ? (digits * factor) / 10n ** -shift : digits * factor * 10n ** shift) };
}
