import type { Engine } from '#engine';
import { findRun, lastNamed, nodesOf, runBefore } from '#history';
import type { History, NodeRecord, Renaming, RunRecord, Unsaved, UnsavedNode } from '#history';
import { spellingsOf } from './respell.js';
import { asLastSeen } from '../watched/resting.js';
import { pairUp, type Pair } from './pair-nodes.js';

/** The nodes of the run before this one, whether or not that has its verdict. */
export function nodesPreceding(history: History, run: Unsaved<RunRecord>): Promise<NodeRecord[]> {
  return history.read(async (db) => {
    const latest = await findRun(db, run, 'latest');
    const preceding = latest && latest.startedAt > run.startedAt ? await runBefore(db, run) : latest;
    return preceding ? asLastSeen(db, await nodesOf(db, preceding)) : [];
  });
}

/**
 * A run's nodes with their `renames`: those that they had, and those of this run. A partial run lists the nodes that
 * did not run as skipped, so none of them has left.
 */
export async function withRenames(
  engine: Engine,
  history: History,
  records: readonly UnsavedNode[],
  preceding: readonly NodeRecord[],
): Promise<UnsavedNode[]> {
  const known = new Map(preceding.map((record) => [record.name, record]));
  const present = new Set(records.map(({ name }) => name));
  const left = preceding.filter(({ name }) => !present.has(name));
  const joined = records.filter(({ name }) => !known.has(name));
  const pairs = left.length > 0 && joined.length > 0 ? await pairUp(engine, history, left, joined) : [];
  const byNewName = new Map(pairs.map((pair) => [pair[1].name, pair]));
  const givenUp = new Set(
    preceding.flatMap(({ renames }) => renames?.flatMap((one) => (one.kind === 'node' ? one.from : [])) ?? []),
  );
  const renamed: UnsavedNode[] = [];
  for (const record of records) {
    const { name, startedAt: at } = record;
    const own = byNewName.get(name);
    const last = own?.[0] ?? known.get(name);
    const earlier: readonly Renaming[] | null | undefined = last
      ? last.renames
      : givenUp.has(name)
        ? [{ kind: 'began', at }]
        : preceding.length > 0
          ? (await history.read((db) => lastNamed(db, record, name))).renames
          : null;
    const renaming = (kind: 'node' | 'input', [from, to]: Pair): Renaming => {
      return { kind, at, from: from.name, to: to.name, spellings: spellingsOf(from.node, to.node) };
    };
    // A node that is inlined, as dbt's ephemeral models are, brings the names of its own inputs with it.
    const text = pairs.length > 0 ? `${record.node.compiledSql} ${record.node.executedSql}` : '';
    const inputs = pairs.filter(
      ([from, to]) =>
        to !== record &&
        (record.node.dependsOn?.includes(to.name) ||
          spellingsOf(from.node, to.node).some(([, spelling]) => text.includes(spelling))),
    );
    const renames = [
      ...(earlier ?? []),
      ...(own ? [renaming('node', own)] : []),
      ...(last ? inputs.map((pair) => renaming('input', pair)) : []),
    ];
    renamed.push(renames.length > 0 ? { ...record, renames } : record);
  }
  return renamed;
}
