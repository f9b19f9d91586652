import { formatNumber, type Row, type TableDiff } from '#model';
import { changedColumns, schemaLines, workSummary } from '../diff-facts.js';
import { rtolHints } from '../settings-facts.js';
import { cellPairText, cellText } from '../terminal/text.js';
import { code, plain, table } from './blocks.js';

const MAX_COLUMNS = 12;

/** What differs between two tables, as blocks that may be empty. */
export function tableEvidence(diff: TableDiff): string[] {
  const { samples, warnings, error, skippedReason, explanations, rows } = diff;
  const changes = samples.changed.flatMap(({ key, before, after }) =>
    Object.keys(after).map((name) => [keyText(key), name, ...cellPairText(before[name], after[name])].map(code)),
  );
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
    rowTable('removed', samples.removed),
    rowTable('added', samples.added),
  ];
}

function rowTable(title: string, rows: Row[]): string {
  const names = Object.keys(rows[0] ?? {}).slice(0, MAX_COLUMNS);
  return table(
    [title, ...names.map(code)],
    rows.map((row) => ['', ...names.map((name) => code(cellText(row[name])))]),
  );
}

const keyText = (key: Row): string =>
  Object.entries(key)
    .map(([name, cell]) => `${name}=${cellText(cell)}`)
    .join(' ');
