import { counted, DEFAULT_ENVIRONMENT, type Alert, type Resolution } from '#model';

export const RESOLUTION_WORDS: Record<Resolution, string> = {
  mended: 'a later run no longer raises it',
  accepted: 'the change was accepted',
  adopted: 'the change has become the baseline, and was not seen to be mended',
  moved: 'it was traced to another incident',
  removed: 'the node left the pipeline',
};

export const LINK_WORDS = 'Open the incident';
const SHOWN_FINDINGS = 5;

/** What a person reads around an alert's summary, in any channel. All of it may hold users' text. */
export function partsOf(alert: Alert): { lead: string; evidence: string[]; findings: string[]; facts: string } {
  const owner = alert.owner === null ? [] : [`owner ${alert.owner}`];
  return {
    lead: leadOf(alert),
    evidence: alert.evidence ?? [],
    findings: alert.resolution === null ? findingLines(alert, SHOWN_FINDINGS) : [],
    facts: [`run ${alert.runId}`, ...owner, `incident ${alert.incidentId}`].join(' · '),
  };
}

export function whereOf({ pipeline, environment }: Alert): string {
  return environment === DEFAULT_ENVIRONMENT ? pipeline : `${pipeline} (${environment})`;
}

function leadOf(alert: Alert): string {
  const { type, severity, resolution } = alert;
  const where = whereOf(alert);
  if (resolution === 'adopted' || resolution === 'moved')
    return `⚪ ${where}: closed, as ${RESOLUTION_WORDS[resolution]}.`;
  if (resolution !== null) return `✅ ${where}: resolved, as ${RESOLUTION_WORDS[resolution]}.`;
  if (type === 'driftline.incident.escalated') return `🔴 ${where} now fails.`;
  if (type === 'driftline.incident.updated') return `${severity === 'fail' ? '🔴' : '🟡'} ${where} has a new finding.`;
  return severity === 'fail' ? `🔴 ${where} fails.` : `🟡 ${where} has a warning.`;
}

export function findingLines({ findings, findingCount }: Alert, most = findings.length): string[] {
  const lines = findings.slice(0, most).map(({ severity, node, message }) => `${severity} · ${node}: ${message}`);
  const others = findingCount - lines.length;
  return others > 0 ? [...lines, `and ${counted(others, 'more finding')}`] : lines;
}

/** At most `most` UTF-16 units, with no character cut in two. */
export function clipped(text: string, most: number): string {
  return text.length <= most ? text : `${text.slice(0, most - 1).replace(/[\ud800-\udbff]$/, '')}…`;
}
