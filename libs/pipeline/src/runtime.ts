import type { Logger } from 'pino';
import type { Deployment, LiveConfig } from '#config';
import type { EventLog } from '#events';
import type { ServiceMetrics } from '#metrics';
import type { Context } from './context.js';

/** What the roles of one `serve` process share. `serve` opens and closes all of it. */
export interface Runtime extends Context {
  /** `config` is always its current one. A copy of the runtime, as in `{ ...runtime }`, keeps that of its moment. */
  liveConfig: LiveConfig;
  events: EventLog;
  metrics: ServiceMetrics;
  logger: Logger;
  deployment: Deployment;
  /** Aborts when the process begins to shut down. */
  signal: AbortSignal;
}

export function runtimeOf(parts: Omit<Runtime, 'config'>): Runtime {
  return {
    ...parts,
    get config() {
      return parts.liveConfig.current;
    },
  };
}

/** A running role. */
export interface Role {
  close(): Promise<void>;
}
