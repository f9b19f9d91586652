import { Inject, Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { takeLineageEvent, type Runtime } from '#pipeline';
import { LineageEvent } from '#ingest';
import { pathText } from '#model';
import { RUNTIME } from './tokens.js';

/** Reads OpenLineage events from Kafka, where there is one. */
@Injectable()
export class LineageConsumer implements OnApplicationBootstrap {
  constructor(@Inject(RUNTIME) private readonly runtime: Runtime) {}

  onApplicationBootstrap(): void {
    const { events, deployment } = this.runtime;
    events.subscribeExternal?.(deployment.lineageTopic, (message) => this.handle(message));
  }

  private async handle(message: unknown): Promise<void> {
    const { data, error } = LineageEvent.safeParse(message);
    if (data) return takeLineageEvent(this.runtime, data, { now: new Date(), inOrder: false });
    const { path, message: reason } = error.issues[0]!;
    this.runtime.logger.warn({ field: pathText(path), reason }, 'skipped a message that is no OpenLineage event');
  }
}
