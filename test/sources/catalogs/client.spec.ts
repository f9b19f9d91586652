import fc from 'fast-check';
import { join } from 'node:path';
import { loadConfig } from '#config';
import { Engine } from '#engine';
import { DriftlineError, type CatalogConfig } from '#model';
import { isNameWithinRoots, tableOfRelation } from '#sources';
import { requireWithinRoots, withinRoots } from '#storage';
import { CatalogClient } from '../../../libs/sources/src/catalogs/client.js';
import { icebergRest } from '../../../libs/sources/src/catalogs/iceberg-rest/index.js';
import { catalogOf as connect, loadEntry } from '../../../libs/sources/src/catalogs/named-tables.js';
import { grantFor } from '../../../libs/storage/src/grants.js';
import { tempFolder } from '../../support/folders.js';
import { damaged, seeded } from '../../support/fuzz.js';
import { withEnv } from '../../support/object-stores.js';
import { answering, type Answer, type Asked } from '../../support/rest-catalog.js';

const servers: { close(): unknown }[] = [];
afterEach(() => servers.splice(0).forEach((server) => server.close()));

/** A catalog whose server gives these answers to all but `/v1/config`. */
async function catalogOf(
  answer: (asked: Asked) => Answer | undefined,
  login: Partial<CatalogConfig> = {},
  timeoutMs = 60_000,
) {
  const server = await answering((asked) => (asked.url.pathname === '/v1/config' ? { body: {} } : answer(asked)));
  servers.push(server);
  const config: CatalogConfig = { type: 'iceberg-rest', url: server.url, ...login };
  const catalog = icebergRest.connect(
    new CatalogClient('lake', config, icebergRest.oauth, { timeoutMs, waitsMs: [1, 1] }),
  );
  return { ...server, config, catalog, load: () => catalog.loadTable(['sales'], 'orders') };
}

const tableAt = (location: string, rest = {}, properties = {}) => ({
  body: { metadata: { location, properties }, ...rest },
});

describe("a catalog's client", () => {
  test('tries a busy server again, and in the end names it, the table and the cause', async () => {
    const answers = [{ status: 429 }, { status: 502 }, tableAt('/t')];
    const { load, url } = await catalogOf(() => answers.shift() ?? { status: 503, body: { message: 'Draining' } });
    expect((await load()).location).toBe('/t');
    await expect(load()).rejects.toThrow(`"lake" at ${url} cannot be asked for lake.sales.orders (HTTP 503: Draining)`);
  });

  test('gives up on a silent server', async () => {
    await expect((await catalogOf(() => undefined, {}, 50)).load()).rejects.toThrow('no answer in 0.05 s');
  });

  test('follows a redirect on its own server, and sends nothing to another', async () => {
    const other = await catalogOf(() => tableAt('/other'));
    const places = ['/moved', undefined, `${other.url}/moved`];
    const { load } = await catalogOf(
      () => {
        const location = places.shift();
        return location ? { status: 307, headers: { location } } : tableAt('/t');
      },
      { token: 'abc' },
    );
    expect((await load()).location).toBe('/t');
    await expect(load()).rejects.toThrow(`it redirects to ${other.url}`);
    expect(other.asked).toEqual([]);
  });

  test('keeps an OAuth token until it is refused or runs out', async () => {
    const lives = [3600, 0, 3600];
    let [issued, oldest] = [0, 1];
    const { load, asked } = await catalogOf(
      ({ method, headers }) => {
        if (method === 'POST') return { body: { expires_in: lives[issued], access_token: `t${++issued}` } };
        return Number(headers.authorization.at(-1)) < oldest ? { status: 401 } : tableAt('/t');
      },
      { oauth: { clientId: 'me', clientSecret: 'a&b' } },
    );
    await Promise.all([load(), load()]);
    expect([issued, asked[0]!.body]).toEqual([
      1,
      'grant_type=client_credentials&scope=catalog&client_id=me&client_secret=a%26b',
    ]);
    oldest = 2;
    for (const expected of [2, 3, 3]) expect(await load().then(() => issued)).toBe(expected);
  });

  test.each([
    [
      { oauth: { clientId: 'me', clientSecret: 'hush' } },
      /lake.sales.orders.*gives no token.*HTTP 401: \*\*\* is wrong/,
    ],
    [{ token: '${NO_SUCH_TOKEN}' }, /catalogs.lake.token needs the environment variable NO_SUCH_TOKEN/],
    [{}, /wants a login for lake.sales.orders/],
  ])('says what is wrong with the login %j', async (login, message) => {
    const { load } = await catalogOf(() => ({ status: 401, body: { error_description: 'hush is wrong' } }), login);
    await expect(load()).rejects.toThrow(message);
  });

  test('goes through the proxy that the environment names', async () => {
    const [own, proxy] = [await catalogOf(() => tableAt('/direct')), await catalogOf(() => tableAt('/proxied'))];
    const variables = { http_proxy: proxy.url, no_proxy: undefined, NO_PROXY: undefined };
    expect((await withEnv(variables, own.load)).location).toBe('/proxied');
    expect(proxy.asked.at(-1)!.url.origin).toBe(own.url);
  });

  test('refuses pages that go round', async () => {
    const { catalog } = await catalogOf(() => ({ body: { identifiers: [], 'next-page-token': 'same' } }));
    await expect(catalog.tables(['sales'])).rejects.toThrow('its pages have no end');
  });
});

