import type { Options } from 'csv-stringify';
import type { DiffReport, TableDiff } from '#model';
import { keyOf, schemaLines } from './diff-facts.js';
import { rtolHints, settingsLines } from './settings-facts.js';

/**
 * How Driftline writes CSV. Null is an empty field and empty text is `""`. Text that a spreadsheet would run as a
 * formula gets a leading apostrophe; a negative number is no formula.
 */
export const CSV_OPTIONS: Options = {
  record_delimiter: 'windows',
  quoted_match: /[\r\n]/,
  cast: {
    string: (value) => ({ value, escape_formulas: !/^-\d+(\.\d+)?(e[+-]?\d+)?$/.test(value), quoted_empty: true }),
    boolean: String,
  },
};

const COUNTS = ['leftRows', 'rightRows', 'added', 'removed', 'changed', 'unchanged', 'withinTolerance'] as const;
const COLUMNS = ['table', 'record', 'status', 'key', ...COUNTS, 'column', 'before', 'after', 'message'] as const;
type Line = Partial<Record<(typeof COLUMNS)[number], unknown>>;

const SCHEMA_STATUSES = { '+': 'added', '-': 'removed', '~': 'changed', '=': 'storage' };

/** The header, then a line for each table, each followed by what is known of it but its rows. `record` says which kind a line is. */
export function diffReportRecords({ tables, findings = [], error }: DiffReport): unknown[][] {
  const lines: Line[] = [
    ...(error ? [{ record: 'report', status: 'error', message: error.message }] : []),
    ...tables.flatMap((diff) => linesOf(diff).map((line) => ({ table: diff.name, ...line }))),
    ...findings.map(({ node, severity, ...rest }) => ({ ...rest, table: node, record: 'finding', status: severity })),
  ];
  return [[...COLUMNS], ...lines.map((line) => COLUMNS.map((column) => line[column]))];
}

function linesOf(diff: TableDiff): Line[] {
  const { status, left, right, rows, warnings, error, skippedReason } = diff;
  const sizes = { leftRows: left?.rows, rightRows: right?.rows };
  return [
    { ...rows, ...sizes, record: 'table', status, key: keyOf(diff) || null, message: error?.message ?? skippedReason },
    ...settingsLines([diff]).map((message) => ({ record: 'settings', message })),
    ...rtolHints(diff).map((message) => ({ record: 'hint', message })),
    ...diff.explanations.map(({ pattern, column, message }) => ({
      record: 'explanation',
      status: pattern,
      column,
      message,
    })),
    ...warnings.map(({ code, message }) => ({ record: 'warning', status: code, message })),
    ...schemaLines(diff).map(({ mark, name, detail }) => ({
      record: 'schema',
      status: SCHEMA_STATUSES[mark],
      column: name,
      message: detail,
    })),
    ...Object.entries(rows?.changedByColumn ?? {}).map(([column, changed]) => ({ record: 'column', column, changed })),
  ];
}
