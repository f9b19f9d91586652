import fc from 'fast-check';
import type { DiffOptions } from '#model';
import { newPostgresDatabase, onServer, postgresUrl } from '../support/databases.js';
import { describeIf } from '../support/needs.js';
import { sameDiff } from '../support/postgres-tables.js';
import { propertyRuns } from '../support/property-runs.js';

const SETUP = `create extension citext; create type mood as enum ('sad', 'ok', 'Glad'); create type spot as (x int, y text);
  create collation folded (provider = icu, locale = 'und-u-ks-level1', deterministic = false);
  create domain amount as numeric(8, 2)`;

const WORDS = ['', ' ', 'a', 'A', 'a ', 'á', 'Z', 'ß', '😀', '\uffff', "it's", '\\', 'NULL', '{"x",}'];
const FLOATS = [
  '0',
  '-0',
  'NaN',
  'Infinity',
  '-Infinity',
  '1',
  '1.0000000000001',
  '1.004',
  '2.5',
  '-0.125',
  '1e20',
  '0.1',
];
const INSTANTS = [
  '2026-01-01',
  '2026-01-01 00:00:01.5',
  '1969-12-31 23:59:59.999999',
  'infinity',
  '-infinity',
  '0044-03-15 BC',
];

/** Types that a column may have on either side, with values that all of them take. */
const FAMILIES: { types: string[]; values: string[]; tolerance?: string; where?: string; mayCopy?: true }[] = [
  {
    types: ['int2', 'int8', 'numeric', 'numeric(6, 1)', 'float8'],
    values: ['0', '1', '-1', '2', '300'],
    tolerance: '1',
    where: '>= 1',
  },
  { types: ['int8', 'float8'], values: ['9007199254740992', '9007199254740993', '9223372036854775807', '-3'] },
  { types: ['float8', 'float4'], values: FLOATS, tolerance: '0.01', where: '> 0' },
  {
    types: ['numeric', 'amount', 'numeric(50, 3)'],
    values: ['1', '1.0', '1.00', '-1', '0.005', '2.345', '0'],
    tolerance: '0.5',
  },
  { types: ['numeric', 'numeric(9, 2)'], values: ['NaN', '1.50', '1.5', '10', '9'] },
  {
    types: ['text', 'text collate folded', 'text collate "en-x-icu"', 'citext', 'char(6)', 'varchar(9)'],
    values: WORDS,
    where: "< 'a'",
  },
  { types: ['timestamp', 'timestamptz', 'date'], values: INSTANTS, tolerance: '2s', where: ">= '2026-01-01'" },
  { types: ['date', 'timestamp', 'timestamptz', 'text'], values: ['2026-01-01', '2026-01-02', '0987-06-05'] },
  { types: ['time', 'text'], values: ['00:00:00', '10:00:00.5', '23:59:59.999999'] },
  { types: ['interval'], values: ['1 month', '30 days', '720 hours', '-1 year -2.5 seconds', '0'] },
  { types: ['json', 'jsonb'], values: ['{"a": 1, "b": 2}', '{"b":2,"a":1}', '1.0', '1', 'null', '"é"'] },
  { types: ['mood', 'text'], values: ['sad', 'ok', 'Glad'], where: "in ('ok', 'Glad')" },
  { types: ['boolean', 'text'], values: ['true', 'false'], where: 'is not null' },
  { types: ['uuid', 'text'], values: ['ffffffff-0000-0000-0000-000000000000', '0fffffff-0000-0000-0000-00000000000a'] },
  { types: ['bytea'], values: ['\\x', '\\x00', '\\xff', '\\x0001'] },
  {
    types: ['int4[]', 'int8[]', 'numeric[]'],
    values: ['{}', '{1}', '{1,2}', '{2,1}', '{1,NULL}', '{NULL}'],
    tolerance: '1',
  },
  { types: ['int4[]'], values: ['{1}', '[0:0]={1}', '[2:2]={1}'], mayCopy: true },
  { types: ['float8[]', 'float4[]'], values: ['{}', '{0}', '{-0}', '{NaN,1}', '{NaN,1.0000000000001}', '{NULL,2.5}'] },
  {
    types: ['text[]', 'citext[]', 'char(4)[]'],
    values: ['{}', '{a}', '{A}', '{""}', '{NULL}', '{"NULL"}', '{a,"b,c"}'],
  },
  { types: ['timestamptz[]', 'date[]'], values: ['{}', '{2026-01-01}', '{infinity,NULL}'] },
  { types: ['spot'], values: ['(,)', '(1,a)', '(1,)'] },
];