const isClear = (error: unknown, name: string) =>
  error instanceof DriftlineError && error.message.includes(name) && !error.message.includes('hush');

describe('an Iceberg REST answer', () => {
  const keys = (id: string) => ({ 's3.access-key-id': id, 's3.secret-access-key': 'hush' });
  const credentialsIn = async (answer: Answer) => {
    const { credentials = [] } = await (await catalogOf(() => answer)).load();
    return Object.fromEntries(
      await Promise.all(credentials.map(async ({ folder, provide }) => [folder, await provide()])),
    );
  };

  test('gives each folder the keys of its longest prefix', async () => {
    const vended = {
      config: { ...keys('general'), 's3.session-token': 'general', 'client.region': 'eu-west-1' },
      'storage-credentials': [
        { prefix: 's3://b/t/data', config: keys('data') },
        { prefix: 's3://b', config: keys('bucket') },
        { prefix: 's3://b/other', config: keys('other') },
      ],
    };
    const of = (accessKeyId: string) => ({ store: 's3', accessKeyId, secretAccessKey: 'hush', region: 'eu-west-1' });
    expect(await credentialsIn(tableAt('s3a://b/t', vended))).toEqual({
      's3a://b/t': of('bucket'),
      's3://b/t/data': of('data'),
    });
  });

  test.each([
    [
      'abfss://c@acc.dfs.core.windows.net/t',
      'adls.sas-token.acc.dfs.core.windows.net',
      'adls.sas-token-expires-at-ms.acc.dfs.core.windows.net',
      { store: 'azure', sasToken: 'hush' },
    ],
    [
      'abfss://c@acc.dfs.core.windows.net/t',
      'adls.sas-token.acc',
      'adls.sas-token-expires-at-ms.acc',
      { store: 'azure', sasToken: 'hush' },
    ],
    ['gs://b/t', 'gcs.oauth2.token', 'gcs.oauth2.token-expires-at', { store: 'gcs', token: 'hush' }],
  ])('opens %s by %s', async (location, token, expiry, expected) => {
    const config = { [token]: 'hush', [expiry]: '4102444800000' };
    expect(await credentialsIn(tableAt(location, { config }))).toEqual({
      [location]: { ...expected, expiresMs: 4102444800000 },
    });
  });

  test.each([
    [{ 's3.remote-signing-enabled': 'true' }, 'remote signing for lake.sales.orders'],
    [{ 'scan-planning-mode': 'server' }, 'lake.sales.orders needs server-side scan planning'],
  ])('with %j is refused by name', async (config, message) => {
    await expect(credentialsIn(tableAt('s3://b/t', { config }))).rejects.toThrow(message);
  });

  test('that asks for SigV4 is refused by name', async () => {
    const server = await answering(() => ({ body: { defaults: { 'rest.sigv4-enabled': 'true' } } }));
    servers.push(server);
    const catalogs = { lake: { type: 'iceberg-rest', url: server.url } } as const;
    await expect(loadEntry({ catalogs }, ['lake', 'a', 'b'])).rejects.toThrow('AWS SigV4');
  });

  test('tells a view from a missing table', async () => {
    const { load } = await catalogOf(({ url }) =>
      url.pathname.endsWith('/views/orders') ? tableAt('/v') : { status: 404 },
    );
    await expect(load()).rejects.toMatchObject({ code: 'table_is_view' });
  });

  test("opens no folder that only a table's property names", async () => {
    const [own, other] = [tempFolder(), tempFolder()];
    const { config } = await catalogOf(() => tableAt(own, {}, { 'write.data.path': other }));
    await withinRoots(['catalog:lake.**'], async () => {
      await loadEntry({ catalogs: { lake: config } }, ['lake', 'a', 'b']);
      await requireWithinRoots(join(own, 'data'));
      await expect(requireWithinRoots(other)).rejects.toMatchObject({ code: 'outside_roots' });
    });
  });

  test('may leave out the tables of an empty schema', async () => {
    const { catalog } = await catalogOf(() => ({ body: { identifiers: null } }));
    expect(await catalog.tables(['sales'])).toEqual([]);
  });

  test('lends its keys only for as long as the work that named the table', async () => {
    const { config: lake } = await catalogOf(() => tableAt('s3://lent/t', { config: keys('id') }));
    const naming = (work: () => Promise<unknown>) =>
      Engine.with({ config: { catalogs: { lake } } }, (engine) => loadEntry(engine, ['lake', 'a', 'b']).then(work));
    await naming(async () => {
      await naming(async () => {});
      expect(await grantFor('s3://lent/t/a')?.credentials()).toMatchObject({ accessKeyId: 'id' });
    });
    expect(grantFor('s3://lent/t/a')).toBeUndefined();
  });

  test('that is damaged is read or refused, and never quoted', async () => {
    const whole = JSON.stringify({
      ...tableAt('s3://b/t', { config: keys('id'), 'storage-credentials': [{ prefix: 's3', config: keys('id') }] })
        .body,
      namespaces: [['a', 'b']],
      identifiers: [{ name: 't' }],
    });
    let body = '';
    const { config, catalog } = await catalogOf(() => ({ body }));
    const texts = fc.oneof(damaged(whole, ['null', '[', '}', '"', '1e999', '\\u0000', '"a":1,"a":2,', '%']), fc.json());
    await fc.assert(
      fc.asyncProperty(texts, async (text) => {
        body = text;
        const asks = [
          loadEntry({ catalogs: { lake: config } }, ['lake', 'a', 'b']),
          catalog.schemas([]),
          catalog.tables(['a']),
        ];
        const errors = (await Promise.allSettled(asks)).flatMap((one) => (one.status === 'rejected' ? one.reason : []));
        expect(errors.filter((error) => !isClear(error, 'lake'))).toEqual([]);
      }),
      seeded(150),
    );
  });
});

