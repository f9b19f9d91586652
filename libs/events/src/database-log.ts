import type { Logger } from 'pino';
import { claimMessage, countMessages, deleteMessages, discardTopic, oldestUnclaimedMessage } from '#history';
import type { History, OutboxRecord } from '#history';
import { messageOf, TOPICS, type Topic } from '#model';
import { CONSUMED_TOPICS } from './consumed-topics.js';
import { deliver } from './deliver.js';
import type { EventLog, Handler } from './event-log.js';
import { Loops, RETRY_MS, whileBeating } from './loops.js';

const LEASE_MS = 10_000;
const RENEWAL_MS = 2500;

/** The outbox as a queue. A subscriber leases a message while it handles it, so a killed one's comes back. */
export class DatabaseLog implements EventLog {
  readonly subscribed = new Set<Topic>();
  private readonly loops: Loops;

  constructor(
    private readonly history: History,
    private readonly logger: Logger,
  ) {
    this.loops = new Loops(history.outbox, logger);
    this.loops.drain(`discard ${TOPICS.runs}`, () => this.discardRuns());
  }

  subscribe(topic: Topic, handler: Handler): void {
    this.subscribed.add(topic);
    const logger = this.logger.child({ topic });
    this.loops.drain(`read ${topic}`, async () => {
      const oldest = await this.history.read((db) => oldestUnclaimedMessage(db, topic, new Date()));
      if (oldest === null) return false;
      const claimed = await this.claim(oldest, LEASE_MS);
      if (claimed) await this.handle(claimed, handler, logger);
      return true;
    });
  }

  lag(): ReturnType<EventLog['lag']> {
    return Promise.all(
      CONSUMED_TOPICS.map(async (topic) => ({
        topic,
        messages: await this.history.read((db) => countMessages(db, topic)),
      })),
    );
  }

  /** A message that fails holds up no other. */
  stalled(): Map<string, boolean> {
    return new Map([...this.subscribed].map((topic) => [topic, false]));
  }

  close(): Promise<void> {
    return this.loops.close();
  }

  private async handle(claimed: OutboxRecord, handler: Handler, logger: Logger): Promise<void> {
    const { signal } = this.loops;
    let message = claimed;
    const renew = async (): Promise<void> => {
      try {
        message = (await this.claim(message, LEASE_MS)) ?? message;
      } catch (error) {
        logger.warn({ reason: messageOf(error) }, 'Cannot renew the lease of a message. It may be delivered twice.');
      }
    };
    const done = await whileBeating(RENEWAL_MS, renew, () => deliver(message.body, handler, signal, logger));
    if (done) await this.history.write((db) => deleteMessages(db, [message]));
    else await this.claim(message, signal.aborted ? 0 : RETRY_MS);
  }

  private claim(message: OutboxRecord, durationMs: number): Promise<OutboxRecord | null> {
    return this.history.write((db) => claimMessage(db, message, new Date(Date.now() + durationMs)));
  }

  /** Only Kafka has readers for this topic. Looking first spares an idle service a write each second. */
  private async discardRuns(): Promise<boolean> {
    if (await this.history.read((db) => oldestUnclaimedMessage(db, TOPICS.runs, new Date()))) {
      await this.history.write((db) => discardTopic(db, TOPICS.runs));
    }
    return false;
  }
}
