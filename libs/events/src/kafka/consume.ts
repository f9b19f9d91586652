import { addAbortListener } from 'node:events';
import type { EachBatchPayload } from 'kafkajs';
import type { Logger } from 'pino';
import { deliver } from '../deliver.js';
import type { Handler } from '../event-log.js';
import { RETRY_MS, whileBeating } from '../loops.js';
import type { Link } from './link.js';
import type { Stall } from './stalls.js';
import { ensureTopics, type Source } from './topics.js';

const SESSION_TIMEOUT_MS = 10_000;
const HEARTBEAT_MS = 2500;
/** How long a rebalance waits for a member that is alive and still in its handler. */
const REBALANCE_TIMEOUT_MS = 3_600_000;
/** An idle consumer heartbeats, resumes a partition and stops only between fetches. */
const FETCH_WAIT_MS = 2500;

export interface Subscription extends Source {
  handler: Handler;
  signal: AbortSignal;
  logger: Logger;
  stall: Stall;
}

/** Takes part in the topic's group until the signal aborts. Rejects when the link fails. */
export async function consume(link: Link, subscription: Subscription, onJoin: () => void): Promise<void> {
  const { topic, groupId, signal } = subscription;
  await ensureTopics(link, [topic]);
  const consumer = link.kafka.consumer({
    groupId,
    sessionTimeout: SESSION_TIMEOUT_MS,
    heartbeatInterval: HEARTBEAT_MS,
    rebalanceTimeout: REBALANCE_TIMEOUT_MS,
    maxWaitTimeInMs: FETCH_WAIT_MS,
    allowAutoTopicCreation: false,
    retry: { retries: 4, restartOnFailure: async () => false },
  });
  let end: (failure?: Error) => void;
  const ended = new Promise<Error | undefined>((resolve) => (end = resolve));
  consumer.on(consumer.events.CRASH, ({ payload }) => end(payload.error));
  consumer.on(consumer.events.GROUP_JOIN, onJoin);
  await consumer.connect();
  await consumer.subscribe({ topic, fromBeginning: true });
  await consumer.run({
    eachBatchAutoResolve: false,
    autoCommitThreshold: 1,
    eachBatch: (batch) => handleBatch(batch, subscription),
  });
  const listener = addAbortListener(signal, () => end());
  const failure = await ended;
  listener[Symbol.dispose]();
  if (failure) throw failure;
  // This waits for the handler, and then leaves the group, so that the others take over at once.
  await consumer.disconnect();
}

async function handleBatch(payload: EachBatchPayload, { handler, signal, logger, stall }: Subscription): Promise<void> {
  const { partition, messages } = payload.batch;
  // During a rebalance a heartbeat is answered with an error, but still keeps the membership.
  const beat = (): Promise<void> => payload.heartbeat().catch(() => undefined);
  for (const { offset, value } of messages) {
    if (signal.aborted || !payload.isRunning()) return;
    // Here the error is wanted: it makes kafkajs join again before any more work is begun.
    await payload.heartbeat();
    const done = await whileBeating(HEARTBEAT_MS, beat, () =>
      deliver(String(value ?? ''), handler, signal, logger.child({ partition, offset })),
    );
    if (!done) {
      stall.failed(partition);
      // The partition is fetched again from this message once it resumes. The others go on meanwhile.
      const resume = payload.pause();
      setTimeout(resume, RETRY_MS).unref();
      return;
    }
    payload.resolveOffset(offset);
    await payload.commitOffsetsIfNecessary();
    stall.advanced(partition);
  }
}
