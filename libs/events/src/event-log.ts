import type { Topic } from '#model';

/**
 * Takes one message's parsed JSON. Resolving acknowledges it; rejecting has it delivered again after a pause. Delivery
 * is at least once, so a handler is idempotent. `signal` aborts when the process shuts down.
 */
export type Handler = (message: unknown, signal: AbortSignal) => Promise<void>;

/** Carries the outbox's messages to their handlers: straight from the database, or through Kafka. */
export interface EventLog {
  /**
   * Shares a topic's messages among the processes that subscribe to it, one message at a time in each. It returns at
   * once, and keeps trying while the database or the brokers are away.
   */
  subscribe(topic: Topic, handler: Handler): void;
  /** The topics that this process has subscribed to. */
  readonly subscribed: ReadonlySet<Topic>;
  /** The same as `subscribe` for a topic that other programs write, by its whole name. Only Kafka has such topics. */
  subscribeExternal?(name: string, handler: Handler): void;
  /** How many messages wait, for each topic that Driftline itself consumes and, on Kafka, for the `external` one. */
  lag(external?: string): Promise<{ topic: string; messages: number }[]>;
  /** For each topic that this process reads, whether it keeps failing to get past a message or to fetch any. */
  stalled(): ReadonlyMap<string, boolean>;
  /** Aborts the running handlers, waits for them, and leaves their messages to be delivered again. */
  close(): Promise<void>;
}
