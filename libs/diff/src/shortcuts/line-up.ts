import { setImmediate as pause } from 'node:timers/promises';
import pLimit from 'p-limit';
import type { Plan, PlannedColumn } from '#model';
import { comparingFiles, type RangeComparer } from '#storage';
import type { DataFile, FileChunks, RowGroup, Table } from '#tables';
import { both, type Both } from '../table/rows.js';

const OPEN_FILES = 16;

/** Two files, and for each row group in which they line up, the columns whose bytes differ. */
export interface FilePair extends Both<DataFile> {
  groups: { rows: number; differing: PlannedColumn[] | undefined }[];
  /** The size of those columns' chunks in the left file. */
  differingBytes: number;
}

export interface Watching {
  signal?: AbortSignal;
  /** Called for each row group that is in step, as soon as that is known. */
  onInStep?: () => Promise<unknown>;
}

type Described = { file: DataFile } & FileChunks;

/**
 * Pairs files that begin with the same rows, and compares their column chunks. Row groups line up where they have the
 * same rows in the same order: their keys' chunks are equal or, with no key, all their chunks are.
 */
export async function lineUp(
  plan: Plan,
  tables: Both<Table>,
  files: Both<DataFile[]>,
  watching: Watching,
): Promise<FilePair[]> {
  if (files.left.length === 0 || files.right.length === 0) return [];
  const describe = async (table: Table, some: DataFile[]): Promise<Described[]> => {
    const found = await pLimit(OPEN_FILES).map(some, (file) => table.chunksOf!(file));
    return found.flatMap((chunks, index) => (chunks?.rowGroups.length ? { file: some[index]!, ...chunks } : []));
  };
  const described = { left: await describe(tables.left, files.left), right: await describe(tables.right, files.right) };
  const pairs = likelyPairs(plan, described);
  return pLimit(OPEN_FILES).map(pairs, (pair) => compareFiles(plan, pair, watching));
}

/** By how alike their footers are, and then by path or order. A wrong guess costs only its shortcut. */
function likelyPairs(plan: Plan, files: Both<Described[]>): Both<Described>[] {
  const sizes = (side: 'left' | 'right', groups: RowGroup[], columns: PlannedColumn[]): string =>
    JSON.stringify(
      groups.map(({ rows, chunks }) => [
        rows,
        columns.map((column) => chunks[column[side].index]!.ranges.map(({ length }) => length)),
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
  if (files.left.length === 1 && files.right.length === 1) return [both((side) => files[side][0]!)];
  for (const signatureOf of signatures) {
    const waiting = new Map<string, Described[]>();
    for (const left of [...unpaired.left].toReversed()) {
      const signature = signatureOf('left', left);
      if (!waiting.get(signature)?.push(left)) waiting.set(signature, [left]);
    }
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

async function compareFiles(
  plan: Plan,
  { left, right }: Both<Described>,
  { signal, onInStep }: Watching,
): Promise<FilePair> {
  const end = left.rowGroups.findIndex(({ rows }, index) => right.rowGroups[index]?.rows !== rows);
  const groups: FilePair['groups'] = left.rowGroups
    .slice(0, end < 0 ? undefined : end)
    .map(({ rows }) => ({ rows, differing: undefined }));
  if (groups.length > 0) {
    const paths = await Promise.all([left.fetch(), right.fetch()]);
    await comparingFiles(...paths, async (same) => {
      for (const [index, group] of groups.entries()) {
        // A worker's heartbeats go on between two row groups.
        await pause();
        signal?.throwIfAborted();
        group.differing = differingColumns(plan, left.rowGroups[index]!, right.rowGroups[index]!, same);
        if (group.differing?.length) await onInStep?.();
      }
    });
  }
  const differingBytes = groups
    .flatMap(({ differing = [] }, index) =>
      differing.map((column) => left.rowGroups[index]!.chunks[column.left.index]!),
    )
    .flatMap(({ ranges }) => ranges)
    .reduce((sum, { length }) => sum + length, 0);
  return { left: left.file, right: right.file, groups, differingBytes };
}

/** Undefined where the groups do not line up. */
function differingColumns(
  plan: Plan,
  left: RowGroup,
  right: RowGroup,
  same: RangeComparer,
): PlannedColumn[] | undefined {
  const isSame = (column: PlannedColumn): boolean => {
    const [one, other] = [left.chunks[column.left.index]!, right.chunks[column.right.index]!];
    return (
      !column.retyped &&
      one.reading === other.reading &&
      one.ranges.every((range, index) => same(range, other.ranges[index]!))
    );
  };
  if (plan.mode !== 'keyed') return plan.columns.every(isSame) ? [] : undefined;
  return plan.key.every(isSame) ? plan.values.filter((column) => !isSame(column)) : undefined;
}
