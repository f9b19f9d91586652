import { counted, formatNumber, formatPercent, type Change } from '#model';
import { isAlike, isEmpty, isReplaced, type Experience } from './lessons.js';
import { counts, means, shares, type Measure, type Reading } from './measure.js';

const exactly = (value: number): Reading => ({ value, rows: 1 });

/** The measures of how many rows came, went and changed. */
export function rowMeasures(change: Change, { lessons }: Experience): Measure[] {
  const runs = lessons.filter((lesson) => !lesson.isWhole).map((lesson) => lesson.change);
  const batches = runs.filter(({ added }) => added.rows > 0);
  return [
    change.added.rows > 0
      ? { ...volume, read: (one) => (isAlike(change, one) ? volume.read(one) : undefined) }
      : absence(batches.length > 0 ? 'added' : 'changed'),
    // A merge that often brings no new row may still always change some.
    ...(batches.length > 0 && isEmpty(change) && runs.some(({ changed }) => changed.rows > 0)
      ? [absence('changed')]
      : []),
    ...(batches.length === 0 && change.rowsBefore >= 10 ? [growth(runs.length)] : []),
    shrinkage(change),
    leak(change),
    copies,
    ...[null, ...Object.keys(change.changedByColumn)].map(rewrites),
  ];
}

/** Among the runs that brought rows. */
export const volume: Measure = {
  name: 'rows',
  column: null,
  rule: 'rowCount',
  read: ({ added }) => (added.rows > 0 ? exactly(added.rows) : undefined),
  scale: counts(0.05, 0.3, 0.8),
  way: 'both',
  span: 'grows',
  leaks: { floor: 0.12, way: 'down' },
  isGrave: ({ reading: { value }, expected }) => value < expected / 1.9 || value > expected * 5,
  label: 'new rows',
  unit: 'count',
  say: ({ reading, expected, change }) =>
    `${isReplaced(change) ? `it has ${counted(reading.value, 'row')}` : `${counted(reading.value, 'new row')} came`}, ${against(reading.value, expected)}`,
};

function against(value: number, expected: number): string {
  if (value > 1.8 * expected)
    return `${formatNumber(Number((value / expected).toPrecision(2)))} times as many as usual`;
  return `${Math.round(100 * Math.abs(value / expected - 1))}% ${value < expected ? 'fewer' : 'more'} than usual`;
}

/** Among all runs, since some tables often bring nothing. */
function absence(part: 'added' | 'changed'): Measure {
  return {
    ...volume,
    name: 'absence',
    rule: part === 'added' ? 'rowCount' : 'freshness',
    read: (change) => exactly(change[part].rows + (part === 'changed' ? change.added.rows : 0)),
    scale: { ...counts(0.12, 2.5, 0.9) },
    way: 'down',
    leaks: undefined,
    isGrave: ({ earlier }) => earlier.length >= 5,
    say: () => (part === 'added' ? 'no new rows came' : 'no row changed'),
  };
}

const fromTo = ({ rowsBefore, rowsAfter }: Change): string =>
  `rows ${rowsAfter > rowsBefore ? 'rose' : 'fell'} ${formatPercent(Math.abs(rowsAfter / rowsBefore - 1))}, from ${formatNumber(rowsBefore)} to ${formatNumber(rowsAfter)}`;

/** Until a table has brought a batch, only its own size can tell that one is too large. */
function growth(stillRuns: number): Measure {
  return {
    name: 'growth',
    column: null,
    rule: 'rowCount',
    read: ({ rowsBefore, rowsAfter }) =>
      rowsAfter > rowsBefore && rowsBefore > 0 ? exactly(Math.log(rowsAfter / rowsBefore)) : undefined,
    scale: means(stillRuns < 3 ? 0.28 : 0.12, 0),
    way: 'up',
    assumed: 0,
    isGrave: () => true,
    label: 'growth',
    unit: 'value',
    say: ({ change }) => fromTo(change),
  };
}

