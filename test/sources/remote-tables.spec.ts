import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { jest } from '@jest/globals';
import fc from 'fast-check';
import { diffDatasets } from '#datasets';
import { compareTables, diffTables } from '#diff';
import { Engine } from '#engine';
import { listObjects, removeObject } from '#storage';
import { PartialCopy } from '../../libs/sources/src/stored/partial-copy.js';
import { byteRelay } from '../support/byte-relay.js';
import { driftline } from '../support/cli.js';
import { addRows, commit, field, metaData, protocol, remove, struct } from '../support/delta-commits.js';
import { writeDeltaVersions } from '../support/delta-versions.js';
import { tempFolder } from '../support/folders.js';
import { column, IcebergWriter } from '../support/iceberg-writer.js';
import { describeShared, shared } from '../support/needs.js';
import { describeStores, withEnv } from '../support/object-stores.js';
import { writeParquet } from '../support/parquet.js';
import { propertyRuns } from '../support/property-runs.js';
import { open } from '../support/table-rows.js';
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

describeStores(
  'the bytes of a version diff',
  (store) => {
    /** 20 files of 6,000 rows, whose bytes are mostly a column `note`. The next version edits the fourth, which also has the rows `more`. */
    async function mergedTable(format: string, key: string, more: number[]) {
      const rows = (numbers: string, edit = '0') => `select ${key} as id, i % 3 as zone, i % 5 + ${edit} as v,
      sha256(i::text) || sha256((-i)::text) || md5(i::text) as note from ${numbers} t(i)`;
      const numbers = (file: number) =>
        `(from range(${6000 * file}, ${6000 * (file + 1)}) union all select unnest([${file === 3 ? more.join() : ''}]::bigint[]))`;
      const before = Array.from({ length: 20 }, (_, file) => rows(numbers(file)));
      const after = rows(numbers(3), '(i % 30 = 0)::int');
      const folder = tempFolder();
      const types = Object.entries({ id: 'string', zone: 'long', v: 'long', note: 'string' });
      if (format === 'Iceberg') {
        const table = new IcebergWriter(
          folder,
          types.map(([name, type], at) => column(at + 1, name, type)),
        );
        const files = [];
        for (const [at, query] of before.entries())
          files.push(await table.data(query, 6000 + (at === 3 ? more.length : 0)));
        table.commit(files);
        table.commit([await table.data(after, 6000 + more.length)], [files[3]!]);
      } else {
        const files = [];
        for (const [at, query] of before.entries()) files.push(await addRows(folder, `${at}.parquet`, query));
        commit(folder, protocol(), metaData(types.map(([name, type]) => field(name, type))), ...files);
        commit(folder, remove('3.parquet'), await addRows(folder, 'merged.parquet', after));
      }
      return folder;
    }

    // The two files that differ are a tenth of the table. Every edited row is in one zone, which the explanation counts.
    test.each([
      ['Delta', 'in order', `printf('K%06d', i)`, [], 0.17],
      ['Delta', 'in no order, and one repeated', 'md5(i::text)[:12]', [100_000], 0.3],
      ['Iceberg', 'in no order, and one repeated', 'md5(i::text)[:12]', [7], 0.3],
    ])('a merge into %s with text keys %s, fetches little of the shared files', async (format, _, key, more, most) => {
      const folder = await mergedTable(format, key, more);
      const url = await store.upload(folder);
      const relay = await byteRelay(store.endpoint);
      const cache = tempFolder();
      try {
        const env = { ...store.envAt(relay.via(store.endpoint)), DRIFTLINE_CACHE_DIR: cache };
        const diff = await withEnv(env, () => diffTables(`${url}@-1`, url, { key: ['id'] }));
        const share = relay.take() / diff.right!.bytes!;
        const { rows, samples, explanations } = await diffTables(`${folder}@-1`, folder, { key: ['id'] });
        expect(diff).toMatchObject({ rows, samples, explanations });
        expect(diff.rows).toMatchObject({ added: 0, removed: 0, changed: 200 });
        expect(diff.warnings.filter(({ code }) => code === 'duplicate_keys')).toHaveLength(more.length);
        expect(share).toBeLessThan(most);
        expect(filesUnder(join(cache, 'held'))).toEqual([]);
      } finally {
        relay.close();
      }
    });

    test('files that are fetched in part give the answer of whole ones, wherever their columns lie', async () => {
      const fetched = jest.spyOn(PartialCopy.prototype, 'fetch');
      const columns = {
        id: 'md5(i::text)[:10]',
        zone: 'i % 3',
        v: 'i % 5',
        place: '{x: i % 2, y: i % 7}',
        note: 'sha256(i::text) || sha256((-i)::text)',
      };
      const place = struct(field('x', 'long'), field('y', 'long'));
      const types = Object.entries({ id: 'string', zone: 'long', v: 'long', place, note: 'string' });
      // An older file may lack a column.
      const layouts = fc
        .tuple(fc.shuffledSubarray(Object.keys(columns), { minLength: 5 }), fc.constantFrom('', '', 'zone', 'place'))
        .map(([names, lacking]) => names.filter((name) => name !== lacking));
      const keys = fc.constantFrom(['id'], ['id', 'zone'], ['place', 'id']);
      const rows = (names: string[], numbers: string, given = {}) =>
        `select ${names.map((name) => `${{ ...columns, ...given }[name]} as ${name}`).join()} from ${numbers} t(i)`;
      const property = fc.asyncProperty(layouts, layouts, keys, fc.nat(2), async (first, second, key, repeats) => {
        const folder = tempFolder();
        const [all, last] = [Object.keys(columns), `(from range(26000, 26300) union all from range(${repeats}))`];
        commit(
          folder,
          protocol(),
          metaData(types.map(([name, type]) => field(name, type))),
          await addRows(folder, 'first', rows(first, 'range(13000)'), 'row_group_size 4096'),
          await addRows(folder, 'second', rows(second, 'range(13000, 26000)')),
          await addRows(folder, 'empty', rows(first, 'range(0)')),
          await addRows(folder, 'last', rows(all, last)),
        );
        commit(
          folder,
          remove('last'),
          await addRows(folder, 'merged', rows(all, last, { v: 'i % 5 + (i % 3 = 0)::int' })),
        );
        const answerOf = (table: string, shortcuts: 'all' | 'none') =>
          Engine.with({}, async (engine) => {
            const tables = [await open(engine, `${table}@v0`), await open(engine, table)] as const;
            const diff = await compareTables(engine, 't', ...tables, { key }, { shortcuts });
            return [diff.rows, diff.samples, diff.explanations, diff.warnings];
          });
        const url = await store.upload(folder);
        fetched.mockClear();
        const cache = tempFolder();
        const answer = await withEnv({ DRIFTLINE_CACHE_DIR: cache }, () => answerOf(url, 'all'));
        expect(fetched).toHaveBeenCalled();
        expect(filesUnder(cache).filter((file) => statSync(file).size > 500_000)).toEqual([]);
        expect(answer).toEqual(await answerOf(folder, 'none'));
      });
      await fc.assert(property, { seed: 8, numRuns: propertyRuns(4), endOnFailure: true });
    });
  },
  ['S3'],
);
