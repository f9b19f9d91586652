import { connect, createServer, type AddressInfo } from 'node:net';
import { setTimeout } from 'node:timers/promises';
import { diffReport } from '#datasets';
import { diffTables } from '#diff';
import type { DiffOptions } from '#model';
import { profileNode } from '#profile';
import { describeTable, pinTable } from '#sources';
import { newPostgresDatabase, onServer, postgresUrl } from '../support/databases.js';
import { tempFolder } from '../support/folders.js';
import { describeIf } from '../support/needs.js';
import { answerOf, sameDiff } from '../support/postgres-tables.js';
import { queryTables } from '../support/query-tables.js';

const TABLES = `
  create table a (id int primary key, price numeric(9, 2), city text, seen timestamptz, paid boolean, tag uuid);
  insert into a select n, n * 1.25, (array['Köln', 'straße', 'Oslo'])[n % 3 + 1], timestamptz '2026-01-01 22:00Z' + n * interval '1 minute',
    n % 2 = 0, md5((n % 5)::text)::uuid from generate_series(1, 5000) n;
  create table b as select id, price * 100 as price, city, seen, paid, tag from a;
  create table c as select id, price, replace(replace(city, 'Köln', 'KÖLN'), 'straße', 'STRAẞE') as city, seen, paid, tag from a;
  create view a_days as select id, seen::date as day from a;
  create view utc_days as select id, (seen at time zone 'UTC')::date as day from a;
  create view slow as select id from a where id = 1 and (select pg_sleep(60)::text) = '';
  create table grid as select 1 as id, '{{1,2},{3,4}}'::int[] as cells;
  create table huge as select n as id, repeat('x', 1000000) || n as body from generate_series(1, 36) n;
  create view huger as select id, body || '!' as body from huge`;