const column = fc.constantFrom(...FAMILIES).chain((family) => {
  const type = fc.constantFrom(...family.types);
  const cell = fc.option(fc.constantFrom(...family.values), { freq: 6 });
  return fc.record({
    family: fc.constant(family),
    types: fc.oneof(
      type.map((one) => [one, one]),
      fc.tuple(type, type),
    ),
    cells: fc.array(fc.tuple(cell, fc.option(cell, { freq: 2, nil: undefined })), { minLength: 14, maxLength: 14 }),
  });
});

const pairs = fc.record({
  columns: fc.array(column, { minLength: 2, maxLength: 4 }),
  /** Which rows each side has. One may come twice. */
  rows: fc.tuple(...[0, 1].map(() => fc.array(fc.nat(13), { maxLength: 14, size: 'max' }))),
  keyWidth: fc.nat(2),
  hasId: fc.boolean(),
  option: fc.constantFrom('none', 'none', 'tolerance', 'decimals', 'mask', 'where', 'exact'),
});

describeIf(postgresUrl, 'PostgreSQL', 'a diff inside PostgreSQL', () => {
  test('is the one that copying gives, for any types, keys and options', async () => {
    const url = await newPostgresDatabase();
    await onServer(SETUP, url);
    await onServer(`alter database ${new URL(url).pathname.slice(1)} set timezone = 'Asia/Kolkata'`);
    const property = fc.asyncProperty(pairs, async ({ columns, rows, keyWidth, hasId, option }) => {
      const statements = ['l', 'r'].map((table, side) => {
        const kept = hasId ? [...new Set(rows[side])] : rows[side]!;
        const values = kept.map((row) => {
          const cells = columns.map(({ cells: all }) =>
            side === 1 && all[row]![1] !== undefined && row % 2 ? all[row]![1] : all[row]![0],
          );
          return `(${[row, ...cells.map((cell) => (cell === null ? 'null' : `'${cell.replaceAll("'", "''")}'`))].join()})`;
        });
        return `drop table if exists ${table}; create table ${table} (id int, ${columns.map(({ types }, at) => `c${at} ${types[side]}`).join()});
          ${values.length > 0 ? `insert into ${table} values ${values.join()};` : ''}`;
      });
      await onServer(statements.join(''), url);
      const [last, { family }] = [`c${columns.length - 1}`, columns.at(-1)!];
      const key = keyWidth === 0 ? [] : hasId ? ['id'] : ['c0', 'c1'].slice(0, Math.min(keyWidth, columns.length - 1));
      const options: DiffOptions = {
        none: {},
        tolerance: family.tolerance ? { tolerance: { [last]: family.tolerance } } : {},
        decimals: { decimals: 2 },
        mask: { mask: [last] },
        where: { where: family.where ? `${last} ${family.where} or id = 3` : 'id between 2 and 9' },
        exact: { rtol: 0, atol: 0 },
      }[option];
      await sameDiff(`${url}#l`, `${url}#r`, {
        ...(columns.some((one) => one.family.mayCopy) && { engine: undefined }),
        key,
        exclude: hasId || option === 'where' ? [] : ['id'],
        samples: 20,
        ...options,
      });
    });
    await fc.assert(property, {
      seed: 22,
      numRuns: propertyRuns(40),
      endOnFailure: true,
    });
  }, 300_000);
});
