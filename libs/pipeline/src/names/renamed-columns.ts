import { isDeepStrictEqual } from 'node:util';
import { nodesOf, type History, type SnapshottedNode } from '#history';
import { sqlOf } from '#logic';
import {
  hasNameInAnyCase,
  verdictOf,
  type ColumnLineage,
  type ColumnProfile,
  type RowDiff,
  type TableDiff,
} from '#model';
import { wordsOf } from './respell.js';

export interface Rename {
  from: string;
  to: string;
}

/** A column that went and one that came. */
interface Candidate extends Rename {
  was: ColumnProfile;
  now: ColumnProfile;
  isInPlace: boolean;
}

/** The rows of the two snapshots, compared under some renames. Null where they cannot be. */
type Trial = (renames: Rename[]) => Promise<RowDiff | null>;

const MOST_TRIALS = 12;

/**
 * The columns that were renamed between two snapshots, besides those `declared`. The SQL tells first, then the rows that
 * both have. Where the table was replaced, the column's place and its profile do.
 */
export async function renamedColumns(
  history: History,
  before: SnapshottedNode,
  after: SnapshottedNode,
  declared: readonly Rename[],
  trial: Trial,
): Promise<Rename[]> {
  const found: Rename[] = [];
  const all = candidatesOf(before, after);
  const open = (): Candidate[] =>
    all.filter((one) => ![...declared, ...found].some(({ from, to }) => from === one.from || to === one.to));
  const take = (candidates: readonly Candidate[]): void => {
    for (const one of candidates) if (open().includes(one)) found.push({ from: one.from, to: one.to });
  };
  take(open().filter((one) => hasSameExpression(before, after, one)));

  const alike = open().filter(({ was, now }) => was.type.kind === now.type.kind);
  const { exclude = [] } = after.settings;
  const comparable = alike.filter(({ from, to }) => !exclude.includes(from) && !exclude.includes(to));
  const inPlace = comparable.filter(({ isInPlace }) => isInPlace);
  const refuted = new Set<Candidate>();
  let without = comparable.length > 0 ? await trial(found) : null;
  let trials = 0;
  for (const group of [...(inPlace.length > 1 ? [inPlace] : []), ...comparable.map((one) => [one])]) {
    if (!group.every((one) => open().includes(one)) || trials++ >= MOST_TRIALS) continue;
    const rows = await trial([...found, ...group]);
    if (!rows) continue;
    const verdicts = group.map((one) => judgeRows(one, rows, without, before.snapshot.profile.rows));
    take(group.filter((_, at) => verdicts[at] === 'same'));
    if (verdicts.every((verdict) => verdict === 'same')) without = rows;
    if (group.length === 1 && verdicts[0] === 'other') for (const one of group) refuted.add(one);
  }

  for (const one of alike.filter((candidate) => candidate.isInPlace && !refuted.has(candidate))) {
    if (
      open().includes(one) &&
      looksAlike(one, before, after) &&
      !(await readsOtherColumn(history, before, after, one))
    )
      take([one]);
  }
  return found;
}

/** A diff that lists these columns as renamed, and not as removed and added. */
export function withRenamedColumns(diff: TableDiff, renames: readonly Rename[]): TableDiff {
  if (renames.length === 0) return diff;
  const { added, removed, renamed = [] } = diff.schema;
  const schema = {
    ...diff.schema,
    added: added.filter(({ name }) => !renames.some(({ to }) => to === name)),
    removed: removed.filter(({ name }) => !renames.some(({ from }) => from === name)),
    renamed: [...renamed, ...renames],
  };
  return { ...diff, schema, ...verdictOf({ ...diff, schema }) };
}

/** Those in the same place come first. A place is counted from the last column that both tables have. */
function candidatesOf(before: SnapshottedNode, after: SnapshottedNode): Candidate[] {
  const lone = (own: SnapshottedNode, other: SnapshottedNode): { column: ColumnProfile; place: string }[] => {
    const shared = new Set(other.snapshot.profile.columns.map(({ name }) => name));
    let [anchor, offset] = ['', 0];
    return own.snapshot.profile.columns.flatMap((column) => {
      [anchor, offset] = shared.has(column.name) ? [column.name, 0] : [anchor, offset + 1];
      return offset > 0 ? { column, place: `${offset} ${anchor}` } : [];
    });
  };
  const came = lone(after, before);
  return lone(before, after)
    .flatMap(({ column: was, place }) =>
      came.map(({ column: now, place: own }) => ({ from: was.name, to: now.name, was, now, isInPlace: own === place })),
    )
    .toSorted((one, other) => Number(other.isInPlace) - Number(one.isInPlace));
}

const sourcesOf = ({ lineage }: SnapshottedNode, name: string): ColumnLineage['columns'][number] | undefined =>
  lineage?.columns.find((column) => column.name.toLowerCase() === name.toLowerCase());

