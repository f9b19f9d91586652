import { readFileSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { diffDatasets } from '#datasets';
import { Engine } from '#engine';
import { pinFiles } from '#sources';
import { tempFolder } from '../support/folders.js';
import { writeParquet } from '../support/parquet.js';
import { open, textRows } from '../support/table-rows.js';

const PART = 'PAR1';
const pathsIn = async (folder: string) => (await pinFiles(folder)).files?.map(({ path }) => path);
const batch = (...entries: string[]) =>
  [
    'v1',
    ...entries.map((entry) =>
      JSON.stringify({ path: `s3a://old/place/${entry.slice(1)}`, action: entry.startsWith('+') ? 'add' : 'delete' }),
    ),
  ].join('\n');

test.each<[string, Record<string, string>, string[]]>([
  [
    'notes and empty files',
    { 'a.parquet': PART, 'README.txt': 'x', manifest: '{}', 'a.parquet.crc': 'x', '000001_0': '' },
    ['a.parquet'],
  ],
  [
    'a staging folder beside a finished write',
    { 'a.parquet': PART, _SUCCESS: '', '_temporary/0/b.parquet': PART },
    ['a.parquet'],
  ],
  [
    'the files of a batch that never committed',
    {
      'k=a b/a.parquet': PART,
      'k=c/a.parquet': PART,
      'cut.parquet': '',
      '_spark_metadata/0': batch('+k=a%20b/a.parquet'),
      '_spark_metadata/.1.tmp': 'v',
    },
    ['k=a b/a.parquet'],
  ],
  [
    'what a compacted log dropped or deleted',
    {
      ...Object.fromEntries(['a', 'b', 'c', 'd'].map((name) => [`${name}.csv`, 'n\n1'])),
      '_spark_metadata/8': batch('+a.csv'),
      '_spark_metadata/9.compact': batch('+b.csv', '+c.csv', '+gone.csv'),
      '_spark_metadata/10': batch('-c.csv', '-gone.csv', '+d.csv'),
      '_spark_metadata/11': batch(),
    },
    ['b.csv', 'd.csv'],
  ],
  [
    'the orphans of a stream in a subfolder',
    { 'a.parquet': PART, 's/b.parquet': PART, 's/_spark_metadata/0': batch() },
    ['a.parquet'],
  ],
])('a table leaves out %s', async (_, files, paths) => {
  expect(await pathsIn(tempFolder(files))).toEqual(paths);
});

test.each<[Record<string, string>, string, string]>([
  [{ '1.csv': 'n\n1', '2.csv.zst': 'x' }, 'unsupported_table', '2.csv.zst'],
  [{ '1.csv': 'n\n1', '000000_0': '2' }, 'unsupported_table', '000000_0'],
  [{ '1.parquet': PART, 'k=1/2.csv': 'n\n1' }, 'unsupported_table', 'k=1/2.csv'],
  [{ '1.parquet': PART, 'more.json': '{"n": 1}' }, 'unsupported_table', 'more.json'],
  [{ '1.parquet': PART, '_temporary/0/2.parquet': PART }, 'table_being_written', '_temporary'],
  [{ '_temporary/0/2.csv': 'n' }, 'table_being_written', '_temporary'],
  [{ _SUCCESS: '', 'k=1/1.csv': 'n', 'k=2/_temporary/0/2.csv': 'n' }, 'table_being_written', 'k=2'],
  [{ '1.parquet': PART, '.spark-staging-7/2.parquet': PART }, 'table_being_written', '.spark-staging-7'],
  [{ 'a.parquet': PART, '_spark_metadata/0': batch('+a.parquet', '+b.parquet') }, 'data_file_missing', 'b.parquet'],
  [{ 'a.parquet': PART, '_spark_metadata/.0.tmp': '' }, 'table_not_found', 'has been written'],
  [{ 'a.parquet': PART, '_spark_metadata/1': batch('+a.parquet') }, 'corrupt_file', 'batch 0'],
  [{ 'a.parquet': PART, '_spark_metadata/0': 'v1\n{"path":' }, 'corrupt_file', '_spark_metadata/0'],
])('the folder %j is refused', async (files, code, mention) => {
  await expect(pinFiles(tempFolder(files))).rejects.toMatchObject({ code, message: expect.stringContaining(mention) });
});

test("an earlier job's _SUCCESS does not vouch for an append that is under way", async () => {
  const folder = tempFolder({ 'new.parquet': PART, _SUCCESS: '', '_temporary/0/b.parquet': PART });
  utimesSync(join(folder, '_SUCCESS'), 0, 0);
  await expect(pinFiles(folder)).rejects.toMatchObject({ code: 'table_being_written' });
});

test('with an option, text parts of any name are CSV', async () => {
  const folder = tempFolder({ '000000_0': '1\ta\n', '000001_0.txt': '2\t\\N\n', 'README.md': 'x' });
  const rows = await Engine.with({}, async (engine) => textRows(engine, await open(engine, `${folder}#delimiter=tab`)));
  expect(rows).toEqual([
    ['1', 'a'],
    ['2', null],
  ]);
});

test('a dataset has the tables with no extension, and tells of those that it cannot read', async () => {
  const rootOf = async (rows: number) => {
    const bytes = readFileSync(await writeParquet(join(tempFolder(), 't'), `from range(${rows})`));
    const others = { 'orc/part-0.orc': 'ORC', 'busy/_temporary/0/a': 'x', 'docs/a.md': 'x', Makefile: 'all:' };
    return tempFolder({ lone: bytes, 'gold/trips/000001': bytes, ...others });
  };
  const { tables } = await diffDatasets(await rootOf(2), await rootOf(1));
  expect(tables.map(({ name, status, error }) => `${name} ${error?.code ?? status}`)).toEqual([
    'busy table_being_written',
    'gold/trips different',
    'lone different',
    'orc unsupported_table',
  ]);
});

test('a table that datapackage.json leaves out is compared, also beside one that it names', async () => {
  const described = JSON.stringify({ resources: [{ name: 'a', path: 'data/a.csv' }] });
  const rootOf = (n: number) =>
    tempFolder({ 'datapackage.json': described, 'data/a.csv': 'n\n1', 'data/b.csv': `n\n${n}` });
  const { tables } = await diffDatasets(rootOf(1), rootOf(2));
  expect(tables.map(({ name, status }) => `${name} ${status}`)).toEqual(['a identical', 'data/b different']);
});
