import type { NodeDiff, RunNode, RunReference, TableDiff } from '#model';
import { diffLogic } from './logic-diff.js';

/** A node against its baseline, before the lineage says where its change came from. */
export interface NodeComparison extends Omit<NodeDiff, 'change' | 'causes' | 'impactedBy' | 'routine' | 'reachedBy'> {
  hasSql: boolean;
  /** Its old rows go as new ones come, so that their going shows no fault. */
  turnsOver?: boolean;
}

interface NodePair {
  before: RunNode | null;
  after: RunNode | null;
  /** The run that `before` is from. */
  baseline: RunReference | null;
  table: TableDiff | null;
}

/** At least one side is given. */
export function compareNodes({ before, after, baseline, table }: NodePair): NodeComparison {
  const { name, dependsOn = [], owner = null, exposures } = (after ?? before)!;
  return {
    name,
    dependsOn,
    owner,
    baseline,
    status: { before: before?.status ?? null, after: after?.status ?? null },
    durationMs: { before: before?.durationMs ?? null, after: after?.durationMs ?? null },
    rowsWritten: { before: before?.rowsWritten ?? null, after: after?.rowsWritten ?? null },
    logic: before && after ? diffLogic(before, after) : [],
    ...(exposures && { exposures }),
    table,
    hasSql: (after?.sql ?? after?.compiledSql ?? after?.executedSql) !== undefined,
  };
}
