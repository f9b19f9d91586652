import { NestFactory } from '@nestjs/core';
import type { NestExpressApplication } from '@nestjs/platform-express';
import type { Role, Runtime } from '#pipeline';
import { CoreModule, type RoleModule } from '../../core/src/index.js';
import { Access } from './access/access.js';
import { ApiModule } from './api.module.js';
import { HttpModule } from './http/http.module.js';
import { Listener } from './http/listener.js';
import { observeRequests } from './http/observe-requests.js';
import { servePages } from './http/serve-pages.js';
import { OpenApi } from './openapi.js';
import { ProbesModule } from './resources/probes.module.js';
import { settingsOf, type HttpOptions } from './settings.js';

/**
 * Listens until closed, with the other `roles` in the same application. Abort the runtime's signal before closing.
 * Throws a `DriftlineError` for a bad setting or an address that it cannot or may not take.
 */
export async function startHttp(
  runtime: Runtime,
  { roles = [], ...options }: HttpOptions & { roles?: RoleModule[] },
  env: NodeJS.ProcessEnv = process.env,
): Promise<Role & { url: string }> {
  const routes = options.api ? ApiModule : ProbesModule;
  const settings = settingsOf(options, env);
  const root = CoreModule.of(runtime, [HttpModule.of(settings, new Access(runtime, settings, env)), routes, ...roles]);
  const app = await NestFactory.create<NestExpressApplication>(root, {
    logger: false,
    bodyParser: false,
    abortOnError: false,
  });
  app.get(OpenApi).app = app;
  app.disable('etag').disable('x-powered-by').use(observeRequests(runtime));
  if (options.api) app.use(servePages());
  await app.init().catch(async (error: unknown) => {
    await app.get(Listener).beforeApplicationShutdown();
    throw error;
  });
  return { url: app.get(Listener).url, close: () => app.close() };
}
