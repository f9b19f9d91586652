import type { UnjudgedSetting } from '#model';
import type { UnsavedNode } from '../intake/plan-run.js';

/** A setting of today's that one past run could not be judged by. */
export type Unjudged = Omit<UnjudgedSetting, 'runs'>;

/** A setting that does not fit an old table is no mistake in the config, so it moves from the profile to the list. */
export function takeUnjudged(record: UnsavedNode): Unjudged[] {
  if (record.snapshot === null) return [];
  const { unmeasured = [], ...profile } = record.snapshot.profile;
  record.snapshot = { ...record.snapshot, profile };
  return unmeasured.map(({ setting, code, message }) => ({ node: record.name, setting, reason: { code, message } }));
}

/** One entry for each node, setting and kind of reason, with the message of its latest run. */
export function countUnjudged(all: readonly Unjudged[]): UnjudgedSetting[] {
  const counts = new Map<string, UnjudgedSetting>();
  for (const one of all) {
    const key = JSON.stringify([one.node, one.setting, one.reason.code]);
    counts.set(key, { ...one, runs: (counts.get(key)?.runs ?? 0) + 1 });
  }
  return [...counts.values()];
}
