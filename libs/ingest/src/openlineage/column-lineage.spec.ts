import type { RunNode } from '#model';
import { jobEventOf, LineageEvent } from './event.js';
import { jobTreesOf } from './job-trees.js';
import { runOfTree } from './tree-run.js';

function written(columnLineage: unknown): RunNode | undefined {
  const event = LineageEvent.parse({
    eventType: 'COMPLETE',
    eventTime: '2026-12-01T02:00:00Z',
    run: { runId: 'r' },
    job: { name: 'job', facets: { sql: { query: 'select 1', dialect: 'spark' } } },
    inputs: [{ namespace: 'db', name: 'in' }],
    outputs: [{ namespace: 'db', name: 'out', facets: { columnLineage } }],
  });
  const places = new Map(
    ['in', 'out'].map((node) => [`db:${node}`, { node, relation: node, isReadable: true, hasVersions: false }]),
  );
  const trees = jobTreesOf([jobEventOf(event) ?? []].flat());
  return trees.flatMap((tree) => runOfTree(tree, places, new Set()).nodes).find(({ name }) => name === 'out');
}

const field = (name: string, type?: string, subtype?: string): object => ({
  namespace: 'db',
  name: 'in',
  field: name,
  transformations: type && [{ type, subtype }],
});
const refs = (...columns: string[]): object[] => columns.map((column) => ({ node: 'in', column }));

test('transformations tell value edges from row edges', () => {
  const inputFields = [
    field('a', 'DIRECT', 'IDENTITY'),
    field('b', 'INDIRECT', 'CONDITIONAL'),
    field('c', 'INDIRECT', 'JOIN'),
  ];
  expect(written({ fields: { x: { inputFields } }, dataset: [field('d', 'INDIRECT', 'FILTER')] })).toMatchObject({
    dialect: 'spark',
    lineage: { columns: [{ name: 'x', from: refs('a', 'b') }], rows: refs('c', 'd') },
  });
});

test.each([
  ['the first version', [field('a')], { columns: [{ name: 'x', from: refs('a') }] }],
  ['an edge from a dataset that the job did not read', [field('a'), { ...field('b'), name: 'temp' }], undefined],
  ['an edge in another shape', [field('a'), 'b'], undefined],
])('a facet with %s', (_, inputFields, lineage) => {
  expect(written({ fields: { x: { inputFields, transformationType: 'IDENTITY' } } })?.lineage).toEqual(lineage);
});
