import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { diffDatasets } from '#datasets';
import { diffTables } from '#diff';
import { Engine, literal, sql } from '#engine';
import { tempFolder } from '../support/folders.js';
import { writeParquet } from '../support/parquet.js';
import { findingsOf, newProject } from '../support/project.js';
import { open, textRows } from '../support/table-rows.js';

const CLEAN = 'id,price,day\n1,1234.5,2026-12-31\n2,0.25,2026-02-01\n';

function diff(left: string, right: string | Uint8Array, options = '', name = 'right.csv') {
  const folder = tempFolder({ 'left.csv': left, [name]: right });
  return diffTables(join(folder, 'left.csv'), join(folder, name) + options, { key: ['id'] });
}

test.each([
  ['German Excel', '\uFEFFsep=;\r\nid;price;day\r\n1;1.234,50;31.12.2026\r\n2;0,25;01.02.2026\r\n;;\r\n'],
  ['American Excel', 'Prices,,,\n\n id ,price,day,\n1,"1,234.50",12/31/2026,\r2,0.25,2/1/2026 12:00 AM,'],
  ['a space after most commas', 'id, price, day\n1,"1,234.5", 2026-12-31\n2, "0.25", 2026-02-01\n'],
  ['month names and exponents', 'id|price|day\n1|1.2345e3|Dec 31, 2026\r\n2|2.5E-1|1 February 2026\n'],
])('%s equals a clean file', async (_, text) => {
  expect(await diff(CLEAN, text)).toMatchObject({ error: null, status: 'identical', rows: { unchanged: 2 } });
});

test('a gzipped TSV equals a clean file', async () => {
  expect((await diff(CLEAN, gzipSync(CLEAN.replaceAll(',', '\t')), '', 'right.tsv.gz')).status).toBe('identical');
});

test.each([
  ['1', '1.5', 1],
  ['1.0', '1.00', 0],
  ['007', '7', 1],
  ['', '7', 1],
  ['9007199254740993', '9007199254740992', 1],
  [`0.${'1'.repeat(45)}`, `0.${'1'.repeat(44)}2`, 1],
  ['13:05:00', '1:05 PM', 0],
  ['true', 'TRUE', 0],
])('%s against %s changes %i rows and no type', async (before, after, changed) => {
  const result = await diff(`id,v\n1,${before}\n`, `id,v\n1,${after}\n`);
  expect(result).toMatchObject({ error: null, rows: { changed }, schema: { retyped: [] } });
});

test.each([
  ['id,day\n\n1,x\n2\n', 'invalid_csv', 'line 4'],
  ['id,day\n1,"x\n2,"y"\n', 'invalid_csv', 'line 2'],
  ['id,id\n1,2\n', 'duplicate_column', 'line 1'],
  ['id,day\n1,01/02/2026\n', 'ambiguous_csv', '#dates=dmy'],
  [Buffer.from('id,day\n1,é\n', 'latin1'), 'invalid_encoding', 'Line 2'],
])('%j is refused', async (text, code, mention) => {
  expect((await diff(CLEAN, text)).error).toEqual({ code, message: expect.stringContaining(mention) });
});

test('an option settles the order of dates', async () => {
  expect((await diff('id,day\n1,2026-02-01\n', 'id,day\n1,01/02/2026\n', '#dates=dmy')).status).toBe('identical');
});

test('a Parquet table equals its export, by position', async () => {
  const folder = tempFolder();
  const [parquet, csv] = [join(folder, 't.parquet'), join(folder, 't.csv')];
  const rows = sql`select i::integer id, i / 3 d, (i / 7)::float f, i::varchar t, '00' || i code, i > 1 b,
    date '2026-01-01' + i::integer as dt, timestamptz '2026-01-01 10:00:00.5Z' z from range(4) r(i)`;
  await Engine.with({}, async (engine) => {
    for (const path of [parquet, csv]) await engine.run(sql`copy (${rows}) to ${literal(path)}`);
  });
  expect(await diffTables(parquet, csv, { mode: 'position' })).toMatchObject({ error: null, status: 'identical' });
});

test("a spreadsheet's date numbers are named as the cause of a difference", async () => {
  const { warnings } = await diff('id,day\n1,2026-02-01\n', 'id,day\n1,46054\n');
  expect(warnings).toEqual([{ code: 'compared_as_text', message: expect.stringContaining('format them as dates') }]);
});

test('a folder of files equals one file', async () => {
  const folder = tempFolder({
    'all.csv': 'id,n\n1,5\n2,6.0\n',
    'parts/a.csv': 'id;n\n1;5\n',
    'parts/b.csv': 'n,id\n6,2',
  });
  expect((await diffTables(join(folder, 'all.csv'), join(folder, 'parts'))).status).toBe('identical');
});

test('in a check, a first fraction is no retype, and prices times 100 fail', async () => {
  const shop = await newProject('');
  const check = (...prices: number[]) => {
    writeFileSync(join(shop.folder, 't.csv'), `id,price\n${prices.map((price, id) => `${id},${price}\n`).join('')}`);
    return shop.run({ t: { table: 't.csv', key: ['id'] } });
  };
  await check(9, 20, 3);
  expect(findingsOf(await check(9, 20, 3, 4.5))).toEqual([]);
  expect(findingsOf(await check(900, 2000, 300, 450))).toEqual(['fail t columnMean']);
});

