import { counted, runLabel, type Acceptance, type Page, type RunSummary } from '#model';
import { STATUS_TONES } from './run-diff.js';
import { aligned, printable, timeText, type Paint } from './text.js';

export function runsText({ items, next }: Page<RunSummary>, paint: Paint): string[] {
  if (items.length === 0) return ['No runs yet. "driftline check" records one.'];
  const header = ['run', 'started (UTC)', 'status', 'summary'].map((title) => paint.dim(title));
  const rows = items.map((run) => [
    printable(runLabel(run)),
    timeText(run.startedAt),
    paint[STATUS_TONES[run.status]](run.status) + (run.accepted ? ', accepted' : ''),
    printable(run.summary),
  ]);
  return [...aligned([header, ...rows]), ...(next ? [paint.dim(`For older runs, add --cursor ${next}`)] : [])];
}

export function acceptanceText({ run, resolved }: Acceptance, paint: Paint): string[] {
  const findings = resolved.length > 0 ? `${counted(resolved.length, 'finding')} resolved` : 'No finding resolved';
  return [`Accepted ${paint.bold(printable(runLabel(run)))}. ${findings}, and later runs can be compared with it.`];
}
