import { spawnSync } from 'node:child_process';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { checkDescribedRun } from '#pipeline';
import { loadConfig } from '#config';
import { connectHistory } from '#history';
import { readRuns } from '#ingest';
import { tempFolder } from '../support/folders.js';
import { describeIf } from '../support/needs.js';
import { findingsOf } from '../support/project.js';

const DBT = process.env.TEST_DBT;
const TIMEOUT_MS = 120_000;

const settings = (since: number, more = {}) =>
  stringify({ name: 'shop', profile: 'shop', vars: { since }, models: { '+materialized': 'table' }, ...more });
const cents = (factor: number) => `{% macro cents(price) %} {{ price }} * ${factor} {% endmacro %}`;
const orders = (rows: number) => `select i as id, 'm' || i as email, i % 2 as day from range(${rows}) t(i)`;
const PRIMARY = ['unique', 'not_null'];
const thisYear = `${new Date().getUTCFullYear()}-01-01`;

// Each test goes on from the project as the one before left it, since a dbt command takes seconds.
describeIf(DBT, 'dbt', 'a project that dbt builds', () => {
  const folder = tempFolder({
    'driftline.yaml': '{}',
    'dbt_project.yml': settings(0),
    'profiles.yml': stringify({ shop: { target: 'dev', outputs: { dev: { type: 'duckdb', path: 'shop.duckdb' } } } }),
    'macros/cents.sql': cents(100),
    'models/orders.sql': orders(200),
    'models/report.sql': "select count(*) > 0 as sold from {{ ref('orders') }}",
    'models/unselected.sql': 'select 1 as n',
    'models/daily.sql': `{{ config(materialized='incremental', unique_key='day') }} select i as id, i % 2 as day from range(9) t(i)
      {% if is_incremental() %} where id >= {{ var('since') }} {% endif %}`,
    'models/batches.sql': `{{ config(materialized='incremental', incremental_strategy='microbatch', event_time='seen',
      batch_size='year', begin='${thisYear}') }} select {{ cents(1) }} as price, timestamp '${thisYear}' as seen`,
    'models/schema.yml': stringify({
      models: [
        {
          name: 'orders',
          config: { meta: { most: Infinity, least: -Infinity, unknown: NaN, note: 'a "NaN"' } },
          columns: ['email', 'id'].map((name) => ({ name, data_tests: [...PRIMARY] })),
        },
        { name: 'daily', columns: [{ name: 'id', data_tests: ['unique'] }] },
      ],
    }),
  });
  const store = tempFolder();
  const write = (path: string, text: string) => writeFileSync(join(folder, path), text);
  const dbt = (command: string, variables = {}) => {
    const env = { ...process.env, DO_NOT_TRACK: '1', DBT_SEND_ANONYMOUS_USAGE_STATS: 'false', ...variables };
    return spawnSync(DBT!, command.split(' '), { cwd: folder, env }).status;
  };
  const build = (variables = {}) => dbt('build --exclude unselected', variables);
  const config = () => loadConfig(join(folder, 'driftline.yaml'));
  const read = async (path = '') => (await readRuns(join(folder, path), await config()))[0]!;
  const nodes = async () =>
    Object.fromEntries((await read()).run.nodes.map((node) => [node.name.split('.').at(-1), node]));
  async function check() {
    const history = await connectHistory({ store, databaseUrl: '' });
    try {
      return await checkDescribedRun({ history, config: await config() }, await read());
    } finally {
      await history.close();
    }
  }
  afterEach(() => {
    delete process.env.DBT_ENGINE_TARGET_PATH;
  });

  test(
    'a manifest may hold Infinity, and a key is one tested column',
    async () => {
      expect(build()).toBe(0);
      expect(readFileSync(join(folder, 'target/manifest.json'), 'utf8')).toContain(': -Infinity');
      expect(await nodes()).toMatchObject({ orders: { key: ['id'] }, daily: { key: ['id'] } });
      expect(await check()).toMatchObject({ status: 'ok' });
    },
    TIMEOUT_MS,
  );

  test(
    'a failed hook fails the run',
    async () => {
      write('dbt_project.yml', settings(0, { 'on-run-end': 'select missing' }));
      expect(build()).toBe(1);
      const report = await check();
      expect(report).toMatchObject({ status: 'fail', summary: expect.stringMatching(/on-run-end.*missing/s) });
      expect(report.nodes.filter(({ logic }) => logic.length > 0)).toEqual([]);
    },
    TIMEOUT_MS,
  );

  test(
    'a macro of a microbatch model and a variable in is_incremental() are logic, and a mended hook is no finding',
    async () => {
      write('dbt_project.yml', settings(-1));
      write('macros/cents.sql', cents(100).replace('100', '10 * 10'));
      expect(build()).toBe(0);
      const report = await check();
      const changed = report.nodes.filter(({ logic }) => logic.length > 0).map(({ name }) => name);
      expect(changed.toSorted()).toEqual(['model.shop.batches', 'model.shop.daily']);
      expect(findingsOf(report).filter((finding) => finding.includes('operation'))).toEqual([]);
    },
    TIMEOUT_MS,
  );

  test(
    'a retry also stands for what the first attempt built',
    async () => {
      write('models/orders.sql', orders(20));
      write('models/report.sql', "select missing from {{ ref('orders') }}");
      expect(build()).toBe(1);
      write('models/report.sql', "select count(*) > 0 as sold from {{ ref('orders') }}");
      expect(dbt('retry')).toBe(0);
      expect(await nodes()).toMatchObject({
        orders: { status: 'success', compiledSql: orders(20) },
        report: { status: 'success' },
        unselected: { status: 'skipped' },
      });
      expect(await check()).toMatchObject({ status: 'fail', sources: ['model.shop.orders'] });
    },
    TIMEOUT_MS,
  );

  test(
    'tests and docs stand for the build right before them',
    async () => {
      for (const command of ['test', 'docs generate']) {
        expect(dbt(command)).toBe(0);
        expect(await nodes()).toMatchObject({
          orders: { status: 'success', compiledSql: orders(20) },
          unselected: { status: 'skipped' },
        });
      }
    },
    TIMEOUT_MS,
  );

  test(
    'after a parse error, the artefacts of the run before are refused',
    async () => {
      write('models/broken.sql', '{{ ref(');
      expect(build()).toBe(2);
      for (const path of ['', 'target'])
        await expect(read(path)).rejects.toThrow('A later "dbt build" wrote no results');
      rmSync(join(folder, 'models/broken.sql'));
    },
    TIMEOUT_MS,
  );

  test(
    'DBT_ENGINE_TARGET_PATH is followed, and is not missed where only dbt had it',
    async () => {
      expect(dbt('run --select unselected', { DBT_ENGINE_TARGET_PATH: 'other', DBT_LOG_FORMAT_FILE: 'json' })).toBe(0);
      await expect(read()).rejects.toThrow(`had the target path ${join(folder, 'other')}`);
      process.env.DBT_ENGINE_TARGET_PATH = 'other';
      expect(await nodes()).toMatchObject({ unselected: { status: 'success' }, orders: { status: 'skipped' } });
    },
    TIMEOUT_MS,
  );
});
