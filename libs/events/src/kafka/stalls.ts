import type { Logger } from 'pino';

const FAILURES_OF_A_STALL = 5;
/** Longer than any one attempt to join and fetch takes, so a failure that lasts has come again by then. */
const FORGOTTEN_MS = 60_000;

/** Tells a topic that this process keeps failing to read from one that had a hiccup. */
export class Stall {
  /** By partition, and under `all` for the consumer as a whole. */
  private readonly series = new Map<number | 'all', { failures: number; lastMs: number }>();

  constructor(private readonly logger: Logger) {}

  failed(where: number | 'all', nowMs: number = Date.now()): void {
    const before = this.series.get(where);
    const failures = before && nowMs - before.lastMs < FORGOTTEN_MS ? before.failures + 1 : 1;
    this.series.set(where, { failures, lastMs: nowMs });
    if (failures !== FAILURES_OF_A_STALL) return;
    this.logger.error({ partition: where }, 'Reading has stalled. The warnings before this one give the reason.');
  }

  advanced(partition: number): void {
    this.series.delete(partition);
    this.series.delete('all');
  }

  /** A series also ends by silence, as when the topic is idle or its partition has gone to another process. */
  holds(nowMs: number = Date.now()): boolean {
    return [...this.series.values()].some(
      ({ failures, lastMs }) => failures >= FAILURES_OF_A_STALL && nowMs - lastMs < FORGOTTEN_MS,
    );
  }
}
