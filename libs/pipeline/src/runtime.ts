import type { Logger } from 'pino';
import type { Deployment } from '#config';
import type { EventLog } from '#events';
import type { ServiceMetrics } from '#metrics';
import type { Context } from './context.js';

/** What the roles of one `serve` process share. `serve` opens and closes all of it. */
export interface Runtime extends Context {
  events: EventLog;
  metrics: ServiceMetrics;
  logger: Logger;
  deployment: Deployment;
  /** Aborts when the process begins to shut down. */
  signal: AbortSignal;
}

/** A running role. */
export interface Role {
  close(): Promise<void>;
}
