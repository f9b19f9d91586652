import { findRun, firstPendingRun, openFindings, pendingBaselines, pendingRequests, runBefore } from '#history';
import type { Db, Scope } from '#history';

/** What a pipeline cannot lose, whatever its age. It holds for as long as the pipeline's lock does. */
export interface Needs {
  /** The earliest start of a run that is yet to be compared. Runs from then on stay, as do their baselines. */
  horizon: string;
  /** These stay with all their rows. */
  runIds: Set<string>;
  nodeUuids: Set<string>;
}

export async function loadNeeds(db: Db, pinned: string | null, scope: Scope, now: Date): Promise<Needs> {
  const waitingSince = (await firstPendingRun(db, scope))?.startedAt;
  const horizon = waitingSince !== undefined && waitingSince < now.toISOString() ? waitingSince : now.toISOString();
  const next = { ...scope, startedAt: horizon };
  const runs = [
    pinned === null ? null : await findRun(db, scope, pinned),
    await runBefore(db, next, { failing: false }),
    await runBefore(db, next),
  ];
  const pending = await pendingBaselines(db, scope);
  const evidence = (await openFindings(db, scope)).flatMap(({ openedRun, lastRun }) => [openedRun, lastRun]);
  const beingCompared = (await pendingRequests(db)).flatMap((request) =>
    request.kind !== 'tables' && request.pipeline === scope.pipeline && request.environment === scope.environment
      ? [request.from, request.to]
      : [],
  );
  return {
    horizon,
    runIds: new Set([...runs.flatMap((run) => run?.id ?? []), ...pending.runIds, ...evidence, ...beingCompared]),
    nodeUuids: new Set(pending.nodeUuids),
  };
}
