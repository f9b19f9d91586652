import { changesValues, columnNamesOf, touchOf, type ColumnRef, type JoinFault, type Observation } from '#model';
import type { NodeComparison } from './node-diff.js';

/**
 * Where a fault can show in one node, and how surely: `DIRECT` in what it spoiled and what is made of that, `INDIRECT`
 * in what that bears on, and `POSSIBLE` where nothing rules it out.
 */
export interface Mark {
  /** In single columns. */
  values: ReadonlyMap<string, number>;
  /** In which rows there are. */
  rows: number;
  /** In any column, as that is of other rows. */
  every: number;
}

export const [POSSIBLE, INDIRECT, DIRECT] = [1, 2, 3];

export const NO_MARK: Mark = { values: new Map(), rows: 0, every: 0 };
const OF_ROWS: Mark = { ...NO_MARK, rows: DIRECT, every: INDIRECT };

export const isBlank = ({ values, rows, every }: Mark): boolean => values.size + rows + every === 0;

/** How surely it shows in a column, or for null in the rows. */
export function gradeOf({ values, rows, every }: Mark, column: string | null): number {
  return column === null ? rows : Math.max(values.get(column) ?? 0, every);
}

export function united(marks: readonly Mark[]): Mark {
  const values = new Map<string, number>();
  for (const [name, grade] of marks.flatMap((mark) => [...mark.values]))
    values.set(name, Math.max(grade, values.get(name) ?? 0));
  const most = (part: 'rows' | 'every'): number => marks.reduce((found, mark) => Math.max(found, mark[part]), 0);
  return { values, rows: most('rows'), every: most('every') };
}

const inColumns = (names: readonly string[], grade: number): Mark => ({
  ...NO_MARK,
  values: new Map(names.map((name) => [name, grade])),
});

export function markOfFinding({ rule, column }: Pick<Observation, 'rule' | 'column'>): Mark {
  if (column === null) return OF_ROWS;
  // A value that must not repeat and does is a row too many.
  return united([inColumns([column], DIRECT), rule === 'repeatedKeys' ? OF_ROWS : NO_MARK]);
}

export function markOfEdit(node: NodeComparison): Mark {
  const touch = touchOf(node);
  if (touch === undefined) return NO_MARK;
  if (touch === 'unknown') return { ...NO_MARK, rows: INDIRECT, every: INDIRECT };
  // What an edit only can have done counts for less than a finding above.
  const grade = touch.effect ? DIRECT : INDIRECT;
  const rows = touch.rows ? { ...OF_ROWS, rows: grade } : NO_MARK;
  return united([inColumns(touch.columns, grade), rows]);
}

/** A change that raised nothing. New rows come on every run, so they are the least suspect. */
export function markOfChange({ table }: NodeComparison): Mark {
  const { added = 1, removed = 0, changedByColumn = {} } = table?.rows ?? {};
  const grade = removed > 0 ? INDIRECT : added > 0 ? POSSIBLE : 0;
  const { schema } = table ?? {};
  const reshaped = [...(schema?.added ?? []), ...(schema?.removed ?? []), ...(schema?.retyped ?? [])];
  const columns = [...Object.keys(changedByColumn), ...reshaped.map(({ name }) => name)];
  return { ...inColumns(columns, INDIRECT), rows: grade, every: grade };
}

/** What a mark on `input` becomes in a node that reads it. */
export function passOn(mark: Mark, input: NodeComparison, reader: NodeComparison): Mark {
  if (isBlank(mark)) return mark;
  const possible = reader.lineage ? alongEdges(mark, input, reader) : byNames(mark, input, reader);
  const joins = reader.proof?.joins?.filter(({ by }) => possible.rows > 0 && by === input.name) ?? [];
  if (joins.length > 0) return united([possible, ...joins.map((fault) => markOfJoin(fault, reader))]);
  const effect = reader.proof?.inputs?.find(({ node }) => node === input.name)?.effect;
  // Rows that did not come have no effect that a replay could see.
  if (!effect || mark.rows === DIRECT) return possible;
  if (!changesValues(effect)) return NO_MARK;
  const changed = effect.columns.map(({ name }) => name).filter((name) => gradeOf(possible, name) > 0);
  return united([inColumns(changed, DIRECT), effect.added + effect.removed > 0 ? possible : NO_MARK]);
}

/** A row that finds no match and is kept lacks only what the match would have brought. */
function markOfJoin({ kind, drops, input }: JoinFault, { lineage }: NodeComparison): Mark {
  if (kind === 'fannedOut' || drops || !lineage) return { ...OF_ROWS, every: DIRECT };
  const brought = lineage.columns.filter(({ from }) => from.some(({ node }) => node === input));
  return inColumns(
    brought.map(({ name }) => name),
    DIRECT,
  );
}

function alongEdges(mark: Mark, input: NodeComparison, reader: NodeComparison): Mark {
  const { lineage, table } = reader;
  const gradeAt = ({ node, column }: ColumnRef): number => (node === input.name ? (mark.values.get(column) ?? 0) : 0);
  const most = (refs: readonly ColumnRef[]): number => Math.max(0, ...refs.map(gradeAt));
  const described = new Map(lineage?.columns.map(({ name, from }) => [name, most(from)]));
  // A column that is gone has no edges any more, and the SQL or a described lineage may not be all that the node does.
  const undescribed = table?.right ? columnNamesOf(table).filter((name) => !described.has(name)) : [];
  const others = gradesByName(mark, input, undescribed);
  const key = Math.min(most(lineage?.rows ?? []), INDIRECT);
  return {
    values: new Map([...described, ...others].filter(([, grade]) => grade > 0)),
    rows: Math.max(mark.rows, key),
    every: Math.max(mark.every, Math.min(key, POSSIBLE)),
  };
}

/** With no lineage, any column may be a key, unless each row gives one row. */
function byNames(mark: Mark, input: NodeComparison, reader: NodeComparison): Mark {
  if (mark.values.size === 0) return mark;
  const own = columnNamesOf(reader.table);
  const grades = gradesByName(mark, input, own);
  const rows = reader.table?.right?.rows;
  const isRowWise = reader.dependsOn.length === 1 && rows !== undefined && rows === input.table?.right?.rows;
  const key = isRowWise && own.length > 0 ? 0 : POSSIBLE;
  return {
    values: own.length > 0 ? new Map(grades.filter(([, grade]) => grade > 0)) : mark.values,
    rows: Math.max(mark.rows, key),
    every: Math.max(mark.every, key),
  };
}

/** Each of a reader's columns comes from the input's of its name, or else from any. */
function gradesByName({ values }: Mark, input: NodeComparison, columns: readonly string[]): [string, number][] {
  if (values.size === 0 || columns.length === 0) return [];
  const fold = (name: string): string => name.toLowerCase();
  const marked = new Map([...values].map(([name, grade]) => [fold(name), grade]));
  const known = new Set(columnNamesOf(input.table).map(fold));
  return columns.map((name) => [name, marked.get(fold(name)) ?? (known.has(fold(name)) ? 0 : POSSIBLE)]);
}
