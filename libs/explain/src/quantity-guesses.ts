import { literal, sql } from '#engine';
import { counted, isExactNumber, scaleOf, type PlannedColumn, type Side } from '#model';
import { double, type Dialect } from '#query';
import { isNearlyAll, MIN_ROWS, type Guess } from './claim.js';
import { measuresOf, textOf, type Measures, type Move } from './measures.js';
import { signedDuration } from './wording.js';

interface Quantity extends Measures {
  dialect: Dialect;
  column: PlannedColumn;
  /** From the smallest old value to the largest. */
  moves: Move[];
  /** The relative error of a few operations in the column's floating point type. */
  epsilon: number;
}

/** How a number or a time may have changed, the most specific first. */
export function quantityGuesses(column: PlannedColumn, moves: Move[], dialect: Dialect): Guess[] {
  const measures = measuresOf(column, dialect);
  if (!measures || moves.length < MIN_ROWS) return [];
  const isSingle = [column.left, column.right].some(({ type }) => type.kind === 'float' && type.bits < 64);
  const quantity = { ...measures, dialect, column, moves, epsilon: isSingle ? 2 ** -22 : 2 ** -50 };
  const guesses = measures.isTime ? [shifted(quantity)] : [rounded(quantity), shifted(quantity), scaled(quantity)];
  return guesses.filter((guess) => guess !== undefined);
}

const PLACES = Array.from({ length: 19 }, (_, index) => 12 - index);

// A tie may go either way, since engines disagree on that.
function rounded({ dialect, moves, near, exact, epsilon }: Quantity): Guess | undefined {
  const fit = bestFit(PLACES, moves, (places, { before, after }) => {
    const [unit, error] = [10 ** -places, epsilon * Math.abs(after)];
    const isNear = Math.abs(after - before) <= unit / 2 + error;
    return isNear && error < unit / 10 && hasPlaces(after, places, epsilon);
  });
  if (!fit || fit.moves.every(({ after }) => after === 0)) return undefined;
  const places = fit.candidate;
  if (places < 0 && distinct(fit.moves, 'after') < MIN_ROWS) return undefined;
  const half = double(10 ** -places / 2);
  const error = sql`${double(epsilon)} * abs(${near.right})`;
  const holds = exact
    ? sql`round(${exact.right}, ${literal(places)}) = ${exact.right}
        and abs(${exact.right} - ${exact.left})::double <= ${half} * ${double(1 + epsilon)}`
    : sql`${error} < ${half} / 5 and abs(${dialect.round(near.right, { kind: 'float', bits: 64 }, places)} - ${near.right}) <= ${error}
        and abs(${near.right} - ${near.left}) <= ${half} + ${error}`;
  const precision = places < 0 ? `the nearest ${10 ** -places}` : counted(places, 'decimal place');
  return { pattern: 'rounded', holds, text: `was rounded to ${precision}`, maskedText: 'was rounded' };
}

const QUARTER_HOUR_NANOS = 900_000_000_000n;

function shifted({ dialect, moves, near, exact, epsilon, isTime }: Quantity): Guess | undefined {
  const guess = { pattern: 'shifted', maskedText: 'was shifted by a constant' };
  const by = (step: string): string => `was shifted by ${step.startsWith('-') ? '' : '+'}${step}`;
  if (exact) {
    const steps = new Set(moves.flatMap(({ step }) => step ?? []));
    const fit = bestFit([...steps], moves, (step, move) => move.step === step);
    if (!fit) return undefined;
    const step = fit.candidate;
    if (!isVaried(fit.moves) && !(isTime && BigInt(step) % QUARTER_HOUR_NANOS === 0n)) return undefined;
    const short = step.includes('.') ? step.replace(/\.?0+$/, '').replace(/^(-?)\./, '$10.') : step;
    const text = isTime ? `was shifted by ${signedDuration(BigInt(step))}` : by(short);
    return { ...guess, holds: sql`${textOf(sql`${exact.right} - ${exact.left}`, dialect)} = ${literal(step)}`, text };
  }
  const steps = shortForms(pivots(moves).map(({ before, after }) => after - before));
  const fit = bestFit(steps, moves, (step, { before, after }) => {
    const error = epsilon * Math.max(Math.abs(before), Math.abs(after));
    return Math.abs(after - before - step) <= error && error < Math.abs(step) / 100;
  });
  if (!fit || !isVaried(fit.moves)) return undefined;
  const step = double(fit.candidate);
  const error = sql`${double(epsilon)} * greatest(abs(${near.left}), abs(${near.right}))`;
  const holds = sql`abs(${near.right} - ${near.left} - ${step}) <= ${error} and ${error} < abs(${step}) / 100`;
  return { ...guess, holds, text: by(String(fit.candidate)) };
}

/** Fewer different values than this can fit a factor of any digits by chance, once rounding is allowed for. */
const MIN_ROUNDED_VALUES = 8;

