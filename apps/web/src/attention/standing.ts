import { formatDuration, type AttentionRow, type AttentionStatus } from '#model';
import { timeText } from '../parts/time.js';

export const PRESSING: AttentionStatus[] = ['fail', 'error', 'stopped', 'warn'];

/** Why a pipeline is not running, where it is not. */
export function absenceOf({ status, lastRun, usualGapMs, overdueAt }: AttentionRow): string | undefined {
  if (status === 'retired') return 'It was meant to stop.';
  if (!lastRun) return 'The config lists it, and it has never run.';
  if (status !== 'stopped' && !(overdueAt && Date.parse(overdueAt) < Date.now())) return undefined;
  const habit =
    usualGapMs === null ? '' : ` It usually runs every ${formatDuration(usualGapMs).replace(' ', '\u00a0')}.`;
  return `No run since ${timeText(lastRun.startedAt)}.${habit}`;
}
