import type { BatchMeasure, Change } from '#model';
import { clamp } from './statistics.js';

/** One number that a change has. The same question is asked of each: is this usual here? */
export interface Measure {
  name: string;
  /** The value or the hours that it counts. */
  of?: string;
  column: string | null;
  /** The rule whose name its findings carry, and whose settings hold for it. */
  rule: string;
  /** Undefined where the change does not show it. */
  read(change: Change): Reading | undefined;
  scale: Scale;
  way: 'up' | 'down' | 'both';
  /** What to expect where no change has shown it. Without this, it waits for one. */
  assumed?: number;
  /** Its value depends on the time that the change covers: it `grows` with it, or cannot be told for a `long` one. */
  span?: 'grows' | 'long';
  /** Another way to see the same thing. The measure is unusual only where that is too. */
  otherwise?: Measure;
  /** Whether the world does not do this, so that it fails when it is far out. A storm or a holiday only warns. */
  isGrave?(surprise: Surprise): boolean;
  /** It is so far out in its own units that it fails wherever it is unusual at all. */
  isGross?(surprise: Surprise): boolean;
  /** Rows that it finds are bad, and stay in the table. Rows that are only too few or too many are not. */
  lasts?: boolean;
  /** A user asked for it to be judged, so a Friday is no excuse for a Saturday that looks like one. */
  isLevel?: boolean;
  /** No hour or weekend changes it. */
  isSteady?: boolean;
  /** It is a least or a greatest value, which more rows do not dilute. */
  isExtreme?: boolean;
  /** It is also held against the level that it long had, so that a slow leak is caught. */
  leaks?: { floor: number; way: 'up' | 'down' };
  /** What a chart of it is called, and what it counts. */
  label: string;
  unit: BatchMeasure['unit'];
  /** The finding, without its usual range. */
  say(surprise: Surprise): string;
}

export interface Reading {
  /** A mean over `rows`, or a count. */
  value: number;
  rows: number;
  /** How many values it was worked out from. Absent for an exact count. */
  sampled?: number;
  /** The standard deviation of those values, on the scale. */
  sd?: number;
  /** What a person is shown, where that is not `value`. */
  shown?: number;
}

/** Where equal steps are equally surprising. */
export interface Scale {
  to: (value: number) => number;
  from: (x: number) => number;
  /** The standard error of a reading. */
  error: (reading: Reading) => number;
  /** The least spread that any history is taken to have. */
  floor: number;
  /** How much real batches tend to differ. It counts until the history says better. */
  prior: number;
  /** The share of earlier errors that count as ordinary. */
  tail: number;
  /** It is calm but for spikes, so what is well past the worst of them is unusual. */
  isSpiky?: boolean;
}

/** A reading against what was expected. `score` is its distance in spreads. */
export interface Surprise {
  measure: Measure;
  change: Change;
  reading: Reading;
  expected: number;
  low: number;
  high: number;
  score: number;
  /** What the measure was in the changes that were learned from, and in those most like this one. */
  earlier: Reading[];
  peers: Reading[];
  /** No run has shown this hour or this day of the weekend. */
  isUntried: boolean;
}

export const shares = (floor: number, prior: number): Scale => ({
  to: (share) => Math.asin(Math.sqrt(clamp(share, 0, 1))),
  from: (x) => Math.sin(clamp(x, 0, Math.PI / 2)) ** 2,
  error: ({ sampled }) => (sampled === undefined ? 0 : 0.5 / Math.sqrt(sampled)),
  floor,
  prior,
  tail: 0.95,
});

export const counts = (floor: number, prior: number, tail = 0.95): Scale => ({
  to: Math.log1p,
  from: (x) => Math.max(0, Math.expm1(x)),
  error: ({ value }) => 1 / Math.sqrt(value + 1),
  floor,
  prior,
  tail,
});

export const means = (floor: number, prior: number): Scale => ({
  to: (value) => value,
  from: (x) => x,
  error: ({ sd = 0, sampled = 1 }) => sd / Math.sqrt(sampled),
  floor,
  prior,
  tail: 0.95,
});

/** Like a logarithm far from 0, and defined on both sides of it. */
export const sizes = (typical: number, floor: number, prior: number): Scale => ({
  ...means(floor, prior),
  to: (value) => Math.asinh(value / typical),
  from: (x) => Math.sinh(x) * typical,
});
