import { join } from 'node:path';
import fc from 'fast-check';
import { Engine } from '#engine';
import { problemOf } from '#model';
import { pinTable, withoutCredentials } from '#sources';
import { joinName, splitName } from '../../libs/sources/src/database/table-name.js';
import { newPostgresDatabase, onServer, postgresUrl } from '../support/databases.js';
import { commit, field, january, metaData, protocol } from '../support/delta-commits.js';
import { writeDuckdb } from '../support/duckdb.js';
import { tempFolder } from '../support/folders.js';
import { seeded } from '../support/fuzz.js';
import { describeIf } from '../support/needs.js';
import { describeStores } from '../support/object-stores.js';

const ODD_NAMES = [
  'a@v1',
  'a@-1.parquet',
  'a#b.parquet',
  'a.csv#dates=dmy',
  'a%20b.csv',
  'a?b.csv',
  'a*.csv',
  'a\\b.csv',
  ' é.csv',
];
const folder = tempFolder({
  ...Object.fromEntries(['t.csv', 't.txt', 't.xlsx', 'parts/a.csv', ...ODD_NAMES].map((name) => [name, 'id\n1\n'])),
  't.parquet': 'PAR1',
});
// None of these can begin a URL or leave a host, and each reference starts in a folder or on a server of the tests.
// prettier-ignore
const SIGNS = ['@', '#', 'v', '1', '-', '99999999999999999999', '2026-01-02', 'T00:00:00', 'Z', '+25:00', '0000-01-01', '/', '.', '"', "'", '\\',
  '%', '%2F', '?', '*', '\0', '\n', ' ', '\uD800', 'main', 'orders', 'dates=', 'dmy', 'header=', 'delimiter=', '__proto__=', ',', 'x'.repeat(300)];
const suffixes = fc.array(fc.constantFrom(...SIGNS), { maxLength: 4 }).map((signs) => signs.join(''));
const starts = fc.constantFrom(
  't.csv',
  't.csv#',
  't.parquet',
  'parts',
  'delta@',
  'delta@v',
  'delta@-',
  'delta',
  'gone',
);

let engine: Engine;
const pin = (reference: string) => pinTable(engine, reference, { baseFolder: folder });

const expectNoBug = (references: fc.Arbitrary<string>, runs: number) =>
  fc.assert(
    fc.asyncProperty(references, async (reference) => {
      expect(await pin(reference).catch(problemOf)).not.toMatchObject({ code: 'internal' });
    }),
    seeded(runs),
  );

beforeAll(async () => {
  engine = await Engine.open({});
  commit(join(folder, 'delta'), protocol(), metaData([field('id', 'long')]));
  for (let version = 1; version <= 3; version++) commit(join(folder, 'delta'), { commitInfo: {} });
  await writeDuckdb(join(folder, 'shop.duckdb'), 'create table orders as select 1 as id');
});
afterAll(() => engine.close());

test('any path or file URL is pinned, or refused clearly', () =>
  expectNoBug(
    fc.tuple(fc.constantFrom('', `file://${folder}/`), starts, suffixes).map((parts) => parts.join('')),
    450,
  ));

test('any name in a DuckDB file is pinned, or refused clearly', () =>
  expectNoBug(
    fc.tuple(suffixes, fc.constantFrom('', '.main.orders')).map((parts) => `shop.duckdb#${parts.join('')}`),
    12,
  ));

test.each(ODD_NAMES)('a path that exists wins: %s', async (name) => {
  expect((await pin(name)).uri).toBe(join(folder, name));
});

test('a time gives the version of that moment, in any zone', () =>
  fc.assert(
    fc.asyncProperty(
      fc.integer({ min: 0, max: 3 }),
      fc.nat(86_399_999),
      fc.integer({ min: -12, max: 14 }),
      async (version, ms, hours) => {
        const local = new Date(january(version + 1).getTime() + ms + hours * 3_600_000).toISOString().slice(0, -1);
        const zone = hours === 0 ? '' : `${hours < 0 ? '-' : '+'}${String(Math.abs(hours)).padStart(2, '0')}:00`;
        expect(await pin(`delta@${local}${zone}`)).toMatchObject({ version });
      },
    ),
    seeded(30),
  ));

test('a CSV table with options has no versions either', async () => {
  await expect(pinTable(engine, `${folder}/t.csv#dates=dmy`, { version: 3 })).rejects.toThrow('has no versions');
});

test('a file URL takes what a path does', async () => {
  expect(await pin(`file://${folder}/t.csv#dates=dmy`)).toMatchObject({ options: { dates: 'dmy' } });
  expect(await pin(`file://${folder}/shop.duckdb#orders`)).toMatchObject({ format: 'duckdb', table: 'orders' });
});

test.each([
  ['', 'invalid_reference', 'an empty path'],
  ['parts\\a.csv', 'table_not_found', 'Write the path with /.'],
  ['lake\new\table', 'table_not_found', 'as \\t and \\n become in double quotes'],
  ['lake\0', 'invalid_reference', 'a character that no path can'],
  ['~/lake', 'table_not_found', 'Only a shell knows ~'],
  ['parts/*.csv', 'table_not_found', 'Name the folder'],
  ['${LAKE}/orders', 'table_not_found', 'Set the environment variable LAKE.'],
  ['t.csv#dmy', 'invalid_reference', 'The options are dates=dmy|mdy'],
  ['t.xlsx', 'unsupported_table', 'CSV UTF-8'],
  ['t.txt', 'unsupported_table', '#delimiter=tab'],
  ['file:///50%', 'invalid_location', 'Write the path'],
  ['jdbc:postgresql://localhost/shop', 'invalid_location', 'postgres://user:password@host'],
])('%j is refused with its cause', async (reference, code, mention) => {
  expect(await pin(reference).catch(problemOf)).toEqual({ code, message: expect.stringContaining(mention) });
});

test("a table's name survives being written and read", () =>
  fc.assert(
    fc.property(fc.array(suffixes, { minLength: 1, maxLength: 3 }), (parts) => {
      expect(splitName(joinName(parts))).toEqual(parts);
    }),
    seeded(300),
  ));

test('no password is shown, whatever signs it holds', () => {
  // Without "=": a password that holds "@host/?name=" makes a sound URL of another meaning.
  const signs = fc.string({ unit: fc.constantFrom(...Array.from('@:/?#%&[] 1a')), maxLength: 4 });
  fc.assert(
    fc.property(fc.constantFrom('postgres', 'jdbc:postgresql'), signs, signs, (scheme, before, after) => {
      expect(withoutCredentials(`${scheme}://user:${before}SECRET${after}@host:5432/shop#orders`)).not.toContain(
        'SECRET',
      );
    }),
    seeded(900),
  );
});

describeIf(postgresUrl, 'PostgreSQL', 'references to PostgreSQL', () => {
  test('any name is pinned, or refused clearly', async () => {
    const url = await newPostgresDatabase();
    await onServer('create table orders (id int)', url);
    await expectNoBug(
      suffixes.map((name) => `${url}#${name}`),
      45,
    );
    await expect(pin(`${url}?password=\${SHOP_UNSET}#orders`)).rejects.toThrow(
      'Set the environment variable SHOP_UNSET.',
    );
  });
});

describeStores('references', (store) => {
  test('any key is pinned, or refused clearly', async () => {
    const root = await store.upload(tempFolder({ 't.csv': 'id\n1\n', 'parts/a.csv': 'id\n1\n' }));
    await expectNoBug(
      fc.tuple(starts, suffixes).map((parts) => `${root}/${parts.join('')}`),
      45,
    );
  });
});
