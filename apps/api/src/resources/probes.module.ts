import { Controller, Get, Res } from '@nestjs/common';
import { ApiResponse } from '@nestjs/swagger';
import type { Response } from 'express';
import pTimeout from 'p-timeout';
import { z } from 'zod';
import { ping } from '#history';
import { unavailable } from '../http/problems.js';
import { Route } from '../http/route.js';
import { scrape } from '../scrape.js';
import { Service } from '../service.js';

const Healthy = z.object({ status: z.literal('ok') });
type Healthy = z.infer<typeof Healthy>;

const Ready = z.union([Healthy, z.object({ status: z.literal('degraded'), stalled: z.array(z.string()) })]);
type Ready = z.infer<typeof Ready>;

const READY_TIMEOUT_MS = 2000;

@Controller()
export class ProbesController {
  constructor(private readonly service: Service) {}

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
    if (this.service.isClosing()) throw unavailable('shutting_down', 'The server is shutting down.');
    await pTimeout(this.service.runtime.history.read(ping), {
      milliseconds: READY_TIMEOUT_MS,
      message: unavailable('history_unavailable', 'The database does not answer in time.'),
    });
    const stalled = [...this.service.runtime.events.stalled()].flatMap(([topic, is]) => (is ? topic : []));
    if (stalled.length === 0) return { status: 'ok' };
    if (this.service.api) return { status: 'degraded', stalled };
    throw unavailable('consumer_stalled', `Reading has stalled in ${stalled.join(', ')}. The log gives the reason.`);
  }

  @Get('metrics')
  @Route('read', 'Get the metrics', {})
  @ApiResponse({ status: 200, description: "Prometheus's text format.", content: { 'text/plain': {} } })
  async getMetrics(@Res() response: Response): Promise<void> {
    const text = await scrape(this.service);
    response.setHeader('Content-Type', this.service.runtime.metrics.registry.contentType).end(text);
  }
}
