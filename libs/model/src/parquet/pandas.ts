import type { FileMetaData } from 'hyparquet';
import { z } from 'zod';
import type { Field } from '../data-type.js';
import type { Problem } from '../error.js';
import { jsonOf } from '../validation.js';

/** A BIGINT column that no page holds: row n has `start + n * step`. */
export interface Counter {
  name: string;
  start: bigint;
  step: bigint;
}

/** What pandas made of a frame's index, where that is not an ordinary column. */
export interface PandasIndex {
  counter?: Counter;
  /** The stored column that only numbers the rows, and is no part of the table. */
  rowLabels?: string;
  warnings: Problem[];
}

export const COUNTER_TYPE = { kind: 'integer', bits: 64, signed: true } as const;

const Digits = z
  .string()
  .regex(/^-?\d+$/)
  .transform(BigInt);
const NamedRange = z.object({
  kind: z.literal('range'),
  name: z.union([z.string(), z.number()]).transform(String),
  start: Digits,
  stop: Digits,
  step: Digits.refine((step) => step !== 0n),
});
export type NamedRange = z.infer<typeof NamedRange>;
const UNNAMED_LEVEL = /^__(index_level_\d+|null_dask_index)__$/;

/** The RangeIndex in a footer's `pandas` note, if it has a name. One without is only the rows' numbers. */
export function namedRangeOf({ key_value_metadata: notes = [] }: FileMetaData): NamedRange | undefined {
  const note = notes.find(({ key }) => key === 'pandas')?.value;
  if (!note?.includes('"range"')) return undefined;
  // Python writes integers that a double cannot hold, and may write NaN, which is not JSON.
  const [range = '{}'] =
    /\{(?:"(?:[^"\\]|\\.)*"|[^{}"])*\}/.exec(note.split(/"index_columns":\s*\[\s*(?=\{)/)[1] ?? '') ?? [];
  return NamedRange.safeParse(jsonOf(range.replaceAll(/("(?:start|stop|step)":\s*)(-?\d+)/g, '$1"$2"'))).data;
}

/**
 * pandas keeps evenly spaced integers of an index in the footer alone, and stores any other index as columns. Which it
 * does changes with the values, so both are read alike: a named index is a column, and unnamed integers are not.
 */
export function pandasIndex(fields: Field[], rows: number, range: NamedRange | undefined): PandasIndex {
  const [level, ...deeper] = fields.filter(({ name }) => UNNAMED_LEVEL.test(name));
  if (level?.type.kind === 'integer' && deeper.length === 0 && fields.length > 1) {
    const message = `"${level.name}" holds pandas' row numbers, and was left out. To have an index compared, give it a name.`;
    return { rowLabels: level.name, warnings: [{ code: 'row_labels_ignored', message }] };
  }
  if (!range || fields.some(({ name }) => name === range.name)) return { warnings: [] };
  const { name, start, stop, step } = range;
  const length = (stop - start + step - (step > 0n ? 1n : -1n)) / step;
  // Arrow copies the note to every slice and partition of a table, where it says nothing of the rows.
  if (Math.max(0, Number(length)) === rows) return { counter: { name, start, step }, warnings: [] };
  const message = `pandas did not store the index "${name}" with the rows, so it was not compared. Write with index=True.`;
  return { warnings: [{ code: 'index_not_stored', message }] };
}
