import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { diffDatasets } from '#datasets';
import { diffTables } from '#diff';
import { listObjects, removeObject } from '#storage';
import { driftline } from '../support/cli.js';
import { writeDeltaVersions } from '../support/delta-versions.js';
import { tempFolder } from '../support/folders.js';
import { describeShared, shared } from '../support/needs.js';
import { describeStores, withEnv } from '../support/object-stores.js';
import { writeParquet } from '../support/parquet.js';
import { orders } from '../support/project.js';

const ids = (from: number, v = 0) => `select i as id, ${v}::bigint as v from range(${from}, ${from + 100}) t(i)`;

const filesUnder = (folder: string) =>
  readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .map((path) => join(folder, path))
    .filter((path) => statSync(path).isFile());

describeStores('tables in an object store', (store) => {
  /** Version 1 rewrites one of four files. */
  async function deltaTable() {
    const folder = tempFolder();
    await writeDeltaVersions(
      folder,
      [0, 1].map((v) => [ids(0), ids(100, v), ids(200), ids(300)]),
    );
    return folder;
  }

  test('a version diff fetches only the files that differ', async () => {
    const url = await store.upload(await deltaTable());
    const cache = tempFolder();
    const diff = await withEnv({ DRIFTLINE_CACHE_DIR: cache }, () => diffTables(`${url}@-1`, url, { key: ['id'] }));
    expect(diff).toMatchObject({ left: { uri: url, version: 0 }, rows: { changed: 100, unchanged: 300 } });
    expect(filesUnder(cache).filter((path) => readFileSync(path, 'latin1').startsWith('PAR1'))).toHaveLength(2);
  });

  test('a dataset of Parquet, partitions and CSV equals its local original, also in a public bucket', async () => {
    const folder = tempFolder({ 'people.csv': 'id,name\n1,Ann\n' });
    await writeParquet(join(folder, 'a #1 [x]+%20.parquet'), orders(10));
    await writeParquet(join(folder, 'days/day=a%2Fb/part.parquet'), orders(10));
    const url = await store.upload(folder, store.root('public'));
    const { tables } = await withEnv(store.anonymousEnv, () => diffDatasets(folder, url));
    expect(tables.map(({ name, status }) => `${name} ${status}`)).toEqual([
      'a #1 [x]+%20 identical',
      'days identical',
      'people identical',
    ]);
  });

  test('a shallow clone reads the files of its source', async () => {
    const folder = await deltaTable();
    const source = await store.upload(folder);
    const commit = '_delta_log/00000000000000000000.json';
    const clone = tempFolder({
      [commit]: readFileSync(join(folder, commit), 'utf8').replaceAll('"part-', `"${source}/part-`),
    });
    expect((await diffTables(`${folder}@v0`, await store.upload(clone))).status).toBe('identical');
  });

  describeShared("other engines' tables", () => {
    test.each(['dv-checkpoint-column-mapping', 'checkpoint-v2-parquet-sidecars', 'partition-escaped'])(
      '%s',
      async (name) => {
        const folder = shared('corpus/delta', name, 'table');
        const url = await store.upload(folder);
        expect(await diffTables(folder, url)).toMatchObject({ error: null, status: 'identical' });
        expect(await diffTables(folder, url, { metadataOnly: true })).toMatchObject({ error: null, basis: 'metadata' });
      },
    );
  });

  test('a missing data file and a denied bucket are named, and no credential is', async () => {
    const url = await store.upload(await deltaTable());
    await removeObject(`${url}/part-0-1.parquet`);
    expect((await diffTables(`${url}@v0`, url)).error).toEqual({
      code: 'data_file_missing',
      message: expect.stringContaining(`${url}/part-0-1.parquet`),
    });

    const cwd = tempFolder({ 'driftline.yaml': `pipelines: {shop: {nodes: {t: {table: "${url}"}}}}` });
    const denied = await driftline(['check', '--json', '--loglevel', 'debug'], {
      cwd,
      env: { ...store.env, ...store.deniedEnv },
    });
    expect([denied.exit, denied.json.nodes[0].table.error]).toEqual([
      2,
      { code: 'access_denied', message: expect.stringContaining(url) },
    ]);
    const written = denied.stdout + denied.stderr + readFileSync(join(cwd, '.driftline/history.db'), 'latin1');
    expect(store.secrets.filter((secret) => written.includes(secret))).toEqual([]);
  });

  test('it holds the snapshots of a table that is overwritten, until they are pruned', async () => {
    const [lake, snapshots, cwd, staging] = [store.root(), store.root(), tempFolder(), tempFolder()];
    const config = `retention: {rows: {maxRuns: 1}}\npipelines: {shop: {nodes: {t: {table: "${lake}/t.parquet", key: id}}}}`;
    writeFileSync(join(cwd, 'driftline.yaml'), config);
    const run = (...args: string[]) =>
      driftline([...args, '--json'], { cwd, env: { ...store.env, DRIFTLINE_SNAPSHOT_URL: snapshots } });
    const reports = [];
    for (const rows of [200, 203]) {
      await writeParquet(join(staging, 't.parquet'), orders(rows));
      await store.upload(staging, lake);
      reports.push((await run('check')).json);
    }
    expect(reports[1].nodes[0].table).toMatchObject({ basis: 'rows', rows: { added: 3, unchanged: 200 } });
    expect(await listObjects(snapshots)).toHaveLength(2);
    expect((await run('prune')).json.files).toBe(1);
    expect(await listObjects(snapshots)).toHaveLength(1);
  });
});
