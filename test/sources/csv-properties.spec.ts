import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'csv-parse/sync';
import { stringify } from 'csv-stringify/sync';
import fc from 'fast-check';
import { Engine, join as joinSql, sql } from '#engine';
import { problemOf } from '#model';
import { columnAt, openTable, pinTable, type Column, type Table } from '#sources';
import { openCsv } from '../../libs/sources/src/formats/csv/csv-table.js';
import { knownFloats } from '../../libs/sources/src/formats/csv/known-floats.js';
import { addValue, newSurvey } from '../../libs/sources/src/formats/csv/survey.js';
import { tempFolder } from '../support/folders.js';
import { damaged, seeded } from '../support/fuzz.js';

const file = join(tempFolder(), 't.csv');
let engine: Engine;
beforeAll(async () => void (engine = await Engine.open({})));
afterAll(() => engine.close());

/** The file's values as text, typed against `others`. */
async function valuesOf(content: string | Uint8Array, options = '', others: Column[] = []) {
  writeFileSync(file, content);
  return cellsOf((await openTable(engine, await pinTable(engine, file + options))).typedAgainst!(others));
}

async function cellsOf(table: Table) {
  const texts = joinSql(table.columns.map((_, index) => sql`${columnAt(index)}::varchar`));
  const rows = await engine.rows<{ cells: string }>(
    sql`select to_json([${texts}])::varchar as cells from ${table.relation({ position: true })} order by position`,
  );
  return rows.map(({ cells }) => JSON.parse(cells) as (string | null)[]);
}

const textOf = (signs: string[], maxLength: number) => fc.string({ unit: fc.constantFrom(...signs), maxLength });

test('any text comes back, however the file is laid out', () => {
  const cell = textOf([...Array.from(',;\t|"\' #\\\n\r\0é😀a1'), '\r\n'], 5);
  const layout = fc.record({
    delimiter: fc.constantFrom(',', ';', '\t', '|'),
    record_delimiter: fc.constantFrom('\n', '\r\n', '\r'),
    quoted: fc.boolean(),
    eof: fc.boolean(),
  });
  const above = fc.constantFrom('', '\uFEFF', 'Orders of the shop\n\n', 'sep=');
  const text = ['id', 'a', 'b'].map((name): Column => ({ name, type: { kind: 'text' } }));
  return fc.assert(
    fc.asyncProperty(
      fc.array(fc.tuple(cell, cell), { minLength: 1, maxLength: 4 }),
      layout,
      above,
      async (cells, options, top) => {
        const rows = cells.map((row, id) => [String(id), ...row]);
        const body = stringify([['id', 'a', 'b'], ...rows], { ...options, quoted_match: /[\r\n]/ });
        const content = (top === 'sep=' ? `sep=${options.delimiter}\r\n` : top) + body;
        expect(await valuesOf(content, '', text)).toEqual(rows.map((row) => row.map((value) => value || null)));
      },
    ),
    seeded(36),
  );
});

test('numbers and dates come back, as each country writes them', () => {
  const countries = fc.constantFrom(
    ['en-US', 'point', 'mdy'],
    ['en-IN', 'point', 'dmy'],
    ['de-DE', 'comma', 'dmy'],
    ['de-CH', 'point', 'dmy'],
    ['fr-FR', 'comma', 'dmy'],
    ['sv-SE', 'comma', 'dmy'],
  );
  const cents = fc.integer({ min: -1e12, max: 1e12 });
  const day = fc.date({ min: new Date('1000-01-01'), max: new Date('9999-12-30'), noInvalidDate: true });
  const types: Column[] = [{ name: 'price', type: { kind: 'decimal', precision: 18, scale: 2 } }];
  return fc.assert(
    fc.asyncProperty(
      countries,
      fc.array(fc.tuple(cents, day), { minLength: 1, maxLength: 8 }),
      async ([locale, mark, order], rows) => {
        const lines = rows.map(
          ([amount, date]) =>
            `${(amount / 100).toLocaleString(locale)};${date.toLocaleDateString(locale, { timeZone: 'UTC' })}\n`,
        );
        expect(await valuesOf(`price;day\n${lines.join('')}`, `#decimal=${mark},dates=${order}`, types)).toEqual(
          rows.map(([amount, date]) => [(amount / 100).toFixed(2), date.toISOString().slice(0, 10)]),
        );
      },
    ),
    seeded(18),
  );
});

