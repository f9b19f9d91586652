import {
  Inject,
  Injectable,
  type BeforeApplicationShutdown,
  type OnApplicationBootstrap,
  type OnModuleDestroy,
  type OnModuleInit,
} from '@nestjs/common';
import { SchedulerRegistry } from '@nestjs/schedule';
import { CronJob, CronTime } from 'cron';
import { pruneHistory, shrinkHistory } from '#retention';
import { sweepLineage, sweepOverdue, watchPipeline } from '#pipeline';
import { claimTick, dueLineageEvent, type History } from '#history';
import { configuredRun } from '#ingest';
import { DriftlineError, messageOf, type InputPath } from '#model';
import type { Config, LiveConfig } from '#config';
import type { Logger } from 'pino';
import { Part, type UseCase } from '../../core/src/index.js';

/** Injects the environment in which scheduled runs are recorded. */
export const ENVIRONMENT = Symbol('environment');

interface Schedule {
  name: string;
  cronTime: string;
  work: () => Promise<unknown>;
  /** Claiming a tick is a write, which this spares an idle service. */
  isDue?: () => Promise<boolean>;
}

/** Every worker keeps every schedule, and the history lets one of them have each tick. */
@Injectable()
export class Schedules implements OnModuleInit, OnApplicationBootstrap, OnModuleDestroy, BeforeApplicationShutdown {
  private readonly running = new Map<string, Promise<void>>();

  constructor(
    @Part('history') private readonly history: History,
    @Part('liveConfig') private readonly liveConfig: LiveConfig,
    @Part('logger') private readonly logger: Logger,
    @Part('signal') private readonly signal: AbortSignal,
    @Inject(ENVIRONMENT) private readonly environment: string,
    @Inject(sweepOverdue) private readonly endOverdue: UseCase<typeof sweepOverdue>,
    @Inject(sweepLineage) private readonly takeDueLineage: UseCase<typeof sweepLineage>,
    @Inject(pruneHistory) private readonly prune: UseCase<typeof pruneHistory>,
    @Inject(shrinkHistory) private readonly shrink: UseCase<typeof shrinkHistory>,
    @Inject(watchPipeline) private readonly watch: UseCase<typeof watchPipeline>,
    private readonly registry: SchedulerRegistry,
  ) {}

  /** A bad schedule throws here, before any role has begun to work. */
  onModuleInit(): void {
    this.schedulesOf(this.liveConfig.current);
    this.liveConfig.check((next) => this.schedulesOf(next));
  }

  onApplicationBootstrap(): void {
    this.keep(this.liveConfig.current);
    this.liveConfig.onChange((config) => this.signal.aborted || this.keep(config));
  }

  async onModuleDestroy(): Promise<void> {
    for (const job of this.registry.getCronJobs().values()) await job.stop();
  }

  async beforeApplicationShutdown(): Promise<void> {
    await Promise.all(this.running.values());
  }

  private schedulesOf(config: Config): Schedule[] {
    const { history, logger, environment } = this;
    const watches = Object.entries(config.pipelines).flatMap(([pipeline, { schedule }]) => {
      if (schedule === undefined) return [];
      // A mistake in the pipeline refuses the config, and does not fail each tick.
      configuredRun(config, pipeline);
      const work = async (): Promise<void> => {
        const run = await this.watch(pipeline, environment);
        if (run) logger.info({ pipeline, run: run.id }, 'recorded a scheduled run');
      };
      const cronTime = validCron(config, ['pipelines', pipeline, 'schedule'], schedule);
      return { name: `watch ${environment} ${pipeline}`, cronTime, work };
    });
    return [
      { name: 'sweep', cronTime: '*/10 * * * *', work: () => this.endOverdue(new Date()) },
      {
        name: 'lineage',
        cronTime: '*/5 * * * * *',
        work: () => this.takeDueLineage(new Date(), logger),
        isDue: async () => Boolean(await history.read((db) => dueLineageEvent(db, new Date()))),
      },
      {
        name: 'prune',
        cronTime: validCron(config, ['retention', 'schedule'], config.retention.schedule),
        work: async () => logger.info(await this.prune(new Date()), 'pruned the history'),
      },
      { name: 'shrink', cronTime: '* * * * *', work: () => this.shrink() },
      ...watches,
    ];
  }

  /** A schedule that has not changed keeps its timer, and so misses no tick. */
  private keep(config: Config): void {
    const { registry, running } = this;
    const wanted = new Map(this.schedulesOf(config).map((schedule) => [keyOf(schedule), schedule]));
    for (const key of registry.getCronJobs().keys()) if (!wanted.delete(key)) registry.deleteCronJob(key);
    for (const [key, schedule] of wanted) {
      const job: CronJob = CronJob.from({
        cronTime: schedule.cronTime,
        timeZone: 'UTC',
        // By default a tick is dropped if a busy process meets it 250 ms late.
        threshold: 60_000,
        onTick: () => {
          // Timers fire a little apart in each worker, so a tick is known by the time of the one after it.
          if (!running.has(schedule.name)) running.set(schedule.name, this.fire(schedule, job.nextDate().toJSDate()));
        },
      });
      registry.addCronJob(key, job);
      job.start();
    }
  }

  private async fire(schedule: Schedule, tick: Date): Promise<void> {
    const { history, logger, signal } = this;
    const { name, work, isDue } = schedule;
    try {
      if (isDue && !(await isDue())) return;
      if (await history.write((db) => claimTick(db, keyOf(schedule), tick))) await work();
    } catch (error) {
      if (!signal.aborted) logger.error({ schedule: name, error: messageOf(error) }, 'a scheduled job failed');
    } finally {
      this.running.delete(name);
    }
  }
}

/** With the expression, or a daily schedule's claim on tomorrow would hold back the hourly one that replaces it. */
const keyOf = ({ name, cronTime }: Schedule): string => `${name} at ${cronTime}`;

function validCron(config: Config, path: InputPath, cronTime: string): string {
  try {
    // It also throws for a day that never comes, such as 30 February.
    new CronTime(cronTime, 'UTC').sendAt();
    return cronTime;
  } catch (cause) {
    const reason = messageOf(cause).includes('No execution date') ? 'that day never comes' : messageOf(cause);
    const message = `"${cronTime}" is not a schedule (${reason}). Write a cron expression, such as "*/5 * * * *".`;
    throw new DriftlineError('invalid_config', `${config.placeOf(path)}: ${message}`, { cause });
  }
}
