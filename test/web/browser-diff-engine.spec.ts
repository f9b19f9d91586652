import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { parse } from 'csv-parse/sync';
import fc from 'fast-check';
import { diffTables } from '#diff';
import { DiffReport, type TableDiff } from '#model';
import { compareFiles } from '../../apps/web/src/file-diff/engine/compare-files.js';
import { exportReport, reportOf } from '../../apps/web/src/file-diff/engine/export-report.js';
import { openFile } from '../../apps/web/src/file-diff/engine/footer.js';
import { commandOf, overLimit, type Options } from '../../apps/web/src/file-diff/engine/limits.js';
import { describeInBrowser } from '../support/browser.js';
import { NAMES, queryOf, quoted, scenarios } from '../support/edited-tables.js';
import { tempFolder } from '../support/folders.js';
import { describeShared, shared } from '../support/needs.js';
import { FLOAT_TABLES } from '../support/float-tables.js';
import { writeParquet } from '../support/parquet.js';
import { propertyRuns } from '../support/property-runs.js';

const folder = tempFolder();
let files = 0;
const parquetOf = (query: string, options?: string) =>
  writeParquet(join(folder, `t${files++}.parquet`), query, options);
const fileAt = (path: string) => new File([readFileSync(path)], basename(path));

/** What both engines report, as JSON carries it. */
function common({ status, settings, schema, rows, samples, warnings, error, left, right }: TableDiff) {
  const sides = [left, right].map((side) => ({ ...side, uri: undefined }));
  const counts = rows && { ...rows, suggestedKey: undefined };
  const report = {
    status,
    settings,
    schema: { ...schema, renamed: undefined },
    counts,
    samples,
    warnings,
    error,
    sides,
  };
  return JSON.stringify(report, null, 1);
}

async function expectAgreement(left: string, right: string, options: Options) {
  const { diff } = await compareFiles(fileAt(left), fileAt(right), options);
  expect(common(diff)).toBe(common(await diffTables(left, right, options)));
  return diff;
}

function agreesOnEditedTables(seed: number, numRuns: number) {
  const modes = fc.constantFrom('keyed', 'multiset', 'position' as const);
  const extras = fc.constantFrom<Options>(
    {},
    {},
    { decimals: 5 },
    { decimals: 0 },
    { rtol: 0, atol: 0 },
    { mask: ['A'] },
  );
  const property = fc.asyncProperty(
    scenarios,
    modes,
    extras,
    async ({ kinds, left, right, keyColumns }, mode, extra) => {
      const before = await parquetOf(queryOf(kinds, left, 0, NAMES));
      const after = await parquetOf(queryOf(kinds, right, 1, NAMES));
      await expectAgreement(before, after, { mode, key: NAMES.slice(0, keyColumns), samples: 4, ...extra });
    },
  );
  return fc.assert(property, { seed, numRuns, endOnFailure: true });
}

test('agrees with the command line on edited tables', () =>
  expect(agreesOnEditedTables(1, 8)).resolves.toBeUndefined());

test('an export holds every differing row, uncut and in order, and no masked value', async () => {
  const query = (from: number, text: string) =>
    `select i::int as id, ${text} as text, 'secret' as pin from range(${from}, ${from + 6000}) t(i) order by hash(i)`;
  const [left, right] = [
    await parquetOf(query(0, `'a'`)),
    await parquetOf(query(2, `if(i = 2, repeat('x', 3000), '=b')`)),
  ];
  const options = { key: ['id'], mask: ['pin'] };
  const comparison = await compareFiles(fileAt(left), fileAt(right), options);
  const textOf = (format: 'json' | 'csv') =>
    exportReport(comparison, reportOf(comparison.diff, options, '1.0.0', 5), format, () => {}).text();

  const { samples } = DiffReport.parse(JSON.parse(await textOf('json'))).tables[0]!;
  expect(samples.changed.map(({ key }) => key['id'])).toEqual(Array.from({ length: 5998 }, (_, at) => at + 2));
  expect(samples.changed[0]!.after).toEqual({ text: 'x'.repeat(3000) });
  expect(samples.removed).toEqual([0, 1].map((id) => ({ id, text: 'a', pin: '***' })));
  const lines = parse<Record<string, string>>(await textOf('csv'), { columns: true });
  expect(lines.map(({ status }) => status)).toEqual([
    ...Array(5998).fill('changed'),
    'removed',
    'removed',
    'added',
    'added',
  ]);
  expect(lines[1]).toEqual({
    status: 'changed',
    id: '3',
    changedColumns: 'text',
    'before.text': 'a',
    'after.text': "'=b",
    'before.pin': '***',
    'after.pin': '***',
  });
});