test('a damaged file is read, or refused clearly', () => {
  const row =
    '1;-1.234,50;2.5e-3;31.12.2026;Dec 31, 2026 1:05:00.5 PM +01:00;2026-12-31T23:59:59Z;13:05;true;"a ""b"""\n';
  // prettier-ignore
  const signs = [...Array.from(';,."\n\r\0 -+0:eT\u2212\u00A0'), '999', '0'.repeat(40), 'e999', 'e-999', 'nan', 'inf', 'sep=', ' UTC', 'st', '.123456789'];
  const options = fc.constantFrom(
    '',
    '',
    '#dates=mdy',
    '#decimal=comma',
    '#quote=none',
    '#header=2',
    '#delimiter=,',
    '#encoding=utf-16le',
  );
  const contents = fc.oneof(
    { weight: 3, arbitrary: damaged(row, signs).map((text) => `a;b;c;d;e;f;g;h;i\n${text}`) },
    textOf(signs, 12),
  );
  return fc.assert(
    fc.asyncProperty(contents, options, async (content, option) => {
      expect(await valuesOf(content, option).catch(problemOf)).not.toMatchObject({ code: 'internal' });
    }),
    seeded(36),
  );
});

test("Windows' encodings are read when they are named", async () => {
  expect(await valuesOf(Buffer.from('a\n\x80 \xE9\n', 'latin1'), '#encoding=windows-1252')).toEqual([['€ é']]);
  expect(await valuesOf(Buffer.from('\uFEFFa\tb\r\n€\té\r\n', 'utf16le'), '#encoding=utf-16le')).toEqual([['€', 'é']]);
});

