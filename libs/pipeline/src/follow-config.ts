import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { maskTerms } from '#config';
import { shareRefusal } from '#history';
import { messageOf, type ConfigRefusal } from '#model';
import { maskHistory } from './masks/mask-history.js';
import type { Runtime } from './runtime.js';

/** Files must stand still for this long before they are read. */
const LOOK_MS = 1000;
/** A process that is killed stops renewing its refusal, which then lapses. */
const REFUSAL_LEASE_MS = 60_000;
/**
 * Work in flight, and a process that has yet to see the change, may still store a report without a new mask. So the
 * history is masked again and again, until the workers' sweep has had its turn.
 */
const REMASK = { everyMs: 5000, forMs: 600_000 };

/** Keeps a process on the config that its files hold, and tells of each one that it refuses. */
export class ConfigFollower {
  private readonly id = randomUUID();
  private asked = new AbortController();
  private shared: { refusal: ConfigRefusal | null; atMs: number } = { refusal: null, atMs: 0 };
  private remask = { nextMs: Infinity, untilMs: 0 };
  private readonly following: Promise<void>;

  constructor(private readonly runtime: Runtime) {
    runtime.liveConfig.onChange((current, before) => {
      if (isDeepStrictEqual(maskTerms(current), maskTerms(before))) return undefined;
      this.remask = { nextMs: 0, untilMs: Date.now() + REMASK.forMs };
      return this.maskIfDue();
    });
    runtime.signal.addEventListener('abort', () => this.asked.abort());
    this.following = this.follow();
  }

  /** Reads the files at once, whether or not they look changed. */
  reloadNow(): void {
    this.asked.abort();
  }

  /** Abort the runtime's signal first. */
  close(): Promise<void> {
    return this.following;
  }

  private async follow(): Promise<void> {
    const { liveConfig, signal } = this.runtime;
    while (!signal.aborted) {
      await sleep(LOOK_MS, undefined, { signal: this.asked.signal }).catch(() => undefined);
      if (signal.aborted) break;
      const isAsked = this.asked.signal.aborted;
      if (isAsked) this.asked = new AbortController();
      if (isAsked || (await liveConfig.hasSettledChange())) await this.reload();
      await this.share(liveConfig.refusal);
      await this.maskIfDue();
    }
    await this.share(null);
  }

  private async reload(): Promise<void> {
    const { liveConfig, logger, metrics } = this.runtime;
    const outcome = await liveConfig.reload();
    const { refusal, current } = liveConfig;
    metrics.configRefused.set(Number(refusal !== null));
    if (outcome === 'taken') logger.info({ file: current.file }, 'reloaded the config');
    if (outcome === 'refused') logger.error({ error: refusal?.message }, 'refused the config, and kept the old one');
  }

  /** Only the alerter reads a route's variables, for one, so the API cannot know from its own files what others do. */
  private async share(refusal: ConfigRefusal | null): Promise<void> {
    const atMs = Date.now();
    const isStale = refusal !== null && atMs - this.shared.atMs > REFUSAL_LEASE_MS / 3;
    if (refusal === this.shared.refusal && !isStale) return;
    await this.surviving("could not share the config's status", async () => {
      await this.runtime.history.write((db) => shareRefusal(db, this.id, refusal, new Date(atMs + REFUSAL_LEASE_MS)));
      this.shared = { refusal, atMs };
    });
  }

  private async maskIfDue(): Promise<void> {
    if (Date.now() < this.remask.nextMs) return;
    const { history, config, signal } = this.runtime;
    await this.surviving('could not mask the history', async () => {
      await maskHistory(history, config, signal);
      this.remask.nextMs = Date.now() < this.remask.untilMs ? Date.now() + REMASK.everyMs : Infinity;
    });
  }

  private async surviving(trouble: string, work: () => Promise<void>): Promise<void> {
    const { logger, signal } = this.runtime;
    await work().catch((error: unknown) => {
      if (!signal.aborted) logger.warn({ error: messageOf(error) }, `${trouble}, and will try again`);
    });
  }
}
