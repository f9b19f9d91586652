import {
  columnChangesOf,
  counted,
  formatDuration,
  formatNumber,
  formatPercent,
  listed,
  passes,
  rankOf,
  totalsOfTables,
  type DiffReport,
  type TableDiff,
} from '#model';
import { formatBytes, schemaLines, STATUS_WORDS, type SchemaLine } from './diff-facts.js';

// What the terminal, Markdown and the page all say of a dataset. Names in it are the user's text, still to be escaped.

export interface Verdict {
  word: 'passed' | 'failed' | 'error';
  /** Each a sentence without its full stop, the gravest first, with the tables that it is about. */
  reasons: { text: string; tables: string[] }[];
}

/** Why the command exits as it does. */
export function datasetVerdict(report: DiffReport): Verdict {
  const { status, tables, findings, options } = report;
  const reason = (names: string[], one: string, many = one): Verdict['reasons'] =>
    names.length > 0
      ? [{ text: `${counted(names.length, 'table')} ${names.length === 1 ? one : many}`, tables: names }]
      : [];
  const having = (wanted: TableDiff['status']): string[] =>
    tables.filter((table) => table.status === wanted).map(({ name }) => name);
  const failOn = options.failOn ?? 'fail';
  const grave = new Set(findings?.filter(({ severity }) => rankOf(severity) >= rankOf(failOn)).map(({ node }) => node));
  if (passes(report)) {
    const differing = reason(having('different'), 'differs, and no finding reaches', 'differ, and no finding reaches');
    const identical =
      tables.length === 1 ? 'The table is identical' : `All ${counted(tables.length, 'table')} are identical`;
    const reasons = differing.map((one) => ({ ...one, text: `${one.text} "${failOn}"` }));
    return { word: 'passed', reasons: reasons.length > 0 ? reasons : [{ text: identical, tables: [] }] };
  }
  return {
    word: status === 'error' ? 'error' : 'failed',
    reasons: [
      ...reason(having('error'), 'could not be compared'),
      ...(findings
        ? reason([...grave], 'breaks the rules', 'break the rules')
        : reason(having('different'), 'differs', 'differ')),
      ...reason(having('leftOnly'), 'is only on the left', 'are only on the left'),
      ...reason(having('rightOnly'), 'is only on the right', 'are only on the right'),
      ...reason(having('skipped'), 'was skipped', 'were skipped'),
    ],
  };
}

export const reasonText = ({ text, tables }: Verdict['reasons'][number], most = 20): string =>
  tables.length > 0 ? `${text}: ${listed(tables, most)}` : text;

export const OVERVIEW_TITLES = [
  'table',
  'verdict',
  'key',
  'left cols',
  'cols +/~/-',
  'left rows',
  'rows +/~/-',
  '% of left rows',
  'size',
  'size change',
  'time',
];

/** A table's line in a dataset's overview, after its name, verdict and key. */
export function overviewFigures(diff: TableDiff): string[] {
  const { left, right, schema, rows, durationMs } = diff;
  const triple = (counts: Record<Kind, number>, format = formatNumber): string =>
    KINDS.map((kind, index) => `${'+~-'[index]}${format(counts[kind])}`).join(' ');
  return [
    left ? formatNumber(left.columns.length) : '',
    left && right ? triple(columnChangesOf(schema)) : '',
    left ? formatNumber(left.rows) : '',
    rows ? triple(rows) : '',
    rows && left?.rows ? triple(rows, (count) => formatPercent(count / left.rows)) : '',
    ...sizeFigures(diff),
    durationMs === undefined ? '' : formatDuration(durationMs),
  ];
}

/** Such as `2.0 kB → 2.1 kB`, and `+100 B (+5%)`. A database's table has no size. */
export function sizeFigures({ left, right }: TableDiff): [sizes: string, change: string] {
  const [before, after] = [left?.bytes ?? 0, right?.bytes ?? 0];
  const sizes = [before, after].filter(Boolean).map(formatBytes).join(' → ');
  return [sizes, before && after ? netChange(before, after, formatBytes) : ''];
}

const KINDS = ['added', 'changed', 'removed'] as const;
type Kind = (typeof KINDS)[number];

/** Such as `Tables` and `3 identical, 2 different`. From the tables, as an older report's own totals have less. */
export function datasetTotals({ tables }: DiffReport): [title: string, text: string][] {
  if (tables.length === 0) return [];
  const totals = totalsOfTables(tables);
  const { left, right, columns } = totals;
  const statuses = Object.entries(STATUS_WORDS).flatMap(([status, word]) => {
    const count = totals.tables[status as TableDiff['status']];
    return count > 0 ? `${formatNumber(count)} ${word}` : [];
  });
  const uncompared = tables.filter(({ rows }) => !rows);
  const unseenRows = totalsOfTables(uncompared).left.rows;
  const base = left.rows - unseenRows;
  const tolerated = tables.reduce((sum, { rows }) => sum + (rows?.withinTolerance ?? 0), 0);
  const changes = [
    ...KINDS.map(
      (kind) => `${formatNumber(totals[kind])} ${kind}${base > 0 ? ` (${formatPercent(totals[kind] / base)})` : ''}`,
    ),
    ...(tolerated > 0 ? [`${formatNumber(tolerated)} within tolerance`] : []),
  ];
  const fromTo = (part: 'rows' | 'bytes', format: (size: number) => string): string =>
    `${format(left[part])} → ${format(right[part])}, ${netChange(left[part], right[part], format)}`;
  const lines: [string, string | false][] = [
    ['Tables', statuses.join(', ')],
    ['Rows', fromTo('rows', formatNumber)],
    [
      'Row changes',
      uncompared.length < tables.length && `${changes.join(', ')}, of ${counted(base, 'left row')} compared`,
    ],
    [
      'Rows not compared',
      uncompared.length > 0 && `${counted(uncompared.length, 'table')}, with ${counted(unseenRows, 'left row')}`,
    ],
    ['Columns', KINDS.map((kind) => `${formatNumber(columns[kind])} ${kind}`).join(', ')],
    ['Size', left.bytes > 0 && right.bytes > 0 && fromTo('bytes', formatBytes)],
  ];
  return lines.flatMap(([title, text]) => (text ? [[title, text]] : []));
}

export function costText({ durationMs, peakMemoryBytes }: DiffReport): string {
  return `${formatDuration(durationMs)}, peak memory ${formatBytes(peakMemoryBytes)}`;
}

/** Every change of a schema that is a difference, with its table. */
export function schemaChangesOf({ tables }: DiffReport): (SchemaLine & { table: string })[] {
  return tables.flatMap((diff) =>
    schemaLines(diff).flatMap((line) => (line.mark === '=' ? [] : { ...line, table: diff.name })),
  );
}

/** For two versions of a table: `Net change: +2 rows, -1 file, +1.2 kB.` */
export function netChangeLines({ left, right }: TableDiff): string[] {
  if (!left || !right || left.version === null || right.version === null) return [];
  const parts = [
    signed(right.rows - left.rows, (count) => counted(count, 'row')),
    signed(right.files - left.files, (count) => counted(count, 'file')),
    signed(right.bytes - left.bytes, formatBytes),
  ];
  return [`Net change: ${parts.join(', ')}.`];
}

function netChange(before: number, after: number, format: (size: number) => string): string {
  const share = before > 0 ? ` (${signed((after - before) / before, formatPercent)})` : '';
  return `${signed(after - before, format)}${share}`;
}

const signed = (change: number, format: (size: number) => string): string =>
  `${change < 0 ? '-' : '+'}${format(Math.abs(change))}`;