const contentOf = (files: Record<string, string | Uint8Array>, options = '') =>
  Engine.with({}, async (engine) => {
    const table = await open(engine, tempFolder(files) + options);
    return [table.columns.map(({ name }) => name), ...((await textRows(engine, table)) as string[][])].map((row) =>
      row.map(String).join(),
    );
  });

test.each([
  ['numbers', '0,0,a\n1,5,b\n'],
  ['a NULL', 'ann,,2026-01-01\nbob,4,2026-01-02\n'],
  ['codes', 'A-1,red\nA-22,blue\n'],
  ['addresses', 'Ann,a@example.org\nBob,b@example.org\n'],
  ['words that recur', 'Ann,NY\nBob,NY\nCy,NY\n'],
  ['years', '2019,a\n2020,b\n'],
  ['one line', '1,a\n'],
])('a first line of %s is a row', async (_, text) => {
  const [names, ...rows] = await contentOf({ 't.csv': text });
  expect([names, rows.length]).toEqual([expect.stringMatching(/^column1,column2/), text.split('\n').length - 1]);
});

test.each([
  'country,2019,2020\nDE,1.5,2\n',
  'store,2026-01-01\nx,5\n',
  '0,1,2\n4,5,6\n',
  'store,1,2,3\nx,4,5,6\n',
  'q1,q2\n3,4\n',
  'name,city\nAnn,NY\n',
  'id,7\n1,2\n',
])('the first line of %j is the header', async (text) => {
  expect(await contentOf({ 't.csv': text })).toEqual(text.trim().split('\n'));
});

test('an option settles whether there is a header', async () => {
  expect(await contentOf({ 't.csv': 'Ann,NY\n' }, '#header=none')).toEqual(['column1,column2', 'Ann,NY']);
  expect(await contentOf({ 't.csv': 'x,5\ny,6\n' }, '#header=1')).toEqual(['x,5', 'y,6']);
});

test('an export with no header takes the names of the table that it is compared with', async () => {
  const [left, right] = [
    tempFolder({ 't.csv': 'id,k,v\n1,x,a\n2,x,b\n' }),
    tempFolder({ 't/k=x/0.csv': '1,z\n2,b\n' }),
  ];
  const { tables } = await diffDatasets(left, right, { key: ['id'] });
  expect(tables).toMatchObject([
    { rows: { unchanged: 1, changedByColumn: { v: 1 } }, warnings: [{ code: 'header_assumed' }] },
  ]);
});

test('parts may be empty, or lack the header that the first has', async () => {
  const empty = { '0.csv': '', '3.csv': '\n', '4.csv.gz': gzipSync(''), '5.csv.gz': '', '6.csv': 'id,name\n' };
  const parts = { '1.csv': 'id,name\n1,a\n', '2.csv': '2,b\n3,c\n' };
  expect(await contentOf({ ...empty, ...parts })).toEqual(['id,name', '1,a', '2,b', '3,c']);
});

test('NA is NULL except in text, and \\N anywhere', async () => {
  const folder = tempFolder({
    't.csv': 'n,day,land,none,only\nNA,NA,NA,NA,NA\n\\N,2026-01-01,\\N,NA,NA\n1.5,\\N,DE,NA,NA\n',
  });
  const rows = `values (null, null, 'NA'), (null, date '2026-01-01', null), (1.5, null, 'DE')`;
  const query = `select *, null::double as "none", 'NA' as "only" from (${rows}) t(n, day, land)`;
  const parquet = await writeParquet(join(folder, 't.parquet'), query);
  expect(await diffTables(parquet, join(folder, 't.csv'))).toMatchObject({ status: 'identical', warnings: [] });
  expect((await diff('id,land\n1,NA\n2,DE\n', 'id,land\n1,\n2,DE\n')).rows?.changed).toBe(1);
});

test('a path or the config names other markers', async () => {
  const [plain, marked] = ['id,n\n1,\n2,\n3,4\n', 'id,n\n1,N/A\n2,-999\n3,4\n'];
  expect((await diff(plain, marked)).rows?.changed).toBe(2);
  expect((await diff(plain, marked, '#null=N/A,null=-999')).status).toBe('identical');
  const folder = tempFolder({
    'a/t.csv': plain,
    'b/t.csv': marked,
    'driftline.yaml': 'diff: { tables: { t: { nulls: [N/A, -999] } } }',
  });
  const report = await diffDatasets(join(folder, 'a'), join(folder, 'b'), { config: join(folder, 'driftline.yaml') });
  expect(report.tables).toMatchObject([{ status: 'identical' }]);
});

test("a node's markers hold for its profile, and for a snapshot from before they were set", async () => {
  const shop = await newProject('');
  const check = (last: string) => {
    const lines = Array.from({ length: 200 }, (_, id) => `${id},${id % 2 ? '-' : last}\n`);
    writeFileSync(join(shop.folder, 't.csv'), `id,n\n${lines.join('')}`);
    return shop.run({ t: { table: 't.csv', key: ['id'] } });
  };
  await check('5');
  shop.configure({ pipelines: { shop: { nodes: { t: { nulls: ['-'] } } } } });
  const same = await check('5.0');
  expect([same.nodes[0]?.table?.status, findingsOf(same)]).toEqual(['identical', []]);
  expect(findingsOf(await check('-'))).toEqual([expect.stringContaining('nullRate')]);
});
