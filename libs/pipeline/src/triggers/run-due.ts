import type { Config } from '#config';
import { judgeAge } from '#rules';
import { stateOf, type FindingRecord, type NodeRecord, type UnsavedNode } from '#history';
import { ERROR_RULES, rankOf, subjectOf } from '#model';
import { levelsOf } from '../intake/node-settings.js';

const RETRY_MS = { least: 5 * 60_000, most: 6 * 3_600_000 };

/** What a tick knows of its pipeline. */
export interface Knowledge {
  config: Config;
  now: Date;
  /** By node: its last look. */
  seen: ReadonlyMap<string, NodeRecord>;
  open: readonly FindingRecord[];
}

/** Tables that never stand still, and how long they may go unchecked. */
export interface Streams {
  names: ReadonlySet<string>;
  everyMs: number;
}

/** Whether a check of these `tables`, as they are pinned, would say anything that their last one did not. */
export function isDue(known: Knowledge, tables: readonly UnsavedNode[], streams?: Streams): boolean {
  return tables.some((table) => {
    const last = known.seen.get(table.name);
    if (last === undefined) return true;
    const waitedMs = known.now.getTime() - Date.parse(last.startedAt);
    const hasChanged = pinnedStateOf(table) !== pinnedStateOf(last);
    if (hasChanged && (!streams?.names.has(table.name) || waitedMs >= streams.everyMs)) return true;
    // One that awaits its verdict has raised nothing yet.
    return (
      (last.outcome !== null || last.standing !== 'none') && (hasAged(known, last) || isRetryDue(known, last, waitedMs))
    );
  });
}

/** Equal for two looks that found a table the same. */
export function pinnedStateOf(record: UnsavedNode | undefined): string {
  return JSON.stringify(record?.pin ?? record?.error?.code ?? null);
}

/** Time alone has made a finding, or made one graver. So a table that stays stale costs one run for each severity. */
function hasAged({ config, now }: Knowledge, record: NodeRecord): boolean {
  if (record.standing === 'none') return false;
  const raised = new Map(record.outcome?.raised.map((one) => [subjectOf({ ...one, node: record.name }), one.severity]));
  return judgeAge(stateOf(record), levelsOf(config, record), now).some(
    (verdict) => rankOf(verdict.severity) > rankOf(raised.get(subjectOf(verdict))),
  );
}

/** A pin does not show that access is back or the config mended. Each try waits as long as the error had stood. */
function isRetryDue({ open }: Knowledge, { name, pin, startedAt }: NodeRecord, waitedMs: number): boolean {
  if (pin === null || waitedMs < RETRY_MS.least) return false;
  return open
    .filter(({ rule, node }) => ERROR_RULES.includes(rule) && node === name)
    .some(({ openedAt }) => waitedMs >= Math.min(RETRY_MS.most, Date.parse(startedAt) - Date.parse(openedAt)));
}
