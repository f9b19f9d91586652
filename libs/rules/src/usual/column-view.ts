import { counted, formatPercent, type Change, type ColumnSample, type Sample } from '#model';
import { isAlike, isReplaced, type Experience } from './lessons.js';
import type { Measure, Reading, Surprise } from './measure.js';

export type Part = 'added' | 'changed';

const indexes = new WeakMap<Sample, Map<string, ColumnSample>>();

export function columnOf(sample: Sample, name: string): ColumnSample | undefined {
  const index = indexes.get(sample) ?? new Map(sample.columns.map((column) => [column.name, column]));
  indexes.set(sample, index);
  return index.get(name);
}

type Own = Pick<Measure, 'name' | 'rule' | 'scale' | 'way' | 'label' | 'unit' | 'say'> & Partial<Measure>;
type Read = (column: ColumnSample, sample: Sample, change: Change) => Omit<Reading, 'rows'> | undefined | false;

export const share = (count: number | undefined, of: number): ReturnType<Read> =>
  count !== undefined && of > 0 && { value: count / of, sampled: of };

/** It had hardly ever been seen, or always. */
export const wasSettled = ({ earlier }: Surprise): boolean =>
  earlier.every(({ value }) => value < 0.002) || earlier.every(({ value }) => value > 0.998);

export const moved = ({ reading, expected }: Surprise): number => Math.abs(reading.value - expected);

/** One column of the rows that came or changed, now and in earlier changes, and the way to make a measure of it. */
export interface ColumnView {
  name: string;
  part: Part;
  /** The rows that it is a column of. */
  batch: Sample;
  now: ColumnSample;
  earlier: ColumnSample[];
  experience: Experience;
  /** The batch in words. */
  rows: string;
  measure: (read: Read, own: Own) => Measure;
  shareOf: (own: Omit<Own, 'say' | 'label' | 'unit'>, what: string, read: Read) => Measure;
}

export function viewOf(name: string, part: Part, change: Change, experience: Experience): ColumnView | undefined {
  const now = columnOf(change[part], name);
  if (!now) return undefined;
  const { lessons } = experience;
  const earlier = lessons.flatMap((lesson) => columnOf(lesson.change[part], name) ?? []);
  // Rows that are updated later do not come as the table's old rows are now.
  const isUpdated = [change, lessons.at(-1)?.change].some((one) => one && Object.hasOwn(one.changedByColumn, name));
  const isComparable = (one: Change): boolean =>
    one.before === one[part]
      ? part === 'added'
        ? !isUpdated
        : change.changed.rows >= change.rowsBefore / 2
      : isAlike(change, one) && !(one.cut && isUpdated);
  const measure = (read: Read, own: Own): Measure => ({
    column: name,
    lasts: true,
    ...own,
    ...(part === 'changed' && { name: `changed.${own.name}`, label: `${own.label}, in changed rows` }),
    read(one) {
      const column = isComparable(one) && columnOf(one[part], name);
      const reading = column && read(column, one[part], one);
      return reading ? { ...reading, rows: one[part].rows } : undefined;
    },
  });
  const rows =
    isReplaced(change) && part === 'added' && change.added.rows === change.rowsAfter
      ? `its ${counted(change.added.rows, 'row')}`
      : `the ${counted(change[part].rows, part === 'added' ? 'new row' : 'changed row')}`;
  const inShare = ({ reading: { value } }: Surprise): string =>
    value === 1 ? `in all of ${rows}` : value === 0 ? `in none of ${rows}` : `in ${formatPercent(value)} of ${rows}`;
  const shareOf = (own: Omit<Own, 'say' | 'label' | 'unit'>, what: string, read: Read): Measure =>
    measure(read, { ...own, label: what, unit: 'share', say: (surprise) => `${name} ${what} ${inShare(surprise)}` });

  return { name, part, batch: change[part], now, earlier, experience, rows, measure, shareOf };
}
