import { formatNumber, formatPercent, type NodeState } from '#model';
import type { Evidence, ThresholdRule } from '../rule.js';
import { columnIn, judgedColumns, namesOf, onlyGainedRows, recentSteps } from './columns.js';
import { gainedFewRows } from './small-table.js';

const NEARLY_NEVER = 0.05;
const MOSTLY = 0.5;
const LEAST_NEW_ROWS = 20;

/** The change in a column's share of NULLs, in percentage points. */
export const nullRate: ThresholdRule<string> = {
  kind: 'threshold',
  name: 'nullRate',
  defaults: { unit: 'share', warn: 0.1, fail: 0.5, direction: 'up' },
  columns: (evidence) => namesOf(judgedColumns(evidence)),
  valueOf(state, name) {
    const column = columnIn(state, name);
    return column && state.profile!.rows > 0 ? column.nulls / state.profile!.rows : undefined;
  },
  label: (column) => `the share of NULLs in ${column}`,
  format: formatPercent,
  yardstick: () => 1,
  isSlight: ({ evidence, column, before, after }) =>
    Math.abs(after - before) * evidence.after.profile!.rows < 0.5 ||
    (gainedFewRows(evidence) && onlyGainedRows(evidence, column)),
  isOrdinary({ evidence, before, after }) {
    const [was, now] = [evidence.before!.profile!.rows, evidence.after.profile!.rows];
    if (before === 0 && after === 1) return false;
    const pooled = (before * was + after * now) / (was + now);
    return Math.abs(after - before) < 4 * Math.sqrt(pooled * (1 - pooled) * (1 / was + 1 / now));
  },
  restate({ evidence, column, before }) {
    const batch = before < NEARLY_NEVER && nullBatch(evidence, column);
    if (!batch) return undefined;
    const count = `${batch.nulls === batch.rows ? 'all' : `${formatNumber(batch.nulls)} of`} ${formatNumber(batch.rows)}`;
    const message = `${column} is NULL in ${count} new rows, and was in ${formatPercent(before)} of the rows before`;
    return { after: batch.nulls / batch.rows, message };
  },
};

interface Batch {
  rows: number;
  nulls: number;
}

/** A column that goes NULL in a table that is appended to barely moves the whole table's share. */
function nullBatch(evidence: Evidence, column: string): Batch | undefined {
  const isNull = (batch?: Batch): boolean => !!batch && batch.rows > 0 && batch.nulls > MOSTLY * batch.rows;
  const batch = batchOf(evidence.before!, evidence.after, column)!;
  if (!onlyGainedRows(evidence, column) || batch.rows < LEAST_NEW_ROWS || !isNull(batch)) return undefined;
  return recentSteps(evidence).some(([from, to]) => isNull(batchOf(from, to, column))) ? undefined : batch;
}

function batchOf(from: NodeState, to: NodeState, name: string): Batch | undefined {
  const [was, now] = [columnIn(from, name), columnIn(to, name)];
  return was && now && { rows: to.profile!.rows - from.profile!.rows, nulls: now.nulls - was.nulls };
}
