import { counted, listed, type ColumnProfile } from '#model';
import type { EventRule, Evidence, Occurrence } from '../rule.js';
import { countsOf, holdsCategories, lacking, totalOf, type Counts } from './category-counts.js';
import { columnIn, judgedColumns, onlyGainedRows, recentSteps } from './columns.js';

/** A category that should have this many rows is not missing by chance. */
const SURE_ROWS = 20;
/** The steps that it takes to call a set of categories steady, and to see a week of batches. */
const STEADY_STEPS = 3;
const WEEK_STEPS = 7;
/** Where the new NULLs are this share of a category's rows, it was blanked and not lost. */
const MOSTLY = 0.8;
const KINDS = ['text', 'boolean', 'integer', 'uuid'];

interface Categories {
  column: ColumnProfile;
  was: Counts;
  now: Counts;
  newNulls: number;
  steps: [Counts, Counts][];
}

export const categoryAdded: EventRule = {
  kind: 'event',
  name: 'categoryAdded',
  severity: 'off',
  family: 'categories',
  detect: (evidence) =>
    categoriesOf(evidence).flatMap(({ column: { name }, was, now }) => {
      const added = lacking(now, was);
      if (added.length === 0) return [];
      const rows = rowsOf(added, now);
      const message = `${name} has the new ${added.length > 1 ? 'values' : 'value'} ${quoted(added)}, in ${counted(rows, 'row')}`;
      return { column: name, before: null, after: added.toSorted(), rows, message };
    }),
};

export const categoryVanished: EventRule = {
  kind: 'event',
  name: 'categoryVanished',
  severity: 'warn',
  family: 'categories',
  detect: (evidence) =>
    categoriesOf(evidence).flatMap((categories) => {
      const isAppended = onlyGainedRows(evidence, categories.column.name);
      const gone = isAppended ? stoppedArriving(categories) : vanished(categories);
      if (gone === undefined) return [];
      return categories.newNulls >= MOSTLY * gone.rows! ? { ...gone, yieldsTo: 'nullRate' } : gone;
    }),
};

function vanished({ column, was, now, steps }: Categories): Occurrence | undefined {
  const gone = lacking(was, now);
  if (gone.length === 0) return undefined;
  const rows = rowsOf(gone, was);
  const shifts = steps.filter(([from, to]) => lacking(from, to).length + lacking(to, from).length > 0).length;
  const isSteady = shifts === 0 && steps.length >= STEADY_STEPS;
  const isReplaced = lacking(now, was).length > 0;
  const kept = Math.min(1, totalOf(now) / totalOf(was));
  const isSure = gone.some((value) => was.get(value)! * kept >= SURE_ROWS && steps.every(([from]) => from.has(value)));
  // A handful of rows that a table has always had, and that nothing took the place of, is a lookup that lost an entry.
  const isTelling = isSure
    ? isSteady || (!isReplaced && shifts <= 1)
    : isSteady && !isReplaced && column.nulls + totalOf(now) < 100;
  return {
    column: column.name,
    before: gone.toSorted(),
    after: null,
    rows,
    ordinary: !isTelling || !holdsCategories(column),
    message: `${column.name} no longer has ${quoted(gone)}, which had ${counted(rows, 'row')}`,
  };
}

/** In a table that is appended to, a category vanishes from the new rows and stays in the old ones. */
function stoppedArriving({ column, was, now, steps }: Categories): Occurrence | undefined {
  const batch = totalOf(now) - totalOf(was);
  if (steps.length < WEEK_STEPS || !holdsCategories(column)) return undefined;
  const leastShare = (value: string): number =>
    Math.min(
      ...steps.map(
        ([from, to]) => ((to.get(value) ?? 0) - (from.get(value) ?? 0)) / (totalOf(to) - totalOf(from) || Infinity),
      ),
    );
  const gone = [...was.keys()].filter(
    (value) => now.get(value) === was.get(value) && leastShare(value) * batch >= SURE_ROWS / 2,
  );
  if (gone.length === 0) return undefined;
  return {
    column: column.name,
    before: gone.toSorted(),
    after: null,
    rows: Math.round(gone.reduce((sum, value) => sum + leastShare(value) * batch, 0)),
    message: `none of ${counted(batch, 'new row')} has ${quoted(gone)} in ${column.name}, and each of the last ${steps.length} runs brought some`,
  };
}

function categoriesOf(evidence: Evidence): Categories[] {
  return judgedColumns(evidence).flatMap((column) => {
    const earlier = columnIn(evidence.before, column.name);
    const [was, now] = [countsOf(earlier), countsOf(column)];
    // Under another type every value is spelt anew, which the schema rules tell.
    if (!was || !now || earlier!.type.kind !== column.type.kind || !KINDS.includes(column.type.kind)) return [];
    const steps = recentSteps(evidence).flatMap((states): [Counts, Counts][] => {
      const [from, to] = states.map((state) => countsOf(columnIn(state, column.name)));
      return from && to ? [[from, to]] : [];
    });
    return { column, was, now, newNulls: column.nulls - earlier!.nulls, steps };
  });
}

const rowsOf = (values: string[], counts: Counts): number => values.reduce((sum, value) => sum + counts.get(value)!, 0);
const quoted = (values: string[]): string => listed(values.map((value) => `'${value.slice(0, 60)}'`));
