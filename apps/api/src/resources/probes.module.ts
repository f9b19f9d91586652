import { Controller, Get, Inject, Module, Res } from '@nestjs/common';
import { ApiResponse } from '@nestjs/swagger';
import type { Response } from 'express';
import pTimeout from 'p-timeout';
import { z } from 'zod';
import { ping } from '#history';
import type { EventLog } from '#events';
import type { ServiceMetrics } from '#metrics';
import { Part, reading, useCase, type UseCase } from '../../../core/src/index.js';
import { SETTINGS, type Settings } from '../settings.js';
import { callerOf } from '../http/caller.js';
import { unavailable } from '../http/problems.js';
import { Route } from '../http/route.js';
import { scrape } from '../scrape.js';

const Healthy = z.object({ status: z.literal('ok') });
type Healthy = z.infer<typeof Healthy>;

const Ready = z.union([Healthy, z.object({ status: z.literal('degraded'), stalled: z.array(z.string()) })]);
type Ready = z.infer<typeof Ready>;

const READY_TIMEOUT_MS = 2000;

@Controller()
class ProbesController {
  constructor(
    @Inject(ping) private readonly pingHistory: UseCase<typeof ping>,
    @Inject(scrape) private readonly metricsText: UseCase<typeof scrape>,
    @Inject(SETTINGS) private readonly settings: Settings,
    @Part('events') private readonly events: EventLog,
    @Part('metrics') private readonly metrics: ServiceMetrics,
    @Part('signal') private readonly signal: AbortSignal,
  ) {}

  @Get('healthz')
  @Route('anyone', 'Whether the process is alive', { 200: Healthy })
  getHealth(): Healthy {
    return { status: 'ok' };
  }

  /** A stalled consumer leaves the API ready, as it can still answer, and the outbox keeps what it takes in. */
  @Get('readyz')
  @Route('anyone', 'Whether the process can reach its database and read its topics, and is not shutting down', {
    200: Ready,
  })
  async getReadiness(): Promise<Ready> {
    if (this.signal.aborted) throw unavailable('shutting_down', 'The server is shutting down.');
    await pTimeout(this.pingHistory(), {
      milliseconds: READY_TIMEOUT_MS,
      message: unavailable('history_unavailable', 'The database does not answer in time.'),
    });
    const stalled = [...this.events.stalled()].flatMap(([topic, is]) => (is ? topic : []));
    if (stalled.length === 0) return { status: 'ok' };
    if (this.settings.api) return { status: 'degraded', stalled };
    throw unavailable('consumer_stalled', `Reading has stalled in ${stalled.join(', ')}. The log gives the reason.`);
  }

  @Get('metrics')
  @Route('metrics', 'Get the metrics', {})
  @ApiResponse({ status: 200, description: "Prometheus's text format.", content: { 'text/plain': {} } })
  async getMetrics(@Res() response: Response): Promise<void> {
    const text = await this.metricsText(this.settings, callerOf(response));
    response.setHeader('Content-Type', this.metrics.registry.contentType).end(text);
  }
}

@Module({ controllers: [ProbesController], providers: [reading(ping), useCase(scrape)] })
export class ProbesModule {}
