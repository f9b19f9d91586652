import {
  Injectable,
  type BeforeApplicationShutdown,
  type OnApplicationBootstrap,
  type OnModuleDestroy,
} from '@nestjs/common';
import { Dispatchers } from '#alerts';
import { FindingEvent, TOPICS } from '#model';
import type { EventLog } from '#events';
import type { Logger } from 'pino';
import { Part } from '../../core/src/index.js';

/** An event is only the trigger: what is said comes from the incident's state in the history. */
@Injectable()
export class FindingsConsumer implements OnApplicationBootstrap, OnModuleDestroy, BeforeApplicationShutdown {
  private closed: Promise<void> | undefined;

  constructor(
    @Part('events') private readonly events: EventLog,
    @Part('logger') private readonly logger: Logger,
    private readonly dispatchers: Dispatchers,
  ) {}

  onApplicationBootstrap(): void {
    this.dispatchers.start();
    this.events.subscribe(TOPICS.findings, (message) => this.consume(message));
  }

  onModuleDestroy(): void {
    this.closed = this.dispatchers.close();
  }

  async beforeApplicationShutdown(): Promise<void> {
    await this.closed;
  }

  private async consume(message: unknown): Promise<void> {
    const incidentId = FindingEvent.safeParse(message).data?.data.incidentId;
    if (incidentId) await this.dispatchers.incidentChanged(incidentId);
    else this.logger.warn({ topic: TOPICS.findings }, 'Skipped a message that names no incident');
  }
}
