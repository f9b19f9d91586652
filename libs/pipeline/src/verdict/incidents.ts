import { createHash } from 'node:crypto';
import type { TracedObservation } from '#causes';
import { scopeOf, type FindingRecord, type IncidentRecord, type RunRecord, type Unsaved } from '#history';
import { subjectOf, worstOf, type Finding, type Resolution } from '#model';
import { storyOf } from '#report';
import type { Judgement } from './judge-run.js';

export interface Ledger {
  findings: Unsaved<FindingRecord>[];
  incidents: Unsaved<IncidentRecord>[];
}

/** Findings that belong to no incident. */
export function standaloneFindings(run: RunRecord, observations: readonly TracedObservation[]): Finding[] {
  return observations.map((observation) => ({
    id: idOf(run, subjectOf(observation)),
    incidentId: null,
    ...observation,
  }));
}

/**
 * What a run makes of the open findings and incidents. A finding that is raised again keeps its id and its incident.
 * `closings` says, by id, which of the others resolve and how.
 */
export function applyRun(
  open: Ledger,
  run: RunRecord,
  trace: Judgement,
  closings: ReadonlyMap<string, Resolution>,
  now: string,
): Ledger & { raised: Finding[] } {
  const opening = { ...scopeOf(run), openedAt: now, openedRun: run.id, resolvedAt: null, resolution: null };
  const standing = new Map(open.findings.map((record) => [subjectOf(record.finding), record]));
  const incidentOfSource = new Map(open.incidents.map(({ source, id }) => [source, id]));
  const raised = trace.observations.map((observation): Unsaved<FindingRecord> => {
    const subject = subjectOf(observation);
    const { node, rule, severity, source } = observation;
    const newIds = { id: idOf(run, subject), incidentId: incidentOfSource.get(source) ?? idOf(run, source) };
    const record = standing.get(subject) ?? { ...opening, ...newIds, node, rule, runs: 0 };
    standing.delete(subject);
    const finding = { id: record.id, incidentId: record.incidentId, ...observation };
    return { ...record, severity, lastRun: run.id, runs: record.runs + 1, finding };
  });

  const nodes = new Map(trace.nodes.map((node) => [node.name, node]));
  const others = [...standing.values()].map((record) => {
    const resolution = closings.get(record.id);
    return resolution === undefined ? record : { ...record, resolution, resolvedAt: now };
  });

  const incidents = new Map(open.incidents.map((incident) => [incident.id, incident]));
  for (const id of new Set(raised.map(({ incidentId }) => incidentId))) {
    const findings = raised.filter(({ incidentId }) => incidentId === id).map(({ finding }) => finding);
    const { source } = findings[0]!;
    const incident = incidents.get(id) ?? { ...opening, id, source, owner: nodes.get(source)!.owner };
    incidents.set(id, {
      ...incident,
      severity: worstOf(findings)!,
      lastRun: run.id,
      summary: storyOf(source, findings, trace.nodes),
    });
  }
  const findings = [...raised, ...others];
  return {
    ...settle({ findings, incidents: [...incidents.values()] }, now),
    raised: raised.map(({ finding }) => finding),
  };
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
const ENDINGS = ['adopted', 'accepted', 'removed'] as const;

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
