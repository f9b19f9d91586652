import { isExact, TINY_RTOLS, withRtol, type Counts, type DiffMode, type PlannedColumn, type Side } from '#model';
import { isClose, outline } from './closeness.js';
import { equalRows, ROWS_PER_REPORT, type Progress } from './groups.js';
import { compareRows, compareValues, type Reader, type Value } from './value.js';

/** Both tables as one list of rows: the left one's first, then the right one's. */
export interface Tables {
  mode: DiffMode;
  rows: Record<Side, number>;
  /** As in the plan. */
  key: Column[];
  values: Column[];
  columns: Column[];
}

export interface Column extends PlannedColumn {
  /** In the form that both sides share. */
  read: Reader;
  /** In the row's own type, as its file holds it. */
  stored: Reader;
}

export interface Differences {
  /** The rows of each kind. Of a changed pair this is the left one, and `partnerOf` gives the right one. */
  rows: Record<'added' | 'removed' | 'changed', number[]>;
  partnerOf: (left: number) => number;
  counts: Counts;
  repeatedKeys: Record<Side, number>;
  multiplicityChanged: number;
}

/** Decides which left row is compared with which right row, and compares them. */
export function pairRows(tables: Tables, progress: Progress): Differences {
  const { mode, key, values, columns, rows: sizes } = tables;
  const rows: Differences['rows'] = { added: [], removed: [], changed: [] };
  const partners = new Int32Array(sizes.left);
  const partnerOf = (left: number): number => partners[left]!;
  const tallies = values.map((column) => ({ column, changes: 0 }));
  const repeatedKeys = { left: 0, right: 0 };
  let [withinTolerance, multiplicityChanged] = [0, 0];

  const readers = values.map(({ read }) => read);
  const byValue = (one: number, other: number): number => compareRows(readers, one, other);
  const isLeft = (row: number): boolean => row < sizes.left;
  const leave = (row: number): unknown => (isLeft(row) ? rows.removed : rows.added).push(row);
  const everyRow = (): Int32Array => new Int32Array(sizes.left + sizes.right).map((_, row) => row);

  function pair(left: number, right: number): void {
    let [isUnequal, isChanged] = [false, false];
    for (const tally of tallies) {
      const { column } = tally;
      const [before, after] = [column.read(left), column.read(right)];
      if (compareValues(before, after) === 0) continue;
      isUnequal = true;
      if (isTolerated(column, before, after)) continue;
      isChanged = true;
      tally.changes++;
    }
    if (isChanged) {
      rows.changed.push(left);
      partners[left] = right;
    } else if (isUnequal) withinTolerance++;
  }

  /** What is left of equal rows, the left ones first, when they cancel copy for copy. */
  function surplusOf(equal: number[]): number[] {
    const lefts = countLeft(equal);
    const pairs = Math.min(lefts, equal.length - lefts);
    return equal.slice(pairs, equal.length - pairs);
  }

  function countLeft(set: number[]): number {
    const firstRight = set.findIndex((row) => !isLeft(row));
    return firstRight < 0 ? set.length : firstRight;
  }

  function pairRepeated(set: number[]): void {
    const rest: Record<Side, number[]> = { left: [], right: [] };
    let equal: number[] = [];
    const cancel = (): void => surplusOf(equal).forEach((row) => rest[isLeft(row) ? 'left' : 'right'].push(row));
    // The sort is stable, so of equal rows the left ones stay first.
    for (const row of set.sort(byValue)) {
      if (equal[0] !== undefined && byValue(equal[0], row) !== 0) {
        cancel();
        equal = [row];
      } else equal.push(row);
    }
    cancel();
    rest.left.forEach((left, at) => (rest.right[at] === undefined ? leave(left) : pair(left, rest.right[at])));
    rest.right.slice(rest.left.length).forEach(leave);
  }

  /** Takes unequal rows with one outline in value order. Each meets those of the other side that still wait. */
  function mergeWithinTolerance(set: number[]): void {
    const waiting: number[] = [];
    let next = 0;
    for (const row of set.sort(byValue)) {
      let isPaired = false;
      for (let other; !isPaired && (other = waiting[next]) !== undefined && isLeft(other) !== isLeft(row); next++) {
        const [left, right] = [Math.min(row, other), Math.max(row, other)];
        isPaired = !values.some((column) => isChangedIn(column, left, right));
        if (!isPaired) leave(other);
      }
      if (isPaired) withinTolerance++;
      else waiting.push(row);
    }
    waiting.slice(next).forEach(leave);
  }

  if (mode === 'position') {
    for (let at = 0; at < Math.max(sizes.left, sizes.right); at++) {
      if (at < sizes.left && at < sizes.right) pair(at, sizes.left + at);
      else leave(at < sizes.left ? at : sizes.left + at);
      if (at % ROWS_PER_REPORT === 0) progress(at / Math.max(sizes.left, sizes.right));
    }
  } else if (mode === 'keyed') {
    const keys = key.map(({ read }) => read);
    for (const set of equalRows(everyRow(), keys, progress)) {
      const lefts = countLeft(set);
      if (lefts > 1) repeatedKeys.left++;
      if (set.length - lefts > 1) repeatedKeys.right++;
      if (lefts === 0 || lefts === set.length) set.forEach(leave);
      else if (set.length === 2) pair(set[0]!, set[1]!);
      else pairRepeated(set);
    }
  } else {
    const unequal: number[] = [];
    for (const set of equalRows(everyRow(), readers, (share) => progress(share * 0.7))) {
      const surplus = surplusOf(set);
      if (surplus.length > 0 && surplus.length < set.length) multiplicityChanged++;
      for (const row of surplus) unequal.push(row);
    }
    if (values.every(({ tolerance }) => isExact(tolerance))) unequal.forEach(leave);
    else {
      const outlines = values.map(({ read, form, tolerance }): Reader => {
        return isExact(tolerance) ? read : (row) => outline(read(row), form, tolerance);
      });
      for (const set of equalRows(unequal, outlines, (share) => progress(0.7 + share * 0.3))) mergeWithinTolerance(set);
    }
  }

  const byColumn = columns.map((column) => [column.name, tallies[values.indexOf(column)]?.changes ?? 0] as const);
  const counts = {
    added: rows.added.length,
    removed: rows.removed.length,
    changed: rows.changed.length,
    withinTolerance,
    changedByColumn: Object.fromEntries(byColumn.filter(([, count]) => count > 0)),
    forgivingRtol: Object.fromEntries(values.flatMap((column) => forgivingRtolOf(column, rows.changed, partnerOf))),
  };
  return { rows, partnerOf, counts, repeatedKeys, multiplicityChanged };
}

/** Where a column has changes and all are tiny: its name, and the least `--rtol` that forgives them. */
function forgivingRtolOf(column: Column, changed: number[], partnerOf: (left: number) => number): [string, number][] {
  const looser = TINY_RTOLS.flatMap((rtol) => {
    const tolerance = withRtol(column.tolerance, rtol);
    return tolerance ? [{ rtol, loosened: { ...column, tolerance } }] : [];
  });
  if (looser.length === 0) return [];
  const differsIn = (one: Column) => (left: number) => isChangedIn(one, left, partnerOf(left));
  const own = changed.filter(differsIn(column));
  const least = own.length > 0 && looser.find(({ loosened }) => !own.some(differsIn(loosened)));
  return least ? [[column.name, least.rtol]] : [];
}

/** Whether a pair's values in this column differ by more than its tolerance. */
export function isChangedIn(column: Column, left: number, right: number): boolean {
  const [before, after] = [column.read(left), column.read(right)];
  return compareValues(before, after) !== 0 && !isTolerated(column, before, after);
}

function isTolerated({ form, tolerance }: Column, before: Value, after: Value): boolean {
  return !isExact(tolerance) && isClose(before, after, form, tolerance);
}
