/** Grades a trial by the findings that the same run lacks when it is healthy. */
export function grade({ trial, report }, healthy) {
  const same = (a, b) => ['node', 'rule', 'column', 'severity'].every((field) => a[field] === b[field]);
  const raised = report.findings.filter((finding) => !healthy.findings.some((other) => same(finding, other)));
  const caught = raised.length > 0;
  if (!trial.guilty) return { trial, raised, caught, verdict: caught ? 'FALSE ALARM' : 'quiet' };

  const { guilty } = trial;
  const failed = raised.some((finding) => finding.severity === 'fail');
  const cause = caught && guilty.every(({ node }) => report.sources.slice(0, guilty.length).includes(node));
  const column =
    cause &&
    guilty.every(({ node, columns }) =>
      raised.some((found) => found.node === node && (columns?.includes(found.column) ?? true)),
    );
  const place = column ? 'right node and column' : cause ? 'WRONG COLUMN' : `WRONG NODE (${report.sources[0]})`;
  const verdict = caught ? `${failed ? 'fails' : 'warns'}, ${place}` : 'MISSED';
  return { trial, raised, caught, failed, cause, column, verdict };
}

/** A season's score. The first run has nothing to be compared with, so it is left out, as are unusual periods. */
export function total(runs) {
  const statuses = runs.slice(1).flatMap((run) => (run.unusual ? [] : [run.report.status]));
  const harmless = runs.at(-1).grades.filter(({ trial }) => !trial.guilty);
  const faults = runs.at(-1).grades.filter(({ trial }) => trial.guilty);
  const early = runs.slice(0, -1).flatMap((run) => run.grades);
  const having = (grades, mark) => grades.filter((graded) => graded[mark]).length;
  return {
    // Ordinary runs, those with any finding, and those with a failure or an error.
    healthyRuns: statuses.length,
    noisyRuns: statuses.filter((status) => status !== 'ok').length,
    failedRuns: statuses.filter((status) => status !== 'ok' && status !== 'warn').length,
    // Trials that break nothing, and those of them that raised nothing.
    harmless: harmless.length,
    harmlessQuiet: harmless.length - having(harmless, 'caught'),
    // Faults; those that raised something; that failed; whose node was named first; and whose column was named too.
    faults: faults.length,
    caught: having(faults, 'caught'),
    failed: having(faults, 'failed'),
    cause: having(faults, 'cause'),
    column: having(faults, 'column'),
    // The same, with only two runs of history.
    thirdRunFaults: early.length,
    thirdRunCause: having(early, 'cause'),
    thirdRunColumn: having(early, 'column'),
  };
}
