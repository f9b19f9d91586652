import { SLOW_SUITES } from './slow-suites.js';

/** Ends a jest run with the suites that were left out, and one plain line of jest's own counts. */
export default class SummaryReporter {
  onRunComplete(_contexts, results) {
    const leftOut = results.testResults
      .flatMap((file) => file.testResults)
      .filter((test) => test.title.startsWith('left out'))
      .map((test) => `${test.ancestorTitles.join(' > ')}: ${test.title}\n`)
      .concat(SLOW_SUITES.map((path) => `${path}*: left out as slow, unless CI=1\n`));
    const failed = results.numFailedTests + results.numRuntimeErrorTestSuites;
    const skipped = results.numPendingTests + results.numTodoTests;
    const counts = `${results.numPassedTests} passed, ${failed} failed${skipped > 0 ? `, ${skipped} skipped` : ''}`;
    process.stdout.write(`${leftOut.join('')}${counts}\n`);
  }
}
