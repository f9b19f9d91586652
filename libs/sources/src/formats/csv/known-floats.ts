import type { Survey } from './survey.js';

/** The powers of ten that a float holds exactly. */
const POWERS = Array.from({ length: 23 }, (_, power) => Number(`1e${power}`));
const [ZERO, MINUS] = ['0'.charCodeAt(0), '-'.charCodeAt(0)];

/** Where a number that starts at `at` ends, or 0. */
export type FloatEnd = (text: string, at: number) => number;

/**
 * As `knownValues`, for a column whose numbers are too long for a pattern to judge, as programs write floats. It passes
 * a number that is within the column's digits, and that a float of 64 bits gives back.
 */
export function knownFloats({ readings, marks }: Survey, without?: string): FloatEnd | undefined {
  const [reading] = readings;
  if (reading?.kind !== 'number' || readings.length > 1) return undefined;
  const { wholeDigits, scale, beyond32, beyond64 } = reading.needs;
  const mark = reading.style === 'point' ? '.' : ',';
  if (!beyond32 || beyond64 || wholeDigits + scale <= 15 || !marks.has(mark) || mark === without) return undefined;
  const [markCode, mostPlaces] = [mark.charCodeAt(0), Math.min(scale, POWERS.length - 1)];

  return (text, at) => {
    const start = text.charCodeAt(at) === MINUS ? at + 1 : at;
    // Without its mark the number is high * shift + low, each of which is exact.
    let [high, shift, low] = [0, 1, 0];
    let [end, point] = [start, -1];
    for (; end < text.length; end++) {
      const digit = text.charCodeAt(end) - ZERO;
      if (digit < 0 || digit > 9) {
        if (point >= 0 || digit + ZERO !== markCode) break;
        point = end;
      } else if (high < 1e7) high = high * 10 + digit;
      else {
        low = low * 10 + digit;
        shift *= 10;
      }
    }
    const places = end - point - 1;
    const mostWhole = text.charCodeAt(start) === ZERO ? 1 : wholeDigits;
    if (point <= start || point - start > mostWhole || places < 1 || places > mostPlaces || shift > 1e9) return 0;
    return hasFloatNear(high * shift, low, POWERS[places]!) ? end : 0;
  };
}

/** Whether a float lies within half a unit of the last digit of (high + low) / power, and so is printed as that. */
function hasFloatNear(high: number, low: number, power: number): boolean {
  const guess = (high + low) / power;
  const product = guess * power;
  const missed = high - product + low - lostIn(guess, power, product);
  const nearest = guess + missed / power;
  return Math.abs(missed - (nearest - guess) * power) < 0.4999;
}

/** What rounding took from the product of two floats, exactly (Dekker, 1971). */
function lostIn(a: number, b: number, product: number): number {
  const topOfA = upperHalf(a);
  const topOfB = upperHalf(b);
  return topOfA * topOfB - product + topOfA * (b - topOfB) + (a - topOfA) * topOfB + (a - topOfA) * (b - topOfB);
}

function upperHalf(float: number): number {
  const scaled = float * (2 ** 27 + 1);
  return scaled - (scaled - float);
}
