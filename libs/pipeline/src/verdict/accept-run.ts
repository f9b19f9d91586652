import { isDeepStrictEqual } from 'node:util';
import { pipelineConfigOf, type Config } from '#config';
import {
  earlierNode,
  findFindings,
  findRun,
  lockPipeline,
  publish,
  recordDeed,
  reportOf,
  requireIncident,
} from '#history';
import { requireParts, requireReport, requireRun, saveOutcome, scopeOf, summaryOf, updateRun } from '#history';
import type { Db, History, RunRecord, Scope } from '#history';
import { DriftlineError, ERROR_RULES, findingLabel, groupBy, listed, may, pipelinesOf, rankOf, runLabel } from '#model';
import type { Acceptance, AcceptancePreview, AcceptInput, Act, Caller, Finding } from '#model';
import { localUser } from '../on-call/local-user.js';
import { adoptRun } from '../steps/baseline.js';
import { acceptPart, type Part } from './accept-part.js';
import { applyAcceptance, type Ledger } from './incidents.js';
import { loadLedger, saveLedger } from './ledger.js';

/** What is accepted. The id of an incident is that of its record in this pipeline. */
export type Target = Scope & { kind: 'run' | 'incident' | 'finding'; id: string };

/** A target as a user names it. `pipeline` picks a part of an incident that spans pipelines. */
export type Named =
  (Scope & { kind: 'run'; id: string }) | { kind: 'incident' | 'finding'; id: string; pipeline?: string };

export interface AcceptOptions extends Partial<Act> {
  config?: Config;
  /** What a preview showed. Throws `acceptance_changed` where that no longer holds. */
  previewed?: Pick<AcceptInput, 'findings' | 'run'>;
}

/** An incident or a finding is found only in the pipelines that the caller may read. */
export async function requireTarget(db: Db, named: Named, caller?: Caller): Promise<Target> {
  if (named.kind === 'run') return named;
  const { kind, id, pipeline } = named;
  const records =
    kind === 'incident' ? await requireParts(db, id, caller && pipelinesOf(caller)) : await findFindings(db, { id });
  const visible = records
    .filter((record) => !caller || may(caller, 'read', record.pipeline))
    .filter((record) => record.pipeline === (pipeline ?? record.pipeline));
  // By default it is the cause's part, also once that has ended, so that a repeat never goes on to another team's.
  const own = visible.filter((record) => record.pipeline === visible[0]?.pipeline);
  const found = own.find(({ resolution }) => resolution === null) ?? own[0];
  if (found) return { ...scopeOf(found), kind, id: found.id };
  const place = pipeline === undefined ? '' : ` in ${pipeline}`;
  throw new DriftlineError(
    `${kind}_not_found`,
    `There is no ${kind} "${id}"${place}. "driftline incidents" lists the open ones.`,
  );
}

export function acceptRun(history: History, run: RunRecord, options?: AcceptOptions): Promise<Acceptance> {
  return acceptChanges(history, { ...scopeOf(run), kind: 'run', id: run.id }, options);
}

/**
 * Marks changes as intended, and resolves their findings. A run whose findings are all accepted may be a baseline. Its
 * verdict stays as it was. Throws `invalid_option` where `config` pins another baseline, against which the next run
 * would raise them all again.
 */
export function acceptChanges(history: History, target: Target, options: AcceptOptions = {}): Promise<Acceptance> {
  const { config, previewed, now = new Date(), actor = localUser(), comment } = options;
  return history.write(async (db) => {
    await lockPipeline(db, target.pipeline);
    const plan = await planOf(db, target, config);
    const { run, open, closes } = plan;
    if (previewed) await requireAsPreviewed(db, plan, previewed);
    if (plan.isRefused) {
      const message = `The ${target.kind} is about an error or a stale input, which is no change. It ends when the table is checked or rebuilt.`;
      throw new DriftlineError('not_acceptable', message);
    }
    if (closes.length === 0 && (target.kind !== 'run' || run.acceptedAt !== null))
      return { run: summaryOf(run), resolved: [] };

    const ledger = applyAcceptance(open, new Set(closes.map(({ id }) => id)), now.toISOString());
    await publish(db, run, await saveLedger(db, run, open, ledger));
    if (target.kind === 'run') await acceptWhole(db, run, now);
    else for (const part of await partsOf(db, plan)) await acceptSome(db, part, ledger, config, now);
    for (const { node } of closes.filter(isStandstill)) await forgetPace(db, run, node, now);

    const id = { run: run.id, incident: closes[0]?.incidentId ?? target.id, finding: target.id }[target.kind];
    const what = target.kind === 'run' ? `run ${run.id}` : listed([...new Set(closes.map(findingLabel))]);
    const deed = { ...scopeOf(run), target: id, summary: `Accepted ${what}`, findings: closes };
    await recordDeed(db, { actor, now, comment }, { ...deed, action: `${target.kind}.accepted` });
    return { run: summaryOf(await requireRun(db, run, run.id)), resolved: closes };
  });
}

