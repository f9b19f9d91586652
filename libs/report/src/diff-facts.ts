import { certainRenames, counted, formatNumber, formatPercent, listed, type TableDiff, type Work } from '#model';

// What the terminal and Markdown both say of a report. Names in it are the user's text, still to be escaped.

export const STATUS_WORDS: Record<TableDiff['status'], string> = {
  identical: 'identical',
  different: 'different',
  skipped: 'skipped',
  leftOnly: 'left only',
  rightOnly: 'right only',
  error: 'error',
};

export function keyOf({ rows }: TableDiff): string {
  if (rows === null) return '';
  return rows.mode === 'keyed' ? rows.key.join(', ') : rows.mode === 'position' ? 'position' : 'none';
}

export interface SchemaLine {
  mark: '+' | '-' | '~' | '=';
  name: string;
  detail: string;
}

const ASPECTS = {
  physicalType: 'physical type',
  logicalType: 'logical type',
  nullability: 'nullability',
  timeZone: 'time zone',
};

/** `=` marks what is no difference. */
export function schemaLines({ schema }: TableDiff): SchemaLine[] {
  const { added, removed, retyped, renamed = [], nested = [], storage = [] } = schema;
  const renameOf = (name: string): string => {
    const rename = renamed.find(({ from }) => from === name);
    return rename ? `, likely renamed to ${rename.to}` : '';
  };
  return [
    ...removed.map(({ name, type }): SchemaLine => ({ mark: '-', name, detail: type + renameOf(name) })),
    ...certainRenames(schema).map(({ from, to }): SchemaLine => ({
      mark: '~',
      name: from,
      detail: `renamed to ${to}`,
    })),
    ...retyped.map(({ name, from, to }): SchemaLine => ({ mark: '~', name, detail: `${from} → ${to}` })),
    ...nested.map(({ path, from, to }): SchemaLine => {
      if (from === null || to === null) return { mark: from === null ? '+' : '-', name: path, detail: (from ?? to)! };
      return { mark: '~', name: path, detail: `${from} → ${to}` };
    }),
    ...added.map(({ name, type }): SchemaLine => ({ mark: '+', name, detail: type })),
    ...storage.map(({ path, aspect, from, to }): SchemaLine => ({
      mark: '=',
      name: path,
      detail: `${ASPECTS[aspect]}: ${from} → ${to}`,
    })),
  ];
}

/** The columns that changed, the most changed first, each with its rows and the share that still match. */
export function changedColumns({ rows }: TableDiff): [name: string, rows: string, matching: string][] {
  if (rows === null) return [];
  return Object.entries(rows.changedByColumn)
    .sort(([, a], [, b]) => b - a)
    .map(([name, count]) => [
      name,
      counted(count, 'row'),
      `${formatPercent(1 - count / (rows.changed + rows.unchanged))} match`,
    ]);
}

const SHORTCUT_WORDS = {
  log: 'shared files',
  bytes: 'equal bytes',
  chunks: 'equal column chunks',
  hashes: 'row hashes',
};

/** What a diff of rows skipped and what it decoded, over both sides. */
export function workSummary({ shortcuts, skipped, decoded }: Work): string {
  const share = (noun: 'file' | 'row' | 'column'): string => {
    const [read, unread] = [decoded[`${noun}s`], skipped[`${noun}s`]];
    return `${unread > 0 ? `${formatNumber(read)} of ` : ''}${counted(read + unread, noun)}`;
  };
  const means =
    shortcuts.length > 0 ? `, with the help of ${listed(shortcuts.map((name) => SHORTCUT_WORDS[name]))}` : '';
  const skips =
    skipped.rows > 0
      ? `skipped ${counted(skipped.rows, 'row')}`
      : skipped.columns > 0
        ? `skipped ${counted(skipped.columns, 'column')}`
        : 'skipped nothing';
  return `Decoded ${share('column')} and ${share('row')} in ${share('file')}, and ${skips}${means}.`;
}

export function formatBytes(bytes: number): string {
  const power = Math.min(4, Math.floor(Math.log10(Math.max(bytes, 1)) / 3));
  return `${(bytes / 1000 ** power).toFixed(power === 0 ? 0 : 1)} ${['B', 'kB', 'MB', 'GB', 'TB'][power]}`;
}

export const capitalized = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);
