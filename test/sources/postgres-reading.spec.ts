import { execFileSync } from 'node:child_process';
import { chownSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { createServer, type AddressInfo } from 'node:net';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import pg from 'pg';
import { diffTables } from '#diff';
import { connectHistory } from '#history';
import { withoutCredentials } from '#sources';
import { newPostgresDatabase, onServer, postgresUrl } from '../support/databases.js';
import { tempFolder } from '../support/folders.js';
import { describeIf, projectRoot } from '../support/needs.js';

test.each(['a@h/?x=SECRET', 'a@h/?SECRET', 'a@h/d?sslmode=1&SECRET', 'a@h/#"SECRET', 'a@h/#SECRET'])(
  'no part of the unencoded password %s is shown',
  (password) => {
    for (const rest of ['host/shop#orders', 'host#"orders"', 'host']) {
      expect(withoutCredentials(`postgres://u:${password}@${rest}`)).toBe(`postgres://u@${rest}`);
    }
  },
);

describeIf(postgresUrl, 'PostgreSQL', 'reading from PostgreSQL', () => {
  let url: string;
  beforeAll(async () => {
    url = await newPostgresDatabase();
    await onServer('create table wanted as select generate_series(1, 3) as n', url);
  });
  const fill = (table: string) => `insert into ${table} select n from wanted`;
  const RELOAD = `truncate t; ${fill('t')}`;
  const PARTED = 'create table t (n int) partition by range (n); create table part partition of t default';
  const PLAIN = 'create table t (n int)';

  test.each([
    ['a table that is truncated and loaded', PLAIN, RELOAD, 't'],
    [
      'a table that is swapped',
      PLAIN,
      `create table u (n int); ${fill('u')}; alter table t rename to old; alter table u rename to t`,
      't',
    ],
    ['a view of such a table', `${PLAIN}; create view v as table t`, RELOAD, 'v'],
    ['a table with such a partition', PARTED, `truncate part; ${fill('part')}`, 't'],
    ['a view with such a partition', `${PARTED}; create view v as table t`, `truncate part; ${fill('part')}`, 'v'],
    [
      'a materialized view',
      `${PLAIN}; create materialized view v as table t`,
      `${RELOAD}; refresh materialized view v`,
      'v',
    ],
    [
      'a view that reads through a function',
      `${PLAIN}; create function f() returns setof int stable language plpgsql as 'begin return query table s.t; end';
      create view v as select f() as n`,
      RELOAD,
      'v',
    ],
  ])('%s is read once its load has ended', async (_, create, load, read) => {
    const writer = new pg.Client(url);
    await writer.connect();
    try {
      await writer.query(`drop schema if exists s cascade; create schema s; set search_path = s, public; ${create}`);
      await writer.query(`begin; ${load}`);
      const diff = diffTables(`${url}#wanted`, `${url}#s.${read}`);
      const waiting = 'select from pg_locks where not granted and pg_backend_pid() = any(pg_blocking_pids(pid))';
      while ((await writer.query(waiting)).rowCount === 0) await setTimeout(20);
      await writer.query('commit');
      expect(await diff).toMatchObject({ status: 'identical', rows: { unchanged: 3 } });
    } finally {
      await writer.end();
    }
  });

  test('rows that a policy hides are an error, unless the URL asks for the policy', async () => {
    const guarded = new URL(url);
    const role = (guarded.username = `reader_${guarded.pathname.slice(1)}`);
    await onServer(
      `create role ${role} login; create table hidden as table wanted; alter table hidden enable row level security;
      grant select on hidden to ${role}`,
      url,
    );
    try {
      const diff = (query: string) => diffTables(`${guarded.href}${query}#hidden`, `${guarded.href}${query}#hidden`);
      expect((await diff('')).error?.message).toMatch(/row-level security.*BYPASSRLS/);
      expect(await diff('?options=-c%20row_security%3Don')).toMatchObject({ status: 'identical', left: { rows: 0 } });
    } finally {
      await onServer(`drop owned by ${role}; drop role ${role}`, url);
    }
  });

  test("a view is computed under the database's settings, and spelt like any table", async () => {
    const tokyo = await newPostgresDatabase();
    const alter = `alter database ${new URL(tokyo).pathname.slice(1)} set`;
    await onServer(
      `${alter} timezone = 'Asia/Tokyo'; ${alter} datestyle = 'SQL, DMY';
      create table events as select timestamptz '2026-01-01 20:00Z' as at, '02/03/2026' as written from generate_series(1, 3);
      create view days as select at, at::date as day, written::date, tstzrange(at, null), interval '1 day'::text as wait from events`,
      tokyo,
    );
    await onServer(
      `create table days as select timestamptz '2026-01-01 20:00Z' as at, date '2026-01-02' as day, date '2026-03-02' as written,
        tstzrange('2026-01-01 20:00Z', null), '1 day' as wait from generate_series(1, 3)`,
      url,
    );
    expect(await diffTables(`${url}#days`, `${tokyo}#days`)).toMatchObject({
      status: 'identical',
      rows: { unchanged: 3 },
    });
  });
});

describeIf(postgresUrl, 'PostgreSQL', 'a server with a certificate from a private authority', () => {
  const folder = tempFolder();
  const [certificate, stranger] = [join(folder, 'own.crt'), join(folder, 'stranger.crt')];
  let port: number;
  const service = (action: string) =>
    execFileSync(join(projectRoot, 'test/services/services'), [action, 'postgres'], {
      env: { ...process.env, TEST_SERVICES_DIR: folder, TEST_PORT_BASE: String(port) },
      stdio: 'ignore',
    });
  const urlOf = (query = '') => `postgres://postgres@localhost:${port}/postgres${query}`;

  beforeAll(async () => {
    const free = createServer();
    await new Promise<void>((done) => free.listen(0, '127.0.0.1', done));
    ({ port } = free.address() as AddressInfo);
    await new Promise((done) => free.close(done));
    service('start');
    for (const path of [certificate, stranger]) {
      const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost'.split(' ');
      execFileSync('openssl', [...request, '-out', path, '-keyout', `${path}.key`], { stdio: 'ignore' });
    }
    const data = join(folder, 'postgres');
    const { uid, gid } = statSync(data);
    for (const [from, name] of [
      [certificate, 'server.crt'],
      [`${certificate}.key`, 'server.key'],
    ] as const) {
      writeFileSync(join(data, name), readFileSync(from), { mode: 0o600 });
      chownSync(join(data, name), uid, gid);
    }
    await onServer('create table t as select 1 as n', urlOf());
    await onServer('alter system set ssl = on', urlOf());
    writeFileSync(join(data, 'pg_hba.conf'), 'hostssl all all 127.0.0.1/32 trust\n');
    service('stop');
    service('start');
  }, 120_000);
  afterAll(() => void service('stop'));
  afterEach(() => {
    delete process.env.PGSSLROOTCERT;
    delete process.env.PGSSLMODE;
  });

  const errorOf = async (url: string) => (await diffTables(`${url}#t`, `${url}#t`)).error?.message;

  test.each(['', '?sslmode=verify-full'])(
    'tables and the history trust PGSSLROOTCERT, and no other (%s)',
    async (query) => {
      const openHistory = async () =>
        (await connectHistory({ store: tempFolder(), databaseUrl: urlOf(query) })).close();
      process.env.PGSSLROOTCERT = stranger;
      expect(await errorOf(urlOf(query))).toMatch(/self.signed/);
      await expect(openHistory()).rejects.toThrow(/self.signed/);
      process.env.PGSSLROOTCERT = certificate;
      expect(await errorOf(urlOf(query))).toBeUndefined();
      await openHistory();
    },
  );

  test('verify-ca takes any host name, and verify-full does not', async () => {
    const byAddress = urlOf().replace('localhost', '127.0.0.1');
    Object.assign(process.env, { PGSSLROOTCERT: certificate, PGSSLMODE: 'verify-ca' });
    expect(await errorOf(byAddress)).toBeUndefined();
    process.env.PGSSLMODE = 'verify-full';
    expect(await errorOf(byAddress)).toMatch(/does not match/);
  });
});
