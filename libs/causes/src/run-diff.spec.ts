import { tableDiffOf } from '#model';
import { compareNodes, traceRun } from './index.js';

const columns = ['x', 'y'].map((name) => ({ name, type: 'DOUBLE' }));
const side = { uri: '', format: 'parquet' as const, version: null, rows: 100, files: 1, bytes: 1, columns };
const counts = {
  mode: 'keyed' as const,
  key: ['id'],
  added: 0,
  removed: 0,
  changed: 0,
  unchanged: 90,
  withinTolerance: 0,
};
const table = (status: any, rows: object, rest = {}) =>
  tableDiffOf({
    name: '',
    status,
    left: side,
    right: side,
    rows: { ...counts, changedByColumn: {}, ...rows },
    ...rest,
  });

const TABLES: Record<string, any> = {
  same: table('identical', {}),
  grew: table('different', { added: 3 }),
  edited: table('different', { changed: 10, changedByColumn: { x: 10 } }),
  reshaped: table('different', {}, { schema: { added: [], retyped: [], removed: [{ name: 'x', type: 'DATE' }] } }),
  unread: tableDiffOf({ name: '', status: 'error' }),
};

/** Each node is `name<inputs words`. The words are a state of its table or a status, `sql`, and `!` for a finding. */
function trace(...specs: string[]) {
  const nodes = specs.map((spec) => {
    const [head, ...words] = spec.split(' ');
    const [name, inputs] = head!.split('<') as [string, string?];
    const status = (['failed', 'skipped'] as const).find((word) => words.includes(word)) ?? 'success';
    const comparison = compareNodes({
      before: words.includes('new') ? null : { name, status: 'success', sql: 'a' },
      after: words.includes('gone')
        ? null
        : { name, status, dependsOn: inputs?.split(','), sql: words.includes('sql') ? 'b' : 'a' },
      baseline: null,
      table: TABLES[words[0]!] ?? null,
    });
    return { comparison, found: words.includes('!') || status === 'failed' };
  });
  const observations = nodes
    .filter(({ found }) => found)
    .map(({ comparison }) => ({ node: comparison.name, rule: 'r', column: 'x', severity: 'fail' }));
  return traceRun(
    nodes.map(({ comparison }) => comparison),
    observations as any,
  );
}

test.each([
  ['a fault in the middle', ['a same', 'b<a edited !', 'c<b edited !', 'd<b same'], 'b', 'c'],
  ['an unchanged node ends the reach', ['a edited', 'b<a same', 'c<b edited'], 'a c', ''],
  ['changed logic under growth ranks first', ['a grew', 'b<a edited sql !', 'c<b edited'], 'b a', 'c'],
  ['findings that begin under growth rank first', ['a grew', 'b<a grew', 'c<b edited !', 'd<c edited !'], 'c a', 'b d'],
  ['an edit upstream is the cause of findings below it', ['a edited', 'b<a edited !'], 'a', 'b'],
  ['a change passes through a node with no table', ['a edited', 'b<a', 'c<b edited'], 'a', 'b c'],
  ['logic with no table is a source', ['a sql', 'b<a edited !'], 'a', 'b'],
  ['a failure reaches failures through skipped nodes', ['a failed', 'b<a skipped', 'c<b failed'], 'a', 'c'],
  ['a failure on a changed schema is impacted', ['a reshaped !', 'b<a failed'], 'a', 'b'],
  ['a failure on new rows is a source', ['a grew', 'b<a failed'], 'b a', ''],
  ['readers may be listed before their inputs', ['c<b edited', 'b<a edited', 'a edited'], 'a', 'b c'],
  ['a cycle is entered once', ['c<b edited', 'a<b edited', 'b<a edited'], 'a', 'b c'],
  ['a cycle is blamed on its changed logic', ['a<b edited', 'b<a edited sql'], 'b', 'a'],
  ['a cycle fed from outside has no source', ['x edited', 'a<b edited', 'b<a,x edited'], 'x', 'a b'],
  ['a cycle of failures has one source', ['a<b failed', 'b<a failed'], 'a', 'b'],
  ['a node may read itself, and what the run does not define', ['a<a,z edited'], 'a', ''],
])('%s', (_, specs, sources, impacted) => {
  const result = trace(...specs);
  expect([result.sources.join(' '), result.impacted.join(' ')]).toEqual([sources, impacted]);
});

