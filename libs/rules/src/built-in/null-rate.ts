import { formatNumber, formatPercent } from '#model';
import type { ThresholdRule } from '../rule.js';
import { columnIn, judgedColumns, namesOf, onlyGainedRows } from './columns.js';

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
    return column && state.profile?.rows ? column.nulls / state.profile.rows : undefined;
  },
  label: (column) => `the share of NULLs in ${column}`,
  format: formatPercent,
  yardstick: () => 1,
  // A column that goes NULL in a table that is appended to barely moves the whole table's share.
  restate({ evidence, column, before, after }) {
    const [was, now] = [evidence.before?.profile?.rows ?? 0, evidence.after.profile?.rows ?? 0];
    const [rows, nulls] = [now - was, Math.round(after * now - before * was)];
    const isTelling = before < NEARLY_NEVER && rows >= LEAST_NEW_ROWS && nulls > MOSTLY * rows;
    if (!isTelling || !onlyGainedRows(evidence, column)) return undefined;
    const count = `${nulls === rows ? 'all' : `${formatNumber(nulls)} of`} ${formatNumber(rows)}`;
    const message = `${column} is NULL in ${count} new rows, and was in ${formatPercent(before)} of the rows before`;
    return { after: nulls / rows, message };
  },
};
