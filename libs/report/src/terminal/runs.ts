import {
  counted,
  DEFAULT_ENVIRONMENT,
  findingLabel,
  runLabel,
  type Acceptance,
  type IncidentDetail,
  type Page,
  type RunSummary,
} from '#model';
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

export function incidentsText({ items, next }: Page<IncidentDetail>, paint: Paint): string[] {
  if (items.length === 0) return ['No incident is open.'];
  const lines = items.flatMap(({ id, pipeline, environment, severity, owner, openedAt, summary, findings }) => {
    const place = environment === DEFAULT_ENVIRONMENT ? pipeline : `${pipeline} in ${environment}`;
    const facts = [place, `open since ${timeText(openedAt)} UTC`, ...(owner ? [owner] : [])].join(', ');
    const rows = findings.map((one) => [
      `  finding ${one.id}`,
      paint[STATUS_TONES[one.severity]](one.severity),
      printable(findingLabel(one)),
    ]);
    return [
      `${paint.bold(`incident ${id}`)}  ${paint[STATUS_TONES[severity]](severity)}  ${printable(facts)}`,
      `  ${printable(summary)}`,
      ...aligned(rows),
      '',
    ];
  });
  const more = next ? [`For older incidents, add --cursor ${next}`] : [];
  return [
    ...lines,
    ...[...more, 'If a change was meant: driftline accept --incident ID, or --finding ID'].map((line) =>
      paint.dim(line),
    ),
  ];
}

/** `part` names the incident or the finding, where it was no run that was accepted. */
export function acceptanceText({ run, resolved }: Acceptance, paint: Paint, part?: string): string[] {
  const label = printable(runLabel(run));
  const findings = resolved.length > 0 ? `${counted(resolved.length, 'finding')} resolved` : 'No finding resolved';
  if (part === undefined)
    return [`Accepted ${paint.bold(label)}. ${findings}, and later runs can be compared with it.`];
  if (resolved.length === 0) return [`The ${printable(part)} has already resolved in ${printable(run.pipeline)}.`];
  const rest = run.accepted
    ? `, and later runs can be compared with ${label}`
    : `. The rest of ${label} is not accepted`;
  return [`Accepted ${paint.bold(printable(part))}. ${findings}${rest}.`];
}