test('names each kind of change', () => {
  const { nodes } = trace('a same', 'b new', 'c gone', 'd skipped', 'e unread', 'f edited', 'g<f');
  expect(nodes.map(({ change }) => change)).toEqual([
    'unchanged',
    'added',
    'removed',
    'skipped',
    'unknown',
    'source',
    'unknown',
  ]);
});

test('a finding traces to the source with findings, and what only grew is routine', () => {
  const { nodes, observations } = trace('a grew', 'b edited !', 'c<a,b edited !', 'd<b grew', 'e<b edited');
  expect(observations.map(({ node, source }) => `${node}<${source}`)).toEqual(['b<b', 'c<b']);
  expect(nodes.filter(({ routine }) => routine).map(({ name }) => name)).toEqual(['a', 'd']);
  expect(nodes[2]!.impactedBy).toEqual(['a', 'b']);
});

describe('along columns', () => {
  const effect = (rest: object) => ({
    rowsWithout: 100,
    rowsWith: 100,
    added: 0,
    removed: 0,
    changed: 0,
    columns: [],
    addedColumns: [],
    removedColumns: [],
    ...rest,
  });
  const ofColumn = (name: string) => effect({ changed: 9, columns: [{ name, rows: 9 }] });
  const replayed = (did: object) => ({ edit: { basis: 'replay', effect: did, lines: [], leftOut: [] } });
  const ref = (text: string) => ({ node: text.split('.')[0], column: text.split('.')[1] });
  const edges = (x: string, y: string, rows: string[] = []) => ({
    basis: 'sql',
    columns: [
      { name: 'x', from: [ref(x)] },
      { name: 'y', from: [ref(y)] },
    ],
    rows: rows.map(ref),
  });
  const node = (name: string, dependsOn: string[], rows: object, rest: any = {}) => ({
    ...compareNodes({
      before: { name, status: 'success', sql: 'a' },
      after: { name, status: 'success', dependsOn, sql: rest.proof?.edit ? 'b' : 'a' },
      baseline: null,
      table: table('different', rows),
    }),
    ...rest,
  });
  const grown = { added: 10 };
  const rewritten = { changed: 9, changedByColumn: { x: 9, y: 9 } };
  const on = (place: string, rest = {}) => ({ ...ref(place), rule: 'r', severity: 'fail', band: {}, ...rest });
  const blamed = (nodes: any[], found: any[]) =>
    traceRun(nodes, found).observations.map((one) => `${one.node}.${one.column}<${one.suspects?.join() ?? one.source}`);

  test('an edit is not the cause of a column that comes from another parent', () => {
    const nodes = [
      node('a', [], grown),
      node('b', [], rewritten, { proof: replayed(ofColumn('x')) }),
      node('c', ['a', 'b'], rewritten, { lineage: edges('b.x', 'a.y') }),
    ];
    expect(blamed(nodes, [on('a.y'), on('c.x'), on('c.y')]).toSorted()).toEqual(['a.y<a', 'c.x<b', 'c.y<a']);
  });

  test('a failed test that names no column is traced to a fault in any column, and not to new rows', () => {
    const inputs = [{ node: 'a', effect: effect({ added: 10 }) }];
    const nodes = [
      node('a', [], grown),
      node('b', [], rewritten),
      node('c', ['a', 'b'], { ...grown, ...rewritten }, { lineage: edges('b.x', 'a.y'), proof: { inputs } }),
      node('d', ['c'], { ...grown, ...rewritten }, { lineage: edges('c.x', 'c.y') }),
    ];
    const found: any[] = [on('b.x'), on('c.x', { column: null, rule: 'testFailed', band: undefined })];
    expect(blamed(nodes, found)).toEqual(['b.x<b', 'c.null<b']);
    expect(traceRun(nodes, found).nodes[3]?.reachedBy).toEqual([{ source: 'b', columns: ['x'] }]);
  });

  test('a refactor is no source, and a fault reaches only the columns that are made of it', () => {
    const nodes = [
      node('a', [], grown),
      node('b', ['a'], grown, { lineage: edges('a.y', 'a.x'), proof: replayed(effect({})) }),
      node('c', ['b'], grown, { lineage: edges('b.x', 'b.x') }),
    ];
    const { sources, nodes: traced } = traceRun(nodes, [on('a.x')] as any);
    expect(sources).toEqual(['a']);
    expect(traced.map(({ reachedBy }) => reachedBy)).toEqual([undefined, [{ source: 'a', columns: ['y'] }], undefined]);
  });

  test.each([
    ['a few rows replaced', { added: 9, removed: 9 }, false, ['x']],
    ['half of its rows replaced', { added: 5, removed: 5, unchanged: 5 }, true, ['x']],
    ['a window that slid', { added: 9, removed: 9 }, true, undefined],
    ['only new rows', { added: 9 }, false, undefined],
  ])('the reach of a fault in old rows into a table with no key: %s', (_, rows, turnsOver, columns) => {
    const nodes = [
      node('a', [], rewritten),
      node('b', ['a'], { mode: 'multiset', key: [], ...rows }, { lineage: edges('a.x', 'a.y'), turnsOver }),
    ];
    expect(traceRun(nodes, [on('a.x')] as any).nodes[1]?.reachedBy).toEqual(columns && [{ source: 'a', columns }]);
  });

  test('a table with no key does not show a fault in a column that its input kept as it was', () => {
    const nodes = [
      node('a', [], rewritten),
      node('b', ['a'], { changed: 9, changedByColumn: { x: 9 } }, { lineage: edges('a.x', 'a.x') }),
      node('c', ['b'], { mode: 'multiset', key: [], added: 9, removed: 9 }, { lineage: edges('b.x', 'b.y') }),
    ];
    expect(traceRun(nodes, [on('a.x')] as any).nodes[2]?.reachedBy).toEqual([{ source: 'a', columns: ['x'] }]);
  });

  test('two faults on one path are two sources', () => {
    const nodes = [node('a', [], grown), node('b', ['a'], rewritten, { lineage: edges('a.x', 'a.y') })];
    expect(blamed(nodes, [on('a.x'), on('b.y')]).toSorted()).toEqual(['a.x<a', 'b.y<b']);
  });

  test('a replay chooses between inputs that raised nothing, and where it cannot they are suspects', () => {
    const lineage = { ...edges('a.x', 'a.y'), columns: [{ name: 'x', from: [ref('a.x'), ref('b.x')] }] };
    const given = (proof?: object) => [
      node('a', [], rewritten),
      node('b', [], rewritten),
      node('c', ['a', 'b'], rewritten, { lineage, proof }),
    ];
    const inputs = (ofA: object) => ({
      inputs: [
        { node: 'a', effect: ofA },
        { node: 'b', effect: ofColumn('x') },
      ],
    });
    expect([...traceRun(given(), [on('c.x')] as any).questions]).toEqual([
      ['c', { edit: false, joins: true, inputs: ['a', 'b'] }],
    ]);
    expect(blamed(given(inputs(effect({}))), [on('c.x')])).toEqual(['c.x<b']);
    expect(blamed(given(inputs(ofColumn('x'))), [on('c.x')])).toEqual(['c.x<a,b']);
  });

  test('a run with no edit and no finding asks nothing', () => {
    expect(traceRun([node('a', [], grown), node('b', ['a'], grown)], []).questions.size).toBe(0);
  });
});