test('the sheet numbers rows that are matched by position, and starts with a byte order mark', async () => {
  const [left, right] = [await parquetOf(`select 'a' as v`), await parquetOf(`select unnest(['é', 'c']) as v`)];
  const comparison = await compareFiles(fileAt(left), fileAt(right), { mode: 'position' });
  const sheet = exportReport(comparison, reportOf(comparison.diff, {}, '1.0.0', 5), 'csv', () => {});
  expect(Buffer.from(await sheet.arrayBuffer()).toString()).toBe(
    '\ufeffstatus,row,changedColumns,before.v,after.v\r\nchanged,1,v,a,é\r\nadded,2,,,c\r\n',
  );
});

test('the command for two files of one name has two paths', () => {
  expect(commandOf('o.parquet', 'o.parquet', {})).toBe('driftline diff BEFORE/o.parquet AFTER/o.parquet');
});

test.each([
  ['a.CSV', 'id\n1\n', 'a.CSV is a CSV file'],
  ['export', 'id;name\r\n1;Zoë\r\n', 'export is a CSV file'],
  ['a.json', '{"a": 1, "b": 2}\n', 'a.json is not a sound Parquet file'],
])('%s is called what it is', async (name, text, message) => {
  const file = new File([text], name);
  await expect(compareFiles(file, file, {})).rejects.toThrow(message);
});

test.each([
  [5_000_000, 60_000_000, 500e6, undefined],
  [5_000_001, 1, 1, 'a has 5,000,001 rows, and the limit in the browser is 5,000,000.'],
  [1, 60_000_001, 1, 'a has 60,000,001 values to compare, and the limit in the browser is 60,000,000.'],
  [1, 1, 500e6 + 1, 'a has 501 MB to compare once uncompressed, and the limit in the browser is 500.'],
])('the limit: %d rows, %d values, %d bytes', (rows, values, bytes, message) => {
  const columns = ['kept', 'excluded'].map((name) => ({ name, type: { kind: 'text' } as const }));
  const facts = { uri: 'a', bytes: 1, rowGroups: 1, rows, columns, sizes: columns.map(() => ({ values, bytes })) };
  expect(overLimit(facts, facts, { exclude: ['excluded'] })?.message).toBe(message);
});

test('a variant is refused by name, unless it is left out', async () => {
  const file = fileAt(await parquetOf('select 1 as id, 2::variant as v'));
  await expect(compareFiles(file, file, {})).rejects.toThrow(/"v" of t\d+.parquet holds a VARIANT/);
  expect((await compareFiles(file, file, { exclude: ['v'] })).diff.status).toBe('identical');
});

test('damaged pages under a sound footer are an error', async () => {
  const path = await parquetOf('select md5(i::text) as text from range(1000) t(i)');
  const damaged = new File([readFileSync(path).fill(0xff, 4, 200)], 'damaged.parquet');
  expect((await openFile(damaged)).rows).toBe(1000);
  await expect(compareFiles(fileAt(path), damaged, {})).rejects.toMatchObject({ code: 'corrupt_file' });
});

