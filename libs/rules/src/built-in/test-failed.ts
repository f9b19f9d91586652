import { counted, listed } from '#model';
import type { EventRule } from '../rule.js';

/** The pipeline's own tests of a node, such as dbt's. Those of one column make one finding. */
export const testFailed: EventRule = {
  kind: 'event',
  name: 'testFailed',
  severity: 'fail',
  detect({ after: { node } }) {
    const failed = (node.tests ?? []).filter(({ status }) => status !== 'passed');
    return [...new Set(failed.map(({ column }) => column))].map((column) => {
      const tests = failed.filter((test) => test.column === column);
      const names = tests.map(({ name, failures }) => (failures ? `${name} (${counted(failures, 'row')})` : name));
      const mild = tests.every(({ status }) => status === 'warned');
      const message = `the ${tests.length > 1 ? 'tests' : 'test'} ${listed(names)} ${mild ? 'warned' : 'failed'}`;
      return { column: column ?? null, before: null, after: mild ? 'warned' : 'failed', message, mild };
    });
  },
};
