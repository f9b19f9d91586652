import 'reflect-metadata';
import { Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { ScheduleModule } from '@nestjs/schedule';
import type { Role, Runtime } from '#pipeline';
import { DEFAULT_ENVIRONMENT } from '#model';
import { LineageConsumer } from './lineage-consumer.js';
import { Schedules } from './schedules.js';
import { TaskConsumer } from './task-consumer.js';
import { ENVIRONMENT, RUNTIME } from './tokens.js';

@Module({ imports: [ScheduleModule.forRoot()], providers: [Schedules, TaskConsumer, LineageConsumer] })
class WorkerModule {}

/** Takes snapshots, compares tables and runs the schedules. Any number of workers may share a history. */
export function startWorker(runtime: Runtime, environment = DEFAULT_ENVIRONMENT): Promise<Role> {
  const root = {
    module: WorkerModule,
    providers: [
      { provide: RUNTIME, useValue: runtime },
      { provide: ENVIRONMENT, useValue: environment },
    ],
  };
  return NestFactory.createApplicationContext(root, { logger: false, abortOnError: false });
}