describeIf(postgresUrl, 'PostgreSQL', 'PostgreSQL as an engine', () => {
  const folder = tempFolder();
  const { engine } = queryTables();
  const key = ['id'];
  let url: string;
  let database: string;
  const at = (table: string) => `${url}#${table}`;
  beforeAll(async () => {
    url = await newPostgresDatabase();
    database = new URL(url).pathname.slice(1);
    await onServer(`${TABLES}; alter database ${database} set timezone = 'Asia/Tokyo'`, url);
  });

  /** The bytes that the server sends for `work`, which is given the database's URL through a relay. */
  async function bytesFor(work: (relayed: string) => Promise<unknown>) {
    const { hostname, port } = new URL(url);
    let bytes = 0;
    const relay = createServer((client) => {
      const server = connect(Number(port), hostname).on('data', (chunk) => (bytes += chunk.length));
      client
        .on('error', () => {})
        .pipe(server.on('error', () => {}))
        .pipe(client);
    });
    await new Promise<void>((resolve) => relay.listen(0, '127.0.0.1', resolve));
    const relayed = Object.assign(new URL(url), { host: `127.0.0.1:${(relay.address() as AddressInfo).port}` });
    await work(relayed.href).finally(() => relay.close());
    return bytes;
  }

  test('by default sends no rows, though all have changed, and judges as a copy would', async () => {
    const reports: any[] = [];
    const bytes = (options: DiffOptions) =>
      bytesFor(async (relayed) =>
        reports.push(await diffReport(`${relayed}#a`, `${relayed}#b`, { key, rules: true, ...options })),
      );
    expect(await bytes({})).toBeLessThan(80_000);
    expect(await bytes({ engine: 'duckdb' })).toBeGreaterThan(1_000_000);
    expect(reports[0].tables[0].explanations).toMatchObject([
      { message: 'price was multiplied by 100 in all 5,000 rows' },
    ]);
    expect(reports[0].findings).toMatchObject([{ column: 'price' }]);
    expect(reports[0].findings).toEqual(reports[1].findings);
  });

  test('takes a key that is called f0', async () => {
    await onServer('create table f as select 1 as f0', url);
    expect(await diffTables(at('f'), at('f'), { key: ['f0'], engine: 'postgres' })).toMatchObject({
      status: 'identical',
    });
  });

  test('knows the case of any letter', async () => {
    const { explanations } = await sameDiff(at('a'), at('c'), { key });
    expect(explanations).toMatchObject([{ pattern: 'caseChanged', rows: 3333 }]);
  });

  test("computes a view under the database's settings", async () => {
    expect((await sameDiff(at('a_days'), at('utc_days'), { key })).rows?.changed).toBe(1739);
  });

  test('compares more differing rows than the server holds', async () => {
    const { rows } = await diffTables(at('huge'), at('huger'), { key, engine: 'postgres', mask: ['body'] });
    expect(rows).toMatchObject({ changed: 36, unchanged: 0 });
  });

  test("users' names and texts stay text", async () => {
    const odd = String.raw`"from (double ""count_if( \ ['f0']"`;
    await onServer(
      String.raw`create table odd as select 1 as id, 'it''s \ double) --' as ${odd} union all select 2, 'x'`,
      url,
    );
    const { rows } = await sameDiff(at('odd'), at('odd'), { key, where: String.raw`${odd} = 'it''s \ double) --'` });
    expect(rows?.unchanged).toBe(1);
  });

  test.each([
    ['a', 'b', { where: 'id % 2 = 0' }, 'the operator %'],
    ['grid', 'grid', {}, '"cells"'],
  ])('copies %s and %s with %j, unless it is named', async (left, right, options, cause) => {
    const diff = (named?: DiffOptions['engine']) => diffTables(at(left), at(right), { key, ...options, engine: named });
    const found = await diff();
    expect(found.error).toBeNull();
    expect(answerOf(found)).toEqual(answerOf(await diff('duckdb')));
    expect((await diff('postgres')).error).toEqual({
      code: 'unsupported_on_postgres',
      message: expect.stringContaining(cause),
    });
  });

  test('copies for the differing rows, and refuses them and other tables when it is named', async () => {
    const [written] = (await diffReport(at('a'), at('c'), { key, output: folder })).tables;
    expect(written?.output).toBeDefined();
    const [refused] = (await diffReport(at('a'), at('c'), { key, output: folder, engine: 'postgres' })).tables;
    expect(refused?.error?.message).toContain('cannot write the differing rows');
    const apart = await diffTables(at('a'), `${url}?application_name=other#a`, { engine: 'postgres' });
    expect(apart.error?.code).toBe('unsupported_on_postgres');
  });

  test('needs only SELECT', async () => {
    const role = `${database}_reader`;
    await onServer(
      `create role ${role}; revoke all on database ${database} from public; grant select on a, b to ${role}`,
      url,
    );
    try {
      const as = `${url}?options=-c%20role%3D${role}`;
      expect((await diffTables(`${as}#a`, `${as}#b`, { key, engine: 'postgres' })).rows?.changed).toBe(5000);
    } finally {
      await onServer(`drop owned by ${role}; drop role ${role}`, url);
    }
  });

  async function untilSleepers(count: number) {
    const sleepers = `select from pg_stat_activity where datname = '${database}' and wait_event = 'PgSleep'`;
    while ((await onServer(sleepers)).length !== count) await setTimeout(20);
  }

  test('the time limit stops the query', async () => {
    const { error } = await diffTables(at('slow'), at('slow'), { timeLimit: 1 });
    expect(error).toEqual({ code: 'time_limit', message: expect.stringContaining('limit of 1 s. Raise --time-limit') });
    await untilSleepers(0);
  });

  test('an abort cancels the query on the server', async () => {
    const controller = new AbortController();
    const ended = diffTables(at('slow'), at('slow'), { signal: controller.signal }).catch((error: unknown) => error);
    await untilSleepers(1);
    controller.abort();
    expect(await ended).toBe(controller.signal.reason);
    await untilSleepers(0);
  }, 30_000);

  test('profiles a large table, and leaves a measure that it cannot take to a copy', async () => {
    await onServer(
      'create table long as select n as id, n % 7 as few, n / 4.0::float8 as half from generate_series(1, 100020) n',
      url,
    );
    const table = await describeTable(engine(), await pinTable(engine(), at('long')), false);
    const own = await profileNode(engine(), table, { key, engine: 'postgres' });
    const copied = await profileNode(engine(), table, { key, measures: { middle: { sql: 'median(few)' } } });
    expect(own).toMatchObject({
      rows: 100_020,
      repeatedKeys: 0,
      columns: [{ distinct: 100_020 }, copied.columns[1], { max: 25_005 }],
    });
    expect(own.columns[2]?.numeric?.mean).toBe(copied.columns[2]?.numeric?.mean);
    expect(copied.measures?.['middle']?.value).toBe(3);
  });
});