function scaled(quantity: Quantity): Guess | undefined {
  const { column, moves, epsilon } = quantity;
  const ownPlaces = placesOf(column, 'right');
  const places =
    ownPlaces ?? [0, 1, 2, 3, 4].find((count) => moves.every(({ after }) => hasPlaces(after, count, epsilon)));
  const strict = bestFactor(quantity, 0);
  const loose = places === undefined ? undefined : bestFactor(quantity, 10 ** -places);
  const fit = loose && loose.moves.length > (strict?.moves.length ?? 0) ? loose : strict;
  if (!fit) return undefined;
  const { factor, divisor } = fit.candidate;
  const roundedTo = fit === loose ? places : undefined;
  // The sample may hold no row that the type had to round.
  const unitPlaces = roundedTo ?? (Number.isInteger(factor) ? undefined : ownPlaces);
  const unit = unitPlaces === undefined ? 0 : 10 ** -unitPlaces;
  const { dialect, near, exact } = quantity;
  const holds =
    exact && unit === 0 && Number.isSafeInteger(factor)
      ? sql`${dialect.times(exact.left, factor)} = ${exact.right}`
      : sql`${dialect.isFinite(near.left)} and ${dialect.isFinite(near.right)}
          and abs(${near.right} - ${near.left} * ${double(factor)})
          <= ${double(slackOf(fit.candidate, unit))} + ${double(epsilon)} * abs(${near.right})`;
  const action = factor === -1 ? 'negated' : divisor ? `divided by ${divisor}` : `multiplied by ${factor}`;
  const rounding =
    roundedTo !== undefined && ownPlaces === undefined ? ` and rounded to ${counted(roundedTo, 'decimal place')}` : '';
  return { pattern: 'scaled', holds, text: `was ${action}${rounding}`, maskedText: 'was scaled by a constant' };
}

interface Factor {
  factor: number;
  divisor?: number;
}

function bestFactor({ moves, epsilon }: Quantity, unit: number): Fit<Factor> | undefined {
  const ratios = pivots(moves.toReversed()).map(({ before, after }) => after / before);
  const divisors = ratios.map((ratio) => Number((1 / ratio).toPrecision(3))).filter(Number.isSafeInteger);
  const divisions = divisors
    .filter((divisor) => Math.abs(divisor) > 1)
    .map((divisor): Factor => ({ factor: 1 / divisor, divisor }));
  const products = shortForms(ratios).flatMap((factor): Factor[] => {
    const divisor = Number((1 / factor).toPrecision(12));
    if (factor === 1) return [];
    return [Number.isSafeInteger(divisor) && Math.abs(divisor) > 1 ? { factor, divisor } : { factor }];
  });
  const length = ({ factor, divisor }: Factor): number => (divisor ?? factor).toExponential().indexOf('e');
  const candidates = [...products, ...divisions].sort((one, other) => length(one) - length(other));
  const fit = bestFit(
    candidates,
    moves,
    (candidate, { before, after }) =>
      Math.abs(after - before * candidate.factor) <= slackOf(candidate, unit) + epsilon * Math.abs(after),
  );
  if (!fit || !isVaried(fit.moves)) return undefined;
  if (unit === 0) return fit;
  const isPowerOfTen = Math.abs(fit.candidate.factor).toExponential().startsWith('1e');
  const far = fit.moves.filter(({ before, after }) => Math.abs(after - before) >= 5 * unit);
  return distinct(far, 'after') >= (isPowerOfTen ? MIN_ROWS : MIN_ROUNDED_VALUES) ? fit : undefined;
}

// A division of whole numbers may drop its remainder rather than round it.
function slackOf({ divisor }: Factor, unit: number): number {
  return divisor && unit === 1 ? 1 - 0.5 / Math.abs(divisor) : unit / 2;
}

interface Fit<T> {
  candidate: T;
  moves: Move[];
}

/** The first of the candidates that fit the most moves. A sample may do a little worse than the whole. */
function bestFit<T>(candidates: T[], moves: Move[], fits: (candidate: T, move: Move) => boolean): Fit<T> | undefined {
  let best: Fit<T> | undefined;
  for (const candidate of candidates) {
    const fitting = moves.filter((move) => fits(candidate, move));
    if (fitting.length > (best?.moves.length ?? 0)) best = { candidate, moves: fitting };
  }
  return best && isNearlyAll(best.moves.length, moves.length * 0.9) ? best : undefined;
}

/** The first moves, and some from further on in case those are the exceptions. */
function pivots(moves: Move[]): Move[] {
  return [0, 0.02, 0.12, 0.25, 0.5].flatMap((share) => moves[Math.floor(share * moves.length)] ?? []);
}

/** The numbers to one significant digit, then to two, and so on. */
function shortForms(numbers: number[]): number[] {
  const forms = Array.from({ length: 17 }, (_, index) => numbers.map((one) => Number(one.toPrecision(index + 1))));
  return [...new Set(forms.flat())].filter((form) => Number.isFinite(form) && form !== 0);
}

/** One value that became another fits any number of rules. */
function isVaried(moves: Move[]): boolean {
  return distinct(moves, 'before') >= (moves.length < 6 ? 3 : 2);
}

function distinct(moves: Move[], end: 'before' | 'after'): number {
  return new Set(moves.map((move) => move[end])).size;
}

function hasPlaces(number: number, places: number, epsilon: number): boolean {
  const units = number * 10 ** places;
  return Math.abs(units - Math.round(units)) <= epsilon * Math.abs(units);
}

function placesOf(column: PlannedColumn, side: Side): number | undefined {
  const { type } = column[side];
  return isExactNumber(type) ? scaleOf(type) : undefined;
}
