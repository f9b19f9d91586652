import pLimit from 'p-limit';
import type { Plan, Side } from '#model';
import { both, type Both } from '#query';
import { filterColumns } from './filter-columns.js';
import type { DataFile, IntegerRange, Table } from '#sources';

const OPEN_FILES = 16;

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

/** Tells the shared files apart by the bounds of an integer column. */
export async function sortShared(
  plan: Plan,
  tables: Both<Table>,
  differing: Both<DataFile[]>,
  shared: DataFile[],
): Promise<FileSets> {
  if (shared.length === 0) return { differing, near: [], apart: [] };
  const separator = (plan.mode === 'keyed' ? plan.key : plan.columns).find(({ form }) => form.kind === 'integer');
  const rangesOf = (side: Side, files: DataFile[]): Promise<(IntegerRange | undefined)[]> =>
    pLimit(OPEN_FILES).map(
      files,
      async (file) => separator && tables[side].integerRange?.(file, separator[side].index),
    );
  const filled = both((side) => differing[side].filter(({ rows }) => rows > 0));
  const touched = [...(await rangesOf('left', filled.left)), ...(await rangesOf('right', filled.right))];
  const ranges = touched.length > 0 ? await rangesOf('right', shared) : [];
  const isApart = shared.map((_, index) => touched.every((range) => areApart(range, ranges[index])));
  return {
    differing,
    near: shared.filter((_, index) => !isApart[index]),
    apart: shared.filter((_, index) => isApart[index]),
  };
}

function areApart(one: IntegerRange | undefined, other: IntegerRange | undefined): boolean {
  return one !== undefined && other !== undefined && (one.max < other.min || other.max < one.min);
}
