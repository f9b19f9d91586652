import { Inject, Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { Dispatcher } from '#alerts';
import type { Runtime } from '#pipeline';
import { FindingEvent, TOPICS } from '#model';

export const RUNTIME = Symbol('Runtime');

/** An event is only the trigger: what is said comes from the incident's state in the history. */
@Injectable()
export class FindingsConsumer implements OnApplicationBootstrap, OnModuleDestroy {
  constructor(
    @Inject(RUNTIME) private readonly runtime: Runtime,
    private readonly dispatcher: Dispatcher,
  ) {}

  onApplicationBootstrap(): void {
    this.dispatcher.start();
    this.runtime.events.subscribe(TOPICS.findings, (message) => this.consume(message));
  }

  onModuleDestroy(): Promise<void> {
    return this.dispatcher.close();
  }

  private async consume(message: unknown): Promise<void> {
    const incidentId = FindingEvent.safeParse(message).data?.data.incidentId;
    if (incidentId) await this.dispatcher.incidentChanged(incidentId);
    else this.runtime.logger.warn({ topic: TOPICS.findings }, 'Skipped a message that names no incident');
  }
}
