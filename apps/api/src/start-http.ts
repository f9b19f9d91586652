import 'reflect-metadata';
import { once } from 'node:events';
import type { Server } from 'node:http';
import { isIPv6, type AddressInfo } from 'node:net';
import { NestFactory } from '@nestjs/core';
import type { NestExpressApplication } from '@nestjs/platform-express';
import type { OpenAPIObject } from '@nestjs/swagger';
import type { Role, Runtime } from '#pipeline';
import { DriftlineError, messageOf } from '#model';
import { HttpModule } from './http/http.module.js';
import { isLoopback } from './http/local-only.js';
import { observeRequests } from './http/observe-requests.js';
import { servePages } from './http/serve-pages.js';
import { serverFor } from './http/listener.js';
import { openApiOf } from './openapi.js';
import { settingsOf } from './settings.js';

export interface HttpOptions {
  host: string;
  /** 0 takes a free one. */
  port: number;
  /** Without it, only the probes and this process's own metrics are served. */
  api: boolean;
}

const DRAIN_MS = 10_000;

/** Listens until closed. Throws a `DriftlineError` for a bad setting or an address that it cannot or may not take. */
export async function startHttp(
  runtime: Runtime,
  { host, port, api }: HttpOptions,
  env: NodeJS.ProcessEnv = process.env,
): Promise<Role & { url: string }> {
  const settings = settingsOf(env);
  if (settings.tokens.length === 0 && !isLoopback(host)) {
    const message = `Other machines could reach ${host}, and no tokens are set. Set DRIFTLINE_TOKENS, or listen on 127.0.0.1.`;
    throw new DriftlineError('tokens_required', message);
  }
  const closing = new AbortController();
  let document: OpenAPIObject | undefined;
  const module = HttpModule.of({
    runtime,
    settings,
    api,
    isClosing: () => runtime.signal.aborted || closing.signal.aborted,
    document: () => (document ??= openApiOf(app)),
  });
  const app: NestExpressApplication = await NestFactory.create(module, {
    logger: false,
    bodyParser: false,
    abortOnError: false,
  });
  app.disable('etag').disable('x-powered-by').use(observeRequests(runtime));
  if (api) app.use(servePages());
  await app.init();
  const server = serverFor(app.getHttpAdapter().getInstance());
  try {
    await once(server.listen(port, host), 'listening');
  } catch (cause) {
    const message = `Cannot listen on ${host}:${port} (${messageOf(cause)}). Choose another --host or --port.`;
    throw new DriftlineError('address_unavailable', message, { cause });
  }
  return {
    url: `http://${isIPv6(host) ? `[${host}]` : host}:${(server.address() as AddressInfo).port}`,
    async close() {
      closing.abort();
      await drain(server);
      await app.close();
    },
  };
}

/** Node ends only the connections that are idle when closing begins; the others would stay for their keep-alive. */
async function drain(server: Server): Promise<void> {
  const sweep = setInterval(() => server.closeIdleConnections(), 25);
  const deadline = setTimeout(() => server.closeAllConnections(), DRAIN_MS);
  try {
    await new Promise((closed) => server.close(closed));
  } finally {
    clearInterval(sweep);
    clearTimeout(deadline);
  }
}
