import type { Config } from '#config';
import { isLate, requireReport, runStartedBefore, saveLatestNodes, scopeOf } from '#history';
import { updateRun, type Db, type FindingRecord, type RunRecord, type Unsaved } from '#history';
import { SCHEMA_RULES, subjectOf, type Finding, type RunDiff } from '#model';
import { adoptRun } from '../steps/baseline.js';
import type { ComparedRun } from '../verdict/compared.js';
import { judgeWithPast, saveVerdict } from '../verdict/conclude-run.js';
import { standaloneFindings } from '../verdict/incidents.js';
import { runDiffOf } from '../verdict/run-report.js';

/** What is raised in this many runs in a row was a change that stayed, and no incident. */
const LASTING_RUNS = 5;

/**
 * Gives a backfilled run its verdict, and opens and publishes nothing. Nobody was there to accept its changes, so a
 * change of schema and one that lasts become the baseline unasked. A short fault stays out of what `auto` learns.
 */
export async function concludePast(db: Db, config: Config, compared: ComparedRun): Promise<RunDiff> {
  const { run, baseline } = compared;
  const now = new Date().toISOString();
  const earlier = await recentFindings(db, run);
  const streakOf = (finding: Finding): number => {
    const gap = earlier.findIndex(({ findings }) => !findings.some((one) => subjectOf(one) === subjectOf(finding)));
    return gap < 0 ? earlier.length : gap;
  };
  const [last] = earlier;
  const isStanding = last && (last.run.failing || last.run.status !== 'fail');
  const open = isStanding ? last.findings.map((finding) => openRecord(last.run, finding, streakOf(finding))) : [];

  const trace = await judgeWithPast(db, config, { ...compared, predatesConfig: true }, open);
  const findings = standaloneFindings(run, trace.observations);
  const report = runDiffOf(run, baseline.run, { ...trace, findings });
  await saveVerdict(db, compared, trace, report, now);
  if (!(await isLate(db, run))) await saveLatestNodes(db, run, report.nodes);

  const lasting = findings.filter((finding) => streakOf(finding) + 1 >= LASTING_RUNS);
  const isSettled = (finding: Finding): boolean =>
    finding.severity !== 'fail' || SCHEMA_RULES.includes(finding.rule) || lasting.includes(finding);
  // A measure that stays outside its band has a new level, and only an acceptance makes `auto` start again.
  const hasNewLevel = lasting.some(({ band }) => band);
  if (hasNewLevel) await updateRun(db, run, { acceptedAt: now });
  if (hasNewLevel || (report.status === 'fail' && findings.every(isSettled))) await adoptRun(db, run);
  return report;
}

/** The unbroken line of runs with findings before `run`, newest first. Being stored, it outlasts an interruption. */
async function recentFindings(db: Db, run: RunRecord): Promise<{ run: RunRecord; findings: Finding[] }[]> {
  const found = [];
  for (let at = await runStartedBefore(db, run); at && at.findings > 0 && at.acceptedAt === null;) {
    found.push({ run: at, findings: (await requireReport(db, at)).findings });
    at = found.length < LASTING_RUNS ? await runStartedBefore(db, at) : null;
  }
  return found;
}

/** The finding as it would stand had the run been checked in its day. */
function openRecord(run: RunRecord, finding: Finding, runs: number): Unsaved<FindingRecord> {
  const { id, node, rule, severity } = finding;
  const life = { openedAt: run.startedAt, openedRun: run.id, lastRun: run.id, resolvedAt: null, resolution: null };
  return { ...scopeOf(run), ...life, id, incidentId: id, node, rule, severity, runs, finding };
}
