import { defaultConfig } from '#config';
import { diffReport } from '#datasets';
import type { DiffReport } from '#model';
import { newPostgresDatabase, onServer, postgresUrl } from '../support/databases.js';
import { writeDuckdb } from '../support/duckdb.js';
import { tempFolder } from '../support/folders.js';
import { describeIf } from '../support/needs.js';

const SCHEMAS = `create schema prod; create schema dev;
  create table prod.orders (id int primary key, n int); insert into prod.orders values (1, 1), (2, 2);
  create table dev.orders (id int primary key, n int); insert into dev.orders values (1, 1), (2, 3);
  create view prod."a.b" as select id from prod.orders; create view dev."a.b" as select id from dev.orders;
  create view prod.broken as select 1 as n; create view dev.broken as select ('x' || n)::int as n from dev.orders;
  create table prod.gone (id int); create table dev.fresh (id int)`;
const outcomes = ({ tables }: DiffReport) => tables.map(({ name, status }) => `${name} ${status}`);
const ALL = ['"a.b" identical', 'broken error', 'fresh rightOnly', 'gone leftOnly', 'orders different'];

function suite(newDatabase: () => Promise<string>) {
  let database: string;
  beforeAll(async () => {
    database = await newDatabase();
  });
  const environments = (prod: string, dev: string) => ({ ...defaultConfig(), environments: { prod, dev } });

  test('every table and view is compared, by its primary key', async () => {
    const report = await diffReport(`${database}#prod`, `${database}#DEV`, { dataset: true });
    expect(outcomes(report)).toEqual(ALL);
    expect(report.tables.at(-1)?.rows).toMatchObject({ changed: 1, added: 0, removed: 0 });
  });

  test('--table chooses', async () => {
    expect(outcomes(await diffReport(`${database}#prod`, `${database}#dev`, { table: ['orders'] }))).toEqual([
      'orders different',
    ]);
  });

  test.each(['', '.{table}'])('environments such as #prod%s', async (suffix) => {
    const config = environments(`${database}#prod${suffix}`, `${database}#dev${suffix}`);
    expect(outcomes(await diffReport('prod', 'dev', { environments: true, config }))).toEqual(ALL);
  });

  test.each([
    ['dve', true, 'has no schema dve that holds a table or view. It has tables in dev'],
    ['dev.orders', true, 'That is a table'],
    ['dev', false, 'compare all with --dataset'],
  ])('#%s with dataset %s is refused', async (name, dataset, message) => {
    const report = await diffReport(`${database}#prod`, `${database}#${name}`, { dataset });
    expect((report.error ?? report.tables[0]?.error)?.message).toContain(message);
  });
}

describe('two schemas of a DuckDB file', () => {
  const folder = tempFolder();
  suite(() => writeDuckdb(`${folder}/shop.duckdb`, SCHEMAS));
});

describeIf(postgresUrl, 'PostgreSQL', 'two schemas in PostgreSQL', () =>
  suite(async () => {
    const url = await newPostgresDatabase();
    await onServer(SCHEMAS, url);
    return url;
  }),
);

test('environments that are a folder and a pattern', async () => {
  const folder = tempFolder({
    'lake/a.csv': 'n\n1\n',
    'out/a/latest.csv': 'n\n2\n',
    'out/b/latest.csv': 'n\n1\n',
    'out/c/old.csv': '',
  });
  const config = { ...defaultConfig(), folder, environments: { prod: 'lake', ci: 'out/{table}/latest.csv' } };
  expect(outcomes(await diffReport('prod', 'ci', { environments: true, config }))).toEqual([
    'a different',
    'b rightOnly',
  ]);
});