export async function previewAcceptance(db: Db, target: Target, config?: Config): Promise<AcceptancePreview> {
  const { run, open, closes } = await planOf(db, target, config);
  const ids = new Set(closes.map(({ id }) => id));
  const incidents = [];
  for (const { id, upstreamId, resolution } of applyAcceptance(open, ids, '').incidents) {
    if (resolution === null) continue;
    const { findings: _, ...incident } = await requireIncident(db, id);
    incidents.push({ ...incident, id: upstreamId ?? id });
  }
  const leavesOpen = open.findings.filter(({ id }) => !ids.has(id)).map(({ finding }) => finding);
  return { run: summaryOf(run), closes, incidents, leavesOpen };
}

interface Plan {
  /** The run that is accepted, or the last to raise what is. */
  run: RunRecord;
  open: Ledger;
  closes: Finding[];
  /** The target is open, and has nothing that can be accepted. */
  isRefused?: boolean;
}

async function planOf(db: Db, target: Target, config: Config | undefined): Promise<Plan> {
  const { kind, id } = target;
  const open = await loadLedger(db, target);
  if (kind === 'run') {
    const run = await requireRun(db, scopeOf(target), id);
    const { findings } = await requireReport(db, run);
    const intended = new Map(acceptable(config, run, findings).map((finding) => [finding.id, finding]));
    const closes = open.findings
      .map(({ finding }) => finding)
      .filter((finding) => isWithin(finding, intended.get(finding.id)));
    return { run, open, closes };
  }
  const records = await findFindings(db, kind === 'finding' ? { id } : { incidentId: id });
  const runs = [];
  for (const lastRun of new Set(records.map((record) => record.lastRun))) runs.push(await findRun(db, target, lastRun));
  const [last] = runs
    .filter((run) => run !== null)
    .toSorted((a, b) => Date.parse(b.startedAt) - Date.parse(a.startedAt));
  const run = last ?? (await requireRun(db, scopeOf(target), 'latest'));
  const findings = open.findings
    .filter((one) => records.some((record) => record.id === one.id))
    .map(({ finding }) => finding);
  const closes = findings.some(isChange) ? acceptable(config, run, findings) : [];
  return { run, open, closes, isRefused: findings.length > 0 && closes.length === 0 };
}

async function requireAsPreviewed(
  db: Db,
  { run, open, closes }: Plan,
  { findings, run: runId }: Pick<AcceptInput, 'findings' | 'run'>,
): Promise<void> {
  const closing = new Set(closes.map(({ id }) => id));
  let isSame = findings === undefined || closes.every(({ id }) => findings.includes(id));
  // One that has been accepted meanwhile is as the caller wanted it.
  for (const id of new Set(findings))
    isSame &&=
      closing.has(id) ||
      (await findFindings(db, { id })).some((one) => one.resolution === 'accepted' && one.pipeline === run.pipeline);
  if (isSame && runId !== undefined && runId !== run.id) {
    const seen = await findRun(db, run, runId);
    const shown = new Map((seen && (await reportOf(db, seen)))?.findings.map((finding) => [finding.id, finding]));
    isSame = open.findings
      .filter(({ id, lastRun }) => closing.has(id) && lastRun === run.id)
      .every(({ id, finding }) => isWithin(finding, shown.get(id)));
  }
  if (!isSame)
    throw new DriftlineError(
      'acceptance_changed',
      'What this would close has changed since the preview, so nothing was accepted. Look again.',
    );
}

