import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { pino } from 'pino';
import { pruneHistory } from '#retention';
import { sweepLineage, takeLineageEvent } from '#pipeline';
import { nodesOf } from '#history';
import { LineageEvent } from '#ingest';
import { describeDatabases, newPostgresDatabase, postgresUrl } from '../support/databases.js';
import { kafkaBrokers, newKafka, withAdmin } from '../support/event-logs.js';
import { tempFolder } from '../support/folders.js';
import { dagRun, lineageEvent as event } from '../support/lineage-events.js';
import { describeIf, projectRoot } from '../support/needs.js';
import { newProject } from '../support/project.js';
import { serve, until, type Server } from '../support/server.js';

const ORDERS = 'id\n1\n2\n';

describeDatabases('OpenLineage events in the history', (newDatabaseUrl) => {
  async function newService() {
    const project = await newProject(await newDatabaseUrl());
    writeFileSync(join(project.folder, 'orders.csv'), ORDERS);
    const context = await project.context();
    const at = (minute: number) => new Date(Date.UTC(2026, 11, 1, 0, minute));
    const query = (sql: string): Promise<any[]> => project.history.read((db) => db.query(sql));
    return {
      query,
      send: (sent: object, minute = 0) =>
        takeLineageEvent(context, LineageEvent.parse(sent), { now: at(minute), inOrder: true }),
      sweep: (minute: number) => sweepLineage(context, at(minute), pino({ enabled: false })),
      prune: (minute: number) => pruneHistory(context, at(minute)),
      runs: async () => (await query('select id from runs order by id')).map(({ id }) => id),
      nodes: async (id: string) => {
        const run = await project.find(id);
        return (await project.history.read((db) => nodesOf(db, run))).map(({ name }) => name).sort();
      },
    };
  }
  const RUN = [
    event('START', 0, 'shop#1'),
    event('START', 1, 'load#1', { parent: 'shop#1', inputs: ['raw'], sql: "connect 'db://me:hunter2@host'" }),
    event('COMPLETE', 2, 'load#1', { parent: 'shop#1', outputs: ['orders.csv'] }),
    event('COMPLETE', 3, 'shop#1'),
  ];

  test.each(['0123', '3210', '3021', '30312', '00112233', '2301'])('the order %s makes one run', async (order) => {
    const { send, sweep, runs, nodes } = await newService();
    for (const index of order) await send(RUN[Number(index)]!);
    await Promise.all([sweep(1), sweep(1)]);
    await Promise.all([...RUN, event('RUNNING', 2, 'load#1', { parent: 'shop#1' })].map((sent) => send(sent, 2)));
    await sweep(2000);
    expect(await runs()).toEqual(['shop#1']);
    expect(await nodes('shop#1')).toEqual(['file:orders.csv', 'file:raw']);
  });

  test('a run is taken with its last event, no secret is kept, and old events go', async () => {
    const { send, prune, runs, query } = await newService();
    for (const sent of RUN) await send(sent);
    expect(await runs()).toEqual(['shop#1']);
    const kept = JSON.stringify(await query('select * from lineage_events'));
    expect(kept).toContain('db://me:');
    expect(kept).not.toContain('hunter2');
    await prune(8 * 24 * 60);
    expect(await query('select * from lineage_events')).toEqual([]);
  });

  test('jobs whose parent sends nothing are taken after an hour, and so are later ones', async () => {
    const { send, sweep, runs } = await newService();
    await send(RUN[2]!);
    await sweep(59);
    expect(await runs()).toEqual([]);
    await sweep(60);
    await send(event('COMPLETE', 9000, 'late#1', { parent: 'shop#1', outputs: ['other'] }), 150);
    await sweep(210);
    expect(await runs()).toEqual(['shop#1', expect.stringMatching(/^shop#1\+\w{8}$/)]);
  });

  test('jobs that name each other as parent do not stop the sweep', async () => {
    const { send, sweep, query } = await newService();
    await send(event('COMPLETE', 1, 'a#1', { parent: 'b#1', outputs: ['a'] }));
    await send(event('COMPLETE', 1, 'b#1', { parent: 'a#1', outputs: ['b'] }));
    await sweep(2000);
    expect(await query('select id from lineage_events where "dueAt" is not null')).toEqual([]);
  });
});

const python = process.env.TEST_OPENLINEAGE_PYTHON;

describeIf(python && postgresUrl && kafkaBrokers, "OpenLineage's client, PostgreSQL and Kafka", 'the service', () => {
  const prefix = `test-${randomUUID()}.`;
  const topic = `lineage-${randomUUID()}`;
  const cwd = tempFolder({ 'orders.csv': ORDERS, 'driftline.yaml': '{}' });
  let server: Server;

  beforeAll(async () => {
    const env = {
      DRIFTLINE_DATABASE_URL: await newPostgresDatabase(),
      DRIFTLINE_KAFKA_BROKERS: kafkaBrokers,
      DRIFTLINE_KAFKA_PREFIX: prefix,
      DRIFTLINE_KAFKA_PARTITIONS: '2',
      DRIFTLINE_LINEAGE_TOPIC: topic,
    };
    // The topic has three old runs before Driftline first reads it, the newest in the first partition.
    await withAdmin((admin) => admin.createTopics({ topics: [{ topic, numPartitions: 2 }], waitForLeaders: false }));
    await until(() => withAdmin((admin) => admin.fetchTopicOffsets(topic)).catch(() => undefined));
    const messages = [3, 2, 1].flatMap((day) =>
      dagRun(`old#${day}`, (day - 400) * 86_400, ['orders.csv']).map((sent) => ({
        partition: day === 3 ? 0 : 1,
        value: JSON.stringify(sent),
      })),
    );
    const producer = newKafka().producer();
    await producer.connect();
    await producer.send({ topic, messages });
    await producer.disconnect();
    server = await serve({ cwd, env });
  });

  test("of the runs that the topic already had, only the newest has today's rows", async () => {
    await until(async () => {
      const { json } = await server.call('/v1/pipelines/old/runs');
      return json.items?.filter(({ status }: any) => status !== 'pending').length === 3;
    });
    const { json } = await server.call(`/v1/pipelines/old/nodes/${encodeURIComponent('file:orders.csv')}/metrics/rows`);
    expect(json.items.filter(({ value }: any) => value !== null)).toMatchObject([{ runId: 'old#3', value: 2 }]);
  });

  afterAll(async () => {
    await server.stop();
    await withAdmin(async (admin) => {
      const topics = (await admin.listTopics()).filter((name) => name === topic || name.startsWith(prefix));
      await admin.deleteTopics({ topics });
    });
  });

  async function concluded(pipeline: string, transport: object) {
    const script = join(projectRoot, 'test/support/send-lineage.py');
    const table = join(cwd, 'orders.csv');
    const { stdout } = await promisify(execFile)(python!, [script, JSON.stringify(transport), pipeline, table]);
    const report = await until(async () => {
      const { status, json } = await server.call(`/v1/pipelines/${pipeline}/runs/${stdout.trim()}`);
      return status === 200 && json.status !== 'pending' && json;
    });
    const rows = await server.call(
      `/v1/pipelines/${pipeline}/nodes/${encodeURIComponent(`file:${table}`)}/metrics/rows`,
    );
    return { nodes: report.nodes.length, rows: rows.json.items.map(({ value }: any) => value) };
  }

  test("concludes a run that OpenLineage's client sends over HTTP, compressed", async () => {
    const transport = { type: 'http', url: server.url, compression: 'gzip' };
    expect(await concluded('by_http', transport)).toEqual({ nodes: 2, rows: [2] });
  });

  test("concludes a run that OpenLineage's client sends over Kafka, past bad messages", async () => {
    await until(() => withAdmin((admin) => admin.fetchTopicOffsets(topic)).catch(() => undefined));
    const producer = newKafka().producer();
    await producer.connect();
    const messages = [0, 1].flatMap((partition) => ['{', '{"run":1}'].map((value) => ({ partition, value })));
    await producer.send({ topic, messages });
    await producer.disconnect();
    const transport = {
      type: 'kafka',
      topic,
      config: { 'bootstrap.servers': kafkaBrokers, 'compression.type': 'snappy' },
    };
    expect(await concluded('by_kafka', transport)).toEqual({ nodes: 2, rows: [2] });
    expect(server.logs.join('\n')).toContain('no OpenLineage event');
    const metrics = await (await fetch(`${server.url}/metrics`)).text();
    expect(metrics).toContain(`driftline_queue_lag_messages{topic="${topic}"} 0`);
    expect(metrics).toContain(`driftline_consumer_stalled{topic="${topic}"} 0`);
  });

  test('refuses an output beyond the roots alike, whether it exists or not', async () => {
    const outside = tempFolder({ 'there.csv': ORDERS });
    for (const name of ['there.csv', 'missing.csv']) {
      const sent = event('COMPLETE', 1, `stray#${name}`, { outputs: [join(outside, name)] });
      expect(await server.call('/api/v1/lineage', sent)).toMatchObject({
        status: 403,
        json: { code: 'outside_roots' },
      });
    }
  });

  const valid = event('COMPLETE', 1, 'odd#1');
  test.each([
    ['a list', [], 400],
    ['no time', { ...valid, eventTime: 'soon' }, 400],
    ['a year past 9999', { ...valid, eventTime: '9999-12-31T23:59:59-10:00' }, 400],
    ['a run with no job', { ...valid, job: null }, 400],
    ['an endless name', event('COMPLETE', 1, 'odd#2', { outputs: ['x'.repeat(500)] }), 400],
    ['a name too long for a file', event('COMPLETE', 1, 'odd#3', { outputs: ['x'.repeat(300)] }), 200],
    ['a path below a file', event('COMPLETE', 1, 'odd#4', { outputs: ['orders.csv/x.csv'] }), 200],
    ['facets of another shape', { ...valid, run: { runId: 'odd#5', facets: { parent: 7 } } }, 200],
    ['a dataset event', { eventTime: valid.eventTime, dataset: { namespace: 'a', name: 'b' } }, 200],
  ])('answers %s', async (_, body, status) => {
    expect((await server.call('/api/v1/lineage', body)).status).toBe(status);
  });
});
