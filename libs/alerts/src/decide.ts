import type { DeliveryRecord, FindingRecord, IncidentRecord, SilenceRecord } from '#history';
import { isCovered, kindOf, rankOf, worstOf } from '#model';
import type { AlertKind, Finding, RouteFilter, Severity } from '#model';

export interface Situation {
  incident: IncidentRecord;
  findings: readonly FindingRecord[];
  silences: readonly SilenceRecord[];
  filters: readonly RouteFilter[];
  /** The messages that are already planned for this incident and route, in order. */
  planned: readonly Pick<DeliveryRecord, 'alert' | 'told'>[];
  /** An incident that resolved earlier, untold, is history. */
  newsSince: string;
  /** For a pipeline's part in another's incident: that one, and the messages that the route has of it. */
  upstream?: Pick<Situation, 'incident' | 'planned'>;
}

export interface Message {
  kind: AlertKind;
  severity: Severity;
  revision: number;
  /** All that the route hears of. */
  findings: Finding[];
  /** Those that it has not heard of, or not as so grave. */
  news: Finding[];
}

/** What a route has yet to hear of an incident, in order. With those messages planned, the answer is none. */
export function messagesDue(situation: Situation, now: Date): Message[] {
  const { incident, planned, newsSince } = situation;
  const last = planned.at(-1)?.alert;
  if (last?.type === 'driftline.incident.resolved') return [];
  const findings = audibleFindings(situation, now);
  const news = findings.filter((finding) => planned.every((message) => isNewsAfter(message, finding)));
  const severity = worstOf(last ? [last, ...findings] : findings);
  if (severity === undefined || (last === undefined && isKnownUpstream(situation, severity))) return [];

  const due: Message[] = [];
  const state = { severity, revision: last?.revision ?? 0, findings };
  if (news.length > 0 && (incident.resolvedAt === null || incident.resolvedAt >= newsSince)) {
    if (last === undefined) due.push({ ...state, kind: 'opened', news });
    else if (severity !== last.severity) due.push({ ...state, kind: 'escalated', news });
    // Those whom another pipeline's fault impacts can do nothing about its details.
    else if (!incident.upstreamId) due.push({ ...state, kind: 'updated', revision: state.revision + 1, news });
  }
  const told = due[0] ?? last;
  if (incident.resolvedAt !== null && told) {
    due.push({ kind: 'resolved', severity: told.severity, revision: told.revision ?? 0, findings, news: [] });
  }
  return due;
}

/** An owner who has heard of a fault where it began need not hear of it again from another pipeline of theirs. */
function isKnownUpstream({ incident, upstream }: Situation, severity: Severity): boolean {
  if (!upstream || incident.owner === null || incident.owner !== upstream.incident.owner) return false;
  // The change then stays, and has to be accepted here too.
  if (upstream.incident.resolution === 'accepted') return false;
  return upstream.planned.some(({ alert }) => rankOf(alert.severity) >= rankOf(severity));
}

/** What a message leaves a route knowing. */
export function toldBy({ findings }: Message): Record<string, Severity> {
  const gravestLast = findings.toSorted((a, b) => rankOf(a.severity) - rankOf(b.severity));
  return Object.fromEntries(gravestLast.map((finding) => [kindOf(finding), finding.severity]));
}

function isNewsAfter({ alert, told }: Situation['planned'][number], finding: Finding): boolean {
  const heard = told ? told[kindOf(finding)] : alert.findings.find(({ id }) => id === finding.id)?.severity;
  return rankOf(finding.severity) > rankOf(heard);
}

/** An open incident is its open findings. A resolved one is all of them, each as it stood when it resolved. */
function audibleFindings({ incident, findings, filters, silences }: Situation, now: Date): Finding[] {
  return findings
    .filter(({ resolvedAt }) => incident.resolvedAt !== null || resolvedAt === null)
    .filter((record) => filters.some((filter) => passes(filter, record, incident)))
    .filter((record) => !isSilenced(record, silences, now))
    .map(({ finding }) => finding);
}

function passes(filter: RouteFilter, record: FindingRecord, { owner }: IncidentRecord): boolean {
  return (
    rankOf(record.severity) >= rankOf(filter.minSeverity) &&
    (['pipeline', 'environment', 'rule'] as const).every((key) => filter[key]?.includes(record[key]) ?? true) &&
    (filter.owner?.some((name) => name === owner) ?? true)
  );
}

export function isSilenced(record: FindingRecord, silences: readonly SilenceRecord[], now: Date): boolean {
  const time = record.resolvedAt ?? now.toISOString();
  return silences.some((silence) => time < silence.until && isCovered(silence, record, record.finding));
}