/** Each finding is accepted as the last run that raised it left its table. */
async function partsOf(db: Db, { run: scope, open, closes }: Plan): Promise<Part[]> {
  const parts = [];
  for (const [id, records] of groupBy(
    open.findings.filter(({ finding }) => closes.includes(finding)),
    ({ lastRun }) => lastRun,
  )) {
    const run = await findRun(db, scope, id);
    const report = run && (await reportOf(db, run));
    if (run && report) parts.push({ run, report, findings: records.map(({ finding }) => finding) });
  }
  return parts;
}

/** A finding of the run that was mended since is still a fault of that run. */
async function acceptSome(db: Db, part: Part, ledger: Ledger, config: Config | undefined, now: Date): Promise<void> {
  const { run, report } = part;
  const lastRaised = await findFindings(db, { ...scopeOf(run), lastRun: run.id });
  const accepted = new Set(lastRaised.filter(({ resolution }) => resolution === 'accepted').map(({ id }) => id));
  const unaccepted = report.findings.filter(({ id }) => !accepted.has(id));
  const stillOpen = ledger.findings.filter(({ resolution }) => resolution === null).map(({ finding }) => finding);
  const others = [...unaccepted, ...stillOpen].filter(isChange);
  const isPinned = config !== undefined && pipelineConfigOf(config, run.pipeline)?.baseline !== undefined;
  await acceptPart(db, part, others, isPinned);
  if (others.length === 0) await acceptWhole(db, run, now);
}

async function acceptWhole(db: Db, run: RunRecord, now: Date): Promise<void> {
  await updateRun(db, run, { acceptedAt: run.acceptedAt ?? now.toISOString() });
  await adoptRun(db, run);
}

const isChange = ({ rule }: Finding): boolean => !ERROR_RULES.includes(rule) && rule !== 'inputStale';

const isStandstill = ({ rule, column }: Finding): boolean => rule === 'freshness' && column === null;

/**
 * An error or a stale input is no change, and ends only when the table is checked or rebuilt. A pin leaves what is
 * learned from the history.
 */
function acceptable(config: Config | undefined, run: RunRecord, findings: readonly Finding[]): Finding[] {
  const changes = findings.filter(isChange);
  const pinned = config && pipelineConfigOf(config, run.pipeline)?.baseline;
  if (!config || pinned === undefined || pinned === run.id) return changes;
  const learned = changes.filter((finding) => finding.band || isStandstill(finding));
  if (learned.length > 0) return learned;
  const place = config.placeOf(['pipelines', run.pipeline, 'baseline']);
  throw new DriftlineError(
    'invalid_option',
    `${place} pins the baseline to run ${pinned}, so accepting ${runLabel(run)} would change nothing. ` +
      `Set "baseline" to "${run.id}", or remove the line and accept again.`,
  );
}

/** A finding keeps its id from run to run, and may since have grown into something that nobody has accepted. */
function isWithin(latest: Finding, accepted: Finding | undefined): boolean {
  if (accepted === undefined || rankOf(latest.severity) > rankOf(accepted.severity)) return false;
  if (isStandstill(latest)) return true;
  if (latest.observed === null || accepted.observed === null) return latest.message === accepted.message;
  if (isDeepStrictEqual([latest.after, latest.observed], [accepted.after, accepted.observed])) return true;
  // A value between the normal one and the accepted one is less of the same change.
  const [from, to, value] = accepted.band
    ? [accepted.band.expected, accepted.observed, latest.observed]
    : [accepted.before, accepted.after, latest.after];
  if (typeof from !== 'number' || typeof to !== 'number' || typeof value !== 'number') return false;
  return value >= Math.min(from, to) && value <= Math.max(from, to);
}

/** A table that was meant to stop is not expected again until it has a new habit of changing. */
async function forgetPace(db: Db, run: RunRecord, name: string, now: Date): Promise<void> {
  const last = await earlierNode(db, { ...run, name, startedAt: now.toISOString() }, ['good', 'doubtful', 'failing']);
  if (last?.outcome) await saveOutcome(db, last, last.standing, { ...last.outcome, pace: undefined });
}
