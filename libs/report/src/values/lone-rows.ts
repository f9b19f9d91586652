import { sameCell, type Row, type TableDiff } from '#model';

const MOST_MATCHED = 50;

/** Added or removed samples, laid out so that what changed is in view. */
export interface LoneRows {
  /** The key, then the columns that changed, then the others. */
  columns: string[];
  /** Without a key, an edit is one row removed and one added. Each leads to the other here. */
  twins: Map<Row, Row>;
}

export function loneRows({ rows, samples }: Pick<TableDiff, 'rows' | 'samples'>): LoneRows {
  const names = Object.keys(samples.removed[0] ?? samples.added[0] ?? {});
  const changes = new Map(Object.entries(rows?.changedByColumn ?? {}));
  const twins = new Map<Row, Row>();
  for (const before of rows?.mode === 'multiset' ? samples.removed.slice(0, MOST_MATCHED) : []) {
    const [closest] = samples.added
      .slice(0, MOST_MATCHED)
      .filter((after) => !twins.has(after))
      .map((after) => ({ after, differing: names.filter((name) => !sameCell(before[name], after[name])) }))
      .sort((a, b) => a.differing.length - b.differing.length);
    if (!closest || closest.differing.length > Math.ceil(names.length / 2)) continue;
    twins.set(before, closest.after).set(closest.after, before);
    for (const name of closest.differing) changes.set(name, (changes.get(name) ?? 0) + 1);
  }
  const key = rows?.key ?? [];
  return { columns: [...key, ...changedFirst(names, changes).filter((name) => !key.includes(name))], twins };
}

export function changedFirst(names: readonly string[], changes: ReadonlyMap<string, number>): string[] {
  return names.toSorted((a, b) => (changes.get(b) ?? 0) - (changes.get(a) ?? 0));
}
