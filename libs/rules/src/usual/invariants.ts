import { counted, listed, type Change, type ColumnProfile, type RowsProfile } from '#model';
import { isNamedLikeId } from '../built-in/columns.js';
import { columnOf } from './column-view.js';
import { isReplaced, type Experience } from './lessons.js';
import { rewritten, sayRewrite } from './row-measures.js';
import type { Sign } from './sign.js';
import { median, sum } from './statistics.js';

// An invariant is a measure that has never varied, so one row can break it. These are counted, not sampled.

export interface States {
  change: Change;
  /** The table before and after it. */
  before: RowsProfile;
  after: RowsProfile;
  key: readonly string[];
}

const columnIn = ({ columns }: RowsProfile, name: string | null): ColumnProfile | undefined =>
  columns.find((column) => column.name === name);

/** How many rows of a table break each invariant of its state. Undefined where that is not known. */
export const BREACHES: Record<string, (profile: RowsProfile, column: string | null) => number | undefined> = {
  uniqueKey: ({ repeatedKeys }) => repeatedKeys ?? undefined,
  unique(profile, name) {
    const column = columnIn(profile, name);
    return column?.distinctIsExact ? profile.rows - column.nulls - column.distinct : undefined;
  },
  neverNull: (profile, name) => columnIn(profile, name)?.nulls,
  neverNegative(profile, name) {
    const column = columnIn(profile, name);
    // A temperature may dip under zero. A price of -20 is no dip.
    return column?.numeric ? Number(Number(column.min) < -Math.abs(column.numeric.quantiles[9] ?? 0) / 4) : undefined;
  },
};

type Broken = Pick<Sign, 'measure' | 'rule' | 'column' | 'message' | 'isGrave'> & Partial<Sign>;

export function breach(rows: number, own: Broken): Sign {
  const band = { expected: 0, low: 0, high: 0 };
  return { observed: rows, band, excess: rows, move: rows, score: 6, lasts: own.isGrave, ...own };
}

/** What held of the whole table, and no longer does. A derived node has groups, which repeat what was once unique. */
export function brokenStates(states: States, { lessons }: Experience, isDerived: boolean): Sign[] {
  const { change, before, after, key } = states;
  const newly = (measure: string, column: string | null): number =>
    BREACHES[measure]?.(before, column) === 0 ? (BREACHES[measure](after, column) ?? 0) : 0;
  const signs: Sign[] = [];
  const repeats = newly('uniqueKey', null);
  if (repeats > 0) {
    const message = `${listed(key)} ${key.length > 1 ? 'are' : 'is'} no longer unique: ${counted(repeats, 'row')} too many`;
    signs.push(
      breach(repeats, {
        measure: 'uniqueKey',
        rule: 'repeatedKeys',
        column: null,
        message,
        isGrave: true,
        score: 1000,
      }),
    );
  }
  const batch = change.added.rows + change.changed.rows;
  const batches = lessons.filter(({ isWhole }) => !isWhole).map((lesson) => lesson.change);
  const seen = Math.max(before.rows, sum(batches.map(({ added, changed }) => added.rows + changed.rows)));
  // A column that was one value and has become several is the rest of a key.
  const hasNewGroups = after.columns.some(
    ({ name, distinct }) => distinct > 1 && columnIn(before, name)?.distinct === 1 && before.rows > 1,
  );
  for (const [index, { name: column, type }] of after.columns.entries()) {
    const samples = lessons.flatMap(({ change: { added } }) => {
      const found = columnOf(added, column);
      return found ? { ...found, sampled: added.sampled } : [];
    });
    const isId = index === 0 || isNamedLikeId(column);
    const repeated = newly('unique', column);
    const mayBeKey = isId
      ? type.kind !== 'float' && before.rows >= (isDerived ? 100 : 5)
      : type.kind === 'text' && before.rows >= 100 && !isDerived;
    const wasUnique = samples.every(({ distinct, nulls, sampled }) => distinct === sampled - nulls);
    if (
      repeated > 0 &&
      after.repeatedKeys === null &&
      mayBeKey &&
      wasUnique &&
      !hasNewGroups &&
      (columnIn(before, column)?.distinct ?? 0) > 1
    ) {
      const message = `${column} is no longer unique: ${counted(repeated, 'row')} too many`;
      signs.push(
        breach(repeated, {
          measure: 'unique',
          rule: 'repeatedKeys',
          column,
          message,
          isGrave: isId && (batches.length >= 5 || (change.copies ?? 0) >= before.rows / 2),
        }),
      );
    }
    // The first of something rare comes sooner or later. It is news where far more rows than this batch's had none.
    const nulls = newly('neverNull', column);
    const isBlanked = nulls - change.added.rows >= Math.max(20, before.rows / (isDerived ? 100 : 10));
    if (seen < Math.max(100, isBlanked ? 0 : 10 * batch)) continue;
    if (nulls >= Math.max(1, Math.min(3, batch)) && samples.every((sample) => sample.nulls === 0)) {
      const message = `${column} is NULL in ${counted(nulls, 'row')}, and never was`;
      const isGrave = nulls >= Math.max(10, batch / (isDerived ? 2 : 100));
      signs.push(
        breach(nulls, {
          measure: 'neverNull',
          rule: 'nullRate',
          column,
          message,
          isGrave,
          score: 4,
          move: nulls / batch,
        }),
      );
    }
    const wasPositive =
      Number(columnIn(before, column)?.min) >= 0 && samples.every(({ numbers }) => !numbers?.negatives);
    if (wasPositive && !isDerived && newly('neverNegative', column) > 0) {
      const least = columnIn(after, column)?.min;
      const message = `${column} goes down to ${typeof least === 'string' ? least : JSON.stringify(least)}, and was never negative`;
      const isGrave = (columnOf(change.added, column)?.numbers?.negatives ?? 0) >= 3;
      signs.push(
        breach(1, {
          measure: 'neverNegative',
          rule: 'columnMean',
          column,
          message,
          isGrave,
          score: 4,
          move: Number(least),
        }),
      );
    }
  }
  return signs;
}

