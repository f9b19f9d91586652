import { findingLabel, isCovered, type AlertKind, type IncidentStory, type ReachedNode, type Resolution } from '#model';
import { nodeLabel, type RunDiff, type TimelineEntry } from '#model';
import { deedsSince } from '../service/audit.js';
import type { Db } from '../database/database.js';
import { Deliveries, type DeliveryRecord } from '../messages/deliveries.js';
import { Findings } from '../entities.js';
import { incidentOf, requireIncident, requireParts } from './incident-lists.js';
import type { FindingRecord, IncidentRecord } from '../records.js';
import { findRun, listRuns, reportOf, scopeOf } from '../runs/runs.js';
import { silenceOf, silencesEndingAfter, type SilenceRecord } from './silences.js';

const MOST_RUNS = 50;

/** An incident with what it reached and what has happened since, in the pipelines that match the patterns. */
export async function incidentStory(
  db: Db,
  id: string,
  now: Date,
  pipelines?: readonly string[],
): Promise<IncidentStory> {
  const parts = await requireParts(db, id, pipelines);
  const detail = await requireIncident(db, id, pipelines);
  const story: IncidentStory = {
    ...detail,
    evidence: null,
    parts: parts.map(incidentOf),
    reached: [],
    silences: [],
    timeline: [],
  };
  const active = new Map<string, SilenceRecord>();
  for (const part of parts) {
    const findings = await db.find(Findings, { where: { incidentId: part.id }, order: { pk: 'ASC' } });
    const run = await findRun(db, part, part.lastRun);
    if (run && part === parts[0]) story.evidence = { pipeline: run.pipeline, id: run.id };
    story.reached.push(...reachOf(part, findings, run && (await reportOf(db, run))));

    const covers = (silence: SilenceRecord, record: FindingRecord): boolean => isCovered(silence, part, record.finding);
    const silences = (await silencesEndingAfter(db, part.openedAt)).filter((silence) =>
      findings.some(
        (record) => covers(silence, record) && silence.createdAt <= (record.resolvedAt ?? silence.createdAt),
      ),
    );
    for (const silence of silences.filter(({ until }) => until > now.toISOString()))
      if (findings.some((record) => record.resolution === null && covers(silence, record)))
        active.set(silence.id, silence);

    const deliveries = await db.find(Deliveries, { where: { incidentId: part.id }, order: { step: 'ASC' } });
    story.timeline.push(
      ...(await runEntries(db, part)),
      ...(await deedEntries(db, part, findings, silences, story.timeline)),
      ...findings.flatMap(findingEntries),
      ...deliveries.map((delivery) => alertEntry(part, delivery)),
    );
  }
  story.silences = [...active.values()].map((silence) => silenceOf(silence, now));
  story.timeline.sort((a, b) => Date.parse(a.at) - Date.parse(b.at));
  return story;
}

function reachOf(part: IncidentRecord, findings: readonly FindingRecord[], report: RunDiff | null): ReachedNode[] {
  const { pipeline, source } = part;
  const diffs = new Map(report?.nodes.map((node) => [node.name, node]));
  const reachIn = (name: string): { columns: string[] } | undefined =>
    diffs.get(name)?.reachedBy?.find((reach) => reach.source === source);
  const names = new Set([...[...diffs.keys()].filter(reachIn), ...findings.map(({ node }) => node)]);
  return [...names]
    .filter((node) => node !== source && nodeLabel(pipeline, node) !== source)
    .map((node) => {
      const own = findings.filter((record) => record.node === node);
      const columns = reachIn(node)?.columns ?? [...new Set(own.flatMap(({ finding }) => finding.column ?? []))];
      const { owner = null, exposures = [] } = diffs.get(node) ?? {};
      return { pipeline, node, owner, columns, exposures, findings: own.length };
    });
}

/** From the run that opened it to the one that ended it. */
async function runEntries(db: Db, part: IncidentRecord): Promise<TimelineEntry[]> {
  const opener = await findRun(db, part, part.openedRun);
  const period = { since: opener?.startedAt ?? part.openedAt, until: part.resolvedAt ?? undefined };
  const { items } = await listRuns(db, { ...scopeOf(part), ...period }, { limit: MOST_RUNS });
  const runs = [...(opener ? [opener] : []), ...items.filter(({ id }) => id !== opener?.id).toReversed()];
  return runs.map(({ id, startedAt, status }) => ({
    at: startedAt,
    kind: 'run',
    text: `Run ${id} ${status === 'pending' ? 'is being checked' : `ended as ${status}`}`,
    pipeline: part.pipeline,
    runId: id,
    status,
  }));
}

const ENDINGS: Record<Resolution, string> = {
  mended: 'was mended',
  accepted: 'was accepted',
  removed: 'ended, as its node was removed',
  adopted: 'became the baseline',
  moved: 'moved to another incident',
};

/** They name a finding and give none of its values, which not every reader may see. */
function findingEntries(record: FindingRecord): TimelineEntry[] {
  const { id, pipeline, severity, openedAt, openedRun, worsenedAt, resolvedAt, resolution } = record;
  const label = findingLabel(record.finding);
  const about = { pipeline, findingId: id };
  const first = worsenedAt ? 'warn' : severity;
  const entries: TimelineEntry[] = [
    { ...about, at: openedAt, kind: 'opened', text: `${label} opened`, runId: openedRun, severity: first },
  ];
  if (worsenedAt)
    entries.push({ ...about, at: worsenedAt, kind: 'worse', text: `${label} began to fail`, severity: 'fail' });
  if (resolvedAt && resolution)
    entries.push({ ...about, at: resolvedAt, kind: 'resolved', text: `${label} ${ENDINGS[resolution]}` });
  return entries;
}

const NEWS: Record<AlertKind, string> = {
  opened: 'that it opened',
  escalated: 'that it got worse',
  updated: 'of new findings',
  resolved: 'that it resolved',
};

function alertEntry(
  { pipeline }: IncidentRecord,
  { createdAt, kind, status, failures }: DeliveryRecord,
): TimelineEntry {
  const waiting = failures > 0 ? 'could not be sent yet' : 'waits to be sent';
  const fate = { pending: waiting, standing: 'was sent', delivered: 'was sent', abandoned: 'was not sent' }[status];
  return { at: createdAt, kind: 'alert', text: `An alert ${NEWS[kind]} ${fate}`, pipeline };
}

/** The silences that covered its findings, and the acceptances that closed them. One silence may cover several parts. */
async function deedEntries(
  db: Db,
  part: IncidentRecord,
  findings: readonly FindingRecord[],
  silences: readonly SilenceRecord[],
  told: readonly TimelineEntry[],
): Promise<TimelineEntry[]> {
  const [since = ''] = [part.openedAt, ...silences.map(({ createdAt }) => createdAt)].toSorted();
  const ids = new Set([...findings, ...silences].map(({ id }) => id));
  return (await deedsSince(db, part.pipeline, since))
    .filter((deed) => ids.has(deed.target) || deed.findings.some(({ id }) => ids.has(id)))
    .filter((deed) => !told.some(({ at, text }) => at === deed.at && text === deed.summary))
    .map(({ at, action, summary, pipeline, actor, comment }) => ({
      at,
      kind: action === 'silence.created' ? 'silenced' : action === 'silence.ended' ? 'unsilenced' : 'accepted',
      text: summary,
      pipeline,
      actor,
      ...(comment !== null && { comment }),
    }));
}
