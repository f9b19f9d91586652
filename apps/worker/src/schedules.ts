import {
  Inject,
  Injectable,
  type BeforeApplicationShutdown,
  type OnApplicationBootstrap,
  type OnModuleDestroy,
  type OnModuleInit,
} from '@nestjs/common';
import { SchedulerRegistry } from '@nestjs/schedule';
import { CronJob, validateCronExpression } from 'cron';
import { pruneHistory } from '#retention';
import { sweepLineage, sweepOverdue, watchPipeline } from '#pipeline';
import { claimTick, dueLineageEvent, type History } from '#history';
import { configuredRun } from '#ingest';
import { DriftlineError, messageOf, type InputPath } from '#model';
import type { Config } from '#config';
import type { Logger } from 'pino';
import { Part, type UseCase } from '../../core/src/index.js';

/** Injects the environment in which scheduled runs are recorded. */
export const ENVIRONMENT = Symbol('environment');

/** Every worker keeps every schedule, and the history lets one of them have each tick. */
@Injectable()
export class Schedules implements OnModuleInit, OnApplicationBootstrap, OnModuleDestroy, BeforeApplicationShutdown {
  private readonly running = new Map<string, Promise<void>>();

  constructor(
    @Part('history') private readonly history: History,
    @Part('config') private readonly config: Config,
    @Part('logger') private readonly logger: Logger,
    @Part('signal') private readonly signal: AbortSignal,
    @Inject(ENVIRONMENT) private readonly environment: string,
    @Inject(sweepOverdue) private readonly endOverdue: UseCase<typeof sweepOverdue>,
    @Inject(sweepLineage) private readonly takeDueLineage: UseCase<typeof sweepLineage>,
    @Inject(pruneHistory) private readonly prune: UseCase<typeof pruneHistory>,
    @Inject(watchPipeline) private readonly watch: UseCase<typeof watchPipeline>,
    private readonly registry: SchedulerRegistry,
  ) {}

  /** A bad schedule throws here, before any role has begun to work. */
  onModuleInit(): void {
    const { config, history, logger } = this;
    this.add('sweep', '*/10 * * * *', [], () => this.endOverdue(new Date()));
    const hasLineage = async (): Promise<boolean> =>
      Boolean(await history.read((db) => dueLineageEvent(db, new Date())));
    this.add('lineage', '*/5 * * * * *', [], () => this.takeDueLineage(new Date(), logger), hasLineage);
    this.add('prune', config.retention.schedule, ['retention', 'schedule'], async () => {
      logger.info(await this.prune(new Date()), 'pruned the history');
    });
    for (const [pipeline, { schedule }] of Object.entries(config.pipelines)) {
      if (schedule === undefined) continue;
      // A mistake in the pipeline stops the start, and not each tick.
      configuredRun(config, pipeline);
      this.add(`watch ${this.environment} ${pipeline}`, schedule, ['pipelines', pipeline, 'schedule'], async () => {
        const run = await this.watch(pipeline, this.environment);
        if (run) logger.info({ pipeline, run: run.id }, 'recorded a scheduled run');
      });
    }
  }

  onApplicationBootstrap(): void {
    for (const job of this.registry.getCronJobs().values()) job.start();
  }

  async onModuleDestroy(): Promise<void> {
    for (const job of this.registry.getCronJobs().values()) await job.stop();
  }

  async beforeApplicationShutdown(): Promise<void> {
    await Promise.all(this.running.values());
  }

  /** Claiming a tick is a write, which `isDue` spares an idle service. */
  private add(
    name: string,
    cronTime: string,
    path: InputPath,
    work: () => Promise<unknown>,
    isDue?: () => Promise<boolean>,
  ): void {
    const { valid, error } = validateCronExpression(cronTime);
    if (!valid) {
      const message = `"${cronTime}" is not a schedule (${messageOf(error)}). Write a cron expression, such as "*/5 * * * *".`;
      throw new DriftlineError('invalid_config', `${this.config.placeOf(path)}: ${message}`);
    }
    const job: CronJob = CronJob.from({
      cronTime,
      timeZone: 'UTC',
      // By default a tick is dropped if a busy process meets it 250 ms late.
      threshold: 60_000,
      onTick: () => {
        // Timers fire a little apart in each worker, so a tick is known by the time of the one after it.
        if (!this.running.has(name)) this.running.set(name, this.fire(name, job.nextDate().toJSDate(), work, isDue));
      },
    });
    this.registry.addCronJob(name, job);
  }

  private async fire(
    name: string,
    tick: Date,
    work: () => Promise<unknown>,
    isDue?: () => Promise<boolean>,
  ): Promise<void> {
    const { history, logger, signal } = this;
    try {
      if (isDue && !(await isDue())) return;
      if (await history.write((db) => claimTick(db, name, tick))) await work();
    } catch (error) {
      if (!signal.aborted) logger.error({ schedule: name, error: messageOf(error) }, 'a scheduled job failed');
    } finally {
      this.running.delete(name);
    }
  }
}
