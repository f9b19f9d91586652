import type { RunNode } from '#model';
import { inputsOf, type Manifest, type Resource, type Result } from './artefacts.js';
import { unquoted } from './node-config.js';

type Test = NonNullable<RunNode['tests']>[number];

const STATUSES = new Map<string, Test['status']>([
  ['pass', 'passed'],
  ['success', 'passed'],
  ['warn', 'warned'],
  ['fail', 'failed'],
  ['error', 'failed'],
]);

/** The results of the tests that ran, by the node that they test. */
export function testsByNode(manifest: Manifest, results: Result[]): Map<string, Test[]> {
  const tests = new Map<string, Test[]>();
  for (const result of results) {
    const test = manifest.nodes[result.unique_id] ?? manifest.unit_tests[result.unique_id];
    const status = STATUSES.get(result.status);
    if (status === undefined || (test?.resource_type !== 'test' && test?.resource_type !== 'unit_test')) continue;
    const named = test.column_name ?? test.test_metadata?.kwargs?.column_name;
    const column = typeof named === 'string' ? unquoted(named) : undefined;
    // A unit test that fails always counts 1, which is no number of rows.
    const failures = test.resource_type === 'unit_test' ? undefined : result.failures;
    // With `fail_calc`, this can be any number.
    const count =
      typeof failures === 'number' && Number.isSafeInteger(failures) && failures >= 0 ? failures : undefined;
    for (const id of subjectsOf(test, manifest)) {
      tests.set(id, [...(tests.get(id) ?? []), { name: test.name, status, column, failures: count }]);
    }
  }
  return tests;
}

/** A generic test has one subject, even if it reads others. A singular test is about all that it reads. */
export function subjectsOf(test: Resource, { nodes, sources }: Manifest): string[] {
  if (test.attached_node) return [test.attached_node];
  const inputs = inputsOf(test);
  if (test.resource_type === 'unit_test') return inputs.slice(0, 1);
  // There is no `attached_node` before dbt 1.4, nor for a source.
  const model = test.test_metadata?.kwargs?.model;
  const call = typeof model === 'string' ? /\b(ref|source)\([^)]*?['"]([^'"]+)['"]\s*\)/.exec(model) : null;
  if (call === null) return inputs;
  const subject = inputs.find((id) => (call[1] === 'ref' ? nodes : sources)[id]?.name === call[2]);
  return subject === undefined ? inputs : [subject];
}
