import type { SnapshottedNode, UnsavedNode } from '#history';
import type { Profile, UnjudgedSetting } from '#model';

/** A setting of today's that one past run could not be judged by. */
export type Unjudged = Omit<UnjudgedSetting, 'runs'>;

export function unjudgedOf({ name, snapshot }: UnsavedNode): Unjudged[] {
  const { unmeasured = [] } = snapshot?.profile ?? {};
  return unmeasured.map(({ setting, code, message }) => ({ node: name, setting, reason: { code, message } }));
}

/** A setting that does not fit an old table is no mistake in the config. */
export function withoutUnjudged(record: UnsavedNode): UnsavedNode {
  if (record.snapshot === null) return record;
  return withProfile(record, { ...record.snapshot.profile, unmeasured: undefined });
}

export function withProfile(record: SnapshottedNode, profile: Profile): SnapshottedNode {
  return { ...record, snapshot: { ...record.snapshot, profile } };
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
