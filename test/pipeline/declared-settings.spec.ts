import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { stringify as stableText } from 'safe-stable-stringify';
import { stringify } from 'yaml';
import { blame } from '#blame';
import { readRuns, withInlineMetaOf } from '#ingest';
import { declaredBy, Run } from '#model';
import { backtestPipeline, checkDescribedRun, levelsToday, nodeProfile, runReport, takeRun } from '#pipeline';
import { describeDatabases } from '../support/databases.js';
import { describeIf } from '../support/needs.js';
import { writeParquet } from '../support/parquet.js';
import { findingsOf, newProject, orders } from '../support/project.js';
import { workOff } from '../support/ticks.js';

const people = (rows: number) => `select i as id, 'secret' || i as email, ${rows} as loaded from range(${rows}) t(i)`;
const scope = { pipeline: 'shop', environment: 'default' };

describe('the settings of a described node', () => {
  test('hold, say where they came from, and are no logic', async () => {
    const shop = await newProject('');
    await shop.run({ t: people(100) });
    const settings = { key: 'id', exclude: 'loaded', rules: { rowCount: { fail: '1%' } } };
    const report = await shop.run({ t: { query: people(105), ...settings } });
    expect(report.findings).toMatchObject([{ rule: 'rowCount', thresholdSource: 'run.nodes.t.rules.rowCount.fail' }]);
    expect(report.nodes[0]).toMatchObject({ logic: [], table: { rows: { added: 5, changed: 0 } } });
    expect(findingsOf(await shop.compare(1, 2))).toEqual(['fail t rowCount']);
    await shop.run({ t: { query: people(105), ...settings, rules: { rowCount: { warn: '2%' } } } });
    const context = await shop.context();
    expect(JSON.stringify(await backtestPipeline(context, 'shop', { limit: 9 }))).toContain('rowCount.warn');
    expect((await levelsToday(context, scope, 't'))[0]).toMatchObject({
      rules: { rowCount: { warn: { value: 0.02 } } },
    });
  });

  test("give way to the config's", async () => {
    const nodes = { t: { key: 'id', mask: 'email' } };
    const shop = await newProject('', { rules: { rowCount: { fail: '1%' } }, pipelines: { shop: { nodes } } });
    const settings = { key: 'email', exclude: ['id', 'loaded'], mask: [], rules: { rowCount: { minChange: 1e9 } } };
    await shop.run({ t: { query: people(100), ...settings } });
    const report = await shop.run({ t: { query: people(105), ...settings } });
    expect(report.findings).toMatchObject([{ thresholdSource: 'rules.rowCount.fail' }]);
    expect(report.nodes[0]!.table).toMatchObject({ rows: { key: ['id'] }, settings: { exclude: ['loaded'] } });
    expect(JSON.stringify(report)).not.toContain('secret');
  });

  test.each([
    [{ rules: { rowcount: 'off' } }, 'rules has no setting "rowcount". Did you mean "rowCount"?'],
    [{ mask: 5 }, 'mask must be a name or a list of names'],
    [{ meta: { masks: ['email'] } }, 'meta.driftline has no setting "masks". Did you mean "mask"?'],
    [{ meta: 'on' }, 'meta.driftline must be names with their settings'],
    [{ mask: 'emial' }, 'Did you mean "email"?'],
    [{ time: 'lodaed' }, 'Did you mean "loaded"?'],
  ])('%j is an error of that node alone', async (settings, message) => {
    const shop = await newProject('');
    const report = await shop.run({ t: { query: people(3), ...settings }, other: orders(3) });
    expect(findingsOf(report)).toEqual(['fail t checkFailed']);
    expect(report.findings[0]!.message).toContain(message);
    expect(report.nodes[1]!.table).toMatchObject({ status: 'rightOnly' });
  });

  test('are no part of the identity of a run', async () => {
    const shop = await newProject('');
    await shop.run({ t: { query: people(3), meta: { key: 'id' }, exclude: 'loaded' } });
    const nodes = [{ name: 't', status: 'success', table: 't.parquet' }];
    const bare = stableText({ ...scope, id: '1', startedAt: '2026-01-01T00:00:00.000Z', nodes });
    expect((await shop.find(1)).fingerprint).toBe(createHash('sha256').update(bare).digest('hex'));
  });

  test.each([
    ["{{ config(meta={'driftline': {'key': 'a, )'}}) }}\nselect 1", 'select 1', true],
    ["{{ config(meta={'a': 1}, alias='x') }} select 1", "{{ config(\n alias='x',\n) }} select 1", true],
    ["{{ config({'meta': {'a': 1}, 'alias': 'x'}) }} select 1", "{{ config({'alias': 'x'}) }} select 1", true],
    ["{{ config(meta={'a': 1}, alias='x') }} select 1", "{{ config(alias='y') }} select 1", false],
    ["{{ config(meta={'a': 1}) }} select 1", 'select 2', false],
  ])('%j is the code of %j: %s', (after, before, isSame) => {
    const node = (sql: string) => ({ name: 'm', status: 'success' as const, sql, meta: {} });
    expect(withInlineMetaOf(node(after), node(before)).sql).toBe(isSame ? after : before);
  });
});

