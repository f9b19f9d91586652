import { connectHistory, isDatabaseAway, listRuns, lockPipeline, publish, type History } from '#history';
import { newPostgresDatabase, onServer, postgresUrl } from '../support/databases.js';
import { tempFolder } from '../support/folders.js';
import { describeIf } from '../support/needs.js';

const opened: History[] = [];

afterEach(async () => {
  for (const history of opened.splice(0)) await history.close();
});

async function open(databaseUrl: string) {
  const history = await connectHistory({ store: tempFolder(), databaseUrl });
  opened.push(history);
  return history;
}

const runsIn = (history: History) => history.read((db) => listRuns(db, { environment: 'default' }, { limit: 1 }));
const NO_RUNS = { items: [], next: null };

// Queries that come one after another get the same connection.
describeIf(postgresUrl, 'PostgreSQL', 'the history on PostgreSQL', () => {
  test('reads go on when a pooler gives them a session that lacks their statement', async () => {
    const history = await open(await newPostgresDatabase());
    await runsIn(history);
    await history.read((db) => db.query('deallocate all'));
    expect(await runsIn(history)).toEqual(NO_RUNS);
  });

  test('or one in which another process has prepared it', async () => {
    const url = await newPostgresDatabase();
    const [other, history] = [await open(url), await open(url)];
    await runsIn(other);
    const [{ name }] = await other.read((db) => db.query('select name from pg_prepared_statements'));
    await history.read((db) => db.query(`prepare "${name}" as select 1`));
    expect(await runsIn(history)).toEqual(NO_RUNS);
  });

  test("processes take turns, whatever the server's default isolation", async () => {
    const url = await newPostgresDatabase();
    await onServer(`alter database ${new URL(url).pathname.slice(1)} set default_transaction_isolation = serializable`);
    const histories = await Promise.all([open(url), open(url), open(url)]);
    const event = { type: 'driftline.run.concluded', subject: '1', data: {} } as never;
    const writes = histories.map((history) =>
      history.write(async (db) => {
        await lockPipeline(db, 'shop');
        await publish(db, { pipeline: 'shop' }, [event]);
      }),
    );
    await Promise.all(writes);
    expect(await onServer('select events from pipelines', url)).toEqual([{ events: 3 }]);
  });

  test('the server is told to drop a silent peer, and so its locks, within a minute', async () => {
    const history = await open(await newPostgresDatabase());
    const seconds = (name: string) => `current_setting('tcp_keepalives_${name}')::int`;
    const query = `select ${seconds('idle')} + ${seconds('interval')} * ${seconds('count')} as seconds`;
    expect(await history.write((db) => db.query(query))).toEqual([{ seconds: 60 }]);
  });

  test('a write to a server that has become a standby is worth trying again', async () => {
    const history = await open(await newPostgresDatabase());
    await history.read((db) => db.query('set default_transaction_read_only = on'));
    const error = await history.write((db) => lockPipeline(db, 'shop')).catch((thrown: unknown) => thrown);
    expect(isDatabaseAway(error)).toBe(true);
  });

  test('a transaction whose connection is cut fails as a whole, and the next one works', async () => {
    const url = await newPostgresDatabase();
    const history = await open(url);
    const cut = history.write(async (db) => {
      await lockPipeline(db, 'lost');
      const [{ pid }] = await db.query('select pg_backend_pid() as pid');
      await onServer(`select pg_terminate_backend(${pid}, 5000)`);
      await lockPipeline(db, 'lost too');
    });
    expect(isDatabaseAway(await cut.catch((thrown: unknown) => thrown))).toBe(true);
    await history.write((db) => lockPipeline(db, 'kept'));
    expect(await onServer('select name from pipelines', url)).toEqual([{ name: 'kept' }]);
  });
});
