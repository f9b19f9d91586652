import { Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { Dispatcher } from '#alerts';
import { FindingEvent, TOPICS } from '#model';
import type { EventLog } from '#events';
import type { Logger } from 'pino';
import { Part } from '../../core/src/index.js';

/** An event is only the trigger: what is said comes from the incident's state in the history. */
@Injectable()
export class FindingsConsumer implements OnApplicationBootstrap, OnModuleDestroy {
  constructor(
    @Part('events') private readonly events: EventLog,
    @Part('logger') private readonly logger: Logger,
    private readonly dispatcher: Dispatcher,
  ) {}

  onApplicationBootstrap(): void {
    this.dispatcher.start();
    this.events.subscribe(TOPICS.findings, (message) => this.consume(message));
  }

  onModuleDestroy(): Promise<void> {
    return this.dispatcher.close();
  }

  private async consume(message: unknown): Promise<void> {
    const incidentId = FindingEvent.safeParse(message).data?.data.incidentId;
    if (incidentId) await this.dispatcher.incidentChanged(incidentId);
    else this.logger.warn({ topic: TOPICS.findings }, 'Skipped a message that names no incident');
  }
}
