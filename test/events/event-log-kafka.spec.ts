import { execFile, execFileSync } from 'node:child_process';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { jest } from '@jest/globals';
import kafkajs, { type Admin, type KafkaMessage } from 'kafkajs';
import { lockPipeline, oldestOutboxMessage, publish } from '#history';
import { TOPICS } from '#model';
import { postgresUrl } from '../support/databases.js';
import { drained, groupOf, kafkaBrokers, newEventLogs, newKafka, until, withAdmin } from '../support/event-logs.js';
import { tempFolder } from '../support/folders.js';
import { describeIf, projectRoot } from '../support/needs.js';

const { TEST_KAFKA_TLS_BROKERS, TEST_KAFKA_SASL_BROKERS, TEST_KAFKA_CERT, TEST_KAFKA_KEY } = process.env;
const { TEST_OPENLINEAGE_PYTHON } = process.env;
const trusting = { TLS_CA_FILE: TEST_KAFKA_CERT };
const login = { ...trusting, SASL_MECHANISM: 'plain', SASL_USERNAME: 'driftline', SASL_PASSWORD: 'test-password' };

describeIf(kafkaBrokers, 'Kafka', 'the Kafka transport', () => {
  test('another program reads CloudEvents in order, past one that is too large', async () => {
    const { open, history, prefix, logged } = await newEventLogs('', kafkaBrokers);
    const drafts = Array.from({ length: 30 }, (_, index) => ({
      type: 'driftline.run.concluded' as const,
      subject: String(index),
      data: { summary: 'x'.repeat(index === 7 ? 2_000_000 : 100_000) } as never,
    }));
    await history.write(async (db) => {
      await lockPipeline(db, 'shop');
      await publish(db, { pipeline: 'shop' }, drafts);
    });
    await open({ PARTITIONS: '3', REPLICATION: '1' });
    await until(async () => (await history.read(oldestOutboxMessage)) === null);

    const topic = prefix + TOPICS.runs;
    const read: KafkaMessage[] = [];
    const consumer = newKafka().consumer({ groupId: prefix, maxWaitTimeInMs: 100 });
    await consumer.subscribe({ topic, fromBeginning: true });
    await consumer.run({ eachMessage: async ({ message }) => void read.push(message) });
    await until(() => read.length >= 29);
    await consumer.disconnect();
    expect(read.map(({ value }) => JSON.parse(String(value)).subject)).toEqual(
      drafts.map(({ subject }) => subject).filter((subject) => subject !== '7'),
    );
    expect(String(read[0]!.key)).toBe('shop');
    expect(String(read[0]!.headers!['content-type'])).toBe('application/cloudevents+json; charset=UTF-8');
    expect(await withAdmin((admin) => admin.fetchTopicOffsets(topic))).toHaveLength(3);
    expect(logged()).toContain('Dropped a message as too large');
  });

  test('a topic that takes less than a batch still gets every message, in order', async () => {
    const { open, send, listen, seen, prefix } = await newEventLogs('', kafkaBrokers);
    const configEntries = [{ name: 'max.message.bytes', value: '2000' }];
    const topics = [{ topic: prefix + TOPICS.diffs, numPartitions: 1, configEntries }];
    await withAdmin((admin) => admin.createTopics({ topics, waitForLeaders: false }));
    const ids = Array.from({ length: 100 }, (_, index) => `task ${index}`);
    await send(...ids);
    listen(await open());
    await until(() => seen.length >= ids.length);
    expect(seen).toEqual(ids);
  });

  /** Large enough for several blocks of each codec. */
  const LARGE = Array.from({ length: 3 }, (_, n) => ({ n, ids: Array.from({ length: 40_000 }, (_, id) => id * n) }));

  async function newExternal(codec: string) {
    const logs = await newEventLogs('', kafkaBrokers);
    const topic = `${logs.prefix}external`;
    const topics = [{ topic, numPartitions: 2, configEntries: [{ name: 'compression.type', value: codec }] }];
    await withAdmin((admin) => admin.createTopics({ topics, waitForLeaders: false }));
    await until(() => withAdmin((admin) => admin.fetchTopicOffsets(topic)).catch(() => undefined));
    const log = await logs.open();
    const lag = async () => (await log.lag(topic)).find((each) => each.topic === topic)!.messages;
    // Driftline's own topics have no leader in their first moments.
    await until(() =>
      withAdmin(async (admin) => {
        for (const own of Object.values(TOPICS)) await admin.fetchTopicOffsets(logs.prefix + own);
        return true;
      }).catch(() => false),
    );
    const produce = async (messages: { partition: number; value: string }[]) => {
      const producer = newKafka().producer();
      await producer.connect();
      await producer.send({ topic, messages });
      await producer.disconnect();
    };
    const expectToRead = async (messages: unknown[]) => {
      expect(await lag()).toBe(messages.length);
      const read: unknown[] = [];
      log.subscribeExternal!(topic, async (message) => void read.push(message));
      await until(async () => (await lag()) === 0);
      expect(JSON.stringify(read)).toBe(JSON.stringify(messages));
    };
    return { ...logs, topic, log, lag, produce, expectToRead };
  }

  // The broker compresses with the classes that Java's producer uses.
  test.each(['snappy', 'lz4', 'zstd'])('reads %s as Java writes it', async (codec) => {
    const { produce, expectToRead } = await newExternal(codec);
    await produce(LARGE.map((message) => ({ partition: 0, value: JSON.stringify(message) })));
    await expectToRead(LARGE);
  });

  describeIf(TEST_OPENLINEAGE_PYTHON, "OpenLineage's client", 'librdkafka', () => {
    const PRODUCE = `
import sys, confluent_kafka
brokers, topic, codec = sys.argv[1:]
producer = confluent_kafka.Producer({'bootstrap.servers': brokers, 'compression.type': codec})
for line in sys.stdin: producer.produce(topic, line, partition=0)
sys.exit(producer.flush(20))`;

    test.each(['snappy', 'lz4', 'zstd'])('%s is read', async (codec) => {
      const { topic, expectToRead } = await newExternal('producer');
      const input = LARGE.map((message) => JSON.stringify(message)).join('\n');
      execFileSync(TEST_OPENLINEAGE_PYTHON!, ['-c', PRODUCE, kafkaBrokers!, topic, codec], { input });
      await expectToRead(LARGE);
    });
  });

  test('a message that keeps failing is a stall until it passes, and other partitions go on', async () => {
    const { log, topic, produce, lag, logged } = await newExternal('producer');
    await produce([0, 1].map((partition) => ({ partition, value: String(partition) })));
    let isBroken = true;
    log.subscribeExternal!(topic, async (message) => {
      if (isBroken && message === 0) throw new Error('cannot store it');
    });
    await until(() => log.stalled().get(topic));
    expect(await lag()).toBe(1);
    expect(logged()).toMatch(/cannot store it.*Reading has stalled/s);
    isBroken = false;
    await until(() => !log.stalled().get(topic));
    expect(await lag()).toBe(0);
  });

  test('a topic that cannot be joined is a stall', async () => {
    const log = await (await newEventLogs('', kafkaBrokers)).open();
    log.subscribeExternal!('no such name', async () => undefined);
    await until(() => log.stalled().get('no such name'));
    expect([...log.stalled()]).toEqual([['no such name', true]]);
  });

  test('no message is lost when one broker takes its share of a batch, and another hands over to it', async () => {
    const { open, send, history, prefix } = await newEventLogs('', kafkaBrokers);
    const { prototype: cluster } = createRequire(import.meta.url)('kafkajs/src/cluster/index.js');
    const { findBroker, findLeaderForPartitions } = cluster;
    // The one broker poses as two. The second leads partition 0 until it is first written to.
    let hasHandedOver = false;
    const second = {
      nodeId: 99,
      async produce() {
        await until(async () => (await withAdmin(countTasks)) > 0);
        hasHandedOver = true;
        throw new kafkajs.KafkaJSProtocolError(Object.assign(new Error('not the leader'), { retriable: true }));
      },
    };
    const countTasks = async (admin: Admin) =>
      (await admin.fetchTopicOffsets(prefix + TOPICS.diffs)).reduce((sum, { high }) => sum + Number(high), 0);
    await send('a', 'b', 'c', 'd');
    const spies = [
      jest.spyOn(cluster, 'findLeaderForPartitions').mockImplementation(function (this: unknown, ...args: any[]) {
        const leaders = findLeaderForPartitions.apply(this, args);
        // Only the producer names partitions as text.
        if (hasHandedOver || typeof args[1][0] !== 'string') return leaders;
        return { [Object.keys(leaders)[0]!]: [1, 2, 3], [second.nodeId]: [0] };
      }),
      jest.spyOn(cluster, 'findBroker').mockImplementation(async function (this: unknown, wanted: any) {
        return Number(wanted.nodeId) === second.nodeId ? second : findBroker.call(this, wanted);
      }),
    ];
    try {
      await open();
      await until(async () => (await history.read(oldestOutboxMessage)) === null);
    } finally {
      for (const spy of spies) spy.mockRestore();
    }
    expect(hasHandedOver).toBe(true);
    // Three went to the first broker, and then all four.
    expect(await withAdmin(countTasks)).toBe(7);
  });

  test('a handler keeps its message through a rebalance that outlasts the session timeout', async () => {
    const { open, send, listen, seen, prefix } = await newEventLogs('', kafkaBrokers);
    const [first, second, third] = [await open(), await open(), await open()];
    // A member that joins and never speaks again: the broker's clock tells when a session timeout has passed.
    const witness = newKafka().consumer({ groupId: `${prefix}witness`, sessionTimeout: 13_000, maxWaitTimeInMs: 100 });
    let timedOut = false;
    listen(first, () => until(() => timedOut));
    await send('long');
    await until(() => seen.length === 1);
    listen(second);
    listen(third);
    await until(async () => (await groupOf(prefix)) === 'PreparingRebalance with 3');
    await witness.subscribe({ topic: prefix + TOPICS.diffs, fromBeginning: true });
    await witness.run({ eachMessage: () => until(() => timedOut) });
    await until(
      async () => (await withAdmin((admin) => admin.describeGroups([`${prefix}witness`]))).groups[0]!.state === 'Empty',
    );
    // It is still waiting to join, which must not keep it from closing.
    await third.close();
    expect(await groupOf(prefix)).toMatch(/^PreparingRebalance/);
    timedOut = true;
    await witness.disconnect();
    await drained(second);
    expect(seen).toEqual(['long']);
  });

  test.each([
    [
      'a client certificate',
      TEST_KAFKA_TLS_BROKERS,
      { ...trusting, TLS_CERT_FILE: TEST_KAFKA_CERT, TLS_KEY_FILE: TEST_KAFKA_KEY },
    ],
    ['PLAIN', TEST_KAFKA_SASL_BROKERS, login],
    ['SCRAM-SHA-256', TEST_KAFKA_SASL_BROKERS, { ...login, SASL_MECHANISM: 'SCRAM-SHA-256' }],
    ['SCRAM-SHA-512', TEST_KAFKA_SASL_BROKERS, { ...login, SASL_MECHANISM: 'scram-sha-512' }],
  ])('delivers over TLS with %s', async (_, brokers, variables) => {
    const { open, send, listen, seen } = await newEventLogs('', brokers);
    listen(await open(variables));
    await send('a');
    await until(() => seen.length > 0);
    expect(seen).toEqual(['a']);
  });

  test.each([
    ['a wrong password', { ...login, SASL_PASSWORD: 'wrong-password' }, 'Authentication failed'],
    ['an unknown authority', { ...login, TLS: 'true', TLS_CA_FILE: '' }, 'self-signed certificate'],
  ])('%s is logged without the password, and the outbox keeps its messages', async (_, variables, reason) => {
    const { open, send, logged, history } = await newEventLogs('', TEST_KAFKA_SASL_BROKERS);
    await send('a');
    await open(variables);
    await until(logged);
    expect(logged()).toContain(reason);
    expect(logged()).not.toContain(variables.SASL_PASSWORD);
    expect(await history.read(oldestOutboxMessage)).not.toBeNull();
  });
});