/** A table that is replaced may well be a third smaller on another day. One that keeps its rows may not lose a tenth. */
export function shrinkage(change: Change): Measure {
  return {
    name: 'shrinkage',
    column: null,
    rule: 'rowCount',
    read: ({ rowsBefore, rowsAfter, cut }) =>
      cut
        ? undefined
        : {
            value: Math.max(0, 1 - rowsAfter / (rowsBefore || 1)) * Math.sign(rowsBefore),
            rows: rowsBefore,
            ...(isReplaced(change) && { sampled: rowsBefore || 1 }),
          },
    scale: { ...shares(0.092, isReplaced(change) ? 0.15 : 0), tail: 0.99 },
    way: 'up',
    assumed: 0,
    isSteady: !isReplaced(change) && change.rowsAfter > 0,
    isGrave: ({ reading }) => reading.value > 0.5,
    lasts: true,
    label: 'rows lost',
    unit: 'share',
    say: (surprise) => fromTo(surprise.change),
  };
}

/** The table's size, which is only ever unusual as a leak. Earlier changes give the size that they found. */
function leak(latest: Change): Measure {
  return {
    name: 'leak',
    column: null,
    rule: 'rowCount',
    read: (change) =>
      change.cut || isReplaced(change) ? undefined : exactly(change === latest ? change.rowsAfter : change.rowsBefore),
    scale: { ...counts(Infinity, 0), error: () => 0 },
    way: 'down',
    isSteady: true,
    leaks: { floor: 0.05, way: 'down' },
    isGrave: () => true,
    label: 'rows',
    unit: 'count',
    say: ({ reading }) => `it has been losing rows run by run, and has ${formatNumber(reading.value)} left`,
  };
}

export const copies: Measure = {
  name: 'copies',
  column: null,
  rule: 'repeatedKeys',
  read: ({ copies: found, added: { rows } }) =>
    found === undefined || rows === 0 ? undefined : { value: found / rows, rows, sampled: rows },
  scale: shares(0.03, 0.08),
  isSteady: true,
  way: 'up',
  span: 'long',
  isGrave: ({ reading, expected }) => reading.value > 0.2 + 2 * expected,
  lasts: true,
  label: 'new rows that are exact copies',
  unit: 'share',
  say: ({ change }) =>
    `${formatNumber(change.copies ?? 0)} of the ${counted(change.added.rows, 'new row')} are exact copies`,
};

/** The old rows that vanished or, for a column, whose value there changed. */
export function rewritten({ removed, changedByColumn }: Change, column: string | null): number {
  return column === null ? removed.rows : (new Map(Object.entries(changedByColumn)).get(column) ?? 0);
}

/** Among the runs that rewrote any. A table that grows rewrites more, so their share must be unusual too. */
export function rewrites(column: string | null): Measure {
  const measure: Measure = {
    name: column === null ? 'removed' : 'changed',
    column,
    rule: column === null ? 'rowsRemoved' : 'rowsChanged',
    read: (change) => (rewritten(change, column) > 0 ? exactly(rewritten(change, column)) : undefined),
    scale: counts(0.3, 0.8),
    way: 'up',
    span: 'grows',
    isGrave: ({ reading, change }) => reading.value > 0.05 * change.rowsBefore,
    isGross: ({ reading: { value }, change, expected, earlier }) =>
      earlier.length >= 5 && value > Math.max(0.05 * change.rowsBefore, 30 * expected),
    lasts: true,
    label: column === null ? 'old rows that vanished' : 'old rows in which it changed',
    unit: 'count',
    say: ({ change }) => sayRewrite(change, column),
  };
  const read = (change: Change): Reading | undefined =>
    measure.read(change) && exactly(Math.log(rewritten(change, column) / change.rowsBefore));
  return { ...measure, otherwise: { ...measure, read, scale: means(0.3, 0.8), span: undefined } };
}

export function sayRewrite(change: Change, column: string | null): string {
  const rows = counted(rewritten(change, column), 'old row');
  if (column !== null) return `${column} changed in ${rows}`;
  const [timed] = change.removed.columns.flatMap(({ name, times }) => (times ? { name, ...times } : []));
  const days = timed && new Set([timed.min, timed.max].map((ms) => new Date(ms).toISOString().slice(0, 10)));
  return `${rows} vanished${timed && days ? ` (${timed.name} ${[...days].join(' to ')})` : ''}`;
}
