import { execFile } from 'node:child_process';
import { cpSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { stringify } from 'yaml';
import type { Review } from '#model';
import { reviewMarkdown } from '#report';
import { reviewChange } from '#review';
import { newPostgresDatabase, onServer, postgresUrl } from '../support/databases.js';
import { writeDuckdb } from '../support/duckdb.js';
import { tempFolder } from '../support/folders.js';
import { describeIf } from '../support/needs.js';
import { apartOf, editsOf, effectsOf, unfolded } from '../support/reviews.js';
import { planSqlmesh, SQLMESH, writeForSqlmesh } from '../support/sqlmesh.js';

const DBT = process.env.TEST_DBT;
const BUILDS_MS = 400_000;

const orders = (first: number, last: number) =>
  `select i as id, i % 20 as customer_id, 'p' || i || '@example.com' as email, 100 + i as cents
   from generate_series(${first}, ${last}) t(i)`;
const LOAD = `create schema landing; create table landing.orders as ${orders(1, 1000)}`;
const LOAD_MORE = `insert into landing.orders ${orders(1001, 1100)}`;

function edit(folder: string, file: string, was: string, now: string): void {
  const text = readFileSync(join(folder, file), 'utf8');
  expect(text).toContain(was);
  writeFileSync(join(folder, file), text.replace(was, now));
}

const incremental = (columns: string) => `{{ config(materialized='incremental', unique_key='id') }}
select ${columns} from {{ source('landing', 'orders') }}
{% if is_incremental() %} where id > (select max(id) from {{ this }}) {% endif %}`;

const MODELS = {
  stg_orders: `select id, customer_id, email as contact,
  {{ euros('cents') }} as amount
from {{ source('landing', 'orders') }}`,
  customers: `{{ config(materialized='view') }}
select i as customer_id, 'region ' || i % 4 as region from generate_series(0, 19) t(i)`,
  known: `{{ config(materialized='ephemeral') }}
select customer_id, region from {{ ref('customers') }}`,
  orders: `select o.id, o.contact, o.amount,
  c.region,
  current_timestamp as built_at
from {{ ref('stg_orders') }} o
join {{ ref('known') }} c on c.customer_id = o.customer_id`,
  revenue: `select region, count(*) as orders, sum(amount) as revenue from {{ ref('orders') }} group by region`,
  buyers: `select customer_id, count(*) as orders from {{ source('landing', 'orders') }} group by customer_id`,
  regions: `select distinct region from {{ ref('customers') }}`,
  ledger: incremental('id, cents + 0 as cents'),
  arrivals: incremental('id'),
  seen: incremental('id, customer_id + 0 as customer_id'),
};

/** Builds production, loads more orders, edits the project, and builds the edits as a slim CI job does. */
async function buildBoth(output: object, load: (sql: string) => Promise<unknown>) {
  const unique = [{ name: 'id', data_tests: ['unique'] }];
  const folder = tempFolder({
    'dbt_project.yml': stringify({
      name: 'shop',
      profile: 'shop',
      models: { '+materialized': 'table' },
      flags: { send_anonymous_usage_stats: false },
    }),
    'profiles.yml': stringify({
      shop: { target: 'ci', outputs: { prod: { ...output, schema: 'prod' }, ci: { ...output, schema: 'ci' } } },
    }),
    'macros/euros.sql': '{% macro euros(cents) %}{{ cents }} * 0.01{% endmacro %}',
    'seeds/rates.csv': 'code,rate\nEUR,1\nUSD,2\n',
    'models/schema.yml': stringify(
      {
        sources: [
          { name: 'landing', tables: [{ name: 'orders', config: { meta: { driftline: { mask: ['email'] } } } }] },
        ],
        models: ['stg_orders', 'orders'].map((name) => ({ name, columns: unique })),
        exposures: [{ name: 'board', type: 'dashboard', owner: { name: 'sales' }, depends_on: ["ref('revenue')"] }],
      },
      { aliasDuplicateObjects: false },
    ),
    ...Object.fromEntries(Object.entries(MODELS).map(([name, sql]) => [`models/${name}.sql`, sql])),
  });
  const dbt = (...words: string[]) =>
    promisify(execFile)(DBT!, words, { cwd: folder }).catch((error) => {
      throw new Error(`${error.message}${error.stdout}`);
    });
  await load(LOAD);
  await dbt('build', '--target', 'prod');
  const base = tempFolder();
  for (const file of ['manifest.json', 'run_results.json']) cpSync(join(folder, 'target', file), join(base, file));

  await load(LOAD_MORE);
  edit(folder, 'macros/euros.sql', '0.01', '0.10');
  edit(folder, 'models/orders.sql', 'c.region,', "case when o.id <= 30 then 'none' else c.region end as region,");
  edit(folder, 'models/buyers.sql', 'count(*)', 'count(id)');
  edit(folder, 'models/ledger.sql', 'cents + 0', 'cents + 5');
  edit(folder, 'models/arrivals.sql', 'id >', 'id - 1 >');
  edit(folder, 'models/seen.sql', 'customer_id + 0', '0 + customer_id');
  edit(folder, 'seeds/rates.csv', 'USD,2', 'USD,3');
  renameSync(join(folder, 'models/regions.sql'), join(folder, 'models/areas.sql'));
  await dbt('build', '--select', 'state:modified+', '--defer', '--state', base);
  return { base, branch: folder };
}

function expectTheEdits(review: Review): void {
  expect(editsOf(review)).toEqual({
    stg_orders: 'edited, changed',
    orders: 'edited, changed',
    buyers: 'edited, unchanged',
    rates: 'rows, changed',
    areas: 'renamed, unchanged',
    ledger: 'edited, changed',
    arrivals: 'edited, unknown',
    seen: 'edited, unchanged',
  });
  expect(effectsOf(review)).toMatchObject({
    orders: {
      stg_orders: 'changes amount in all 1,100 rows: multiplied by 10',
      orders: 'changes region in 30 of 1,100 rows (2.7%)',
    },
    rates: { rates: 'changes rate in 1 of 2 rows (50%)' },
    ledger: { ledger: expect.stringMatching(/^changes cents in all 1,100 rows/) },
  });
  expect(apartOf(review)).toMatchObject({ orders: 'adds 100 rows to 1,000', buyers: 'changes orders in all 20 rows' });
  expect(Object.keys(apartOf(review)).sort()).toEqual([
    'arrivals',
    'buyers',
    'ledger',
    'orders',
    'revenue',
    'seen',
    'stg_orders',
  ]);
  expect(JSON.stringify(review)).not.toContain('example.com');
}

describeIf(DBT, 'dbt', 'a review of a dbt project on DuckDB', () => {
  let change: { base: string; branch: string };
  beforeAll(async () => {
    const path = join(tempFolder(), 'shop.duckdb');
    change = await buildBoth({ type: 'duckdb', path }, (sql) => writeDuckdb(path, sql));
  }, BUILDS_MS);

  test(
    'tells each edit from the others, from a refactor and from fresher orders',
    async () => {
      const review = await reviewChange(change);
      expectTheEdits(review);
      expect(unfolded(reviewMarkdown(review))).toEqual(
        expect.arrayContaining([
          '### Driftline: Data changes in 5 tables, and may in 1 more',
          '- **`stg_orders`**: the macro `euros` was edited. This changes `amount` in all 1,100 rows: multiplied by 10.',
          '  - In **`orders`**, it changes `amount` in all 1,100 rows: multiplied by 10.',
          '  - In **`revenue`**, it changes `revenue` in all 5 rows: multiplied by 10.',
          "- **`orders`**: line 2 changed `c.region` to <code>case when o.id &#60;= 30 then 'none' else c.region end as region</code>. This changes `region` in 30 of 1,100 rows (2.7%).",
          '  - In **`revenue`**, it adds 1 row to 4 and changes `orders` and `revenue` in all 4 rows.',
          '- **`rates`**: `seeds/rates.csv` was edited. This changes `rate` in 1 of 2 rows (50%).',
          expect.stringMatching(/`arrivals`.*the edit to its incremental builds did not run/),
          '- The changed tables feed `board`.',
          '- **`buyers`**: the old and the new SQL give the same rows.',
          '- **`areas`**: renamed from **`regions`**.',
          '- Every build changes `built_at`.',
        ]),
      );
    },
    BUILDS_MS,
  );

  test(
    'passes no edit that was not built',
    async () => {
      rmSync(join(change.branch, 'target/run_results.json'));
      const manifest = join(change.branch, 'target/manifest.json');
      // What `dbt parse` leaves.
      writeFileSync(
        manifest,
        JSON.stringify(JSON.parse(readFileSync(manifest, 'utf8')), (name, value) =>
          /^(compiled_code|extra_ctes)$/.test(name) ? undefined : value,
        ),
      );
      const review = await reviewChange(change);
      expect(review.status).toBe('unknown');
      expect(editsOf(review)).toMatchObject({
        stg_orders: 'edited, unknown',
        orders: 'edited, unknown',
        rates: 'rows, unknown',
      });
      expect(reviewMarkdown(review)).toMatch(/\*\*`orders`\*\*: line 2 changed [^\n]*, but it was not built/);
    },
    BUILDS_MS,
  );
});

describeIf(DBT && postgresUrl, 'dbt and PostgreSQL', 'a review of a dbt project on PostgreSQL', () => {
  let change: { base: string; branch: string };
  beforeAll(async () => {
    const url = await newPostgresDatabase();
    const { hostname: host, port, username: user, password, pathname } = new URL(url);
    const output = { type: 'postgres', host, port: Number(port), user, password, dbname: pathname.slice(1) };
    change = await buildBoth(output, (sql) => onServer(sql, url));
  }, BUILDS_MS);

  test(
    'finds the same with no config',
    async () => {
      expectTheEdits(await reviewChange(change));
    },
    BUILDS_MS,
  );

  test(
    'replays nothing that is over the budget, and clears no table that fresher orders may have changed',
    async () => {
      const config = join(tempFolder({ 'driftline.yaml': 'replays: { maxRows: 500 }' }), 'driftline.yaml');
      const review = await reviewChange(change, { config });
      const stage = review.nodes.find(({ name }) => name === 'model.shop.stg_orders');
      expect(stage?.table?.rows).toMatchObject({ added: 100, changed: 1000 });
      expect(stage?.reason).toContain('source.shop.landing.orders has more than 500 rows');
      expect(editsOf(review)).toMatchObject({ buyers: 'edited, unknown' });
    },
    BUILDS_MS,
  );
});

describeIf(SQLMESH, 'SQLMesh', 'a review of a SQLMesh project', () => {
  test(
    'compares two environments',
    async () => {
      const path = join(tempFolder(), 'db.duckdb');
      const folder = tempFolder({
        'config.yaml': stringify({
          gateways: { local: { connection: { type: 'duckdb', database: path } } },
          model_defaults: { dialect: 'duckdb', start: '2026-01-01' },
        }),
        'seeds/rates.csv': 'code,rate\nEUR,1\nUSD,2\n',
        'models/rates.sql': "MODEL (name shop.rates, kind SEED (path '../seeds/rates.csv'), grain code);",
        'models/orders.sql':
          'MODEL (name shop.orders, kind FULL, grain id);\nSELECT id, customer_id,\n  cents * 0.01 AS amount\nFROM landing.orders',
        'models/revenue.sql':
          'MODEL (name shop.revenue, kind FULL);\nSELECT customer_id, SUM(amount) AS revenue FROM shop.orders GROUP BY customer_id',
        'models/buyers.sql':
          'MODEL (name shop.buyers, kind FULL);\nSELECT customer_id, COUNT(*) AS orders FROM landing.orders GROUP BY customer_id',
      });
      await writeForSqlmesh(path, LOAD);
      await planSqlmesh(folder);
      await writeForSqlmesh(path, LOAD_MORE);
      edit(folder, 'models/orders.sql', 'FROM landing.orders', 'FROM landing.orders\nWHERE id > 10');
      edit(folder, 'models/buyers.sql', 'COUNT(*)', 'COUNT(id)');
      edit(folder, 'seeds/rates.csv', 'USD,2', 'USD,3');
      await planSqlmesh(folder, 'dev');

      const review = await reviewChange({ environments: ['prod', 'dev'], project: folder });
      expect(effectsOf(review)).toEqual({
        orders: { orders: 'drops 10 of 1,100 rows (0.91%)' },
        revenue: { orders: 'changes revenue in 10 of 20 rows (50%)' },
        rates: { rates: 'changes rate in 1 of 2 rows (50%)' },
        buyers: 'unchanged',
      });
      expect(apartOf(review)).toMatchObject({
        orders: 'adds 100 rows to 1,000',
        buyers: 'changes orders in all 20 rows',
      });
      expect(reviewMarkdown(review)).toContain('added the filter <code>id &#62; 10</code>');
    },
    BUILDS_MS,
  );
});
