import { copyFileSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { diffTables } from '#diff';
import { Engine } from '#engine';
import { typeName, type DiffOptions } from '#model';
import { compareFiles } from '../../apps/web/src/file-diff/engine/compare-files.js';
import { tempFolder } from '../support/folders.js';
import { describeIf, projectRoot } from '../support/needs.js';
import { writeParquet } from '../support/parquet.js';
import { findingsOf, newProject } from '../support/project.js';
import { open, textRows } from '../support/table-rows.js';

const written = (name: string) => join(projectRoot, 'test/fixtures/pandas', name);
const parquetOf = (query: string) => writeParquet(join(tempFolder(), 't.parquet'), query);
/** A file that pandas wrote, or else a query. */
const pathOf = async (side: string) => (side.includes(' ') ? parquetOf(side) : written(`${side}.parquet`));
const fileAt = (path: string) => new File([readFileSync(path)], basename(path));

const contentOf = (reference: string) =>
  Engine.with({}, async (engine) => {
    const table = await open(engine, reference);
    return [table.columns.map(({ name, type }) => `${name} ${typeName(type)}`), ...(await textRows(engine, table))];
  });

const byId = { key: ['id'] };
const NO_CHANGE = { added: [], removed: [], retyped: [] };
const IDENTICAL = { status: 'identical' };
const STORED_IDS = 'select 10 + i as id, 7 + i as n from range(3) t(i)';
const TEXT_NOTES = `from (values (3::double, 'a'), (null, null)) t(n, note)`;
const PAIRS: [string, string, string, DiffOptions, object][] = [
  ['an index in the footer equals the same one stored', 'range-10', STORED_IDS, byId, IDENTICAL],
  ['an index that moved, over equal pages', 'range-10', 'range-11', {}, { rows: { added: 3, removed: 3 } }],
  ['the same, by key', 'range-10', 'range-11', byId, { rows: { added: 1, removed: 1, changed: 2 } }],
  ['the same, by position', 'range-10', 'range-11', { mode: 'position' }, { rows: { changedByColumn: { id: 3 } } }],
  [
    'a falling index past 2^53',
    'range-down',
    'select 9007199254740997 - 2 * i as id, 7 + i as n from range(3) t(i)',
    byId,
    IDENTICAL,
  ],
  ['the index of a slice', 'range-sliced', 'range-sliced', {}, { warnings: [{ code: 'index_not_stored' }] }],
  ['row numbers', 'filtered', 'select 7 + i as n from range(3) t(i)', {}, IDENTICAL],
  ['row labels of text', 'filtered', 'labelled', {}, { schema: { added: [{ name: '__index_level_0__' }] } }],
  [
    'seconds against milliseconds',
    'durations/s',
    'durations/ms',
    byId,
    {
      rows: { changedByColumn: { wait: 2, waits: 2 } },
      schema: { retyped: [{ from: 'DURATION_S', to: 'DURATION_MS' }, { name: 'waits' }] },
      samples: { changed: [{ before: { wait: '5' }, after: { wait: '0.005' } }, { after: { wait: '-0.002' } }] },
    },
  ],
  ['one duration in two units', 'durations/s', 'durations/ns', byId, { rows: { changed: 0, unchanged: 2 } }],
  [
    'text against only NaN',
    TEXT_NOTES,
    'gaps/nan',
    { key: ['n'] },
    { schema: { retyped: [] }, rows: { changed: 1, unchanged: 1 } },
  ],
  ['only NULL under two types', 'select 1 as id, null::date as v', 'select 1 as id, null::text as v', byId, IDENTICAL],
  ['text and lists against only None', 'gaps/none', 'gaps/full', {}, { schema: NO_CHANGE }],
  ['lists against empty ones', 'gaps/full', 'gaps/nan', {}, { schema: { retyped: [{ name: 'n' }] } }],
];

test.each(PAIRS)('%s, on the command line and in the browser', async (_, left, right, options, expected) => {
  const [before, after] = [await pathOf(left), await pathOf(right)];
  expect(await diffTables(before, after, options)).toMatchObject({ error: null, ...expected });
  expect((await compareFiles(fileAt(before), fileAt(after), options)).diff).toMatchObject(expected);
});

test('a filter reads a column of only NULL as its namesake', async () => {
  const diff = await diffTables(await parquetOf(TEXT_NOTES), written('gaps/nan.parquet'), { where: `note = 'a'` });
  expect(diff).toMatchObject({ error: null, rows: { removed: 1, added: 0 } });
});

test('a duration takes a tolerance with a unit', async () => {
  const [seconds, millis] = [written('durations/s.parquet'), written('durations/ms.parquet')];
  const { rows } = await diffTables(seconds, millis, { ...byId, tolerance: { wait: '1998ms', waits: '1998ms' } });
  expect(rows).toMatchObject({ changed: 1, withinTolerance: 1 });
});

describe('in a folder', () => {
  test('NULLs change no type', async () => {
    expect(await contentOf(written('gaps'))).toEqual([
      ['n BIGINT', 'note VARCHAR', 'tags VARCHAR[]'],
      ['1', 'a', '[x]'],
      ['2', null, '[]'],
      ['3', null, '[]'],
      [null, null, '[]'],
      ['7', null, null],
      ['5', null, null],
      ['6', null, null],
    ]);
  });

  test.each(['bigint', 'double'])('integers and floats equal one file of %s', async (type) => {
    const whole = await parquetOf(`select unnest([1, 2, 3, null, 5, 6, 7])::${type} as n`);
    expect(await diffTables(written('gaps'), whole)).toMatchObject({ schema: { retyped: [] }, rows: { unchanged: 7 } });
  });

  test.each([
    ['1', '1.5', [['n DOUBLE'], ['1.0'], ['1.5']]],
    ['1', `'nan'`, [['n DOUBLE'], ['1.0'], ['nan']]],
    ['9007199254740993', '2', [['n BIGINT'], ['9007199254740993'], ['2']]],
  ])('the integer %s and the float %s are both exact', async (integer, float, content) => {
    const folder = tempFolder();
    await writeParquet(join(folder, 'a.parquet'), `select ${integer}::bigint as n`);
    await writeParquet(join(folder, 'b.parquet'), `select ${float}::double as n`);
    expect(await contentOf(folder)).toEqual(content);
  });

  test('durations keep their units', async () => {
    const [columns, ...rows] = (await contentOf(written('durations'))) as string[][];
    expect(columns).toEqual(['id BIGINT', 'wait DURATION_NS', 'waits DURATION_NS[]']);
    expect(rows.map((row) => Number(row[1]))).toEqual([0.005, -0.002, 5, -2, 5, -2]);
  });

  test('each file counts its own index', async () => {
    const folder = tempFolder();
    for (const name of ['range-10.parquet', 'range-11.parquet']) copyFileSync(written(name), join(folder, name));
    await writeParquet(join(folder, 'stored.parquet'), 'select 1::bigint as n, 99 as id');
    const [, ...rows] = (await contentOf(folder)) as string[][];
    expect(rows.map((row) => row[1])).toEqual(['10', '11', '12', '11', '12', '13', '99']);
  });
});

describe.each(['copy', 'profile'])('in a check that keeps a %s', (snapshot) => {
  async function findingsOver(...values: string[]) {
    const t = { key: ['id'], snapshot, rules: { nullRate: { warn: '10%' } } };
    const shop = await newProject('', { pipelines: { shop: { nodes: { t } } } });
    const found = [];
    for (const value of values) {
      found.push(...findingsOf(await shop.run({ t: `select i as id, ${value} as v from range(300) t(i)` })));
    }
    return found;
  }
  const rareText = `if(i = 0, 'x', null)`;

  test('a day of only NULL is no retype, nor is the day after', async () => {
    expect(await findingsOver(rareText, 'null::double', rareText)).toEqual([]);
  });

  test('a day of only NULL hides no retype', async () => {
    expect(await findingsOver(rareText, 'null::double', 'if(i = 0, 1.5::double, null)')).toEqual([
      'fail t columnRetyped',
    ]);
  });

  test('integers that one NULL made floats are no retype, and fractions are', async () => {
    expect(await findingsOver('i % 9', 'if(i = 5, null, i % 9)::double', 'i % 9')).toEqual([]);
    expect(await findingsOver('i % 9', 'if(i = 5, null, i % 9 + 0.01)::double')).toContain('fail t columnRetyped');
  });
});

describeIf(process.env.TEST_SPARK_URL, 'TEST_SPARK_URL', 'on Spark', () => {
  beforeAll(() => void (process.env.DRIFTLINE_SPARK_URL = process.env.TEST_SPARK_URL));
  afterAll(() => {
    delete process.env.DRIFTLINE_SPARK_URL;
  });

  test.each(PAIRS.slice(6))(
    '%s',
    async (_, left, right, options, expected) => {
      const diff = await diffTables(await pathOf(left), await pathOf(right), { ...options, engine: 'spark' });
      expect(diff).toMatchObject({ error: null, ...expected });
    },
    120_000,
  );

  test('a folder whose files have NULLs under other types', async () => {
    const whole = await parquetOf(
      `select n::bigint as n, if(n = 1, 'a', null) as note from unnest([1, 2, 3, null, 5, 6, 7]) t(n)`,
    );
    expect(await diffTables(written('gaps'), whole, { engine: 'spark' })).toMatchObject({ rows: { unchanged: 7 } });
  }, 120_000);

  test('an index in the footer is refused by name', async () => {
    const { error } = await diffTables(written('range-10.parquet'), written('range-11.parquet'), { engine: 'spark' });
    expect(error).toEqual({ code: 'unsupported_on_spark', message: expect.stringContaining('"id"') });
  }, 120_000);
});

test('a measure still binds on a day of only NULL', async () => {
  const measures = { letters: { sql: 'count(*) filter (length(v) > 0)' } };
  const shop = await newProject('', { pipelines: { shop: { nodes: { t: { measures } } } } });
  await shop.run({ t: `select i as id, if(i = 0, 'x', null) as v from range(300) t(i)` });
  expect((await shop.run({ t: 'select i as id, null::double as v from range(300) t(i)' })).status).toBe('ok');
});