// These need no browser, but are too slow for a run without one.
describeInBrowser('the engine of the file diff, at length', () => {
  test('agrees with the command line on many edited tables', () =>
    expect(agreesOnEditedTables(2, propertyRuns(150))).resolves.toBeUndefined());

  test('spells each type as the command line does when it is compared as text', async () => {
    const values = [
      ['true', '-7', '0.5::decimal(1,1)', '-0.5::decimal(1,1)', '0::decimal(2,2)', '-1.50', '0.1::float', 'uuid()'],
      ['1', '1e15', '1e16', '1e-4', '1.5e-5', '1e300', '-0.0', 'nan', '-inf'].map((text) => `'${text}'::double`),
      ['2026-01-02', '0044-03-15 (BC)', '12345-01-01', 'infinity'].map((text) => `'${text}'::date`),
      [`time '01:02:03.5'`, `timestamp '2026-01-02'`, `'2026-01-02 03:04:05.00000012'::timestamp_ns`],
      [`interval '14 months 1 day 25 hours 0.5 seconds'`, `interval '0 days'`, `'\\xFF a\\x22'::blob`],
    ]
      .flat()
      .map((value) => [value, `v::varchar`]);
    values.push(
      [`timestamptz '2026-01-02 03:04:05+00'`, `'2026-01-02 03:04:05+00'`],
      [`{b: [1, null], é: map {'y': 'é"', 'x': chr(31)}}`, `'{"b":[1,null],"é":{"x":"\\u001F","y":"é\\""}}'`],
    );
    const left = await parquetOf(`select ${values.map(([value], at) => `${value} as c${at}`).join()}`);
    const texts = values.map(([, text], at) => `${text!.replace(/^v/, `c${at}`)} as c${at}`);
    await expectAgreement(left, await parquetOf(`select ${texts.join()} from '${left}'`), { mode: 'position' });
  });

  test('the default tolerance', async () => {
    const { left, right, ...expected } = FLOAT_TABLES;
    const { rows } = await expectAgreement(await parquetOf(left), await parquetOf(right), { key: ['id'] });
    expect({ changedByColumn: rows?.changedByColumn, forgivingRtol: rows?.forgivingRtol }).toEqual(expected);
  });

  test.each<Options>([{}, { rtol: 0, atol: 0 }, { decimals: 1 }])(
    'exact numbers against floats: %j',
    async (options) => {
      const table = (whole: string, decimal: string) =>
        parquetOf(`select a::${whole} as a, b::decimal(38,20)::${decimal} as b from (values
        (9007199254740993, '0.1'), (9007199254740992, '0.10000000000000000001'), (-3, '-0.25'), (null, null)) t(a, b)`);
      const [left, right] = [await table('bigint', 'decimal(38,20)'), await table('double', 'double')];
      for (const mode of ['position', 'multiset'] as const) await expectAgreement(left, right, { ...options, mode });
      await expectAgreement(left, right, { ...options, key: ['a'] });
    },
  );

  describeShared('the Parquet corpus', () => {
    const corpus = (name: string) => shared('corpus/parquet', name);
    const entries = (): { file: string; rewritten: string | null }[] =>
      JSON.parse(readFileSync(corpus('expected.json'), 'utf8')).files;

    test('each file gives the values that the command line gives, and equals its rewritten copy', async () => {
      for (const { file, rewritten } of entries()) {
        const [path, copy] = [corpus(file), corpus(rewritten ?? file)];
        const options = { mode: 'position', samples: 1000 } as const;
        const { diff } = await compareFiles(fileAt(path), fileAt(copy), options);
        expect({ file, ...diff.rows }).toMatchObject({ file, added: 0, removed: 0, changed: 0 });
        // DuckDB cannot decode this one.
        if (file === 'byte_stream_split_extended.gzip.parquet') continue;
        // Against no rows, every row is a sample.
        const columns = diff.left!.columns.map(({ name }) => `null::int as ${quoted(name)}`);
        await expectAgreement(path, await parquetOf(`select ${columns.join()} limit 0`), options);
      }
    });
  });
});
