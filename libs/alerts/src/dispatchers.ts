import type { Config, LiveConfig } from '#config';
import { Dispatcher, type DispatcherContext } from './dispatcher.js';

/** Longer than any attempt, so that a change of config cuts none off and no message is sent twice. */
const DRAIN_MS = 60_000;

/** A dispatcher for the current config. One that is replaced finishes what it is sending, beside the new one. */
export class Dispatchers {
  private current: Dispatcher;
  private readonly draining = new Set<Dispatcher>();
  private isRunning = false;

  /** Throws `invalid_config` for a route that could never deliver, and refuses a changed config that has one. */
  constructor(context: DispatcherContext, liveConfig: LiveConfig) {
    const dispatcherOf = (config: Config): Dispatcher => new Dispatcher({ ...context, config });
    this.current = dispatcherOf(liveConfig.current);
    liveConfig.check(dispatcherOf);
    liveConfig.onChange((config) => {
      const old = this.current;
      this.current = dispatcherOf(config);
      if (this.isRunning) this.current.start();
      this.draining.add(old);
      void old.close(DRAIN_MS).then(() => this.draining.delete(old));
    });
  }

  start(): void {
    this.isRunning = true;
    this.current.start();
  }

  incidentChanged(id: string): Promise<void> {
    return this.current.incidentChanged(id);
  }

  async close(): Promise<void> {
    this.isRunning = false;
    await Promise.all([this.current, ...this.draining].map((dispatcher) => dispatcher.close()));
  }
}
