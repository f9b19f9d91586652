import { sideOf } from '#diff';
import type { Engine } from '#engine';
import { DriftlineError, problemOf, type BackfillReport } from '#model';
import { namesServer, openTable, pinTable, sourceOf, versionOf, type PinnedCommit } from '#sources';
import { optionsFor } from '../steps/node-options.js';
import type { PlannedNode } from '../intake/plan-run.js';
import type { Timeline } from './past-runs.js';

export interface VersionedNode extends Timeline<PinnedCommit> {
  tableId: string;
}

/** The past of each node that has a table with versions, and why the other tables have none. */
export async function versionedNodes(
  engine: Engine,
  planned: readonly PlannedNode[],
): Promise<{ tables: VersionedNode[]; leftOut: BackfillReport['leftOut'] }> {
  const tables: VersionedNode[] = [];
  const leftOut: BackfillReport['leftOut'] = [];
  for (const node of planned.filter(({ reference }) => reference !== undefined)) {
    try {
      tables.push(await versionedNode(engine, node));
    } catch (error) {
      engine.signal?.throwIfAborted();
      if (!(error instanceof DriftlineError)) throw error;
      leftOut.push({ node: node.name, reason: problemOf(error) });
    }
  }
  return { tables, leftOut };
}

async function versionedNode(
  engine: Engine,
  { name, node, reference, baseFolder, settings }: PlannedNode,
): Promise<VersionedNode> {
  const unversioned = new DriftlineError(
    'not_delta',
    `${node.table} is not a Delta or Iceberg table, so it has no past versions.`,
  );
  if (reference === undefined || namesServer(reference)) throw unversioned;
  const pin = await pinTable(engine, reference, { baseFolder });
  const [{ versions }, pinned] = [sourceOf(pin), versionOf(pin)];
  if (!versions || !pinned) throw unversioned;
  // An old version may lack a column that the settings name. Where today's does, that is a typo.
  optionsFor(settings, [sideOf(await openTable(engine, pin))]);
  return {
    node: name,
    dependsOn: node.dependsOn ?? [],
    tableId: pinned.tableId,
    commits: await versions.states(engine, pin),
  };
}