test('a damaged answer of Unity Catalog is read or refused, and never quoted', async () => {
  const keys = { 's3.access-key-id': 'id', 's3.secret-access-key': 'hush' };
  const table = { table_id: 'id', table_type: 'MANAGED', storage_location: 's3://b/t' };
  const managed = { data_source_format: 'DELTA', properties: { 'delta.feature.catalogManaged': 'supported' } };
  const commit = { version: 1, 'file-name': 'a.json', 'file-size': 9, file_name: 'a.json', file_size: 9 };
  const csv = { data_source_format: 'CSV', properties: { sep: ';' }, columns: [{ name: 'a', position: 0 }] };
  const answers = [
    { ...table, ...csv, aws_temp_credentials: { access_key_id: 'id', secret_access_key: 'hush' }, expiration_time: 1 },
    { ...table, ...managed, commits: [commit], latest_table_version: 1, tables: [{ name: 't' }] },
    {
      ...table,
      ...managed,
      metadata: { 'table-uuid': 'id' },
      commits: [commit],
      'latest-table-version': 1,
      'storage-credentials': [{ prefix: 's3://b', config: keys }],
    },
  ].map((answer) => JSON.stringify(answer));
  let body = '';
  const server = await answering(({ url }) =>
    url.pathname.includes('/delta/v1/') && body.includes('latest_table') ? { status: 404 } : { body },
  );
  servers.push(server);
  const catalogs = { main: { type: 'unity', url: server.url } } as const;
  const { catalog } = await connect({ catalogs }, ['main']);
  const failuresOf = async (text: string) => {
    body = text;
    const entry = loadEntry({ catalogs }, ['main', 'a', 'b']);
    const asks = [entry.then(({ credentials }) => credentials?.[0]?.provide()), catalog.tables(['a'])];
    return (await Promise.allSettled(asks)).flatMap((one) => (one.status === 'rejected' ? one.reason : []));
  };
  for (const answer of answers) expect(await failuresOf(answer)).toEqual([]);
  const signs = ['null', '[', '}', '"', '-', '1e999', '\\u0000', '\\ud800', '","y":"', '%'];
  await fc.assert(
    fc.asyncProperty(fc.oneof(...answers.map((answer) => damaged(answer, signs)), fc.json()), async (text) => {
      const errors = await failuresOf(text);
      expect(errors.filter((error) => !isClear(error, 'main.a'))).toEqual([]);
    }),
    seeded(150),
  );
});

