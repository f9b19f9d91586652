import { loadConfig } from '#config';
import { resolveEnvironments } from '#sources';
import { writeDuckdb } from '../support/duckdb.js';
import { tempFolder } from '../support/folders.js';

test('environments of the config', async () => {
  const folder = tempFolder({
    'driftline.yaml': 'environments: {prod: lake, dev: "d.duckdb#s", ci: "out/{table}.csv", qa: "${DRIFTLINE_UNSET}"}',
    'lake/t.parquet': '',
  });
  await writeDuckdb(`${folder}/d.duckdb`, 'create schema s');
  const config = await loadConfig(`${folder}/driftline.yaml`);
  const resolve = (pair: string) => resolveEnvironments(config, pair, 't');
  expect(await resolve('prod:dev')).toEqual({ left: `${folder}/lake/t.parquet`, right: `${folder}/d.duckdb#s.t` });
  expect((await resolve('prod:ci')).right).toBe(`${folder}/out/t.csv`);
  await expect(resolve('prod:qa')).rejects.toThrow('DRIFTLINE_UNSET');
  await expect(resolve('prod:other')).rejects.toMatchObject({ code: 'environment_not_found' });
});

test('environments of a SQLMesh project', async () => {
  const folder = tempFolder({
    'driftline.yaml': '',
    'config.yaml': 'gateways: {local: {connection: {type: duckdb, database: db.db}}}',
  });
  const model = '"db"."s"."m"';
  const holding = (version: string) => `'${JSON.stringify([{ name: model, version, physical_schema: 'sqlmesh__s' }])}'`;
  const file = await writeDuckdb(
    `${folder}/db.db`,
    `create schema sqlmesh; create schema sqlmesh__s; create schema s; create schema s__dev;
    create table sqlmesh._environments as from (values ('prod', ${holding('1')}), ('dev', ${holding('2')}),
      ('same', ${holding('1')}), ('old', ${holding('0')})) t(name, snapshots);
    create table sqlmesh._snapshots as select '${model}' "name", '1' "version", 1 updated_ts,
      '{"node": {"grains": ["(id, day)"]}}' "snapshot";
    create table sqlmesh__s.s__m__0 (id int); create view s.m as select 1; create view s__dev.m as select 2`,
  );
  const config = await loadConfig(`${folder}/driftline.yaml`);
  const resolve = (pair: string) => resolveEnvironments(config, pair, 's.m');
  expect(await resolve('prod:dev')).toEqual({ left: `${file}#s.m`, right: `${file}#s__dev.m`, key: ['id', 'day'] });
  expect((await resolve('prod:same')).right).toBe(`${file}#s.m`);
  expect((await resolve('prod:old')).right).toBe(`${file}#sqlmesh__s.s__m__0`);
  await expect(resolve('prod:dve')).rejects.toMatchObject({ code: 'environment_not_found' });
});