describeIf(kafkaBrokers && postgresUrl, 'Kafka and PostgreSQL', 'servers of its own', () => {
  const base = Number(process.env.TEST_PORT_BASE) + 80;
  const brokers = `127.0.0.1:${base + 10}`;
  const folder = tempFolder();
  const env = { ...process.env, TEST_SERVICES_DIR: folder, TEST_PORT_BASE: String(base) };
  const services = (...args: string[]) =>
    promisify(execFile)(join(projectRoot, 'test/services/services'), args, { env });

  afterAll(() => services('stop', 'kafka', 'postgres'));

  test('the log opens without its brokers, and goes on after both servers crash', async () => {
    await services('start', 'postgres');
    const url = `postgres://postgres@127.0.0.1:${base}/postgres`;
    const { open, send, listen, seen, logged } = await newEventLogs(url, brokers);
    const log = await open();
    listen(log);
    await send('before');
    await expect(log.lag()).rejects.toThrow('ECONNREFUSED');
    await services('start', 'kafka');
    await drained(log);

    await services('stop', 'kafka');
    await send('during');
    await services('stop', 'postgres');
    await services('start', 'kafka', 'postgres');
    await send('after');
    await drained(log);
    expect(new Set(seen)).toEqual(new Set(['before', 'during', 'after']));
    expect(logged()).toContain('Able to send the outbox to Kafka again.');
  });

  test('a user who may not create topics is told which to create, and works once they exist', async () => {
    await services('start', 'kafka');
    const { open, send, listen, seen, logged, prefix } = await newEventLogs('', `127.0.0.1:${base + 13}`);
    const { AclResourceTypes: resources, AclOperationTypes: operations } = kafkajs;
    const acl = [
      [resources.TOPIC, operations.READ],
      [resources.TOPIC, operations.WRITE],
      [resources.GROUP, operations.READ],
    ].map(([resourceType, operation]) => ({
      resourceType: resourceType as number,
      operation: operation as number,
      resourceName: prefix,
      resourcePatternType: kafkajs.ResourcePatternTypes.PREFIXED,
      principal: 'User:limited',
      host: '*',
      permissionType: kafkajs.AclPermissionTypes.ALLOW,
    }));
    await withAdmin((admin) => admin.createAcls({ acl }), brokers);
    listen(await open({ ...login, SASL_USERNAME: 'limited', TLS_CA_FILE: join(folder, 'kafka/cert.pem') }));
    await send('a');
    await until(logged);
    expect(logged()).toMatch(/Cannot create the topics .*TOPIC_AUTHORIZATION_FAILED/);
    const topics = Object.values(TOPICS).map((topic) => ({ topic: prefix + topic }));
    await withAdmin((admin) => admin.createTopics({ topics, waitForLeaders: false }), brokers);
    await until(() => seen.length > 0);
    expect(seen).toEqual(['a']);
  });
});
