import { spawn } from 'node:child_process';
import { generateKeyPairSync, randomUUID, sign } from 'node:crypto';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { joinLocation, putObject, readObject, resolveLocation } from '#storage';
import { field, january, metaData, protocol } from './delta-commits.js';
import { tempFolder } from './folders.js';

const JAVA_OPTIONS = [
  '-Xmx512m',
  '-XX:+UseSerialGC',
  '-XX:TieredStopAtLevel=1',
  '-Djava.net.preferIPv4Stack=true',
  // No other name resolves.
  '-Djdk.net.hosts.file=hosts',
];
const SETTINGS = `
server.env=test
server.authorization=enable
server.token-signing-private-key-file=key.pem
server.iceberg-table.enabled=true
server.storage-credential-cache.enabled=false
`;
const CLOUDLESS = {
  AWS_ACCESS_KEY_ID: 'dummy',
  AWS_SECRET_ACCESS_KEY: 'dummy',
  AWS_REGION: 'us-east-1',
  AWS_EC2_METADATA_DISABLED: 'true',
  NO_GCE_CHECK: 'true',
};

/** The open-source server with its authorization on, for the tests of one `describe`. It has the catalog `main`. */
export function unityServer() {
  const port = Number(process.env.TEST_PORT_BASE) + 87;
  const url = `http://127.0.0.1:${port}`;
  const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  const folder = tempFolder({
    'key.pem': privateKey.export({ format: 'pem', type: 'pkcs8' }),
    hosts: '127.0.0.1 localhost\n',
    'server.properties': `${SETTINGS}storage-root.tables=file://${tempFolder()}`,
  });
  let stop = async () => {};

  beforeAll(async () => {
    const launcher = join(import.meta.dirname, 'UnityServer.java');
    const args = [...JAVA_OPTIONS, '-cp', `${process.env.TEST_UNITY_JARS}/*`, launcher, String(port)];
    const child = spawn('java', args, { cwd: folder, env: { PATH: process.env.PATH, ...CLOUDLESS } });
    const ended = once(child, 'close');
    stop = async () => {
      child.stdin.end();
      await ended;
    };
    const log: string[] = [];
    const listening = await new Promise((resolve, reject) => {
      for (const stream of [child.stdout, child.stderr])
        createInterface(stream).on('line', (line) => (line.startsWith('Listening') ? resolve(line) : log.push(line)));
      ended.then(() => reject(new Error(`Unity Catalog ended:\n${log.slice(-30).join('\n')}`)), reject);
    });
    expect(listening).toBe(`Listening on [/127.0.0.1:${port}]`);
    await call('POST', 'catalogs', { name: 'main' });
  }, 400_000);
  afterAll(() => stop());

  /** A token as the server issues them. */
  function token(user = 'admin', secondsLeft = 3600) {
    const signed = [
      { alg: 'RS512', typ: 'JWT' },
      {
        iss: 'internal',
        sub: user,
        type: 'ACCESS',
        jti: randomUUID(),
        exp: Math.floor(Date.now() / 1000) + secondsLeft,
      },
    ].map((part) => Buffer.from(JSON.stringify(part)).toString('base64url'));
    return [...signed, sign('sha512', Buffer.from(signed.join('.')), privateKey).toString('base64url')].join('.');
  }

  /** As the administrator. */
  async function call(method: string, path: string, body?: object): Promise<any> {
    const response = await fetch(new URL(path, `${url}/api/2.1/unity-catalog/`), {
      method,
      headers: { authorization: `Bearer ${token()}`, 'content-type': 'application/json' },
      body: body && JSON.stringify(body),
    });
    const text = await response.text();
    if (!response.ok) throw new Error(`${method} ${path}: ${response.status} ${text}`);
    return text.startsWith('{') ? JSON.parse(text) : undefined;
  }

  /** `name` is `schema.table`. */
  function register(name: string, format: string | undefined, location: string | undefined, rest: object = {}) {
    const [schema_name, table] = name.split('.');
    const type_json = JSON.stringify(field('id', 'long'));
    return call('POST', 'tables', {
      catalog_name: 'main',
      schema_name,
      name: table,
      table_type: 'EXTERNAL',
      data_source_format: format,
      storage_location: location,
      columns: [{ name: 'id', type_text: 'bigint', type_name: 'LONG', type_json, position: 0 }],
      ...rest,
    });
  }

  /** A Delta table of `id` and `price` whose commits the server ratifies. Version n is dated January n + 1. */
  async function managedTable(name: string, feature = 'catalogManaged') {
    const [schema_name, table] = name.split('.');
    const staging = await call('POST', 'staging-tables', { catalog_name: 'main', schema_name, name: table });
    const ids = { table_id: staging.id, table_uri: staging.staging_location };
    const uri = resolveLocation('/', ids.table_uri);
    const configuration = { 'delta.enableInCommitTimestamps': 'true', 'io.unitycatalog.tableId': ids.table_id };
    const digits = (version: number) => String(version).padStart(20, '0');
    const publishedPath = (version: number) => joinLocation(uri, '_delta_log', `${digits(version)}.json`);
    const stagedPath = (file: string) => joinLocation(uri, '_delta_log/_staged_commits', file);
    const contentOf = (version: number, actions: object[]) => {
      const commitInfo = { operation: 'WRITE', inCommitTimestamp: +january(version + 1), txnId: randomUUID() };
      return Buffer.from([{ commitInfo }, ...actions].map((action) => `${JSON.stringify(action)}\n`).join(''));
    };
    const fields = [field('id', 'long'), field('price', 'double')];
    await putObject(
      publishedPath(0),
      contentOf(0, [protocol(feature), metaData(fields, { id: randomUUID(), configuration })]),
    );
    const properties = { ...configuration, [`delta.feature.${feature}`]: 'supported' };
    await register(name, 'DELTA', ids.table_uri, { table_type: 'MANAGED', properties });

    const ratified = [publishedPath(0)];
    /** Writes a commit that the server is not told of. */
    async function stage(version: number, ...actions: object[]) {
      const [file_name, content] = [`${digits(version)}.${randomUUID()}.json`, contentOf(version, actions)];
      await putObject(stagedPath(file_name), content);
      const timestamp = +january(version + 1);
      return { version, timestamp, file_name, file_size: content.length, file_modification_timestamp: Date.now() };
    }
    return {
      uri,
      /** Each version's file. */
      ratified,
      publishedPath,
      stage,
      async commit(...actions: object[]) {
        const commit_info = await stage(ratified.length, ...actions);
        await call('POST', 'delta/preview/commits', { ...ids, commit_info });
        ratified.push(stagedPath(commit_info.file_name));
      },
      /** Copies every commit into the log, and lets the server forget them. */
      async publish() {
        for (const [version, path] of ratified.entries())
          await putObject(publishedPath(version), await readObject(path));
        await call('POST', 'delta/preview/commits', { ...ids, latest_backfilled_version: ratified.length - 1 });
      },
    };
  }

  return {
    url,
    token,
    call,
    register,
    managedTable,
    schema: (name: string) => call('POST', 'schemas', { catalog_name: 'main', name }),
    /** A user who may read these tables of `main`, and no others. */
    async user(name: string, ...tables: string[]) {
      const principal = `${name}@example.com`;
      const emails = [{ value: principal, primary: true }];
      await call('POST', '/api/1.0/unity-control/scim2/Users', { displayName: name, emails });
      const grant = (object: string, right: string) =>
        call('PATCH', `permissions/${object}`, { changes: [{ principal, add: [right], remove: [] }] });
      await grant('catalog/main', 'USE CATALOG');
      for (const table of tables) {
        await grant(`schema/main.${table.split('.')[0]}`, 'USE SCHEMA');
        await grant(`table/main.${table}`, 'SELECT');
      }
      return principal;
    },
    /** Sets what the server hands out for tables in object stores. */
    vend: (credentials: object) => writeFileSync(join(folder, 'vended.json'), JSON.stringify(credentials)),
  };
}
