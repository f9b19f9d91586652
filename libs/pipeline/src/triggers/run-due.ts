import { ruleLevelsOf, type Config } from '#config';
import { judgeAge } from '#rules';
import { findRun, nodesOf, openFindings, stateOf, type Db, type NodeRecord, type RunRecord } from '#history';
import type { Unsaved, UnsavedNode } from '#history';
import { ERROR_RULES, rankOf, subjectOf } from '#model';

const RETRY_MS = { least: 5 * 60_000, most: 6 * 3_600_000 };

/** Tables that never stand still, and how long they may go unchecked. */
export interface Streams {
  names: ReadonlySet<string>;
  everyMs: number;
}

/** Whether `run`, with its `tables` as they are pinned, would say anything that the latest run did not. */
export async function isRunDue(
  db: Db,
  config: Config,
  run: Unsaved<RunRecord>,
  tables: readonly UnsavedNode[],
  streams?: Streams,
): Promise<boolean> {
  const latest = await findRun(db, run, 'latest');
  if (latest === null) return true;
  const now = new Date(run.startedAt);
  const waitedMs = now.getTime() - Date.parse(latest.startedAt);
  // A run that started later has seen a later state.
  if (waitedMs < 0) return false;
  const recorded = new Map((await nodesOf(db, latest)).map((record) => [record.name, record]));
  const changed = tables.filter((table) => pinnedStateOf(table) !== pinnedStateOf(recorded.get(table.name)));
  if (changed.some(({ name }) => !streams?.names.has(name) || waitedMs >= streams.everyMs)) return true;
  if (latest.status === 'pending') return false;
  const watched = tables.flatMap(({ name }) => recorded.get(name) ?? []);
  return watched.some((record) => hasAged(config, record, now)) || isRetryDue(db, latest, watched, waitedMs);
}

/** Equal for two looks that found a table the same. */
export function pinnedStateOf(record: UnsavedNode | undefined): string {
  return JSON.stringify(record?.pin ?? record?.error?.code ?? null);
}

/** Time alone has made a finding, or made one graver. So a table that stays stale costs one run for each severity. */
function hasAged(config: Config, record: NodeRecord, now: Date): boolean {
  if (record.standing === 'none') return false;
  const raised = new Map(record.outcome?.raised.map((one) => [subjectOf({ ...one, node: record.name }), one.severity]));
  return judgeAge(stateOf(record), ruleLevelsOf(config, record.pipeline, record.name), now).some(
    (verdict) => rankOf(verdict.severity) > rankOf(raised.get(subjectOf(verdict))),
  );
}

/** A pin does not show that access is back or the config mended. Each try waits as long as the error had stood. */
async function isRetryDue(db: Db, latest: RunRecord, records: NodeRecord[], waitedMs: number): Promise<boolean> {
  if (latest.status !== 'error' || waitedMs < RETRY_MS.least) return false;
  const pinned = new Set(records.filter(({ pin }) => pin !== null).map(({ name }) => name));
  return (await openFindings(db, latest))
    .filter(({ rule, node }) => ERROR_RULES.includes(rule) && pinned.has(node))
    .some(({ openedAt }) => waitedMs >= Math.min(RETRY_MS.most, Date.parse(latest.startedAt) - Date.parse(openedAt)));
}