describeDatabases('a mask that a run declares', (newDatabaseUrl) => {
  test('clears the past, holds in the queue and in blame, and is never lifted', async () => {
    const shop = await newProject(await newDatabaseUrl());
    await shop.run({ t: people(10) });
    expect(JSON.stringify(await shop.run({ t: people(11) }))).toContain('secret');
    const context = await shop.context();
    const post = async (rows: number, settings: object) => {
      await writeParquet(join(shop.folder, 't.parquet'), people(rows));
      const nodes = [{ name: 't', table: 't.parquet', ...settings }];
      return takeRun(context, Run.parse({ pipeline: 'shop', id: rows, nodes }));
    };
    await post(12, { key: 'id' });
    await workOff(context);
    // It is still pending when the mask comes, beside a mistake, in a run of another pipeline.
    await post(13, {});
    const other = Run.parse({ pipeline: 'crm', nodes: [{ name: 'n', mask: 'Email', rules: 3 }] });
    await takeRun(context, other);
    await workOff(context);
    for (const [index, settings] of [{ key: 'email' }, { exclude: 'email', time: 'email' }, { mask: [] }].entries()) {
      await post(14 + index, settings);
      await workOff(context);
    }
    const shown: unknown[] = [
      await shop.compare(1, 2),
      await nodeProfile(context, { ...scope, id: '1' }, 't'),
      await blame(context, join(shop.folder, 't.parquet'), { where: 'id = 1', key: ['id'] }),
    ];
    for (const id of [2, 12, 13, 14, 15, 16]) shown.push(await runReport(shop.history, await shop.find(id)));
    expect(shown.slice(3)).not.toContainEqual(
      expect.objectContaining({ status: expect.stringMatching(/error|pending/) }),
    );
    expect(shown.map((one) => JSON.stringify(one).includes('secret'))).toEqual(shown.map(() => false));
  });
});

describeIf(process.env.TEST_DBT, 'dbt', 'meta.driftline in a manifest that dbt wrote', () => {
  test('is read from models, columns, sources, seeds and snapshots', async () => {
    const shop = await newProject('');
    const meta = (driftline: unknown) => ({ meta: { driftline } });
    const files = {
      'dbt_project.yml': stringify({ name: 'shop', profile: 'shop', 'model-paths': ['m'], 'seed-paths': ['s'] }),
      'profiles.yml': stringify({ shop: { target: 'dev', outputs: { dev: { type: 'duckdb', path: 'shop.duckdb' } } } }),
      'm/inline.sql': "{{ config(meta={'driftline': {'time': 'at'}}) }} select * from {{ source('crm', 'people') }}",
      'm/described.sql': 'select 1 as id',
      'm/mistaken.sql': 'select 1 as id',
      's/codes.csv': 'code\n1\n',
      'snapshots/kept.yml': stringify({
        snapshots: [
          {
            name: 'kept',
            relation: "ref('described')",
            config: { strategy: 'check', check_cols: 'all', unique_key: 'id', ...meta({ exclude: 'dbt_updated_at' }) },
          },
        ],
      }),
      'm/schema.yml': stringify({
        sources: [
          { name: 'crm', ...meta({ mask: 'ssn' }), tables: [{ name: 'people', ...meta({ mask: ['email'] }) }] },
        ],
        seeds: [{ name: 'codes', config: meta({ key: 'code' }) }],
        models: [
          {
            name: 'described',
            config: meta({ rules: { rowCount: false } }),
            columns: [
              { name: 'id', config: meta({ key: true, rules: { nullRate: { max: 0 } } }) },
              { name: 'phone', ...meta({ mask: true }) },
            ],
          },
          { name: 'mistaken', config: meta({ exclud: 'id' }) },
        ],
      }),
    };
    for (const [path, text] of Object.entries(files)) {
      mkdirSync(dirname(join(shop.folder, path)), { recursive: true });
      writeFileSync(join(shop.folder, path), text);
    }
    const env = { ...process.env, DO_NOT_TRACK: '1', DBT_SEND_ANONYMOUS_USAGE_STATS: 'false' };
    expect(spawnSync(process.env.TEST_DBT!, ['parse'], { cwd: shop.folder, env }).status).toBe(0);
    const context = await shop.context();
    const [described] = await readRuns(shop.folder, context.config);
    const declared = described!.run.nodes.map((node) => [node.name.split('.').at(-1), declaredBy(node)]);
    expect(Object.fromEntries(declared)).toMatchObject({
      inline: { time: 'at' },
      people: { mask: ['ssn', 'email'] },
      codes: { key: ['code'] },
      kept: { key: ['dbt_scd_id'], exclude: ['dbt_updated_at'] },
      described: {
        key: ['id'],
        mask: ['phone'],
        levels: [{ rules: { rowCount: 'off' } }, { path: 'meta.driftline.columns.id.rules' }],
      },
    });
    expect(findingsOf(await checkDescribedRun(context, described!))).toEqual(['fail model.shop.mistaken checkFailed']);
  }, 180_000);
});
