import { formatDuration, formatNumber, formatPercent, type Band, type Fault } from '#model';
import type { Reading, Surprise } from './measure.js';
import { median, quantile } from './statistics.js';

/** Something unusual in a change, before the config says what it raises. */
export interface Sign extends Pick<
  Fault,
  'measure' | 'of' | 'column' | 'rule' | 'observed' | 'excess' | 'message' | 'isTentative' | 'told'
> {
  band: Band;
  isGrave: boolean;
  /** Its rows are bad, and stay in the table. */
  lasts: boolean;
  /** Orders the signs of one column. */
  score: number;
  /** How far it moved, with its sign, in the unit of the rule's `minChange`. */
  move: number;
}

const FORMATS = {
  count: (shown: number) => formatNumber(Math.round(shown)),
  share: formatPercent,
  value: formatNumber,
  milliseconds: formatDuration,
};

export const shownOf = ({ value, shown = value }: Reading): number => shown;

export function excessOf({ isExtreme }: Surprise['measure'], { value, rows }: Reading, expected: number): number {
  return (value - expected) * (isExtreme ? 1 : rows);
}

/** A change in a table's size is told as a fixed threshold tells it: as a share with its sign, between two counts. */
function figuresOf(surprise: Surprise): Pick<Sign, 'observed' | 'band' | 'told'> {
  const { measure, change, reading, expected, low, high, peers } = surprise;
  const told = { before: change.rowsBefore, after: change.rowsAfter };
  const observed = (told.after - told.before) / told.before;
  if (measure.name === 'shrinkage')
    return { observed, band: { expected: 0 - expected, low: -high, high: 0 - low }, told };
  if (measure.name === 'growth')
    return { observed, band: { expected: Math.expm1(expected), low: Math.expm1(low), high: Math.expm1(high) }, told };
  const isShown = reading.shown !== undefined && peers.length > 0;
  return {
    observed: reading.value,
    band: { expected, low, high },
    ...(isShown && { told: { before: median(peers.map(shownOf)), after: shownOf(reading) } }),
  };
}

/**
 * A size is judged as a logarithm, `value`, and told as a median, `shown`. Its band is then what that median would be if
 * all values were scaled alike. Any other reading is in its own units already.
 */
export function inOwnUnits(
  { value, shown }: Pick<Reading, 'value' | 'shown'>,
  { expected, low, high }: Band,
): { observed: number; band: Band } {
  if (shown === undefined) return { observed: value, band: { expected, low, high } };
  const show = (edge: number): number => shown * Math.exp(edge - value);
  const edges = [show(low), show(high)];
  return { observed: shown, band: { expected: show(expected), low: Math.min(...edges), high: Math.max(...edges) } };
}

/** What a stored fault keeps of the reading that `figuresOf` was given. */
export function readingOf({ measure, observed, told }: Fault): Pick<Reading, 'value' | 'shown'> {
  return { value: observed, shown: /(^|\.)(size|length)$/.test(measure) ? told?.after : undefined };
}

/** In the data's own units. It is grave from twice the `limit` on, and only where the world does not do such things. */
export function signOf(surprise: Surprise, limit: number): Sign {
  const { measure, reading, expected, score, peers, isUntried } = surprise;
  const shown = peers.map(shownOf);
  const range = [...new Set([0.1, 0.9].map((share) => FORMATS[measure.unit](quantile(shown, share))))].join(' to ');
  const usually =
    peers.length === 0 || measure.assumed !== undefined
      ? ''
      : ` (${peers.length > 2 ? 'usually' : 'before:'} ${range})`;
  const excess = excessOf(measure, reading, expected);
  const moves = { shrinkage: -excess, share: excess, growth: surprise.change.rowsAfter - surprise.change.rowsBefore };
  return {
    measure: measure.name,
    of: measure.of,
    column: measure.column,
    rule: measure.rule,
    ...figuresOf(surprise),
    excess,
    message: measure.say(surprise) + usually,
    isGrave: (score > (isUntried ? 5 : 2) * limit ? measure.isGrave?.(surprise) : measure.isGross?.(surprise)) ?? false,
    // A short past may itself be the odd one, above all in its number of rows.
    isTentative:
      measure.assumed === undefined &&
      surprise.earlier.length < 3 &&
      score < (measure.name === 'rows' ? 2 : 1.5) * limit,
    lasts: measure.lasts ?? false,
    score,
    move: new Map(Object.entries(moves)).get(measure.name) ?? shownOf(reading) - median(shown),
  };
}
