import { randomUUID } from 'node:crypto';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { alertingProject } from '../support/alerts.js';
import { describeDatabases, newPostgresDatabase, postgresUrl } from '../support/databases.js';
import { kafkaBrokers } from '../support/event-logs.js';
import { tempFolder } from '../support/folders.js';
import { describeIf } from '../support/needs.js';
import { writeParquet } from '../support/parquet.js';
import { orders } from '../support/project.js';
import { newReceiver } from '../support/receiver.js';
import { serve } from '../support/server.js';
import { tickOf } from '../support/ticks.js';

const HOUR_MS = 3_600_000;

describeDatabases('a schedule', (newDatabaseUrl) => {
  async function scheduled(nodes: object) {
    const hook = await newReceiver();
    const alerts = [{ channel: 'webhook', url: hook.url }];
    const settingsOf = (given: object) => ({
      pipelines: { shop: { schedule: '* * * * *', settle: '0s', nodes: given } },
    });
    const shop = await alertingProject(await newDatabaseUrl(), alerts, settingsOf(nodes));
    const startMs = Date.now() - 1000 * HOUR_MS;
    const write = (name: string, rows: number) => writeParquet(join(shop.folder, `${name}.parquet`), orders(rows));
    /** Does all that a tick at this hour sets off, and says if it recorded a run. `between` comes between its looks. */
    async function tick(hour: number, between?: () => Promise<unknown>) {
      const context = { ...(await shop.context()), now: new Date(startMs + hour * HOUR_MS) };
      const run = await tickOf(context, between);
      await shop.deliver();
      return run !== null;
    }
    /** Those of these hours at which a run is recorded. `flow` comes before each look. */
    async function ticks(hours: number[], flow?: () => Promise<unknown>) {
      const recorded = [];
      for (const hour of hours) {
        await flow?.();
        if (await tick(hour, flow)) recorded.push(hour);
      }
      return recorded;
    }
    const reconfigure = (given: object) => shop.configure({ alerts, ...settingsOf(given) });
    return { ...shop, hook, write, tick, ticks, reconfigure };
  }

  test('tells of a misspelt path once', async () => {
    const shop = await scheduled({ t: { table: 'tt.parquet' } });
    await shop.write('t', 10);
    expect(await shop.ticks([0, 1, 100])).toEqual([0]);
    expect(shop.hook.requests[0]!.body.summary).toContain('tt.parquet');
    shop.reconfigure({ t: { table: 't.parquet' } });
    await shop.tick(101);
    expect(shop.hook.heard()).toEqual(['opened fail t', 'resolved fail t']);
  });

  test('tries again after an error that no pin shows the end of', async () => {
    const shop = await scheduled({ t: { table: 't.parquet', exclude: ['prise'] } });
    await shop.write('t', 10);
    await shop.tick(1000);
    shop.reconfigure({ t: { table: 't.parquet' } });
    expect(await shop.ticks([1000.01, 1000.1, 1001])).toEqual([1000.1]);
    expect(shop.hook.heard()).toEqual(['opened fail t', 'resolved fail t']);
  });

  test('judges freshness while nothing is written, with one run for each severity', async () => {
    const shop = await scheduled({ t: { table: 't.parquet', rules: { freshness: { warn: '2h', fail: '5h' } } } });
    await shop.write('t', 100);
    expect(await shop.ticks([0, 1, 3, 4, 6, 7, 500])).toEqual([0, 3, 6]);
    await shop.write('t', 101);
    await shop.tick(501);
    expect(shop.hook.heard()).toEqual(['opened warn t', 'escalated fail t', 'resolved fail t']);
    expect(shop.hook.requests[2]!.body.resolution).toBe('mended');
  });

  test('with no setting, tells where the tables stopped, and not of one that never changed', async () => {
    const shop = await scheduled({
      raw: { table: 'raw.parquet' },
      clean: { table: 'raw.parquet', dependsOn: ['raw'] },
      fixed: { table: 'fixed.parquet' },
    });
    await shop.write('fixed', 5);
    for (const day of [0, 1, 2, 3]) {
      await shop.write('raw', 100 + day);
      await shop.tick(day * 24);
    }
    expect(await shop.ticks([144, 170, 200])).toEqual([170]);
    expect(shop.hook.heard()).toEqual(['opened warn raw']);
    expect(shop.hook.requests[0]!.body.summary).toContain('the table has not changed for');

    await shop.accept('latest');
    expect(await shop.ticks([300, 900])).toEqual([]);
    expect(shop.hook.heard()).toEqual(['opened warn raw', 'resolved warn raw']);
  });

  test('checks a pipeline whose stream never settles: hourly, and when another table changes', async () => {
    const shop = await scheduled({
      stream: { table: 'stream.parquet' },
      batch: { table: 'batch.parquet', dependsOn: ['stream'] },
    });
    let rows = 1000;
    const flow = () => shop.write('stream', rows++);
    await Promise.all([flow(), shop.write('batch', 1000)]);
    expect(await shop.ticks([0, 0.5, 1, 1.1, 1.9, 2], flow)).toEqual([1, 2]);
    await flow();
    expect(await shop.tick(2.1, () => Promise.all([flow(), shop.write('batch', 1)]))).toBe(false);
    await shop.write('batch', 100);
    expect(await shop.ticks([2.2, 2.3], flow)).toEqual([2.2]);
    expect(shop.hook.heard()).toEqual(['opened fail batch']);
  });
});

describeIf(postgresUrl && kafkaBrokers, 'PostgreSQL and Kafka', 'a schedule, through Kafka', () => {
  test('tells of a missing table, a dropped column and a second change of that column', async () => {
    const hook = await newReceiver();
    const pipelines = { shop: { schedule: '* * * * * *', settle: '1s', nodes: { t: { table: 't.parquet' } } } };
    const alerts = [{ channel: 'webhook', url: hook.url }];
    const cwd = tempFolder({ 'driftline.yaml': JSON.stringify({ pipelines, alerts }) });
    const env = {
      DRIFTLINE_DATABASE_URL: await newPostgresDatabase(),
      DRIFTLINE_KAFKA_BROKERS: kafkaBrokers,
      DRIFTLINE_KAFKA_PREFIX: `test-${randomUUID()}.`,
      DRIFTLINE_KAFKA_PARTITIONS: '1',
    };
    const server = await serve({ cwd, env });
    await hook.received(1);
    for (const columns of ['*', 'id, price > 0 as price', 'id, price::varchar as price', 'id']) {
      const heard = hook.requests.length;
      await writeParquet(join(cwd, 't.parquet'), `select ${columns} from (${orders(10)})`);
      await hook.received(heard + 1);
    }
    rmSync(join(cwd, 't.parquet'));
    await hook.received(6);
    expect(await server.stop()).toBe(0);
    const kinds = ['opened', 'resolved', 'opened', 'updated', 'updated', 'updated'];
    expect(hook.heard()).toEqual(kinds.map((kind) => `${kind} fail t`));
  });
});
