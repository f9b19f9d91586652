import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { Kafka, logLevel } from 'kafkajs';
import { stringify } from 'yaml';
import { onServer, postgresUrl } from '../support/databases.js';
import { tempFolder } from '../support/folders.js';
import { describeIf, projectRoot } from '../support/needs.js';
import { writeParquet } from '../support/parquet.js';
import { orders } from '../support/project.js';
import { serve, until, type Server } from '../support/server.js';

const PIPELINES = 20;
/** Each pipeline's runs. They make two incidents that are mended, and one that stands. */
const TABLES = ['good', 'good', 'bad', 'bad', 'good', 'bad', 'good', 'good', 'bad', 'bad'];

describeIf(postgresUrl && process.env.TEST_KAFKA_BROKERS, 'PostgreSQL and Kafka', 'the service under faults', () => {
  // Servers of its own, since it stops them.
  const own = { TEST_SERVICES_DIR: tempFolder(), TEST_PORT_BASE: String(Number(process.env.TEST_PORT_BASE) + 50) };
  const services = async (...args: string[]) =>
    (await promisify(execFile)(join(projectRoot, 'test/services/services'), args, { env: { ...process.env, ...own } }))
      .stdout;

  const alerts: { id: string; body: any }[] = [];
  const receiver = createServer((request, response) => {
    json(request).then(
      (body) => {
        alerts.push({ id: String(request.headers['webhook-id']), body });
        // Slow enough for a kill to fall between delivering an alert and noting that.
        setTimeout(() => response.end(), 100);
      },
      () => response.destroy(),
    );
  });

  afterAll(async () => {
    receiver.close();
    await services('stop', 'kafka', 'postgres');
  });

  test('200 runs conclude exactly once, and every incident is delivered', async () => {
    await services('start', 'postgres', 'kafka');
    const addresses = await services('env', 'postgres', 'kafka');
    const [databaseUrl, brokers] = ['POSTGRES_URL', 'KAFKA_BROKERS'].map(
      (name) => new RegExp(`TEST_${name}=(\\S+)`).exec(addresses)![1]!,
    );
    await once(receiver.listen(0, '127.0.0.1'), 'listening');
    const cwd = tempFolder();
    const url = `http://127.0.0.1:${(receiver.address() as any).port}`;
    writeFileSync(join(cwd, 'driftline.yaml'), stringify({ alerts: [{ channel: 'webhook', url }] }));
    await writeParquet(join(cwd, 'good.parquet'), orders(1000));
    await writeParquet(join(cwd, 'bad.parquet'), orders(100));

    const place = { cwd, env: { DRIFTLINE_DATABASE_URL: databaseUrl, DRIFTLINE_KAFKA_BROKERS: brokers } };
    const roles = ['api', 'worker', 'worker', 'alerter'];
    const processes: Server[] = await Promise.all(roles.map((role) => serve(place, ['--role', role])));
    const kill = async (index: number) => {
      expect(await processes[index]!.stop('SIGKILL')).toBeNull();
      processes[index] = await serve(place, ['--role', roles[index]!]);
    };
    const restart = async (service: string) => {
      await services('stop', service);
      await sleep(3000);
      await services('start', service);
    };

    const acknowledged: string[] = [];
    async function send(count: number) {
      for (let sent = 0; sent < count; sent++) {
        const [pipeline, turn] = [`p${acknowledged.length % PIPELINES}`, Math.floor(acknowledged.length / PIPELINES)];
        const nodes = [
          { name: 'lookup', table: 'good.parquet' },
          { name: 'orders', table: `${TABLES[turn]}.parquet` },
        ];
        const run = {
          pipeline,
          id: String(turn),
          startedAt: new Date(Date.UTC(2026, 0, 1 + turn)).toISOString(),
          nodes,
        };
        await until(async () =>
          [200, 202].includes((await processes[0]!.call('/v1/runs', run).catch(() => undefined))?.status ?? 0),
        );
        acknowledged.push(`${pipeline}/${turn}`);
        await sleep(100);
      }
    }
    const count = async (query: string) =>
      (await onServer(`select count(*)::int as n from ${query}`, databaseUrl))[0].n;

    await send(45);
    await until(() => alerts.length > 0);
    const faults = [
      () => kill(3),
      () => kill(1),
      () => restart('kafka'),
      () => kill(2),
      () => restart('postgres'),
      () => kill(0),
      () => kill(3),
    ];
    for (const fault of faults) {
      const before = await count(`runs where status <> 'pending'`);
      await send(8);
      // Each fault meets a service that is at work.
      await until(async () => (await count(`runs where status <> 'pending'`)) > before);
      await Promise.all([fault(), send(12)]);
    }
    await send(PIPELINES * TABLES.length - acknowledged.length);
    await until(async () => (await count(`runs where status = 'pending'`)) + (await count('outbox')) === 0, 300_000);

    const stored = await onServer('select pipeline, id, status from runs', databaseUrl);
    const verdicts = acknowledged
      .map((label) => `${label} ${TABLES[Number(label.split('/')[1])] === 'bad' ? 'fail' : 'ok'}`)
      .sort();
    expect(verdicts).toHaveLength(200);
    expect(stored.map(({ pipeline, id, status }) => `${pipeline}/${id} ${status}`).sort()).toEqual(verdicts);

    // Kafka may hold an event twice, but then it is the same event.
    const events = new Map((await readTopic(brokers!, 'driftline.runs')).map((event) => [event.id, event.data]));
    expect([...events.values()].map(({ pipeline, id, status }) => `${pipeline}/${id} ${status}`).sort()).toEqual(
      verdicts,
    );

    const incidents = await onServer('select id, resolution from incidents', databaseUrl);
    const owed = incidents
      .flatMap(({ id, resolution }) => [`${id} opened`, ...(resolution ? [`${id} resolved`] : [])])
      .sort();
    expect(owed).toHaveLength(PIPELINES * 5);
    const told = () => new Map(alerts.map(({ id, body }) => [id, `${body.incidentId} ${body.type.split('.').at(-1)}`]));
    await until(() => told().size >= owed.length);
    expect([...told().values()].sort()).toEqual(owed);
    expect(await Promise.all(processes.map((running) => running.stop()))).toEqual([0, 0, 0, 0]);
  }, 600_000);
});

async function readTopic(brokers: string, topic: string) {
  const kafka = new Kafka({ brokers: [brokers], logLevel: logLevel.NOTHING });
  const [admin, consumer] = [kafka.admin(), kafka.consumer({ groupId: 'reader' })];
  const messages: any[] = [];
  try {
    await Promise.all([admin.connect(), consumer.connect()]);
    const total = (await admin.fetchTopicOffsets(topic)).reduce((sum, { high }) => sum + Number(high), 0);
    await consumer.subscribe({ topic, fromBeginning: true });
    await consumer.run({ eachMessage: async ({ message }) => void messages.push(JSON.parse(String(message.value))) });
    await until(() => messages.length >= total);
    return messages;
  } finally {
    await Promise.all([admin.disconnect(), consumer.disconnect()]);
  }
}
