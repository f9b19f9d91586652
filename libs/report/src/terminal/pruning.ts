import { counted, formatNumber, listed, type PruneReport } from '#model';
import { printable } from './text.js';

export function pruningText(report: PruneReport): string[] {
  const { runs, snapshots, findings, incidents, comparisons, events, files, bytes } = report;
  const parts = [
    runs && counted(runs, 'run'),
    snapshots && `the rows of ${counted(snapshots, 'snapshot')}`,
    findings && counted(findings, 'resolved finding'),
    incidents && counted(incidents, 'resolved incident'),
    comparisons && counted(comparisons, 'comparison'),
    events && counted(events, 'unread event'),
    files && `${counted(files, 'stored file')} (${formatNumber(bytes / 1e6)} MB)`,
  ].filter((part) => part !== 0);
  const advice = 'Name the config with --config, or check a run first.';
  const notes = report.skipped
    ? [`Left alone, as no retention is known: ${printable(listed(report.skipped))}. ${advice}`]
    : [];
  if (parts.length === 0) return ['Nothing to prune.', ...notes];
  return [`${report.dryRun ? 'Would remove' : 'Removed'} ${listed(parts, parts.length)}.`, ...notes];
}
