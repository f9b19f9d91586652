import { once } from 'node:events';
import { lockPipeline, oldestOutboxMessage, Outbox, publish } from '#history';
import { TOPICS } from '#model';
import { describeDatabases } from '../support/databases.js';
import { drained, groupOf, kafkaBrokers, newEventLogs, until, waiting } from '../support/event-logs.js';
import { describeIf } from '../support/needs.js';

const suite = (brokers?: string) => (newDatabaseUrl: () => Promise<string>) => {
  const setUp = async () => newEventLogs(await newDatabaseUrl(), brokers);

  test('messages wait for a subscriber, and are counted until it has taken them', async () => {
    const { open, send, listen, seen, history } = await setUp();
    await send('a', 'b', 'c');
    expect(await history.read(oldestOutboxMessage)).toMatch(/^\d{4}-.*Z$/);
    const log = await open();
    await until(async () => (await waiting(log)) === 3);
    listen(log);
    await drained(log);
    expect(seen.toSorted()).toEqual(['a', 'b', 'c']);
    expect(await history.read(oldestOutboxMessage)).toBeNull();
  });

  test('two subscribers work side by side, and no message goes to both', async () => {
    const { open, send, listen, seen, prefix } = await setUp();
    const logs = [await open(), await open()];
    const busy = new Set();
    for (const log of logs) listen(log, () => until(() => busy.add(log).size === 2));
    if (brokers) await until(async () => (await groupOf(prefix)) === 'Stable with 2');
    const ids = Array.from({ length: 40 }, (_, index) => `task-${index}`);
    await send(...ids);
    await drained(logs[0]!);
    expect(seen.toSorted()).toEqual(ids.toSorted());
  });

  test('a rejected message comes back, and others pass it', async () => {
    const { open, send, listen, seen, logged } = await setUp();
    const log = await open();
    let passed = false;
    listen(log, async (id) => {
      if (id !== 'a') passed = true;
      else if (!passed) throw new Error('not yet');
    });
    await send('a');
    await until(() => seen.length > 0);
    await send('b', 'c', 'd', 'e');
    await drained(log);
    expect(seen.filter((id) => id !== 'a').toSorted()).toEqual(['b', 'c', 'd', 'e']);
    expect(seen.lastIndexOf('a')).toBeGreaterThan(1);
    expect(logged()).toContain('not yet');
  });

  test('a message that is not JSON is logged, without its content, and skipped', async () => {
    const { open, send, listen, seen, logged, history } = await setUp();
    const broken = { topic: TOPICS.diffs, key: 'a', body: 'private', createdAt: new Date().toISOString() };
    await history.write((db) => db.insert(Outbox, broken));
    await send('a');
    const log = await open();
    listen(log);
    await drained(log);
    expect(seen).toEqual(['a']);
    expect(logged()).toContain('not JSON');
    expect(logged()).not.toContain('private');
  });

  test('closing aborts the handler, waits for it, and leaves its message to another', async () => {
    const { open, send, listen, seen } = await setUp();
    const first = await open();
    listen(first, async (_, signal) => {
      await once(signal, 'abort');
      seen.push('aborted');
      signal.throwIfAborted();
    });
    await send('a');
    await until(() => seen.length === 1);
    await first.close();
    expect(seen).toEqual(['a', 'aborted']);
    const second = await open();
    listen(second);
    await drained(second);
    expect(seen).toEqual(['a', 'aborted', 'a']);
  });

  test('run events leave the outbox though nothing subscribes to them', async () => {
    const { open, history } = await setUp();
    await history.write(async (db) => {
      await lockPipeline(db, 'shop');
      await publish(db, { pipeline: 'shop' }, [{ type: 'driftline.run.concluded', subject: '1', data: {} as never }]);
    });
    const log = await open();
    await until(async () => (await history.read(oldestOutboxMessage)) === null);
    expect(await waiting(log)).toBe(0);
  });
};

describeDatabases('events from the database', suite());
describeIf(kafkaBrokers, 'Kafka', 'events through Kafka', () => describeDatabases('the outbox', suite(kafkaBrokers)));

describeDatabases('leases', (newDatabaseUrl) => {
  test("a dead subscriber's message comes back, and a live one's lease is renewed", async () => {
    const { open, send, listen, seen, history } = await newEventLogs(await newDatabaseUrl());
    const leaseOf = async (key: string) => (await history.read((db) => db.findOneBy(Outbox, { key })))!.claimedUntil!;
    await send('held', 'lapsed');
    await history.write(async (db) => {
      await db.update(Outbox, { key: 'held' }, { claimedUntil: '9999-01-01T00:00:00.000Z' });
      await db.update(Outbox, { key: 'lapsed' }, { claimedUntil: '2000-01-01T00:00:00.000Z' });
    });
    const log = await open();
    listen(log, async (id) => {
      const first = await leaseOf(id);
      await until(async () => (await leaseOf(id)) > first);
    });
    await until(async () => (await waiting(log)) === 1);
    expect(seen).toEqual(['lapsed']);
  });
});
