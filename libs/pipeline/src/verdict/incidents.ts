import { createHash } from 'node:crypto';
import { scopeOf, type FindingRecord, type IncidentRecord, type RunRecord, type Unsaved } from '#history';
import {
  groupBy,
  rankOf,
  subjectOf,
  worstOf,
  type Finding,
  type NodeDiff,
  type NonEmpty,
  type Resolution,
} from '#model';
import { storyOf } from '#report';
import type { JoinedJudgement, JoinedObservation } from './upstream/trace-upstream.js';

export interface Ledger {
  findings: Unsaved<FindingRecord>[];
  incidents: Unsaved<IncidentRecord>[];
}

/** Findings that belong to no incident. */
export function standaloneFindings(run: RunRecord, observations: readonly JoinedObservation[]): Finding[] {
  return observations.map((observation) => ({
    id: idOf(run, subjectOf(observation)),
    ...observation,
    incidentId: null,
  }));
}

/**
 * What a run makes of the open findings and incidents. A finding that is raised again keeps its id and its incident,
 * unless it has joined or left that of another pipeline. `closings` says, by id, which of the others resolve and how.
 */
export function applyRun(
  open: Ledger,
  run: RunRecord,
  trace: Pick<JoinedJudgement, 'nodes' | 'observations'>,
  closings: ReadonlyMap<string, Resolution>,
  now: string,
): Ledger & { raised: Finding[] } {
  const opening = { ...scopeOf(run), openedAt: now, openedRun: run.id, resolvedAt: null, resolution: null };
  const standing = new Map(open.findings.map((record) => [subjectOf(record.finding), record]));
  const incidentOfCause = new Map(open.incidents.map(({ upstreamId, source, id }) => [upstreamId ?? source, id]));
  const moved: Unsaved<FindingRecord>[] = [];
  const raised = trace.observations.map(({ incidentId: upstreamId, ...observation }): Unsaved<FindingRecord> => {
    const subject = subjectOf(observation);
    const { node, rule, severity } = observation;
    const cause = upstreamId ?? observation.source;
    const newIds = { id: idOf(run, subject), incidentId: incidentOfCause.get(cause) ?? idOf(run, cause) };
    const earlier = standing.get(subject);
    standing.delete(subject);
    const stays = earlier && (earlier.finding.upstream && earlier.finding.incidentId) === upstreamId;
    if (earlier && !stays) moved.push({ ...earlier, resolution: 'moved', resolvedAt: now });
    const record = stays ? earlier : { ...opening, ...newIds, node, rule };
    const finding = { id: record.id, incidentId: upstreamId ?? record.incidentId, ...observation };
    const worsenedAt = stays
      ? (earlier.worsenedAt ?? (rankOf(severity) > rankOf(earlier.severity) ? now : null))
      : null;
    return { ...record, severity, worsenedAt, lastRun: run.id, runs: (earlier?.runs ?? 0) + 1, finding };
  });

  const others = [...standing.values()].map((record) => {
    const resolution = closings.get(record.id);
    return resolution === undefined ? record : { ...record, resolution, resolvedAt: now };
  });

  const incidents = new Map(open.incidents.map((incident) => [incident.id, incident]));
  for (const [id, [first, ...rest]] of groupBy(raised, ({ incidentId }) => incidentId)) {
    const findings: NonEmpty<Finding> = [first.finding, ...rest.map(({ finding }) => finding)];
    const { source, upstream, incidentId, severity } = first.finding;
    const upstreamId = upstream ? incidentId : null;
    const incident = incidents.get(id) ?? { ...opening, id, upstreamId, source, owner: ownerOf(findings, trace.nodes) };
    incidents.set(id, {
      ...incident,
      severity: worstOf(findings) ?? severity,
      lastRun: run.id,
      summary: storyOf(source, findings, trace.nodes),
    });
  }
  const findings = [...moved, ...raised, ...others];
  return {
    ...settle({ findings, incidents: [...incidents.values()] }, now),
    raised: raised.map(({ finding }) => finding),
  };
}

/** Of the source or, where that is another pipeline's, of the first node that it hits and that has another owner. */
function ownerOf(findings: NonEmpty<Finding>, nodes: readonly NodeDiff[]): string | null {
  const [{ source, upstream }] = findings;
  if (!upstream) return nodes.find(({ name }) => name === source)?.owner ?? null;
  const hit = new Set([upstream.input, ...findings.map(({ node }) => node)]);
  for (const { name, dependsOn } of nodes) if (dependsOn.some((input) => hit.has(input))) hit.add(name);
  const owners = nodes.flatMap(({ name, owner }) => (hit.has(name) && owner) || []);
  return owners.find((owner) => owner !== upstream.owner) ?? owners[0] ?? null;
}

/** Resolves the findings with these ids, as intended changes. */
export function applyAcceptance(open: Ledger, ids: ReadonlySet<string>, now: string): Ledger {
  const accepted = { resolution: 'accepted', resolvedAt: now } as const;
  return settle(
    { ...open, findings: open.findings.map((record) => (ids.has(record.id) ? { ...record, ...accepted } : record)) },
    now,
  );
}

/** An incident is called mended only if none of its last findings ended in one of these ways. */
const ENDINGS = ['adopted', 'accepted', 'removed', 'moved'] as const;

/** An incident is as grave as its open findings, and resolves with the last of them. */
function settle({ findings, incidents }: Ledger, now: string): Ledger {
  return {
    findings,
    incidents: incidents.map((incident) => {
      const own = findings.filter(({ incidentId }) => incidentId === incident.id);
      const severity = worstOf(own.filter(({ resolution }) => resolution === null));
      if (severity) return { ...incident, severity };
      const resolution = ENDINGS.find((ending) => own.some((record) => record.resolution === ending)) ?? 'mended';
      return { ...incident, resolution, resolvedAt: now };
    }),
  };
}

// Derived, not random, so that concluding a run again after a crash gives the same ids.
function idOf({ pipeline, environment, id, recordedAt }: RunRecord, subject: string): string {
  return createHash('sha256')
    .update(JSON.stringify([pipeline, environment, id, recordedAt, subject]))
    .digest('hex')
    .slice(0, 20);
}
