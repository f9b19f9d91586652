import { formatNumber, type TableDiff } from '#model';
import { changedColumns, schemaLines, workSummary } from '../diff-facts.js';
import { rtolHints } from '../settings-facts.js';
import { sampleText } from '../values/sample-text.js';
import { code, plain, table } from './blocks.js';

const MAX_COLUMNS = 12;

/** What differs between two tables, as blocks that may be empty. */
export function tableEvidence(diff: TableDiff): string[] {
  const { warnings, error, skippedReason, explanations, rows } = diff;
  const samples = sampleText(diff);
  const changes = samples.changed.flatMap(({ key, fields }) => fields.map((field) => [key, ...field].map(code)));
  const remarks = [
    error?.message,
    skippedReason,
    ...[...explanations, ...warnings].map(({ message }) => message),
    ...rtolHints(diff),
  ];
  return [
    remarks.flatMap((remark) => (remark ? `- ${code(remark)}` : [])).join('\n'),
    diff.work ? workSummary(diff.work) : '',
    rows?.withinTolerance ? `Rows within tolerance: ${formatNumber(rows.withinTolerance)}` : '',
    table(
      ['', 'column', 'type'],
      schemaLines(diff).map(({ mark, name, detail }) => [mark, name, detail].map(code)),
    ),
    table(
      ['column', 'changed', ''],
      changedColumns(diff).map(([name, count, matching]) => [code(name), count, plain(matching)]),
    ),
    table(['key', 'column', 'before', 'after'], changes),
    rowTable('removed', samples.columns, samples.removed),
    rowTable('added', samples.columns, samples.added),
  ];
}

function rowTable(title: string, columns: string[], rows: string[][]): string {
  const shown = (cells: string[]): string[] => cells.slice(0, MAX_COLUMNS).map(code);
  return table(
    [title, ...shown(columns)],
    rows.map((row) => ['', ...shown(row)]),
  );
}
