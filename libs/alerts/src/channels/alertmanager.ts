import type { Alert } from '#model';
import { findingLines, RESOLUTION_WORDS } from '../wording.js';
import { overHttp, type HttpChannel } from './http.js';

const PATH = '/api/v2/alerts';

// Alertmanager ends an alert at its `endsAt`, by default minutes after it last heard of it. With no server, the next
// word may come only with next month's check, so the end is put far off and the resolution brings it forward.
const FIRING_MS = 365 * 86_400_000;

/** API v2. Alertmanager keeps its alerts in memory, so reminders bring them back after a restart. */
export const alertmanager: HttpChannel = overHttp({
  takes: ['headers'],
  spacingMs: 0,
  remindEveryMs: 60_000,
  request(alert, endpoint, now, isReminder) {
    const url = new URL(endpoint.url);
    const base = url.pathname.replace(/\/+$/, '');
    url.pathname = base.endsWith(PATH) ? base : base + PATH;
    const alerts =
      alert.resolution === null ? [postable(alert, new Date(now.getTime() + FIRING_MS).toISOString())] : ending(alert);
    // Labels are an alert's identity, and only a new alert is passed on, so each message replaces the alert before it.
    // A reminder leaves that one out, or its end would be passed on again.
    const replaced = isReminder ? [] : replacedBy(alert).flatMap(ending);
    return { url, body: JSON.stringify([...alerts, ...replaced]) };
  },
});

function replacedBy(alert: Alert): Alert[] {
  if (alert.type === 'driftline.incident.escalated') return [{ ...alert, severity: 'warn' }];
  return alert.type === 'driftline.incident.updated' ? [{ ...alert, revision: (alert.revision ?? 1) - 1 }] : [];
}

/**
 * Alertmanager merges alerts that overlap. If the new end is still to come by its own clock, the far one wins. An alert
 * of no length overlaps nothing, and so clears the far end first.
 */
function ending(alert: Alert): object[] {
  return [alert.openedAt, alert.timestamp].map((endsAt) => postable(alert, endsAt));
}

function postable(alert: Alert, endsAt: string): object {
  const { pipeline, environment, source, owner, incidentId, summary, command, resolution, openedAt } = alert;
  const url = alert.pageUrl ?? alert.url;
  return {
    labels: {
      alertname: 'DriftlineIncident',
      pipeline,
      environment,
      node: source,
      incident_id: incidentId,
      severity: alert.severity,
      ...(alert.revision ? { revision: String(alert.revision) } : {}),
      ...(owner !== null && { owner }),
    },
    annotations: {
      summary,
      ...(alert.evidence && { evidence: alert.evidence.join('\n') }),
      description: findingLines(alert).join('\n'),
      command,
      ...(resolution !== null && { resolution: RESOLUTION_WORDS[resolution] }),
    },
    // An end before the start is refused, and the two may come from different machines' clocks.
    startsAt: openedAt < endsAt ? openedAt : endsAt,
    endsAt,
    // One that is no URL would have the whole alert refused.
    ...(/^https?:\/\//i.test(url ?? '') && { generatorURL: url }),
  };
}
