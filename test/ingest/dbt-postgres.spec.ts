import { execFile } from 'node:child_process';
import { copyFileSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { stringify } from 'yaml';
import { defaultConfig } from '#config';
import { readRuns, type ReadOptions } from '#ingest';
import { checkDescribedRun } from '#pipeline';
import { newPostgresDatabase, onServer, postgresUrl } from '../support/databases.js';
import { tempFolder } from '../support/folders.js';
import { describeIf } from '../support/needs.js';
import { newProject } from '../support/project.js';

const DBT = process.env.TEST_DBT;
const TIMEOUT_MS = 180_000;
const PASSWORD = 'hunter2@/#?$ {x}';

describeIf(DBT && postgresUrl, 'dbt and PostgreSQL', 'a project that dbt builds on PostgreSQL', () => {
  const folder = tempFolder({
    'dbt_project.yml': stringify({ name: 'shop', profile: 'shop' }),
    'models/sources.yml': stringify({ sources: [{ name: 'raw', tables: [{ name: 'orders' }] }] }),
    'models/orders.sql':
      "{{ config(materialized='table') }} select id, price * {{ var('factor', 1) }} as cents from {{ source('raw', 'orders') }}",
    'models/total.sql': "select sum(cents) as cents from {{ ref('orders') }}",
  });
  const [production, manifestAlone] = [tempFolder(), tempFolder()];
  let url: URL;
  function writeProfile(more = {}) {
    const output = (schema: string) => ({
      type: 'postgres',
      host: url.hostname,
      port: `{{ env_var('SHOP_PORT', ${url.port}) | as_number }}`,
      user: url.username,
      password: PASSWORD,
      dbname: url.pathname.slice(1),
      schema,
      ...more,
    });
    writeFileSync(
      join(folder, 'profiles.yml'),
      stringify({ shop: { target: 'dev', outputs: { dev: output('dev'), prod: output('prod') } } }),
    );
  }
  const read = async (path = folder, options: ReadOptions = {}, config = defaultConfig()) =>
    (await readRuns(path, config, { project: folder, ...options }))[0]!;

  beforeAll(async () => {
    url = new URL(await newPostgresDatabase());
    await onServer(
      'create schema raw; create table raw.orders as select i as id, 1 + i % 50 as price from generate_series(1, 200) i',
      url.href,
    );
    writeProfile();
    const env = { ...process.env, DO_NOT_TRACK: '1', SHOP_PORT: url.port };
    const dbt = (...words: string[]) => promisify(execFile)(DBT!, ['run', ...words], { cwd: folder, env });
    await dbt('--target', 'prod');
    for (const file of ['manifest.json', 'run_results.json'])
      copyFileSync(join(folder, 'target', file), join(production, file));
    copyFileSync(join(production, 'manifest.json'), join(manifestAlone, 'manifest.json'));
    await dbt('--vars', 'factor: 100');
  }, TIMEOUT_MS);
  beforeEach(() => writeProfile());

  test(
    'rows are checked with no locations, and the password is kept nowhere',
    async () => {
      const project = await newProject('');
      expect(await checkDescribedRun(await project.context(), await read(production))).toMatchObject({ status: 'ok' });
      const described = await read();
      expect(described.references?.get('model.shop.orders')).toContain(`:${encodeURIComponent(PASSWORD)}@`);
      const report = await checkDescribedRun(await project.context(), described);
      expect(report.summary).toMatch(/^The cause is orders\b/);
      const files = readdirSync(project.folder, { recursive: true }).map((path) => join(project.folder, String(path)));
      const stored = files.filter((path) => statSync(path).isFile()).map((path) => readFileSync(path, 'latin1'));
      expect(stored.some((text) => text.includes('#dev.orders'))).toBe(true);
      expect([JSON.stringify([described.run, report]), ...stored].some((text) => text.includes('hunter2'))).toBe(false);
    },
    TIMEOUT_MS,
  );

  test('a manifest alone is read from the target that has its schema', async () => {
    const { references = [] } = await read(manifestAlone);
    expect([...references].map(([, table]) => table.split('#')[1]!).sort()).toEqual([
      'prod.orders',
      'prod.total',
      'raw.orders',
    ]);
  });

  test.each([
    ['a user who cannot log in', { user: 'nobody_here' }, 'nobody_here'],
    ['a variable that is not set', { host: "{{ env_var('SHOP_UNSET') }}" }, 'Set the variables'],
    ['TLS that cannot be verified', { sslmode: 'verify-full' }, 'Cannot read from'],
  ])(
    'with %s, the logic is still checked',
    async (_, settings, reason) => {
      writeProfile(settings);
      const described = await read();
      expect(described.notes).toEqual([expect.stringContaining(reason)]);
      expect(JSON.stringify(described)).not.toContain('hunter2');
      expect(await checkDescribedRun(await (await newProject('')).context(), described)).toMatchObject({
        status: 'ok',
      });
    },
    TIMEOUT_MS,
  );

  test('neither a server nor a config with locations uses the profile', async () => {
    const locations = [{ match: '*.dev.orders', table: `${url.href}#dev.orders` }];
    expect((await read(folder, { purpose: 'server' })).references).toBeUndefined();
    expect((await read(folder, {}, { ...defaultConfig(), locations })).references).toBeUndefined();
  });
});
