import type { Logger } from 'pino';
import { countMessages, type History } from '#history';
import type { Topic } from '#model';
import { CONSUMED_TOPICS } from '../consumed-topics.js';
import type { EventLog, Handler } from '../event-log.js';
import { Loops } from '../loops.js';
import { consume } from './consume.js';
import { Link } from './link.js';
import { Relay, RELAY_POLL_MS } from './relay.js';
import type { KafkaSettings } from './settings.js';
import { Stall } from './stalls.js';
import { externalSource, groupLag, ownSource, type Source } from './topics.js';

const LAG_TIMEOUT_MS = 2500;

/** The outbox, relayed to Kafka and read from there by consumer groups. */
export class KafkaLog implements EventLog {
  readonly subscribed = new Set<Topic>();
  private readonly stalls = new Map<string, Stall>();
  private readonly loops: Loops;
  private readonly relay: Relay;

  constructor(
    private readonly history: History,
    private readonly settings: KafkaSettings,
    private readonly logger: Logger,
  ) {
    this.loops = new Loops(history.outbox, logger);
    this.relay = new Relay(history, settings, logger, this.loops.signal);
    this.loops.drain('send the outbox to Kafka', () => this.relay.step(), RELAY_POLL_MS);
  }

  subscribe(topic: Topic, handler: Handler): void {
    this.subscribed.add(topic);
    this.join(topic, ownSource(this.settings, topic), handler);
  }

  subscribeExternal(name: string, handler: Handler): void {
    this.join(name, externalSource(this.settings, name), handler);
  }

  /** Counts the messages that are still in the outbox too. Rejects while the brokers are away. */
  lag(external?: string): ReturnType<EventLog['lag']> {
    return this.withLink(AbortSignal.timeout(LAG_TIMEOUT_MS), (link) =>
      link.withAdmin(async (admin) => {
        const lags = [];
        for (const topic of CONSUMED_TOPICS) {
          const unsent = await this.history.read((db) => countMessages(db, topic));
          lags.push({ topic, messages: unsent + (await groupLag(admin, ownSource(this.settings, topic))) });
        }
        if (external !== undefined)
          lags.push({ topic: external, messages: await groupLag(admin, externalSource(this.settings, external)) });
        return lags;
      }),
    );
  }

  stalled(): Map<string, boolean> {
    return new Map([...this.stalls].map(([topic, stall]) => [topic, stall.holds()]));
  }

  async close(): Promise<void> {
    await this.loops.close();
    this.relay.disconnect();
  }

  private join(label: string, source: Source, handler: Handler): void {
    const { signal } = this.loops;
    const logger = this.logger.child({ topic: label });
    const stall = new Stall(logger);
    this.stalls.set(label, stall);
    this.loops.repeat(`read ${label} from Kafka`, async (working) => {
      try {
        await this.withLink(signal, (link) => consume(link, { ...source, handler, signal, logger, stall }, working));
      } catch (error) {
        stall.failed('all');
        throw error;
      }
    });
  }

  private async withLink<T>(signal: AbortSignal, work: (link: Link) => Promise<T>): Promise<T> {
    const link = new Link(this.settings, signal);
    try {
      return await work(link);
    } finally {
      link.close();
    }
  }
}
