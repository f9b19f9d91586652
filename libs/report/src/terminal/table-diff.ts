import { counted, type TableDiff, type TableSide } from '#model';
import { shellWord } from '../command-line.js';
import { netChangeLines } from '../dataset-facts.js';
import { formatBytes, STATUS_WORDS, workSummary } from '../diff-facts.js';
import { settingsLines } from '../settings-facts.js';
import { countLines, tableEvidence } from './table-evidence.js';
import { aligned, badge, indented, printable, spaced, type Paint } from './text.js';

export const TABLE_TONES = {
  identical: 'green',
  different: 'red',
  skipped: 'yellow',
  leftOnly: 'yellow',
  rightOnly: 'yellow',
  error: 'red',
} as const;

/** One table's diff: the verdict and the counts, then the evidence. */
export function tableDiffText(diff: TableDiff, paint: Paint): string[] {
  const { name, status, rows, error, skippedReason, warnings } = diff;
  const reason = error?.message ?? skippedReason;
  const sides = (['left', 'right'] as const).flatMap((side) =>
    diff[side] ? [[paint.dim(side), ...sideCells(diff[side])]] : [],
  );
  return spaced(
    [
      `${badge(STATUS_WORDS[status], TABLE_TONES[status], paint)}  ${paint.bold(printable(name))}`,
      ...countLines(rows, paint),
      ...netChangeLines(diff),
      ...keylessLines(diff, paint),
      ...settingsLines([diff]).map((line) => paint.dim(printable(line))),
      ...(reason ? [printable(reason)] : []),
    ],
    warnings.map(({ message }) => `${paint.yellow('warning')}  ${printable(message)}`),
    indented([...aligned(sides, 'llrrrr'), ...(diff.work ? [paint.dim(workSummary(diff.work))] : [])]),
    tableEvidence(diff, paint),
  );
}

function keylessLines({ rows, status }: TableDiff, paint: Paint): string[] {
  const { multiplicityChanged, suggestedKey } = rows ?? {};
  const flags = suggestedKey?.map((column) => `--key ${shellWord(column)}`).join(' ');
  return [
    ...(multiplicityChanged ? [`${counted(multiplicityChanged, 'distinct row')} changed in number of copies`] : []),
    ...(flags && status === 'different'
      ? [paint.dim(printable(`To see which values changed, add ${flags}, which is unique on both sides.`))]
      : []),
  ];
}

function sideCells({ uri, version, rows, columns, rowGroups, bytes }: TableSide): string[] {
  return [
    printable(version === null ? uri : `${uri}@v${version}`),
    counted(rows, 'row'),
    counted(columns.length, 'column'),
    rowGroups === undefined ? '' : counted(rowGroups, 'row group'),
    bytes > 0 ? formatBytes(bytes) : '',
  ];
}
