import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { defaultConfig } from '#config';
import { diffReport } from '#datasets';
import { readRuns, readSqlmeshRun } from '#ingest';
import { checkDescribedRun } from '#pipeline';
import { newPostgresDatabase, onServer, postgresUrl } from '../support/databases.js';
import { tempFolder } from '../support/folders.js';
import { describeIf } from '../support/needs.js';
import { newProject } from '../support/project.js';
import { planSqlmesh, SQLMESH, writeForSqlmesh } from '../support/sqlmesh.js';

const TIMEOUT_MS = 300_000;
const RAW = `create schema raw; create table raw.rates as select 1 as rate;
  create table raw.orders as select i::int as id, current_date - 2 as day, (1 + i % 50)::int as price from generate_series(1, 200) t(i)`;
const ORDERS = `MODEL (name shop.orders, kind FULL, grain ID, owner ann);
  @DEF(fee, 1 + 1);
  select id, day, price * @factor * @fee as cents, @VAR('region', 'it''s') as region, '@factor' as note from raw.orders`;
const settings = (connection: string, factor: number) => `project: shop
gateways: {Local: {connection: ${connection}}}
model_defaults: {dialect: duckdb, start: 3 days ago}
variables: {factor: ${factor}}`;

describeIf(SQLMESH, 'SQLMesh', 'a SQLMesh project on DuckDB', () => {
  const connection = '{type: duckdb, database: db.db}';
  const folder = tempFolder({
    'config.yaml': settings(connection, 100),
    'external_models.yaml': '- {name: raw.orders, columns: {id: int, day: date, price: int}}',
    'seeds/names.csv': 'id,name\n1,a\n2,b\n',
    'models/names.sql': "MODEL (name shop.names, kind SEED (path '../seeds/names.csv'), grain id);",
    'models/orders.sql': ORDERS,
    'models/inner.sql': 'MODEL (name shop.paid, kind EMBEDDED); select id, cents from shop.orders',
    'models/rated.sql': 'MODEL (name shop.rated); select id, cents * rate as due from shop.paid cross join raw.rates',
    'models/daily.sql': `MODEL (name shop.daily, kind INCREMENTAL_BY_TIME_RANGE (time_column day), grain day);
      select day, count(*) as n from raw.orders where day between @start_date and @end_date group by day`,
    'models/past.sql': `MODEL (name shop.past, kind SCD_TYPE_2_BY_COLUMN (unique_key id, columns [name]), grain id);
      select id, name from shop.names`,
  });
  beforeAll(async () => {
    await writeForSqlmesh(join(folder, 'db.db'), RAW);
    await planSqlmesh(folder);
    writeFileSync(join(folder, 'config.yaml'), settings(connection, 1000));
    writeFileSync(join(folder, 'models/extra.sql'), 'MODEL (name shop.extra); select 1 as n');
    await planSqlmesh(folder, 'dev');
  }, TIMEOUT_MS);

  test(
    'an environment is a run',
    async () => {
      const [described] = await readRuns(folder, defaultConfig(), { environment: 'dev' });
      const table = (name: string) => `${folder}/db.db#${name}`;
      expect(described!.run.pipeline).toBe('shop');
      expect(Object.fromEntries(described!.run.nodes.map((node) => [node.name, node]))).toMatchObject({
        'raw.orders': { table: table('raw.orders') },
        'raw.rates': { table: table('raw.rates') },
        'shop.names': { table: table('shop.names'), key: ['id'] },
        'shop.orders': {
          table: table('shop__dev.orders'),
          dependsOn: ['raw.orders'],
          key: ['id'],
          owner: 'ann',
          config: { kind: 'FULL' },
          executedSql:
            "select id, day, price * 1000 * 1 + 1 as cents, 'it''s' as region, '@factor' as note from raw.orders",
        },
        'shop.paid': { table: undefined },
        'shop.rated': { dependsOn: ['raw.rates', 'shop.orders', 'shop.paid'] },
        'shop.daily': { table: table('shop.daily'), time: 'day' },
        'shop.past': { key: ['id', 'valid_from'] },
      });
      await expect(readSqlmeshRun(folder, 'dve')).rejects.toThrow('SQLMesh has no environment "dve"');
    },
    TIMEOUT_MS,
  );

  test(
    'a changed variable is the cause, as a replay shows',
    async () => {
      const { context } = await newProject('');
      const check = async (environment: string) =>
        checkDescribedRun(await context(), (await readSqlmeshRun(folder, environment))!);
      expect(await check('prod')).toMatchObject({ status: 'ok' });
      const report = await check('dev');
      expect(report.summary).toMatch(/^The cause is shop\.orders/);
      expect(report.nodes.find(({ name }) => name === 'shop.orders')?.proof?.edit).toMatchObject({ basis: 'replay' });
    },
    TIMEOUT_MS,
  );

  test(
    'two environments are compared whole, by their grains',
    async () => {
      const { tables } = await diffReport('prod', 'dev', {
        environments: true,
        config: { ...defaultConfig(), folder },
      });
      expect(tables.map(({ name, status, rows }) => [name, status, rows?.changed])).toEqual([
        ['shop.daily', 'identical', 0],
        ['shop.extra', 'rightOnly', undefined],
        ['shop.names', 'identical', 0],
        ['shop.orders', 'different', 200],
        ['shop.past', 'identical', 0],
        ['shop.rated', 'different', 0],
      ]);
    },
    TIMEOUT_MS,
  );
});

describeIf(SQLMESH && postgresUrl, 'SQLMesh and PostgreSQL', 'a SQLMesh project on PostgreSQL', () => {
  test(
    'its tables are checked, and its password is not in the run',
    async () => {
      const url = new URL(await newPostgresDatabase());
      await onServer(RAW, url.href);
      const connection = `{type: postgres, host: ${url.hostname}, port: {{ env_var('SHOP_PORT') }}, user: ${url.username},
      password: "{{ env_var('SHOP_PASSWORD') }}", database: ${url.pathname.slice(1)}}`;
      const folder = tempFolder({
        'config.yaml': settings(connection, 100),
        '.env': `SHOP_PORT=${url.port}\nSHOP_PASSWORD=hunter2`,
        'models/orders.sql': ORDERS,
      });
      await planSqlmesh(folder);
      const described = (await readSqlmeshRun(folder))!;
      expect(described.references?.get('shop.orders')).toMatch(/:hunter2@.*#shop\.orders$/);
      const report = await checkDescribedRun(await (await newProject('')).context(), described);
      expect(report.nodes.map(({ name, table }) => [name, table?.right?.rows])).toEqual([
        ['raw.orders', 200],
        ['shop.orders', 200],
      ]);
      expect(JSON.stringify([described.run, report])).not.toContain('hunter2');
    },
    TIMEOUT_MS,
  );
});
