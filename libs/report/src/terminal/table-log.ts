import { formatNumber, runLabel, type Operation, type Page, type SnapshotSummary } from '#model';
import { aligned, printable, timeText, type Paint } from './text.js';

const MAX_METRICS = 4;

export function versionsText({ items, next }: Page<Operation>, paint: Paint): string[] {
  if (items.length === 0) return ['The table has no commit to list.'];
  const rows = items.map((commit) => [
    `v${commit.version}`,
    timeText(commit.timestamp),
    printable(commit.operation ?? ''),
    metricsText(commit),
  ]);
  return listText(['version', 'time (UTC)', 'operation', 'metrics'], rows, next, paint);
}

export function snapshotsText({ items, next }: Page<SnapshotSummary>, paint: Paint): string[] {
  if (items.length === 0)
    return ['This is not a Delta or Iceberg table, and it has no snapshots. "driftline check" takes them.'];
  const lines = items.map(({ run, node, timestamp, rows }) => [
    printable(runLabel(run)),
    printable(node),
    timeText(timestamp),
    rows === null ? '' : formatNumber(rows),
  ]);
  return listText(['run', 'node', 'started (UTC)', 'rows'], lines, next, paint, 'lllr');
}

/** What fits on a line of the dozens that a MERGE has: counts of rows first, then of files, and no zeros, timings or totals. */
export function metricsText({ metrics = {} }: Operation): string {
  const rank = (name: string): number =>
    /rows|records|deletes/i.test(name)
      ? /source|copied|output/i.test(name)
        ? 1
        : 0
      : /files(?!-size)/i.test(name)
        ? 2
        : 3;
  const telling = Object.entries(metrics)
    .filter(([name, amount]) => amount !== 0 && !/time|duration|^total-/i.test(name))
    .sort(([a], [b]) => rank(a) - rank(b))
    .map(([name, amount]) => `${printable(name)}=${formatNumber(amount)}`);
  return [...telling.slice(0, MAX_METRICS), ...(telling.length > MAX_METRICS ? ['…'] : [])].join(' ');
}

function listText(titles: string[], rows: string[][], next: string | null, paint: Paint, aligns?: string): string[] {
  const more = next === null ? [] : [paint.dim(`For older ones, add --cursor ${next}`)];
  return [...aligned([titles.map((title) => paint.dim(title)), ...rows], aligns), ...more];
}
