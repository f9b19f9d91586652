import type { IncidentRecord } from '#history';
import { fragmentOf, rankOf, runPathOf, type Alert, type RunDiff } from '#model';
import { causeAt, commandLine, evidenceLines } from '#report';
import { toldBy, type Message } from './decide.js';
import { digestOf, type Route } from './routes.js';
import { clipped } from './wording.js';

// Standard Webhooks advises bodies under 20 kB.
const MAX_FINDINGS = 20;
const MAX_EVIDENCE_LINES = 12;
const MAX_EVIDENCE_CHARACTERS = 240;
const MAX_MESSAGE_CHARACTERS = 500;
const MAX_SUMMARY_CHARACTERS = 2000;

export interface Evidence {
  publicUrl: string | undefined;
  /** Of the latest run that raised the incident. */
  baselineId: string | null;
  report: RunDiff | null;
  table: string | null;
}

export function alertOf(
  route: Route,
  incident: IncidentRecord,
  message: Message,
  evidence: Evidence,
  now: Date,
): Alert {
  const { kind, severity, revision, findings } = message;
  const news = new Set(message.news);
  const { pipeline, environment, source, owner, openedAt, lastRun } = incident;
  const linkTo = (path: string): string | null => (evidence.publicUrl === undefined ? null : evidence.publicUrl + path);
  const incidentId = incident.upstreamId ?? incident.id;
  const changedAt = incident.resolvedAt ?? now.toISOString();
  const ordered = findings.toSorted(
    (a, b) => Number(news.has(b)) - Number(news.has(a)) || rankOf(b.severity) - rankOf(a.severity),
  );
  // The incident's own summary may be the one that the route has already read.
  const lead = kind === 'updated' ? ordered.slice(0, 1).map(({ node, message }) => `New in ${node}: ${message}`) : [];
  const summary = [
    ...lead.map((text) => clipped(text, MAX_MESSAGE_CHARACTERS).replace(/(?<![.!?…])$/, '.')),
    incident.summary,
  ];
  const lines = kind === 'resolved' || !evidence.report ? [] : evidenceLines(causeAt(evidence.report, source));
  const shown = lines.slice(0, MAX_EVIDENCE_LINES).map((line) => clipped(line, MAX_EVIDENCE_CHARACTERS));
  return {
    id: `msg_${digestOf([route.id, incident.id, kind, revision, toldBy(message)])}`,
    type: `driftline.incident.${kind}`,
    timestamp: kind === 'opened' ? openedAt : changedAt,
    incidentId,
    ...(revision > 0 && { revision }),
    summary: clipped(summary.join(' '), MAX_SUMMARY_CHARACTERS),
    ...(shown.length > 0 && { evidence: shown }),
    severity,
    pipeline,
    environment,
    source,
    owner,
    table: evidence.table,
    runId: lastRun,
    openedAt,
    resolution: kind === 'resolved' ? incident.resolution : null,
    url: linkTo(runPathOf({ pipeline, environment, id: lastRun })),
    pageUrl: linkTo(`/${fragmentOf({ view: 'incident', incident: incidentId })}`),
    command: commandOf(incident, evidence),
    findings: ordered.slice(0, MAX_FINDINGS).map((finding) => ({
      id: finding.id,
      rule: finding.rule,
      severity: finding.severity,
      node: finding.node,
      column: finding.column,
      message: clipped(finding.message, MAX_MESSAGE_CHARACTERS),
    })),
    findingCount: findings.length,
  };
}

function commandOf({ pipeline, environment, lastRun }: IncidentRecord, { baselineId }: Evidence): string {
  const words =
    baselineId === null ? ['runs', pipeline] : ['compare', `${pipeline}/${baselineId}`, `${pipeline}/${lastRun}`];
  return commandLine(words, environment);
}
