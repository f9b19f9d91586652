import { isDeepStrictEqual } from 'node:util';
import { pipelineConfigOf, type Config } from '#config';
import {
  earlierNode,
  lockPipeline,
  publish,
  requireReport,
  requireRun,
  saveOutcome,
  summaryOf,
  updateRun,
} from '#history';
import type { Db, History, RunRecord } from '#history';
import { DriftlineError, ERROR_RULES, rankOf, runLabel, type Acceptance, type Finding } from '#model';
import { adoptRun } from '../steps/baseline.js';
import { applyAcceptance } from './incidents.js';
import { loadLedger, saveLedger } from './ledger.js';

/**
 * Marks a run's changes as intended: its findings resolve and it may be a baseline. Its verdict stays as it was.
 * Throws `invalid_option` where `config` pins another baseline, against which the next run would raise them all again.
 */
export function acceptRun(
  history: History,
  { pipeline, environment, id }: RunRecord,
  { config, now = new Date() }: { config?: Config; now?: Date } = {},
): Promise<Acceptance> {
  return history.write(async (db) => {
    await lockPipeline(db, pipeline);
    const run = await requireRun(db, { pipeline, environment }, id);
    const report = await requireReport(db, run);
    const intended = new Map(acceptable(config, run, report.findings).map((finding) => [finding.id, finding]));
    const acceptedAt = run.acceptedAt ?? now.toISOString();
    await updateRun(db, run, { acceptedAt });
    await adoptRun(db, run);

    const open = await loadLedger(db, run);
    const covered = open.findings.filter(({ finding }) => isWithin(finding, intended.get(finding.id)));
    const ledger = applyAcceptance(open, new Set(covered.map((record) => record.id)), now.toISOString());
    await publish(db, run, await saveLedger(db, run, open, ledger));
    const resolved = covered.map(({ finding }) => finding);
    for (const { node } of resolved.filter(isStandstill)) await forgetPace(db, run, node, now);
    return { run: summaryOf({ ...run, acceptedAt }), resolved };
  });
}

const isStandstill = ({ rule, column }: Finding): boolean => rule === 'freshness' && column === null;

/**
 * An error or a stale input is no change, and ends only when the table is checked or rebuilt. A pin leaves what is
 * learned from the history.
 */
function acceptable(config: Config | undefined, run: RunRecord, findings: readonly Finding[]): Finding[] {
  const changes = findings.filter(({ rule }) => !ERROR_RULES.includes(rule) && rule !== 'inputStale');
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