/** No row ever vanished, and no old value ever changed. The longer that held, the fewer rows it takes. */
export function brokenPast(change: Change, { lessons }: Experience, limit: number): Sign[] {
  const runs = lessons.filter(({ isWhole }) => !isWhole).map((lesson) => lesson.change);
  const real = runs.filter(({ cut }) => !cut);
  const loads = real.filter(({ added }) => added.rows > 0).length;
  const isAppended = loads > 0 && loads >= real.length / 2;
  // Where old rows are edited every day, a few rows edited in a new way are no news.
  const isMerged = lessons.some(
    ({ change: { removed, changed, cut }, isWhole, doubts }) =>
      !cut && !isWhole && doubts.every(({ severity }) => severity !== 'fail') && removed.rows + changed.rows > 0,
  );
  const batch = Math.max(median(runs.map(({ added }) => added.rows)) || 0, 1);
  // A window that has just filled drops its oldest rows for the first time.
  const hasSlid =
    change.slid && change.removed.rows <= 2 * Math.max(batch, ...runs.slice(-7).map(({ added }) => added.rows));
  return [...(hasSlid ? [] : [null]), ...Object.keys(change.changedByColumn)].flatMap((column) => {
    const rows = rewritten(change, column);
    if (
      rows < (real.some(({ changed }) => changed.rows > 0) && column !== null ? 3 : 1) ||
      real.length === 0 ||
      real.some((run) => rewritten(run, column) > 0)
    )
      return [];
    const evidence = Math.log1p(rows) / Math.hypot(isMerged ? 0.6 : 0.15, rows > 1.5 * batch ? 1 / loads : 3 / loads);
    // A lookup is edited now and then. It is news that it lost an entry, or that much of it changed.
    const isNews =
      column === null ? change.rowsAfter < change.rowsBefore && !isReplaced(change) : rows > 0.2 * change.rowsBefore;
    if (isAppended ? evidence <= limit : !isNews || real.length < Math.floor(limit)) return [];
    const message = `${sayRewrite(change, column)}, which ${real.length === 1 ? 'did not happen in the run before' : `never happened in the last ${real.length} runs`}`;
    const about =
      column === null ? { measure: 'removed', rule: 'rowsRemoved' } : { measure: 'changed', rule: 'rowsChanged' };
    return breach(rows, {
      ...about,
      column,
      message,
      isGrave: isAppended && evidence > 2 * limit,
      // What became of a column's values says more than that they changed.
      score: isAppended && column === null ? 10 * evidence : 4,
      lasts: true,
    });
  });
}
