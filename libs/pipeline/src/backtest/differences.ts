import type { RunRecord } from '#history';
import { subjectOf, type BacktestedRule, type BacktestedRun } from '#model';
import type { Finding, RunDiff } from '#model';

/** A replayed verdict beside the stored one. */
export function backtestedRun(run: RunRecord, stored: RunDiff, replayed: RunDiff): BacktestedRun {
  const severities = new Map(stored.findings.map((finding) => [subjectOf(finding), finding.severity]));
  const raised = new Set(replayed.findings.map(subjectOf));
  return {
    id: run.id,
    startedAt: run.startedAt,
    status: replayed.status,
    storedStatus: stored.status,
    accepted: run.acceptedAt !== null,
    summary: replayed.summary,
    baseline: replayed.baseline,
    findings: replayed.findings.map((finding) => ({
      ...withoutIds(finding),
      storedSeverity: severities.get(subjectOf(finding)) ?? null,
    })),
    noLongerRaised: stored.findings.filter((finding) => !raised.has(subjectOf(finding))).map(withoutIds),
  };
}

/** A replayed finding's ids name nothing in the history. */
function withoutIds(finding: Finding): Omit<Finding, 'id' | 'incidentId'> {
  const { id: _, incidentId: __, ...rest } = finding;
  return rest;
}

/** The noisiest rule first. */
export function rulesOf(runs: readonly BacktestedRun[]): BacktestedRule[] {
  const [raised, dropped] = [runs.flatMap((run) => run.findings), runs.flatMap((run) => run.noLongerRaised)];
  const rules = [...new Set([...raised, ...dropped].map(({ rule }) => rule))].map((rule): BacktestedRule => {
    const own = raised.filter((finding) => finding.rule === rule);
    const newlyRaised = own.filter(({ storedSeverity }) => storedSeverity === null).length;
    const noLongerRaised = dropped.filter((finding) => finding.rule === rule).length;
    return {
      rule,
      runs: runs.filter(({ findings }) => findings.some((finding) => finding.rule === rule)).length,
      warn: own.filter(({ severity }) => severity === 'warn').length,
      fail: own.filter(({ severity }) => severity === 'fail').length,
      stored: own.length - newlyRaised + noLongerRaised,
      newlyRaised,
      noLongerRaised,
    };
  });
  return rules.sort((a, b) => b.runs - a.runs || a.rule.localeCompare(b.rule));
}
