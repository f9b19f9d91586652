import pLimit from 'p-limit';
import { only, zip } from '#engine';
import { groupBy, type Plan, type PlannedColumn } from '#model';
import { both, type Both } from '#query';
import type { DataFile, FileChunks, RowGroup, Table } from '#sources';
import { sameBytes, type RangePairs } from '#storage';
import { filterColumns } from './filter-columns.js';

const OPEN_FILES = 16;

/** Two files, and for each row group in which they line up, the columns whose bytes differ. */
export interface FilePair extends Both<DataFile> {
  groups: { rows: number; differing: PlannedColumn[] | undefined }[];
  /** The size of those columns' chunks in the left file. */
  differingBytes: number;
}

type Described = { file: DataFile } & FileChunks;

/** The left file's row groups that have a counterpart, each with the columns whose footers do not show a difference. */
interface Questions extends Both<DataFile> {
  groups: { group: RowGroup; doubtful: Map<PlannedColumn, RangePairs> }[];
}

/**
 * Pairs files that begin with the same rows, and compares their column chunks. Row groups line up where they have the
 * same rows in the same order: the chunks of their keys and of a filter's columns are equal or, with no key, all are.
 */
export async function lineUp(
  plan: Plan,
  tables: Both<Table>,
  files: Both<DataFile[]>,
  signal: AbortSignal | undefined,
): Promise<FilePair[]> {
  const filtering = filterColumns(plan, tables);
  if (!filtering || files.left.length === 0 || files.right.length === 0) return [];
  const deciding = plan.mode === 'keyed' ? [...plan.key, ...filtering] : plan.columns;
  const describe = async (table: Table, some: DataFile[]): Promise<Described[]> => {
    const describeOne = async (file: DataFile): Promise<Described[]> => {
      const chunks = await table.chunksOf?.(file);
      return chunks?.rowGroups.length ? [{ file, ...chunks }] : [];
    };
    return (await pLimit(OPEN_FILES).map(some, describeOne)).flat();
  };
  const described = { left: await describe(tables.left, files.left), right: await describe(tables.right, files.right) };
  const pairs = await pLimit(OPEN_FILES).map(likelyPairs(plan, described), (pair) => questionsOf(plan, deciding, pair));
  const jobs = pairs.flatMap(({ groups }) => groups.flatMap(({ doubtful }) => [...doubtful.values()]));
  const answers = sameBytes(jobs, signal);
  try {
    const found: FilePair[] = [];
    for (const { left, right, groups } of pairs) {
      const answered: FilePair['groups'] = [];
      let differingBytes = 0;
      for (const { group, doubtful } of groups) {
        const same = new Set<PlannedColumn>();
        for (const column of doubtful.keys()) if ((await answers.next()).value) same.add(column);
        const differing = linesUp(deciding, same) ? plan.values.filter((column) => !same.has(column)) : undefined;
        answered.push({ rows: group.rows, differing });
        differingBytes += bytesOf(group, differing ?? []);
      }
      found.push({ left, right, groups: answered, differingBytes });
    }
    return found;
  } finally {
    await answers.return();
  }
}

/** By how alike their footers are, and then by path or order. A wrong guess costs only its shortcut. */
function likelyPairs(plan: Plan, files: Both<Described[]>): Both<Described>[] {
  const sizes = (side: 'left' | 'right', groups: RowGroup[], columns: PlannedColumn[]): string =>
    JSON.stringify(
      groups.map(({ rows, chunks }) => [
        rows,
        columns.map((column) => chunks[column[side].index]?.ranges.map(({ length }) => length)),
      ]),
    );
  const signatures: ((side: 'left' | 'right', one: Described) => string)[] = [
    (side, { file, rowGroups }) => file.path + sizes(side, rowGroups, plan.columns),
    (side, { rowGroups }) => sizes(side, rowGroups, plan.columns),
    (_, { file }) => file.path,
    (side, { rowGroups }) => sizes(side, rowGroups.slice(0, 1), plan.key),
  ];
  const pairs: Both<Described>[] = [];
  const unpaired = both((side) => new Set(files[side]));
  if (files.left.length === 1 && files.right.length === 1) return [both((side) => only(files[side]))];
  for (const signatureOf of signatures) {
    const waiting = groupBy([...unpaired.left].toReversed(), (left) => signatureOf('left', left));
    for (const right of unpaired.right) {
      const left = waiting.get(signatureOf('right', right))?.pop();
      if (left === undefined) continue;
      pairs.push({ left, right });
      unpaired.left.delete(left);
      unpaired.right.delete(right);
    }
  }
  return pairs;
}

async function questionsOf(
  plan: Plan,
  deciding: PlannedColumn[],
  { left, right }: Both<Described>,
): Promise<Questions> {
  const end = left.rowGroups.findIndex(({ rows }, index) => right.rowGroups[index]?.rows !== rows);
  const common = left.rowGroups.slice(0, end < 0 ? undefined : end);
  if (common.length === 0) return { left: left.file, right: right.file, groups: [] };
  const paths = await Promise.all([left.fetch(), right.fetch()]);
  const groups = zip(common, right.rowGroups).map(([group, counterpart]) => {
    const doubtful = new Map<PlannedColumn, RangePairs>();
    for (const column of plan.columns) {
      const [one, other] = [group.chunks[column.left.index], counterpart.chunks[column.right.index]];
      if (!one || column.retyped || one.reading !== other?.reading) continue;
      const ranges = zip(one.ranges, other.ranges);
      if (ranges.some(([first, second]) => first.length !== second.length)) continue;
      doubtful.set(column, {
        paths,
        ranges: ranges.map(([first, second]) => [first.start, second.start, first.length]),
      });
    }
    if (!linesUp(deciding, doubtful)) doubtful.clear();
    return { group, doubtful };
  });
  return { left: left.file, right: right.file, groups };
}

function bytesOf({ chunks }: RowGroup, columns: PlannedColumn[]): number {
  return columns.flatMap(({ left }) => chunks[left.index]?.ranges ?? []).reduce((sum, { length }) => sum + length, 0);
}

function linesUp(deciding: PlannedColumn[], same: { has(column: PlannedColumn): boolean }): boolean {
  return deciding.every((column) => same.has(column));
}
