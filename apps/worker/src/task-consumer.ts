import { Inject, Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { runTask, type Runtime } from '#pipeline';
import { Task, TOPICS } from '#model';
import { RUNTIME } from './tokens.js';

/** Does one snapshot and one diff at a time, side by side. */
@Injectable()
export class TaskConsumer implements OnApplicationBootstrap {
  constructor(@Inject(RUNTIME) private readonly runtime: Runtime) {}

  onApplicationBootstrap(): void {
    for (const topic of [TOPICS.snapshots, TOPICS.diffs]) {
      this.runtime.events.subscribe(topic, (message, signal) => this.handle(message, signal));
    }
  }

  private async handle(message: unknown, signal: AbortSignal): Promise<void> {
    const { logger, metrics } = this.runtime;
    const task = Task.safeParse(message).data;
    if (task === undefined) return logger.warn('skipped a message that is no task');
    const stopTimer = metrics.taskSeconds.startTimer({ kind: task.kind });
    await runTask({ ...this.runtime, signal }, task);
    logger.debug({ task, seconds: stopTimer() }, 'task done');
  }
}
