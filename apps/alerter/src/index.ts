import 'reflect-metadata';
import { NestFactory } from '@nestjs/core';
import { Dispatcher } from '#alerts';
import type { Role, Runtime } from '#pipeline';
import { AlerterModule } from './alerter.module.js';

/** Throws `invalid_config` for a route that could never deliver, such as one whose variable is not set. */
export async function startAlerter(runtime: Runtime): Promise<Role> {
  const module = AlerterModule.of(runtime, new Dispatcher(runtime));
  const application = await NestFactory.createApplicationContext(module, { logger: false, abortOnError: false });
  return { close: () => application.close() };
}
