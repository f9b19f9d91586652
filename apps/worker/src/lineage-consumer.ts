import { Inject, Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { takeLineageEvent } from '#pipeline';
import { LineageEvent } from '#ingest';
import { pathText } from '#model';
import type { EventLog } from '#events';
import type { Deployment } from '#config';
import type { Logger } from 'pino';
import { Part, type UseCase } from '../../core/src/index.js';

/** Reads OpenLineage events from Kafka, where there is one. */
@Injectable()
export class LineageConsumer implements OnApplicationBootstrap {
  constructor(
    @Part('events') private readonly events: EventLog,
    @Part('deployment') private readonly deployment: Deployment,
    @Part('logger') private readonly logger: Logger,
    @Inject(takeLineageEvent) private readonly take: UseCase<typeof takeLineageEvent>,
  ) {}

  onApplicationBootstrap(): void {
    this.events.subscribeExternal?.(this.deployment.lineageTopic, (message) => this.handle(message));
  }

  private async handle(message: unknown): Promise<void> {
    const { data, error } = LineageEvent.safeParse(message);
    if (data) return this.take(data, { now: new Date(), inOrder: false });
    const { path, message: reason } = error.issues[0]!;
    this.logger.warn({ field: pathText(path), reason }, 'skipped a message that is no OpenLineage event');
  }
}
