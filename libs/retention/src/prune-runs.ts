import { deleteRuns, dropRows, lockPipeline, nodeHolds, nthNewestRun, runsBetween } from '#history';
import type { Db, NodeHold, RunKey, RunPlace, Scope } from '#history';
import type { Retention } from '#model';
import { loadNeeds, type Needs } from './needs.js';
import type { Policy } from '#pipeline';
import { ago, pages, type Pruning } from './pruning.js';

const BATCH_RUNS = 250;
const BEGINNING: RunPlace = { startedAt: '', pk: 0 };

interface Removal {
  runs: RunKey[];
  /** The nodes of those runs. */
  nodes: string[];
  /** The nodes that stay without their rows. */
  snapshots: string[];
}

/** Removes a pipeline's expired runs and rows, and gives the ids of those runs. */
export async function pruneRuns(pruning: Pruning, scope: Scope, policy: Policy): Promise<Set<string>> {
  const { history, report, now } = pruning;
  const historyStart = await startOf(pruning, scope, policy.history);
  const rowsStart = later(historyStart, await startOf(pruning, scope, policy.rows));
  const plan = async (db: Db, runs: RunKey[]): Promise<Removal> => {
    const needs = await loadNeeds(db, policy.pinned, scope, now);
    return removalOf(runs, await nodeHolds(db, runs, needs.horizon), needs, historyStart);
  };
  const apply = async (db: Db, runs: RunKey[]): Promise<Removal> => {
    await lockPipeline(db, scope.pipeline);
    const removal = await plan(db, runs);
    await deleteRuns(db, removal.runs, removal.nodes);
    await dropRows(db, removal.snapshots);
    return removal;
  };

  const removed = new Set<string>();
  const expired = pages<RunKey>(pruning, (db, last) =>
    runsBetween(db, scope, last ?? BEGINNING, rowsStart, BATCH_RUNS),
  );
  for await (const runs of expired) {
    const removal = await (report.dryRun
      ? history.read((db) => plan(db, runs))
      : history.write((db) => apply(db, runs)));
    if (report.dryRun) for (const uuid of [...removal.nodes, ...removal.snapshots]) pruning.released.add(uuid);
    for (const { id } of removal.runs) removed.add(id);
    report.runs += removal.runs.length;
    report.snapshots += removal.snapshots.length;
  }
  return removed;
}

/** Of runs that are past the limit for rows. One that stays only for some of its nodes keeps only their rows. */
function removalOf(runs: RunKey[], nodes: NodeHold[], needs: Needs, historyStart: RunPlace): Removal {
  const free = runs.filter(({ id, startedAt }) => startedAt < needs.horizon && !needs.runIds.has(id));
  const needed = new Set(nodes.filter((node) => node.needed || needs.nodeUuids.has(node.uuid)));
  const anchored = pksOf([...needed].map(({ runPk }) => ({ pk: runPk })));
  const gone = free.filter((run) => isBefore(run, historyStart) && !anchored.has(run.pk));
  const [freePks, gonePks] = [pksOf(free), pksOf(gone)];
  return {
    runs: gone,
    nodes: nodes.filter(({ runPk }) => gonePks.has(runPk)).map(({ uuid }) => uuid),
    snapshots: nodes
      .filter((node) => node.hasFiles && !needed.has(node) && freePks.has(node.runPk) && !gonePks.has(node.runPk))
      .map(({ uuid }) => uuid),
  };
}

/** Runs before this place are past one of the limits. */
async function startOf(pruning: Pruning, scope: Scope, { maxAge, maxRuns }: Retention['rows']): Promise<RunPlace> {
  const byCount = await pruning.history.read((db) => nthNewestRun(db, scope, maxRuns));
  return later(byCount ?? BEGINNING, { startedAt: ago(pruning, maxAge).toISOString(), pk: 0 });
}

const pksOf = (runs: { pk: number }[]): Set<number> => new Set(runs.map(({ pk }) => pk));

const isBefore = (a: RunPlace, b: RunPlace): boolean =>
  a.startedAt === b.startedAt ? a.pk < b.pk : a.startedAt < b.startedAt;

const later = (a: RunPlace, b: RunPlace): RunPlace => (isBefore(a, b) ? b : a);
