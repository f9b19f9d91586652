import type { Effect, NodeDiff, RunDiff } from '#model';
import { causeAt, evidenceLines, paintFor, runDiffMarkdown, runDiffText } from '#report';
import { newProject, orders } from '../support/project.js';

const NIL: Effect = {
  rowsWithout: 200,
  rowsWith: 200,
  added: 0,
  removed: 0,
  changed: 0,
  columns: [],
  addedColumns: [],
  removedColumns: [],
};
const DROPS: Effect = { ...NIL, rowsWith: 150, removed: 50 };
const edited = (diff: string): NodeDiff['logic'] => [{ kind: 'sql', before: 'a', after: 'b', diff }];

let base: RunDiff;

beforeAll(async () => {
  const shop = await newProject('');
  const run = (scale: number) =>
    shop.run({
      raw: { query: orders(200, scale), key: 'id' },
      orders: { query: orders(200, scale), key: 'id', dependsOn: ['raw'] },
      other: orders(3),
    });
  await run(1);
  base = await run(100);
});

/** A real report of a fault in `raw` that reached `orders`, with the given evidence on its nodes. */
const reportWith = (given: Record<string, Partial<NodeDiff>>): RunDiff => ({
  ...base,
  nodes: base.nodes.map((node) => ({ ...node, ...given[node.name] })),
});
const textOf = (report: RunDiff) => runDiffText(report, paintFor(false)).join('\n');

test('a refactor below the source is ruled out, right under the summary, and is not called a change', () => {
  const proof = { edit: { basis: 'replay' as const, effect: NIL, lines: [], leftOut: ['loaded_at'] } };
  const text = textOf(
    reportWith({ orders: { logic: edited(''), proof, exposures: ['board'], renamedFrom: 'o\u001b' } }),
  );
  expect(text.split('\n').slice(3, 7)).toEqual([
    'Why raw  by replay and column names',
    "  ruled out  The edit to the SQL of orders, replayed on this run's inputs: no effect on its 200 rows. Left out, as the clock or chance sets it: loaded_at.",
    '  reached    orders (price)',
    '  used by    board',
  ]);
  expect(text).toMatch(/orders +impacted .* refactored, renamed from o\\u001b\n/);
  expect(text).not.toContain('SQL changed');
});

test("a harmful edit is shown by its line in each format, and users' text stays text", () => {
  const lines = [{ line: 2, did: 'added a filter' }];
  const report = reportWith({
    raw: {
      logic: edited("@@ -1,1 +1,2 @@\n from t\n+  where a = '```\u001b'"),
      proof: { edit: { basis: 'replay', effect: DROPS, lines, leftOut: [] } },
      key: { columns: ['id'], from: 'groupBy' },
    },
  });
  const sentence = "The edit to the SQL of raw, replayed on this run's inputs, drops 50 of 200 rows (25%).";
  expect(textOf(report)).toContain(
    `  proved     ${sentence}\n             2 + where a = '\`\`\`\\u001b'\n               ^ line 2 added a filter\n`,
  );
  expect(textOf(report)).toContain('matched by key id, from its GROUP BY');
  expect(runDiffMarkdown(report)).toContain(
    `**Proved:** \`${sentence}\`\n\n\`\`\`\`diff\n@@ line 2 added a filter @@\n+ where a = '\`\`\`\\u001b'\n\`\`\`\``,
  );
  expect(evidenceLines(causeAt(report, 'raw'))).toEqual([
    sentence,
    'line 2 added a filter:',
    "+ where a = '```\u001b'",
    'reached: orders (price)',
  ]);
});

test.each<[NonNullable<NodeDiff['proof']>['edit'], string]>([
  [{ basis: 'none', reason: 'it is not SQL' }, 'it is not SQL.'],
  [
    { basis: 'columns', reason: 'it is incremental', touches: { columns: ['price'], rows: false }, lines: [] },
    'it is incremental. By its SQL, it can change only price.',
  ],
])('an edit that bears on no cause, and was not replayed, says why: %j', (edit, why) => {
  expect(textOf(reportWith({ other: { logic: edited(''), proof: { edit } } }))).toContain(
    `Other edits\n  unproved   The edit to the SQL of other was not replayed: ${why}\n`,
  );
});

test('suspects, joins and inputs are told with the cause that they bear on', () => {
  const join = {
    kind: 'unmatched' as const,
    input: 'raw',
    on: ['id'],
    rows: 50,
    drops: true,
    keyCount: 1,
    keys: [{ id: 7 }],
  };
  const inputs = [
    { node: 'other', effect: NIL },
    { node: 'raw', effect: DROPS },
  ];
  const report = reportWith({
    orders: {
      proof: {
        joins: [
          { ...join, by: 'raw' },
          { ...join, by: 'other' },
        ],
        inputs,
      },
    },
  });
  const findings = report.findings.map((finding) => ({ ...finding, suspects: ['raw', 'other'] }));
  expect(causeAt({ ...report, findings }, 'raw').clues.map(({ text }) => text)).toEqual([
    'The evidence does not choose between raw and other.',
    'In orders, 50 rows have no match in raw on id (7), so they are dropped.',
    'In orders, replayed one input at a time, the new data of raw drops 50 of 200 rows (25%); the new data of other changes nothing.',
  ]);
});

test('what a sound input did is left out of the evidence for a clear cause', () => {
  const inputs = ['other', 'raw'].map((node) => ({ node, effect: DROPS }));
  expect(causeAt(reportWith({ orders: { proof: { inputs } } }), 'raw').clues.map(({ text }) => text)).toEqual([
    'In orders, replayed one input at a time, the new data of raw drops 50 of 200 rows (25%).',
  ]);
});

test("another pipeline's fault is told with who has it, and an input that names nothing is warned of", () => {
  const upstream = { pipeline: 'sales', node: 'fx', owner: 'ana', resolution: null, input: 'raw' };
  const findings = base.findings.map((finding) => ({ ...finding, source: 'sales/fx', upstream }));
  const text = textOf({ ...reportWith({ other: { unknownInputs: ['sales/gone'] } }), findings });
  expect(text).toContain('Why sales/fx\n  upstream   raw is impacted by sales/fx, already open with ana.\n');
  expect(text).toContain('warning  other depends on "sales/gone"');
});

test('a report that records no evidence claims none', () => {
  const report = reportWith({ raw: { reachedBy: undefined }, orders: { reachedBy: undefined } });
  expect(textOf(report) + runDiffMarkdown(report)).not.toMatch(/Why|replay/);
});
