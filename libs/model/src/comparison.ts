import { z } from 'zod';
import type { Problem } from './error.js';
import { Row } from './table-diff.js';

/** A result that workers compute once, and the history keeps. */
export type Comparison<Result> =
  { status: 'pending' } | { status: 'done'; result: Result } | { status: 'error'; error: Problem };

/** An added row has only `after` and a removed one only `before`. A changed one has both, whole. */
export const DifferingRow = z
  .object({
    change: z.enum(['added', 'removed', 'changed']),
    key: Row,
    before: Row.nullable(),
    after: Row.nullable(),
    changedColumns: z.array(z.string()),
  })
  .meta({ id: 'DifferingRow' });
export type DifferingRow = z.infer<typeof DifferingRow>;

/** The columns of a table's differing rows, each with the name of its type on the left and on the right. */
export interface RowLayout {
  table: string;
  key: { name: string; types: [string, string] }[];
  values: RowLayout['key'];
}

/** A table's differing rows, kept in the snapshot store as lines of JSON. */
export interface DifferingRows {
  hash: string;
  bytes: number;
  columns: string[];
  layout: RowLayout;
  /** How many are kept, which is fewer than `total` past the limit. */
  rows: number;
  total: number;
}
