import { z } from 'zod';
import type { Severity } from './finding.js';

/** What one run did to a table, against the run before it. The history stores changes, so this shape may only grow. */
export interface Change {
  /** When the run started, and when the one before it did. */
  at: string;
  since: string;
  rowsBefore: number;
  rowsAfter: number;
  added: Sample;
  /** As they are now. */
  changed: Sample;
  /** Of these rows only the times are kept. */
  removed: Sample;
  changedByColumn: Record<string, number>;
  /** The added rows that equal another row in every column. Absent where that is unknown. */
  copies?: number;
  /** The removed rows were older than all that are left, as when a window slides. */
  slid?: boolean;
  /** Old and new rows could not be paired, so the batch was told by its files or its times. */
  isUnpaired?: boolean;
  /** The node's `GROUP BY`, where that paired the rows. */
  groupedBy?: string[];
  /** The columns that got new names. Its own statistics use those. */
  renamed?: { from: string; to: string }[];
  /** How many runs it spans, where that is not one. */
  runs?: number;
  /** The whole table as it was. Kept where earlier changes may show nothing of its values. */
  before?: Sample;
  /** Set for a batch that was cut out of the table by its time column, so that only its added rows are known. */
  cut?: { isLagKnown: boolean };
}

/** A node's change, with what was worked out beside it. */
export interface NodeChange extends Change {
  /** The changes from before the history held any, oldest first: read out of the time column or from kept versions. */
  earlier?: Change[];
  /** How many runs have looked for those and found none. */
  runsWithoutEarlier?: number;
  /** The change since the last run before a fault, where this run may have mended it. */
  sinceFault?: Change;
}

/** The statistics of `sampled` of `rows` rows, drawn at random. */
export interface Sample {
  rows: number;
  sampled: number;
  columns: ColumnSample[];
}

export const countOnly = (rows: number): Sample => ({ rows, sampled: 0, columns: [] });

/** Counts are of the sampled rows. Of a masked column only counts are kept. */
export interface ColumnSample {
  name: string;
  nulls: number;
  /** Values that stand for a missing one: NaN, infinity, blank text, `N/A`, -9999, 1970-01-01 and the like. */
  placeholders?: number;
  distinct?: number;
  /** The commonest values as text, commonest first. A value that is left out has at most `unlisted` rows. */
  top?: { values: [value: string, rows: number][]; unlisted: number; isText: boolean };
  numbers?: NumbersSample;
  text?: TextSample;
  times?: TimesSample;
}

export interface NumbersSample {
  count: number;
  negatives: number;
  wholes: number;
  min: number;
  median: number;
  max: number;
  /** Of the numbers other than 0: how many, and the mean and standard deviation of the logarithms of their sizes. */
  sized: number;
  logMean: number;
  logSd: number;
}

/** How many texts have each trait. */
export interface TextSample extends Record<TextTrait, number> {
  count: number;
  logLength: number;
}

export type TextTrait = 'lower' | 'upper' | 'digits' | 'marks' | 'padded';

/** In milliseconds since 1970. */
export interface TimesSample {
  count: number;
  min: number;
  mean: number;
  max: number;
  /** How many lie in each four hours of the day. Absent for dates. */
  hours?: number[];
}

/** An unusual change that later runs may mend. */
export interface Fault {
  /** The measure that found it, and the value or the hours that it counted. */
  measure: string;
  of?: string;
  column: string | null;
  rule: string;
  severity: Severity;
  /** It is raised again until it is mended or accepted. Any other is remembered only so that its mending is no fault. */
  lasts: boolean;
  isTentative?: boolean;
  /** It is the reach of a fault above, and ends with that. */
  isInherited?: boolean;
  /** The runs that caused it, by their starts, and the last run before them. */
  at: string;
  since: string;
  /** How many runs have come since. */
  age: number;
  observed: number;
  band: { expected: number; low: number; high: number };
  /** What it was and is in the data's own units, where `observed` is in others. */
  told?: { before: number; after: number };
  /** How far its rows were from the usual, summed over them. */
  excess: number;
  /** How far it was from the usual, in spreads. */
  score: number;
  message: string;
}

/** One of the numbers by which a run's change is judged. `of` is the value, or the four hours, that it counts. */
export const BatchMeasure = z
  .object({
    name: z.string(),
    column: z.string().nullable(),
    of: z.string().nullable(),
    label: z.string(),
    unit: z.enum(['count', 'share', 'value', 'milliseconds']),
  })
  .meta({ id: 'BatchMeasure' });
export type BatchMeasure = z.infer<typeof BatchMeasure>;