test.each([
  ['lake.sales.*', 'lake.sales.orders', true],
  ['lake.sales.*', 'lake.sales.ord*', true],
  ['lake.sales.*', 'lake.sales.eu.orders', false],
  ['lake.sales.*', 'lake.sales.**', false],
  ['lake.sales.ord*', 'lake.sales.*', false],
  ['lake.*.orders', 'lake.**.orders', false],
  ['lake.*.**', 'lake.sales.**', true],
  ['lake.**.orders', 'lake.sales.**.orders', true],
  ['lake.**', 'lake.**', true],
  ['lake.**', 'lakehouse.sales.orders', false],
])('the root %s covers %s: %s', async (root, name, isCovered) => {
  expect(await withinRoots([`catalog:${root}`], async () => isNameWithinRoots(name))).toBe(isCovered);
});

test.each([
  ['"lake"."sales"."orders"', 'lake.sales.orders'],
  ['`main`.`sales.eu`.`orders`', 'lake."sales.eu".orders'],
  ['LAKE.sales.orders', 'lake.sales.orders'],
  ['databricks://example.com/main.sales.orders', 'lake.sales.orders'],
  ['https://example.com/api/sales.orders', 'lake.sales.orders'],
  ['https://example.com.example.org/sales.orders', undefined],
  ['postgres://example.com:5432/lake.sales.orders', undefined],
  ['s3://bucket/lake.sales.csv', undefined],
  ['lake.orders', undefined],
])('the relation %s is the table %s', (relation, table) => {
  const lake = { type: 'iceberg-rest', url: 'https://example.com/api', warehouse: 'main' } as const;
  expect(tableOfRelation({ catalogs: { lake } }, relation)).toBe(table);
});

test("an included file names a catalog's tables, and may not read its secret", async () => {
  const main =
    "include: team/*.yaml\ncatalogs: { lake: { type: iceberg-rest, url: 'https://example.com', token: '${LAKE_TOKEN}' } }";
  const load = (table: string) =>
    loadConfig(
      join(
        tempFolder({ 'd.yaml': main, 'team/a.yaml': `pipelines: { a: { tables: ['${table}', 'a.*'] } }` }),
        'd.yaml',
      ),
    );
  expect((await load('lake.sales.*')).pipelines.a!.tables).toEqual(['lake.sales.*', 'team/a.*']);
  await expect(load('s3://b/${LAKE_TOKEN}')).rejects.toThrow('only the main file may read');
});
