import { existsSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { diffDatasets, diffReport, exitCodeOfReport, loadReport, type DiffRequest } from '#datasets';
import type { DiffReport } from '#model';
import { diffReportMarkdown, diffReportText, layoutOf, paintFor, sampledRows, sheetOf } from '#report';
import { driftline } from '../support/cli.js';
import { addRows, commit, field, metaData, protocol } from '../support/delta-commits.js';
import { tempFolder } from '../support/folders.js';
import { writeParquet } from '../support/parquet.js';

const textOf = (report: DiffReport) => diffReportText(report, paintFor(false)).join('\n');

async function folderOf(tables: Record<string, string>) {
  const folder = realpathSync(tempFolder());
  for (const [path, query] of Object.entries(tables)) await writeParquet(join(folder, `${path}.parquet`), query);
  return folder;
}

async function diffOf(a: string, b: string, options: DiffRequest = {}) {
  const folder = await folderOf({ a, b });
  return diffReport(join(folder, 'a.parquet'), join(folder, 'b.parquet'), options);
}

async function sheetFor(a: string, b: string, options: DiffRequest) {
  const [diff] = (await diffOf(a, b, options)).tables;
  const sheet = sheetOf([layoutOf(diff!)]);
  const records = sampledRows(diff!).map((row) => sheet.record(row));
  return Object.fromEntries(sheet.header.map((title, index) => [title, records.map((record) => record[index])]));
}

describe('the sheet', () => {
  test('gives a field a column, and writes lists and maps without JSON', async () => {
    const row = `select 1 as id, {'home town': 'Köln', geo: {lat: 1.5}} as at, ['a', 'b; c', '', null] as tags,
      map {'x': 1::bigint} as m, [{sku: 'a', n: [1, 2]}] as items, []::int[] as none, {x: null::int} as blank, {x: 1} as pin`;
    const sheet = await sheetFor(`${row} limit 0`, row, { key: ['id'], mask: ['pin'] });
    expect(Object.fromEntries(Object.entries(sheet).filter(([title]) => !title.startsWith('before.')))).toEqual({
      status: ['added'],
      id: [1],
      changedColumns: [null],
      'after.at.home town': ['Köln'],
      'after.at.geo.lat': ['1.5'],
      'after.tags': ['a; "b; c"; ""; NULL'],
      'after.m': ['x: 1'],
      'after.items': ['(n: (1; 2); sku: a)'],
      'after.none': ['()'],
      'after.blank.x': ['NULL'],
      'after.pin.x': ['***'],
    });
  });

  test('gives every column a title of its own, and holds both sides of a struct that became text', async () => {
    const row = (n: number, v: string) => `select 's' as "Status", ${n} as "a.b", {b: ${n + 1}} as a, ${v} as v`;
    expect(await sheetFor(row(1, '{x: 7}'), row(3, `'seven'`), { key: ['Status'] })).toEqual({
      status: ['changed'],
      'key.Status': ['s'],
      changedColumns: ['a.b; a; v'],
      'before.a.b': [1],
      'after.a.b': [3],
      'before.a.b (2)': [2],
      'after.a.b (2)': [4],
      'before.v': [null],
      'after.v': ['seven'],
      'before.v.x': [7],
      'after.v.x': [null],
    });
  });
});

test('without a key, the edited column of a wide row comes first, cut around its edit', async () => {
  const wide = (end: string) =>
    `select ${Array.from({ length: 14 }, (_, at) => `${at} as c${at}`).join()}, repeat('x', 99) || '${end}' as note`;
  const report = await diffOf(wide('a'), wide('b'));
  expect(textOf(report)).toMatch(/ note +c0 .*\n +- +…x{12}a +0 [^]*\+ +…x{12}b +0 /);
  expect(diffReportMarkdown(report)).toContain(`|  | \`…${'x'.repeat(12)}b\` | \`0\` |`);
});

test('a change past the length of a sample is shown', async () => {
  const row = (n: number) => `select 1 as id, repeat('x', 5000) || '${n}' as note, range(3000) || [${n}] as ids`;
  expect(textOf(await diffOf(row(1), row(2), { key: ['id'] }))).toMatch(
    /note +…x{12}1 +→ +…x{12}2\n +ids +\[\(cut: 2998 items\) …, 2998, 2999, 1\] +→ .* 2999, 2\]/,
  );
});

test('nested numbers have no quotes, and nested text keeps them', async () => {
  const row = (n: number) => `select 1 as id, {n: ${n}::bigint, zip: '10115', m: map {1::bigint: 2.50}} as v`;
  expect(textOf(await diffOf(row(1), row(2), { key: ['id'] }))).toContain(
    '{m: {1: 2.50}, n: 1, zip: "10115"}  →  {m: {1: 2.50}, n: 2, zip: "10115"}',
  );
});

test('two versions give their net change', async () => {
  const table = join(tempFolder(), 't');
  commit(table, protocol(), metaData([field('id', 'long')]), await addRows(table, 'a.parquet', 'from range(3) t(id)'));
  commit(table, await addRows(table, 'b.parquet', 'from range(3, 5) t(id)'));
  const report = await diffReport(`${table}@v0`, `${table}@v1`);
  const bytes = readFileSync(join(table, 'b.parquet')).length;
  expect(report.totals.net).toEqual({ rows: 2, files: 1, bytes });
  for (const text of [textOf(report), diffReportMarkdown(report)])
    expect(text).toContain(`Net change: +2 rows, +1 file, +${bytes} B.`);
});

