import { namesOf, renameOpen, type Db, type Scope, type UnsavedNode } from '#history';
import type { Change, ColumnRef, NodeChange, NodeOutcome, Sample } from '#model';
import type { PastChange } from '#rules';
import { respelled } from './respell.js';

/** Earlier records by the names that their nodes have among `records`, each as `asNamedIn` gives it. The last wins. */
export function byCurrentName<Earlier extends UnsavedNode>(
  earlier: readonly Earlier[],
  records: readonly UnsavedNode[],
): Map<string, Earlier> {
  const renamed = records.filter(({ renames }) => renames);
  const spans = renamed.flatMap((record) => namesOf(record).map((span) => ({ ...span, record })));
  const named = new Map<string, Earlier>();
  for (const one of earlier) {
    const own = spans.filter(({ name }) => name === one.name);
    const span = own.find(({ since = '', until = one.startedAt }) => since <= one.startedAt && one.startedAt <= until);
    if (span) named.set(span.record.name, asNamedIn(span.record, one));
    // Otherwise its name has since gone to another node.
    else if (!own.some(({ record }) => record.name === one.name)) named.set(one.name, one);
  }
  return named;
}

/**
 * An earlier record of a node as if the node and its inputs had always had the names that they have in `record`, in its
 * logic too. Only `node.name` stays what it was.
 */
export function asNamedIn<Earlier extends UnsavedNode>(record: UnsavedNode, earlier: Earlier): Earlier {
  const since = (record.renames ?? []).flatMap((one) =>
    one.kind !== 'began' && one.at >= earlier.startedAt ? one : [],
  );
  if (since.length === 0) return earlier;
  const inputs = since.filter(({ kind }) => kind === 'input');
  const current = (name: string): string => inputs.reduce((so, { from, to }) => (so === from ? to : so), name);
  const spellings: [string, string][] = [];
  for (const [from, to] of since.flatMap((one) => one.spellings)) {
    const oldest = spellings.filter(([, middle]) => middle === from).map(([first]): [string, string] => [first, to]);
    spellings.push([from, to], ...oldest);
  }
  const refs = (columns: ColumnRef[]): ColumnRef[] => columns.map((ref) => ({ ...ref, node: current(ref.node) }));
  const { node, lineage, outcome } = earlier;
  return {
    ...earlier,
    name: record.name,
    renames: record.renames,
    node: { ...respelled(node, record.node, spellings), dependsOn: node.dependsOn?.map(current) },
    lineage: lineage && {
      ...lineage,
      columns: lineage.columns.map((column) => ({ ...column, from: refs(column.from) })),
      rows: refs(lineage.rows),
    },
    outcome: outcome && { ...outcome, mirrors: outcome.mirrors && withKeys(outcome.mirrors, current) },
  };
}

/** Moves the open findings and incidents of a run's renamed nodes and columns to their new names. */
export async function renameLedger(db: Db, scope: Scope, records: readonly UnsavedNode[]): Promise<void> {
  const present = new Set(records.map(({ name }) => name));
  const formerly = records.flatMap((record) => namesOf(record).map(({ name }) => [name, record.name] as const));
  const nodes = new Map(formerly.filter(([name]) => !present.has(name)));
  const changes = new Map(records.flatMap(({ name, change }) => (change?.renamed ? [[name, change] as const] : [])));
  if (nodes.size + changes.size === 0) return;
  await renameOpen(db, scope, {
    node: (name) => nodes.get(name) ?? name,
    column: (node, name) => columnAfter(changes.get(node))(name),
  });
}

type NewName = (column: string) => string;

const columnAfter =
  (change: Change | undefined): NewName =>
  (name) =>
    change?.renamed?.find(({ from }) => from === name)?.to ?? name;

/** The record that a change starts from, with its columns under the names that they have after it. */
export function withColumnsOf<Earlier extends UnsavedNode>(change: Change, earlier: Earlier): Earlier {
  const { snapshot, outcome } = earlier;
  if (!change.renamed || !snapshot) return earlier;
  const current = columnAfter(change);
  const profile = { ...snapshot.profile, columns: withNames(snapshot.profile.columns, current) };
  return { ...earlier, snapshot: { ...snapshot, profile }, outcome: outcomeWith(outcome, current) };
}

/** The changes before `change`, oldest first, in the same way. */
export function pastWithColumnsOf<Past extends PastChange>(change: Change, past: readonly Past[]): Past[] {
  const later = [change];
  return past
    .toReversed()
    .map((one) => {
      const renaming = later.filter(({ renamed }) => renamed);
      later.unshift(one.change);
      if (renaming.length === 0) return one;
      const current: NewName = (name) => renaming.reduce((so, step) => columnAfter(step)(so), name);
      return { ...one, change: changeWith(one.change, current), outcome: outcomeWith(one.outcome, current) };
    })
    .toReversed();
}

function changeWith(change: NodeChange, current: NewName): NodeChange {
  const sample = (one: Sample): Sample => ({ ...one, columns: withNames(one.columns, current) });
  return {
    ...change,
    added: sample(change.added),
    changed: sample(change.changed),
    removed: sample(change.removed),
    before: change.before && sample(change.before),
    changedByColumn: withKeys(change.changedByColumn, current),
    earlier: change.earlier?.map((one) => changeWith(one, current)),
  };
}

function outcomeWith(outcome: NodeOutcome | null, current: NewName): NodeOutcome | null {
  const moved = <About extends { column: string | null }>(one: About): About => ({
    ...one,
    column: one.column && current(one.column),
  });
  return outcome && { ...outcome, raised: outcome.raised.map(moved), faults: outcome.faults?.map(moved) };
}

const withNames = <Column extends { name: string }>(columns: Column[], current: NewName): Column[] =>
  columns.map((column) => ({ ...column, name: current(column.name) }));

const withKeys = <Value>(values: Record<string, Value>, current: NewName): Record<string, Value> =>
  Object.fromEntries(Object.entries(values).map(([name, value]) => [current(name), value]));
