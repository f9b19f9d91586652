import { spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { loadConfig } from '#config';
import { connectHistory, resolveRun } from '#history';
import { readRuns } from '#ingest';
import type { EditProof, RunDiff } from '#model';
import { acceptRun, checkDescribedRun } from '#pipeline';
import { tempFolder } from '../support/folders.js';
import { describeIf } from '../support/needs.js';
import { writeParquet } from '../support/parquet.js';

const DBT = process.env.TEST_DBT;

const MODELS = {
  stg_orders: `{{ config(materialized='view') }}
select id, day, customer_id, quantity,
  {{ euros('cents') }} as amount
from {{ ref('raw_orders') }}`,
  raw_orders: "select * from {{ source('landing', 'orders') }}",
  customers: "select i as customer_id, 'region ' || i % 4 as region from range(40) t(i)",
  known: `{{ config(materialized='ephemeral') }}
select customer_id, region
from {{ ref('customers') }}`,
  orders: `select o.id, o.day, o.quantity, o.amount, c.region
from {{ ref('stg_orders') }} o
left join {{ ref('known') }} c on c.customer_id = o.customer_id`,
  order_log: `{{ config(materialized='incremental', unique_key='id') }}
select id, day,
  quantity * 2 as points
from {{ ref('raw_orders') }}
{% if is_incremental() %}
where day > (select max(day) from {{ this }})
{% endif %}`,
  daily: `select day, count(*) as orders, sum(amount) as revenue,
  current_timestamp as built_at, '{{ invocation_id }}' as build
from {{ ref('orders') }}
group by day`,
};

// Each test goes on from the project as the one before left it, since a dbt command takes seconds.
describeIf(DBT, 'dbt', 'causes in a project that dbt builds', () => {
  const landing = join(tempFolder(), 'orders.parquet');
  const folder = tempFolder({
    'driftline.yaml': stringify({ pipelines: { shop: { nodes: { 'model.shop.daily': { exclude: ['build'] } } } } }),
    'dbt_project.yml': stringify({ name: 'shop', profile: 'shop', models: { '+materialized': 'table' } }),
    'profiles.yml': stringify({ shop: { target: 'dev', outputs: { dev: { type: 'duckdb', path: 'shop.duckdb' } } } }),
    'macros/euros.sql': '{% macro euros(cents) %}{{ cents }} / 100{% endmacro %}',
    'models/schema.yml': stringify({
      sources: [{ name: 'landing', tables: [{ name: 'orders', meta: { external_location: landing } }] }],
      exposures: [
        {
          name: 'board',
          label: 'Sales board',
          type: 'dashboard',
          owner: { name: 'sales' },
          depends_on: ["ref('daily')"],
        },
      ],
    }),
    ...Object.fromEntries(Object.entries(MODELS).map(([name, sql]) => [`models/${name}.sql`, sql])),
  });
  const store = tempFolder();
  let days = 40;

  function edit(file: string, was: string, now: string): void {
    const text = readFileSync(join(folder, file), 'utf8');
    expect(text).toContain(was);
    writeFileSync(join(folder, file), text.replace(was, now));
  }

  /** Loads another day of 200 orders, builds and checks. The run is then accepted, to be the next one's baseline. */
  async function nextDay(newCents = 'cents'): Promise<RunDiff> {
    days++;
    await writeParquet(
      landing,
      `select * replace (if(id >= ${(days - 1) * 200}, ${newCents}, cents) as cents) from (
        select i as id, date '2026-01-01' + (i // 200)::int as day, i % 50 as customer_id,
          (1 + hash(i) % 5)::int as quantity, (500 + hash(i, 1) % 4000)::int as cents from range(${days * 200}) t(i))`,
    );
    const env = { ...process.env, DO_NOT_TRACK: '1', DBT_SEND_ANONYMOUS_USAGE_STATS: 'false' };
    const { status, stdout } = spawnSync(DBT!, ['run'], { cwd: folder, env, encoding: 'utf8' });
    expect({ status, stdout }).toMatchObject({ status: 0 });
    const config = await loadConfig(join(folder, 'driftline.yaml'));
    const history = await connectHistory({ store, databaseUrl: '' });
    try {
      const [described] = await readRuns(folder, config);
      const report = await checkDescribedRun({ history, config }, described!);
      const run = await history.read((db) => resolveRun(db, 'shop/latest', 'default'));
      if (report.status !== 'ok') await acceptRun(history, run, { config });
      return report;
    } finally {
      await history.close();
    }
  }

  const short = (name: string): string => name.replace('model.shop.', '');
  const editsOf = ({ nodes }: RunDiff): Record<string, EditProof> =>
    Object.fromEntries(nodes.flatMap(({ name, proof }) => (proof?.edit ? [[short(name), proof.edit]] : [])));
  const blamedBy = ({ findings }: RunDiff): string[] =>
    [...new Set(findings.map(({ source }) => short(source)))].sort();
  const harmless = { basis: 'replay', effect: { added: 0, removed: 0, changed: 0 } };

  test('refactors of an incremental model and of one that reads the clock are quiet', async () => {
    expect(await nextDay()).toMatchObject({ status: 'ok' });
    edit('models/order_log.sql', 'quantity * 2', 'quantity + quantity');
    edit('models/daily.sql', 'group by day', 'group by 1');
    const report = await nextDay();
    expect(editsOf(report)).toMatchObject({ order_log: harmless, daily: harmless });
    expect(report).toMatchObject({ status: 'ok', findings: [] });
    expect(report.nodes.filter(({ causes }) => causes.includes('sql'))).toEqual([]);
  });

  test('two edits in one run are two causes, each with its line', async () => {
    edit('models/orders.sql', 'left join', 'join');
    edit('models/order_log.sql', 'quantity + quantity', 'quantity * 20');
    const report = await nextDay();
    expect(editsOf(report)).toMatchObject({
      orders: { effect: { rowsWithout: 8600, removed: 1720, changed: 0 }, lines: [{ line: 3 }] },
      order_log: {
        effect: { changed: 200, columns: [{ name: 'points', rows: 200, how: 'multiplied by 10' }] },
        lines: [{ line: 3 }],
      },
    });
    expect(blamedBy(report)).toEqual(['order_log', 'orders']);
    expect(JSON.stringify(report)).toContain('Sales board');
  });

  test('a macro and an ephemeral model are blamed for their own columns, and not their readers', async () => {
    edit('macros/euros.sql', '/ 100', '/ 10');
    edit('models/known.sql', ', region', ', upper(region) as region');
    const report = await nextDay();
    expect(editsOf(report)).toMatchObject({
      stg_orders: { effect: { columns: [{ name: 'amount', rows: 8800 }] }, lines: [{ isCompiled: true }] },
      known: { effect: { columns: [{ name: 'region', rows: 40 }] }, lines: [{ line: 2 }] },
    });
    expect(blamedBy(report)).toEqual(['known', 'stg_orders']);
  });

  test('a refactor below a bad batch is not its cause', async () => {
    edit(
      'models/stg_orders.sql',
      "from {{ ref('raw_orders') }}",
      "from (select * from {{ ref('raw_orders') }}) as raw",
    );
    edit('models/order_log.sql', 'max(day)', 'max(day) - 2');
    const report = await nextDay('cents * 100');
    expect(editsOf(report)).toMatchObject({ stg_orders: harmless, order_log: harmless });
    expect(blamedBy(report)).toEqual(['source.shop.landing.orders']);
    expect(report.summary).toContain('cents');
  });
});
