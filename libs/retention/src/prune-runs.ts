import { deleteRuns, dropRows, expiredRuns, lockPipeline, nodeHolds, nthNewestRun } from '#history';
import type { Cutoffs, Db, NodeHold, RunKey, RunPlace, Scope } from '#history';
import { loadNeeds, type Needs } from './needs.js';
import type { Policy } from '#pipeline';
import { ago, pages, type Pruning } from './pruning.js';

type Limit = keyof Cutoffs;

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
  const counted = (limit: Limit): Promise<RunPlace | null> =>
    history.read((db) => nthNewestRun(db, scope, policy[limit].maxRuns));
  const byCount = { rows: (await counted('rows')) ?? BEGINNING, history: (await counted('history')) ?? BEGINNING };
  const byAge = (limit: Limit): RunPlace => ({ startedAt: ago(pruning, policy[limit].maxAge).toISOString(), pk: 0 });
  const startOf = (limit: Limit): RunPlace => later(byCount[limit], byAge(limit));
  const cutoffs = { history: startOf('history'), rows: later(startOf('history'), startOf('rows')) };
  const isPast = (run: RunKey, limit: Limit): boolean => {
    if (!isBefore(run, startOf(limit))) return false;
    if (!pruning.checked) return true;
    // No one has asked a check to prune, so it leaves what was only lately put into the history on purpose.
    const isOldHere = run.recordedAt < byAge(limit).startedAt;
    return (
      !pruning.checked.spared[limit].has(run.id) && (isOldHere || (!run.backfilled && isBefore(run, byCount[limit])))
    );
  };
  const plan = async (db: Db, runs: RunKey[]): Promise<Removal> => {
    const needs = await loadNeeds(db, policy.pinned, scope, now);
    return removalOf(runs, await nodeHolds(db, runs, needs.horizon), needs, (run) => isPast(run, 'history'));
  };
  const apply = async (db: Db, runs: RunKey[]): Promise<Removal> => {
    await lockPipeline(db, scope.pipeline);
    const removal = await plan(db, runs);
    await deleteRuns(db, removal.runs, removal.nodes);
    await dropRows(db, removal.snapshots);
    return removal;
  };

  const removed = new Set<string>();
  const expired = pages<RunKey>(pruning, (db, last) => expiredRuns(db, scope, last ?? BEGINNING, cutoffs, BATCH_RUNS));
  for await (const page of expired) {
    const runs = page.filter((run) => isPast(run, 'rows') || isPast(run, 'history'));
    if (runs.length === 0) continue;
    const planned = await history.read((db) => plan(db, runs));
    if (planned.runs.length + planned.snapshots.length === 0) continue;
    const removal = report.dryRun ? planned : await history.write((db) => apply(db, runs));
    if (report.dryRun) for (const uuid of [...removal.nodes, ...removal.snapshots]) pruning.released.add(uuid);
    for (const { id } of removal.runs) removed.add(id);
    report.runs += removal.runs.length;
    report.snapshots += removal.snapshots.length;
  }
  return removed;
}

/** Of runs that are past the limit for rows. One that stays only for some of its nodes keeps only their rows. */
function removalOf(runs: RunKey[], nodes: NodeHold[], needs: Needs, isPastHistory: (run: RunKey) => boolean): Removal {
  const free = runs.filter(({ id, startedAt }) => startedAt < needs.horizon && !needs.runIds.has(id));
  const needed = new Set(nodes.filter((node) => node.needed || needs.nodeUuids.has(node.uuid)));
  const anchored = pksOf([...needed].map(({ runPk }) => ({ pk: runPk })));
  const gone = free.filter((run) => isPastHistory(run) && !anchored.has(run.pk));
  const [freePks, gonePks] = [pksOf(free), pksOf(gone)];
  return {
    runs: gone,
    nodes: nodes.filter(({ runPk }) => gonePks.has(runPk)).map(({ uuid }) => uuid),
    snapshots: nodes
      .filter((node) => node.hasFiles && !needed.has(node) && freePks.has(node.runPk) && !gonePks.has(node.runPk))
      .map(({ uuid }) => uuid),
  };
}

const pksOf = (runs: { pk: number }[]): Set<number> => new Set(runs.map(({ pk }) => pk));

const isBefore = (a: RunPlace, b: RunPlace): boolean =>
  a.startedAt === b.startedAt ? a.pk < b.pk : a.startedAt < b.startedAt;

const later = (a: RunPlace, b: RunPlace): RunPlace => (isBefore(a, b) ? b : a);
