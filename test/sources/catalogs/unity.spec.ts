import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync, readFileSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { createServer, request as httpRequest, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { ContainerSASPermissions, generateBlobSASQueryParameters } from '@azure/storage-blob';
import { StorageSharedKeyCredential } from '@azure/storage-blob';
import { Engine } from '#engine';
import type { CatalogConfig } from '#model';
import { openTable, pinTable, sourceOf, summarizeTables, versionedReference } from '#sources';
import { catalogOf, loadEntry } from '../../../libs/sources/src/catalogs/named-tables.js';
import { driftline } from '../../support/cli.js';
import { addRows, commit, field, metaData, protocol, remove } from '../../support/delta-commits.js';
import { tempFolder } from '../../support/folders.js';
import { describeIf } from '../../support/needs.js';
import { describeStores, withEnv } from '../../support/object-stores.js';
import { writeParquet } from '../../support/parquet.js';
import { newProject } from '../../support/project.js';
import { open, textRows } from '../../support/table-rows.js';
import { unityServer } from '../../support/unity.js';
import { bytesUnder, catalogConformance, type CatalogFixture } from './conformance.js';

const orders = (from: number, to: number, price = 10) =>
  `select i as id, ${price}::double as price from range(${from}, ${to}) t(i)`;
const naming = (code: string, pattern: string | RegExp) => ({ code, message: expect.stringMatching(pattern) });

async function plainDelta(folder = tempFolder()) {
  const columns = metaData([field('id', 'long'), field('price', 'double')]);
  commit(folder, protocol(), columns, await addRows(folder, 'a', orders(0, 3)));
  return folder;
}

describeIf(process.env.TEST_UNITY_JARS, 'Unity Catalog (TEST_UNITY_JARS)', 'Unity Catalog', () => {
  const unity = unityServer();
  beforeAll(() => unity.schema('s'));

  const configWith = (settings: Partial<CatalogConfig> = {}) => ({
    catalogs: { main: { type: 'unity' as const, url: unity.url, token: unity.token(), ...settings } },
  });
  const withEngine = <T>(work: (engine: Engine) => Promise<T>, settings?: Partial<CatalogConfig>) =>
    Engine.with({ config: configWith(settings) }, work);
  const rowsOf = (reference: string, settings?: Partial<CatalogConfig>) =>
    withEngine(async (engine) => textRows(engine, await open(engine, reference)), settings);
  const countOf = async (...given: Parameters<typeof rowsOf>) => (await rowsOf(...given)).length;

  type Answer = [status: number, body: object] | undefined;
  const gates: Server[] = [];
  afterEach(() => {
    for (const server of gates.splice(0)) server.close().closeAllConnections();
  });

  /** Stands before the server as another make of it would: it passes on each request that `answer` leaves. */
  async function gate(answer: (path: string, body: string, login?: string) => Answer | Promise<Answer>) {
    const server = createServer((request, response) => {
      void text(request).then(async (body) => {
        const { method, headers, url: path } = request;
        const own = await answer(path!, body, headers.authorization);
        if (own) return void response.writeHead(own[0]).end(JSON.stringify(own[1]));
        httpRequest(unity.url, { method, headers, path }, (passed) =>
          passed.pipe(response.writeHead(passed.statusCode!)),
        ).end(body);
      });
    });
    gates.push(server);
    await once(server.listen(0, '127.0.0.1'), 'listening');
    return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  }
  const NO_ENDPOINT: Answer = [404, { error_code: 'ENDPOINT_NOT_FOUND', message: 'No API found' }];

  /** Versions 1 to 3 have 2, 5 and 3 rows. Only version 1 is published, and two staged commits were never ratified. */
  async function threeCommits(name: string, feature?: string) {
    const table = await unity.managedTable(`s.${name}`, feature);
    await table.commit(await addRows(table.uri, 'a', orders(0, 2)));
    await table.publish();
    const stray = await addRows(table.uri, 'stray', orders(100, 200));
    await table.stage(2, stray);
    await table.commit(await addRows(table.uri, 'b', orders(2, 5)));
    await table.commit(remove('a'), remove('b'), await addRows(table.uri, 'c', orders(2, 5, 11)));
    await table.stage(4, stray);
    return table;
  }

  describe('as every catalog, with commits that are not published', () => {
    let fixture: CatalogFixture;
    beforeAll(async () => {
      await unity.schema('sales');
      await unity.register('sales.customers', 'DELTA', await plainDelta());
      const table = await unity.managedTable('sales.orders');
      await table.commit(await addRows(table.uri, 'a', orders(1, 4)));
      await table.commit(await addRows(table.uri, 'b', orders(4, 6)));
      const reader = await unity.user('reader', 'sales.orders', 'sales.customers');
      const secrets = [
        unity.token(reader),
        unity.token(await unity.user('clerk', 'sales.customers')),
        unity.token(reader, -3600),
      ];
      const [allowed, denied, expired] = secrets.map((token) => configWith({ token, warehouse: 'main' }).catalogs.main);
      fixture = { schema: 'sales', allowed: allowed!, denied: denied!, expired: expired!, secrets };
    });
    catalogConformance(() => fixture);
  });

  describe('tables', () => {
    test('an external Delta table has its versions, under any name for the catalog', async () => {
      const folder = await plainDelta();
      commit(folder, await addRows(folder, 'b', orders(3, 5)));
      await unity.register('s.external', 'DELTA', folder);
      expect([await countOf('main.s.external'), await countOf('main.s.external@-1')]).toEqual([5, 3]);
      const lake = { ...configWith().catalogs.main, url: `${unity.url}/api/2.1/unity-catalog/`, warehouse: 'main' };
      const pin = await Engine.with({ config: { catalogs: { lake } } }, (one) => pinTable(one, 'lake.s.external'));
      expect(pin).toEqual({ format: 'delta', uri: folder, name: 'lake.s.external', tableId: 'one', version: 1 });
    });

    test('a Parquet table has its partitions, and no versions', async () => {
      const folder = tempFolder();
      await writeParquet(join(folder, 'day=mon/part-0.parquet'), orders(0, 1));
      await unity.register('s.parquet', 'PARQUET', folder);
      expect(await rowsOf('main.s.parquet')).toEqual([['0', '10.0', 'mon']]);
      await expect(rowsOf('main.s.parquet@v0')).rejects.toMatchObject(naming('invalid_reference', 'main.s.parquet'));
      expect(await withEngine((engine) => versionedReference(engine, 'main.s.parquet'))).toBeUndefined();
    });

    const words = ['city', 'land'].map((name, position) => {
      return {
        name,
        position,
        type_text: 'string',
        type_name: 'STRING',
        type_json: JSON.stringify(field(name, 'string')),
      };
    });
    test.each([
      ['headless', 'Bern,ch\nOslo,no\n', {}, 'no'],
      ['headed', 'city,land\nBern,ch\nOslo,no\n', {}, 'no'],
      ['with_options', 'Bern~ch\nOslo~none\n', { 'option.sep': '~', header: 'false', nullValue: 'none' }, null],
    ])('a CSV table of words keeps every row: %s', async (name, content, properties, last) => {
      await unity.register(`s.${name}`, 'CSV', tempFolder({ 'part-0': content }), { columns: words, properties });
      await withEngine(async (engine) => {
        const table = await open(engine, `main.s.${name}`);
        expect(table).toMatchObject({ columns: [{ name: 'city' }, { name: 'land' }], warnings: [] });
        expect(await textRows(engine, table)).toEqual([
          ['Bern', 'ch'],
          ['Oslo', last],
        ]);
      });
    });

    describeIf(process.env.TEST_PYICEBERG_PYTHON, 'pyiceberg (TEST_PYICEBERG_PYTHON)', 'Iceberg', () => {
      beforeAll(async () => {
        const script = `
import sys, pyarrow
from pyiceberg.catalog.rest import RestCatalog
rows = pyarrow.table({'id': [1, 2]})
table = RestCatalog('main', uri=sys.argv[1], token=sys.argv[2], warehouse='main').create_table('s.iceberg', rows.schema)
table.append(rows)
table.append(pyarrow.table({'id': [3]}))`;
        const args = ['-c', script, `${unity.url}/api/2.1/unity-catalog/iceberg`, unity.token()];
        await promisify(execFile)(process.env.TEST_PYICEBERG_PYTHON!, args, {
          env: { AWS_EC2_METADATA_DISABLED: 'true' },
        });
      });

      test('a table is read through the Iceberg endpoint', async () => {
        expect([await countOf('main.s.iceberg'), await countOf('main.s.iceberg@-1')]).toEqual([3, 2]);
      });

      test('on Databricks, that endpoint has another path', async () => {
        const url = await gate(async (path) => {
          if (path.includes('/iceberg/')) return NO_ENDPOINT;
          return [
            200,
            { ...(await unity.call('GET', path.replace('/iceberg-rest/', '/iceberg/'))), metastore_id: 'm' },
          ];
        });
        expect(await countOf('main.s.iceberg', { url })).toBe(3);
      });
    });

    test('what cannot be read is refused by name', async () => {
      const view = { table_type: 'VIEW', view_definition: 'select 1', view_dependencies: { dependencies: [] } };
      await unity.register('s.a_view', undefined, undefined, view);
      await unity.register('s.json', 'JSON', tempFolder());
      await unity.register('s.remarks', 'CSV', tempFolder({ 'a.csv': '#\n1\n' }), { properties: { comment: '#' } });
      await unity.register('s.not_parquet', 'PARQUET', tempFolder({ 'a.csv': 'id\n1\n' }));
      for (const [name, code, cause] of [
        ['s.a_view', 'table_is_view', 'has the type VIEW'],
        ['s.json', 'unsupported_table', 'has the format JSON'],
        ['s.remarks', 'unsupported_table', 'sets comment to "#"'],
        ['s.not_parquet', 'unsupported_table', 'Parquet'],
        ['s.absent', 'table_not_found', 'Table not found'],
        ['absent.t', 'table_not_found', 'Schema not found'],
        ['s.deeper.t', 'table_not_found', 'catalog.schema.table'],
      ] as const)
        await expect(rowsOf(`main.${name}`)).rejects.toMatchObject(naming(code, `main.${name}.*${cause}`));
    });

    test('lists go through every page, and leave out views', async () => {
      await unity.schema('many');
      const names = ['a', 'b', 'c', 'd', 'e'];
      for (const name of names) await unity.register(`many.${name}`, 'PARQUET', tempFolder());
      const view = { table_type: 'VIEW', view_definition: 'select 1', view_dependencies: { dependencies: [] } };
      await unity.register('many.b_view', undefined, undefined, view);
      let pages = 0;
      const url = await gate(async (path) => {
        pages++;
        return [200, await unity.call('GET', path.replace('max_results=0', 'max_results=2'))];
      });
      const { catalog } = await catalogOf(configWith({ url }), ['main']);
      expect(await catalog.tables(['many'])).toEqual(names);
      expect(pages).toBeGreaterThanOrEqual(3);
      expect(await catalog.schemas([])).toEqual(expect.arrayContaining(['many', 's']));
      expect(await catalog.schemas(['many'])).toEqual([]);
    });
  });

  describe('commits that the catalog manages', () => {
    test.each(['catalogManaged', 'catalogOwned-preview'])('%s: each version has its ratified rows', async (feature) => {
      const name = feature.replace('-', '_').toLowerCase();
      const { uri } = await threeCommits(name, feature);
      const counts = [];
      for (const version of ['', '@-1', '@v1', '@v0', '@2026-01-03T12:00:00Z', '@2027-01-01'])
        counts.push(await countOf(`main.s.${name}${version}`));
      expect(counts).toEqual([3, 5, 2, 0, 5, 3]);
      await expect(rowsOf(`main.s.${name}@v4`)).rejects.toMatchObject(naming('delta_version_not_found', 'latest is 3'));

      const byPath = naming('unsupported_delta_feature', `"${feature}".*catalog.schema.table`);
      await withEngine(async (engine) => {
        const pin = await pinTable(engine, `main.s.${name}`);
        const states = await sourceOf(pin).versions!.states(engine, pin);
        expect(states.map(({ version }) => version)).toEqual([1, 2, 3]);
        // Spark's reader would go by the path.
        expect(sourceOf(pin).reader?.(pin)).toBeUndefined();
        for (const path of [uri, `${uri}@v1`]) {
          await expect(pinTable(engine, path)).rejects.toMatchObject(byPath);
          await expect(summarizeTables(engine, [path])).rejects.toMatchObject(byPath);
        }
      });
    });

    test('the catalog wins over a published commit, and over any that is past its latest', async () => {
      const table = await threeCommits('overruled');
      for (const version of [2, 4]) copyFileSync(table.ratified[3]!, table.publishedPath(version));
      writeFileSync(table.publishedPath(4).replace('.json', '.checkpoint.parquet'), 'not read');
      expect([await countOf('main.s.overruled@v2'), await countOf('main.s.overruled@-1')]).toEqual([5, 5]);
    });

    test('a catalog that claims a table which is committed to through its files is refused', async () => {
      const { uri, publishedPath } = await unity.managedTable('s.claimed');
      rmSync(publishedPath(0));
      commit(await plainDelta(uri), remove('a'));
      await expect(rowsOf('main.s.claimed')).rejects.toMatchObject(naming('catalog_failed', 'goes on to 1'));
    });

    test('a ratified commit that is cut at the end of a line, or missing, is named', async () => {
      const file = (await threeCommits('damaged')).ratified[3]!;
      truncateSync(file, readFileSync(file).indexOf('\n') + 1);
      await expect(rowsOf('main.s.damaged')).rejects.toMatchObject(naming('corrupt_file', `${file}.*ratified`));
      rmSync(file);
      await expect(rowsOf('main.s.damaged')).rejects.toMatchObject(naming('data_file_missing', file));
    });

    test('a server without the Delta API gives them through the earlier one, page by page', async () => {
      await threeCommits('earlier');
      const ask = (body: string) =>
        new Promise<any>((resolve) => {
          const headers = {
            authorization: `Bearer ${unity.token()}`,
            'content-type': 'application/json',
            'content-length': body.length,
          };
          httpRequest(`${unity.url}/api/2.1/unity-catalog/delta/preview/commits`, { headers }, (answer) =>
            resolve(text(answer).then(JSON.parse)),
          ).end(body);
        });
      const url = await gate(async (path, body) => {
        if (path.includes('/delta/v1/')) return NO_ENDPOINT;
        if (!path.endsWith('/commits')) return undefined;
        const page = await ask(body);
        return [200, { ...page, commits: page.commits.slice(-1) }];
      });
      expect([await countOf('main.s.earlier', { url }), await countOf('main.s.earlier@-1', { url })]).toEqual([3, 5]);
    });

    test('diff, --metadata-only, log and blame see them', async () => {
      await threeCommits('commands');
      const cwd = tempFolder({ 'driftline.yaml': JSON.stringify(configWith({ token: '${UNITY_TOKEN}' })) });
      const run = async (...args: string[]) =>
        (await driftline([...args, '--json'], { cwd, env: { UNITY_TOKEN: unity.token() } })).json;
      const sides = ['main.s.commands@-1', 'main.s.commands'];
      expect((await run('diff', ...sides, '--key', 'id')).tables).toMatchObject([
        { rows: { removed: 2, changed: 3, added: 0 }, operations: [{ version: 3 }] },
      ]);
      expect((await run('diff', ...sides, '--metadata-only')).tables).toMatchObject([
        { left: { version: 2, rows: 5 }, right: { version: 3, rows: 3 } },
      ]);
      expect((await run('log', 'main.s.commands')).items).toMatchObject(
        [3, 2, 1, 0].map((version) => ({ version, timestamp: `2026-01-0${version + 1}T00:00:00.000Z` })),
      );
      const report = await run('blame', 'main.s.commands', '--where', 'id = 2', '--key', 'id');
      expect(report.rows).toMatchObject([{ copies: 1 }]);
      expect(report.rows[0].fields).toContainEqual(
        expect.objectContaining({ column: 'price', change: 'updated', at: expect.objectContaining({ version: 3 }) }),
      );
    });

    test.each(['auto', 'copy'])('check with "snapshot: %s" outlasts the publishing of a commit', async (snapshot) => {
      const table = await threeCommits(`checked_${snapshot}`);
      const settings = { pipelines: { shop: { nodes: { orders: { key: ['id'], snapshot } } } } };
      const shop = await newProject('', { ...configWith({ token: '${UNITY_TOKEN}' }), ...settings });
      const check = () =>
        withEnv({ UNITY_TOKEN: unity.token() }, () => shop.run({ orders: { table: `main.s.checked_${snapshot}` } }));
      await check();
      await table.publish();
      rmSync(join(table.uri, '_delta_log/_staged_commits'), { recursive: true });
      await table.commit(await addRows(table.uri, 'd', orders(5, 9)));
      expect((await check()).nodes[0]!.table).toMatchObject({
        rows: { added: 4, unchanged: 3, removed: 0, changed: 0 },
        operations: [{ version: 4 }],
      });
    });

    test('a copy needs neither the table nor its catalog, and a pin knows a table that took its name', async () => {
      await threeCommits('dropped');
      const shop = await newProject('', {
        ...configWith({ token: '${UNITY_TOKEN}' }),
        pipelines: { shop: { nodes: { orders: { key: ['id'], snapshot: 'copy' } } } },
      });
      const pin = await withEngine((engine) => pinTable(engine, 'main.s.dropped'));
      await withEnv({ UNITY_TOKEN: unity.token() }, async () => {
        await shop.run({ orders: { table: 'main.s.dropped' } });
        await unity.call('DELETE', 'tables/main.s.dropped');
        rmSync(pin.uri, { recursive: true, force: true });
        const anew = await unity.managedTable('s.dropped');
        await anew.commit(await addRows(anew.uri, 'a', orders(2, 6, 11)));
        const { nodes } = await shop.run({ orders: { table: 'main.s.dropped' } });
        expect(nodes[0]!.table).toMatchObject({ rows: { added: 1, unchanged: 3 } });
      });
      await expect(withEngine((engine) => openTable(engine, pin))).rejects.toMatchObject({ code: 'table_replaced' });
    });
  });

  describe('access', () => {
    beforeAll(async () => unity.register('s.open', 'DELTA', await plainDelta()));

    test('OAuth tokens are asked for as Databricks gives them, and again when one has expired', async () => {
      const asked: unknown[] = [];
      const url = await gate((path, body, login) => {
        if (path !== '/oidc/v1/token') return undefined;
        asked.push([body, login]);
        return [200, { access_token: unity.token('admin', asked.length === 1 ? -3600 : 3600), expires_in: 3600 }];
      });
      const oauth = { clientId: 'robot', clientSecret: 'test-secret' };
      expect(await countOf('main.s.open', { url, token: undefined, oauth })).toBe(3);
      const request = ['grant_type=client_credentials&scope=all-apis', `Basic ${btoa('robot:test-secret')}`];
      expect(asked).toEqual([request, request]);
    });
  });

  describe('storage credentials', () => {
    const expiration_time = Date.UTC(2100, 0);
    const aws = { access_key_id: 'id', secret_access_key: 'secret', session_token: 'session' };
    const s3 = { store: 's3', accessKeyId: 'id', secretAccessKey: 'secret', sessionToken: 'session' };
    const s3_compatible = { endpoint: 'http://127.0.0.1:1', region: 'north', path_style_access: false };

    test.each([
      [
        's3://lake/one',
        { aws_temp_credentials: aws, external_location_settings: { s3_compatible } },
        { ...s3, endpoint: 'http://127.0.0.1:1', region: 'north', pathStyle: false },
      ],
      [
        'abfss://lake@one.dfs.core.windows.net/t',
        { azure_user_delegation_sas: { sas_token: 'sas' } },
        { store: 'azure', sasToken: 'sas' },
      ],
      ['gs://lake/one', { gcp_oauth_token: { oauth_token: 'token' } }, { store: 'gcs', token: 'token' }],
    ])('both APIs give those of %s', async (location, vended, expected) => {
      const name = `vended_${expected.store}`;
      const info = await unity.register(`s.${name}`, 'DELTA', location);
      unity.vend({ ...vended, expiration_time });
      const url = await gate((path) => {
        if (path.includes('/temporary-table-credentials')) return NO_ENDPOINT;
        if (path.includes('/credentials')) return undefined;
        const properties = { 'delta.feature.catalogManaged': 'supported' };
        return [200, { ...info, properties, metadata: { 'table-uuid': info.table_id }, 'latest-table-version': 0 }];
      });
      for (const config of [configWith(), configWith({ url })]) {
        const { credentials } = await loadEntry({ catalogs: config.catalogs }, ['main', 's', name]);
        expect(credentials).toMatchObject([{ folder: location }]);
        expect(await credentials![0]!.provide()).toEqual({ ...expected, expiresMs: expiration_time });
      }
    });

    describeStores('with none of its own', (store) => {
      const sasBy = (key: string) =>
        generateBlobSASQueryParameters(
          {
            containerName: 'private',
            permissions: ContainerSASPermissions.parse('rl'),
            expiresOn: new Date(expiration_time),
          },
          new StorageSharedKeyCredential('driftline', key),
        ).toString();
      const vendedBy = {
        S3: (secret_access_key: string, access_key_id = 'driftline') => ({
          aws_temp_credentials: { access_key_id, secret_access_key },
        }),
        Azure: (key: string) => ({ azure_user_delegation_sas: { sas_token: sasBy(key) } }),
        GCS: (oauth_token: string) => ({ gcp_oauth_token: { oauth_token } }),
      }[store.name];
      const [good, stale] = [vendedBy(store.secrets[0]!), vendedBy(btoa('stale'), 'withdrawn')];
      const [delta, parquet] = ['delta', 'parquet'].map((format) => `s.${format}_${store.name.toLowerCase()}`) as [
        string,
        string,
      ];
      beforeAll(async () => {
        const files = tempFolder();
        await writeParquet(join(files, 'part-0.parquet'), orders(0, 4));
        await unity.register(delta, 'DELTA', await store.upload(await plainDelta()));
        await unity.register(parquet, 'PARQUET', await store.upload(files));
      });

      test('check reads with those of the catalog, and keeps none', async () => {
        unity.vend(good);
        const token = unity.token();
        const cwd = tempFolder({
          'driftline.yaml': JSON.stringify(configWith({ token: '${UNITY_TOKEN}' })),
          'run.json': JSON.stringify({
            pipeline: 'shop',
            id: '1',
            startedAt: '2026-01-01T00:00:00Z',
            nodes: [delta, parquet].map((name) => ({ name, table: `main.${name}` })),
          }),
        });
        const env = { ...store.deniedEnv, UNITY_TOKEN: token };
        const { json, stdout, stderr } = await driftline(['check', '--run', 'run.json', '--json'], { cwd, env });
        expect(json.nodes.map(({ table }: any) => table.right.rows)).toEqual([3, 4]);
        const kept = stdout + stderr + bytesUnder(join(cwd, '.driftline'));
        expect(kept).toContain(`"name":"main.${delta}"`);
        expect([token, 'sig=', ...store.secrets].filter((secret) => kept.includes(secret))).toEqual([]);
      });

      test('staged commits are found in the store', async () => {
        const name = `staged_${store.name.toLowerCase()}`;
        const storage_location = await store.upload((await threeCommits(name)).uri);
        const info = await unity.call('GET', `tables/main.s.${name}`);
        const url = await gate((path) => (path.includes('/delta/') ? undefined : [200, { ...info, storage_location }]));
        expect(await countOf(`main.s.${name}@-1`, { url, storageCredentials: 'environment' })).toBe(5);
      });

      test('a pin of files gets them anew', async () => {
        unity.vend(good);
        await withEnv(store.deniedEnv, async () => {
          const pin = await withEngine((engine) => pinTable(engine, `main.${parquet}`));
          let asked = 0;
          const url = await gate((path): undefined => {
            if (path.endsWith('credentials')) asked++;
          });
          const cache = { DRIFTLINE_CACHE_DIR: tempFolder() };
          expect(await withEnv(cache, () => withEngine((engine) => openTable(engine, pin), { url }))).toMatchObject({
            rows: 4,
          });
          expect(asked).toBe(1);
        });
      });

      test('those that the store no longer takes are renewed', async () => {
        let asked = 0;
        const url = await gate((path): undefined => {
          if (path.endsWith('credentials')) unity.vend(asked++ ? good : stale);
        });
        expect(await withEnv(store.deniedEnv, () => countOf(`main.${delta}`, { url }))).toBe(3);
        expect(asked).toBeGreaterThan(1);
      });

      test('a refusal says what to do, and that works', async () => {
        const refusal = { error_code: 'PERMISSION_DENIED', message: 'External access is off.' };
        const url = await gate((path) => (path.endsWith('credentials') ? [403, refusal] : undefined));
        await expect(rowsOf(`main.${delta}`, { url })).rejects.toMatchObject(
          naming('access_denied', `main.${delta}.*External access is off.*"storageCredentials"`),
        );
        expect(await countOf(`main.${delta}`, { url, storageCredentials: 'environment' })).toBe(3);
      });
    });
  });
});
