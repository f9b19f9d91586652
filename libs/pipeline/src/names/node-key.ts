import { isDeepStrictEqual } from 'node:util';
import type { SnapshottedNode, UnsavedNode } from '#history';
import { groupKey, sqlOf, steadySqlOf } from '#logic';
import { declaredBy, DriftlineError, hasNameInAnyCase, isNested } from '#model';
import type { ColumnProfile, DiffOptions, NodeKey, TableDiff } from '#model';

/** A node's key, and who gave it. One that nobody declared counts only where it paired the rows of `table`. */
export function keyOfNode({ settings, node }: UnsavedNode, table: TableDiff | null): NodeKey | undefined {
  const { key = [] } = settings;
  if (key.length > 0) {
    if (isDeepStrictEqual(key, node.key)) return { columns: key, from: node.keyFrom ?? 'run' };
    return { columns: key, from: isDeepStrictEqual(key, declaredBy(node).key) ? 'run' : 'config' };
  }
  const columns = table?.rows?.key ?? [];
  return columns.length > 0 ? { columns, from: 'groupBy' } : undefined;
}

/** What a node with no key groups its rows by. The answer for SQL that has not changed is that of the `last` snapshot. */
export async function groupKeyOf(
  { node, settings }: UnsavedNode,
  last: UnsavedNode | null,
): Promise<string[] | undefined> {
  const [sql, { dialect }] = [sqlOf(node), node];
  if (settings.key || sql === undefined || !/\bgroup\b/i.test(sql)) return undefined;
  const textsOf = (one: typeof node): unknown[] => [one.dialect, steadySqlOf(one)];
  const known = last && isDeepStrictEqual(textsOf(last.node), textsOf(node)) ? last.snapshot?.groupKey : undefined;
  return known ?? (await groupKey({ sql, dialect })) ?? [];
}

/**
 * Compares by the node's `GROUP BY` where that is a key of both snapshots, and otherwise by `options` as they are. So a
 * key that nobody declared is never the subject of an error, a warning or a finding.
 */
export async function diffByGroups(
  before: SnapshottedNode,
  after: SnapshottedNode,
  options: DiffOptions,
  diff: (options: DiffOptions) => Promise<TableDiff>,
): Promise<TableDiff> {
  const key = usableKey(before, after, options);
  if (key.length === 0) return diff(options);
  try {
    const keyed = await diff({ ...options, key });
    if (!keyed.warnings.some(({ code }) => code === 'duplicate_keys')) return keyed;
  } catch (error) {
    if (!(error instanceof DriftlineError)) throw error;
  }
  return diff(options);
}

function usableKey(before: SnapshottedNode, after: SnapshottedNode, options: DiffOptions): string[] {
  const { mode, exclude = [], tolerance = {}, map = {} } = options;
  if (after.settings.key || mode !== undefined) return [];
  // A group that holds the clock is another in every run, and the other columns may tell the rows apart without it.
  const volatile = after.lineage?.columns.flatMap(({ name, isVolatile }) => (isVolatile ? name : [])) ?? [];
  const grouped = (after.snapshot.groupKey ?? []).filter((name) => !hasNameInAnyCase([...volatile, ...exclude], name));
  const columnsIn = ({ snapshot }: SnapshottedNode, renames: Map<string, string>): ColumnProfile[] =>
    grouped.flatMap((name) =>
      snapshot.profile.columns.filter((column) => hasNameInAnyCase([renames.get(column.name) ?? column.name], name)),
    );
  const isFit = ({ snapshot }: SnapshottedNode, columns: ColumnProfile[]): boolean =>
    columns.length === grouped.length &&
    columns.every(({ name, type }) => type.kind !== 'float' && !isNested(type) && !Object.hasOwn(tolerance, name)) &&
    mostGroups(columns) >= snapshot.profile.rows;
  const [was, now] = [columnsIn(before, new Map(Object.entries(map))), columnsIn(after, new Map())];
  return isFit(before, was) && isFit(after, now) ? now.map(({ name }) => name) : [];
}

/** A table with more rows than this repeats them, which then takes no diff to see. */
const mostGroups = (columns: ColumnProfile[]): number =>
  columns.reduce(
    (most, { distinct, distinctIsExact, nulls }) => most * (distinct * (distinctIsExact ? 1 : 2) + Math.sign(nulls)),
    1,
  );