describe('skimming', () => {
  const whole = (most: number) => fc.integer({ min: 0, max: most }).map(String);
  const oneOf = (texts: string) => fc.constantFrom(...texts.split('|'));
  const cents = fc.integer({ min: -99_999, max: 99_999 }).map((amount) => (amount / 100).toFixed(2));
  const floats = fc.integer().map((number) => String(number / 1_000_000_007));
  const stamps = fc.date({ min: new Date('1890-01-01'), max: new Date('2110-01-01'), noInvalidDate: true });
  const iso = (end: number) => stamps.map((date) => date.toISOString().slice(0, end));
  const local = (locale: string) =>
    stamps.map((date) =>
      date.toLocaleDateString(locale, { timeZone: 'UTC', day: '2-digit', month: '2-digit', year: 'numeric' }),
    );
  const withComma = (text: string) => text.replace('.', ',');
  const nearEnds = fc
    .tuple(
      fc.constantFrom(7n, 8n, 15n, 16n, 24n, 31n, 32n, 53n, 63n, 64n),
      fc.constantFrom(1n, -1n),
      fc.bigInt(-1n, 1n),
    )
    .map(([bits, sign, step]) => String(sign * 2n ** bits + step));
  const oddNumbers = fc.oneof(
    nearEnds,
    oneOf(
      '007|-0|-1|2|999|99999|1.5|1,5|1.234|1,234|0.125|1.50|1e3|1.5e-7|nan|9999999.5|0.10000000000000002|0.30000000000000005|12.345678901234567|-12.5| 7',
    ),
  );
  const oddTimes = oneOf(
    '2026-02-29|2024-02-29|2026-04-31|1500-01-01|2026-01-01 00:00:00|2026-01-01 10:00:00|2026-01-01 24:00:00|2026-01-01T10:00:00Z|' +
      '2026-01-01 10:00:00.5|2026-01-01 10:00:00.123456789|2026-01-01 10:00:00.|31.12.2026|12/31/2026|31/12/2026|01/02/2026|13:05:00.25',
  );
  const words = fc.oneof(
    oneOf('|NA|\\N|N/A| N/A |-999|x|yes|2|TRUE| |5" nail'),
    textOf([...Array.from(',;\t"\n\r\uFEFFé a'), '\r\n'], 4),
  );
  // The usual values of a column, and those that may come late and change its type.
  const kinds = [
    ...[
      whole(1),
      whole(99),
      whole(30_000),
      whole(9_999_999),
      whole(2 ** 31 - 1),
      nearEnds,
      cents,
      floats,
      cents.map(withComma),
      floats.map(withComma),
    ].map((usual) => [usual, oddNumbers]),
    ...[iso(10), iso(19), iso(24), iso(19).map((text) => text.slice(11)), local('de-DE'), local('en-US')].map(
      (usual) => [usual, oddTimes],
    ),
    ...[oneOf('true|false'), oneOf('y|n|1'), fc.uuid(), words].map((usual) => [usual, words]),
  ];
  const ROWS = 24;
  const column = fc.constantFrom(...kinds).chain(([usual, odd]) =>
    fc
      .tuple(
        fc.array(usual!, { minLength: ROWS, maxLength: ROWS }),
        fc.array(fc.tuple(fc.integer({ min: 4, max: ROWS - 1 }), fc.oneof({ weight: 3, arbitrary: odd! }, words)), {
          maxLength: 2,
        }),
      )
      .map(([values, late]) => values.map((value, row) => new Map(late).get(row) ?? value)),
  );
  const files = fc.record({
    columns: fc.array(column, { minLength: 1, maxLength: 16, size: 'max' }),
    delimiter: fc.constantFrom(',', ';', '\t'),
    lines: fc.array(fc.tuple(oneOf('\n|\n|\r\n|\r|\n\n'), fc.boolean()), { minLength: 1, maxLength: 3 }),
    markers: fc.constantFrom([], [], ['N/A', '-999']),
  });

  /** The largest and smallest whole numbers count only through the types that hold them. */
  const outcomeOf = async (table: Table) => {
    const integers = ([8, 16, 32, 64] as const).flatMap((bits) =>
      [true, false].map((signed) => ({ kind: 'integer', bits, signed }) as const),
    );
    const against = integers.map((type) => {
      try {
        return table.typedAgainst!(table.columns.map(({ name }) => ({ name, type }))).columns.map((one) => one.type);
      } catch (error) {
        return problemOf(error);
      }
    });
    const columns = JSON.stringify(table.columns, (key, value) =>
      key === 'min' || key === 'max' ? 0 : value instanceof Set ? [...value] : value,
    );
    return { columns: JSON.parse(columns), against, rows: table.rows, cells: await cellsOf(table) };
  };

  test('gives the table that a look at every value gives, with the fields that another parser finds', () =>
    fc.assert(
      fc.asyncProperty(files, async ({ columns, delimiter, lines, markers }) => {
        const names = columns.map((_, index) => `name${index}`);
        const content = [names, ...Array.from({ length: ROWS }, (_, row) => columns.map((values) => values[row]))]
          .map((row, index) => {
            const [ending, quoted] = lines[index % lines.length]!;
            return stringify([row], { delimiter, quoted, quoted_match: /[\r\n]/, eof: false }) + ending;
          })
          .join('');
        writeFileSync(file, content);
        const pin = await pinTable(engine, file);
        const open = (maySkim: boolean) =>
          openCsv(engine, { ...pin, files: pin.files!, options: { delimiter, header: 1, null: markers } }, maySkim);
        const fast = await open(true);
        expect(await outcomeOf(fast)).toEqual(await outcomeOf(await open(false)));

        const records: string[][] = parse(content, {
          delimiter,
          record_delimiter: ['\r\n', '\n', '\r'],
          relax_column_count: true,
        });
        const isNull = (field: string) =>
          field === '' || field === '\\N' || markers.some((marker) => marker === field.trim());
        expect(await cellsOf(fast.typedAgainst!(names.map((name) => ({ name, type: { kind: 'text' } }))))).toEqual(
          records
            .slice(1)
            .filter((fields) => fields.join('').trim() !== '')
            .map((fields) => fields.map((field) => (isNull(field) ? null : field))),
        );
      }),
      seeded(30),
    ));

  test.each<[string, Column['type'], string[]]>([
    ['1,234|9999|1,5', { kind: 'decimal', precision: 5, scale: 3 }, ['1.234', '9999.000', '1.500']],
    ['1.234|-5|1.234.567', { kind: 'integer', bits: 32, signed: false }, ['1234', '-5', '1234567']],
  ])('minds the numbers that come while the decimal mark is open, in %s', async (texts, type, values) => {
    const [first, ...rest] = texts.split('|');
    const content = ['id;v', ...[...Array(9).fill(first), ...rest].map((text, id) => `${id};${text}`)].join('\n');
    expect((await valuesOf(content, '', [{ name: 'v', type }])).slice(8).map(([, value]) => value)).toEqual(values);
  });

  test('passes a long number only if a float gives it back, and passes nearly all that programs write', () => {
    const survey = newSurvey({});
    for (const text of ['123456789012.5', '0.0000012345678901234567']) addValue(survey, text, 1, 't.csv');
    const passes = knownFloats(survey)!;
    const numbers = fc.sample(fc.noBias(fc.tuple(fc.integer(), fc.integer({ min: -3, max: 10 }))), seeded(1000));
    const written = numbers.map(([number, power]) => String((number / 1_000_000_007) * 10 ** power));
    const nearby = written.flatMap((text) =>
      Array.from('0369', (digit) => [text + digit, text.slice(0, -1) + digit]).flat(),
    );
    const passed = (texts: string[]) => texts.filter((text) => passes(text, 0) === text.length);
    for (const text of passed([...written, ...nearby, '01.5', '1.', '1.5.5', '1234567890123.5']))
      addValue(survey, text, 1, 't.csv');
    expect(survey.readings).toMatchObject([{ needs: { wholeDigits: 12, scale: 22, beyond64: false } }]);
    expect(passed(written).length).toBeGreaterThan(0.99 * written.length);
  });

  test('lines are counted, and rows kept whole, across the pieces in which a file is read', async () => {
    const rows = Array.from({ length: 30_000 }, (_, id) => [
      String(id),
      id % 1000 === 999 ? 'a\r\n'.repeat(5000) : 'é'.repeat((id % 9) + 1),
    ]);
    const content = stringify([['id', 'note'], ...rows], { record_delimiter: '\r\n' });
    expect(await valuesOf(content)).toEqual(rows);
    await expect(valuesOf(`${content}1,a,\r\n`)).rejects.toThrow(/line 180002 of .*t\.csv has 3 fields/);
  });
});

