import type { Logger } from 'pino';
import type { Config, Deployment } from '#config';
import { endedSilencesMark, nextDueTimes, type History } from '#history';
import type { ServiceMetrics } from '#metrics';
import { messageOf } from '#model';
import { pause } from '#events';
import { endpointOf } from './endpoint.js';
import { Planner } from './planner.js';
import { routesOf } from './routes.js';
import { sendNext, type Attempt, type Target } from './send-next.js';

/** The least that Standard Webhooks advises. */
const TIMEOUT_MS = 15_000;
/** Only for what other processes did: this one's own plans and retries wake it on time. */
const POLL_MS = 3000;
/** How long a shutdown waits for answers, so that a message that has arrived is not sent again. */
const GRACE_MS = 2000;

export interface DispatcherContext {
  history: History;
  config: Config;
  deployment: Deployment;
  metrics: ServiceMetrics;
  logger: Logger;
}

/** Keeps alerts flowing in a long-lived process. Each route is served apart, so none waits for another. */
export class Dispatcher {
  private readonly targets: Target[];
  private readonly sending = new Map<string, Promise<void>>();
  private readonly closing = new AbortController();
  private readonly cutOff = new AbortController();
  private alarm = new AbortController();
  private planner: Planner | undefined;
  private loops: Promise<void>[] = [];

  /** Throws `invalid_config` for a route that could never deliver. */
  constructor(
    private readonly context: DispatcherContext,
    env: NodeJS.ProcessEnv = process.env,
  ) {
    const { config, metrics } = context;
    this.targets = routesOf(config).map((route) => ({ ...route, endpoint: endpointOf(config, route, env) }));
    for (const { channel } of this.targets) {
      metrics.deliveries.inc({ channel }, 0);
      metrics.deliveryFailures.inc({ channel }, 0);
    }
  }

  start(): void {
    if (this.targets.length > 0) this.loops = [this.review(), this.dispatch()];
  }

  /** Resolves once the incident's messages are stored, without waiting for a receiver. */
  async incidentChanged(id: string): Promise<void> {
    if (this.targets.length === 0) return;
    await (await this.openPlanner()).planIncident(id);
    this.alarm.abort();
  }

  async close(graceMs = GRACE_MS): Promise<void> {
    this.closing.abort();
    this.alarm.abort();
    const grace = setTimeout(() => this.cutOff.abort(), graceMs);
    await Promise.all(this.loops);
    await Promise.all(this.sending.values());
    clearTimeout(grace);
  }

  private async openPlanner(): Promise<Planner> {
    const { history, deployment } = this.context;
    return (this.planner ??= await Planner.open(history, this.targets, deployment.publicUrl));
  }

  /** No event tells of a new route or of the end of a silence, so all is planned at the start and after each end. */
  private review(): Promise<void> {
    const { signal } = this.closing;
    let reviewed: string | undefined;
    return this.repeat(async () => {
      const mark = await this.context.history.read((db) => endedSilencesMark(db, new Date()));
      if (mark !== reviewed) {
        await (await this.openPlanner()).planAll(undefined, signal);
        reviewed = mark;
        this.alarm.abort();
      }
      await pause(POLL_MS, signal);
    });
  }

  private dispatch(): Promise<void> {
    return this.repeat(async () => {
      const { signal } = (this.alarm = new AbortController());
      const idle = this.targets.filter(({ id }) => !this.sending.has(id));
      const ids = idle.map(({ id }) => id);
      const due = await this.context.history.read((db) => nextDueTimes(db, ids, new Date()));
      let waitMs = POLL_MS;
      for (const target of idle) {
        const dueInMs = (due.get(target.id)?.getTime() ?? Infinity) - Date.now();
        if (dueInMs > 0) waitMs = Math.min(waitMs, dueInMs);
        else this.sending.set(target.id, this.serve(target));
      }
      await pause(waitMs, signal);
    });
  }

  private async serve(target: Target): Promise<void> {
    await this.surviving(async () => {
      while (!this.closing.signal.aborted) {
        const planner = await this.openPlanner();
        const attempt = await sendNext(this.context.history, planner, target, TIMEOUT_MS, this.cutOff.signal);
        if (attempt === null) return;
        this.record(target, attempt);
      }
    });
    this.sending.delete(target.id);
    this.alarm.abort();
  }

  private record({ channel, label }: Target, { delivery, isReminder }: Attempt): void {
    const { metrics, logger } = this.context;
    const { id, incidentId, error, status } = delivery;
    const fields = { route: label, id, incidentId };
    if (error !== null) {
      metrics.deliveryFailures.inc({ channel });
      if (status === 'abandoned') logger.error({ ...fields, error }, 'Gave up on an alert');
      else logger.warn({ ...fields, error }, 'An alert was not delivered, and will be tried again');
    } else if (!isReminder) {
      metrics.deliveries.inc({ channel });
      logger.info(fields, 'Delivered an alert');
    }
  }

  private async repeat(work: () => Promise<void>): Promise<void> {
    while (!this.closing.signal.aborted) await this.surviving(work);
  }

  private async surviving(work: () => Promise<void>): Promise<void> {
    try {
      await work();
    } catch (error) {
      this.context.logger.warn({ error: messageOf(error) }, 'Alerts are held up, and will be tried again');
      await pause(POLL_MS, this.closing.signal);
    }
  }
}
