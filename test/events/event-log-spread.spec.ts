import { oldestOutboxMessage } from '#history';
import { TOPICS } from '#model';
import { kafkaBrokers, newEventLogs, until, withAdmin } from '../support/event-logs.js';
import { describeIf } from '../support/needs.js';

describeIf(kafkaBrokers, 'Kafka', 'tasks on Kafka', () => {
  test('are dealt evenly over the partitions', async () => {
    const { history, open, send, prefix } = await newEventLogs('', kafkaBrokers);
    await send(...Array.from({ length: 200 }, (_, index) => `task ${index}`));
    await open();
    await until(async () => (await history.read(oldestOutboxMessage)) === null);
    const offsets = await withAdmin((admin) => admin.fetchTopicOffsets(prefix + TOPICS.diffs));
    expect(offsets.map(({ high }) => Number(high))).toEqual([50, 50, 50, 50]);
  });
});