describe('a dataset', () => {
  let cwd: string;
  const compared = (options = {}) => diffDatasets(join(cwd, 'old'), join(cwd, 'new'), { key: ['id'], ...options });
  beforeAll(async () => {
    cwd = await folderOf({
      'old/orders': `select id, 'a' as note from range(100) t(id)`,
      'new/orders': `select id, if(id < 3, '=é', 'a') as note from range(1, 108) t(id)`,
      'old/people': 'select 1 as id, 2 as age',
      'new/people': 'select 1 as id, 3::bigint as age',
      'old/same': 'select 1 as id',
      'new/same': 'select 1 as id',
      'old/gone': 'from range(9) t(id)',
    });
  });

  test('leads with why it failed, and gives the totals and each change of a schema', async () => {
    const report = await compared();
    const lines = textOf(report).replaceAll(/ +/g, ' ').split('\n');
    expect(lines.slice(0, 2)).toEqual([
      'FAILED 2 tables differ: orders and people',
      ' 1 table is only on the left: gone',
    ]);
    expect(lines).toEqual(
      expect.arrayContaining([
        expect.stringMatching(
          /^orders different id 2 \+0 ~0 -0 100 \+8 ~2 -1 \+8% ~2% -1% .*B → .*B \+\d+ B \(\+[\d.]+%\) /,
        ),
        'Rows 111 → 109, -2 (-1.8%)',
        'Row changes 8 added (7.8%), 3 changed (2.9%), 1 removed (0.98%), of 102 left rows compared',
        'Rows not compared 1 table, with 9 left rows',
        'Columns 0 added, 1 changed, 0 removed',
        ' people ~ age INTEGER → BIGINT',
      ]),
    );
    expect(diffReportMarkdown(report)).toMatch(/^### Driftline: failed\n\n- 2 tables differ: `orders` and `people`\n/);
  });

  test.each([
    [{ table: ['same'] }, 0, 'PASSED  The table is identical'],
    [{ table: ['orders'], rowThreshold: '7%' }, 0, 'PASSED  1 table differs, and no finding reaches "fail": orders'],
    [{ table: ['orders'], rowThreshold: '6.9%' }, 1, 'FAILED  1 table breaks the rules: orders'],
    [{ table: ['same', 'gone'], rules: true }, 1, 'FAILED  1 table is only on the left: gone'],
    [{ rowThreshold: '5' }, 2, 'ERROR  The row threshold must be a percentage such as 5%, and is "5".'],
  ])('with %j, the first line says why it exits %i', async (options, exit, line) => {
    const report = await compared(options);
    expect([exitCodeOfReport(report), textOf(report).split('\n')[0]]).toEqual([exit, line]);
  });

  test('a report without the later totals and paths reads the same', async () => {
    const report = await compared();
    const { tables, added, changed, removed } = report.totals;
    const older = { ...report, left: { ...report.left, path: undefined }, totals: { tables, added, changed, removed } };
    writeFileSync(join(cwd, 'older.json'), JSON.stringify(older));
    expect(textOf((await loadReport(join(cwd, 'older.json'))) as DiffReport)).toBe(textOf(report));
  });

  test('as CSV is every differing row, with the rest on stderr; its saved report has absolute roots', async () => {
    const { exit, stdout, stderr } = await driftline(
      ['diff', 'old', 'new', '--dataset', '--key', 'id', '--format', 'csv', '-o', 'out'],
      { cwd },
    );
    const lines = stdout.split('\r\n');
    expect([exit, lines.length, ...lines.slice(0, 2), ...lines.slice(-3)]).toEqual([
      1,
      14,
      'table,status,id,changedColumns,before.note,after.note,before.age,after.age',
      "orders,changed,1,note,a,'=é,,",
      'orders,added,107,,,a,,',
      'people,changed,1,age,,,2,3',
      '',
    ]);
    expect(stderr).toBe(
      'gone: left only, and no rows were compared.\npeople: Its columns changed, which the sheet does not show.\n',
    );
    expect(textOf((await loadReport(join(cwd, 'out'))) as DiffReport)).toContain(`left   ${join(cwd, 'old')}\n`);
    const again = await driftline(['diff', '--from-report', 'out', '--format', 'csv'], { cwd });
    expect(again.stderr).toContain("orders: The sheet has only the report's samples: 8 of 11 differing rows.");
  });
});

test('--from-report prints a saved check, and exits as it did', async () => {
  const cwd = await folderOf({ t: 'from range(100) t(id)' });
  writeFileSync(join(cwd, 'driftline.yaml'), 'pipelines: {shop: {nodes: {t: {table: t.parquet, key: id}}}}');
  await driftline(['check', 'shop'], { cwd });
  await writeParquet(join(cwd, 't.parquet'), 'select 1 as id limit 0');
  const saved = await driftline(['check', 'shop', '--json'], { cwd });
  writeFileSync(join(cwd, 'check.json'), saved.stdout);
  for (const command of ['diff', 'check']) {
    const { exit, stdout } = await driftline([command, '--from-report', 'check.json'], { cwd });
    expect([saved.exit, exit, stdout.split('\n')[1]]).toEqual([1, 1, saved.json.summary]);
  }
});

test.each([
  [['diff', '--samples', 'many', '--html', 'old.html'], false],
  [['diff', 'one.parquet', '--html=old.html'], false],
  [['diff', '--html', 'old.html', '--help'], true],
])('after %j, the old page is there: %s', async (args, isKept) => {
  const cwd = tempFolder({ 'old.html': 'an earlier report' });
  await driftline(args, { cwd });
  expect(existsSync(join(cwd, 'old.html'))).toBe(isKept);
});
