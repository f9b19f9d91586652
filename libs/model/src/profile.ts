import { z } from 'zod';
import { DataType } from './data-type.js';
import { Problem } from './error.js';
import { Cell, Row } from './table-diff.js';

/** Over a numeric column's finite values. */
export const NumericProfile = z.object({
  count: z.int(),
  sum: z.number(),
  mean: z.number(),
  /** Of the population. */
  stddev: z.number(),
  /** At 5%, 10%, … 95%. */
  quantiles: z.array(z.number()),
});
export type NumericProfile = z.infer<typeof NumericProfile>;

/** Of a masked column only `nulls` and `distinct` are kept. */
export const ColumnProfile = z.object({
  name: z.string(),
  type: DataType,
  nulls: z.int(),
  distinct: z.int(),
  /** False when `distinct` is an estimate. */
  distinctIsExact: z.boolean(),
  min: Cell,
  max: Cell,
  numeric: NumericProfile.nullable(),
  /** The commonest values with exact counts, commonest first. Empty for a column with many distinct values. */
  top: z.array(z.object({ value: Cell, count: z.int() })),
});
export type ColumnProfile = z.infer<typeof ColumnProfile>;

/** The statistics of some rows: a whole table's, or one segment's. */
export const RowsProfile = z.object({
  rows: z.int(),
  /** Rows beyond the first of their key; null without a key. */
  repeatedKeys: z.int().nullable(),
  columns: z.array(ColumnProfile),
  /** The user's own measures by name, each with the SQL that gave it. `value` is null where that gave no finite number. */
  measures: z.record(z.string(), z.object({ sql: z.string(), value: z.number().nullable() })).optional(),
});
export type RowsProfile = z.infer<typeof RowsProfile>;

export const NO_ROWS: RowsProfile = { rows: 0, repeatedKeys: null, columns: [] };

export const DEFAULT_MAX_SEGMENTS = 100;

export const Segments = z.object({
  by: z.array(z.string()),
  /** How many the table has. Where fewer of `items` have rows, they are the largest, now or in an earlier run. */
  total: z.int(),
  /** Largest first. `values` has each column of `by`. */
  items: z.array(z.object({ values: Row, profile: RowsProfile })),
});
export type Segments = z.infer<typeof Segments>;

/** Equal for the same segment. A widened integer's cells turn from numbers to strings, and name the same one. */
export const segmentKey = (values: Row, by: readonly string[]): string =>
  JSON.stringify(by.map((column) => (typeof values[column] === 'number' ? String(values[column]) : values[column])));

/** An aggregate's result with every digit. It is not `exact` where it is a float. */
export const Total = z.object({ digits: z.string().nullable(), exact: z.boolean() });
export type Total = z.infer<typeof Total>;

/** The rows that have no parent, their distinct keys, and the least few of those. */
export const Orphans = z.object({ rows: z.int(), keys: z.int(), samples: z.array(z.array(Cell)) });
export type Orphans = z.infer<typeof Orphans>;

/** What a check between nodes found. `of` stands for its nodes and its SQL or keys, without its threshold. */
export const CheckResult = z.object({
  of: z.string(),
  totals: z.object({ left: Total, right: Total }).optional(),
  orphans: Orphans.optional(),
});
export type CheckResult = z.infer<typeof CheckResult>;

/** Why a `setting` gave no result: `by`, `measures.NAME` or `checks.NAME`. `column` is one that the table lacks. */
export const Unmeasured = Problem.extend({ setting: z.string(), column: z.string().optional() });
export type Unmeasured = z.infer<typeof Unmeasured>;

/** What is kept of a table when its rows are gone. The history stores profiles, so this shape may only grow. */
export const Profile = RowsProfile.extend({
  /** The columns whose values it leaves out. */
  masked: z.array(z.string()).optional(),
  segments: Segments.optional(),
  /** By name: the checks whose findings would be on this node. */
  checks: z.record(z.string(), CheckResult).optional(),
  unmeasured: z.array(Unmeasured).optional(),
  /** The baseline with this uuid, profiled again because the config has changed how its rows are read. */
  restated: z.object({ uuid: z.string(), profile: RowsProfile.extend({ segments: Segments.optional() }) }).optional(),
});
export type Profile = z.infer<typeof Profile>;
