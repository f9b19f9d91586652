import pLimit from 'p-limit';
import type { Plan, Side } from '#model';
import { both, type Both } from '#query';
import { filterColumns } from './filter-columns.js';
import type { DataFile, Table } from '#sources';

const OPEN_FILES = 16;

type Range = Record<'min' | 'max', bigint | string>;

/** Two tables' files, less those that cancel. A file that both sides have is listed once, as the right side's. */
export interface FileSets {
  differing: Both<DataFile[]>;
  /** Shared files in which a row may have the key, or with no key the whole value, of a row in a differing file. */
  near: DataFile[];
  apart: DataFile[];
}

/**
 * A file that both sides have, and read alike, holds equal rows, which pair with each other first and so change no
 * count. A key that repeats across such a file and one that differs must still be reported, hence `near`.
 */
export async function splitShared(plan: Plan, tables: Both<Table>): Promise<FileSets> {
  const all = both((side) => tables[side].files);
  const identities = both((side) => new Set(all[side].flatMap(({ identity }) => identity ?? [])));
  const isShared = ({ identity }: DataFile): boolean =>
    identity !== undefined && identities.left.has(identity) && identities.right.has(identity);
  const differing = both((side) => all[side].filter((file) => !isShared(file)));
  const isAligned = plan.columns.every(({ left, right, retyped }) => left.index === right.index && !retyped);
  const isShifted = plan.mode === 'position' && differing.left.length + differing.right.length > 0;
  if (isShifted || !isAligned || !filterColumns(plan, tables)) return { differing: all, near: [], apart: [] };
  return sortShared(plan, tables, differing, all.right.filter(isShared));
}

/** Tells the shared files apart by the bounds of the first integer column and, of a key, the first text column. */
export async function sortShared(
  plan: Plan,
  tables: Both<Table>,
  differing: Both<DataFile[]>,
  shared: DataFile[],
): Promise<FileSets> {
  const filled = both((side) => differing[side].filter(({ rows }) => rows > 0));
  const separators = [
    (plan.mode === 'keyed' ? plan.key : plan.columns).find(({ form }) => form.kind === 'integer'),
    plan.key.find(({ form }) => form.kind === 'text'),
  ];
  let near = filled.left.length + filled.right.length > 0 ? shared : [];
  for (const separator of separators) {
    if (!separator || near.length === 0) continue;
    const rangeOf = separator.form.kind === 'text' ? 'textRange' : 'integerRange';
    const rangesOf = (side: Side, files: DataFile[]): Promise<(Range | undefined)[]> =>
      pLimit(OPEN_FILES).map(files, async (file) => tables[side][rangeOf]?.(file, separator[side].index));
    const touched = [...(await rangesOf('left', filled.left)), ...(await rangesOf('right', filled.right))];
    const ranges = await rangesOf('right', near);
    near = near.filter((_, index) => !touched.every((range) => areApart(range, ranges[index])));
  }
  const isNear = new Set(near);
  return { differing, near, apart: shared.filter((file) => !isNear.has(file)) };
}

function areApart(one: Range | undefined, other: Range | undefined): boolean {
  return one !== undefined && other !== undefined && (one.max < other.min || other.max < one.min);
}
