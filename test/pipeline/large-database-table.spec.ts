import { Engine } from '#engine';
import { pinTable } from '#sources';
import { byteRelay } from '../support/byte-relay.js';
import { newPostgresDatabase, onServer, postgresUrl } from '../support/databases.js';
import { describeIf } from '../support/needs.js';
import { findingsOf, newProject } from '../support/project.js';

describeIf(postgresUrl, 'PostgreSQL', 'watching a PostgreSQL table with no copy of it', () => {
  const BATCH = 400;
  let url: string;
  let relay: Awaited<ReturnType<typeof byteRelay>>;
  beforeAll(async () => {
    url = await newPostgresDatabase();
    relay = await byteRelay(url);
  });
  afterAll(() => relay.close());

  /** Run n starts on day n, when the rows of the day before have come. A day's rows share one time, as `now()` gives. */
  const days = (first: number, last: number, { scale = 1, time = 'true' } = {}) => `
    select i + 100000 as id, (1 + (hashint4(i) & 1023) % 100) * ${scale}::float8 as price, md5(i::text) as note,
      case when ${time} then timestamptz '2025-12-30 23:00:00.0007Z' + floor(i / ${BATCH}.0) * interval '24 hours' end as at
    from generate_series(${first * BATCH}, ${(last + 1) * BATCH - 1}) i`;

  async function watched(table: string, columns: string, daysBefore: number) {
    await onServer(`create table ${table} as select ${columns} from (${days(-daysBefore, 1)}) days`, url);
    const orders = { snapshot: 'profile', key: ['id'] };
    const project = await newProject('', { pipelines: { shop: { nodes: { orders } } } });
    const check = () => project.run({ orders: { table: `${relay.via(url)}#${table}` } });
    await check();
    let day = 1;
    const load = async (how?: Parameters<typeof days>[2]) => {
      day++;
      await onServer(`insert into ${table} select ${columns} from (${days(day, day, how)}) days`, url);
      relay.take();
      return check();
    };
    return { load, project };
  }

  test('a sound batch is quiet, a bad one fails, and few bytes move', async () => {
    const { load, project } = await watched('timed', '*', 100);
    expect(findingsOf(await load())).toEqual([]);
    const sound = await load();
    const moved = relay.take();
    expect(findingsOf(sound)).toEqual([]);
    expect(sound.nodes[0]?.table?.right).toMatchObject({ rows: 104 * BATCH });
    const [{ bytes }] = await onServer(`select pg_table_size('timed') as bytes`, url);
    expect(moved / bytes).toBeLessThan(0.05);

    expect((await load({ scale: 100 })).findings).toMatchObject([
      { severity: 'fail', column: 'price', message: expect.stringContaining('400 new rows') },
    ]);
    expect(project.storedFiles()).toEqual([]);
  }, 120_000);

  test('a rising key tells the batch of a table with no time', async () => {
    const { load } = await watched('numbered', 'id, price', 20);
    for (let run = 0; run < 4; run++) expect(findingsOf(await load())).toEqual([]);
    expect((await load({ scale: 100 })).findings).toMatchObject([
      { column: 'price', message: expect.stringContaining('400 new rows') },
    ]);
  }, 120_000);

  test('the key finds the rows that came without their time', async () => {
    const { load } = await watched('untimed', '*', 20);
    expect(findingsOf(await load())).toEqual([]);
    expect((await load({ time: 'i % 2 = 0' })).findings).toMatchObject([
      { column: 'at', message: expect.stringContaining('400 new rows') },
    ]);
  }, 120_000);

  test("a schedule's look tells of a change, and fetches no row", async () => {
    await onServer(`create table looked as ${days(0, 20)}`, url);
    const look = () => Engine.with({}, (engine) => pinTable(engine, `${relay.via(url)}#looked`, { stamped: true }));
    relay.take();
    const first = await look();
    expect(relay.take()).toBeLessThan(10_000);
    expect(await look()).toEqual(first);
    await onServer('update looked set price = 0 where id = 100000', url);
    expect(await look()).not.toEqual(first);
  });
});
