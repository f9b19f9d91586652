import { isDeepStrictEqual } from 'node:util';
import type { NodeOutcome, NodeState, TableDiff } from '#model';
import { paceAfter } from './pace.js';

interface Comparison {
  /** With the id of its record. */
  before: (NodeState & { uuid: string }) | null;
  preceding: NodeState | null;
  after: Omit<NodeState, 'outcome'>;
  table: TableDiff | null;
}

/** What a comparison says of a node before any rule has. */
export function outcomeOf({ before, preceding, after, table }: Comparison): NodeOutcome {
  const last = preceding ?? before;
  const isUnchanged = preceding ? isDeepStrictEqual(preceding.profile, after.profile) : table?.status !== 'different';
  const rows = table?.rows;
  const since = last?.profile ? (last.outcome?.changedAt ?? last.startedAt) : undefined;
  const pace = since && !isUnchanged ? paceAfter(last?.outcome?.pace, since, after.startedAt) : last?.outcome?.pace;
  return {
    rows: rows ? { changed: rows.mode === 'multiset' ? null : rows.changed, removed: rows.removed } : null,
    baseline: before?.uuid ?? null,
    changedAt: since && isUnchanged ? since : after.startedAt,
    ...(pace && { pace }),
    raised: [],
  };
}
