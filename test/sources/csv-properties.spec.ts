import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'csv-stringify/sync';
import fc from 'fast-check';
import { Engine, join as joinSql, sql } from '#engine';
import { problemOf } from '#model';
import { columnAt, openTable, pinTable, type Column } from '#sources';
import { tempFolder } from '../support/folders.js';
import { damaged, seeded } from '../support/fuzz.js';

const file = join(tempFolder(), 't.csv');
let engine: Engine;
beforeAll(async () => void (engine = await Engine.open({})));
afterAll(() => engine.close());

/** The file's values as text, typed against `others`. */
async function valuesOf(content: string | Uint8Array, options = '', others: Column[] = []) {
  writeFileSync(file, content);
  const table = (await openTable(engine, await pinTable(engine, file + options))).typedAgainst!(others);
  const texts = joinSql(table.columns.map((_, index) => sql`${columnAt(index)}::varchar`));
  const rows = await engine.rows<{ cells: (string | null)[] }>(
    sql`select [${texts}] as cells from ${table.relation({ position: true })} order by position`,
  );
  return rows.map(({ cells }) => cells);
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