test.each([
  [{ kind: 'integer', bits: 128, signed: true }, '170141183460469231731687303715884105727'],
  [{ kind: 'integer', bits: 64, signed: false }, '18446744073709551615'],
  [{ kind: 'integer', bits: 8, signed: false }, '-0.0', '0'],
  [{ kind: 'time', unit: 'ns' }, '10:00:00.123456789'],
  [{ kind: 'timestamp', unit: 'ns', zoned: false }, '2026-01-01 10:00:00.123456789'],
  [{ kind: 'timestamp', unit: 'ns', zoned: false, wide: true }, '2026-01-01 10:00:00.123456789', '1767261600123456789'],
  [{ kind: 'list', element: { kind: 'date' } }, '', null],
] as [Column['type'], string, (string | null)?][])(
  'a value keeps every digit as %j',
  async (type, text, value = text) => {
    expect(await valuesOf(`id,v\n1,${text}\n`, '', [{ name: 'v', type }])).toEqual([['1', value]]);
  },
);

const [DECIMAL, BYTE] = [
  { kind: 'decimal', precision: 5, scale: 2 },
  { kind: 'integer', bits: 8, signed: false },
];

test.each([
  [`1${'0'.repeat(45)}e-45`, DECIMAL, '1.00'],
  [`0.${'0'.repeat(45)}1e46`, DECIMAL, '1.00'],
  ['0.0000001e9', DECIMAL, '100.00'],
  ['-99999E-2', DECIMAL, '-999.99'],
  ['.5e-1', DECIMAL, '0.05'],
  ['0e999', DECIMAL, '0.00'],
  ['2.55e+2', BYTE, '255'],
  [`0.${'0'.repeat(45)}7e46`, BYTE, '7'],
  ['-0.0e3', BYTE, '0'],
] as [string, Column['type'], string][])('the exponent of %s moves its point', async (text, type, value) => {
  expect(await valuesOf(`id,v\n1,${text}\n2,\n`, '', [{ name: 'v', type }])).toEqual([
    ['1', value],
    ['2', null],
  ]);
});

test('some files of a folder give their rows, counted through those files', async () => {
  const folder = tempFolder({
    'k=a/0.csv': 'n\n1\n2\n',
    'k=b/1.csv': 'n\r\n3\r\n4\r\n',
    'k=c/2.csv': 'm;n\nx;5\n',
    'k=d/3.csv': 'n\n6\n7\n',
  });
  const table = await openTable(engine, await pinTable(engine, folder));
  const rowsOf = async (...chosen: number[]) => {
    const relation = table.relation({ files: chosen.map((index) => table.files[index]!), position: true });
    return (await engine.read(sql`from ${relation} order by position`)).getRowsJson().map(String);
  };
  expect(await rowsOf(1, 3)).toEqual(['3,,b,0', '4,,b,1', '6,,d,2', '7,,d,3']);
  expect(await rowsOf(0, 2)).toEqual(['1,,a,0', '2,,a,1', '5,x,c,2']);
  expect(await rowsOf()).toEqual([]);
});
