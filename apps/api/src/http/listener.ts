import { once } from 'node:events';
import { createServer, IncomingMessage, ServerResponse, type Server } from 'node:http';
import { isIPv6, type AddressInfo } from 'node:net';
import {
  Inject,
  Injectable,
  type BeforeApplicationShutdown,
  type OnModuleDestroy,
  type OnModuleInit,
} from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import type { Express } from 'express';
import { DriftlineError, messageOf } from '#model';
import { SETTINGS, type Settings } from '../settings.js';

const DRAIN_MS = 10_000;

/** It listens before the other roles begin to work, so a process that cannot have its port takes no task. */
@Injectable()
export class Listener implements OnModuleInit, OnModuleDestroy, BeforeApplicationShutdown {
  private readonly server: Server;
  private drained: Promise<void> | undefined;

  constructor(
    @Inject(SETTINGS) private readonly settings: Settings,
    { httpAdapter }: HttpAdapterHost,
  ) {
    this.server = serverFor(httpAdapter.getInstance());
  }

  get url(): string {
    const { host } = this.settings;
    return `http://${isIPv6(host) ? `[${host}]` : host}:${(this.server.address() as AddressInfo).port}`;
  }

  async onModuleInit(): Promise<void> {
    const { host, port, onListening } = this.settings;
    await once(this.server.listen(port, host), 'listening').catch((cause: unknown) => {
      const message = `Cannot listen on ${host}:${port} (${messageOf(cause)}). Choose another --host or --port.`;
      throw new DriftlineError('address_unavailable', message, { cause });
    });
    onListening?.(this.url);
  }

  /** Nest awaits a hook for one module after another, so each role begins to stop in this one, and waits in the next. */
  onModuleDestroy(): void {
    void this.beforeApplicationShutdown();
  }

  beforeApplicationShutdown(): Promise<void> {
    return (this.drained ??= this.drain());
  }

  /** Node ends only the connections that are idle when closing begins; the others would stay for their keep-alive. */
  private async drain(): Promise<void> {
    const sweep = setInterval(() => this.server.closeIdleConnections(), 25);
    const deadline = setTimeout(() => this.server.closeAllConnections(), DRAIN_MS);
    await new Promise((closed) => this.server.close(closed));
    clearInterval(sweep);
    clearTimeout(deadline);
  }
}

/**
 * A server whose requests and responses are born with Express's prototypes. Express otherwise changes the prototypes
 * of each, which V8 pays for with slow property access and frequent full collections.
 */
function serverFor(express: Express): Server {
  class Request extends IncomingMessage {}
  class Response extends ServerResponse<Request> {}
  express.request = Object.setPrototypeOf(Request.prototype, express.request);
  express.response = Object.setPrototypeOf(Response.prototype, express.response);
  return createServer({ IncomingMessage: Request, ServerResponse: Response as typeof ServerResponse }, express);
}
