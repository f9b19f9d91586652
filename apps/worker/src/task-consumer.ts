import { Inject, Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { runTask, type Runtime } from '#pipeline';
import { Task, TOPICS } from '#model';
import type { EventLog } from '#events';
import type { ServiceMetrics } from '#metrics';
import type { Logger } from 'pino';
import { Part, type UseCase } from '../../core/src/index.js';

export const runTaskUntil = (runtime: Runtime, signal: AbortSignal, task: Task): Promise<void> =>
  runTask({ ...runtime, signal }, task);

/** Does one snapshot and one diff at a time, side by side. */
@Injectable()
export class TaskConsumer implements OnApplicationBootstrap {
  constructor(
    @Part('events') private readonly events: EventLog,
    @Part('metrics') private readonly metrics: ServiceMetrics,
    @Part('logger') private readonly logger: Logger,
    @Inject(runTaskUntil) private readonly run: UseCase<typeof runTaskUntil>,
  ) {}

  onApplicationBootstrap(): void {
    for (const topic of [TOPICS.snapshots, TOPICS.diffs]) {
      this.events.subscribe(topic, (message, signal) => this.handle(message, signal));
    }
  }

  private async handle(message: unknown, signal: AbortSignal): Promise<void> {
    const task = Task.safeParse(message).data;
    if (task === undefined) return this.logger.warn('skipped a message that is no task');
    const stopTimer = this.metrics.taskSeconds.startTimer({ kind: task.kind });
    await this.run(signal, task);
    this.logger.debug({ task, seconds: stopTimer() }, 'task done');
  }
}
