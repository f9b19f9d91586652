import { median } from '../learned/statistics.js';
import { WHOLE_NODE, type Evidence, type ThresholdRule } from '../rule.js';
import { recentSteps } from './columns.js';
import { isSmallGain } from './small-table.js';

/** The change in rows, as a share of the rows before. */
export const rowCount: ThresholdRule = {
  kind: 'threshold',
  name: 'rowCount',
  defaults: { unit: 'share', warn: 0.1, fail: 0.5 },
  grows: true,
  columns: WHOLE_NODE,
  valueOf: ({ profile }) => profile?.rows,
  label: () => 'rows',
  isSlight: ({ before, after }) => isSmallGain(before, after),
  isOrdinary({ evidence, before, after }) {
    const { isSegment, diff } = evidence;
    if (isUsualBatch(evidence, after - before)) return true;
    if (!isSegment) return false;
    // A rare segment comes and goes. Any other count varies by about its square root.
    if (after === 0) return before < 10 && before < 0.01 * (diff.table?.left?.rows ?? 0);
    return Math.abs(after - before) < 3 * Math.sqrt(before + after);
  },
};

/** A batch may be this many times the usual one. */
const LARGEST_BATCH = 1.5;

/**
 * Each batch is a large share of a young table that is appended to. The usual batch is what its last runs added or,
 * where a run says that it wrote just the new rows, what the run before wrote.
 */
function isUsualBatch(evidence: Evidence, gain: number): boolean {
  const { before, after, diff } = evidence;
  const { rows, explanations = [] } = diff.table ?? {};
  if (gain <= 0 || !rows || rows.removed + rows.changed > 0 || diff.logic.length > 0) return false;
  if (explanations.some(({ pattern }) => pattern === 'duplicated')) return false;
  const gains = recentSteps(evidence).map(([from, to]) => to.profile!.rows - from.profile!.rows);
  const written = after.node.rowsWritten === gain ? before?.node.rowsWritten : undefined;
  return gain <= LARGEST_BATCH * (gains.length > 0 ? median(gains) : (written ?? 0));
}
