import { Body, Controller, HttpCode, Inject, Module, Post, UseInterceptors } from '@nestjs/common';
import pLimit from 'p-limit';
import { z } from 'zod';
import { LineageEvent } from '#ingest';
import type { Caller } from '#model';
import { useCase, type UseCase } from '../../../core/src/index.js';
import { takePostedEvent } from '../access/posted.js';
import { Who } from '../http/caller.js';
import { JsonBody } from '../http/json-body.js';
import { Route } from '../http/route.js';

const Received = z.object({ received: z.literal(true) });

/** At the path to which OpenLineage's clients send by default. */
@Controller('api/v1')
class LineageController {
  // A run's last event holds an engine and a database connection, so a burst must not take all there are.
  private readonly inTurn = pLimit(4);

  constructor(@Inject(takePostedEvent) private readonly take: UseCase<typeof takePostedEvent>) {}

  @Post('lineage')
  @HttpCode(200)
  @Route('write', 'Take an OpenLineage event in', { 200: Received })
  @UseInterceptors(JsonBody)
  async takeLineageEvent(
    @Body({ schema: LineageEvent }) event: LineageEvent,
    @Who() caller: Caller,
  ): Promise<z.infer<typeof Received>> {
    await this.inTurn(() => this.take(caller, event));
    return { received: true };
  }
}

@Module({ controllers: [LineageController], providers: [useCase(takePostedEvent)] })
export class LineageModule {}