function hasSameExpression(before: SnapshottedNode, after: SnapshottedNode, { from, to }: Rename): boolean {
  const [was, now] = [sourcesOf(before, from), sourcesOf(after, to)];
  if (was && now && !isDeepStrictEqual(was.from, now.from)) return false;
  if (was?.isCopy && now?.isCopy && was.from.length > 0) return true;
  const expression = expressionOf(before, from);
  return expression !== undefined && expression === expressionOf(after, to);
}

/** The text that the node's SQL calls `as NAME`. */
function expressionOf({ node }: SnapshottedNode, column: string): string | undefined {
  const words = wordsOf(sqlOf(node) ?? '', [column])
    .map(([word]) => word.toLowerCase())
    .filter((word) => !'"`'.includes(word));
  const end = words.findIndex((word, at) => word === 'as' && words[at + 1] === column.toLowerCase());
  let depth = 0;
  const start = words.slice(0, Math.max(end, 0)).findLastIndex((word) => {
    depth += Number(')]}'.includes(word)) - Number('([{'.includes(word));
    return depth <= 0 && (word === ',' || word === 'select');
  });
  return start < 0 ? undefined : words.slice(start + 1, end).join(' ');
}

/** Whether the two columns hold the same values in the rows that the other columns pair. Undefined where few are paired. */
function judgeRows(
  { to, was, isInPlace }: Candidate,
  rows: RowDiff,
  without: RowDiff | null,
  rowsBefore: number,
): 'same' | 'other' | undefined {
  const isKeyed = rows.mode !== 'multiset' && !rows.key.includes(to);
  const kept = rows.mode === 'multiset' ? rows.unchanged : rows.unchanged + rows.changed;
  const paired = isKeyed ? kept : (without?.unchanged ?? rowsBefore);
  const changes = new Map(Object.entries(rows.changedByColumn));
  const differing = isKeyed ? (changes.get(to) ?? 0) : paired - kept;
  if (paired < Math.max(1, Math.min(20, rowsBefore / 2))) return undefined;
  // Two columns that are nearly always NULL, or false, agree by chance.
  const varied = 1 - Math.max(was.nulls, was.top[0]?.count ?? 0) / rowsBefore;
  if (differing <= 0.2 * varied * paired) return varied > 0 || isInPlace ? 'same' : undefined;
  changes.delete(to);
  const isStill = isKeyed ? Math.max(0, ...changes.values()) < differing / 2 : paired >= rowsBefore / 2;
  return isStill ? 'other' : undefined;
}

function looksAlike({ was, now }: Candidate, before: SnapshottedNode, after: SnapshottedNode): boolean {
  const [rowsWas, rowsNow] = [before.snapshot.profile.rows, after.snapshot.profile.rows];
  const isNear = (one: number, other: number): boolean => one <= 2 * other && other <= 2 * one;
  if (rowsWas === 0 || rowsNow === 0 || !isDeepStrictEqual(was.type, now.type)) return false;
  if (Math.abs(was.nulls / rowsWas - now.nulls / rowsNow) > 0.2) return false;
  if (!isNear(was.distinct, now.distinct) && !isNear(was.distinct / rowsWas, now.distinct / rowsNow)) return false;
  // The times and the ids of a new batch are all new.
  const isId = was.type.kind === 'integer' && was.distinct >= 0.95 * rowsWas && now.distinct >= 0.95 * rowsNow;
  if (isId || ['date', 'timestamp', 'uuid'].includes(was.type.kind)) return true;
  if (was.numeric && now.numeric) {
    const { mean, stddev } = was.numeric;
    return isNear(stddev, now.numeric.stddev) && Math.abs(now.numeric.mean - mean) <= stddev + Math.abs(mean) / 4;
  }
  if (was.top.length > 0 && now.top.length > 0) {
    const shared = now.top.filter(({ value }) => was.top.some((other) => isDeepStrictEqual(other.value, value)));
    return shared.length >= now.top.length / 2;
  }
  const [low, high, least, most] = [was.min, was.max, now.min, now.max];
  const isText =
    typeof low === 'string' && typeof high === 'string' && typeof least === 'string' && typeof most === 'string';
  return !isText || (low <= most && least <= high);
}

/** Whether the new column comes from one that its input had all along, and that the old column did not read. */
async function readsOtherColumn(
  history: History,
  before: SnapshottedNode & { runPk?: number },
  after: SnapshottedNode,
  { from, to }: Rename,
): Promise<boolean> {
  const [was, now] = [sourcesOf(before, from)?.from, sourcesOf(after, to)?.from];
  const { runPk: pk } = before;
  if (!was || !now || pk === undefined) return false;
  if (isDeepStrictEqual(was, now)) return !sourcesOf(after, to)?.isCopy && expressionOf(after, to) !== undefined;
  for (const ref of now.filter((one) => !was.some((other) => isDeepStrictEqual(one, other)))) {
    const [input] = await history.read((db) => nodesOf(db, { pk }, ref.node));
    const columns = input?.snapshot?.profile.columns ?? input?.lineage?.columns ?? [];
    if (
      hasNameInAnyCase(
        columns.map(({ name }) => name),
        ref.column,
      )
    )
      return true;
  }
  return false;
}
