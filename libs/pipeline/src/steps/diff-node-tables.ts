import type { Engine } from '#engine';
import { problemOf, type TableDiff } from '#model';
import { compareSnapshots, failedDiff, trivialDiff } from './compare-snapshots.js';
import type { Context } from '../context.js';
import { forEachNode } from './each-node.js';
import type { UnsavedNode } from '../intake/plan-run.js';

/** Each node's table against that of its namesake in `earlier`. One table's error does not stop the others. */
export async function diffNodeTables(
  engine: Engine,
  context: Context,
  earlier: ReadonlyMap<string, UnsavedNode>,
  records: readonly UnsavedNode[],
): Promise<(TableDiff | null)[]> {
  const tables = new Map(records.map((record) => [record, trivialDiff(earlier.get(record.name) ?? null, record)]));
  const open = records.filter((record) => tables.get(record) === undefined);
  await forEachNode(engine, context, 'compare', open, async (own, record) => {
    const before = earlier.get(record.name)!;
    try {
      tables.set(record, await compareSnapshots(own, context.history, before, record));
    } catch (error) {
      context.signal?.throwIfAborted();
      tables.set(record, failedDiff(before, record, problemOf(error)));
    }
  });
  return records.map((record) => tables.get(record) ?? null);
}
